"""`longform gate` through the real command line."""

import re
import shlex
import zlib

import pytest

from tests.support.server import is_judging, prose, verdict
from tests.support.server_replies import _criteria

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
TINY = ("--pipeline", "direct", "--chapters", 1, "--chapter-words", 60, "--judge-model", "judge")


@pytest.fixture
def run(lf, api):
    """A model's name ends with the mark that its stories get, give or take a little."""

    def reply(request):
        seed = zlib.crc32((request.model + request.text).encode())
        if not is_judging(request):
            return f"Grade{request.model[-2:]}. {prose(60, seed)}"
        mark = int(re.search(r"Grade(\d\d)", request.text)[1]) + seed % 301 / 100 - 1.5
        return verdict(request, lambda name: 3 if _criteria().get(name) else round(mark, 1))

    api.reply = reply
    return lambda model, *flags, status=0: lf("run", "--test-model", model, *TINY, *flags, status=status)


def paste(lf, text):
    commands = re.findall(r"^longform .+", text, re.MULTILINE)
    assert commands, text
    for command in commands:
        lf(*shlex.split(command)[1:])


def test_statuses_and_advice_that_works_as_printed(lf, api, run):
    for model in "old12", "new12", "bad04":
        run(model, "--limit", 3)
    calls = api.calls.total()
    lost = lf("gate", "bad04", "--baseline", "old12", "--margin", 3, status=4)
    assert lost.out.startswith("## Gate failed: bad04") and "is shown" in lost.err
    lf("compare", "bad04", "old12")
    found = lf(
        "gate", "old12", "--baseline", "bad04", "--margin", 0, "--min-score", 9, "--format", "json"
    ).json
    assert (found["passed"], [one["check"] for one in found["checks"]]) == (True, ["baseline", "min_score"])
    close = ("gate", "old12", "--baseline", "new12", "--margin", 4)
    doubt = lf(*close, status=4)
    assert "not ruled out" in doubt.out and api.calls.total() == calls
    paste(lf, doubt.out)
    assert lf(*close, "--format", "json", status=None).json["checks"][0]["premises"] > 3


def test_another_judge_and_missing_verdicts_are_mended_as_printed(lf, run):
    run("old06", "--limit", 3, "--rubric", "eqbench")
    run("new16", "--limit", 3, "--skip-final-judging", status=None)
    gate = ("gate", "new16", "--baseline", "old06", "--margin", 3)
    paste(lf, lf(*gate, status=2).err)
    paste(lf, lf(*gate, status=3).out)
    lf(*gate)


def test_a_pinned_baseline_is_mended_as_printed(lf, run):
    run("old06", "--limit", 3, "--rubric", "eqbench")
    run("new16", "--limit", 3)
    lf("pin", "old06")
    gate = ("gate", "new16", "--baseline", "old06", "--margin", 3)
    said = lf(*gate, status=2).err
    assert "old06 is pinned" in said
    paste(lf, said)
    lf(*gate, *re.search(r"--judging\s+\S+", said)[0].split())


def test_planned_looks_set_the_level_against_any_baseline(lf, run):
    run("old06")
    run("third06", "--limit", 9)
    run("new17", "--against", "old06")
    for baseline in "old06", "third06":
        found = lf(
            "gate", "new17", "--baseline", baseline, "--margin", 1, "--format", "json", status=None
        ).json
        assert found["checks"][0]["level"] == 0.01 and "--against" in found["notes"][-1] + found["notes"][0]


def test_bad_input(lf, run):
    run("new12", "--limit", 1)
    for flags, words in [
        ("", "Ask for a check"),
        ("--baseline new12", "needs --margin"),
        ("--margin 3", "Add --baseline"),
        ("--baseline runs/new12 --margin 3", "its own baseline"),
        ("--baseline nowhere --margin 3", "no run named"),
        ("--baseline new12 --margin -1", "from 0"),
        ("--min-score nan", "from 0 to 100"),
        ("--max-defects 5", "0.05 for 5%"),
    ]:
        done = lf("gate", "new12", *flags.split(), status=2)
        assert words in done.err and not done.out
