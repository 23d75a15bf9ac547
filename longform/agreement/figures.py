"""Statistics as figures: each has its interval, or says why it has none."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from longform.agreement.result import Figure, figure
from longform.stats.bootstrap import Floats, Interval, interval, mean_estimate
from longform.stats.correlation import pearson, spearman, varies, with_fisher_interval

FEWEST_TEXTS = 5
FEWEST_RUNS = 3


def mean_figure(values: ArrayLike, premises: Sequence[str], bounds: Interval | None = None) -> Figure:
    found = mean_estimate(values, premises)
    return figure(found.value, found.interval(bounds)) if found else Figure(reason="there are no ratings")


def resampled(statistic: Callable[[Floats], float], premises: Sequence[str]) -> Figure:
    return figure(statistic(np.ones(len(premises))), interval(statistic, premises))


def correlation(
    given: ArrayLike,
    ratings: ArrayLike,
    premises: Sequence[str],
    strata: Sequence[str] | None = None,
    count: int | None = None,
) -> Figure:
    """Pearson's, inside `strata` if there are any. `count` is the rows' worth, where texts have several."""
    count = count or len(premises) - (len(set(strata)) - 1 if strata else 0)
    if count < FEWEST_TEXTS:
        return Figure(reason="there are too few texts")
    if not varies(ratings, strata):
        return Figure(reason="the ratings do not vary")
    if not varies(given, strata):
        return Figure(reason="it does not vary")
    return figure(*with_fisher_interval(pearson(given, ratings, strata), premises, count))


def between_runs(
    given: Callable[[Floats], Floats], rated: Callable[[Floats], Floats], premises: Sequence[str]
) -> Figure:
    """Spearman's correlation of two figures for each run, both made from a weight for each row."""
    ours, theirs = (one(np.ones(len(premises))) for one in (given, rated))
    if len(ours) < FEWEST_RUNS:
        return Figure(reason=f"it takes {FEWEST_RUNS} runs")
    if not (varies(ours) and varies(theirs)):
        return Figure(reason="the runs are level")

    def statistic(weights: Floats) -> float:
        return spearman(given(weights), rated(weights))

    value, ci = with_fisher_interval(statistic, premises, len(ours))
    if len(ours) == FEWEST_RUNS:
        return Figure(value=value, reason="chance orders three runs rightly one time in six")
    return figure(value, ci)
