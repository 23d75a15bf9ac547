"""Weights for a rubric's criteria that bring its scores closer to people's ratings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from longform.stats.bootstrap import ROUNDING, Floats
from longform.stats.correlation import folds, standardised

LEAST_WEIGHT = 0.01
"""A criterion that counted still counts, so no stored verdict is left without a mark that has weight."""


@dataclass(frozen=True)
class Marked:
    """Verdicts, a row each. An item's score is the sum of its rows' weighted means times their shares."""

    marks: Floats
    """By row and criterion, with NaN for no mark."""
    items: NDArray[np.intp]
    shares: Floats

    def scores(self, weights: Floats) -> Floats:
        return np.bincount(self.items, self.shares * self._means(weights)).astype(float)

    def by_criterion(self, weights: Floats) -> Floats:
        """By item and criterion. A missing mark is the mean of the verdict's others, as in a score."""
        filled = np.where(np.isnan(self.marks), self._means(weights)[:, None], self.marks)
        return np.column_stack([np.bincount(self.items, self.shares * column) for column in filled.T])

    def _means(self, weights: Floats) -> Floats:
        return np.asarray(np.nan_to_num(self.marks) @ weights / (np.isfinite(self.marks) @ weights))


def fitted_weights(marks: Floats, ratings: Floats, start: Floats) -> Floats:
    """Least squares with no weight under zero, pulled towards `start`, whose total they keep.

    The pull is worth one rating for each criterion. Criteria move together, and a free fit follows noise.
    """
    from scipy.optimize import nnls

    x, y = marks - marks.mean(axis=0), standardised(ratings)
    current = x @ start
    pull = np.sqrt(len(start) * x.var(axis=0).mean())
    slope = max(current @ y, 0) / max(current @ current, ROUNDING)
    found = nnls(np.vstack([x, pull * np.eye(len(start))]), np.append(y, pull * slope * start))[0]
    if found.sum() < ROUNDING:
        return start
    return np.asarray(np.maximum(found * start.sum() / found.sum(), LEAST_WEIGHT * (start > 0)).round(2))


def held_out_scores(marked: Marked, ratings: Floats, start: Floats, groups: Sequence[str]) -> Floats:
    """Each item's score under weights that were fitted without its group.

    Criteria differ in level, so each fit's scores are moved to the level of `start`'s, on its own rows.
    """
    marks, before, found = marked.by_criterion(start), marked.scores(start), np.empty(len(ratings))
    for held in folds(groups):
        scores = marked.scores(fitted_weights(marks[~held], ratings[~held], start))
        found[held] = scores[held] + (before - scores)[~held].mean()
    return found
