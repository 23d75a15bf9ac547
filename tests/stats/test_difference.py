import numpy as np
import pytest

from benchmarks.statistics_calibration import by_premise
from longform.stats.difference import holm, holm_p_values, paired_difference, rank_ranges

LEVELS = np.linspace(30, 80, 12)
SWING = np.array([-5, 5] * 6)


def ahead_by(points):
    return paired_difference(by_premise(LEVELS + SWING + points), by_premise(LEVELS))


def test_pairing_removes_the_spread_between_premises():
    found = ahead_by(6)
    assert (found.difference, found.premises, found.significant) == (pytest.approx(6), 12, True)
    assert found.ci == pytest.approx((6 - 3.32, 6 + 3.32), abs=0.3)  # the paired t interval
    assert found.more_premises is None


def test_p_and_interval_agree():
    for points in np.linspace(2, 5, 30):
        found = ahead_by(points)
        assert found.significant == (found.p < 0.05) == (found.ci[0] > 0)


def test_only_common_scored_premises_count():
    a = {"x": [60, 70, 80], "y": [50, np.nan], "z": [0], "w": [0]}
    b = {"y": [40], "x": [50], "w": []}
    forward, back = paired_difference(a, b), paired_difference(b, a)
    assert (forward.difference, forward.premises) == (20, 2)
    assert (back.difference, back.p, back.ci) == (-20, forward.p, (-forward.ci[1], -forward.ci[0]))


def test_too_few_premises():
    none, one = paired_difference({"x": [1]}, {"y": [2]}), paired_difference({"x": [9]}, {"x": [2]})
    assert (none.difference, none.premises, none.significant) == (None, 0, False)
    assert (one.difference, one.ci, one.p, one.significant) == (7, None, None, False)


def test_rounding_error_is_no_difference():
    found = paired_difference({"x": [0.1 + 0.2], "y": [0.1 + 0.2]}, {"x": [0.3], "y": [0.3]})
    assert (found.difference, found.ci, found.p, found.more_premises) == (0, (0, 0), 1, None)


def test_more_premises_follows_the_power_of_a_t_test():
    assert 12 + ahead_by(2.61).more_premises == pytest.approx(34, abs=5)  # half a standard deviation
    assert ahead_by(0.1).more_premises is None


def test_holm():
    assert holm_p_values([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    raw = {"clear": ahead_by(9), "marginal": ahead_by(3.6), "none": ahead_by(0)}
    found = holm({**raw, "untested": paired_difference({}, {})})
    assert raw["marginal"].significant
    assert [each.significant for each in found.values()] == [True, False, False, False]
    assert found["marginal"].p == pytest.approx(2 * raw["marginal"].p)
    assert found["marginal"].more_premises > 0
    assert holm({}) == {}


def test_close_runs_share_ranks_and_clear_ones_do_not():
    runs = [by_premise(values) for values in (LEVELS, LEVELS + 20, LEVELS + SWING + 1, LEVELS - 20)]
    assert rank_ranges(runs) == [(2, 3), (1, 1), (2, 3), (4, 4)]
    assert rank_ranges(runs[::-1]) == rank_ranges(runs)[::-1]


def test_runs_that_cannot_be_told_apart_could_be_anywhere():
    assert rank_ranges([]) == []
    assert rank_ranges([by_premise(LEVELS)] * 2 + [{}, by_premise([99])]) == [(1, 4)] * 4


def test_rank_ranges_are_the_corrected_paired_differences():
    rng = np.random.default_rng(0)
    runs = [
        {str(premise): list(rng.normal(4 * run, 5, rng.integers(run % 2, 4))) for premise in range(12)}
        for run in range(8)
    ]
    for run, found in zip(runs, rank_ranges(runs), strict=True):
        others = holm(
            {str(i): paired_difference(run, other) for i, other in enumerate(runs) if other is not run}
        )
        clear = np.array([each.difference for each in others.values() if each.significant])
        assert found == (1 + (clear < 0).sum(), 8 - (clear > 0).sum()) != (1, 8)
