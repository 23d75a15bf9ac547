"""The alternative-annotator test: can a judge stand in for a rater?

It is from Calderon, Reichart and Dror (arXiv 2501.10970). Each rater is left out in turn, and competes
with the judge to come closest to the other raters of the same things.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from longform.stats.bootstrap import ALPHA, ROUNDING, Floats, Interval, interval, number_groups

FEWEST_RATERS = 3
FEWEST_ITEMS = 30
"""A rater is tested on at least so many things that someone else rated too."""


@dataclass(frozen=True)
class Outcome:
    beaten: int
    """The raters than whom the judge is shown to be no worse, give or take epsilon."""
    advantage: float
    """How often it is at least as close to the others as the rater is, averaged over raters."""


class Contest:
    """Each row is one rating. `items` numbers the things from 0, and a judge gives an answer for each.

    A rater without a name is one of the others, but is never tested.
    """

    def __init__(
        self, values: ArrayLike, items: ArrayLike, raters: Sequence[str], groups: Sequence[str], labels: bool
    ) -> None:
        given, places, names = np.asarray(values, float), np.asarray(items, np.intp), np.array(raters)
        others = np.bincount(places)[places] - 1
        named, counts = np.unique(names[(others > 0) & (names != "")], return_counts=True)
        tested = (others > 0) & np.isin(names, named[counts >= FEWEST_ITEMS])
        self.raters = int((counts >= FEWEST_ITEMS).sum())
        self._labels, self._kinds = labels, np.unique(given)
        self._items, self._own = places[tested], given[tested]
        self._rater = np.unique(names[tested], return_inverse=True)[1]
        self._groups = [group for group, kept in zip(groups, tested, strict=True) if kept]
        if labels:
            chosen = (given[:, None] == self._kinds).astype(float)
            totals = np.column_stack([np.bincount(places, column) for column in chosen.T])
            self._others = (totals[places] - chosen)[tested]
        else:
            self._others = (np.bincount(places, given)[places] - given)[tested] / others[tested]

    def play(self, answers: ArrayLike, epsilon: float) -> Outcome:
        lead = self._lead(answers)
        shortfall = -np.sign(lead)
        places = number_groups(self._groups, len(lead))
        rows = (self._rater == rater for rater in range(self.raters))
        p = sorted(_p_under(shortfall[own], places[own], epsilon) for own in rows)
        # Benjamini and Yekutieli's correction, since the raters' tests share their data.
        step = ALPHA / len(p) / sum(1 / rank for rank in range(1, len(p) + 1))
        beaten = max((rank for rank, one in enumerate(p, 1) if one <= rank * step), default=0)
        return Outcome(beaten, self._over_raters(lead >= 0, np.ones(len(lead))))

    def best_constant(self) -> float:
        """The answer that does best when it is given to everything. Such a judge can pass."""
        low, high, ones = self._kinds[0], self._kinds[-1], np.ones(len(self._own))
        choices = self._kinds if self._labels else np.linspace(low, high, 41)
        if not self._labels and len(self._kinds) <= 101:
            choices = np.union1d(choices, self._kinds)
        return float(max(choices, key=lambda one: self._over_raters(self._lead(one) >= 0, ones)))

    def advantage_over(self, answers: ArrayLike, rival: ArrayLike) -> Interval | None:
        """The interval of one judge's advantage less another's."""
        gap = (self._lead(answers) >= 0).astype(float) - (self._lead(rival) >= 0)
        return interval(lambda weights: self._over_raters(gap, weights), self._groups)

    def _lead(self, answers: ArrayLike) -> Floats:
        """How much closer to the other raters the judge is than the rater, in each row."""
        said = np.asarray(answers, float)
        lead = self._closeness(said[self._items] if said.ndim else np.full(len(self._own), said))
        lead -= self._closeness(self._own)
        return np.where(np.abs(lead) > ROUNDING * np.ptp(self._kinds), lead, 0.0)

    def _closeness(self, answers: Floats) -> Floats:
        if self._labels:
            return np.asarray((self._others * (answers[:, None] == self._kinds)).sum(axis=1))
        # This orders answers as the paper's root mean squared distance from the others does.
        return np.asarray(-np.abs(answers - self._others))

    def _over_raters(self, values: ArrayLike, weights: Floats) -> float:
        sizes, totals = (np.bincount(self._rater, one) for one in (weights, weights * np.asarray(values)))
        return float(np.mean(totals[sizes > 0] / sizes[sizes > 0]))


def _p_under(values: Floats, groups: ArrayLike, limit: float) -> float:
    """A one-sided t test that the mean is under `limit`, with errors summed within a group first."""
    from scipy.special import stdtr

    mean, places = float(values.mean()), np.unique(np.asarray(groups), return_inverse=True)[1]
    totals = np.bincount(places, values - mean)
    if (count := len(totals)) < 2:
        return 1.0
    error = math.sqrt(count / (count - 1) * (totals @ totals)) / len(values)
    return float(stdtr(count - 1, (mean - limit) / max(error, ROUNDING)))
