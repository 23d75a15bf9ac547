"""Is one run's mean really different from another's, and which places on a leaderboard could each hold?

Stories are paired by premise.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement

import numpy as np

from longform.messages import Record
from longform.stats.bootstrap import (
    ALPHA,
    Floats,
    Interval,
    MeanEstimate,
    drop_rounding,
    p_values,
    resampled_means,
    t_quantile,
)

ByPremise = Mapping[str, Sequence[float]]
"""One value for each scored story, filed under its premise."""

POWER = 0.8
HOPELESS = 1000
"""A difference that needs more added premises than this is too small to chase."""


class Difference(Record):
    difference: float | None
    """A − B, each the mean over its stories on the premises that both have."""
    ci: Interval | None
    p: float | None
    premises: int
    significant: bool
    more_premises: int | None
    """How many more would give a four in five chance of settling it, if the difference is as it looks."""


def paired_difference(a: ByPremise, b: ByPremise, bounds: Interval | None = None) -> Difference:
    """Compare on common premises. `bounds` cuts the interval to what is possible, such as ±100."""
    premises = sorted(scored_premises(a) & scored_premises(b))
    if not premises:
        return Difference(difference=None, ci=None, p=None, premises=0, significant=False, more_premises=None)
    totals, counts = totals_and_counts([a, b], premises)
    means = totals.sum(axis=1) / counts.sum(axis=1)
    error = 0.0
    if len(premises) > 1:
        resampled = resampled_means(totals, counts)
        error = float(np.linalg.norm(resampled[0] - resampled[1]))
    estimate = MeanEstimate(drop_rounding(float(means[0] - means[1])), drop_rounding(error), len(premises))
    p = estimate.p()
    significant = p is not None and p < ALPHA
    return Difference(
        difference=estimate.value,
        ci=estimate.interval(bounds),
        p=p,
        premises=len(premises),
        significant=significant,
        more_premises=None if significant else more_premises(p, len(premises), ALPHA),
    )


def unpaired_difference(one: MeanEstimate | None, other: MeanEstimate | None, bounds: Interval) -> Difference:
    """Welch's comparison of two independent means, each with its bootstrap error."""
    gap = drop_rounding(one.value - other.value) if one and other else None
    ci = p = None
    if one and other and gap is not None and min(one.premises, other.premises) > 1:
        error = math.hypot(one.error, other.error)
        spread = sum(side.error**4 / (side.premises - 1) for side in (one, other))
        df = error**4 / spread if spread else one.premises + other.premises - 2
        reach = float(t_quantile(1 - ALPHA / 2, df)) * error
        low, high = np.clip([gap - reach, gap + reach], *bounds).tolist()
        ci, p = (low, high), float(p_values(gap, error, df))
    significant = p is not None and p < ALPHA
    return Difference(difference=gap, ci=ci, p=p, premises=0, significant=significant, more_premises=None)


def holm(differences: Mapping[str, Difference]) -> dict[str, Difference]:
    """Correct `p`, `significant` and `more_premises` for asking many questions. Each `ci` stays as it was."""
    tested = {name: found.p for name, found in differences.items() if found.p is not None}
    corrected = dict(differences)
    for name, p in zip(tested, holm_p_values(list(tested.values())).tolist(), strict=True):
        found = differences[name]
        countable = p >= ALPHA and found.premises  # Further premises are counted only for paired stories.
        more = more_premises(found.p, found.premises, ALPHA / len(tested)) if countable else None
        corrected[name] = found.model_copy(update={"p": p, "significant": p < ALPHA, "more_premises": more})
    return corrected


def holm_p_values(p: Sequence[float] | Floats) -> Floats:
    """Holm's adjustment: the chance that any of those under 5% is a false finding is at most 5%."""
    raw = np.asarray(p, float)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return adjusted.clip(max=1.0)


def scored_premises(run: ByPremise) -> frozenset[str]:
    return frozenset(premise for premise, values in run.items() if any(map(math.isfinite, values)))


def totals_and_counts(runs: Sequence[ByPremise], premises: Sequence[str]) -> tuple[Floats, Floats]:
    """Two tables of runs by premises: the sum of the stories' values, and their number."""
    totals, counts = np.zeros((2, len(runs), len(premises)))
    for row, run in enumerate(runs):
        cells = [[value for value in run.get(premise, ()) if math.isfinite(value)] for premise in premises]
        totals[row], counts[row] = [math.fsum(cell) for cell in cells], [len(cell) for cell in cells]
    return totals, counts


def more_premises(p: float | None, premises: int, alpha: float) -> int | None:
    if p is None:
        return None
    effect = -t_quantile(p / 2, premises - 1) / math.sqrt(premises)
    sizes = premises + np.arange(1, HOPELESS + 1)
    enough = effect * np.sqrt(sizes) >= t_quantile(1 - alpha / 2, sizes - 1) + t_quantile(POWER, sizes - 1)
    return int(enough.argmax()) + 1 if enough.any() else None


def rank_ranges(runs: Sequence[ByPremise]) -> list[tuple[int, int]]:
    """Each run's best and worst possible rank, where 1 is the highest score.

    A run loses a place for each run that is significantly better, and is sure of one for each that is
    significantly worse. Its comparisons are corrected together by Holm's method, so its range holds its true
    rank at least 95% of the time, however close the field.
    """
    lead, p = _all_pairs(runs)
    ranges = []
    for run in range(len(runs)):
        tested = ~np.isnan(p[run])
        tested[run] = False
        clear = lead[run, tested][holm_p_values(p[run, tested]) < ALPHA]
        ranges.append((1 + int((clear < 0).sum()), len(runs) - int((clear > 0).sum())))
    return ranges


def _all_pairs(runs: Sequence[ByPremise]) -> tuple[Floats, Floats]:
    """The difference and p of `paired_difference` for every pair; NaN under two common premises."""
    alike: dict[frozenset[str], list[int]] = defaultdict(list)
    for index, run in enumerate(runs):
        alike[scored_premises(run)].append(index)
    totals, counts = totals_and_counts(runs, sorted(set().union(*alike)))
    lead, p = np.full((2, len(runs), len(runs)), np.nan)
    # Runs with the same premises share their resamples, so a whole block of pairs is one matrix product.
    for rows, columns in combinations_with_replacement(alike.values(), 2):
        common = (counts[rows[0]] > 0) & (counts[columns[0]] > 0)
        if common.sum() < 2:
            continue
        block_totals, block_counts = totals[rows + columns][:, common], counts[rows + columns][:, common]
        means = block_totals.sum(axis=1) / block_counts.sum(axis=1)
        resampled = resampled_means(block_totals, block_counts)
        a, b = resampled[: len(rows)], resampled[len(rows) :]
        variance = (a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * a @ b.T
        gap = means[: len(rows), None] - means[len(rows) :]
        chance = p_values(gap, np.sqrt(np.maximum(variance, 0)), int(common.sum()) - 1)
        block, mirror = np.ix_(rows, columns), np.ix_(columns, rows)
        lead[block], lead[mirror] = gap, -gap.T
        p[block], p[mirror] = chance, chance.T
    return lead, p
