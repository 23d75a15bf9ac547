"""Runs' scores on one set of premises, when each run has scored its own share of them.

A least-squares fit of score = run + premise says how hard each premise is. A run's score is its plain mean,
moved by how much harder its premises are than the usual ones. A premise counts once in the fit, however many
iterations it has.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from longform.stats.bootstrap import (
    SCORE_BOUNDS,
    Floats,
    Interval,
    MeanEstimate,
    drop_rounding,
    mean_estimate,
)
from longform.stats.difference import ByPremise, scored_premises, totals_and_counts

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Fitted:
    score: float
    ci: Interval | None
    adjustment: float
    """`score` less the run's plain mean."""


def usual_premises(given: Sequence[Collection[str]]) -> set[str]:
    """The premises that the scores are for: those that most runs were given, or all if there is none.

    They go by what was asked and not by what was scored, or a premise so hard that most fail would drop out.
    """
    counts = Counter(premise for own in given for premise in own)
    usual = {premise for premise, count in counts.items() if 2 * count > len(given)}
    return usual or set(counts)


def fitted_scores(runs: Sequence[ByPremise], target: Collection[str]) -> list[Fitted]:
    """Each run's score on the `target` premises that any has scored. Shared premises must link all the runs.

    A run that has just those premises keeps its plain mean and that mean's interval. Any other's interval is
    a jackknife's, which leaves out each premise in turn and fits again.
    """
    premises = sorted(frozenset().union(*map(scored_premises, runs)))
    totals, counts = totals_and_counts(runs, premises)
    usual = np.array([premise in target for premise in premises])
    moved = ((counts > 0) != usual).any(axis=1)
    if not moved.any():
        return [_plain(run) for run in runs]
    scores = _scores(totals, counts, usual)
    if np.isnan(scores).any():
        raise ValueError("Some of these runs have no premise in common with the rest.")
    errors, means = _jackknife(totals, counts, usual), totals.sum(axis=1) / counts.sum(axis=1)
    found = []
    for row, run in enumerate(runs):
        fewest = int(min((counts[row] > 0).sum(), usual.sum()))
        estimate = MeanEstimate(float(np.clip(scores[row], *SCORE_BOUNDS)), float(errors[row]), fewest)
        ci = None if math.isnan(estimate.error) else estimate.interval(SCORE_BOUNDS)
        adjustment = drop_rounding(estimate.value - float(means[row]))
        found.append(Fitted(estimate.value, ci, adjustment) if moved[row] else _plain(run))
    return found


def _plain(run: ByPremise) -> Fitted:
    values = [value for own in run.values() for value in own if math.isfinite(value)]
    groups = [premise for premise, own in run.items() for value in own if math.isfinite(value)]
    estimate = mean_estimate(values, groups)
    assert estimate
    return Fitted(math.fsum(values) / len(values), estimate.interval(SCORE_BOUNDS), 0.0)


def _scores(totals: Floats, counts: Floats, usual: Flags) -> Floats:
    """From tables of runs by premises. All are NaN if the runs are not linked, or no premise is usual."""
    has = (counts > 0).astype(float)
    cells, holders = totals / np.maximum(counts, 1), has.sum(axis=0)
    # The normal equations with the premises solved away. Adding 1 throughout makes the levels sum to zero.
    normal = np.diag(has.sum(axis=1)) - (has / holders) @ has.T + 1
    leads = cells.sum(axis=1) - has @ (cells.sum(axis=0) / holders)
    levels, _, rank, _ = np.linalg.lstsq(normal, leads, rcond=1e-10)
    if rank < len(has) or not usual.any() or not has.any(axis=1).all():
        return np.full(len(has), np.nan)
    ease = (cells.sum(axis=0) - levels @ has) / holders
    means = totals.sum(axis=1) / counts.sum(axis=1)
    return np.asarray(means + ease[usual].mean() - has @ ease / has.sum(axis=1))


def _jackknife(totals: Floats, counts: Floats, usual: Flags) -> Floats:
    """Each score's standard error. It is NaN if the fit hangs on one premise."""
    kept = (np.arange(len(usual)) != premise for premise in range(len(usual)))
    scores = np.array([_scores(totals[:, rest], counts[:, rest], usual[rest]) for rest in kept])
    return np.asarray(scores.std(axis=0) * math.sqrt(len(usual) - 1))
