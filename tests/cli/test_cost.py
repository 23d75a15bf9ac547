from collections import Counter
from pathlib import Path

import pytest

from tests.support.server import Error, is_judging
from tests.support.shell import SMALL, stored_calls, wait_until
from tests.support.sizes import median_reply

pytestmark = pytest.mark.usefixtures("no_plots")
SONNET = "anthropic:claude-sonnet-4-6"
PAID = ("run", "--test-model", SONNET, "--format", "json")
RUN = "claude-sonnet-4-6"


def test_the_reported_cost_is_the_bill_and_the_dry_run_foresaw_it(lf, api):
    api.reply = median_reply
    forecast = lf(*PAID, "--limit", 2, "--dry-run").json
    assert not api.requests
    assert not Path("runs").exists()

    result = lf(*PAID, "--limit", 2).json
    assert forecast["calls"] == len(api.requests) == 44
    assert result["cost_usd"] == pytest.approx(api.bill.total)
    assert forecast["cost_usd"] == pytest.approx(api.bill.total, rel=0.2)
    assert forecast["uncached_cost_usd"] == pytest.approx(api.bill.uncached, rel=0.2)
    assert api.bill.total < 0.7 * api.bill.uncached
    assert lf(*PAID, "--limit", 2, "--dry-run").json["calls"] == 0
    assert lf(*PAID, "--limit", 3, "--dry-run").json["calls"] == 22


def test_no_cache_sends_no_marks_and_changes_no_key(lf, api):
    lf(*PAID, *SMALL, "--no-cache")
    assert not any("cache_control" in str(request.body) for request in api.requests)
    lf(*PAID, *SMALL)
    assert len(api.requests) == 20


def test_an_unknown_price_is_unknown_and_a_budget_needs_one(lf, api):
    assert lf.run("--dry-run").json["cost_usd"] is None
    assert "--judge-price" in lf.run("--budget", 5, status=2).err
    assert not api.requests
    assert lf.run("--limit", 1).json["cost_usd"] is None
    assert "unknown" in lf("report", "writer").out
    # What was bought at an unknown price still counts against a later budget.
    prices = ("--test-price", "1000,0", "--judge-price", "0,0")
    assert "budget" in lf.run(*prices, "--budget", 5, status=3).err
    assert len(api.requests) == 10


def test_a_budget_holds_across_resumes_and_finishes_stories_first(lf, api):
    api.reply = median_reply
    for cap, finished in ((1.5, 1), (1.5, 1), (2.7, 3)):
        done = lf(*PAID, "--threads", 12, "--budget", cap, status=3)
        assert "Raise --budget" in done.err
        assert api.bill.total <= cap
        assert done.json["stories"]["scored"] >= finished
        begun = {call["key"]["story"] for call in stored_calls(RUN)}
        assert len(begun) <= done.json["stories"]["scored"] + 1
    assert max(Counter(request.text for request in api.requests).values()) == 1


def test_a_budget_holds_when_every_reply_runs_to_the_limit(lf, api):
    api.reply = lambda request: "word " * 20_000
    lf(*PAID, "--threads", 12, "--max-tokens", 4000, "--chapter-words", 10, "--budget", 1, status=3)
    assert 0.5 < api.bill.total <= 1


@pytest.mark.slow
@pytest.mark.parametrize("model", [SONNET, "openai:gpt-4.1"])
class TestBatches:
    def flags(self, model, batch="judge"):
        return ("--test-model", model, "--judge-model", model, "--batch", batch, "--run-id", "b")

    def test_the_judge_goes_in_one_batch_at_half_price(self, lf, api, model):
        api.bill.minimum = 10**9  # Nothing is cached.
        batched = lf.run(*self.flags(model)).json
        assert [len(batch.items) for batch in api.batches.submitted] == [6]
        direct = lf.run("--test-model", model, "--judge-model", model).json
        assert batched["score"] == direct["score"]
        assert batched["cost"]["judge_usd"] == pytest.approx(direct["cost"]["judge_usd"] / 2)

    def test_all_takes_one_round_a_turn_and_says_so(self, lf, api, model):
        done = lf.run(*self.flags(model, "all"), "--pipeline", "direct")
        assert "one round for each of the 2 turns" in done.err
        assert [len(batch.items) for batch in api.batches.submitted] == [2, 2, 6]

    def test_expired_and_failed_items_are_asked_again(self, lf, api, model):
        faults = ["expired", "500"]
        api.fault = lambda request: faults.pop() if is_judging(request) and faults else None
        assert lf.run(*self.flags(model)).json["stories"]["scored"] == 2
        assert [len(batch.items) for batch in api.batches.submitted] == [6, 2]

    def test_a_lost_answer_to_a_submission_does_not_submit_twice(self, lf, api, model):
        api.batches.submit_fault = lambda batch: "drop"
        assert lf.run(*self.flags(model)).json["stories"]["scored"] == 2
        assert len(api.batches.submitted) == 1

    def test_a_refused_submission_is_tried_again(self, lf, api, model):
        faults = [Error(500, "Oops."), Error(429, "Slow down.")]
        api.batches.submit_fault = lambda batch: faults.pop() if faults else None
        assert lf.run(*self.flags(model)).json["stories"]["scored"] == 2
        assert len(api.requests) == 20

    @pytest.mark.parametrize("answered", [True, False])
    def test_a_killed_process_collects_its_batch_later(self, lf, api, model, answered):
        api.batches.hold()
        api.batches.submit_fault = lambda batch: None if answered else "hang"
        process = lf.start("run", *SMALL, *self.flags(model))
        wait_until(lambda: api.batches.submitted)
        if answered:
            assert any("Submitted" in line for line in process.stderr)
        process.kill()
        process.wait()

        api.batches.release()
        without_the_flag = ("--test-model", model, "--judge-model", model, "--run-id", "b")
        assert lf.run(*without_the_flag).json["stories"]["scored"] == 2
        assert (len(api.batches.submitted), len(api.requests)) == (1, 20)


def test_a_batch_under_a_budget_stays_within_it(lf, api):
    api.reply = median_reply
    done = lf(*PAID, "--chapters", 2, "--batch", "judge", "--budget", 0.8, status=3)
    assert api.bill.total <= 0.8
    assert done.json["stories"]["scored"] >= 2


def test_a_provider_without_batches_is_refused_before_any_call(lf, api):
    assert "batch API" in lf.run("--judge-model", "openrouter:a/b", "--batch", "judge", status=2).err
    assert not api.requests


def test_a_forecast_that_does_not_fit_the_window_loses_no_call(lf, api):
    # The forecast's usual plan is too long for this window, and the real one is not.
    api.reply = lambda request: None if is_judging(request) else "A few words."
    flags = ("--test-model", SONNET, "--judge-model", SONNET, "--budget", 50, "--context-tokens", 1500)
    assert lf.run(*flags).json["stories"]["scored"] == 2
