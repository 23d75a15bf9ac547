import math

import numpy as np
import pytest
from scipy import stats

from longform.stats.difference import paired_difference
from longform.stats.looks import Look, plan_looks, take_look, widened

GAPS = [17.7, 16.9, 16.4, 15.4, 16.3, 24.4, 6.6, 27.7, 12.5, 15.2, 17.7, 13.4]


def test_a_small_ceiling_or_a_run_that_is_paid_for_has_one_plain_test():
    for ceiling, held in (2, 0), (3, 0), (4, 0), (12, 12), (60, 50):
        assert plan_looks(ceiling, held) == (Look(premises=ceiling, level=0.05),)


def test_a_look_is_a_t_test_of_the_first_premises():
    found = take_look(Look(premises=8, level=0.01), GAPS)
    known = stats.ttest_1samp(GAPS[:8], 0)
    assert (found.p, *found.ci) == pytest.approx((known.pvalue, *known.confidence_interval(0.99)))
    assert found.significant


def test_failed_stories_count_only_against_the_side_that_failed():
    look, gaps = Look(premises=5, level=0.01), np.array([*GAPS[:4], math.nan])
    assert take_look(look, gaps).p < 0.01
    assert not take_look(look, gaps).significant
    assert take_look(look, -gaps).significant
    assert not take_look(look, -gaps, their_failures=0.2).significant
    assert take_look(look, [math.nan] * 5).difference is None


def test_equal_gaps_on_a_few_premises_are_not_certainty():
    assert not take_look(Look(premises=4, level=0.01), [5.0] * 4).significant
    assert take_look(Look(premises=8, level=0.01), [5.0] * 8).significant
    assert take_look(Look(premises=8, level=0.01), [0.0] * 8).p == 1


def test_a_widened_test_keeps_its_p_and_interval_in_step():
    for shift in np.linspace(10, 14, 9):
        plain = paired_difference(*({str(n): [v] for n, v in enumerate(s)} for s in (GAPS, [shift] * 12)))
        wide = widened(plain, 0.01)
        assert wide.significant == (wide.ci[0] > 0) == (wide.p < 0.05) == (plain.p < 0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("ceiling", "held"), [(5, 0), (12, 0), (60, 12)])
def test_equal_models_get_a_winner_one_time_in_twenty(ceiling, held):
    draws, looks = np.random.default_rng(7).normal(size=(40_000, ceiling)), plan_looks(ceiling, held)
    won = [stats.ttest_1samp(draws[:, : look.premises], 0, axis=1).pvalue < look.level for look in looks]
    assert 0.044 < np.any(won, axis=0).mean() < 0.053
    assert looks[0].premises == (held or 4)
