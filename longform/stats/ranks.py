"""Which places on a leaderboard each run could hold."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from longform.stats.bootstrap import ALPHA, Floats, p_values, resampled_means
from longform.stats.difference import ByPremise, holm_p_values, scored_premises, totals_and_counts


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
