"""What a reader must know before trusting a run's numbers."""

import re
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from longform.calls.ledger import dropped_warning
from longform.calls.served import mixed_judge_notes
from longform.display.wording import counted
from longform.judging.method import method_named
from longform.judging.rubric import EQBENCH_RUBRICS
from longform.providers.families import too_small_to_judge
from longform.providers.reasoning import split_reasoning
from longform.stats.bootstrap import Interval, has_no_width
from longform.store.records import Judging
from longform.stories.commands import judgings_of
from longform.stories.judged import ENOUGH_SCORED, JudgedRun
from longform.stories.measures import RunText, lists_language, why_no_slop
from longform.stories.reference_score import asked_as_eqbench
from longform.stories.spending import Spending, spending
from longform.story import lacks
from longform.writing.functions.roles import kinship_notes, role_named, writing_models
from slop.language import name_of

NO_SIGNAL = "A judge this small carries no signal. The scores show the tool working, and nothing else."
NO_CONCLUSION = "No conclusion: a judge this small carries no signal."
SAME_STORIES = "The stories are the same, so this is about the judgings, not the writing."
NO_WIDTH = (
    "An interval has no width because the scores behind it tie. That is not certainty: "
    "the sample is too small, or the marks too coarse, to show the noise."
)
FEW_SCORED = "Under three quarters of the stories are scored, and those that fail are often the worst."
JUDGE_AFRESH = (
    "To move a run to the judge as it is served now, use `longform judge RUN --redo-judging`, with "
    "--judge-url if it has its own server. The earlier verdicts are kept."
)
MOST_PIPELINE_NOTES = 5
NEARLY_EMPTY = 20
"""A chapter of fewer words than this is no chapter at all."""
TOO_LONG = ("overflow", "truncated")
"""The kinds of failure that mean a text did not fit."""


def carries_no_signal(judging: Judging | None) -> bool:
    return judging is not None and too_small_to_judge(judging.judge)


def notes(judged: JudgedRun, spent: Spending, text: RunText) -> list[str]:
    found = []
    if carries_no_signal(judged.judging):
        found.append(NO_SIGNAL)
    if judged.scored and len(judged.scored) < ENOUGH_SCORED * len(judged.stories):
        found.append(FEW_SCORED)
    found += [
        *call_notes(judged, spent),
        *gap_notes(judged),
        *pipeline_notes(judged, spent),
        *newer_judging(judged),
        *_nearly_empty(text),
        *_penalised(judged),
    ]
    judges = judgings_of(judged)
    if judged.judging and judges:
        found += [*method_named(judges[0].method).notes(judges[0]), *_on_eqbench(judged.judging)]
    if spent.total is not None and (judged.folder.path / "texts").is_dir():
        found.append("The cost leaves out the work that was done elsewhere and imported.")
    models = [one.judge for one in judges]
    found += kinship_notes(judged.run, models)
    shown = {("writer", one.name) for one in writing_models(judged.run)}
    found += dropped_notes(spent, shown | {("judge", one.name) for one in models})
    if divided := window_note(judged):
        found.append(divided)
    if trimmed := sum(one.story.trimmed_turns for one in judged.stories):
        found.append(trimmed_note(trimmed))
    if cut_off := sum(one.story.cut_off_plans for one in judged.stories):
        found.append(f"The token limit cut off {counted(cut_off, 'planning reply', 'planning replies')}.")
    if spent.estimated_calls and spent.total:
        found.append(
            f"The cost of {counted(spent.estimated_calls, 'call')} is estimated, as the server gave no "
            "token counts."
        )
    unmeasured = sum(chapter.score is None for chapter in text.finished)
    if unmeasured and not why_no_slop(text.finished):
        found.append(
            f"The slop score leaves out {counted(unmeasured, 'chapter')}, "
            f"as too short or not in {name_of(lists_language())}."
        )
    if judged.folder.damaged:
        found.append(f"Damaged records count as missing: {', '.join(sorted(judged.folder.damaged))}.")
    return found


def call_notes(judged: JudgedRun, spent: Spending) -> Iterator[str]:
    """What the stored calls show of how any kind of run was really made."""
    yield from (f"{note} {JUDGE_AFRESH}" for note in mixed_judge_notes(judged.served))
    if len(spent.served_models) > 1:
        yield f"The server named more than one writer: {', '.join(spent.served_models)}."
    elif spent.writer_changed:
        yield "The server held different weights for the writer at different times."
    yield from spent.notes
    stories = [one.story for one in judged.stories]
    if blind := sum(story.blind_turns for story in stories):
        yield (
            f"{counted(blind, 'turn')} lacked the start of the conversation, which the server dropped to fit "
            "its window. Raise the window, and write the stories again under a new --run-id."
        )
    texts = (chapter.text for story in stories for chapter in story.chapters)
    if reasoned := sum(bool(split_reasoning(text)[1]) for text in texts):
        yield f"What looks like reasoning is part of {counted(reasoned, 'text')}, and is judged with it."


def pipeline_notes(judged: JudgedRun, spent: Spending | None = None) -> Iterator[str]:
    """What a pipeline in Python had to make do with. Notes that differ only in their numbers are one."""
    if not judged.run.has_function:
        return
    spent = spent or spending(judged.folder)
    if changes := (judged.run.pipeline or {}).get("changes"):
        yield f"The pipeline was changed {counted(changes, 'time')} during the run, so stories may differ."
    asked = {role_named(one.role) for one in spent.cost.by_role}
    for role in (judged.run.pipeline or {}).get("roles", ()) if judged.scored else ():
        if role not in asked:
            yield f"The role {role} was given a model, and the pipeline never asked it."
    alike: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for story in (one.story for one in judged.stories):
        for note in story.notes:
            alike[re.sub(r"\d+", "", note)].append((story.id, note))
    for found in sorted(alike.values(), key=len, reverse=True)[:MOST_PIPELINE_NOTES]:
        (first, note), stories = found[0], counted(len({story for story, _ in found}), "story", "stories")
        if len(found) == 1:
            yield f"Story {first}: {note}"
        elif len({note for _, note in found}) == 1:
            yield f"In {stories}: {note}"
        else:
            yield f"{len(found):,} times in {stories}, as in {first}: {note}"
    if (more := len(alike) - MOST_PIPELINE_NOTES) > 0:
        yield f"The pipeline left {counted(more, 'other kind')} of note, in written/STORY/story.json."


def gap_notes(judged: JudgedRun) -> Iterator[str]:
    if gapped := [one.story for one in judged.stories if one.story.gaps]:
        shown = "; ".join(f"story {story.id} {lacks(story)}" for story in gapped[:5])
        more = f"; and {len(gapped) - 5} more" if len(gapped) > 5 else ""
        yield f"Kept and not scored: {shown}{more}."


def no_width(intervals: Iterable[Interval | None]) -> list[str]:
    return [NO_WIDTH] if any(map(has_no_width, intervals)) else []


def newer_judging(judged: JudgedRun) -> Iterator[str]:
    if judged.choice_note:
        yield judged.choice_note


def _nearly_empty(text: RunText) -> Iterator[str]:
    if empty := sum((chapter.shown.words or 0) < NEARLY_EMPTY for chapter in text.finished):
        yield (
            f"Nearly empty chapters (under {NEARLY_EMPTY} words) in finished stories: {empty} of "
            f"{len(text.finished)}. Read them with `longform show` before trusting the score."
        )


def _penalised(judged: JudgedRun) -> Iterator[str]:
    chapters = [v for story in judged.scored for part, v in story.verdicts.items() if part is not None]
    causes = dict.fromkeys(cause for verdict in chapters for cause in verdict.penalties)
    if not causes or not judged.judging:
        return
    story_weight = judged.judging.rubric.get("story_weight", 1)
    lost = statistics.fmean(
        statistics.fmean(
            [verdict.marks_score - verdict.score for verdict in story.verdicts.values()],
            [story_weight if part is None else 1 for part in story.verdicts],
        )
        for story in judged.scored
    )
    yield (
        f"Penalties for {' or '.join(causes)} lower {sum(bool(v.penalties) for v in chapters)} of "
        f"{len(chapters)} scored chapters, and take {f'{lost:.1f}' if lost >= 0.05 else 'under 0.1'} points "
        "off the score."
    )


def _on_eqbench(judging: Judging) -> list[str]:
    if not judging.has_fixed_rubric or judging.rubric_name not in EQBENCH_RUBRICS:
        return []
    if not asked_as_eqbench(judging):
        return [
            "The criteria are EQ-Bench's and the instructions are ours, so this is not a leaderboard score."
        ]
    if judging.rubric["instructions"] or judging.rubric["structure_penalty"]["form"] != "none":
        return []
    return [
        "Scored as EQ-Bench did before v1.1, with no structure penalty. "
        "--rubric eqbench-v1.1 adds it, and costs no call."
    ]


def overflow_advice(window: int | None) -> str:
    if window:
        return f"Some text did not fit the judge's window. Give --judge-context-tokens less than {window:,}."
    return (
        "Some text did not fit the judge's window. Give it with --judge-context-tokens N, to judge in parts."
    )


def trimmed_note(turns: int) -> str:
    return (
        f"{counted(turns, 'turn')} saw only the plan and the latest chapters (--context-tokens), "
        "which is not the full task."
    )


def dropped_notes(spent: Spending, shown: Collection[tuple[str, str]] | None = None) -> list[str]:
    """The settings that could not be sent, for the roles and models in `shown`, or else for all."""
    found = (
        dropped_warning(model, settings)
        for (role, model), settings in spent.dropped.items()
        if settings and (shown is None or (role, model) in shown)
    )
    return list(dict.fromkeys(found))


def window_note(judged: JudgedRun) -> str | None:
    """Say so if a text did not fit its judge's window."""
    notes = [note for view in judged.members or [judged] for note in _window_notes(view)]
    return " ".join(dict.fromkeys(notes)) or None


def _window_notes(judged: JudgedRun) -> Iterator[str]:
    judging, divided = judged.judging, judged.divided
    if judging and divided:
        stories = sum(part is None for part, _ in divided)
        counts = (stories, "whole story", "whole stories"), (len(divided) - stories, "chapter", "chapters")
        what = " and ".join(counted(*one) for one in counts if one[0])
        yield (
            f"Too long for the {judging.window:,}-token window of {judging.judge.name}: {what}. Each is "
            f"judged in consecutive parts (at most {max(count for _, count in divided)}), averaged by "
            "length. Nothing is cut, but the judge cannot see how one part bears on another."
        )
    if judging and judged.summarised:
        yield (
            f"For {counted(len(judged.summarised), 'chapter')}, the story so far did not fit the "
            f"{judging.window:,}-token window of {judging.judge.name}. Its own summaries stood in for the "
            f"oldest chapters (at most {max(judged.summarised)}), so it may miss a detail that those settled."
        )
    overflowed = any(failure.kind in TOO_LONG for one in judged.stories for failure in one.failures.values())
    if judging and overflowed and "judge_context_tokens" in judged.method.options:
        yield overflow_advice(judging.window)
