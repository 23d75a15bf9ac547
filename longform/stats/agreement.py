"""Shares and rank correlations, whose intervals stay honest at the ends of their scales."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from longform.messages import Record
from longform.stats.bootstrap import ALPHA, Interval, mean_estimate, mean_interval, t_quantile
from longform.stats.correlation import Z, pearson, ranks, with_fisher_interval
from longform.stats.degradation import CHANGE_BOUNDS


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
        error = estimate.error * float(t_quantile(1 - ALPHA / 2, estimate.premises - 1)) / Z
        worth = share * (1 - share) / error**2 if error else math.inf
        size = min(max(worth, size), int(np.isfinite(values).sum()))
    pull = Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = Z * math.sqrt((share * (1 - share) + pull / 4) / size) / (1 + pull)
    return max(min(centre - margin, share), 0.0), min(max(centre + margin, share), 1.0)


def rank_correlation(
    a: ArrayLike, b: ArrayLike, groups: Sequence[str]
) -> tuple[float | None, Interval | None]:
    """Spearman's correlation. Its interval, on Fisher's scale, is no narrower than for independent items."""
    x, y, count = ranks(a), ranks(b), len(groups)
    if count < 3 or not np.ptp(x) or not np.ptp(y):
        return None, None
    return with_fisher_interval(pearson(x, y), groups, count)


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
        difference_ci=mean_interval(a - b, groups, CHANGE_BOUNDS) if gap else None,
    )
