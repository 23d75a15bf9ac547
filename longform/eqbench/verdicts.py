"""Filing a runs file's verdicts as stored calls, so that they are read like any others."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from longform.calls.question import Answer, Question, stored_answer
from longform.eqbench.runs_file import (
    FAILED_CALL,
    FileRun,
    FileTask,
    JudgeReply,
)
from longform.hashing import digest
from longform.judging.judgings import choose_panel
from longform.judging.method import Part, method_for
from longform.judging.naming import new_name
from longform.judging.rubric import EQBENCH_RUBRICS, load_rubric
from longform.messages import ModelId, Reply
from longform.store.disk import free_name, now
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Judging, Run
from longform.stories.reference_score import (
    KIND,
    StoredScores,
    StoredStory,
    StoredVerdict,
    asked_as_eqbench,
)
from longform.story import Failure, Story

JudgedTasks = list[tuple[Story, FileTask, dict[Part, list[JudgeReply]]]]
Continuing = Callable[[str, Judging | None], Judging | None]
"""From a judge's name, and the judging that the file records for it, to our own that it is part of."""


def _imported_judging(folder: RunFolder, source: FileRun, judge: str) -> Judging:
    """The judging for verdicts whose instructions the file lacks. Unfenced, it never hashes like ours."""
    model, name = ModelId(provider="imported", name=judge), EQBENCH_RUBRICS[source.has_staccato]
    rubric = load_rubric(name).model_dump()
    rubric["wording"]["fence"] = False
    # An earlier import keeps its copy, though the bundled rubric may have been reworded since.
    earlier = (j.rubric for j in folder.judgings() if (j.judge, j.rubric_name) == (model, name))
    return Judging(judge=model, rubric=next(earlier, rubric))


def file_verdicts(
    folder: RunFolder,
    run: Run,
    source: FileRun,
    stories: Sequence[tuple[Story, FileTask]],
    continuing: Continuing,
) -> tuple[bool, Judging | None]:
    """Returns whether anything was new, and the judging that holds the most: a panel, for an ensemble."""
    by_judge: dict[str, JudgedTasks] = {}
    ensemble: JudgedTasks = []
    for story, task in stories:
        verdicts = task.verdicts(source.usual_judge)
        for judge, said in verdicts.items():
            if said:
                by_judge.setdefault(judge, []).append((story, task, said))
        if len(verdicts) > 1:
            ensemble.append((story, task, task.counted()))
    ours = {short_name(j.judge): j for j in source.longform.judgings} if source.longform else {}
    changed, judgings = False, []
    for judge, judged in sorted(by_judge.items(), key=lambda item: -len(item[1])):
        wanted = continuing(judge, ours.get(judge)) or _imported_judging(folder, source, judge)
        judgings.append(_judging_for(folder, run, wanted, judged))
        changed |= _save(folder, run, judgings[-1], judged)
        for question, replies in _filed_under(run, judgings[-1], judged):
            changed |= _file(folder, judgings[-1], question, replies)
    if ensemble and len(judgings) > 1:
        judgings.insert(0, choose_panel(folder, run, judgings))
        changed |= _save(folder, run, judgings[0], ensemble)
    return changed, judgings[0] if judgings else None


def _judging_for(folder: RunFolder, run: Run, wanted: Judging, judged: JudgedTasks) -> Judging:
    """The judging to file verdicts under. Those that contradict stored ones get one of their own."""
    samples = (wanted.model_copy(update={"sample": n}) for n in itertools.count(wanted.sample))
    fitting = next(one for one in samples if not _contradicted(folder, run, one, judged))
    stored = folder.judgings()
    unnamed = {"name", "created"}
    for judging in stored:
        if judging.model_dump(exclude=unnamed) == fitting.model_dump(exclude=unnamed):
            return judging
    name = new_name(wanted, stored)
    if wanted.judge.provider == "imported":
        base = f"{short_name(wanted.judge)}_{wanted.rubric_name}_imported"
        name = free_name(base, (judging.name for judging in stored))
    return fitting.model_copy(update={"name": name, "created": now()})


def _contradicted(folder: RunFolder, run: Run, judging: Judging, judged: JudgedTasks) -> bool:
    for question, replies in _filed_under(run, judging, judged):
        answer = stored_answer(folder, question)
        known = {attempt.reply.text for attempt in folder.attempts(question.key) if attempt.reply}
        scored = [reply.text for reply in replies if reply.scores]
        if isinstance(answer, Answer) and scored and known.isdisjoint(scored):
            return True
    return False


def _filed_under(
    run: Run, judging: Judging, judged: JudgedTasks
) -> Iterator[tuple[Question[Any], list[JudgeReply]]]:
    method = method_for(judging, run)
    for story, _, said in judged:
        for part in method.parts(story):
            if part in said and len(questions := method.questions(story, part)) == 1:
                yield questions[0], said[part]


def _file(
    folder: RunFolder, judging: Judging, question: Question[Any], replies: Sequence[JudgeReply]
) -> bool:
    known = [attempt.reply.text if attempt.reply else "" for attempt in folder.attempts(question.key)]
    before = len(known)
    for said in replies:
        failed = not said.text or said.text.startswith(FAILED_CALL)
        failure = Failure("error", said.text or "EQ-Bench stored no reply.") if failed else None
        reply = None if failed else Reply(text=said.text)
        if not (known if failed else said.text in known):
            known.append(said.text)
            blank = question.blank_attempt(judging.judge)
            folder.save_attempt(blank.model_copy(update={"reply": reply, "failure": failure}))
    return len(known) > before


def _save(folder: RunFolder, run: Run, judging: Judging, judged: JudgedTasks) -> bool:
    """The judging, and the dictionaries that `reference_score` is made from."""
    if new := judging not in folder.judgings():
        folder.save_judging(judging)
    if not asked_as_eqbench(judging) or _all_ours(folder, run, judging, judged):
        return new
    before = folder.document(KIND, judging.name, StoredScores) or StoredScores()
    stories = dict(before.stories)
    for story, task, said in judged:
        verdicts = tuple(
            StoredVerdict(
                part=part,
                reply=digest(reply.text),
                scores=reply.scores,
                staccato=task.chapter_staccato_index.get(part) if part else None,
            )
            for part, replies in said.items()
            for reply in replies
        )
        found = StoredStory(completed=task.status == "completed", verdicts=verdicts)
        stories[story.id] = max(stories.get(story.id, found), found, key=_progress)
    if stories != before.stories:
        folder.save_document(KIND, judging.name, StoredScores(stories=stories))
    # In a judging that we continued, the file may only have caught up with our own calls.
    return new or (stories != before.stories and judging.judge.provider == "imported")


def _all_ours(folder: RunFolder, run: Run, judging: Judging, judged: JudgedTasks) -> bool:
    """Whether the file only repeats calls that were made from this folder."""
    asker = next((one for one in folder.judgings() if one.name in judging.members), judging)
    return asker.judge.provider != "imported" and all(
        any(
            attempt.cost_usd is not None or (attempt.reply and attempt.reply.usage)
            for attempt in folder.attempts(question.key)
        )
        for question, _ in _filed_under(run, asker, judged)
    )


def _progress(story: StoredStory) -> tuple[int, bool]:
    """How far a story's judging got, so that an older copy of the file cannot undo a newer one."""
    return sum(len(verdict.scores) for verdict in story.verdicts), story.completed
