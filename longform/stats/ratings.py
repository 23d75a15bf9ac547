"""Bradley-Terry ratings from head-to-head games, and which runs should meet next.

Ratings are on the Elo scale and average 1000: a lead of 400 means odds of ten to one.

A story pair is a game, shared out by its reward. Each match includes a share of a drawn game, which keeps a
clean sweep finite.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from longform.stats.bootstrap import ALPHA, Floats, Interval, interval, t_quantile

MEAN = 1000.0
SCALE = 400 / math.log(10)


@dataclass(frozen=True)
class Game:
    """Two runs' stories on one premise."""

    a: str
    b: str
    premise: str
    reward: float
    """From -100, all of the game to `b`, to 100, all of it to `a`."""


def most_rounds(runs: int) -> int:
    """The most rounds to play. Sorting takes about log2(n) comparisons a run."""
    return math.ceil(math.log2(runs)) if runs > 2 else 0


def neighbours(order: Sequence[str]) -> list[tuple[str, str]]:
    """A chain through every run, so that the ratings are connected."""
    return list(pairwise(order))


def ranked(names: Sequence[str], games: Sequence[Game]) -> list[str]:
    """The runs by strength, best first. Equal runs keep their order."""
    strength = _Model(names, games).fit(np.ones(len(games))).round(6)
    return [names[index] for index in np.argsort(-strength, kind="stable")]


def connected(names: Sequence[str], games: Sequence[Game]) -> list[str]:
    """The largest set of runs that games link. Ratings across a gap would mean nothing."""
    groups = {name: frozenset([name]) for name in names}
    for a, b in {(game.a, game.b) for game in games}:
        joined = groups[a] | groups[b]
        groups.update(dict.fromkeys(joined, joined))
    largest = max(groups.values(), key=len, default=frozenset())
    return [name for name in names if name in largest]


def ratings(names: Sequence[str], games: Sequence[Game]) -> dict[str, tuple[float, Interval | None]]:
    """Each rating and its interval, for `connected` runs. A premise's games are resampled together."""
    model, premises = _Model(names, games), [game.premise for game in games]
    strength = model.fit(np.ones(len(games)))
    resampled = interval(lambda weights: model.fit(weights, start=strength), premises)
    t = float(t_quantile(1 - ALPHA / 2, max(1, len(set(premises)) - 1)))
    found: dict[str, tuple[float, Interval | None]] = {}
    for name, value, ci, error in zip(names, strength, resampled, model.draw_errors(strength), strict=True):
        rating = MEAN + SCALE * float(value)
        margin = SCALE * math.hypot((ci[1] - ci[0]) / 2, t * error) if ci else None
        found[name] = (rating, None if margin is None else (rating - margin, rating + margin))
    return found


class _Model:
    """Each pair that met is also given a sliver of a drawn game, which keeps a clean sweep finite.

    The sliver shrinks as the field grows, or all of them together would outweigh a real match.
    """

    def __init__(self, names: Sequence[str], games: Sequence[Game]) -> None:
        matches = sorted({(game.a, game.b) for game in games})
        number = {match: index for index, match in enumerate(matches)}
        self._match = np.array([number[game.a, game.b] for game in games], dtype=np.intp)
        self._share = np.array([0.5 + game.reward / 200 for game in games])
        signs = [[(name == a) - (name == b) for name in names] for a, b in matches]
        self._signs = np.array(signs, float).reshape(len(matches), len(names))
        self._draw = 1 / len(names)

    def fit(self, weights: Floats, start: Floats | None = None) -> Floats:
        """Log strengths that sum to zero, by Newton's method with steps halved until they help."""
        played = self._by_match(weights) + self._draw
        won = self._by_match(weights * self._share) + self._draw / 2

        def loss(strength: Floats) -> float:
            lead = self._signs @ strength
            return float(played @ np.logaddexp(0, lead) - won @ lead)

        strength = np.zeros(self._signs.shape[1]) if start is None else start
        for _ in range(200):
            slope = self._signs.T @ (won - played * self._chances(strength))
            step = np.linalg.solve(self._curvature(strength, played), slope)
            if np.abs(step).max() < 1e-7:
                break
            before = loss(strength)
            while loss(strength + step) > before + 1e-12:
                step = step / 2
            strength = strength + step
        return np.asarray(strength - strength.mean())

    def draw_errors(self, strength: Floats) -> Floats:
        """The standard errors that the slivers would add as tosses of a coin.

        They are small, except across a sweep, where every resample agrees and yet the gap is unknown.
        """
        played = self._by_match(np.ones(len(self._match))) + self._draw
        moves = np.linalg.solve(self._curvature(strength, played), self._signs.T)
        return np.asarray(np.sqrt(self._draw / 4 * (moves**2).sum(axis=1)))

    def _by_match(self, values: Floats) -> Floats:
        return np.bincount(self._match, values, len(self._signs)).astype(float)

    def _chances(self, strength: Floats) -> Floats:
        return np.asarray(0.5 + np.tanh(self._signs @ strength / 2) / 2)

    def _curvature(self, strength: Floats, played: Floats) -> Floats:
        """The Hessian, with a trace on its diagonal, since moving all strengths alike changes nothing."""
        chances = self._chances(strength)
        curvature = (self._signs.T * played * chances * (1 - chances)) @ self._signs
        return np.asarray(curvature + 1e-7 * np.eye(len(strength)))
