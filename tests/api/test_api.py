import asyncio
import json
import os
import pkgutil
import shutil
import signal
import subprocess
import sys
import typing
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import longform
from longform.api import JudgeKeywords, RunKeywords
from longform.options import JudgeOptions, RunOptions
from tests.support.shell import stored_calls, wait_until

TINY = {"judge_model": "judge", "pipeline": "direct", "limit": 2, "chapters": 2, "chapter_words": 60}


def test_results_equal_the_commands_and_nothing_is_printed(lf, api, capsys):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    first, second = longform.run("a", **TINY), longform.run(test_model="b", **TINY)
    assert capsys.readouterr() == ("", "")
    assert handlers == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    assert not Path("plots").exists()

    assert isinstance(first, longform.RunResult)
    assert first.model_dump(mode="json") == lf.report("a")
    assert longform.run("a", **TINY) == longform.load(Path("runs/a")) == first
    assert len(api.requests) == 20
    compared = longform.compare("a", "b")
    assert compared.model_dump(mode="json") == lf("compare", "a", "b", "--format", "json").json
    assert compared.score.difference == pytest.approx(first.score - second.score)
    rows = longform.rows("a", "b")
    assert {row["run"] for row in rows} == {"a", "b"}
    assert {row["story_score"] for row in rows if row["run"] == "a"} == {s.score for s in first.story_results}


def test_judging_again_keeps_the_first_judging(api):
    first = longform.run("a", runs_dir="out", **TINY)
    second = longform.judge("a", judge_model="other", runs_dir=Path("out"))
    assert api.calls == {"a": 4, "judge": 6, "other": 6}
    assert second.judge_model == "other"
    assert longform.load("a", judging=first.judging, runs_dir="out").score == first.score
    assert (
        longform.compare("out/a", "out/a", judging=(second.judging, first.judging)).a.judge_model == "other"
    )


def test_rows_count_a_run_once_and_keep_namesakes_apart(api):
    longform.run("a", **TINY)
    shutil.copytree("runs", "old")
    assert longform.rows("a", "runs/a") == longform.rows("a")
    assert {row["run"] for row in longform.rows("a", "old/a")} == {"runs/a", "old/a"}


@pytest.mark.parametrize("function", [longform.load, longform.judge])
def test_a_benchmark_run_is_not_scored_as_stories(api, function):
    longform.run("a", **TINY)
    record = Path("runs/a/run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"kind": "wildbench"}))
    with pytest.raises(longform.InputError, match="is a benchmark run"):
        function("a")


def test_it_works_in_a_running_loop_and_in_other_threads(api):
    async def cell():
        return longform.run("a", **TINY)

    assert asyncio.run(cell()).stories.scored == 2
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: longform.run("b", **TINY), range(2)))
    assert [result.stories.scored for result in results] == [2, 2]
    assert api.calls["b"] == 4


@pytest.mark.parametrize("in_loop", [False, True])
def test_an_interrupt_saves_the_calls_in_flight(api, in_loop):
    async def interrupt(request):
        if request.number == 0:
            os.kill(os.getpid(), signal.SIGINT)
        await asyncio.sleep(0.5)

    async def cell():
        longform.run("writer", **TINY)

    api.delay = interrupt
    with pytest.raises(KeyboardInterrupt):
        asyncio.run(cell()) if in_loop else longform.run("writer", **TINY)
    assert 0 < len(stored_calls()) == len(api.requests) < 10
    api.delay = 0
    assert longform.run("writer", **TINY).stories.scored == 2
    assert len(api.requests) == 10


def test_a_second_interrupt_leaves_and_frees_the_run(api):
    async def interrupt_twice(request):
        for _ in range(2 * (request.number == 0)):
            os.kill(os.getpid(), signal.SIGINT)
            await asyncio.sleep(0.3)
        await asyncio.sleep(60)

    api.delay = interrupt_twice
    with pytest.raises(KeyboardInterrupt):
        longform.run("writer", **TINY)
    wait_until(lambda: not api.in_flight["writer"], 20)
    api.delay = 0
    assert longform.run("writer", **TINY).stories.scored == 2


def test_gaps_show_in_the_result_and_fatal_causes_raise(api):
    capped = longform.run("a", budget=0, test_price="1,1", judge_price="1,1", **TINY)
    assert (capped.score, capped.stories.unfinished) == (None, 2)
    assert "budget" in capped.notes[0]
    assert {row["missing"] for row in longform.rows("a")} == {"not written"}
    api.models = ["judge"]
    with pytest.raises(longform.LongformError, match="The writer a cannot go on"):
        longform.run("a", **TINY)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: longform.run("a", temprature=1), "Did you mean temperature?"),
        (lambda: longform.run("a", min_p=2), "min_p: "),
        (lambda: longform.run("a", rubric=Path("absent.toml")), "absent.toml does not exist"),
        (lambda: longform.judge("a", temperature=1), "no option 'temperature'"),
        (lambda: longform.load("absent"), "no run named absent"),
    ],
)
def test_bad_input_raises_and_leaves_nothing(api, call, error):
    with pytest.raises(longform.InputError, match=error):
        call()
    assert not api.requests and not Path("runs").exists()


@pytest.mark.parametrize(("keywords", "model"), [(RunKeywords, RunOptions), (JudgeKeywords, JudgeOptions)])
def test_keywords_are_the_commands_options(keywords, model):
    expected = {name: field.annotation for name, field in model.model_fields.items() if name != "test_model"}
    for name, kind in expected.items():
        if Path in (kind, *typing.get_args(kind)) or name in ("rubric", "pipeline", "reference", "against"):
            expected[name] = kind | str | Path
    listed = dict.fromkeys(("judge_model", "allow_finish_reason"), str | Sequence[str])
    if model is RunOptions:
        listed |= dict.fromkeys(("role", "role_price", "tag"), str | Sequence[str] | Mapping[str, str])
        listed["pipeline"] = str | Path | Callable[[longform.OpenStory], Awaitable[object]]
    assert typing.get_type_hints(keywords) == expected | listed


def test_no_submodule_can_shadow_a_public_name():
    assert not {module.name for module in pkgutil.iter_modules(longform.__path__)} & {*longform.__all__}
    assert all(callable(getattr(longform, name)) for name in longform.__all__)
    assert not hasattr(longform, "perform")


def test_importing_loads_nothing_heavy():
    code = "import sys, longform; print([m for m in sys.modules if m.startswith(('longform.', 'pydantic'))])"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: longform.run("anthropic:claude-haiku-4-5", limit=1, **options),
        lambda **options: longform.score(["The ferry was late."], premise="A ferry.", **options),
        lambda **options: longform.reward(**options),
    ],
)
def test_errors_name_keywords_and_not_flags(api, call):
    with pytest.raises(longform.InputError, match=r"^budget needs the price of judge.* with judge_price "):
        call(judge_model="judge", budget=1)
