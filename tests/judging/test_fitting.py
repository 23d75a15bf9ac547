"""The judge's window is looked up for every run, and stored only where it can matter."""

import json
from pathlib import Path

import pytest

from longform.providers import prices

pytestmark = [pytest.mark.usefixtures("no_plots"), pytest.mark.slow]
WINDOW = 8_000
SHORT = ("--pipeline", "direct", "--limit", 1, "--max-tokens", 200)
LONG = ("--pipeline", "direct", "--limit", 1, "--chapters", 8, "--chapter-words", 700)
BOOK = ("--pipeline", "direct", "--limit", 1, "--chapters", 6, "--chapter-words", 5000)
UNKNOWN = "its window is not known"


@pytest.fixture
def publish(monkeypatch):
    """Put the judge's window in the price table."""

    def publish(window=WINDOW):
        monkeypatch.setattr(prices, "context_window", lambda m, url: window if m.name == "judge" else None)

    return publish


def windows():
    judgings = (json.loads(path.read_text()) for path in sorted(Path("runs/writer/judgings").iterdir()))
    return [judging["window"] for judging in judgings]


def test_a_run_that_cannot_outgrow_the_window_stores_none(lf, api, publish):
    publish()
    lf.run(*SHORT)
    assert windows() == [None]


def test_a_long_story_is_divided_unasked_and_the_report_says_so(lf, api, publish):
    publish()
    api.fault = lambda request: (
        "overflow" if request.model == "judge" and len(request.text) > 4 * WINDOW else None
    )
    result = lf.run(*LONG).json
    assert windows() == [WINDOW]
    assert any("Too long for the 8,000-token window of judge: 1 whole story" in n for n in result["notes"])
    calls = len(api.requests)
    lf.run(*LONG)
    lf("judge", "writer")
    assert (len(api.requests), windows()) == (calls, [WINDOW])


def test_a_run_that_fits_is_comparable_with_one_that_has_no_window(lf, api, publish):
    lf.run("--run-id", "old")
    publish(20_000)
    lf.run()
    assert windows() == [20_000]
    assert lf("compare", "old_writer", "writer", "--format", "json").json["same_terms"]


@pytest.mark.parametrize("rubric", ["longform", "reader"])
def test_verdicts_on_whole_texts_are_never_paid_for_again(lf, api, publish, rubric):
    lf.run(*LONG, "--rubric", rubric)
    calls = len(api.requests)
    publish()
    lf.run(*LONG, "--rubric", rubric)
    lf("judge", "writer")
    assert (len(api.requests), windows()) == (calls, [None])
    more = lf.run(*LONG, "--rubric", rubric, "--limit", 2, "--dry-run")
    assert f"--judge-context-tokens {WINDOW} judges the long texts in parts" in more.err


def test_a_story_that_overflowed_is_divided_and_its_chapters_verdicts_are_kept(lf, api, publish):
    api.fault = lambda request: (
        "overflow" if request.model == "judge" and len(request.text) > 4 * WINDOW else None
    )
    lf.run(*LONG, status=3)
    api.requests.clear()
    publish()
    lf("judge", "writer")
    assert api.requests
    assert all("You have been given part" in request.text for request in api.requests)


@pytest.mark.parametrize("flags", [(), ("--dry-run",), ("--method", "checklist", "--dry-run")])
def test_an_unknown_window_is_warned_of_before_paying(lf, api, flags):
    api.fault = lambda request: "401"
    assert UNKNOWN in lf.run(*BOOK, *flags, status=None).err
    assert UNKNOWN not in lf.run(*LONG, *flags, status=None).err
    assert UNKNOWN not in lf.run(*BOOK, *flags, "--skip-final-judging", status=None).err


def test_check_and_audit_warn_too(lf, api):
    lf.run(*BOOK, "--rubric", "reader")
    for command in "check", "audit":
        assert UNKNOWN in lf(command, "writer", "--dry-run").err
        assert UNKNOWN not in lf(command, "writer", "--dry-run", "--judge-context-tokens", 64_000).err
    assert UNKNOWN not in lf("judge", "writer", "--dry-run").err
