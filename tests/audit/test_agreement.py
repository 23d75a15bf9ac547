import numpy as np
import pytest

from longform.audit.measures import separation
from longform.stats.agreement import rank_correlation, share_interval


def names(premises, each=1):
    return [str(premise) for premise in range(premises) for _ in range(each)]


def test_a_share_of_all_or_none_has_wilsons_interval_for_its_premises():
    assert share_interval([1] * 60, names(10, 6)) == pytest.approx((0.7225, 1), abs=1e-4)
    assert share_interval([0] * 60, names(10, 6)) == pytest.approx((0, 0.2775), abs=1e-4)
    assert share_interval([1, 0], names(1, 2)) is None


def test_rank_correlation_with_ties_and_at_its_ends():
    assert rank_correlation([1, 2, 2, 4, 5], [1, 3, 2, 9, 4], names(5))[0] == pytest.approx(8.5 / 95**0.5)
    value, (low, high) = rank_correlation(range(6), range(6), names(6))
    assert (value, high) == pytest.approx((1, 1)) and low < 0.8
    assert rank_correlation([3] * 6, range(6), names(6)) == (None, None)


def test_runs_that_are_alike_are_not_told_apart():
    dice = np.random.default_rng(1)
    slots = [(premise, dice.normal([60, 60, 80], 4) + dice.normal(0, 10)) for premise in names(12, 2)]
    found = separation(["a", "b", "c"], slots)
    assert (found.pairs_told_apart, found.pairs, found.runs[0].run) == (2, 3, "c")
    assert found.explained.ci[0] < 0.94 < found.explained.ci[1]
    stranger = separation(["a", "b", "c", "d"], [(premise, [*row, np.nan]) for premise, row in slots])
    assert (stranger.pairs_told_apart, stranger.premises) == (2, 0)
    assert separation(["a", "b"], []).status == "too little data"


@pytest.mark.slow
def test_intervals_cover_when_a_premises_items_go_together():
    dice, groups = np.random.default_rng(0), names(12, 4)
    shares = correlations = 0
    for _ in range(100):
        low, high = share_interval(dice.random(48) < dice.beta(3.6, 0.4, 12).repeat(4), groups)
        shares += low <= 0.9 <= high
        common, a, b = dice.normal(size=(3, 12)).repeat(4, axis=1) + dice.normal(size=(3, 48))
        low, high = rank_correlation(common + a, common + b, groups)[1]
        correlations += low <= 6 / np.pi * np.arcsin(0.25) <= high
    assert min(shares, correlations) >= 92
