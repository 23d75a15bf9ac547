"""Which runs were judged alike, and what a command takes over from earlier work."""

import json
from pathlib import Path

import pytest

from longform.messages import ModelId, Sampler
from longform.providers.families import canonical_name
from tests.support.every_reply import reply

pytestmark = pytest.mark.usefixtures("no_plots")
DIRECT = ("--pipeline", "direct")


def named(text):
    provider, _, name = text.partition(":")
    return canonical_name(ModelId(provider=provider, name=name))


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("anthropic:claude-sonnet-4-6", "openrouter:anthropic/claude-sonnet-4.6", True),
        ("endpoint:Qwen/Qwen3-8B", "openrouter:qwen/qwen3-8b", True),
        ("endpoint:models/gemini-2.5-pro", "openrouter:google/gemini-2.5-pro", True),
        ("panel:openai/a+b", "panel:b+a", True),
        ("endpoint:alice/judge", "endpoint:bob/judge", False),
        ("endpoint:alice/Qwen3-8B", "endpoint:Qwen/Qwen3-8B", False),
        ("endpoint:/ckpt/a/final", "endpoint:/ckpt/b/final", False),
        ("panel:a+alice/judge", "panel:b+alice/judge", False),
    ],
)
def test_a_model_is_the_same_by_any_route_but_not_from_another_owner(one, other, same):
    assert (named(one) == named(other)) == same


def test_two_owners_judges_of_one_name_are_not_ranked_together(lf, api):
    for writer, judge in ("a", "alice/judge"), ("b", "bob/judge"):
        lf.run("--test-model", writer, "--judge-model", judge, *DIRECT)
    found = lf("compare", "a", "b", "--format", "json").json
    assert not found["same_terms"]
    assert "A and B differ in judge (alice/judge, against bob/judge)." in found["warnings"]
    assert [one["rank"] for one in lf("report", "a", "b", "--format", "json").json] == [None, None]


def test_panels_whose_members_have_other_settings_are_not_ranked_together(lf, api):
    lf.run("--test-model", "a", "--judge-model", "x,y", *DIRECT)
    lf.run("--test-model", "b", "--judge-model", "x,y", "--judge-extra", '{"top_a": 1}', *DIRECT)
    assert any(
        "judge settings" in one for one in lf("compare", "a", "b", "--format", "json").json["warnings"]
    )


def test_a_run_judged_in_parts_is_not_compared_with_a_whole_one_in_silence(lf, api):
    long = (*DIRECT, "--chapter-words", 1500)
    lf.run("--test-model", "whole", *long)
    lf.run("--test-model", "parts", *long, "--judge-context-tokens", 6000)
    lf.run("--test-model", "roomy", *long, "--judge-context-tokens", 100_000)
    found = lf("compare", "whole", "parts", "--format", "json").json
    assert not found["same_terms"]
    assert any("judged whole, against judged in parts to fit 6,000" in one for one in found["warnings"])
    whole, parts, roomy = lf("report", "whole", "parts", "roomy", "--format", "json").json
    assert whole["rank"] and roomy["rank"] and "judge window" in parts["unranked_reason"]


def test_of_a_runs_judgings_the_one_with_the_others_window_is_compared(lf, api):
    for model in "ab":
        lf.run("--test-model", model, *DIRECT, "--chapter-words", 1500)
    lf("judge", "b", "--judge-context-tokens", 6000)
    found = lf("compare", "a", "b", "--format", "json").json
    assert (found["same_terms"], found["b"]["judging"]) == (True, "judge_longform")


def test_a_run_written_through_a_small_window_says_so_beside_a_full_one(lf, api):
    flags = (*DIRECT, "--chapters", 5, "--chapter-words", 300)
    api.reply = reply
    lf.run("--test-model", "full", *flags)
    lf.run("--test-model", "narrow", *flags, "--context-tokens", 2000)
    warnings = lf("compare", "full", "narrow", "--format", "json").json["warnings"]
    assert [one[:2] for one in warnings if "--context-tokens" in one] == ["B:"]
    notes = lf("compare", "full", "narrow", "--pairwise", "--format", "json").json["notes"]
    assert [one.split(":")[0] for one in notes if "--context-tokens" in one] == ["narrow"]
    assert "--context-tokens" in lf("report", "full", "narrow").out


def test_a_check_does_not_take_a_methods_temperature_and_so_pays_once(lf, api):
    api.reply = reply
    lf.run(*DIRECT, "--rubric", "writingbench")
    assert {one.body["temperature"] for one in api.requests_for("judge")} == {1}
    api.requests.clear()
    lf("check", "writer")
    lf("check", "writer", "--judge-model", "judge")
    assert [one.body["temperature"] for one in api.requests] == [0] * 10


def test_a_check_that_was_begun_warm_goes_on_as_it_began(lf, api, monkeypatch):
    api.reply = reply
    lf.run(*DIRECT)
    with monkeypatch.context() as patch:
        patch.setattr("longform.continuity.task.COLD", Sampler(temperature=1))
        lf("check", "writer")
    assert json.loads(Path("runs/writer/checks/judge.json").read_text())["sampler"]["temperature"] == 1
    api.requests.clear()
    lf("check", "writer")
    assert not api.requests


def test_eqbenchs_shared_url_serves_the_judge_in_every_command(lf, api, monkeypatch):
    for name in "JUDGE_API_URL", "OPENAI_API_KEY", "OPENROUTER_API_KEY":
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_API_URL", f"{api.url}/v1/chat/completions")
    monkeypatch.setenv("JUDGE_API_KEY", "own")
    judging, made = lf.run(*DIRECT, "--judge-model", "v/judge").json["judging"], len(api.requests)
    assert lf("judge", "writer", "--judge-model", "v/judge", "--format", "json").json["judging"] == judging
    assert len(api.requests) == made
