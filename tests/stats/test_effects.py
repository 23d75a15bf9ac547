import numpy as np
import pytest

from longform.stats.bootstrap import mean_interval
from longform.stats.effects import fitted_scores, usual_premises


def fits(runs):
    return fitted_scores(runs, set().union(*runs))


def runs_of(table):
    return [{f"p{p:02}": [value] for p, value in enumerate(row) if np.isfinite(value)} for row in table]


def gappy():
    table = np.random.default_rng(0).normal(60, 8, (5, 10))
    table[[0, 0, 1, 2], [0, 1, 2, 9]] = np.nan
    return table


def test_scores_are_those_of_ordinary_least_squares():
    table = gappy()
    run, premise = np.nonzero(np.isfinite(table))
    design = np.hstack([np.eye(5)[run], np.eye(10)[premise]])
    effects = np.linalg.lstsq(design, table[run, premise], rcond=None)[0]
    assert [fit.score for fit in fits(runs_of(table))] == pytest.approx(effects[:5] + effects[5:].mean())


def test_a_run_with_every_premise_keeps_its_plain_mean_whatever_its_iterations():
    uneven = {"a": [10.0, 20.0, 30.0], "b": [60.0], "c": [40.0]}
    fit, *_ = fits([uneven, {"a": [1.0], "b": [2.0], "c": [9.0]}, {"a": [5.0], "b": [9.0]}])
    assert (fit.score, fit.adjustment) == (32, 0)
    assert fit.ci == mean_interval([10, 20, 30, 60, 40], list("aaabc"))


def test_repeating_a_story_adds_no_certainty():
    runs = runs_of(gappy())
    repeated = [{premise: values * 5 for premise, values in runs[0].items()}, *runs[1:]]
    for once, often in zip(fits(runs), fits(repeated), strict=True):
        assert (once.score, *once.ci) == pytest.approx((often.score, *often.ci))


def test_the_order_of_runs_changes_nothing():
    runs = runs_of(gappy())
    for one, other in zip(fits(runs), fits(runs[::-1])[::-1], strict=True):
        assert (one.score, *one.ci) == pytest.approx((other.score, *other.ci))


def test_a_score_that_hangs_on_one_premise_has_no_interval():
    both = {"a": [50.0], "b": [60.0], "c": [40.0]}
    *_, fit = fits([both, both, {"b": [70.0]}])
    assert (fit.score, fit.ci) == (pytest.approx(60), None)


def test_a_score_stays_on_the_scale():
    both = {"a": [10.0], "b": [12.0], "c": [90.0]}
    assert fits([both, both, {"a": [95.0], "b": [99.0]}])[2].score == 100


def test_runs_that_are_not_linked_are_refused():
    with pytest.raises(ValueError, match="no premise in common"):
        fits([{"a": [1.0]}, {"a": [2.0]}, {"b": [3.0]}])


def test_all_premises_are_usual_when_most_runs_share_none():
    parts = [{f"{part}{n}": [1.0] for n in range(3)} for part in "abcd"]
    whole = {premise: values for part in parts for premise, values in part.items()}
    assert usual_premises([whole, *parts]) == set(whole)
