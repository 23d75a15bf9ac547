"""`longform.score`: what the judge is sent, what is paid for, and what comes back."""

import asyncio
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import longform
from longform.training import score_task
from longform.training.score_options import ScoreKeywords, ScoreOptions
from tests.support.server import Answer, prose, verdict
from tests.support.shell import wait_until

JUDGE = {"judge_model": "judge", "judge_price": "3,15"}
TIGHT = JUDGE | {"judge_max_tokens": 400}


def texts(count, first=0):
    return [prose(60, seed) for seed in range(first, first + count)]


def account(name="default"):
    return json.loads(Path("runs/_scores/budgets", name, "account.json").read_text())


def in_a_process(these, **options):
    code = (
        "import json, sys, longform; texts, options = json.loads(sys.argv[1]);"
        "print(json.dumps([one.model_dump() for one in longform.score(texts, **options)]))"
    )
    command = [sys.executable, "-c", code, json.dumps([these, options])]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_each_text_is_paid_for_once_and_comes_back_in_order(api):
    a, b, c = texts(3)
    api.reply = lambda request: verdict(request, 20 if a in request.prompt else None)
    first = longform.score([a, b, a], **JUDGE)
    assert first[0].score == first[2].score != first[1].score
    assert first[0].analysis.startswith("[Analysis]") and first[0].criteria and not first[0].missing
    assert first[2].cost_usd == 0 < first[0].cost_usd

    again = longform.score(iter([b, c, a]), **JUDGE)
    assert [again[0].score, again[2].score] == [first[1].score, first[0].score]
    assert [bool(one.cost_usd) for one in again] == [False, True, False]
    assert api.calls["judge"] == 3
    assert account() == {"spent": pytest.approx(sum(one.cost_usd for one in first + again)), "held": {}}


def test_the_judge_is_shown_the_prompt_and_no_place_in_a_story(api):
    (text,) = texts(1)
    chat = [
        {"role": "user", "content": [{"type": "text", "text": "Plan it."}]},
        {"role": "assistant", "content": "A ferry sinks."},
    ]
    longform.score([text] * 2, prompts=["A lighthouse.", chat], threads=1, **JUDGE)
    longform.score([text], premise="A lighthouse.", **JUDGE)
    longform.score([text], rubric="reader", **JUDGE)
    plain, talk, reader = (request.prompt for request in api.requests)
    assert "A lighthouse." in plain and "[user]\nPlan it.\n\n[assistant]\nA ferry sinks." in talk
    assert all(text in one and "hapter 1" not in one for one in (plain, talk, reader))


def test_new_weights_cost_nothing_and_a_panel_is_the_mean(api):
    for name, weight in ("a", 1), ("b", 3):
        Path(f"{name}.toml").write_text(
            f'[[criteria]]\nname = "Wit"\nweight = {weight}\n[[criteria]]\nname = "Pace"'
        )
    marks = {"judge": {"Wit": 20, "Pace": 0}, "judge-2": {"Wit": 0, "Pace": 0}}
    api.reply = lambda request: verdict(request, marks[request.model].get)
    assert longform.score(texts(1), rubric="a.toml", **JUDGE)[0].score == 50
    assert longform.score(texts(1), rubric=Path("b.toml"), **JUDGE)[0].score == 75
    (panel,) = longform.score(texts(1), rubric="a.toml", judge_model=["judge", "judge-2"])
    assert (panel.score, panel.cost_usd) == (25, None)
    assert api.calls == {"judge": 1, "judge-2": 1}


def test_a_failed_verdict_is_missing_with_its_reason(api):
    good, garbled, refused = texts(3)
    replies = {garbled: "Lovely.", refused: Answer("", stop="refusal")}
    api.reply = lambda request: next((r for text, r in replies.items() if text in request.prompt), None)
    found = longform.score([good, garbled, refused, " \n"], **JUDGE)
    assert [one.score is None for one in found] == [False, True, True, True]
    assert [one.missing.partition(":")[0] for one in found[1:]] == ["unreadable", "refusal", "empty text"]
    assert found[1].cost_usd > 0 and not found[1].criteria


@pytest.mark.slow
def test_an_unreadable_judge_is_not_paid_for_every_text(api, monkeypatch):
    monkeypatch.setattr(score_task, "LOCKED_AT_ONCE", 10)
    api.reply = lambda request: "Lovely."
    found = longform.score(texts(40), **JUDGE)
    assert all(one.missing.startswith("unreadable:") for one in found)
    assert api.calls["judge"] <= 3 * 20


def test_a_judge_that_cannot_be_used_is_an_error(api):
    api.key = "another"
    with pytest.raises(longform.LongformError, match="cannot go on"):
        longform.score(texts(2), **JUDGE)


def test_scores_that_would_mislead_carry_a_note(api):
    api.reply = lambda request: Answer(
        verdict(request), fields={"model": f"judge-{'ab'[request.number % 2]}"}
    )
    found = longform.score(texts(2), judge_model="openai:judge")
    assert all("not one judge's" in one.notes[0] for one in found)
    (long,) = longform.score([prose(2500)], judge_context_tokens=6000, **JUDGE)
    assert "parts" in long.notes[0]


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ("A text.", {}, r"give \[text\]"),
        (["A text.", None], {}, r"texts\[1\]"),
        (["A text."], {"prompts": ["a", "b"]}, "2 entries for 1"),
        (["A text."], {"prompts": "a"}, "give premise"),
        (["A text."], {"prompts": [3]}, "list of messages"),
        (["A text."], {"premise": ["a"]}, "give prompts"),
        (["A text."], {"premise": "a", "prompts": ["a"]}, "not both"),
        (["A text."], {"judge_modle": "judge"}, "judge_model"),
        (["A text."], {"batch": "judge"}, "batch API"),
        (["A text."], {"rubric": "criteria"}, "by a rubric"),
        (["A text."], {"judge_model": "judge", "budget": 1}, "price"),
    ],
)
def test_bad_input_costs_nothing_and_leaves_nothing(api, given, options, message):
    with pytest.raises(longform.InputError, match=message):
        longform.score(given, **options)
    assert not api.requests and not Path("runs").exists()


def test_the_keywords_are_the_options():
    assert {*ScoreKeywords.__annotations__, "batch"} == {*ScoreOptions.model_fields}


@pytest.mark.slow
def test_the_budget_counts_earlier_calls_and_each_run_id_has_its_own(api):
    longform.score(texts(2), **TIGHT)
    found = longform.score(texts(12), budget=0.06, **TIGHT)
    scored = sum(one.score is not None for one in found)
    assert 2 < scored == api.calls["judge"] < 12 and account()["spent"] <= 0.06
    assert all(one.missing.startswith("budget:") for one in found if one.score is None)
    assert [one.score for one in longform.score(texts(12), budget=0, **TIGHT)] == [one.score for one in found]
    assert longform.score(texts(1, 20), budget=0.06, run_id="other", **TIGHT)[0].score


def test_a_damaged_account_stops_the_paying_and_not_the_reading(api):
    longform.score(texts(1), **JUDGE)
    Path("runs/_scores/budgets/default/account.json").write_text("{")
    assert longform.score(texts(1), **JUDGE)[0].score
    with pytest.raises(longform.LongformError, match="damaged"):
        longform.score(texts(2), **JUDGE)
    assert api.calls["judge"] == 1


@pytest.mark.slow
def test_processes_share_the_budget(api):
    api.delay = 0.1
    shares = texts(30), texts(30, 30)
    process = in_a_process(shares[0], budget=0.2, **TIGHT)
    wait_until(lambda: api.requests)
    found = [one.model_dump() for one in longform.score(shares[1], budget=0.2, **TIGHT)]
    found += json.loads(process.communicate()[0])
    assert 5 < len({request.prompt for request in api.requests}) == api.calls["judge"] < 60
    assert account() == {"spent": pytest.approx(sum(one["cost_usd"] for one in found)), "held": {}}
    assert 0.15 < account()["spent"] <= 0.2


@pytest.mark.slow
def test_a_text_that_another_process_is_paying_for_is_waited_for(api):
    api.delay = 0.5
    process = in_a_process(texts(2), **JUDGE)
    wait_until(lambda: api.requests)
    ours = longform.score(texts(3), **JUDGE)
    theirs = json.loads(process.communicate()[0])
    assert [one.score for one in ours[:2]] == [one["score"] for one in theirs] and api.calls["judge"] == 3


@pytest.mark.slow
def test_a_stuck_process_holds_up_no_other_and_once_killed_its_call_counts(api):
    stuck, other, last = texts(3)
    api.fault = lambda request: "hang" if stuck in request.prompt else None
    process = in_a_process([stuck], **JUDGE)
    try:
        wait_until(lambda: api.requests)
        (paid,) = longform.score([other], **JUDGE)
    finally:
        process.kill()
        process.communicate()
    ((ceiling,),) = account()["held"].values()
    assert longform.score([last], budget=1.5 * ceiling, **JUDGE)[0].missing.startswith("budget:")
    api.fault = lambda request: None
    (again,) = longform.score([stuck], **JUDGE)
    assert account() == {"spent": pytest.approx(paid.cost_usd + ceiling + again.cost_usd), "held": {}}


def test_a_call_reads_only_its_own_texts(api, monkeypatch):
    longform.score(texts(3), **JUDGE)
    old = {path.resolve() for path in Path("runs").rglob("calls/*/*.json")}
    opened, read_bytes = set(), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: opened.add(path.resolve()) or read_bytes(path))
    longform.score(texts(1, 9), budget=5, **JUDGE)
    assert len(old) == 3 and opened and not old & opened


@pytest.mark.slow
def test_it_works_in_a_running_loop_and_awaited_side_by_side(api):
    async def main():
        both = await asyncio.gather(*(longform.ascore(texts(3, first), **JUDGE) for first in (0, 1)))
        return *both, longform.score(texts(4), **JUDGE)

    a, b, blocking = ([one.score for one in found] for found in asyncio.run(main()))
    assert blocking == [*a, b[2]] and all(blocking) and api.calls["judge"] == 4


def test_a_cancelled_call_saves_what_is_in_flight(api):
    cancelled = threading.Event()
    api.delay = lambda request: asyncio.to_thread(lambda: cancelled.wait(5) and 0.05)

    async def main():
        task = asyncio.create_task(longform.ascore(texts(3), threads=1, **JUDGE))
        while not api.requests:
            await asyncio.sleep(0.005)
        task.cancel()
        cancelled.set()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    assert len(list(Path("runs").rglob("calls/*/*.json"))) == api.calls["judge"] == 1
    assert not account()["held"]


@pytest.mark.slow
def test_its_folder_is_no_run(lf, api, no_plots):
    longform.score(texts(1), run_id="run", **JUDGE)
    longform.run("writer", pipeline="direct", limit=1, chapters=1, chapter_words=40, **JUDGE)
    assert "_scores" not in lf("list").out
    assert "writer" in lf("report", *map(str, Path("runs").iterdir())).out
    assert "writer" in lf("report", "runs").out
