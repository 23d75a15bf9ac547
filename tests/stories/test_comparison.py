from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from longform.display import terminal
from longform.errors import InputError, options_as_keys
from longform.messages import Sampler
from longform.stories.comparison import compare_judged
from longform.stories.comparison_text import comparison_text
from tests.stories.made_up import made_up


def test_the_verdict_names_the_higher_side_in_either_order():
    good, poor = made_up("good", 63), made_up("poor", 60)
    forward, back = compare_judged(good, poor), compare_judged(poor, good)
    assert forward.score.difference == pytest.approx(3, abs=0.6) == -back.score.difference
    assert (forward.higher, back.higher) == ("a", "b")
    assert forward.verdict.startswith("A (good) scores")
    assert back.verdict.startswith("B (good) scores")
    assert [c.criterion for c in forward.criteria if c.significant] == ["Prose"]
    assert forward.same_terms
    assert not forward.warnings


def test_degradation_is_compared_too():
    found = compare_judged(made_up("steady"), made_up("fading", 65, slope=-5))
    assert found.first_to_last.difference == pytest.approx(-10, abs=1.5)
    assert found.slope.difference == pytest.approx(5, abs=0.8)
    assert "B holds up" in found.verdict


def test_an_inconclusive_result_says_how_many_more_stories():
    found = compare_judged(made_up("a", 61, noise=12), made_up("b", noise=12))
    assert found.higher is None
    assert found.verdict.startswith("Inconclusive")
    each = -(-(12 + found.score.more_premises) // 12)
    assert f"{each} stories for each of 12 premises" in found.verdict
    assert [f"--iterations {each}" in command for command in found.commands] == [True, True]


def test_a_command_has_flags_for_a_caller_in_python_too():
    runs = made_up("a", 61, noise=12), made_up("b", noise=12)
    runs[0].run = runs[0].run.model_copy(update={"sampler": Sampler(temperature=0.5)})
    with options_as_keys():
        assert "--temperature 0.5" in compare_judged(*runs).commands[0]


def test_advice_never_asks_for_premises_that_cannot_be_written():
    found = compare_judged(made_up("a", 61, noise=12), made_up("b", noise=12, pipeline=None))
    assert "cannot add to b" in found.verdict and not found.commands


def test_one_premise_gives_no_verdict():
    found = compare_judged(made_up("a", 90, [0]), made_up("b", 10, [0]))
    assert (found.higher, found.score.ci) == (None, None)
    assert "at least two premises" in found.verdict


def test_only_common_premises_count():
    found = compare_judged(made_up("a", noise=0), made_up("b", premises=range(6, 20), noise=0))
    assert (found.score.difference, found.score.premises) == (0, 6)
    assert found.verdict.startswith("No difference")
    assert "6 of A's 12" in found.warnings[0]


@pytest.mark.parametrize(
    ("other", "what"),
    [
        ({"judge": "openai:other"}, "judge"),
        ({"rubric": "mine"}, "rubric"),
        ({"guides": lambda n: ["Other"]}, "criteria or references"),
    ],
)
def test_different_terms_are_warned_of_in_the_verdict_too(other, what):
    found = compare_judged(made_up("a"), made_up("b", 30, **other))
    assert found.warnings[0].startswith(f"A and B differ in {what}")
    assert "does not show which writes better" in found.verdict


def test_no_shared_premise_gives_welchs_comparison():
    a, b = made_up("a", 60, range(8), noise=9), made_up("b", 20, range(20, 34), noise=3)
    found = compare_judged(a, b)
    expected = stats.ttest_ind(*([one.score for one in run.scored] for run in (a, b)), equal_var=False)
    assert not found.paired
    assert np.allclose(found.score.ci, expected.confidence_interval(), atol=0.5)
    assert "UNPAIRED" in terminal.plain(*comparison_text(found))
    assert all(change.more_premises is None for change in found.criteria)


def test_one_manuscript_gets_a_difference_and_no_interval():
    found = compare_judged(made_up("book", 40, [40], pipeline=None, noise=0), made_up("model", noise=0))
    assert (found.score.difference, found.score.ci, found.higher) == (14.5, None, None)


def test_criteria_of_single_premises_are_not_pooled_and_other_guides_are_left_out():
    own = {"criteria": lambda n, score: {f"Own {n % 6}": score, "Everywhere": score}}
    a = made_up("a", guides=lambda n: [n], **own)
    found = compare_judged(a, made_up("b", guides=lambda n: [min(n, 8)], **own))
    assert [change.criterion for change in found.criteria] == ["Everywhere"]
    assert found.score.premises == 9
    assert any("different criteria" in warning for warning in found.warnings)


def test_a_criterion_that_differs_alike_on_two_premises_has_not_been_shown_to_move():
    a, b = (made_up(name, level, premises=range(2), noise=0) for name, level in (("a", 60), ("b", 55)))
    found = compare_judged(a, b).criteria
    assert found and not any(one.significant or one.ci for one in found if one.difference)


def test_two_judgings_are_compared_on_the_same_stories():
    a, b = made_up("run", noise=0), made_up("run", 55, judge="openai:harsh", noise=0)
    for judged in (a, b):
        again = judged.stories[0]
        judged.stories.append(replace(again, story=replace(again.story, iteration=2), score=None))
    a.stories[-1].score = 0.0
    found = compare_judged(a, b)
    assert found.score.difference == 5
    assert found.verdict.startswith("A (judge_longform) scores 5.0 points higher than B (harsh_longform)")


def test_a_judge_without_signal_gives_no_verdict():
    tiny = {"judge": "hf:SmolLM2-135M"}
    found = compare_judged(made_up("a", 80, **tiny), made_up("b", 10, **tiny))
    assert (found.higher, found.criteria) == (None, [])
    assert found.verdict.startswith("No conclusion")


def test_a_run_without_scores_is_refused():
    with pytest.raises(InputError, match="Run b has no fully judged story"):
        compare_judged(made_up("a"), made_up("b", unscored=range(12)))
