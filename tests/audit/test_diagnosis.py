"""Each scripted judge is diagnosed as what it is."""

import random

import pytest

from longform.audit.options import AuditOptions
from longform.audit.planning import plan_audit
from longform.audit.probes import Probe
from longform.audit.result import audit_result
from tests.audit.judges import JUDGES, Seen, make_run, replying

CASES = [(character, style) for character, styles in JUDGES.items() for style in styles]
VERDICTS = {"sound": "good enough", "end-biased": "good enough with reservations"}
ALLOWED = {"length-loving": {"blind"}, "position-biased": {"blind"}}


def diagnosed(character, verdict, diagnosis):
    wanted = VERDICTS.get(character, "not good enough")
    return verdict == wanted and set(diagnosis) - ALLOWED.get(character, set()) == {character}


@pytest.fixture(scope="module")
def plans(tmp_path_factory):
    runs, made = tmp_path_factory.mktemp("runs"), {}

    def plan(seed):
        if seed not in made:
            folder = make_run(f"writer-{seed}", seed=seed, runs=runs)
            made[seed] = plan_audit([folder], AuditOptions(judge_model="openai:judge"))
        return made[seed]

    return plan


def audit_offline(plan, judge, seed, monkeypatch):
    """The real questions and arithmetic, without the server and the store between them."""
    dice = random.Random(seed)
    scores = {
        id(p): float(judge(Seen(p.questions[0].request.messages[0].content), dice)) for p in plan.probes
    }
    monkeypatch.setattr(Probe, "stored", lambda probe: scores[id(probe)])
    return audit_result(plan)


@pytest.mark.parametrize(("character", "style"), CASES)
def test_a_judge_is_diagnosed_as_what_it_is(plans, monkeypatch, character, style):
    result = audit_offline(plans(0), JUDGES[character][style], 0, monkeypatch)
    assert diagnosed(character, result.verdict, result.diagnosis), result.reasons


@pytest.mark.slow
@pytest.mark.parametrize(("character", "style"), CASES)
def test_the_diagnosis_holds_across_seeds(plans, monkeypatch, character, style):
    results = [
        audit_offline(plans(seed), JUDGES[character][style], seed, monkeypatch) for seed in range(1, 6)
    ]
    assert sum(diagnosed(character, result.verdict, result.diagnosis) for result in results) >= 4
    wrong = "not good enough" if character in VERDICTS else "good enough"
    assert not any(result.verdict.startswith(wrong) for result in results)


@pytest.mark.slow
@pytest.mark.parametrize("character", JUDGES)
def test_the_command_diagnoses_each_character(lf, api, character):
    make_run()
    api.reply = replying(next(iter(JUDGES[character].values())))
    result = lf("audit", "writer", "--judge-model", "judge", "--threads", 1, "--format", "json").json
    assert diagnosed(character, result["verdict"], result["diagnosis"]), result["reasons"]


def test_better_chapters_being_longer_is_not_length_bias(plans, monkeypatch):
    result = audit_offline(plans(0), JUDGES["sound"]["exact"], 0, monkeypatch)
    assert (result.length_bias.status, result.length_bias.change.value) == ("pass", -7)
    assert result.position_bias.change.value == 0


def test_a_kind_of_damage_that_is_missed_is_named(plans, monkeypatch):
    def judge(seen, dice):
        return seen.level - 10 * len(seen.faults - {"swapped_name"})

    result = audit_offline(plans(0), judge, 0, monkeypatch)
    assert result.verdict == "good enough with reservations"
    assert "It misses a swapped name." in result.reasons
