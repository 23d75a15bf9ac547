"""A pipeline in Python is stored, resumed, budgeted, batched and forecast like any other work."""

import asyncio
import json
import random
import shutil
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

import longform
from longform.calls import batcher
from tests.support.server import Answer
from tests.support.shell import stored_calls, wait_until
from tests.writing.functions import APP, CALLS, run, save, text

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
PRICES = ("--test-price", "3,15", "--judge-price", "3,15")


def test_the_forecast_counts_the_calls_that_are_made_and_a_repeat_makes_none(lf, api):
    flags = ("--pipeline", save(), "--role", "editor=ed", "--role-price", "editor=30,150", *PRICES)
    forecast = lf.run(*flags, "--dry-run").json
    assert not api.requests and not Path("runs").exists()
    assert "estimate" in forecast["notes"][0]

    result = lf.run(*flags).json
    assert api.calls == {"writer": 10, "ed": 4, "judge": 6}
    assert {one["model"]: one["calls"] for one in forecast["roles"]} == api.calls
    assert [one["role"] for one in forecast["roles"]] == ["writer", "editor", "judge"]
    assert (result["pipeline"], result["stories"]["scored"]) == ("app:write", 2)
    by_role = {one["role"]: one for one in result["cost"]["by_role"]}
    assert [(one["model"], one["calls"]) for one in by_role.values()] == [("writer", 10), ("ed", 4)]
    usages = [call["reply"]["usage"] for call in stored_calls() if call["model"]["name"] == "ed"]
    assert by_role["editor"]["cost_usd"] == pytest.approx(
        sum(30 * u["input"] + 150 * u["output"] for u in usages) / 1e6
    )
    assert sum(one["cost_usd"] for one in by_role.values()) == pytest.approx(result["cost"]["writer_usd"])
    assert not any("more than one writer" in note or "its own" in note for note in result["notes"])

    assert lf.run(*flags).json == result
    assert lf.run(*flags, "--dry-run").json["calls"] == 0
    assert len(api.requests) == 20


def test_a_chapter_is_judged_with_the_plan_while_the_next_is_written(api):
    async def write(story):
        story.set_plan("A plan about tides.", "Odile is wary.")
        story.add_chapter(text(story, 1))
        await asyncio.to_thread(wait_until, lambda: api.calls["judge"], 10)
        story.add_chapter(text(story, 2))

    assert run(write).stories.scored == 1
    assert "A plan about tides." in api.requests[0].text and "Odile is wary." in api.requests[0].text


def test_stored_stories_are_read_without_the_code(lf, api):
    result = lf.run("--pipeline", spec := save()).json
    save("raise SystemExit('this file must not be run')")
    assert lf.report("writer")["score"] == result["score"]
    assert lf("judge", "writer", "--judge-model", "other-judge", "--format", "json").json["score"]
    assert lf.run("--pipeline", spec, "--skip-generation").json["stories"]["scored"] == 2
    chapter = next(r.answer.text for r in api.requests if r.prompt.startswith("Write 40"))
    assert chapter[:50] in lf("export", "writer", "--format", "markdown").out
    for command in ("show", "writer", "1"), ("explain", "writer"), ("report", "writer", "--format", "html"):
        lf(*command)
    assert api.calls["writer"] == 2 * CALLS


def test_exported_stories_are_imported_word_for_word(lf, api):
    lf.run("--pipeline", save())
    lf("export", "writer", "--output", "stories.jsonl")
    lf("import", "stories.jsonl")
    lf("judge", "stories", "--judge-model", "judge")
    asked = [request.text for request in api.requests_for("judge")]
    # An export has no plan, so only the prompts for the whole stories are the same.
    assert (len(asked), len(set(asked[:6]) & set(asked[6:]))) == (12, 2)


def test_its_stories_can_be_branched(lf, api):
    lf.run("--pipeline", save())
    lf("branch", "writer", "--test-model", "second", "--chapter", 2, "--samples", 1)
    assert api.calls["second"] == 2


def test_an_app_of_ones_own_is_called_once_for_each_story_and_never_by_a_forecast(lf, api, monkeypatch):
    monkeypatch.delenv("TEST_API_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    spec = save("""
        import time

        class App:
            def ask(self, premise):
                time.sleep(0.01)
                with open("log.txt", "a") as log:
                    print("called", file=log)
                print("noise on stdout")
                return [f"Part {n}, at {time.time()}. {premise}" for n in (1, 2)]

        async def write(story):
            for chapter in App().ask(story.premise):
                story.add_chapter(chapter)
    """)
    flags = ("--pipeline", spec, "--budget", 5, "--judge-price", "3,15")
    forecast = lf.run(*flags, "--dry-run").json
    assert (forecast["calls"], Path("log.txt").exists()) == (6, False)
    assert "app of its own" in forecast["notes"][0]
    result = lf.run(*flags).json
    assert lf.run(*flags).json == result
    assert Path("log.txt").read_text().split() == ["called"] * 2
    assert (result["stories"]["scored"], result["cost"]["writer_usd"]) == (2, None)
    assert any("app of its own" in note for note in result["notes"])
    assert api.calls == {"judge": 6}


def test_a_command_that_pays_runs_the_function_once_and_never_on_filler(api):
    plans, drafts = {}, []

    async def write(story):
        if story.id not in plans:
            plans[story.id] = await story.ask("plan", f"Plan {story.premise}")
        drafts.append(story.id)
        story.add_chapter(text(story, 1))

    result = run(write, chapters=1, limit=2, budget=5, test_price="1,1", judge_price="1,1")
    assert (sorted(drafts), api.calls["writer"]) == (["1.1", "2.1"], 2)
    assert any("app of its own" in note for note in result.notes)
    assert result.writing.cost_per_story_usd is None


def test_an_exit_in_a_task_of_the_functions_fails_the_story_and_no_other(api):
    async def write(story):
        if story.id == "1.1":
            await asyncio.gather(asyncio.to_thread(sys.exit, "MY_KEY is not set"))
        story.add_chapter(text(story, 1))

    result = run(write, chapters=1, limit=2)
    assert result.stories.scored == 1 and "SystemExit: MY_KEY is not set" in result.failures[0].example


def test_a_step_cannot_be_kept_twice(api):
    async def write(story):
        for n in 1, 2:
            story.add_chapter(await story.keep("chapter", lambda n=n: text(story, n)))

    assert "'chapter' twice" in run(write).failures[0].example


def test_the_forecast_of_a_story_that_is_begun_leaves_out_its_stored_calls(lf, api):
    api.reply = lambda ask: Answer("", stop="refusal") if ask.prompt.startswith("Write 40") else None
    lf.run("--pipeline", save(), status=3)
    api.reply, before = lambda request: None, len(api.requests)
    forecast = lf.run("--pipeline", save(), "--dry-run").json
    lf.run("--pipeline", save())
    assert forecast["calls"] == len(api.requests) - before == 14


def test_an_app_that_blocks_stalls_no_call(api):
    async def write(story):
        story.add_chapter(text(story, 1))
        wait_until(lambda: any(call["reply"] for call in stored_calls()), 10)
        story.add_chapter(text(story, 2))

    assert run(write).stories.scored == 1


def test_what_is_kept_is_made_once_though_the_story_is_resumed(api):
    made, broken = [], [True]

    async def write(story):
        plan = await story.keep("plan", lambda: made.append(1) or {"theme": random.random()})
        story.add_chapter(await story.ask("one", f"Write 40 words on {plan['theme']}."))
        assert not broken
        story.add_chapter(text(story, 2))

    assert run(write, budget=5, test_price="1,1", judge_price="1,1").stories.writer_failed == 1
    broken.clear()
    assert run(write).stories.scored == 1
    assert (len(made), api.calls) == (1, {"writer": 1, "judge": 3})


def test_a_chapter_that_comes_out_differently_is_said_and_the_earlier_text_is_kept(api, caplog):
    texts = ["The first try.", "The second try."]

    async def write(story):
        story.add_chapter(texts.pop(0))
        assert not texts
        story.add_chapter(text(story, 2))

    run(write)
    assert run(write).stories.scored == 1
    assert "chapter 1 came out differently" in caplog.text
    kept = {json.loads(path.read_text())["text"] for path in Path("runs").glob("*/written/*/chapter-1-*")}
    assert kept == {"The first try.", "The second try."}


def test_an_exception_fails_its_story_alone_and_the_fix_pays_for_nothing_twice(lf, api):
    faulty = APP + '        if story.id == "1.1" and n == 2:\n            {}["ending"]\n'
    done = lf.run("--pipeline", save(faulty), status=3)
    line = len(faulty.splitlines())
    assert done.json["failures"] == [
        {
            "role": "writer",
            "kind": "exception",
            "count": 1,
            "example": f"KeyError: 'ending' (app.py, line {line})",
        }
    ]
    assert "KeyError: 'ending'" in done.err and "Traceback" not in done.err
    assert (done.json["stories"]["scored"], done.json["stories"]["writer_failed"]) == (1, 1)

    assert "write differs" in lf.run("--pipeline", save(), status=2).err
    fixed = lf.run("--pipeline", save(), "--allow-changed-pipeline").json
    assert fixed["stories"]["scored"] == 2
    assert api.calls == {"writer": 2 * CALLS, "judge": 6}
    assert any("changed 1 time" in note for note in fixed["notes"])
    assert lf.run("--pipeline", save()).json == fixed


@pytest.mark.parametrize("how", ["raise", "timeout", "return", "exit"])
def test_a_call_in_flight_is_stored_whatever_the_function_does(api, how):
    api.delay = lambda request: 0.3 * (request.model == "writer")

    async def write(story):
        story.add_chapter(text(story, 1))
        slow = asyncio.create_task(story.ask("slow", "Write 20 words."))
        await asyncio.to_thread(wait_until, lambda: api.calls["writer"])
        if how == "timeout":
            await asyncio.wait_for(slow, 0.01)
        if how != "return":
            raise SystemExit(4) if how == "exit" else ValueError("boom")

    assert run(write, chapters=1).stories.scored == (how == "return")
    assert [call["reply"]["stop"] for call in stored_calls() if call["role"] == "writer"] == ["end"]


def test_a_failed_call_cannot_be_swallowed(api):
    api.reply = lambda request: Answer("", stop="refusal") if request.model == "writer" else None

    async def write(story):
        while True:
            try:
                await story.ask("one", "Write 20 words.")
            except BaseException:
                story.add_chapter("Nothing came.")
                return

    result = run(write, chapters=1)
    assert [(one.role, one.kind) for one in result.failures] == [("writer", "refusal")]
    assert api.calls == {"writer": 1}


@pytest.mark.parametrize(("step", "paid"), [("f'try-{n}'", 12), ("'same'", 1)])
def test_a_runaway_loop_meets_the_cap(lf, api, step, paid):
    spec = save(f"""
        import itertools
        async def write(story):
            for n in itertools.count():
                try:
                    await story.ask({step}, "Write 5 words.")
                except Exception:
                    continue
    """)
    assert "cap of 100 calls" in lf.run("--pipeline", spec, "--dry-run").json["notes"][-1]
    failure = lf.run("--pipeline", spec, "--max-calls", 12, "--limit", 1, status=3).json["failures"][0]
    assert failure["kind"] == "too many calls" and "--max-calls" in failure["example"]
    assert api.calls == {"writer": paid}


def test_endless_chapters_meet_a_cap_and_only_those_asked_for_are_judged(api, monkeypatch):
    monkeypatch.setattr("longform.writing.functions.execution.MOST_CHAPTERS", 20)

    async def write(story):
        while True:
            story.add_chapter("Again.")

    assert "at most 20 chapters" in run(write).failures[0].example
    assert api.calls == {"judge": 2}


@pytest.mark.parametrize("written", [1, 4])
def test_another_number_of_chapters_is_scored_with_a_note_and_judged_once(api, written):
    async def write(story):
        for n in range(written):
            story.add_chapter(text(story, n))
            await asyncio.sleep(0.02)

    result = run(write)
    assert (result.stories.scored, len(result.chapters)) == (1, written)
    assert any(f"wrote {written} chapter" in note for note in result.notes)
    assert run(write) == result == longform.judge("writer")
    assert api.calls == {"judge": written + 1}


def test_a_function_may_choose_its_own_length(api):
    async def write(story):
        story.chapters = 3
        for n in range(3):
            story.add_chapter(text(story, n))

    result = run(write)
    assert len(result.chapters) == 3 and not any("told to expect" in note for note in result.notes)


def test_a_damaged_chapter_is_written_again_from_the_stored_calls(api):
    first = run(spec := save())
    next(Path("runs").glob("*/written/*/chapter-1-*")).write_text("{")
    assert longform.load("writer").stories.scored == 0
    assert run(spec).score == first.score
    shutil.rmtree("runs/writer/written")
    assert run(spec).score == first.score
    assert api.calls == {"writer": CALLS, "judge": 3}


def test_a_budget_holds_and_buys_whole_stories(lf, api):
    flags = ("--pipeline", save(), *PRICES, "--limit", 6, "--max-tokens", 400, "--judge-max-tokens", 400)
    stopped = lf.run(*flags, "--budget", 0.1, status=3).json
    assert api.bill.total <= 0.1
    assert 0 < stopped["stories"]["scored"] < 6 and not stopped["failures"]
    assert sum(bool(one["chapters"]) for one in stopped["story_results"]) <= stopped["stories"]["scored"] + 1
    assert lf.run(*flags, "--budget", 5).json["stories"]["scored"] == 6
    assert api.calls == {"writer": 6 * CALLS, "judge": 18}


def test_batches_take_every_story_through_each_round_together(lf, api, monkeypatch):
    monkeypatch.setattr(batcher, "QUIET_SECONDS", 0.2)
    result = lf.run("--pipeline", save(), "--batch", "all", "--test-url", f"{api.url}/v1/messages").json
    assert result["stories"]["scored"] == 2
    assert list(Counter(id(request.batch) for request in api.requests).values()) == [2, 4, 2, 4, 2, 6]
    assert all(request.batch for request in api.requests)


def test_a_forecast_that_filler_stops_says_so_and_learns_from_a_finished_story(lf, api):
    api.reply = lambda request: '["a", "b"]' if request.prompt.startswith("List") else None
    spec = save("""
        import json
        async def write(story):
            for beat in json.loads(await story.ask("plan", f"List beats for {story.premise}")):
                story.add_chapter(await story.ask(beat, f"Write 40 words on {beat}, {story.premise}"))
    """)
    notes = lf.run("--pipeline", spec, "--dry-run").json["notes"]
    assert "may cost far more" in notes[-1] and "JSONDecodeError" in notes[-1]
    lf.run("--pipeline", spec, "--limit", 1)
    forecast = lf.run("--pipeline", spec, "--limit", 3, "--dry-run").json
    assert (forecast["calls"], len(forecast["notes"])) == (12, 1)


def test_a_stopped_command_begins_no_app_and_records_no_failure(lf, api):
    api.fault = lambda request: 401
    begun = []

    async def write(story):
        begun.append(story.id)
        story.add_chapter(text(story, 1))
        await asyncio.sleep(0.3)
        await story.keep("second", lambda: begun.append("second"))

    with pytest.raises(longform.LongformError, match="judge"):
        run(write, limit=3, threads=1)
    assert begun == ["1.1"]
    assert longform.load("writer").stories.writer_failed == 0


@pytest.mark.parametrize("seed", [1, 2])
def test_a_kill_repeats_no_finished_call(lf, api, seed):
    api.delay = 0.02
    flags = (
        "--test-model",
        "writer",
        "--judge-model",
        "judge",
        "--pipeline",
        save(),
        "--limit",
        2,
        "--chapters",
        3,
    )
    process, after = lf.start("run", *flags), random.Random(seed).randint(3, 20)
    wait_until(lambda: len(api.requests) >= after)
    process.kill()
    process.wait()
    time.sleep(0.1)
    finished, before = sum(bool(call["reply"]) for call in stored_calls()), len(api.requests)
    assert lf("run", *flags, "--format", "json").json["stories"]["scored"] == 2
    assert finished + len(api.requests) - before == 2 * (10 + 4)


def test_the_doctor_tries_each_role_and_runs_no_story(lf, api):
    flags = ("--test-model", "writer", "--judge-model", "judge", "--pipeline", save(), "--role", "editor=ed")
    assert lf("doctor", *flags, "--format", "json").json["ok"]
    assert set(api.calls) == {"writer", "ed", "judge"} and not Path("runs").exists()
