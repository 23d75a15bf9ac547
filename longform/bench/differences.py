"""Whether runs of one benchmark really differ in a figure, by resampling their tasks together."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from longform.bench.figures import Formula, prompt_of
from longform.stats.bootstrap import (
    ALPHA,
    Floats,
    drop_rounding,
    has_no_width,
    interval,
    p_values,
    t_quantile,
)
from longform.stats.difference import Difference, holm_p_values, more_premises
from longform.stories.comparison import FEWEST_TIES


def differences(formulas: Sequence[Formula]) -> dict[tuple[int, int], Difference]:
    """For each two places in `formulas`, the first's figure less the second's."""
    tasks = sorted({task for one in formulas for column in one.columns for task in column if column[task]})
    prompts, pairs = [prompt_of(task) for task in tasks], list(combinations(range(len(formulas)), 2))
    statistics, (first, second) = [one.statistic(tasks) for one in formulas], np.array(pairs).T

    def gaps(weights: Floats) -> Floats:
        figures = np.array([statistic(weights) for statistic in statistics])
        return np.asarray(figures[first] - figures[second])

    intervals = interval(gaps, prompts)
    if None in intervals:  # As in `combined`.
        within = interval(gaps, prompts, strata=formulas[0].strata(tasks))
        intervals = [plain or other for plain, other in zip(intervals, within, strict=True)]
    count, found = len(set(prompts)), {}
    for pair, gap, ci in zip(
        pairs, map(drop_rounding, gaps(np.ones(len(tasks))).tolist()), intervals, strict=True
    ):
        # A few equal differences are no certainty.
        ci, p = None if has_no_width(ci) and count < FEWEST_TIES else ci, None
        if ci:
            error = (ci[1] - ci[0]) / 2 / t_quantile(1 - ALPHA / 2, count - 1)
            p = float(p_values(gap, error, count - 1))
        significant = p is not None and p < ALPHA
        more = None if significant else more_premises(p, count, ALPHA)
        found[pair] = Difference(
            difference=gap, ci=ci, p=p, premises=count, significant=significant, more_premises=more
        )
    return found


def rank_ranges(formulas: Sequence[Formula]) -> list[tuple[int, int]]:
    """The best and worst place that each could hold, given best first, with Holm's correction."""
    found, ranges = differences(formulas), []
    for own in range(len(formulas)):
        tests = [(sum(pair) - own, one.p) for pair, one in found.items() if own in pair and one.p is not None]
        corrected = holm_p_values([p for _, p in tests])
        clear = [other for (other, _), p in zip(tests, corrected, strict=True) if p < ALPHA]
        ranges.append((1 + sum(other < own for other in clear), len(formulas) - sum(o > own for o in clear)))
    return ranges
