"""Each scripted judge is diagnosed as what it is."""

import pytest

from longform.audit.options import AuditOptions
from longform.audit.probes import plan_audit
from tests.audit.judges import CASES, JUDGES, VERDICTS, audit_offline, diagnosed, make_run, replying


@pytest.fixture(scope="module")
def plans(tmp_path_factory):
    runs, made = tmp_path_factory.mktemp("runs"), {}

    def plan(seed):
        if seed not in made:
            folder = make_run(f"writer-{seed}", seed=seed, runs=runs)
            made[seed] = plan_audit([folder], AuditOptions(judge_model="openai:judge"))
        return made[seed]

    return plan


@pytest.mark.slow
@pytest.mark.parametrize(("character", "style"), CASES)
def test_a_judge_is_diagnosed_as_what_it_is(plans, character, style):
    result = audit_offline(plans(0), JUDGES[character][style], 0)
    assert diagnosed(character, result.verdict, result.diagnosis), result.reasons


@pytest.mark.slow
@pytest.mark.parametrize(("character", "style"), CASES)
def test_the_diagnosis_holds_across_seeds(plans, character, style):
    results = [audit_offline(plans(seed), JUDGES[character][style], seed) for seed in range(1, 6)]
    assert sum(diagnosed(character, result.verdict, result.diagnosis) for result in results) >= 4
    wrong = "not good enough" if character in VERDICTS else "good enough"
    assert not any(result.verdict.startswith(wrong) for result in results)


@pytest.mark.slow
@pytest.mark.parametrize("character", ["sound", "length-loving", "position-biased"])
def test_the_command_comes_to_the_same_diagnosis(lf, api, character):
    make_run()
    api.reply = replying(next(iter(JUDGES[character].values())))
    result = lf("audit", "writer", "--judge-model", "judge", "--threads", 1, "--format", "json").json
    assert diagnosed(character, result["verdict"], result["diagnosis"]), result["reasons"]


def test_better_chapters_being_longer_is_not_length_bias(plans):
    result = audit_offline(plans(0), JUDGES["sound"]["exact"], 0)
    assert (result.length_bias.status, result.length_bias.change.value) == ("pass", -7)
    assert result.position_bias.change.value == 0


def test_a_kind_of_damage_that_is_missed_is_named(plans):
    def judge(seen, dice):
        return seen.level - 10 * len(seen.faults - {"swapped_name"})

    result = audit_offline(plans(0), judge, 0)
    assert result.verdict == "good enough with reservations"
    assert "It misses a swapped name." in result.reasons


def test_a_gentle_slope_is_position_bias_and_not_a_fair_view_of_endings(plans):
    sound = JUDGES["sound"]["exact"]
    result = audit_offline(plans(0), lambda seen, dice: sound(seen, dice) - 0.45 * seen.number, 0)
    assert (result.verdict, result.diagnosis) == ("good enough with reservations", ["position-biased"])
