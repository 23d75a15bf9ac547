"""Correlations whose intervals stay honest near the ends of the scale, and lines fitted on other premises."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from longform.stats.bootstrap import ROUNDING, Floats, Interval, interval, number_groups

Z = 1.959964
MOST_FOLDS = 10
Statistic = Callable[[Floats], float]
"""A figure from a weight for each row, as `bootstrap.interval` takes."""


def ranks(values: ArrayLike) -> Floats:
    """Rank the values. Ties, and scores that differ only by rounding, share their mean rank."""
    _, places, counts = np.unique(
        np.round(np.asarray(values, float), 9), return_inverse=True, return_counts=True
    )
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[places], float)


def standardised(values: ArrayLike) -> Floats:
    """In standard deviations from their mean. Values that differ only by rounding are all 0."""
    column = np.asarray(values, float)
    if not column.size or np.ptp(column) <= ROUNDING * np.abs(column).max():
        return np.zeros_like(column)
    return np.asarray((column - column.mean()) / column.std())


def pearson(a: ArrayLike, b: ArrayLike, strata: Sequence[str] | None = None) -> Statistic:
    """Pearson's correlation, of the distances from each stratum's means if there are `strata`.

    A resample in which one side is level shows no agreement.
    """
    x, y = standardised(a), standardised(b)
    places = np.zeros(len(x), np.intp) if strata is None else number_groups(strata, len(x))

    def statistic(weights: Floats) -> float:
        sizes = np.bincount(places, weights) + ROUNDING**2
        dx = x - (np.bincount(places, weights * x) / sizes)[places]
        dy = y - (np.bincount(places, weights * y) / sizes)[places]
        spread = float(weights @ (dx * dx)) * float(weights @ (dy * dy))
        return min(max(float(weights @ (dx * dy)) / math.sqrt(spread), -1.0), 1.0) if spread > 1e-12 else 0.0

    return statistic


def varies(values: ArrayLike, strata: Sequence[str] | None = None) -> bool:
    """Whether the values differ at all, or inside some stratum."""
    column = np.asarray(values, float)
    return bool(column.size) and pearson(column, column, strata)(np.ones(len(column))) > 0


def stratum_means(values: ArrayLike, strata: Sequence[str]) -> Callable[[Floats], Floats]:
    """Each stratum's weighted mean, in order of name. One with no weight has its plain mean."""
    column = np.asarray(values, float)
    places = number_groups(strata, len(column))
    plain = np.bincount(places, column) / np.bincount(places)

    def means(weights: Floats) -> Floats:
        sizes = np.bincount(places, weights)
        return np.where(sizes > 0, np.bincount(places, weights * column) / np.maximum(sizes, ROUNDING), plain)

    return means


def spearman(a: ArrayLike, b: ArrayLike) -> float:
    x = ranks(a)
    return pearson(x, ranks(b))(np.ones(len(x)))


def with_fisher_interval(
    correlation: Statistic, groups: Sequence[str], count: int
) -> tuple[float, Interval | None]:
    """A correlation. Its interval, on Fisher's scale, is no narrower than for `count` independent items."""
    value = correlation(np.ones(len(groups)))
    if count < 4:
        return value, None
    most = 1 - 1 / count**2
    found = interval(lambda weights: math.atanh(min(max(correlation(weights), -most), most)), groups)
    if found is None:
        return value, None
    centre = (found[0] + found[1]) / 2
    margin = max(found[1] - centre, Z * math.sqrt(1.06 / (count - 3)))
    return value, (min(math.tanh(centre - margin), value), max(math.tanh(centre + margin), value))


def held_out_line(x: ArrayLike, y: ArrayLike, groups: Sequence[str], *, rising: bool = False) -> Floats:
    """Predict each `y` from its `x`, by the least-squares line through the other groups' rows.

    A level `x` gives the other groups' mean. So does a falling line, if it must be `rising`.
    """
    dx, target = standardised(x), np.asarray(y, float)
    places, dy = number_groups(groups, len(dx)), target - target.mean()

    def of_others(values: Floats) -> Floats:
        return np.asarray(values.sum() - np.bincount(places, values)[places])

    count = of_others(np.ones(len(dx)))
    mean_x, mean_y = of_others(dx) / count, of_others(dy) / count
    spread = of_others(dx**2) / count - mean_x**2
    slope = (of_others(dx * dy) / count - mean_x * mean_y) / np.where(spread > ROUNDING, spread, np.inf)
    return np.asarray(target.mean() + mean_y + (np.maximum(slope, 0) if rising else slope) * (dx - mean_x))


def folds(groups: Sequence[str]) -> list[np.typing.NDArray[np.bool_]]:
    """The rows to hold out in each turn. A group's rows stay together."""
    places = number_groups(groups, len(groups))
    count = min(MOST_FOLDS, len(set(groups)))
    return [places % count == fold for fold in range(count)]
