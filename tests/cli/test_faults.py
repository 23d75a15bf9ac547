import asyncio
import errno
import random
import shutil
import signal
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from longform.calls.job import Job
from longform.store import folder
from tests.support.server import PASSING, Answer, Error, at_random, is_judging
from tests.support.shell import SMALL, stored_calls, wait_until

pytestmark = pytest.mark.usefixtures("no_plots")
COMMAND = ("run", "--test-model", "writer", "--judge-model", "judge", "--format", "json")


@pytest.mark.slow
def test_with_a_fifth_of_calls_failing_a_default_run_scores_as_a_clean_one(lf, api):
    clean = lf(*COMMAND, "--run-id", "clean").json
    api.fault = at_random(0.2)
    faulty = lf(*COMMAND, "--request-timeout", 2, "--threads", 12).json
    assert {request.fault for request in api.requests} >= set(PASSING) - {"502", "503"}
    assert faulty["stories"]["scored"] == 12
    assert (faulty["score"], faulty["ci"], faulty["slop"]) == (clean["score"], clean["ci"], clean["slop"])


def test_each_passing_fault_is_survived_by_both_roles(lf, api):
    faults = {model: [name for name in PASSING if name != "stall"] for model in ("writer", "judge")}
    tries = Counter()

    def fault(request):
        tries[request.text] += 1
        return faults[request.model].pop() if faults[request.model] and tries[request.text] <= 3 else None

    api.fault = fault
    assert lf.run().json["stories"]["scored"] == 2
    assert faults == {"writer": [], "judge": []}


def test_a_reply_that_broke_off_is_kept_with_its_cost_and_never_used(lf, api):
    api.fault = lambda request: "early_end" if request.number == 0 else None
    result = lf.run("--limit", 1, "--test-price", "1,1", "--judge-price", "1,1").json
    broken, whole = stored_calls()[3:5]
    assert (broken["key"], broken["failure"]["kind"]) == (whole["key"], "transient")
    assert broken["cost_usd"] > 0
    assert api.requests[2].messages[1]["content"] == whole["reply"]["text"] != broken["reply"]["text"]
    assert result["cost_usd"] == pytest.approx(sum(call["cost_usd"] for call in stored_calls()))


def test_retries_are_bounded_and_honour_retry_after(lf, api, monkeypatch):
    waits = []

    async def sleep(self, seconds):
        waits.append(seconds)

    monkeypatch.setattr(Job, "sleep", sleep)
    api.fault, api.retry_after = lambda request: "429", 30
    result = lf.run("--limit", 1, "--max-retries", 3, status=3).json
    assert len(api.requests) == 4
    assert len(set(waits)) == 3
    assert all(30 <= wait <= 36 for wait in waits)
    assert result["failures"][0]["kind"] == "throttled"


def test_a_wait_of_days_stops_the_run_instead(lf, api):
    api.fault, api.retry_after = lambda request: "429", 200_000
    assert "200,000 seconds" in lf.run("--limit", 1, status=1).err


@pytest.mark.parametrize(
    ("fault", "cause"), [("401", "TEST_API_KEY"), ("quota", "quota"), ("unknown_model", "know")]
)
def test_a_writer_that_cannot_work_stops_the_run(lf, api, fault, cause):
    api.fault = lambda request: fault
    assert cause in lf(*COMMAND, status=1).err
    assert len(api.requests) <= 4


def test_a_wrong_judge_key_is_found_during_the_first_turn(lf, api, monkeypatch):
    api.key = "right"
    monkeypatch.setenv("TEST_API_KEY", "right")
    monkeypatch.setenv("JUDGE_API_KEY", "wrong")
    assert "JUDGE_API_KEY" in lf(*COMMAND, status=1).err
    assert len(api.requests) <= 4


def test_a_judge_out_of_quota_stops_the_run_at_its_first_call(lf, api):
    api.fault = lambda request: "quota" if is_judging(request) else None
    api.delay = 0.03
    done = lf(*COMMAND, "--iterations", 10, "--threads", 100, status=1)
    assert "quota" in done.err
    assert len({request.messages[0]["content"] for request in api.requests_for("writer")}) == 12
    assert api.calls["writer"] < 12 * 13


def test_a_server_that_is_not_there_is_named(lf):
    done = lf.run("--test-url", "http://127.0.0.1:9", "--judge-url", "http://127.0.0.1:9", status=1)
    assert "Cannot reach 127.0.0.1:9" in done.err


def test_a_rejected_setting_is_dropped_once_recorded_and_reported(lf, api):
    api.refuses = ("min_p",)
    done = lf.run("--threads", 1)
    assert sum("min_p" in request.body for request in api.requests) == 1
    assert done.err.count("min_p") == 1
    replies = [call["reply"] for call in stored_calls() if call["role"] == "writer"]
    assert all(reply["dropped"] == ["min_p"] and "min_p" not in reply["sent"] for reply in replies)


def test_a_throttled_run_backs_off_and_finishes(lf, api):
    api.delay = 0.02
    api.fault = lambda request: "429" if api.in_flight[request.model] > 2 else None
    assert lf.run("--limit", 8, "--threads", 8, "--pipeline", "direct").json["stories"]["scored"] == 8
    assert 0 < sum(request.fault == "429" for request in api.requests) < 40


def test_an_overflow_names_the_cure_and_the_cure_reuses_what_was_written(lf, api):
    flags = (
        "--limit",
        1,
        "--chapters",
        4,
        "--chapter-words",
        800,
        "--skip-chapter-judging",
        "--skip-final-judging",
    )
    api.reply = lambda request: f"reply-{request.number} " + "word " * 800
    api.window = 7000
    done = lf.run(*flags, status=3)
    assert done.json["failures"][0]["kind"] == "overflow"
    assert "--context-tokens" in done.err
    written, asked = sum(bool(r.answer) for r in api.requests), len(api.requests)

    done = lf.run(*flags, "--context-tokens", 7000)
    assert len(api.requests) - asked == 9 - written
    assert any("--context-tokens" in note for note in done.json["notes"])
    last, previous = api.requests[-1], api.requests[-2]
    premise = lf("show", "writer", done.json["story_results"][0]["story"], "--format", "json").json[
        "premise_text"
    ]
    assert all(text in last.text for text in (premise, "reply-4 ", previous.answer.text.strip()))
    assert "reply-1 " not in last.text


def test_silent_truncation_is_a_failure_and_not_a_story(lf, api):
    api.reply = lambda request: None if is_judging(request) else "word " * 800
    api.window, api.on_overflow = 4500, "truncate"
    done = lf.run("--limit", 1, status=3)
    assert done.json["failures"][0]["kind"] == "truncated"
    assert "OLLAMA_CONTEXT_LENGTH" in done.err
    api.window = None
    assert lf.run("--limit", 1).json["stories"]["scored"] == 1


def test_a_small_window_is_warned_of_beforehand(lf, api):
    api.fault = lambda request: Error(401, "No.")
    error = lf("run", "--test-model", "openai:gpt-4", "--judge-model", "judge", status=1).err
    assert "--context-tokens 8192" in error


def test_a_full_disk_loses_nothing(lf, api, monkeypatch, tmp_path):
    write, room = folder.write_atomic, iter(range(6))

    def write_until_full(path, data):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, data)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(folder, "write_atomic", write_until_full)
        assert "No space left" in lf.run(status=1).err
    assert len(stored_calls()) == 4
    shutil.copytree(next(tmp_path.glob("longform-rescued-*")), "runs/writer", dirs_exist_ok=True)
    lf.run()
    assert len(api.requests) == 20


@pytest.mark.slow
def test_ctrl_c_saves_the_calls_in_flight_and_starts_no_more(lf, api):
    release = []

    async def hold(request):
        while len(request.messages) == 3 and not release:
            await asyncio.sleep(0.01)

    api.delay = hold
    process = lf.start(*COMMAND, *SMALL)
    wait_until(lambda: len(api.requests) == 4)
    process.send_signal(signal.SIGINT)
    assert any("Ctrl-C again" in line for line in process.stderr)
    release.append(True)
    assert "same command" in process.stderr.read()
    assert process.wait() == 130
    assert len(api.requests) == len(stored_calls()) == 4


@pytest.mark.slow
def test_a_second_ctrl_c_leaves_without_waiting(lf, api):
    api.fault = lambda request: "hang"
    process = lf.start(*COMMAND, *SMALL)
    wait_until(lambda: len(api.requests) == 2)
    process.send_signal(signal.SIGINT)
    assert any("Ctrl-C again" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert "same command" in process.stderr.read()
    assert process.wait() == 130


@pytest.mark.slow
def test_a_run_killed_at_random_points_ends_like_an_uninterrupted_one(lf, api):
    size = ("--limit", 4, "--chapters", 3, "--threads", 3)
    size += ("--judge-url", f"{api.url}/v1")  # Each start then loads one SDK, and not two.
    clean = lf(*COMMAND, *size, "--run-id", "clean").json
    api.requests.clear()
    dice, kills = random.Random(5), 0
    api.delay = lambda request: 0.02
    while True:
        process, goal = lf.start(*COMMAND, *size), len(api.requests) + dice.randint(3, 14)
        wait_until(lambda: len(api.requests) >= goal or process.poll() is not None)  # noqa: B023
        if process.poll() is not None:
            break
        process.kill()
        process.wait()
        kills += 1
    assert (process.returncode, kills >= 4) == (0, True)
    result = lf.report("writer")
    assert {k: result[k] for k in ("score", "chapters", "story_results")} == {
        k: clean[k] for k in ("score", "chapters", "story_results")
    }
    assert len(stored_calls()) == 4 * 12
    assert len(api.requests) <= 4 * 12 + kills * 2 * 3
    assert not Path("runs/writer/damaged").exists()


def test_a_judge_that_silently_truncates_gives_no_score(lf, api):
    lf.run("--limit", 1, "--chapter-words", 2000, "--skip-final-judging", "--judge-model", "openai:judge")
    api.window, api.on_overflow = 3000, "truncate"
    result = lf("judge", "writer", "--format", "json", status=3).json
    assert (result["score"], result["failures"][0]["kind"]) == (None, "truncated")


def test_premises_that_are_always_rejected_do_not_stop_a_resume(lf, api):
    Path("mine.txt").write_text(
        "".join(f"A {'doomed' if n < 5 else 'good'} premise, {n}.\n" for n in range(7))
    )
    api.fault = lambda request: "moderation" if "doomed" in request.text else None
    flags = ("--prompts", "mine.txt", "--limit", 7, "--pipeline", "direct", "--chapters", 1)
    assert lf.run(*flags, status=3).json["stories"]["scored"] == 2
    assert lf.run(*flags, "--iterations", 2, status=3).json["stories"]["scored"] == 4


def test_a_judge_that_never_answers_stops_the_writing(lf, api):
    api.fault = lambda request: "500" if is_judging(request) else None
    done = lf(*COMMAND, "--iterations", 3, "--max-retries", 1, status=1)
    assert "has answered nothing" in done.err
    assert api.calls["writer"] < 12 * 13


def test_a_judge_that_is_not_there_is_found_during_the_first_turn(lf, api):
    assert "Cannot reach" in lf(*COMMAND, "--judge-url", "http://127.0.0.1:9", status=1).err
    assert len(api.requests) <= 4


def test_another_model_behind_the_same_name_is_warned_of_at_once(lf, api):
    lf.run("--limit", 1)
    api.reply = lambda request: None if is_judging(request) else Answer("Some words.", model="swapped")
    assert "both writer and swapped" in lf.run().err


def test_stories_that_a_command_will_not_write_are_pointed_out(lf, api):
    lf.run("--pipeline", "direct")
    assert "--limit 2 --iterations 2" in lf.run("--pipeline", "direct", "--limit", 1, "--iterations", 2).err


@pytest.mark.slow
def test_a_closed_stderr_loses_nothing(lf, api):
    api.refuses = ("min_p",)
    process = lf.start(*COMMAND, *SMALL)
    process.stderr.close()
    assert process.wait() == 0
    assert len(stored_calls()) == 20
    lf.started.remove(process)
    process.stdout.close()
