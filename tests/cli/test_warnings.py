"""A warning about a run's models names the right role, and its reader meets it once."""

import contextlib
from pathlib import Path

import pytest

from tests.bench import samples
from tests.support.every_reply import reply
from tests.writing.functions import save

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
WARNINGS = (
    "The judge claude-sonnet-4-6 and the editor claude-haiku-4-5 are of one family",
    "claude-haiku-4-5 does not take min_p, so it was not sent.",
)


def run(lf, *flags):
    roles = "--test-model", "writer", "--role", "editor=anthropic:claude-haiku-4-5"
    return lf("run", *roles, "--pipeline", save(), "--limit", 1, "--chapters", 1, *flags)


@pytest.mark.parametrize("verbosity", ["info", "error"])
def test_one_stream_has_each_warning_once(lf, api, verbosity):
    log = Path("log")
    with log.open("w") as file, contextlib.redirect_stdout(file), contextlib.redirect_stderr(file):
        run(lf, "--verbosity", verbosity)
    assert [log.read_text().count(warning) for warning in WARNINGS] == [1, 1]


def test_a_result_that_is_kept_apart_has_them_too(lf, api):
    done = run(lf)
    assert [text.count(warning) for text in (done.out, done.err) for warning in WARNINGS] == [1] * 4


def test_a_dry_run_asks_only_for_the_price_that_is_unknown(lf, api):
    asked = lf("run", "--test-model", "writer", "--limit", 1, "--chapters", 1, "--dry-run").out
    assert "Give an unknown price with --test-price." in asked


def test_several_runs_and_benchmarks_have_it_once_too(lf, api):
    api.reply = lambda request: reply(request, most_words=60)
    writer, small = "anthropic:claude-haiku-4-5", ("--pipeline", "direct", "--limit", 1, "--chapters", 1)
    for name in "ab":
        lf("run", "--test-model", writer, "--run-id", name, *small)
    tasks = samples.write("tasks.jsonl", samples.TASKS["writingbench"])
    for words, warning in (
        (("judge", "runs", "--rubric", "reader"), "are of one family"),
        (("bench", "writingbench", tasks, "--test-model", writer), "claude-haiku-4-5 does not take top_p"),
    ):
        with open("log", "w") as file, contextlib.redirect_stdout(file), contextlib.redirect_stderr(file):
            lf(*words)
        assert Path("log").read_text().count(warning) == 1
