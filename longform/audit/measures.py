"""From the judge's scores to figures with intervals. Nothing here reads or writes.

A check fails when its figure is past the limit and its interval rules out a good judge. It passes when the
figure is within the limit and its interval rules out a bad one. Otherwise there is too little data.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from longform.audit.damage import DAMAGE
from longform.audit.findings import (
    AgreementResult,
    Bias,
    DamageResult,
    Measurement,
    Repeatability,
    RunScore,
    Separation,
    Status,
)
from longform.audit.probes import ORIGINAL, REPEAT, RESPACED
from longform.stats.agreement import Agreement, share_interval
from longform.stats.bootstrap import ROUNDING, SCORE_BOUNDS, Floats, Interval, interval, mean_estimate
from longform.stats.degradation import CHANGE_BOUNDS
from longform.stats.difference import Difference, holm, paired_difference

FEWEST_GROUPS = 5
"""With fewer premises (or chapters, where those are what is resampled), no check passes or fails."""
BIAS_P, ERRATIC_BIAS_P = 0.01, 0.0005
"""Several biases are looked for, so each needs stronger evidence than its 95% interval. A judge that is
mostly noise fails anyway, and any chance swing of its scores would be past the limits."""

ScoresByRun = tuple[str, Sequence[float]]
"""A premise, and one of its chapters' score in each run, or NaN."""


@dataclass(frozen=True)
class Standard:
    good: float
    limit: float
    bad: float

    def grade(self, figure: Measurement, groups: int) -> Status:
        if figure.value is None or figure.ci is None or groups < FEWEST_GROUPS:
            return "too little data"
        worse = 1 if self.bad > self.good else -1
        best, worst = sorted(worse * end for end in figure.ci)
        if worse * figure.value > worse * self.limit:
            return "fail" if best > worse * self.good else "too little data"
        return "pass" if worst < worse * self.bad else "too little data"


FALLS = Standard(good=0.8, limit=0.65, bad=0.5)
POSITION = Standard(good=0, limit=2.5, bad=5)
LENGTH = Standard(good=0, limit=1, bad=3)
NOISE = Standard(good=0.4, limit=0.75, bad=1)
CORRELATION = Standard(good=0.5, limit=0.3, bad=0)
UNREADABLE = Standard(good=0.02, limit=0.1, bad=0.5)
SMALLEST_FALL = 2.0
"""A kind of damage is missed when the data rule out a mean fall of this many points."""


@dataclass(frozen=True)
class VersionScores:
    """One sampled chapter: the score of each version that has one."""

    group: str
    scores: Mapping[str, float]


def mean_figure(values: Sequence[float], groups: Sequence[str], bounds: Interval) -> Measurement:
    estimate = mean_estimate(values, groups)
    return Measurement(value=estimate.value, ci=estimate.interval(bounds)) if estimate else Measurement()


def share_figure(outcomes: Sequence[bool], groups: Sequence[str]) -> Measurement:
    if not outcomes:
        return Measurement()
    return Measurement(value=sum(outcomes) / len(outcomes), ci=share_interval(outcomes, groups))


def _changes(rows: Sequence[VersionScores], before: str, *after: str) -> tuple[list[float], list[str]]:
    found = [(r, version) for r in rows for version in after if before in r.scores and version in r.scores]
    return [r.scores[version] - r.scores[before] for r, version in found], [r.group for r, _ in found]


def sensitivity(
    rows: Sequence[VersionScores], kind: str | None = None, among: Iterable[str] = DAMAGE
) -> DamageResult:
    """How far scores fall with one kind of damage, or with all `among` some."""
    changes, groups = _changes(rows, ORIGINAL, *([kind] if kind else among))
    fell = share_figure([change < -ROUNDING for change in changes], groups)
    change = mean_figure(changes, groups, CHANGE_BOUNDS)
    status: Status = "too little data"
    if kind is None:
        status = FALLS.grade(fell, len(set(groups)))
    elif change.ci and len(set(groups)) >= FEWEST_GROUPS:
        low, high = change.ci
        status = "pass" if high < 0 else "fail" if low > -SMALLEST_FALL else status
    return DamageResult(damage=kind or "all", pairs=len(changes), fell=fell, change=change, status=status)


def bias(
    rows: Sequence[VersionScores], before: str, after: str, standard: Standard, p: float, *, either_way: bool
) -> Bias:
    changes, groups = _changes(rows, before, after)
    change = graded = mean_figure(changes, groups, CHANGE_BOUNDS)
    if either_way and change.ci and change.value is not None and change.value < 0:
        graded = Measurement(value=-change.value, ci=(-change.ci[1], -change.ci[0]))
    status = standard.grade(graded, len(set(groups)))
    if status == "fail" and (estimate := mean_estimate(changes, groups)) and (estimate.p() or 0) >= p:
        status = "too little data"
    return Bias(pairs=len(changes), change=change, status=status)


def repeatability(rows: Sequence[VersionScores]) -> Repeatability:
    def movement(version: str) -> Measurement:
        changes, groups = _changes(rows, ORIGINAL, version)
        return mean_figure([abs(change) for change in changes], groups, SCORE_BOUNDS)

    usable = [row for row in rows if {ORIGINAL, REPEAT, RESPACED} <= row.scores.keys()]
    share = _noise_share(usable) if usable else Measurement()
    return Repeatability(
        pairs=len(usable),
        asked_again=movement(REPEAT),
        respaced=movement(RESPACED),
        noise_share=share,
        status=NOISE.grade(share, len({row.group for row in usable})),
    )


def _noise_share(rows: Sequence[VersionScores]) -> Measurement:
    """The standard deviation of one text's score, over that of all the scores."""
    noise = np.array(
        [np.mean([(r.scores[RESPACED] - r.scores[v]) ** 2 / 2 for v in (ORIGINAL, REPEAT)]) for r in rows]
    )
    means, within = np.array([(np.mean(s := list(r.scores.values())), np.var(s)) for r in rows]).T

    def share(weights: Floats) -> float:
        spread = weights @ (within + (means - np.average(means, weights=weights)) ** 2)
        return float(np.sqrt(weights @ noise / spread)) if spread > ROUNDING else 0.0

    ci = interval(share, [row.group for row in rows], bounds=(0, np.inf))
    return Measurement(value=share(np.ones(len(rows))), ci=ci)


def separation(runs: Sequence[str], given: Sequence[ScoresByRun]) -> Separation:
    """How well the judge tells runs apart. A pair is compared on the chapters that both have."""
    pairs = itertools.combinations(range(len(runs)), 2)
    tests = holm({f"{a} {b}": _gap(given, a, b) for a, b in pairs})
    apart = sum(test.significant and test.premises >= FEWEST_GROUPS for test in tests.values())
    slots = [(premise, scores) for premise, scores in given if np.isfinite(scores).all()]
    groups = [premise for premise, _ in slots]
    by_premise: dict[str, list[Sequence[float]]] = defaultdict(list)
    for premise, scores in slots:
        by_premise[premise].append(scores)
    scored = [
        RunScore(run=run, score=mean_figure([scores[index] for _, scores in slots], groups, SCORE_BOUNDS))
        for index, run in enumerate(runs)
    ]
    return Separation(
        premises=len(by_premise),
        runs=sorted(scored, key=lambda one: -(one.score.value or 0)),
        explained=_explained(by_premise) if len(by_premise) >= FEWEST_GROUPS else Measurement(),
        pairs=len(tests),
        pairs_told_apart=apart,
        status="pass" if apart else "too little data",
    )


def _gap(slots: Sequence[ScoresByRun], a: int, b: int) -> Difference:
    first: dict[str, list[float]] = defaultdict(list)
    second: dict[str, list[float]] = defaultdict(list)
    for premise, scores in slots:
        if np.isfinite(scores[a] + scores[b]):
            first[premise].append(scores[a])
            second[premise].append(scores[b])
    return paired_difference(first, second)


def _explained(by_premise: Mapping[str, Sequence[Sequence[float]]]) -> Measurement:
    """An intraclass correlation: the runs' offsets on two premises multiplied, over their squares."""
    offsets = np.array([np.mean(rows, axis=0) for rows in by_premise.values()])
    offsets -= offsets.mean(axis=1, keepdims=True)
    squares = (offsets**2).sum(axis=1)

    def share(weights: Floats) -> float:
        spread, pairs = np.average(squares, weights=weights), weights.sum() ** 2 - weights @ weights
        across = ((weights @ offsets) ** 2).sum() - weights**2 @ squares
        return float(across / pairs / spread) if spread > ROUNDING and pairs else 0.0

    value = max(share(np.ones(len(offsets))), 0.0)
    return Measurement(value=value, ci=interval(share, list(by_premise), bounds=(0, 1)))


def graded_agreement(found: Agreement, groups: int) -> AgreementResult:
    status = CORRELATION.grade(Measurement(value=found.correlation, ci=found.ci), groups)
    return AgreementResult(**found.model_dump(), status=status)
