from pathlib import Path

import pytest

from tests.support.real_servers import as_ollama
from tests.support.server import Answer, default_reply, is_judging
from tests.support.sizes import median_reply

LOCAL = ("--test-model", "writer", "--judge-model", "judge")
SONNET = ("--test-model", "anthropic:claude-sonnet-4-6")


def doctor(lf, *flags, status=0):
    found = lf("doctor", *flags, "--format", "json", status=status).json
    assert status is None or found["ok"] == (status == 0)
    return {(one["role"], one["check"]): (one["status"], one["detail"]) for one in found["findings"]}


def failed(rows):
    return {check: detail for check, (status, detail) in rows.items() if status == "failed"}


def test_a_sound_setup_costs_two_calls_and_a_cent_or_two_and_stores_nothing(lf, api):
    api.reply = lambda request: median_reply(request) if is_judging(request) else "The ferry was late."
    done = lf("doctor", *SONNET)
    assert done.out.startswith("Nothing that was checked would stop this run, but read the 2 rows")
    assert (len(api.requests), Path("runs").exists()) == (2, False)
    assert api.bill.total < 0.025 and f"2 calls, for ${api.bill.total:.2f}" in done.out
    for words in "key and model", "window", "min_p", "reasoning", "$3 in", "verdict format", "264 calls":
        assert words in done.out
    assert lf("doctor", *SONNET, "--dry-run", "--format", "json").json["calls"] == 2 == len(api.requests)


def test_one_models_failure_does_not_hide_the_others(lf, api, monkeypatch):
    api.key, api.models = "right", ["writer"]
    monkeypatch.setenv("JUDGE_API_KEY", "right")
    found = failed(doctor(lf, *LOCAL, status=1))
    assert "TEST_API_KEY" in found["writer", "key and model"]
    assert "does not know the model" in found["judge", "key and model"]


def test_a_missing_key_is_a_finding(lf, api, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    (detail,) = failed(doctor(lf, "--test-model", "writer", status=1)).values()
    assert "ANTHROPIC_API_KEY is not set" in detail


def test_a_window_that_is_stated_is_not_tried(lf, api):
    as_ollama(api, 4096)
    (detail,) = failed(doctor(lf, *LOCAL, status=1)).values()
    assert "OLLAMA_CONTEXT_LENGTH" in detail and "--context-tokens 4096" in detail
    assert api.calls["writer"] == 1
    doctor(lf, *LOCAL, "--context-tokens", 4096)


def test_a_window_that_is_not_stated_is_tried_only_where_that_is_cheap(lf, api):
    api.window = 18_000
    assert list(failed(doctor(lf, *LOCAL, status=1))) == [("writer", "window")]
    doctor(lf, *LOCAL, "--context-tokens", 18_000)
    rows = doctor(lf, *LOCAL, "--test-price", "3,15")
    assert (rows["writer", "window"][0], rows["judge", "window"][0]) == ("unknown", "ok")


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ("Lovely.", "--judge-json"),
        (Answer("Pacing: 1", stop="length"), "--judge-max-tokens"),
        (Answer("", reasoning="Hmm", stop="length"), "--judge-reasoning-effort"),
    ],
)
def test_a_verdict_that_cannot_be_used_is_bought_once_and_has_a_cure(lf, api, answer, advice):
    api.reply = lambda request: answer if is_judging(request) else None
    assert advice in failed(doctor(lf, *SONNET, status=1))["judge", "verdict format"]
    assert len(api.requests) == 2


def test_the_runs_own_flags_are_what_is_tried(lf, api):
    api.refuses, api.batches.enabled = ("top_k",), False
    api.reply = lambda request: None if is_judging(request) else Answer("Late.", reasoning="Hmm. " * 80)
    flags = (
        "--top-k",
        5,
        "--judge-json",
        "--batch",
        "judge",
        "--test-price",
        "3,15",
        "--judge-price",
        "3,15",
    )
    rows = doctor(lf, *LOCAL, *flags, "--budget", 1, status=1)
    assert list(failed(rows)) == [("judge", "batch")] and api.requests[-1].schema
    assert "top_k" in rows["writer", "sampler"][1] and "100 tokens" in rows["writer", "reasoning"][1]
    assert rows["run", "cost"][0] == "warning"


def test_a_budget_with_no_price_is_a_failure(lf, api):
    assert "--test-price" in failed(doctor(lf, *LOCAL, "--budget", 5, status=1))["writer", "price"]
    first = lf("doctor", *LOCAL, "--budget", 5, status=1).out.splitlines()[0]
    assert first == "This run would not work as it stands. What failed: price (writer), price (judge)."
    assert not api.requests


def test_a_budget_too_small_for_one_call_is_a_finding(lf, api):
    assert list(failed(doctor(lf, *SONNET, "--budget", 0.1, status=1))) == [("judge", "budget")]


def test_a_stored_run_is_taken_into_account(lf, api, no_plots):
    flags = (
        *LOCAL,
        "--test-price",
        "100,100",
        "--judge-price",
        "0,0",
        "--pipeline",
        "direct",
        "--chapters",
        1,
    )
    spent = lf("run", *flags, "--limit", 1, "--format", "json").json["cost_usd"]
    api.reply = lambda request: Answer(default_reply(request), model="other") if is_judging(request) else None
    rows = doctor(lf, *flags, "--limit", 2, "--max-tokens", 16_000, "--budget", spent + 0.1, status=None)
    assert "already take" in rows["run", "cost"][1]
    assert "both judge and other" in rows["judge", "key and model"][1]
