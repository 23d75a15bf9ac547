import numpy as np
import pytest

from longform.stats.bootstrap import column_intervals, interval, mean_interval

VALUES = np.array([61.0, 72.5, 55.0, 80.0, 66.0, 70.5])
NAMES = list("abcdef")


def width(found):
    return found[1] - found[0]


def weighted_mean(values):
    return lambda weights: float(weights @ values / weights.sum())


def test_interval_is_close_to_the_textbook_t_interval():
    found = mean_interval(VALUES, NAMES)
    assert np.mean(found) == pytest.approx(67.5)
    assert width(found) == pytest.approx(2 * 2.5706 * VALUES.std(ddof=1) / 6**0.5, rel=0.08)


def test_repeating_stories_within_a_premise_adds_no_certainty():
    assert mean_interval(np.tile(VALUES, 5), NAMES * 5) == pytest.approx(mean_interval(VALUES, NAMES))


def test_centre_is_the_mean_over_stories_not_over_premises():
    assert np.mean(mean_interval([10, 10, 10, 50], list("aaab"), bounds=None)) == pytest.approx(20)


@pytest.mark.parametrize(
    ("values", "groups"), [([], []), ([50], ["a"]), ([40, 60], ["a", "a"]), ([40, np.nan], ["a", "b"])]
)
def test_no_interval_under_two_premises(values, groups):
    assert mean_interval(values, groups) is None


def test_interval_stays_on_the_scale():
    assert mean_interval([5, 95], ["a", "b"]) == (0, 100)
    assert mean_interval([5, 95], ["a", "b"], bounds=None)[0] < 0


def test_order_of_stories_changes_no_digit():
    rng = np.random.default_rng(0)
    values, groups, order = rng.uniform(0, 100, 30), np.array(NAMES * 5), rng.permutation(30)
    assert mean_interval(values[order], list(groups[order])) == mean_interval(values, list(groups))


def test_each_column_counts_its_own_premises():
    matrix = np.tile(VALUES[:, None], 4)
    matrix[3:, 1] = matrix[1:, 2] = matrix[:, 3] = np.nan
    expected = [mean_interval(VALUES, NAMES), mean_interval(VALUES[:3], NAMES[:3]), None, None]
    assert column_intervals(matrix, NAMES) == expected


def test_rows_and_names_must_match():
    with pytest.raises(ValueError, match="6 rows but 2 premise names"):
        mean_interval(VALUES, ["a", "b"])


def test_general_interval_agrees_with_that_of_the_mean():
    groups = list("aabcdd")
    assert interval(weighted_mean(VALUES), groups) == pytest.approx(mean_interval(VALUES, groups, None))
    assert interval(weighted_mean(VALUES), ["a"] * 6) is None


def test_a_part_that_resamples_often_lose_has_no_interval():
    members = np.array([[1, 1], [1, 0], [1, 0], [1, 0], [1, 0], [1, 0]])
    whole, lone = interval(lambda weights: (weights * VALUES) @ members / (weights @ members), NAMES)
    assert whole == pytest.approx(mean_interval(VALUES, NAMES))
    assert lone is None


def test_differences_between_strata_are_not_noise():
    strata, apart = list("xxxyyy"), VALUES + np.repeat([0, 500], 3)
    near, far = (interval(weighted_mean(values), NAMES, strata=strata) for values in (VALUES, apart))
    error = np.sqrt(VALUES.reshape(2, 3).var(axis=1, ddof=1).sum() / 3) / 2
    assert width(far) == pytest.approx(width(near))
    assert width(near) == pytest.approx(2 * 2.7764 * error, rel=0.08)


def test_strata_need_two_groups_each_and_may_not_split_one():
    assert interval(weighted_mean(VALUES), NAMES, strata=list("xxxxxy")) is None
    with pytest.raises(ValueError, match="two strata"):
        interval(weighted_mean(VALUES), list("aabbcc"), strata=list("xxxyyy"))
