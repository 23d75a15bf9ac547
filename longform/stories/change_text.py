"""Change across chapters in words, the same in every report.

A change is the later score less the earlier, so minus is a drop. The stored `first_to_last` is the reverse.
"""

import statistics
from collections.abc import Sequence

from longform.display.wording import MISSING, interval, number
from longform.stats.bootstrap import Interval
from longform.stats.degradation import Degradation
from longform.stats.shapes import FLAT_LIMIT, Shape

MEANING = "points from the first chapter to the last; minus is a drop"
STEEP = 20.0
"""A decline of so many points is steep. One under `FLAT_LIMIT` is slight."""
_SHAPES: dict[Shape, str] = {
    "flat": "steady",
    "rising": "rising",
    "middle-sag": "sags in the middle",
    "oscillation": "up and down",
}


def change_of(fall: float | None) -> float | None:
    return None if fall is None else -fall


def change_interval(fall_ci: Interval | None) -> Interval | None:
    return (-fall_ci[1], -fall_ci[0]) if fall_ci else None


def change_cell(fall: float | None) -> str:
    return number(change_of(fall), "+.1f")


def moves(change: float | None, ci: Interval | None = None, form: str = ".1f", span: str = "") -> str:
    """Such as "drops 3.0 points a chapter (1.0 to 5.0)". An interval that holds both ways names both."""
    if change is None:
        return MISSING
    size = number(abs(change), form)
    verb = "moves" if not size.strip("0.") else "drops" if change < 0 else "rises"
    words = f"{verb} {size} points {span}".rstrip()
    if ci is None:
        return words
    if ci[0] < 0 < ci[1]:
        return f"{words} (anywhere from {number(-ci[0], form)} down to {number(ci[1], form)} up)"
    return f"{words} ({interval(change_interval(ci) if change < 0 else ci, form)})"


def is_clear(ci: Interval | None) -> bool:
    return ci is not None and not ci[0] <= 0 <= ci[1]


def shape_name(fall: Degradation, chapters: Sequence[float | None], no_signal: bool = False) -> str:
    """A curve's shape in words. A drop comes with its size, since a small one can be as clear as any."""
    if no_signal:
        return "no shape is named"
    if fall.shape == "undetermined":
        return _nameless(fall)
    if fall.cliff_chapter:
        return f"{_drop(fall, chapters, fall.cliff_chapter)}cliff at chapter {fall.cliff_chapter}"
    if fall.shape == "final-collapse":
        return f"{_drop(fall, chapters, len(chapters))}drop at the end"
    if fall.shape == "decay":
        size = round(fall.first_to_last or 0, 1)
        return f"{'slight' if size < FLAT_LIMIT else 'moderate' if size < STEEP else 'steep'} decline"
    return _SHAPES[fall.shape]


def _nameless(fall: Degradation) -> str:
    """What the intervals show of a curve that no shape fits. That is never "steady", which takes proof."""
    if fall.first_to_last is None:
        return "one chapter"
    if fall.first_to_last_ci is None:
        return "too few to tell"
    if is_clear(fall.first_to_last_ci):
        return "ends lower" if fall.first_to_last > 0 else "ends higher"
    if is_clear(fall.slope_ci):
        return "trends down" if (fall.slope or 0) < 0 else "trends up"
    return "no clear trend"


def _drop(fall: Degradation, chapters: Sequence[float | None], at: int) -> str:
    """The level before chapter `at`, less the level from there on."""
    before, after = ([s for s in side if s is not None] for side in (chapters[: at - 1], chapters[at - 1 :]))
    size = statistics.fmean(before) - statistics.fmean(after) if before and after else 0
    # With stories of unequal length, chapter means can show a drop that no story has.
    if not 0 < size <= (fall.best_to_worst or 0) + 0.5:
        return ""
    return f"{size:.{0 if size >= 1 else 1}f}-point "
