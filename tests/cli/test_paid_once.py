"""Calls are neither wasted nor skipped where one command does several kinds of work."""

import shutil
from pathlib import Path

import pytest

from longform.calls.retry import HOPELESS
from tests.methods.stand_in import fenced
from tests.support.every_reply import reply
from tests.support.shell import stored_calls

pytestmark = pytest.mark.usefixtures("no_plots")
DIRECT = ("--pipeline", "direct")


@pytest.fixture(autouse=True)
def readable(api):
    api.reply = lambda request: reply(request, most_words=110)


def test_good_checklists_do_not_keep_an_unreadable_judge_at_work(lf, api):
    lf.run(*DIRECT, "--limit", 6, "--chapters", 8)
    api.reply = lambda request: "Hmm." if fenced(request, "text") else reply(request)
    api.requests.clear()
    ended = lf("judge", "writer", "--method", "checklist", "--threads", 1, status=3)
    assert "asked no more" in ended.err
    assert HOPELESS * 3 <= len(api.requests) - 6 < 6 * 9 * 3


def test_a_failed_checklist_is_named_by_its_premise(lf, api):
    lf.run(*DIRECT, "--limit", 1)
    api.reply = lambda request: "Hmm."
    ended = lf("judge", "writer", "--method", "checklist", status=3)
    assert "failed at premise 1, derive-checklist" in ended.err


def test_a_run_that_was_moved_away_from_its_checklists_can_be_judged_afresh(lf, api):
    lf.run(*DIRECT, "--method", "checklist")
    shutil.copytree("runs/writer", "elsewhere/writer")
    api.requests.clear()
    redo = ("judge", "writer", "--runs-dir", "elsewhere", "--method", "checklist", "--redo-judging")
    assert lf(*redo, "--dry-run", "--format", "json").json["calls"] == 6
    lf(*redo)
    assert len(api.requests) == 6


def test_a_question_that_several_runs_share_gets_one_set_of_tries(lf, api):
    for model in "abc":
        lf.run(*DIRECT, "--test-model", model)
    api.reply = lambda request: "Hmm."
    api.requests.clear()
    ended = lf("judge", "a", "b", "c", "--method", "checklist", status=3)
    assert len(api.requests) == 2 * 3
    assert "Weighing the stored verdicts" not in ended.err


def test_stored_turns_need_no_room_in_the_window(lf, api):
    api.fault = lambda request: "moderation" if request.model == "judge" else None
    lf.run("--limit", 1, status=3)
    api.fault = lambda request: None
    api.requests.clear()
    lf.run("--limit", 1, "--context-tokens", 300)
    assert {request.model for request in api.requests} == {"judge"}


def test_an_audit_is_forecast_from_the_judges_own_reply_sizes(lf, api):
    lf.run(*DIRECT)
    sizes = [call["reply"]["usage"]["output"] for call in stored_calls() if call["role"] == "judge"]
    forecast = lf("audit", "writer", "--sample", 2, "--dry-run", "--format", "json").json
    assert min(sizes) <= forecast["output_tokens"] / forecast["calls"] <= max(sizes)


def test_an_audit_takes_the_first_of_a_runs_panel(lf, api):
    lf.run(*DIRECT, "--judge-model", "first,second")
    api.requests.clear()
    lf("audit", "writer", "--sample", 1)
    assert {request.model for request in api.requests} == {"first"}


def test_a_first_run_that_makes_no_call_claims_no_stored_verdicts(lf, api):
    Path("own.py").write_text("async def write(story):\n    story.add_chapter('The ferry was late.')\n")
    unjudged = "--skip-chapter-judging", "--skip-final-judging"
    ended = lf("run", "--test-model", "app", "--pipeline", "own.py:write", "--limit", 1, *unjudged)
    assert "stored verdicts" not in ended.err and not api.requests
