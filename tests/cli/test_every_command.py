"""What must hold alike for every paying command."""

import shlex
from pathlib import Path

import pytest

from longform.cli.app import COMMANDS
from tests.bench import samples
from tests.store.make_format_1 import write_inputs
from tests.support.every_reply import reply

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
SHORT = "--limit 2 --pipeline direct --chapters 2 --chapter-words 40"
PAYING = {
    "run": f"run --test-model third {SHORT}",
    "run with derived criteria": f"run --test-model third {SHORT} --method criteria",
    "judge": "judge one --rubric wit.toml",
    "judge many, with shared checklists": "judge one two --method checklist",
    "compare": "compare one two --pairwise",
    "audit": "audit one two --sample 2 --rubric wit.toml",
    "check": "check one",
    "explain": "explain one --ask",
    "branch": "branch one --test-model third --chapter 1 --chapter 2 --samples 1",
    "bench": "bench wildbench tasks.json --test-model writer --baseline base.json",
    "bench with derived criteria": "bench writingbench queries.json --test-model writer",
    "sweep": "sweep sweep.toml",
}
WRITING = ("run", "bench", "sweep", "branch")
SWEEP = 'test_model = "swept"\nlimit = 1\npipeline = "direct"\nchapters = 2\n[grid]\ntemperature = [0.5, 1.0]'


@pytest.fixture(autouse=True)
def two_runs(lf, api, no_plots, monkeypatch):
    monkeypatch.setattr("longform.sweep.plot.plot_sweep", lambda results, title, path: None)
    write_inputs()
    samples.write("queries.json", samples.TASKS["writingbench"])
    api.reply = lambda request: reply(request, most_words=40)
    for model in "one", "two":
        lf("run", "--test-model", model, "--judge-model", "first", *SHORT.split())
    api.requests.clear()


def command(name, **options):
    """The command's words with these options, as flags or as a sweep file's keys."""
    if name == "sweep":
        keys = "".join(
            f"{key} = {str(value).lower() if value is True else repr(value)}\n"
            for key, value in options.items()
        )
        Path("sweep.toml").write_text(keys + SWEEP)
        options = {}
    flags = (
        [f"--{key.replace('_', '-')}", *([] if value is True else [value])] for key, value in options.items()
    )
    return [*shlex.split(PAYING[name]), *(word for flag in flags for word in flag), "--format", "json"]


def forecast(lf, words):
    found = lf(*words, "--dry-run").json
    return sum(one["calls"] for one in (found if isinstance(found, list) else [found]))


def stored():
    return {path: path.read_bytes() for path in Path("runs").rglob("*.json")}


def test_no_paying_command_is_left_out(lf):
    paying = {name for name in COMMANDS if "--dry-run" in lf(name, "--help").out}
    assert {words.split()[0] for words in PAYING.values()} == paying - {"doctor"}  # It keeps nothing.


@pytest.mark.parametrize("name", PAYING)
def test_a_dry_run_forecasts_the_calls_that_are_then_made(lf, api, name):
    words, before = command(name, judge_model="judge"), stored()
    expected = forecast(lf, words)
    assert (api.requests, stored()) == ([], before)
    lf(*words)
    assert len(api.requests) == expected > 0
    assert forecast(lf, words) == 0
    lf(*words)
    assert len(api.requests) == expected


@pytest.mark.parametrize("name", PAYING)
def test_the_same_judge_flags_give_the_same_settings(lf, api, name):
    flags = {"judge_max_tokens": 777, "judge_reasoning_effort": "low", "judge_extra": '{"top_a": 0.2}'}
    lf(*command(name, judge_model="judge", judge_url=f"{api.url}/v1", judge_json=True, **flags))
    # WritingBench's judge samples as its paper's does. Nothing else depends on the command.
    own = {"messages", "response_format", "temperature", "top_p"}
    settings = [{k: v for k, v in one.body.items() if k not in own} for one in api.requests_for("judge")]
    expected = {"model": "judge", "max_tokens": 777, "reasoning_effort": "low", "top_a": 0.2}
    expected |= {"stream": True, "stream_options": {"include_usage": True}}
    assert settings and all(one == expected for one in settings)
    assert all(one.schema for one in api.requests_for("judge"))
    if name != "bench with derived criteria":
        assert {one.body["temperature"] for one in api.requests_for("judge")} == {0}


@pytest.mark.parametrize("name", PAYING)
def test_a_comma_separates_judges(lf, api, name):
    done = lf(*command(name, judge_model="a, b"), status=None)
    if name in ("compare", "audit", "check", "bench", "explain"):
        assert (done.status, api.requests) == (2, [])
        assert "one" in done.err and "--judge-model" in done.err
    else:
        assert done.status == 0
        assert (
            {"a", "b"}
            <= {request.model for request in api.requests}
            <= {"a", "b", "third", "writer", "swept"}
        )


@pytest.mark.parametrize("name", PAYING)
def test_a_budget_stops_it_with_status_3_and_a_larger_one_finishes_it(lf, api, name):
    prices = {"judge_model": "judge", "judge_price": "3,15"}
    prices |= {"test_price": "1,2"} if name.split()[0] in WRITING else {}
    expected = forecast(lf, command(name, **prices))
    assert "budget is spent" in lf(*command(name, budget=0.05, **prices), status=3).err
    assert len(api.requests) < expected
    lf(*command(name, budget=50, **prices))
    assert len(api.requests) == expected
