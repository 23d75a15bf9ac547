"""What holds for every bundled pipeline."""

import ast
import asyncio
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from longform.bundled_files import bundled_functions
from longform.writing.functions.load import load_function
from tests.pipelines.scripted import NAMES, cooperative, plain, written
from tests.support.server import is_judging
from tests.support.shell import stored_calls, wait_until

CALLS_FOR_EIGHT_CHAPTERS = dict(zip(NAMES, (9, 12, 66, 117, 61, 38, 18), strict=True))
"""As docs/pipelines.md gives them."""
ROLES = {
    "after-re3": {"planner", "critic", "editor"},
    "after-doc": {"planner", "critic"},
    "after-storywriter": {"planner", "critic", "recorder"},
    "after-recurrentgpt": {"planner", "chooser", "editor"},
    "book": {"planner", "recorder"},
}
slow = pytest.mark.slow
every = pytest.mark.parametrize("name", NAMES)


def command(name, *flags):
    models = "--test-model", "writer", "--judge-model", "judge"
    sizes = "--limit", 1, "--chapters", 3, "--chapter-words", 80
    return "run", *models, *sizes, "--pipeline", name, "--format", "json", *flags


def story_notes(result):
    return [note for note in result["notes"] if "1.1: " in note]


def test_each_stands_alone():
    assert sorted(bundled_functions()) == sorted(NAMES)
    for path in bundled_functions().values():
        nodes = ast.walk(ast.parse(path.read_bytes()))
        imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        assert [one for one in imports if "longform" in one] == ["from longform import OpenStory"]


@slow
@every
@pytest.mark.parametrize("model", [cooperative, plain])
@pytest.mark.parametrize("chapters", [1, 2, 3, 8, 50])
def test_any_number_of_chapters_and_only_the_last_ends_the_story(name, model, chapters):
    desk = written(name, model, chapters=chapters, words=120)
    assert len(desk.chapters) == chapters
    assert all(100 <= len(chapter.split()) <= 170 for chapter in desk.chapters)
    assert len(desk.asks) <= max(100, 40 * chapters) / 2
    assert bool(desk.notes) == (model is plain and name != "after-agents-room") or chapters == 1

    prompts = [ask.messages[-1].content for ask in desk.asks if ask.role == "writer"]
    passages = list(dict.fromkeys(prompts))
    assert ["end the story" in prompt for prompt in passages] == [False] * (len(passages) - 1) + [True]
    assert all(re.search("do not end|must not end", prompt) for prompt in passages[:-1])
    assert all("A {ferry} stops for good." in prompt for prompt in passages)

    if model is cooperative:
        assert not desk.notes
        assert bool(desk.plan) == (name != "after-recurrentgpt")
    if model is cooperative and chapters == 8:
        assert len(written(name, chapters=8, words=1000).asks) == CALLS_FOR_EIGHT_CHAPTERS[name]
        roles = ROLES.get(name, {"planner"})
        assert {ask.role for ask in desk.asks} == roles | {"writer"}
        assert load_function(name).usage.roles == roles


@slow
@every
@pytest.mark.parametrize("reply", ["No.", "1.", "{}", '[""]', "x" * 3000, "灯塔" * 300])
def test_a_useless_reply_stops_nothing(name, reply):
    assert len(written(name, lambda prompt: reply, words=1).chapters) == 3


@slow
@every
@pytest.mark.parametrize("helpful", [True, False])
def test_end_to_end_and_as_forecast(lf, api, no_plots, name, helpful):
    if helpful:
        api.reply = lambda ask: None if ask.model == "judge" else cooperative(ask.prompt, ask.number)
    forecast = lf(*command(name, "--dry-run")).json
    assert not [note for note in forecast["notes"] if "stopped early" in note]
    result = lf(*command(name)).json
    assert result["stories"]["scored"] == 1
    assert result["writing"]["chapters"] == 3
    assert bool(story_notes(result)) == (not helpful and name != "after-agents-room")
    assert not any(map(is_judging, api.requests_for("writer")))
    # Unreadable replies are asked for again, and candidates that are all alike are marked only once.
    assert len(api.requests) == pytest.approx(forecast["calls"], rel=0 if helpful else 0.3)


@slow
@every
def test_a_copy_survives_a_kill_with_no_finished_call_repeated(lf, api, no_plots, name):
    path = lf("copy", f"pipeline/{name}", "--format", "json").json["path"]
    stop_at, held = random.Random(name).randrange(1, len(written(name, words=80).asks)), []

    async def hold_the_rest(request):
        if request.model == "writer" and api.calls["writer"] > stop_at:
            held.append(request)
            await asyncio.Event().wait()

    api.reply = lambda ask: None if ask.model == "judge" else cooperative(ask.prompt, ask.number)
    api.delay = hold_the_rest
    words = command(path, "--judge-url", f"{api.url}/v1")  # A start then loads one SDK, and not two.
    process = lf.start(*words)

    def all_answered_are_stored():
        assert process.poll() is None, process.stderr.read()
        return held and len(held) + sum(bool(one.get("reply")) for one in stored_calls()) == len(api.requests)

    wait_until(all_answered_are_stored)
    process.kill()
    process.wait()

    api.delay, finished = 0, Counter(one.text for one in api.requests_for("writer") if one.answer)
    result = lf(*words).json
    assert result["stories"]["scored"] == 1
    assert not story_notes(result)
    answered = Counter(one.text for one in api.requests_for("writer") if one.answer)
    assert finished.total() < answered.total() == len(written(name, words=80).asks)
    assert len(list(Path("runs/writer").glob("written/*/chapter-*"))) == 3
