"""One of our runs as an entry of an EQ-Bench runs file.

A story is `completed` when it has every verdict, and `num_tasks_total` counts all stories. An added
`longform` field records the settings, so that the file alone is enough to resume. It holds no key or URL.
"""

import statistics
from collections.abc import Sequence
from typing import Any

from longform.eqbench.importing import is_pinned
from longform.eqbench.runs_file import FAILED_CALL, PLANNING_STEPS, FileRun, FileTask, JudgeReply, Origin
from longform.judging.method import Part
from longform.judging.penalties import staccato_index
from longform.messages import ModelId, Sampler
from longform.stats.bootstrap import ALPHA, RESAMPLES, SCORE_BOUNDS, mean_estimate
from longform.store.disk import now
from longform.store.locate import short_name
from longform.store.records import Run
from longform.stories.judged import JudgedRun, JudgedStory
from longform.stories.reference_score import reference_score
from longform.story import Story

JsonObject = dict[str, Any]
Replies = dict[Part, list[JudgeReply]]
_TO_20 = 1 / 5


def run_entry(
    judged: JudgedRun, run_id: str, old: JsonObject, theirs: FileRun | None, *, verdicts: str
) -> JsonObject:
    """`old` brought up to date, keeping every field that we do not know.

    `verdicts` says what becomes of those in it: `extend` them, `replace` them, or `keep` them without ours.
    """
    model, views = short_name(judged.run.writer), judged.members or [judged]
    judgings = [view.judging for view in views if view.judging]
    judges = [short_name(judging.judge) for judging in judgings]
    named = {"judge_model": judges[0], "judge_models": judges}
    before = {(premise.id, n): task for premise, n, task in theirs.tasks()} if theirs else {}
    tasks = {n: dict(found) for n, found in (old.get("longform_tasks") or {}).items()} if theirs else {}
    for one, *seen in zip(judged.stories, *(view.stories for view in views), strict=True):
        story = one.story
        slot, earlier = (story.premise.id, story.iteration), tasks.setdefault(str(story.iteration), {})
        task = _written(story, model, earlier.get(story.premise.id) or named)
        prior = before.get(slot) if verdicts == "extend" else None
        held = prior.verdicts(theirs.usual_judge) if prior and theirs else {}
        # The judge may have changed during the run. Another's verdicts give way only to a whole set of ours.
        anothers = one.score is None and any(said and judge not in judges for judge, said in held.items())
        if anothers:
            task.setdefault("judge_model", next(iter(held)))
        elif verdicts != "keep":
            task |= named | _judged(one, dict(zip(judges, seen, strict=True)), held, prior)
            if judgings[0].rubric["structure_penalty"]["form"] == "published":
                indexes = {str(chapter.number): staccato_index(chapter.text) for chapter in story.chapters}
                task["chapter_staccato_index"] = indexes | (task.get("chapter_staccato_index") or {})
        earlier[story.premise.id] = task
    entry = {"start_time": judged.run.created, "results": {}} | (old or named)
    if verdicts == "keep":
        judgings = list(theirs.longform.judgings) if theirs and theirs.longform else []
    else:
        entry |= named | {"results": (old.get("results") or {}) | {"benchmark_results": _results(judged)}}
    ours = tuple(judging for judging in judgings if judging.judge.provider != "imported")
    done = all(task["status"] == "completed" for found in tasks.values() for task in found.values())
    entry |= {
        "run_id_base": run_id,
        "test_model": model,
        "iterations": judged.run.iterations,
        "status": "completed" if done else "running",
        "longform_tasks": tasks,
        "longform": Origin(name=judged.folder.name, run=_recorded(judged, theirs), judgings=ours).model_dump(
            mode="json"
        ),
    }
    return entry if entry == old or not done else entry | {"end_time": now()}


def _recorded(judged: JudgedRun, theirs: FileRun | None) -> Run:
    """The run as the file should record it, with the writer and the turns only if we know them."""
    if judged.run.has_function:
        return judged.run.model_copy(update={"pipeline": None})
    if is_pinned(judged.folder, judged.run) or (theirs and theirs.longform and theirs.longform.run.pipeline):
        return judged.run
    writer = ModelId(provider="imported", name=short_name(judged.run.writer))
    return judged.run.model_copy(update={"writer": writer, "sampler": Sampler(), "pipeline": None})


def _written(story: Story, model: str, old: JsonObject) -> JsonObject:
    premise = story.premise
    steps = dict(enumerate(story.planning[:PLANNING_STEPS], 1))
    steps |= {PLANNING_STEPS + chapter.number: chapter.text for chapter in story.chapters}
    prompt = {"category": premise.category, "title": premise.title, "writing_prompt": premise.text}
    task = {
        "prompt_id": premise.id,
        "writing_prompt": premise.details | prompt,
        "iteration_index": story.iteration,
        "test_model": model,
        "start_time": None,
        "end_time": None,
        "chapter_judge_scores": {},
        "chapter_raw_judge_text": {},
        "final_judge_scores": [],
        "final_raw_judge_texts": [],
    } | old
    outputs = old.get("step_outputs") or {}
    if story.complete and all(str(step) in outputs for step in steps):
        return task
    if len(story.planning) > PLANNING_STEPS or (story.chapters and len(story.planning) < PLANNING_STEPS):
        task["planning_outputs"] = story.planning
    writing = "error" if story.failure else "generating" if steps else "initialized"
    return task | {
        "status": "generated" if story.complete else writing,
        "current_step": max(steps, default=0),
        "error_message": story.failure.message if story.failure else None,
        "step_outputs": outputs | {str(step): text for step, text in steps.items()},
    }


def _judged(
    joint: JudgedStory, views: dict[str, JudgedStory], earlier: dict[str, Replies], prior: FileTask | None
) -> JsonObject:
    """A task's verdict fields. It is `completed` only with every verdict, as EQ-Bench would count gaps."""
    each = [_replies(view, earlier.get(judge, {})) for judge, view in views.items()]
    counted = each[0] if len(each) == 1 else _mean(each)
    fields: JsonObject = {
        "chapter_judge_scores": _chapters(counted, "scores"),
        "chapter_raw_judge_text": _chapters(counted, "text"),
        "final_judge_scores": _final(counted, "scores"),
        "final_raw_judge_texts": _final(counted, "text"),
        "chapter_judges_scores": [_chapters(replies, "scores") for replies in each],
        "chapter_raw_judges_text": [_chapters(replies, "text") for replies in each],
        "final_judges_scores": [_final(replies, "scores") for replies in each],
        "final_raw_judges_texts": [_final(replies, "text") for replies in each],
    }
    if joint.score is not None or (prior and prior.status == "completed"):
        fields["status"] = "completed"
    elif joint.story.complete:
        missing = [chapter for chapter in joint.story.chapters if chapter.number not in joint.verdicts]
        fields["status"] = (
            "judged_chapters" if not missing else "judging_chapters" if counted else "generated"
        )
    return fields


def _replies(judged: JudgedStory, earlier: Replies) -> Replies:
    """A reply that came from the file keeps the scores that EQ-Bench read from it."""
    replies: Replies = {
        part: [JudgeReply(f"{FAILED_CALL} {failure.message}]", {})]
        for part, failure in judged.failures.items()
    }
    replies |= earlier
    for part, verdict in judged.verdicts.items():
        if all(said.text != verdict.text for said in earlier.get(part, ())):
            marks = {name: mark for name, mark in verdict.marks.items() if mark is not None}
            replies[part] = [JudgeReply(verdict.text, marks)]
    return replies


def _mean(each: Sequence[Replies]) -> Replies:
    """An ensemble's mean marks, beside its first judge's text."""
    means: Replies = {}
    for part in dict.fromkeys(part for replies in each for part in replies):
        given = [replies[part][0] for replies in each if part in replies]
        names = dict.fromkeys(name for said in given for name in said.scores)
        marks = {n: statistics.fmean(said.scores[n] for said in given if n in said.scores) for n in names}
        means[part] = [JudgeReply(given[0].text, marks)]
    return means


def _chapters(replies: Replies, field: str) -> JsonObject:
    return {str(part): getattr(replies[part][0], field) for part in sorted(filter(None, replies))}


def _final(replies: Replies, field: str) -> list[Any]:
    return [getattr(said, field) for said in replies.get(None, ())]


def _results(judged: JudgedRun) -> JsonObject:
    """EQ-Bench's arithmetic where it applies, and otherwise our score. The interval is always ours."""
    theirs = reference_score(judged)
    by_story = theirs.by_story if theirs else {one.story.id: one.score or 0.0 for one in judged.scored}
    counts = {"num_tasks_scored": len(by_story), "num_tasks_total": len(judged.stories)}
    groups = [one.story.premise_key for one in judged.stories if one.story.id in by_story]
    scores = list(by_story.values())
    estimate = mean_estimate(scores, groups)
    if estimate is None:
        return counts | {"error": "No story has been scored."}
    bootstrap: JsonObject = {"original": round(estimate.value * _TO_20, 2)}
    if interval := estimate.interval(SCORE_BOUNDS):
        bootstrap |= {
            "bootstrap_mean": estimate.value * _TO_20,
            "bootstrap_std": estimate.error * _TO_20,
            "standard_error": estimate.error * _TO_20,
            "ci_lower": interval[0] * _TO_20,
            "ci_upper": interval[1] * _TO_20,
            "confidence_level": 1 - ALPHA,
            "n_bootstrap": RESAMPLES,
        }
    else:
        bootstrap["error"] = "An interval needs two prompts or more."
    found = counts | {
        "overall_score_0_20": bootstrap["original"],
        "eqbench_longform_score_0_100": round(estimate.value, 2),
        "bootstrap_analysis": bootstrap,
    }
    return (
        found if theirs else found | {"note": "Judged in longform's words. This is not a leaderboard score."}
    )
