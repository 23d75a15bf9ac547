"""How far raters agree with each other: Krippendorff's alpha and the one-way intraclass correlation.

`items` numbers the thing that each rating is of, and `groups` names each rating's premise.
Things that were rated once say nothing of agreement, and are left out.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from longform.stats.bootstrap import ROUNDING, Floats, Interval, interval
from longform.stats.correlation import Z, ranks, standardised

Estimate = tuple[float | None, Interval | None]


class Rated:
    """The ratings of things that were rated twice or more, summed by thing."""

    def __init__(self, values: ArrayLike, items: ArrayLike, groups: Sequence[str]) -> None:
        _, first, places, counts = np.unique(
            np.asarray(items), return_index=True, return_inverse=True, return_counts=True
        )
        kept = counts[places] > 1
        self._values = np.asarray(values, float)[kept]
        self._places = np.unique(places[kept], return_inverse=True)[1]
        self._counts = counts[counts > 1].astype(float)
        self._groups = [groups[int(row)] for row in first[counts > 1]]
        self.items = len(self._counts)

    @property
    def raters_each(self) -> float:
        """The ratings of a thing. Where that varies, it is the usual stand-in, a little under the mean."""
        return self._each(np.ones(self.items))

    def alpha(self) -> Estimate:
        """For marks whose steps are equal."""
        return self._estimate(self._alpha, standardised(self._values)[:, None])

    def ordinal_alpha(self) -> Estimate:
        return self._estimate(self._alpha, standardised(ranks(self._values))[:, None])

    def nominal_alpha(self) -> Estimate:
        """For labels. As columns of 0 and 1, any two that differ are the same distance apart."""
        return self._estimate(self._alpha, (self._values[:, None] == np.unique(self._values)).astype(float))

    def icc(self) -> Estimate:
        """ICC(1,1) of Shrout and Fleiss: the reliability of one rating."""
        return self._estimate(self._icc, standardised(self._values)[:, None])

    def icc_of_mean(self) -> Estimate:
        """ICC(1,k): the reliability of a thing's mean rating. Its interval stops at -1."""
        one, ci = self.icc()
        if one is None or (each := self.raters_each) * -one >= 1 - one - ROUNDING:
            return None, None

        def of_mean(single: float) -> float:
            return each * single / max(1 + (each - 1) * single, ROUNDING)

        value = of_mean(one)
        return value, (min(max(of_mean(ci[0]), -1.0), value), of_mean(ci[1])) if ci else None

    def _each(self, weights: Floats) -> float:
        total = weights @ self._counts
        return float((total - weights @ self._counts**2 / total) / (weights.sum() - 1))

    def _alpha(self, weights: Floats, within: Floats, spread: float) -> float:
        total = weights @ self._counts
        observed = weights @ (within * self._counts / (self._counts - 1)) / total
        return float(1 - observed / (spread / (total - 1)))

    def _icc(self, weights: Floats, within: Floats, spread: float) -> float:
        inside = weights @ within / (weights @ (self._counts - 1))
        between = (spread - weights @ within) / (weights.sum() - 1)
        return float((between - inside) / (between + (self._each(weights) - 1) * inside))

    def _estimate(self, figure: Callable[[Floats, Floats, float], float], columns: Floats) -> Estimate:
        """The interval is on Fisher's scale, and no narrower than for independent things."""
        if self.items < 2 or not np.ptp(self._values):
            return None, None
        by_item = partial(np.bincount, self._places)
        sums = np.column_stack([by_item(column) for column in columns.T])
        squares = by_item((columns**2).sum(axis=1))
        within = np.maximum(squares - (sums**2).sum(axis=1) / self._counts, 0)

        def statistic(weights: Floats) -> float:
            spread = weights @ squares - ((weights @ sums) ** 2).sum() / (weights @ self._counts)
            # A resample with one value throughout, or of one thing, shows no agreement.
            return figure(weights, within, spread) if spread > ROUNDING and weights.sum() > 1 else 0.0

        each, edge = self.raters_each, 1 / (2 * self._counts.sum())

        def stretched(weights: Floats) -> float:
            found = statistic(weights)
            return math.log(max(1 + (each - 1) * found, edge) / max(1 - found, edge)) / 2

        def unstretched(z: float) -> float:
            odds = math.exp(min(2 * z, 50))
            return (odds - 1) / (odds + each - 1)

        value, found = statistic(np.ones(self.items)), interval(stretched, self._groups)
        if found is None or self.items < 4:
            return value, None
        centre = (found[0] + found[1]) / 2
        margin = max(found[1] - centre, Z * math.sqrt(each / (2 * (each - 1) * (self.items - 2))))
        return value, (min(unstretched(centre - margin), value), max(unstretched(centre + margin), value))
