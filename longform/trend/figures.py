"""The figures of each run of a trend, and what a reader must know of them."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from longform.defects.kinds import ChapterDefects
from longform.display.wording import counted, listed
from longform.stats.bootstrap import Interval, has_no_width
from longform.store.folder import RunFolder
from longform.stories.defect_counts import MILD
from longform.stories.judged import ENOUGH_SCORED, load_several
from longform.stories.looks import early_stop_note, latest_against
from longform.stories.measures import RunText, mean
from longform.stories.notes import newer_judging
from longform.stories.rivals import unlike, writing_differences
from longform.stories.scores import Scores, judging_differences, on_common_criteria
from longform.stories.summary import story_counts
from longform.trend.common import in_common
from longform.trend.result import Measure, Point, Series, Trend
from longform.trend.series import Checkpoint, into_series
from longform.trend.steps import require_steps
from slop.language import name_of

Found = dict[str, Any]
"""Some of a `Point`'s fields."""
PremiseGuides = frozenset[tuple[str, str]]
"""Premises, each with the guide that it was judged against."""
Lines = dict[str, list[Checkpoint]]
UNLIKE_LINES = "The lines rest on different premises or criteria. Compare their shapes, not their levels."


def trend(folders: Sequence[RunFolder], judging: str | None = None, by: Sequence[str] = ()) -> Trend:
    require_steps(folders)
    return trend_of([Checkpoint.of(judged) for judged in load_several(folders, judging)], by)


def trend_of(runs: Sequence[Checkpoint], by: Sequence[str] = ()) -> Trend:
    lines = into_series(runs, by)
    series, notes, scored_on, written_on = [], [], set(), set()
    for name, line in lines.items():
        common = in_common([one.scores.premise_guides for one in line if not _unscored(one)])
        written = in_common([_written(one) for one in line if not _unwritten(one)])
        scores = _on_premises(line, common)
        spans_differ = unlike(one.writing.chapters for one in scores)
        points = [
            _point(one, _scored(one, scores.get(one), common, spans_differ), _text(one, written))
            for one in line
        ]
        judged_by = next(filter(None, (one.judged_by for one in line)), None)
        series.append(
            Series(
                name=name,
                judged_by=judged_by,
                premises=len(common),
                text_premises=len(written),
                points=points,
            )
        )
        left_out = next((one.left_out for one in scores.values()), ())
        scored_on |= {(common, tuple(left_out))} if common else set()
        written_on |= {written} if written else set()
        own = _line_notes(line, left_out)
        notes += [f"{name}: {note}" if len(lines) > 1 else note for note in own]
    warnings = [*_judging_warnings(lines)]
    if len(scored_on) > 1 or len(written_on) > 1:
        warnings.append(UNLIKE_LINES)
    return Trend(series=series, warnings=warnings, notes=[*notes, *_notes(runs, series)])


def _unscored(one: Checkpoint) -> str | None:
    scores = one.scores
    if not one.judged.judging:
        return "it is not judged"
    if scores.no_signal:
        return "its judge is too small to carry a signal"
    if not (scores.scores and scores.mostly_scored):
        return f"only {len(scores.scores)}/{scores.total} stories are scored"
    return None


def _written(one: Checkpoint) -> frozenset[str]:
    return frozenset(judged.story.premise_key for judged in one.judged.stories if judged.story.complete)


def _unwritten(one: Checkpoint) -> str | None:
    done, total = one.writing.stories, len(one.judged.stories)
    return None if done and done >= ENOUGH_SCORED * total else f"only {done}/{total} stories are finished"


def _on_premises(line: Sequence[Checkpoint], common: PremiseGuides) -> dict[Checkpoint, Scores]:
    """The scores of the runs that have all these premises, on them alone and on the same criteria."""
    having = [one for one in line if not _unscored(one) and common <= one.scores.premise_guides]
    premises = {premise for premise, _ in common}
    return dict(zip(having, on_common_criteria([one.scores.on(premises) for one in having]), strict=True))


def _scored(one: Checkpoint, scores: Scores | None, common: PremiseGuides, spans_differ: bool) -> Found:
    if scores is None:
        why = f"it is not scored on all of the line's {counted(len(common), 'premise')}"
        if {premise for premise, _ in common} <= set(one.scores.premises):
            why = "it was judged against other criteria or references"
        why = _unscored(one) or why
        return {"gaps": {"score": why, "fall": why}}
    figures = scores.figures()
    found: Found = {"score": figures.score, "ci": _with_width(figures.ci)}
    fall = figures.degradation
    if spans_differ:
        return found | {"gaps": {"fall": "the line's stories differ in their number of chapters"}}
    if fall.first_to_last is None:
        return found | {"gaps": {"fall": "its stories have one chapter"}}
    return found | {"fall": fall.first_to_last, "fall_ci": _with_width(fall.first_to_last_ci), "gaps": {}}


def _with_width(ci: Interval | None) -> Interval | None:
    """Scores that tie leave an interval no width, which would be drawn as certainty."""
    return None if has_no_width(ci) else ci


def _text(one: Checkpoint, premises: frozenset[str]) -> Found:
    why = _unwritten(one)
    if not why and not premises <= _written(one):
        why = f"it has not written all of the line's {counted(len(premises), 'premise')}"
    if why:
        return {"gaps": {"slop": why, "defects": why}}
    stories = [judged for judged in one.judged.stories if judged.story.premise_key in premises]
    text = RunText(stories, one.judged.run.target_words)
    slop, (share, blind) = text.slop(), _defect_share(text.defects())
    gaps: dict[Measure, str] = {"defects": blind} if share is None else {}
    if slop.score is None:
        gaps["slop"] = slop.withheld or slop.unmeasured or "the text is too short"
    return {"slop": slop.score, "defects": share, "gaps": gaps}


def _defect_share(chapters: Sequence[ChapterDefects]) -> tuple[float | None, str]:
    """Over the chapters that have a defect or were checked for every kind; or why those are too few."""
    sound = [one for one in chapters if all(defect.kind == MILD for defect in one.found)]
    blind = [whys for one in sound if (whys := [why for kind, why in one.unchecked.items() if kind != MILD])]
    known = len(chapters) - len(blind)
    if not known or known < ENOUGH_SCORED * len(chapters):
        why = blind[0][0] if blind else "none is written"
        return None, f"{len(blind)} of {counted(len(chapters), 'chapter')} could not be checked ({why})"
    return (len(chapters) - len(sound)) / known, ""


def _point(one: Checkpoint, scored: Found, text: Found) -> Point:
    judging, run = one.judged.judging, one.judged.run
    return Point(
        run=one.name,
        step=one.step,
        step_from="name" if run.step is None else "label",
        tags=run.tags,
        judging=judging.name if judging else None,
        stories=story_counts(one.judged),
        own_score=mean(one.scores.scores),
        **(scored | text | {"gaps": scored["gaps"] | text["gaps"]}),
    )


def _line_notes(line: Sequence[Checkpoint], left_out: Sequence[str]) -> Iterator[str]:
    if left_out:
        yield f"Scores leave out {listed(left_out, 8)}, which not every run has."
    yield from writing_differences({one.name: one.writing for one in line})


def _judging_warnings(lines: Lines) -> Iterator[str]:
    languages = sorted({name_of(one.scores.language) for line in lines.values() for one in line})
    if len(languages) > 1:
        yield f"The runs are in {listed(languages)}. Languages are not joined, and cannot be compared."
    judged = [one for line in lines.values() for one in line if one.judged.judging]
    for other in judged[1:]:
        if found := judging_differences(judged[0].scores, other.scores):
            yield (
                f"{judged[0].name} and {other.name} differ in {'; '.join(found)}. Runs that were judged "
                "differently are not joined, and their scores cannot be compared. Judge them the same way."
            )
            return


def _notes(runs: Sequence[Checkpoint], series: Sequence[Series]) -> Iterator[str]:
    if any(
        p.score is not None and not math.isclose(p.score, p.own_score or 0) for s in series for p in s.points
    ):
        yield "Each line is on the premises that its runs share, so a score may differ from the run's own."
    if len(series) == len(runs) > 1 and len({one.step for one in runs}) > 1:
        yield "No two runs are of one series. --by TAG joins runs by that tag alone, and --by none joins all."
    for one in runs:
        against = latest_against(one.judged)
        yield from (f"{one.name}: {note}" for note in (*early_stop_note(against), *newer_judging(one.judged)))
