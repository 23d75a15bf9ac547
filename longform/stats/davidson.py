"""Bradley-Terry strengths from choices that may be ties (Davidson, JASA 1970).

With strengths p and q, the chances of a win, a loss and a tie are as p, q and `tie` times the root of pq.
Without any tie in the data it is plain Bradley-Terry. `ratings.py` fits shares of a game instead, since a
judge gives margins where a person only chooses.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from longform.stats.bootstrap import Floats, Interval, interval
from longform.stats.correlation import Z
from longform.stats.ratings import Game

PRIOR = 3.0
"""The standard deviation of a log strength before any game. It keeps an unbeaten side finite."""


@dataclass(frozen=True)
class Fit:
    strengths: Floats
    """Logarithms that sum to zero."""
    tie: float
    log_likelihood: float
    errors: Floats
    """The strengths' standard errors, if every game were independent."""


class Davidson:
    """Only the sign of a game's reward counts."""

    def __init__(self, names: Sequence[str], games: Sequence[Game], prior: float = PRIOR) -> None:
        matches = sorted({(game.a, game.b) for game in games})
        number = {match: index for index, match in enumerate(matches)}
        outcomes = np.array([(game.reward < 0) + 2 * (game.reward == 0) for game in games], np.intp)
        self._kinds = 3 if (outcomes == 2).any() else 2
        self._cell = self._kinds * np.array([number[game.a, game.b] for game in games], np.intp) + outcomes
        self._premises = [game.premise for game in games]
        # By match, outcome and parameter: what each adds to the outcome's log odds. The last is the tie's.
        signs = np.array([[(name == a) - (name == b) for name in names] + [0] for a, b in matches], float)
        tied = np.broadcast_to(np.eye(len(names) + 1)[-1], signs.shape)
        self._design = np.stack([signs / 2, -signs / 2, tied][: self._kinds], axis=1)
        self._pull = max(1 / prior**2, 1e-9)
        self._start = np.zeros(len(names) + 1)
        self._start = self._solve(None)[0]

    def strengths(self, weights: Floats) -> Floats:
        found = self._solve(weights)[0][:-1]
        return np.asarray(found - found.mean())

    def fit(self) -> Fit:
        found, curvature, log_likelihood = self._solve(None)
        runs = len(found) - 1
        centring = np.eye(runs, runs + 1) - np.append(np.full(runs, 1 / runs), 0)
        return Fit(
            strengths=centring @ found,
            tie=float(np.exp(found[-1])) if self._kinds == 3 else 0.0,
            log_likelihood=log_likelihood,
            errors=np.sqrt(np.abs(np.diag(centring @ np.linalg.solve(curvature, centring.T)))),
        )

    def intervals(self) -> list[Interval | None]:
        """From resampled premises, but no narrower than for independent games, which a sweep would be."""
        whole = self.fit()
        resampled = interval(self.strengths, self._premises)
        return [
            (min(ci[0], float(value - Z * error)), max(ci[1], float(value + Z * error))) if ci else None
            for value, error, ci in zip(whole.strengths, whole.errors, resampled, strict=True)
        ]

    def _solve(self, weights: Floats | None) -> tuple[Floats, Floats, float]:
        """The parameters, the Hessian and the log-likelihood. Newton's steps are halved until they help."""
        design, size = self._design, len(self._start)
        counts = np.bincount(self._cell, weights, design[..., 0].size).reshape(-1, self._kinds)
        played, prior = counts.sum(axis=1, keepdims=True), self._pull * np.eye(size)

        def tried(at: Floats) -> tuple[Floats, float]:
            odds = design @ at
            logs = odds - np.logaddexp.reduce(odds, axis=1, keepdims=True)
            return logs, float(self._pull * (at @ at) / 2 - counts.ravel() @ logs.ravel())

        found, (logs, loss) = self._start, tried(self._start)
        for _ in range(200):
            chances = np.exp(logs)
            centred = (design - chances[:, None] @ design).reshape(-1, size)
            curvature = (centred.T * (played * chances).ravel()) @ centred + prior
            step = np.linalg.solve(curvature, counts.ravel() @ centred - self._pull * found)
            if np.abs(step).max() < 1e-5:
                break
            while (after := tried(found + step))[1] > loss + 1e-9:
                step = step / 2
            found, (logs, loss) = found + step, after
        return found, curvature, float(counts.ravel() @ logs.ravel())
