from pathlib import Path

import pytest

from tests.continuity.tides import JUDGE, honest, import_tides, sent
from tests.support.shell import stored_calls


@pytest.fixture
def check(lf, api):
    api.reply = honest
    import_tides(lf)
    return lambda *flags, status=0: lf("check", "tides", "--format", "json", *flags, status=status).json


def test_findings_are_verified_counted_and_paid_for_once(lf, api, check):
    result = check(*JUDGE)
    assert (result["findings"], result["words"], result["per_10k_words"]) == (2, 2000, 10)
    assert (result["subtypes_per_10k_words"], result["dropped"]["unverified"]) == (10, 2)
    assert result["ci"] == pytest.approx([1.21, 36.12], abs=0.01)
    assert [one["per_10k_words"] for one in result["categories"]] == [0, 10, 0, 0, 0]
    assert [one["per_10k_words"] for one in result["chapters"]] == [0, 20]
    (finding,) = result["story_results"][0]["findings"]
    assert [(p["chapter"], p["quote"]) for p in finding["passages"]] == [
        (1, "had grey eyes"),
        (2, "shut his brown eyes"),
    ]
    assert check() == result
    assert len(api.requests) == 10
    shown = lf("check", "tides").out
    assert shown.splitlines()[1] == "The judge found 2 continuity errors in 2,000 words."
    assert "chapter 2: “shut his brown eyes”" in shown
    assert "Greythorne (2 uses) becomes Greythorpe (2 uses)" in shown
    assert "\x1b" not in shown


def test_names_need_no_model(lf, api, check, monkeypatch):
    monkeypatch.delenv("JUDGE_API_URL")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert "--names-only" in lf("check", "tides", status=2).err
    result = check("--names-only")
    assert (result["name_drifts"], result["findings"], result["per_10k_words"]) == (2, None, None)
    assert [p["quote"] for p in result["story_results"][0]["name_drifts"][0]["passages"]] == [
        "Old Greythorne had grey eyes, and then Greythorne slept soundly.",
        "Now Greythorpe shut his brown eyes, and then Greythorpe slept.",
    ]
    assert not api.requests


def test_an_unreadable_reply_leaves_a_gap_that_the_same_command_fills(api, check):
    api.reply = lambda request: "All is well." if "errors of world" in sent(request) else honest(request)
    result = check(*JUDGE, status=3)
    assert (result["stories"]["checked"], result["per_10k_words"]) == (0, None)
    assert "unreadable" in result["notes"][0]
    api.reply = honest
    api.requests.clear()
    assert (check()["per_10k_words"], len(api.requests)) == (10, 2)


def test_the_story_is_cached_and_the_forecast_says_so(lf, api, check):
    flags = ("--judge-model", "anthropic:claude-sonnet-4-5")
    api.bill.minimum = 1024
    forecast = check(*flags, "--dry-run")
    assert (forecast["calls"], len(api.requests)) == (10, 0)
    assert forecast["cost_usd"] < forecast["uncached_cost_usd"]
    check(*flags)
    usages = [call["reply"]["usage"] for call in stored_calls("tides")]
    assert sum(usage["cache_read"] > 1000 for usage in usages) >= 8
    assert sum(usage["input"] for usage in usages) == pytest.approx(forecast["input_tokens"], rel=0.2)
    assert check("--dry-run")["calls"] == 0


def test_a_budget_stops_it_and_a_batch_finishes_it(api, check):
    flags = ("--judge-model", "anthropic:claude-sonnet-4-5", "--judge-max-tokens", 200)
    assert check(*flags, "--budget", 0.025, status=3)["cost_usd"] <= 0.025
    assert 0 < len(api.requests) < 10
    assert check(*flags, "--batch", "judge")["findings"] == 2
    assert (len(api.requests), bool(api.requests[-1].batch)) == (10, True)


def test_a_story_over_the_window_is_checked_in_parts(api, check):
    api.window = 1_400
    assert "--judge-context-tokens" in check(*JUDGE, status=3)["notes"][1]
    api.window = None
    api.requests.clear()
    result = check(*JUDGE, "--judge-context-tokens", 2_600)
    assert [story["parts"] for story in result["story_results"]] == [2, 2]
    assert "between two parts cannot be found" in result["notes"][0]
    assert sorted(("grey eyes" in sent(r), "brown eyes" in sent(r)) for r in api.requests) == (
        [(False, True)] * 10 + [(True, False)] * 10
    )
    assert (check(*JUDGE), len(api.requests)) == (result, 20)  # The judge's window is remembered.


def test_a_revised_draft_pays_only_for_the_story_that_changed(lf, api, check):
    check(*JUDGE)
    Path("tides.jsonl").write_text(Path("tides.jsonl").read_text().replace("soundly", "badly", 1))
    lf("import", "tides.jsonl")
    assert lf("check", "tides-2", "--format", "json").json["findings"] == 2
    assert len(api.requests) == 15


def test_a_check_keeps_its_own_instructions(api, check, monkeypatch):
    first = check(*JUDGE, "--judge-json")
    assert all(request.schema for request in api.requests)
    monkeypatch.setattr("longform.continuity.check.PROMPTS", Path("gone"))
    assert (check(), len(api.requests)) == (first, 10)


def test_a_later_judgings_window_does_not_have_a_finished_check_paid_for_again(lf, api, check, no_plots):
    first = check(*JUDGE)
    lf(
        "judge",
        "tides",
        *JUDGE,
        "--judge-context-tokens",
        4_000,
        "--skip-chapter-judging",
        "--skip-final-judging",
    )
    assert (check(*JUDGE), len(api.requests)) == (first, 10)
