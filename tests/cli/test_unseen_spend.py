"""Money that could leave without the budget or the report seeing it, or be spent twice."""

import asyncio
import errno
import json
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from longform.calls import batcher
from longform.store import folder
from tests.support.server import Answer, default_reply, is_judging, verdict
from tests.support.server_faults import Error
from tests.support.shell import SMALL, stored_calls, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
ONE = ("--limit", 1, "--pipeline", "direct")
PRICES = ("--test-price", "3,15", "--judge-price", "3,15")
BATCHED = (*ONE, "--test-price", "0,0", "--batch", "judge", "--judge-model")
BATCH_JUDGES = ["anthropic:claude-sonnet-4-6", "openai:gpt-6.2-sol"]


@pytest.fixture(autouse=True)
def quick_batches(monkeypatch):
    monkeypatch.setattr(batcher, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(batcher, "LEAST_PATIENCE", 0.0)


@pytest.mark.parametrize("fault", ["billed_drop", "billed_504", "billed_hang"])
def test_an_abandoned_call_keeps_its_reservation_across_resumes(lf, api, fault):
    api.reply, api.fault = lambda request: "word " * 2000, lambda request: fault
    flags = (*ONE, *PRICES, "--max-tokens", 2000, "--budget", 0.2, "--request-timeout", 0.5)
    for _ in range(2):
        result = lf.run(*flags, status=3).json
    assert 0.1 < api.bill.total <= result["cost"]["maybe_billed_usd"] <= 0.2
    assert "may have been billed" in lf("report", "writer").out
    assert "already take" in lf.run(*flags, "--dry-run").err


def test_an_abandoned_call_at_an_unknown_price_counts_against_a_later_budget(lf, api):
    api.fault = lambda request: "billed_drop" if request.number == 0 else None
    assert lf.run(*ONE).json["cost"]["maybe_billed_usd"] is None
    assert "budget" in lf.run(*ONE, *PRICES, "--limit", 2, "--budget", 0.45, status=3).err
    assert len(api.requests) == 6


def test_a_gateways_cost_of_nothing_does_not_switch_the_budget_off(lf, api):
    api.reply = lambda request: Answer("word " * 2000, cost=0)
    result = lf.run(*PRICES, "--max-tokens", 2000, "--budget", 0.15, "--skip-chapter-judging", status=3).json
    assert 0 < api.bill.total <= result["cost_usd"] <= 0.15
    assert lf.run(*ONE, "--run-id", "unpriced", status=3).json["cost"]["writer_usd"] is None


def test_the_users_price_wins_and_a_higher_bill_is_still_counted(lf, api):
    api.reply = lambda request: Answer(default_reply(request), cost=1.0)
    done = lf.run(*ONE, "--test-price", "0,0", "--judge-price", "0,0")
    assert (done.json["cost_usd"], done.json["cost"]["maybe_billed_usd"]) == (0, 2)
    assert "--test-price" in done.err


def test_a_reply_whose_counts_were_lost_keeps_its_reservation(lf, api):
    api.reply = lambda r: Answer(default_reply(r), usage=r.number != 1)
    assert lf.run(*ONE, *PRICES, "--skip-chapter-judging").json["cost"]["maybe_billed_usd"] > 0.2
    api.reply = lambda r: Answer(default_reply(r), usage=False)  # A server that never gives any.
    assert lf.run(*ONE, *PRICES, "--run-id", "never").json["cost"]["maybe_billed_usd"] == 0


def test_calls_that_pass_their_ceiling_together_raise_it_once(lf, api):
    api.delay = 0.05
    api.reply = lambda r: None if is_judging(r) else Answer("Some words.", reasoning="Hmm. " * 4000)
    lf.run(
        "--pipeline", "direct", "--limit", 8, "--threads", 8, *PRICES, "--max-tokens", 100, "--budget", 100
    )


class TestNotRepeated:
    @pytest.mark.parametrize(
        "spoil", [lambda r: Answer(verdict(r), stop="length"), lambda r: "<think>On and on"]
    )
    def test_a_verdict_with_no_room_waits_for_more_room(self, lf, api, spoil):
        api.reply = lambda r: spoil(r) if is_judging(r) and r.max_tokens == 8000 else None
        for _ in range(2):
            assert "--judge-max-tokens" in lf.run(*ONE, status=3).err
        assert (api.calls["judge"], lf.run(*ONE, "--dry-run").json["calls"]) == (3, 0)
        lf.run(*ONE, "--retry-failed", status=3)
        lf.run(*ONE, "--judge-max-tokens", 9000)
        assert api.calls["judge"] == 9

    def test_an_unreadable_verdict_gets_one_more_try_on_a_resume(self, lf, api):
        api.reply = lambda request: "Lovely." if is_judging(request) else None
        for _ in range(2):
            lf.run(*ONE, status=3)
        assert api.calls["judge"] == 3 * (3 + 1)

    def test_reasoning_that_never_closes_is_bought_once(self, lf, api):
        api.reply = lambda request: "<think>On and on"
        assert "--reasoning-effort" in lf.run(*ONE, status=3).err
        assert len(api.requests) == 1


class TestBatches:
    def test_a_server_with_no_batch_api_is_found_before_the_writing(self, lf, api):
        api.batches.enabled = False
        assert "no batch API" in lf.run("--batch", "judge", status=2).err
        assert not api.requests

    def test_only_a_known_batch_api_is_trusted_to_halve_the_price(self, lf, api):
        flags = (*ONE, *PRICES, "--no-cache")
        plain, batched = (lf.run(*flags, "--dry-run", *more).json for more in ((), ("--batch", "judge")))
        assert batched["cost_usd"] == plain["cost_usd"]
        cost = lf.run(*flags, "--batch", "judge").json["cost"]
        assert cost["maybe_billed_usd"] == pytest.approx(cost["judge_usd"])

    def test_a_batch_past_the_queues_limit_is_split(self, lf, api):
        api.batches.queue_limit = 9000
        done = lf.run(*BATCHED, "openai:gpt-6.2-sol", "--limit", 3, "--max-retries", 0)
        assert [bool(batch.failure) for batch in api.batches.submitted].count(True) == 1
        assert api.calls["gpt-6.2-sol"] == 9 and "smaller batches" in done.err

    @pytest.mark.parametrize("judge", BATCH_JUDGES)
    def test_a_lost_answer_and_a_list_that_lags_buy_no_second_batch(self, lf, api, judge):
        api.batches.submit_fault, api.batches.list_lag = lambda batch: "drop", 3
        assert "not sent again" in lf.run(*BATCHED, judge, "--max-retries", 1, status=1).err
        lf.run(*BATCHED, judge)
        assert len(api.batches.submitted) == 1

    @pytest.mark.parametrize("judge", BATCH_JUDGES)
    @pytest.mark.parametrize("status", [500, 503])
    def test_one_taken_despite_a_server_error_is_looked_for_at_each_retry(self, lf, api, judge, status):
        def take_and_fail(batch):
            batch.unlisted = 3
            api.batches.submitted.append(batch)
            return Error(status, "Oops.")

        api.batches.submit_fault = take_and_fail
        assert lf.run(*BATCHED, judge, "--max-retries", 3).json["stories"]["scored"] == 1
        assert len(api.batches.submitted) == 1

    def test_a_batch_that_never_arrived_is_sent_again_in_time(self, lf, api, monkeypatch):
        faults = ["vanish"]
        api.batches.submit_fault = lambda batch: faults.pop() if faults else None
        lf.run(*BATCHED, BATCH_JUDGES[0], "--max-retries", 1, status=1)
        monkeypatch.setattr(batcher, "LISTED_WITHIN", 0.0)
        assert lf.run(*BATCHED, BATCH_JUDGES[0]).json["cost"]["maybe_billed_usd"] == 0

    @pytest.fixture
    def left_open(self, lf, api):
        api.batches.submit_fault, api.batches.list_lag = lambda batch: "drop", 1
        lf.run(*BATCHED, BATCH_JUDGES[0], "--max-retries", 0, status=1)
        return next(Path("runs/writer/batches").glob("*.json"))

    def test_another_judges_open_batch_counts_against_the_budget(self, lf, api, left_open):
        assert lf.report("writer")["cost"]["maybe_billed_usd"] > 0.2
        done = lf(
            "judge", "writer", "--judge-model", "other", "--judge-price", "3,15", "--budget", 0.3, status=3
        )
        assert "budget is spent" in done.err and not api.calls["other"]

    def test_one_that_the_user_sends_again_may_have_been_billed(self, lf, api, left_open):
        api.batches.submit_fault, api.batches.list_lag, api.batches.submitted[0].unlisted = (
            lambda b: None,
            0,
            99,
        )
        assert lf.run(*BATCHED, BATCH_JUDGES[0], "--retry-failed").json["cost"]["maybe_billed_usd"] > 0.2

    def test_a_verdict_that_the_window_cut_is_an_overflow_and_is_bought_once(self, lf, api):
        api.reply = lambda r: (
            Answer(verdict(r), stop="model_context_window_exceeded") if is_judging(r) else None
        )
        for _ in range(2):
            assert lf.run(*BATCHED, BATCH_JUDGES[0], status=3).json["failures"][0]["kind"] == "overflow"
        assert len(api.batches.submitted) == 1

    @pytest.mark.parametrize("copies", [1, 2])
    def test_a_truncated_record_buys_no_second_batch(self, lf, api, left_open, copies):
        for path in sorted(left_open.parent.iterdir())[:copies]:
            path.write_bytes(path.read_bytes()[:200])
        done = lf.run(*BATCHED, BATCH_JUDGES[0], status=copies - 1)
        assert len(api.batches.submitted) == 1
        assert copies == 1 or left_open.name in done.err

    def test_a_broken_item_is_counted(self, lf, api):
        api.reply = lambda r: Answer(verdict(r), stop="error") if r.number == 2 else None
        assert lf.run(*BATCHED, BATCH_JUDGES[0]).json["cost"]["judge_usd"] == pytest.approx(
            api.bill.by_model["claude-sonnet-4-6"]
        )


@pytest.mark.parametrize("ignored", [False, True])
def test_a_closed_terminal_loses_no_call(lf, api, ignored):
    release = []

    async def hold(request):
        while not release:
            await asyncio.sleep(0.01)

    api.delay = hold
    command = [sys.executable, "-m", "longform", "run", "--test-model", "writer", "--judge-model", "judge"]
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN if ignored else signal.SIG_DFL)
    with subprocess.Popen(
        [*command, *map(str, SMALL)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        signal.signal(signal.SIGHUP, before)
        wait_until(lambda: len(api.requests) == 2)
        process.send_signal(signal.SIGHUP)
        assert ignored or any(b"Saving the calls" in line for line in process.stderr)
        process.stderr.close()
        process.send_signal(signal.SIGHUP)
        release.append(True)
        assert process.wait() == (0 if ignored else 130)
    assert len(stored_calls()) == len(api.requests) == (20 if ignored else 2)


def test_rescued_replies_are_taken_back_unasked(lf, api, monkeypatch, tmp_path):
    write = folder.write_atomic

    def no_room_for_calls(path, data):
        if "calls" in path.parts:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, data)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(folder, "write_atomic", no_room_for_calls)
        lf.run(*ONE, status=1)
    lf.run(*ONE)
    assert len(api.requests) == len(stored_calls()) == 5
    assert not list(tmp_path.glob("longform-rescued-*"))


def test_a_renamed_run_is_pointed_out_before_it_is_paid_for_again(lf, api):
    lf.run(*ONE)
    lf.run(*ONE, "--run-id", "kept")
    Path("runs/writer").rename("runs/old_writer")
    assert "old_writer looks like this run" in lf.run(*ONE, "--dry-run").err
    assert "looks like" not in lf.run(*ONE, "--temperature", 1, "--dry-run").err
    assert "looks like" not in lf.run(*ONE, "--run-id", "new", "--dry-run").err
    assert "old_writer looks like this run" in lf.run(*ONE).err


@pytest.mark.parametrize(
    "mark", [" (conflicted copy 2026-12-01)", ".sync-conflict-20261201-101500-ABCDEFG", " 2"]
)
def test_a_sync_tools_copies_change_nothing(lf, api, mark):
    clean, listed = lf.run(*ONE, *PRICES).json, lf("list").out
    originals = list(Path("runs").rglob("*.json"))
    for path in originals:
        shutil.copy(path, path.with_stem(path.stem + mark))
    assert (lf.report("writer"), lf("list").out) == (clean, listed)
    for path in originals:
        if path.name != "run.json" or "conflict" in mark:
            path.unlink()
    assert (lf.run(*ONE, *PRICES).json, lf("list").out, len(api.requests)) == (clean, listed, 5)


def test_one_damaged_run_leaves_the_others_listed(lf, api):
    lf.run(*ONE)
    for name, pattern, field in ("a", "run.json", "pipeline"), ("b", "judgings/*", "rubric"):
        (path,) = shutil.copytree(Path("runs/writer"), Path("runs", name)).glob(pattern)
        path.write_text(json.dumps(json.loads(path.read_text()) | {field: {"name": "x"}}))
    done = lf("list", "--format", "json")
    assert [run["run"] for run in done.json] == ["writer"]
    assert "runs/a is damaged" in done.err and "runs/b is damaged" in done.err
