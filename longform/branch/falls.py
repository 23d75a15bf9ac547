"""From an early and a late score for each story to a cause. This is arithmetic alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from longform.messages import Record
from longform.stats.bootstrap import Interval, MeanEstimate, mean_estimate
from longform.stats.degradation import CHANGE_BOUNDS
from longform.stats.difference import paired_difference, unpaired_difference

Name = Literal["history", "length", "both", "neither", "unclear"]

FEWEST_PREMISES = 4
SLIGHT = 3.0
"""A fall of fewer points is not one to explain."""
LEVEL = 5.0
"""A model is level if a fall of so many points is ruled out."""


@dataclass(frozen=True)
class Change:
    """One story's scores at the two chapters."""

    premise: str
    early: float
    late: float


class Fall(Record):
    points: float
    """Early less late, so positive when scores fell."""
    ci: Interval | None
    premises: int

    @property
    def low(self) -> float:
        return (self.ci or CHANGE_BOUNDS)[0]

    @property
    def high(self) -> float:
        return (self.ci or CHANGE_BOUNDS)[1]

    @property
    def is_real(self) -> bool:
        return self.low > 0 and self.points >= SLIGHT


def premises(changes: Sequence[Change]) -> set[str]:
    return {one.premise for one in changes}


def early_level(changes: Sequence[Change]) -> float:
    return fmean(one.early for one in changes)


def late_level(changes: Sequence[Change]) -> float:
    return fmean(one.late for one in changes)


def _estimate(changes: Sequence[Change]) -> MeanEstimate:
    found = mean_estimate([one.early - one.late for one in changes], [one.premise for one in changes])
    assert found
    return found


def fall(changes: Sequence[Change]) -> Fall:
    found = _estimate(changes)
    return Fall(points=found.value, ci=found.interval(CHANGE_BOUNDS), premises=found.premises)


def excess(own: Sequence[Change], sound: Sequence[Change]) -> Fall:
    """How much further the first falls than the second. They are paired if they have the same premises."""
    if premises(own) == premises(sound):
        found = paired_difference(_by_premise(own), _by_premise(sound), CHANGE_BOUNDS)
    else:
        found = unpaired_difference(_estimate(own), _estimate(sound), CHANGE_BOUNDS)
    assert found.difference is not None
    return Fall(points=found.difference, ci=found.ci, premises=min(len(premises(own)), len(premises(sound))))


def _by_premise(changes: Sequence[Change]) -> dict[str, list[float]]:
    found = defaultdict(list)
    for one in changes:
        found[one.premise].append(one.early - one.late)
    return found


def unsound(history: Sequence[Change], own: Sequence[Change]) -> Literal["falls", "weak"] | None:
    """Why stories are no test of a model that falls as `own` does: it could be following them down."""
    theirs, ours = fall(history), fall(own).points
    if theirs.is_real or theirs.points > max(SLIGHT, ours / 3):
        return "falls"
    return "weak" if late_level(history) < early_level(own) - max(LEVEL, ours / 2) else None


def name_cause(own: Fall, sound: Fall, difference: Fall) -> Name:
    """The model's own fall has two parts: `sound` is due to length, and `difference` to its earlier text.

    A part counts if it is above zero and at least a quarter of the fall. One cause is named alone only if the
    other is shown to be under half, since failing to find a part is not finding that there is none.
    """
    if not own.is_real:
        return "neither" if max(own.high, sound.high) < LEVEL else "unclear"
    length, history = (part.low > 0 and part.points >= own.points / 4 for part in (sound, difference))
    if length and history:
        return "both"
    if history and sound.high < own.points / 2:
        return "history"
    if length and difference.high < own.points / 2:
        return "length"
    return "unclear"
