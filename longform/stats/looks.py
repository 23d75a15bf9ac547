"""Planned looks: testing a difference several times as premises come in, with 5% false winners in all.

Each look is a paired t test at a level of its own (after Pocock, 1977).
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from longform.messages import Record
from longform.stats.bootstrap import ALPHA, SEED, Floats, Interval, drop_rounding, p_values, t_quantile
from longform.stats.degradation import CHANGE_BOUNDS
from longform.stats.difference import Difference, more_premises

FEWEST = 2
FIRST_LOOKS = (4, 8, 12, 18, 24, 36, 48)
GROWTH = 1.5
"""Each look beyond those has this many times the premises of the last."""
NEAR_THE_END = 0.8
"""A look with more than this share of the ceiling would save too little to be worth its level."""
EARLY_LEVEL = 0.01
EARLY_TOTAL = 0.025
"""The most that the early looks' levels add up to."""
TRIALS = 200_000
MARGIN = 0.001
"""Two standard errors of the simulation, kept back from the 5%."""


class Look(Record):
    premises: int
    level: float
    """A difference counts at this look if its p is under this."""


class Finding(Look):
    """What a look showed."""

    scored: int
    difference: float | None
    ci: Interval | None
    """At the look's level, so that all the looks' intervals hold together 95% of the time."""
    p: float | None
    """Of this look alone. Read it against `level`, never against 0.05."""
    significant: bool
    """False, whatever `p` is, if the leader's failed stories could explain its lead."""


@lru_cache
def plan_looks(ceiling: int, held: int = 0) -> tuple[Look, ...]:
    """The looks for at most `ceiling` premises. None comes before the `held` ones, which are paid for."""
    sizes = list(FIRST_LOOKS)
    while sizes[-1] < ceiling:
        sizes.append(round(sizes[-1] * GROWTH))
    sizes = [held, *(size for size in sizes if size > held)] if held > sizes[0] else sizes
    early = [size for size in sizes if size <= NEAR_THE_END * ceiling]
    if not early:
        return (Look(premises=ceiling, level=ALPHA),)
    level = _rounded_down(min(EARLY_LEVEL, EARLY_TOTAL / len(early)))
    last = Look(premises=ceiling, level=_last_level(early, level, ceiling))
    return (*(Look(premises=size, level=level) for size in early), last)


def _last_level(early: Sequence[int], level: float, ceiling: int) -> float:
    """The level that brings the false winners among simulated equal models up to 5%."""
    rng = np.random.default_rng(SEED)
    total, squares = np.zeros((2, TRIALS))
    stopped, before = np.zeros(TRIALS, bool), 0
    for size in (*early, ceiling):
        # A round's sum and its spread about its own mean are all that a t test needs of it.
        added = size - before
        part = rng.normal(0, math.sqrt(added), TRIALS)
        total += part
        squares += part**2 / added + (rng.chisquare(added - 1, TRIALS) if added > 1 else 0)
        t = np.abs(total) / np.sqrt((size * squares - total**2) / (size - 1))
        if size < ceiling:
            stopped |= t > t_quantile(1 - level / 2, size - 1)
        before = size
    critical = np.quantile(np.where(stopped, np.inf, t), 1 - ALPHA + MARGIN, method="higher")
    return _rounded_down(float(p_values(critical, 1.0, ceiling - 1)))


def _rounded_down(level: float) -> float:
    scale = 1_000 if level >= 0.003 else 10_000
    return math.floor(level * scale + 1e-9) / scale


def take_look(look: Look, differences: Sequence[float], their_failures: float = 0.0) -> Finding:
    """Test the first of `differences`, which are ours less theirs, in the planned order.

    NaN is a premise on which our story failed. `their_failures` is how many premises the other side failed
    on for each one that it offers. Failed stories are often the worst, so a lead must also survive counting
    each of the leader's against it.
    """
    taken = np.asarray(differences[: look.premises], float)
    values = taken[np.isfinite(taken)]
    gap = drop_rounding(float(values.mean())) if len(values) else None
    ci, p, significant = None, None, False
    if gap is not None and len(values) >= FEWEST:
        error, p = _test(values)
        reach = float(t_quantile(1 - look.level / 2, len(values) - 1)) * error
        ci = _around(gap, reach)
        failed = len(taken) - len(values) if gap > 0 else math.ceil(their_failures * len(taken))
        doubted = _with_losses(np.sign(gap) * values, failed)
        significant = p < look.level and doubted.mean() > 0 and _test(doubted)[1] < look.level
    return Finding(**dict(look), scored=len(values), difference=gap, ci=ci, p=p, significant=significant)


def _test(values: Floats) -> tuple[float, float]:
    """The mean's standard error and p. Values that all tie, as coarse marks can, get a sign test."""
    error = drop_rounding(float(values.std(ddof=1)) / math.sqrt(len(values)))
    if not error and drop_rounding(float(values.mean())):
        return error, 0.5 ** (len(values) - 1)
    return error, float(p_values(values.mean(), error, len(values) - 1))


def _with_losses(leads: Floats, failed: int) -> Floats:
    """Add a premise for each failure: a standard deviation worse than the worst seen, and at best a tie."""
    return np.append(leads, [min(0.0, leads.min() - leads.std(ddof=1))] * failed)


def as_difference(found: Finding, sign: int = 1) -> Difference:
    """What a look showed, from our side or, with a `sign` of −1, from theirs."""
    return Difference(
        difference=None if found.difference is None else sign * found.difference,
        ci=found.ci if sign > 0 or not found.ci else (-found.ci[1], -found.ci[0]),
        p=None if found.p is None else _corrected(found.p, found.level),
        premises=found.scored,
        significant=found.significant,
        more_premises=None,
    )


def widened(plain: Difference, level: float, bounds: Interval = CHANGE_BOUNDS) -> Difference:
    """A paired 95% test, at a look's level instead."""
    gap, df = plain.difference, plain.premises - 1
    if gap is None or plain.ci is None or plain.p is None or df < 1:
        return plain
    reach = max(gap - plain.ci[0], plain.ci[1] - gap)
    reach *= float(t_quantile(1 - level / 2, df) / t_quantile(1 - ALPHA / 2, df))
    p = _corrected(plain.p, level)
    more = None if p < ALPHA else more_premises(plain.p, plain.premises, level)
    changes = {"ci": _around(gap, reach, bounds), "p": p, "significant": p < ALPHA, "more_premises": more}
    return plain.model_copy(update=changes)


def _corrected(p: float, level: float) -> float:
    """A p that is under 0.05 exactly when this one is under its look's level."""
    return min(1.0, p * ALPHA / level)


def _around(gap: float, reach: float, bounds: Interval = CHANGE_BOUNDS) -> Interval:
    return max(gap - reach, bounds[0]), min(gap + reach, bounds[1])
