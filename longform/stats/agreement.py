"""Shares and rank correlations, whose intervals stay honest at the ends of their scales."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from longform.messages import Record
from longform.stats.bootstrap import (
    ALPHA,
    Floats,
    Interval,
    interval,
    mean_estimate,
    mean_interval,
    t_quantile,
)

_Z = 1.959964


class Agreement(Record):
    between: tuple[str, str]
    level: str
    """What both scored: `chapters` or `stories`."""
    items: int
    correlation: float | None
    """Spearman's. `None` if either gave everything one score, or there are under three items."""
    ci: Interval | None
    difference: float | None = None
    """The first's mean less the second's, when both are on 0-100."""
    difference_ci: Interval | None = None


def share_interval(outcomes: ArrayLike, groups: Sequence[str]) -> Interval | None:
    """Wilson's interval, at the sample size that the groups' spread is worth (after Korn and Graubard).

    Resampling alone gives a share of 0 or 1 no width. There, each group counts as one observation.
    """
    values = np.asarray(outcomes, float)
    estimate = mean_estimate(values, groups)
    if estimate is None or estimate.premises < 2:
        return None
    share, size = estimate.value, float(estimate.premises)
    if 0 < share < 1:
        error = estimate.error * float(t_quantile(1 - ALPHA / 2, estimate.premises - 1)) / _Z
        worth = share * (1 - share) / error**2 if error else math.inf
        size = min(max(worth, size), int(np.isfinite(values).sum()))
    pull = _Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = _Z * math.sqrt((share * (1 - share) + pull / 4) / size) / (1 + pull)
    return max(min(centre - margin, share), 0.0), min(max(centre + margin, share), 1.0)


def rank_correlation(
    a: ArrayLike, b: ArrayLike, groups: Sequence[str]
) -> tuple[float | None, Interval | None]:
    """Spearman's correlation. Its interval, on Fisher's scale, is no narrower than for independent items."""
    x, y, count = _ranks(a), _ranks(b), len(groups)
    if count < 3 or not np.ptp(x) or not np.ptp(y):
        return None, None
    most = 1 - 1 / count**2

    def correlation(weights: Floats) -> float:
        dx, dy = x - np.average(x, weights=weights), y - np.average(y, weights=weights)
        spread = (weights @ dx**2) * (weights @ dy**2)
        # A resample in which one side is level shows no agreement.
        return float(weights @ (dx * dy) / np.sqrt(spread)) if spread > 1e-12 else 0.0

    def stretched(weights: Floats) -> float:
        return math.atanh(min(max(correlation(weights), -most), most))

    value, found = min(max(correlation(np.ones(count)), -1.0), 1.0), interval(stretched, groups)
    if found is None or count < 4:
        return value, None
    centre = (found[0] + found[1]) / 2
    margin = max(found[1] - centre, _Z * math.sqrt(1.06 / (count - 3)))
    return value, (min(math.tanh(centre - margin), value), max(math.tanh(centre + margin), value))


def agreement(
    between: tuple[str, str],
    level: str,
    pairs: Sequence[tuple[float, float]],
    groups: Sequence[str],
    *,
    same_scale: bool = True,
) -> Agreement:
    a, b = np.array(pairs, float).reshape(-1, 2).T
    correlation, ci = rank_correlation(a, b, groups)
    gap = mean_estimate(a - b, groups) if same_scale else None
    return Agreement(
        between=between,
        level=level,
        items=len(pairs),
        correlation=correlation,
        ci=ci,
        difference=gap.value if gap else None,
        difference_ci=mean_interval(a - b, groups, (-100, 100)) if gap else None,
    )


def _ranks(values: ArrayLike) -> Floats:
    """Rank the values. Ties, and scores that differ only by rounding, share their mean rank."""
    _, places, counts = np.unique(
        np.round(np.asarray(values, float), 9), return_inverse=True, return_counts=True
    )
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[places], float)
