import math
from types import SimpleNamespace

import numpy as np
import pytest

from longform.agreement.items import MarkedText
from longform.agreement.marks import beside_reader
from longform.stats.correlation import held_out_line, pearson, varies
from longform.stats.davidson import Davidson
from longform.stats.ppi import corrected_mean
from longform.stats.ratings import Game
from longform.stats.reliability import Rated
from longform.stats.stand_in import Contest
from longform.stats.weights import Marked, fitted_weights, held_out_scores

# The worked example of Krippendorff's "Computing Krippendorff's Alpha-Reliability", with its gaps.
CODERS = ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")


def rated(*raters):
    given = [(int(mark), item) for marks in raters for item, mark in enumerate(marks) if mark != "."]
    return Rated(*zip(*given, strict=True), [str(item) for _, item in given])


def test_alpha_allows_for_missing_ratings():
    found = rated(*CODERS)
    alphas = found.nominal_alpha(), found.ordinal_alpha(), found.alpha()
    assert [value for value, _ in alphas] == pytest.approx([0.743, 0.815, 0.849], abs=5e-4)
    assert found.items == 11


def test_the_icc_is_that_of_a_one_way_analysis_of_variance():
    found = rated("968796", "211152", "534264", "828697")
    table = np.array([list(map(int, row)) for row in ("968796", "211152", "534264", "828697")])
    between, within = 4 * table.mean(axis=0).var(ddof=1), table.var(axis=0, ddof=1).mean()
    assert found.icc()[0] == pytest.approx((between - within) / (between + 3 * within))
    assert found.icc_of_mean()[0] == pytest.approx((between - within) / between)


def test_full_agreement_on_a_few_things_is_not_certainty():
    value, (low, high) = rated("12345", "12345").alpha()
    assert value == high == 1
    assert low < 0.9


@pytest.mark.parametrize("raters", [("333", "333"), ("12.", ".45"), ("123",)])
def test_alpha_is_undefined_without_two_shared_things_that_differ(raters):
    assert rated(*raters).alpha() == rated(*raters).icc_of_mean() == (None, None)


def test_agreement_between_models_hides_disagreement_within_them():
    scores, ratings, runs = [1, 2, 3, 11, 12, 13], [3, 2, 1, 13, 12, 11], list("aaabbb")
    assert pearson(scores, ratings)(np.ones(6)) > 0.9
    assert pearson(scores, ratings, runs)(np.ones(6)) == pytest.approx(-1)
    assert not varies([0.1 + 0.2, 0.3, 0.3, 7, 7, 7], runs)


def test_a_line_never_sees_the_group_that_it_predicts():
    x, y, groups = [1, 2, 3, 4, 5], [2, 4, 6, 80, 90], list("abcdd")
    assert held_out_line(x, y, groups)[3:] == pytest.approx([8, 10])
    assert held_out_line(x[::-1], y, groups, rising=True)[3:] == pytest.approx([4, 4])


def test_the_correction_removes_a_judges_bias_and_counts_a_premise_once():
    truth = np.arange(40.0)
    ratings = np.where(truth < 10, truth, np.nan)
    assert corrected_mean(ratings, np.full(40, 70.0), list(map(str, truth))).value == 4.5
    ratings = np.where(truth % 4 == 0, truth, np.nan)
    alone, together = (corrected_mean(ratings, truth + 30, list(map(str, truth // n))) for n in (1, 8))
    assert alone.value == together.value == pytest.approx(19.5, abs=0.1)
    assert together.error > 2 * alone.error


def test_an_unbeaten_run_has_a_finite_strength_and_a_wide_interval():
    model = Davidson("ab", [Game("a", "b", str(premise), 1) for premise in range(4)])
    (low, high), _ = model.intervals()
    assert low < 0 < model.fit().strengths[0] < high < 10


def test_ties_are_fitted_and_do_not_move_the_odds_of_a_win():
    games = [Game("a", "b", "", reward) for reward in [1] * 8 + [-1] * 2 + [0] * 12]
    fit = Davidson("ab", games, math.inf).fit()
    assert (math.exp(fit.strengths[0] - fit.strengths[1]), fit.tie) == pytest.approx((4, 3), abs=1e-3)


def test_a_constant_can_beat_raters_who_mark_at_random():
    items = np.repeat(np.arange(200), 3)
    marks = np.random.default_rng(0).integers(1, 6, 600)
    test = Contest(marks, items, list("abc") * 200, list(map(str, items)), labels=False)
    assert test.play(test.best_constant(), 0.1).beaten == 3
    assert test.play(1.0, 0.1).beaten == 0


def test_weights_fitted_to_noise_gain_only_on_the_ratings_that_they_saw():
    dice, gains = np.random.default_rng(0), []
    for _ in range(20):
        marks, ratings, start = dice.uniform(0, 100, (40, 14)), dice.normal(size=40), np.ones(14)
        marked = Marked(marks, np.arange(40), np.ones(40))
        seen = marked.scores(fitted_weights(marks, ratings, start))
        unseen = held_out_scores(marked, ratings, start, [str(n // 4) for n in range(40)])
        gains.append([np.corrcoef(one, ratings)[0, 1] for one in (seen, unseen)])
    seen, unseen = np.mean(gains, axis=0)
    assert unseen < 0.05 < 0.3 < seen


def test_readers_who_mark_at_random_do_not_seem_to_disagree_within_a_model():
    dice, count = np.random.default_rng(0), 3000
    texts = [MarkedText("", [""] * 3, sorted(dice.normal(size=3)), [], None) for _ in range(count)]
    runs = [str(n) for n in dice.integers(count // 4, size=count)]
    scored = SimpleNamespace(texts=texts, premises=[""] * count, runs=runs, scores=dice.normal(size=count))
    assert beside_reader(scored).reader_within.value == pytest.approx(0, abs=0.06)
