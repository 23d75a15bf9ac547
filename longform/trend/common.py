"""The premises that a line is drawn on: the same at every step, or a change of them would be a trend."""

import statistics
from collections.abc import Hashable, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def in_common(held: Sequence[frozenset[T]]) -> frozenset[T]:
    """What the most runs share, without falling under half of the usual run's.

    So a short trial, or a run on other premises, becomes a gap and does not thin out the whole line.
    """
    if not (held := [one for one in held if one]):
        return frozenset()
    usual = statistics.median_low(map(len, held))
    least = max(min(2, usual), usual / 2)
    choices = []
    for start in dict.fromkeys(held):
        common = start
        for other in sorted(held, key=lambda one: -len(one & start)):
            common = common & other if len(common & other) >= least else common
        if len(common) >= least:
            choices.append(common)
    return max(choices, key=lambda common: (sum(common <= one for one in held), len(common)))
