"""95% intervals from seeded resamples of premises, whose iterations stay together.

The percentile interval is too narrow for a dozen premises, so an interval here is the estimate plus or minus
Student's t times the bootstrap standard error, scaled by √(n/(n−1)).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Interval = tuple[float, float]

RESAMPLES = 500
SEED = 0
ALPHA = 0.05
SCORE_BOUNDS = (0.0, 100.0)
ROUNDING = 1e-9
"""A difference smaller than this comes from floating-point arithmetic, not from the data."""


def drop_rounding(value: float) -> float:
    return value if abs(value) > ROUNDING else 0.0


def t_quantile(probability: ArrayLike, df: ArrayLike) -> Floats:
    from scipy.special import stdtrit  # slow to import, and most commands never need it

    return np.asarray(stdtrit(np.asarray(df, float), np.asarray(probability, float)))


def p_values(estimate: ArrayLike, error: ArrayLike, df: float) -> Floats:
    """Two-sided p-values, under `ALPHA` exactly when the interval leaves out zero."""
    from scipy.special import stdtr

    size = np.abs(np.asarray(estimate, float))
    t = size / np.maximum(np.asarray(error, float), ROUNDING**2)
    return np.where(size < ROUNDING, 1.0, 2 * stdtr(df, -t))


@dataclass(frozen=True)
class MeanEstimate:
    """A value with its standard error, which means nothing under two premises."""

    value: float
    error: float
    premises: int

    def interval(self, bounds: Interval | None = None) -> Interval | None:
        return _around(self.value, self.error, self.premises - 1, bounds) if self.premises > 1 else None

    def p(self) -> float | None:
        return float(p_values(self.value, self.error, self.premises - 1)) if self.premises > 1 else None


def number_groups(groups: Sequence[str], rows: int) -> NDArray[np.intp]:
    """Each row's premise as a number, given out in order of name so that the order of rows is immaterial."""
    if len(groups) != rows:
        raise ValueError(
            f"There are {rows} rows but {len(groups)} premise names; give one name for each row."
        )
    numbers = {name: number for number, name in enumerate(sorted(set(groups)))}
    return np.array([numbers[name] for name in groups], dtype=np.intp)


def as_matrix(matrix: ArrayLike) -> Floats:
    """Stories by chapters, with NaN for anything absent."""
    table = np.asarray(matrix, float)
    if table.shape == (0,):
        return table.reshape(0, 0)
    if table.ndim != 2:
        raise ValueError("Give one row for each story and one column for each chapter.")
    return np.where(np.isfinite(table), table, np.nan)


def resampled_means(totals: Floats, counts: Floats) -> Floats:
    """The mean over stories in each resample, less their average, from totals and counts by premise.

    Premises lie along the last axis, which becomes the resamples. The result is scaled so that its
    Euclidean length is the standard error, and so is that of a difference between two results.
    """
    premises = totals.shape[-1]
    draws = _draws(premises).T
    means = (totals @ draws) / (counts @ draws)
    scale = np.sqrt(premises / (premises - 1) / (RESAMPLES - 1))
    return np.asarray((means - means.mean(axis=-1, keepdims=True)) * scale)


def mean_estimate(values: ArrayLike, groups: Sequence[str]) -> MeanEstimate | None:
    """The plain mean over stories, leaving out NaN. None if nothing is left."""
    column = np.asarray(values, float)
    numbers = number_groups(groups, len(column))
    present = np.isfinite(column)
    if not present.any():
        return None
    order = np.argsort(column[present])  # a sum's last digits depend on its order
    numbers, column = numbers[present][order], column[present][order]
    counts = np.bincount(numbers).astype(float)
    totals, counts = np.bincount(numbers, column)[counts > 0].astype(float), counts[counts > 0]
    error = float(np.linalg.norm(resampled_means(totals, counts))) if len(counts) > 1 else 0.0
    return MeanEstimate(drop_rounding(float(column.mean())), drop_rounding(error), len(counts))


def mean_interval(
    values: ArrayLike, groups: Sequence[str], bounds: Interval | None = SCORE_BOUNDS
) -> Interval | None:
    """The interval of the mean over stories, cut to `bounds`. None under two premises."""
    estimate = mean_estimate(values, groups)
    return estimate.interval(bounds) if estimate else None


def column_intervals(matrix: ArrayLike, groups: Sequence[str]) -> list[Interval | None]:
    """`mean_interval` of each chapter, over the premises that have that chapter."""
    return [mean_interval(column, groups, SCORE_BOUNDS) for column in as_matrix(matrix).T]


@overload
def interval(
    statistic: Callable[[Floats], float],
    groups: Sequence[str],
    *,
    strata: Sequence[str] | None = None,
    bounds: Interval | None = None,
) -> Interval | None: ...


@overload
def interval(
    statistic: Callable[[Floats], Floats],
    groups: Sequence[str],
    *,
    strata: Sequence[str] | None = None,
    bounds: Interval | None = None,
) -> list[Interval | None]: ...


def interval(
    statistic: Callable[[Floats], Any],
    groups: Sequence[str],
    *,
    strata: Sequence[str] | None = None,
    bounds: Interval | None = None,
) -> Interval | list[Interval | None] | None:
    """The interval of any statistic of weighted rows, or a list of them if it gives a vector.

    `statistic` gets a weight for each row: all ones for the estimate, then one resample's at a time. Where
    it is undefined it should give NaN; if that happens in over 1% of resamples there is no interval.
    `strata` names each row's category, for a macro average: every resample keeps each category's total
    weight, and each category needs two groups. For the mean of a subset use `mean_interval` on that subset,
    which knows how few groups it rests on.
    """
    numbers = number_groups(groups, len(groups))
    resamples = _plain_resamples(numbers) if strata is None else _stratified_resamples(numbers, strata)
    with np.errstate(divide="ignore", invalid="ignore"):
        estimate = np.asarray(statistic(np.ones(len(groups))), float)
        found: list[Interval | None] = [None] * estimate.size
        if resamples is not None:
            weights, scale, df = resamples
            values = np.array([statistic(row[numbers]) for row in weights], float).reshape(RESAMPLES, -1)
            for index, (centre, column) in enumerate(zip(estimate.flat, values.T, strict=True)):
                defined = column[np.isfinite(column)]
                if np.isfinite(centre) and len(defined) >= 0.99 * RESAMPLES:
                    found[index] = _around(float(centre), scale * float(defined.std(ddof=1)), df, bounds)
    return found if estimate.ndim else found[0]


def _plain_resamples(numbers: NDArray[np.intp]) -> tuple[Floats, float, float] | None:
    """Weights by resample and group, the factor on their standard error, and its degrees of freedom."""
    count = len(np.unique(numbers))
    return (_draws(count), float(np.sqrt(count / (count - 1))), count - 1) if count > 1 else None


def _stratified_resamples(
    numbers: NDArray[np.intp], strata: Sequence[str]
) -> tuple[Floats, float, float] | None:
    """Resample within strata. Drawing one group fewer than each holds stands in for √(n/(n−1))."""
    row_strata = number_groups(strata, len(numbers))
    group_strata = np.zeros(len(np.unique(numbers)), dtype=np.intp)
    group_strata[numbers] = row_strata
    if (group_strata[numbers] != row_strata).any():
        raise ValueError("A group lies in two strata; give all its rows the same one.")
    sizes = np.bincount(group_strata)
    if not len(sizes) or sizes.min() < 2:
        return None
    rng = np.random.default_rng(SEED)
    weights = np.empty((RESAMPLES, len(group_strata)))
    for stratum, size in enumerate(sizes):
        drawn = rng.multinomial(size - 1, np.full(size, 1 / size), RESAMPLES)
        weights[:, group_strata == stratum] = drawn * size / (size - 1)
    # Satterthwaite's degrees of freedom for an average of strata: the small ones hold most of its noise.
    df = (1 / sizes).sum() ** 2 / (1 / (sizes**2 * (sizes - 1.0))).sum()
    return weights, 1.0, float(df)


@lru_cache(maxsize=16)
def _draws(premises: int) -> Floats:
    """How often each resample draws each premise."""
    rng = np.random.default_rng(SEED)
    draws = rng.multinomial(premises, np.full(premises, 1 / premises), RESAMPLES).astype(float)
    draws.flags.writeable = False
    return draws


def _around(value: float, error: float, df: float, bounds: Interval | None) -> Interval:
    margin = float(t_quantile(1 - ALPHA / 2, df)) * error
    low, high = bounds or (-np.inf, np.inf)
    return float(min(max(value - margin, low), high)), float(max(min(value + margin, high), low))


def has_no_width(ci: Interval | None) -> bool:
    """Whether the scores behind an interval tie, which leaves a bootstrap nothing to vary."""
    return ci is not None and ci[1] - ci[0] < 1e-6
