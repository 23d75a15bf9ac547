"""The Degradation column of EQ-Bench's leaderboard (v1.11), by its own arithmetic."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from longform.stats.degradation import Degradation
from longform.stories.judged import JudgedRun
from longform.stories.measures import mean
from longform.stories.notes import carries_no_signal
from longform.stories.result import RunDegradation

CHAPTERS, EARLY_CHAPTERS = 8, 5


def leaderboard_degradation(chapters: Sequence[float]) -> float:
    """Ten times the fall a chapter, as a share of the early chapters' level. A rise counts as 0."""
    slope = statistics.linear_regression(range(len(chapters)), chapters).slope
    return max(0.0, -10 * slope / statistics.fmean(chapters[:EARLY_CHAPTERS]))


def with_eqbench(ours: Degradation, judged: JudgedRun) -> RunDegradation:
    chapters = _chapter_columns(judged)
    if why := _why_not(judged, chapters):
        return RunDegradation(**dict(ours), eqbench_missing=why)
    return RunDegradation(**dict(ours), eqbench=leaderboard_degradation(chapters))


def _chapter_columns(judged: JudgedRun) -> list[float]:
    """The leaderboard's chapter means: of every verdict on a finished story, without weights or penalties."""
    columns = defaultdict(list)
    for one in judged.stories:
        for part, verdict in one.verdicts.items() if one.story.complete else ():
            if part is not None and (plain := mean(verdict.criteria.values())) is not None:
                columns[part].append(plain)
    return [statistics.fmean(columns[number]) for number in sorted(columns)]


def _why_not(judged: JudgedRun, chapters: Sequence[float]) -> str | None:
    if not judged.judging or not judged.scored:
        return "no story is scored"
    if carries_no_signal(judged.judging):
        return "the judge is too small to carry a signal"
    if not judged.judging.has_fixed_rubric:
        return "it is for a rubric's marks"
    if any(len(one.story.chapters) != CHAPTERS for one in judged.stories if one.story.complete):
        return f"it is for stories of {CHAPTERS} chapters"
    if len(chapters) < CHAPTERS or not any(chapters[:EARLY_CHAPTERS]):
        return f"it needs marks for every chapter, and some above 0 in the first {EARLY_CHAPTERS}"
    return None
