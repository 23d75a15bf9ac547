"""The gate's decisions, on runs with chosen scores."""

from dataclasses import replace

import pytest

from longform.errors import InputError
from longform.gate.decide import gate_judged
from longform.gate.limits import beside
from longform.gate.text import gate_markdown
from longform.stories.comparison import compare_judged
from longform.story import Chapter, Failure
from tests.stories.made_up import made_up
from tests.support.server import prose

TINY_JUDGE = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"


def against(ours, theirs, margin=3):
    found = gate_judged(ours, theirs, margin=margin)
    assert found.status == found.checks[0].status
    return found.checks[0]


def failing(judged):
    for one in judged.stories:
        if one.score is None:
            one.story.chapters, one.story.failure = [], Failure("empty", "No reply.")
    return judged


def written(texts, expected=None):
    judged = made_up("new", premises=range(len(texts)), chapters=1)
    for one, text in zip(judged.stories, texts, strict=True):
        one.story.chapters, one.story.expected_chapters = [Chapter(1, text)], expected or 1
    return judged


@pytest.mark.slow
def test_a_pass_rests_on_the_interval_that_compare_gives():
    ours, theirs = made_up("new"), made_up("old")
    check, change = against(ours, theirs), compare_judged(ours, theirs).score
    assert (check.status, check.finding) == ("pass", "loss_ruled_out")
    assert "with 0" not in check.reason
    assert (check.value, check.ci, check.premises) == (change.difference, change.ci, 12)
    assert against(ours, theirs, -change.ci[0] - 0.001).status == "fail"
    assert against(ours, theirs, -change.ci[0] + 0.001).status == "pass"


@pytest.mark.slow
def test_a_loss_that_is_shown_reads_unlike_one_that_is_not_ruled_out():
    shown = against(made_up("new", 22), made_up("old"))
    assert (shown.status, shown.finding, shown.commands) == ("fail", "loss_shown", [])
    assert "is shown" in shown.reason and "ruled out" not in shown.reason
    doubt = against(made_up("new", noise=12), made_up("old", 63, noise=12))
    assert (doubt.status, doubt.finding) == ("fail", "loss_not_ruled_out")
    assert "is not ruled out" in doubt.reason and "No loss is shown" in doubt.reason
    assert [command.split()[:2] for command in doubt.commands] == [["longform", "run"]] * 2


@pytest.mark.slow
def test_a_loss_close_to_the_margin_still_gets_a_command():
    ours, theirs = made_up("new", 57), made_up("old")
    check = against(ours, theirs, -compare_judged(ours, theirs).score.difference)
    assert "Some loss is shown" in check.reason and "over 1,000" in check.reason and check.commands


@pytest.mark.parametrize("how", [failing, lambda judged: judged])
@pytest.mark.slow
def test_stories_without_a_score_count_against_the_run(how):
    check = against(how(made_up("new", unscored=[0, 1])), made_up("old"))
    assert (check.status, check.finding) == ("undecided", "too_few")
    assert check.worst_case < -3 < check.ci[0] and check.commands
    passed = against(how(made_up("new", 85, unscored=[0])), made_up("old", 30))
    assert passed.status == "pass" and "at worst, with 0 for each unfinished story" in passed.reason
    assert passed.reason.endswith(f"it gains {passed.worst_case:.1f} points.")
    assert against(how(made_up("new", 30, unscored=[0])), made_up("old")).finding == "loss_shown"


@pytest.mark.parametrize(
    ("ours", "theirs", "finding"),
    [
        ({"unscored": range(4)}, {}, "too_few"),
        ({}, {"unscored": range(4)}, "too_few"),
        ({"unscored": range(12)}, {}, "too_few"),
        ({"premises": [0]}, {}, "too_few"),
        ({"premises": range(12, 15)}, {}, "too_few"),
        ({"judge": TINY_JUDGE}, {"judge": TINY_JUDGE}, "no_signal"),
        ({"noise": 0}, {"noise": 0}, "no_width"),
    ],
)
def test_a_large_lead_on_no_evidence_is_undecided(ours, theirs, finding):
    check = against(made_up("new", 80, **ours), made_up("old", 40, **theirs))
    assert (check.status, check.finding, check.ci) == ("undecided", finding, None)


@pytest.mark.slow
def test_the_very_same_stories_pass_if_there_are_enough():
    for count, finding in (5, "no_width"), (6, "same_stories"):
        ours = made_up("new", premises=range(count))
        assert against(ours, replace(made_up("old"), stories=ours.stories), 0).finding == finding


def test_a_tied_loss_fails_and_is_shown_only_by_enough_premises():
    for count, finding in (3, "loss_not_ruled_out"), (6, "loss_shown"):
        runs = made_up("new", 40, range(count), noise=0), made_up("old", 60, range(count), noise=0)
        assert against(*runs).finding == finding


@pytest.mark.parametrize(
    "other", [{"judge": "openai:other"}, {"rubric": "mine"}, {"guides": lambda n: ["x"]}]
)
def test_another_judging_is_refused_with_the_command_that_mends_it(other):
    with pytest.raises(InputError, match=r"\nlongform judge absent/old --judge-model openai:judge"):
        against(made_up("new"), made_up("old", **other))


def test_an_imported_judge_cannot_be_asked_so_the_other_one_is_advised():
    with pytest.raises(InputError, match=r"\nlongform judge absent/new --judge-model openai:judge"):
        against(made_up("new", judge="imported:theirs"), made_up("old"))


@pytest.mark.parametrize(
    ("made", "least", "finding"),
    [
        ({}, 65.5, "within_limit"),
        ({}, 65.51, "beyond_limit"),
        ({"unscored": [0]}, 62, "too_few"),
        ({"unscored": [0]}, 60, "within_limit"),
        ({"unscored": range(4)}, 1, "too_few"),
        ({"premises": [0]}, 1, "too_few"),
        ({"judge": TINY_JUDGE}, 1, "no_signal"),
    ],
)
def test_the_least_score(made, least, finding):
    (check,) = gate_judged(failing(made_up("new", noise=0, **made)), min_score=least).checks
    assert check.finding == finding


@pytest.mark.slow
def test_a_chapter_that_is_unchecked_or_unwritten_may_have_a_defect():
    def finding(judged, most):
        return gate_judged(judged, max_defects=most).checks[0].finding

    sound = [prose(120, seed) for seed in range(3)]
    note = f"{prose(120, 9)}\n\nLet me know if you would like me to continue with the next chapter!"
    assert finding(written(sound), 0) == "within_limit"  # All are off length, which does not count.
    assert [finding(written([*sound, note]), most) for most in (0.2, 0.25)] == [
        "beyond_limit",
        "within_limit",
    ]
    blind = written([*sound, "Zxq vrk plm. Krr."])
    assert [finding(blind, most) for most in (0.2, 0.25)] == ["unchecked", "within_limit"]
    assert finding(written(sound, expected=2), 0.9) == "too_few"
    assert finding(failing(made_up("new", unscored=range(12))), 1) == "too_few"


@pytest.mark.slow
def test_a_failure_outweighs_a_doubt_and_a_doubt_a_pass():
    ours, theirs = made_up("new", noise=0), made_up("old", noise=0)
    assert gate_judged(ours, theirs, margin=3, min_score=1).status == "undecided"
    assert gate_judged(ours, theirs, margin=3, min_score=99).status == "fail"


def test_names_and_tags_stay_text():
    name = "a|<img>*b*```"
    ours = made_up(name, noise=0)
    ours = replace(ours, run=ours.run.model_copy(update={"step": 0, "tags": {"x": "[y](z)\n# w"}}))
    found = gate_judged(ours, min_score=99)
    check = found.checks[0].found("too_few", f"{name} lacks stories.", f"longform judge '{name}'")
    text = gate_markdown(found.model_copy(update={"checks": [check]}))
    before, _, after = text.split("````")
    assert r"a\|&lt;img&gt;\*b\*\`\`\`" in before and "<img>" not in before + after
    assert r"(step 0, x=\[y\](z) \# w)" in after


def test_a_figure_is_never_rounded_onto_its_limit():
    assert [beside(value, 70) for value in (69.96, 70.0, 70.04, 71.26)] == ["69.96", "70.0", "70.04", "71.3"]
