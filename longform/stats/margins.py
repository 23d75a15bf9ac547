"""Ratings from signed margins, as in Lech Mazur's story benchmark: a Thurstone model, by least squares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

import numpy as np

from longform.messages import Record
from longform.stats.bootstrap import Floats, Interval

TIE = 0.5
"""A smaller margin is a tie."""


@dataclass(frozen=True)
class Margin:
    """How far `left` beat `right`: on one task, or on average over `weight` of them."""

    left: str
    right: str
    margin: float
    weight: float = 1


class Rating(Record):
    name: str
    rating: float
    ci: Interval | None = None
    win_chance: float | None
    """From 0 to 1, against the others on average."""
    story_pairs: int


class Ratings(Record):
    """Best first. They are relative to one another, so they change with the pool."""

    ratings: list[Rating]
    sigma: float | None
    """The spread of one story pair's margin around the difference of its ratings."""
    side_bias: dict[str, float] = {}
    """By judge: the margin that it gives a story for being shown first."""


class Fit:
    """Ratings that minimise the squared errors of the margins, and sum to 0 unless some are `fixed`."""

    def __init__(self, margins: Sequence[Margin], fixed: Mapping[str, float] | None = None) -> None:
        self.names = sorted({name for one in margins for name in (one.left, one.right)} | set(fixed or ()))
        place = {name: number for number, name in enumerate(self.names)}
        self._design = np.zeros((len(margins), len(self.names)))
        for row, one in zip(self._design, margins, strict=True):
            row[[place[one.left], place[one.right]]] = 1, -1
        self._margins = np.array([one.margin for one in margins], float)
        self._weights = np.array([one.weight for one in margins], float)
        self._fixed = np.array([(fixed or {}).get(name, np.nan) for name in self.names], float)

    def ratings(self, weights: Floats | float = 1) -> Floats:
        """In the order of `names`. All are NaN if the margins that have weight do not link them all."""
        free, ratings = np.isnan(self._fixed), np.asarray(np.nan_to_num(self._fixed), float)
        if not free.any():
            return ratings
        weighted = self._design[:, free].T * self._weights * weights
        # Of the many solutions when nothing is fixed, the shortest is the one that sums to 0.
        solved, _, rank, _ = np.linalg.lstsq(
            weighted @ self._design[:, free], weighted @ (self._margins - self._design @ ratings), rcond=1e-10
        )
        ratings[free] = solved
        return ratings if rank >= free.sum() - free.all() else np.full(len(ratings), np.nan)

    def sigma(self) -> float | None:
        """The residuals' standard deviation, if each margin is one story pair's."""
        freedom = len(self._margins) - (len(self.names) - 1)
        residuals = self._margins - self._design @ self.ratings()
        spread = float(np.sqrt(residuals @ residuals / freedom)) if freedom > 0 else 0.0
        return spread if spread > 1e-9 else None


def win_chance(name: str, ratings: Mapping[str, float], sigma: float) -> float:
    chance = NormalDist(sigma=sigma).cdf
    return fmean(chance(ratings[name] - rating) for other, rating in ratings.items() if other != name)


def side_bias(margins: Sequence[float]) -> float:
    """A judge's lean towards the story shown first, from margins that are positive for that story."""
    rate = fmean(0.5 if abs(margin) < TIE else margin > 0 for margin in margins)
    return 2 * (rate - 0.5) * fmean(map(abs, margins))


def rated(
    fit: Fit, margins: Sequence[Margin], sigma: float | None, intervals: Sequence[Interval | None] = ()
) -> list[Rating]:
    """The fit's ratings, best first. There are none unless the margins link all the names."""
    values = fit.ratings()
    ratings = dict(zip(fit.names, values.tolist(), strict=True)) if np.isfinite(values).all() else {}
    spread = dict(zip(fit.names, intervals, strict=False))
    return [
        Rating(
            name=name,
            rating=ratings[name],
            ci=spread.get(name),
            win_chance=win_chance(name, ratings, sigma) if sigma and len(ratings) > 1 else None,
            story_pairs=round(sum(one.weight for one in margins if name in (one.left, one.right))),
        )
        for name in sorted(ratings, key=lambda name: -ratings[name])
    ]
