"""The mean rating that people would give, from a few ratings and a judge's scores of everything.

This is PPI++ (Angelopoulos, Duchi and Zrnic, arXiv 2311.01453). The rated units must be a random draw.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from longform.stats.bootstrap import ALPHA, ROUNDING, Interval, number_groups, t_quantile


@dataclass(frozen=True)
class Corrected:
    value: float
    error: float
    trust: float
    """The paper's lambda: 0 if the judge adds nothing to the ratings, and at most 1."""
    rated_groups: int

    def interval(self) -> Interval | None:
        """The normal interval covers too little with few ratings, so this is Student's, widened."""
        df = self.rated_groups - 2
        if df < 1 or self.error < ROUNDING:
            return None
        margin = float(t_quantile(1 - ALPHA / 2, df)) * self.error * math.sqrt(self.rated_groups / df)
        return self.value - margin, self.value + margin


def corrected_mean(ratings: ArrayLike, scores: ArrayLike, groups: Sequence[str]) -> Corrected:
    """There is a row for every unit, with NaN as its rating if it has none. Both are on one scale.

    Errors are summed within a group first. With a group for each unit, that is the paper's formula.
    """
    every_rating, every_score = np.asarray(ratings, float), np.asarray(scores, float)
    places, rated = number_groups(groups, len(every_score)), np.isfinite(every_rating)
    y, f, g = every_rating[rated], every_score[rated], every_score[~rated]
    trust, shift, moves = 0.0, 0.0, np.zeros(len(every_score))
    if len(g) and (spread := every_score.var(ddof=1)) > ROUNDING:
        together = np.mean((y - y.mean()) * (f - f.mean()))
        trust = float(np.clip(together / ((1 + len(y) / len(g)) * spread), 0, 1))
        shift = trust * float(g.mean() - f.mean())
        moves[~rated] = trust * (g - g.mean()) / len(g)
    left = y - trust * f
    moves[rated] = (left - left.mean()) / len(y)
    error = float(np.linalg.norm(np.bincount(places, moves)))
    return Corrected(float(y.mean()) + shift, error, trust, len(np.unique(places[rated])))
