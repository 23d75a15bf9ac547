"""The chapter curve with each story's own level taken out, and how noisy it is.

When stories differ in length, plain chapter means would fall merely because the weaker stories ran longer.
With equal lengths this curve is the plain means less their average.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from longform.analysis.bootstrap import ROUNDING, SEED, Floats, drop_rounding, number_groups

SIMULATIONS = 2000


@dataclass(frozen=True)
class Curve:
    """A least-squares fit of score = story level + chapter effect."""

    chapters: NDArray[np.intp]
    """The chapters' numbers, from 1."""
    effects: Floats
    information: Floats
    """The effects' covariance is `variance` times the pseudo-inverse of this."""
    residuals: Floats
    """Premises by chapters, summed over iterations."""
    variance: float
    """Of one chapter about its story's level. Like `df`, zero under two premises."""
    df: float

    @property
    def spread(self) -> float:
        return drop_rounding(float(np.ptp(self.effects)))

    def noise(self) -> Floats:
        """Seeded curves that a model with no chapter effect could have given."""
        values, vectors = np.linalg.eigh(_inverse(self.information) * self.variance)
        root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        return np.asarray(np.random.default_rng(SEED).standard_normal((SIMULATIONS, len(root))) @ root)


def fit_curve(scores: Floats, groups: Sequence[str]) -> Curve | None:
    """None unless some story has two chapters. Leaves out chapters that only one of many premises has."""
    numbers = number_groups(groups, len(scores))
    scores, numbers = _comparable(scores, numbers)
    reach = np.array([len(set(numbers[present])) for present in ~np.isnan(scores.T)])
    columns = np.flatnonzero(reach >= (2 if (reach >= 2).sum() >= 2 else 1))
    scores, numbers = _comparable(scores[:, columns], numbers)
    if not len(scores):
        return None
    order = np.lexsort((*np.nan_to_num(scores.T, nan=np.inf), numbers))  # a sum's last digits depend on it
    scores, numbers = scores[order], numbers[order]
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))

    present = (~np.isnan(scores)).astype(float)
    shares = present / present.sum(axis=1, keepdims=True)
    information = np.diag(present.sum(axis=0)) - present.T @ shares
    inverse = _inverse(information)
    effects = inverse @ _centred(scores).sum(axis=0)
    residuals = np.add.reduceat(_centred(scores - effects), starts)

    # How much of the fit each premise decides. For n premises alike, `leverage` comes to `rank` / n.
    rank = len(columns) - 1
    leverage = 0.0
    for rows, row_shares in zip(np.split(present, starts[1:]), np.split(shares, starts[1:]), strict=True):
        hat = inverse * rows.sum(axis=0) - inverse @ rows.T @ row_shares
        leverage += float((hat * hat.T).sum())
    if len(starts) < 2 or rank - leverage < ROUNDING:
        return Curve(columns + 1, effects, information, residuals, 0.0, 0.0)
    variance = drop_rounding(float((residuals @ inverse * residuals).sum()) / (rank - leverage))
    return Curve(columns + 1, effects, information, residuals, variance, rank * (rank / leverage - 1))


def _comparable(scores: Floats, numbers: NDArray[np.intp]) -> tuple[Floats, NDArray[np.intp]]:
    """A story of one chapter says nothing about change."""
    keep = (~np.isnan(scores)).sum(axis=1) >= 2
    return scores[keep], numbers[keep]


def _centred(scores: Floats) -> Floats:
    return np.asarray(np.nan_to_num(scores - np.nanmean(scores, axis=1, keepdims=True)))


def _inverse(information: Floats) -> Floats:
    return np.asarray(np.linalg.pinv(information, rtol=1e-10, hermitian=True), float)
