"""`run --against`, and the commands that advice gives, through the real command line."""

import re
import shlex
import zlib
from pathlib import Path

import pytest

import longform
from longform.stories.looks import LookPlan
from longform.writing.premises import load_premises
from tests.support.server import Answer, is_judging, prose, verdict
from tests.support.server_replies import _criteria

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
TINY = ("--pipeline", "direct", "--chapters", 1, "--chapter-words", 60, "--format", "json")


@pytest.fixture
def run(lf, api):
    """A model's name ends with the mark that its stories get, give or take a little."""

    def reply(request):
        if not is_judging(request):
            return (
                f"Grade{request.model[-2:]}. {prose(60, zlib.crc32((request.model + request.text).encode()))}"
            )
        grade = re.search(r"Grade(\d\d)", request.text)
        mark = int(grade[1]) + zlib.crc32(request.text.encode()) % 301 / 100 - 1.5
        return verdict(request, lambda name: 3 if _criteria().get(name) else round(mark, 1))

    api.reply = reply
    return lambda model, *flags, status=0: lf("run", "--test-model", model, *TINY, *flags, status=status)


def paste(lf, text):
    """Run each command in a message, as printed."""
    commands = re.findall(r"longform (?:run|judge) [^`\n]+", text)
    assert commands, text
    return [lf(*shlex.split(command)[1:]) for command in commands]


def stored_plan(name):
    return LookPlan.model_validate_json(next(Path("runs", name, "looks").glob("*.json")).read_text())


def test_a_clear_gap_stops_early_and_the_run_is_whole(lf, api, run):
    run("base06", "--judge-model", "judge", "--rubric", "eqbench")
    prices = ("--test-price", "1,1", "--judge-price", "1,1")
    forecast = run("new17", "--against", "base06", "--dry-run", *prices).json
    assert forecast["least_calls"] * 3 == forecast["calls"]
    assert 0 < forecast["least_cost_usd"] < forecast["cost_usd"]
    assert not Path("runs/new17").exists()

    before = api.calls.total()
    result = run("new17", "--against", "base06").json
    found = result["against"]
    assert (found["answer"], found["premises"], found["ceiling"], found["level"]) == ("better", 4, 12, 0.01)
    assert api.calls.total() - before == forecast["least_calls"]
    assert (result["rubric"], result["stories"]["total"], result["stories"]["scored"]) == ("eqbench", 4, 4)
    assert {one["premise_key"] for one in result["story_results"]} == set(stored_plan("new17").premises[:4])
    text = lf("report", "new17").out
    assert all(words in text for words in ("99% interval", "overstates the gap", "Close models save nothing"))

    before = api.calls.total()
    assert run("new17", "--against", "base06", "--dry-run").json["calls"] == 0
    again = longform.run("new17", against="base06", pipeline="direct", chapters=1, chapter_words=60)
    assert (again.against.verdict, api.calls.total()) == (found["verdict"], before)

    compared = longform.compare("base06", "new17")
    assert (compared.higher, compared.level) == ("b", 0.01)
    assert compared.score.ci == (-found["ci"][1], -found["ci"][0])
    assert "95%" not in lf("compare", "base06", "new17").out
    assert "stopped as planned" in result["notes"][0]
    assert (found["old"], found["writing_differences"]) == (False, [])

    whole = run("new17", "--judge-model", "judge", "--rubric", "eqbench").json
    assert (whole["against"]["old"], whole["against"]["stopped_early"]) == (True, False)
    assert whole["against"]["verdict"].startswith(
        "Old conclusion, from before the run had 12 scored premises"
    )
    assert not any("stopped as planned" in note for note in whole["notes"])


def test_unlike_writing_is_stated_and_one_look_agrees_with_compare(lf, run):
    run("base06", "--judge-model", "judge", "--limit", 3)
    flags = ("--against", "base06", "--chapters", 2)
    apart = "The chapters in a story differ: 2 (new17); 1 (base06)."
    assert apart in run("new17", *flags, "--dry-run").err
    paid = run("new17", *flags)
    found = paid.json["against"]
    assert apart in paid.err and apart in lf("report", "new17").out
    assert found["writing_differences"] == [apart] and "two ways of writing" in found["verdict"]
    compared = longform.compare("new17", "base06")
    assert (len(found["planned"]), compared.level, compared.score.ci) == (1, 0.05, tuple(found["ci"]))
    assert not any("planned looks" in warning for warning in compared.warnings)


def test_a_budget_stop_takes_no_look_and_resumes_to_the_ceiling(lf, api, run):
    run("base12", "--judge-model", "judge", "--limit", 6)
    flags = ("--against", "base12", "--test-price", "100,100", "--judge-price", "1,1", "--max-tokens", 200)
    stopped = run("new12", *flags, "--budget", 0.1, status=3).json["against"]
    assert (stopped["answer"], stopped["looks"]) == ("unfinished", [])
    found = run("new12", *flags).json["against"]
    assert (found["answer"], [look["premises"] for look in found["looks"]]) == ("inconclusive", [4, 6])
    assert api.calls["new12"] == 6
    assert longform.compare("new12", "base12").level == found["level"] < 0.05


def test_each_round_is_one_batch(api, run):
    run("base06", "--judge-model", "anthropic:judge", "--limit", 6)
    found = run("new17", "--against", "base06", "--batch", "judge").json["against"]
    assert found["premises"] == 4
    assert len({request.batch for request in api.requests if request.batch}) == 1


def test_a_failed_story_delays_the_answer_and_hangs_nothing(api, run):
    run("base06", "--judge-model", "judge")
    run("one17", "--against", "base06")
    first = next(one for one in load_premises() if one.key == stored_plan("one17").premises[0])
    usual = api.reply
    api.reply = lambda r: Answer("", stop="refusal") if first.text[:40] in r.text else usual(r)
    found = run("two17", "--against", "base06").json["against"]
    assert [(look["scored"], look["significant"]) for look in found["looks"]] == [(3, False), (7, True)]
    before = api.calls.total()
    run("two17", "--against", "base06")
    assert api.calls.total() == before


def test_refusals_come_before_paying_with_a_command_that_mends(lf, api, run):
    run("base06", "--judge-model", "judge", "--limit", 2, "--temperature", 0.3, "--run-id", "x")
    for flags in (
        ("--judge-model", "judge2"),
        ("--rubric", "eqbench"),
        ("--prompts", "extended", "--limit", 5),
    ):
        refused = run("new17", "--against", "x_base06", *flags, status=2).err
        assert not api.calls["new17"]
        assert not Path("runs/new17").exists()
        paste(lf, refused)
        run("new17", "--against", "x_base06", *flags, "--dry-run")
    assert api.calls["base06"] == 5
    assert "itself" in run("base06", "--run-id", "x", "--against", "x_base06", status=2).err
    assert "--redo-judging" in run("new17", "--against", "x_base06", "--redo-judging", status=2).err


def test_a_second_plan_starts_from_what_is_paid_for_and_says_what_it_risks(api, run):
    run("base12", "--judge-model", "judge", "--limit", 8)
    run("new12", "--against", "base12", "--limit", 5)
    found = run("new12", "--against", "base12").json["against"]
    assert [look["premises"] for look in found["planned"]] == [5, 8]
    assert "up to 10%" in found["notes"][-1]


@pytest.mark.parametrize("own_file", [False, True])
def test_compare_advises_commands_that_resume_both_runs(lf, api, run, own_file, monkeypatch):
    monkeypatch.setattr("longform.stats.difference.more_premises", lambda *given: 10)
    Path("mine.txt").write_text("A ferry.\nA mill.\nA well.\nA kiln.\nA dam.\n")
    flags = ["--judge-model", "judge", "--rubric", "eqbench", "--runs-dir", "my runs"]
    flags += ["--prompts", "mine.txt"] if own_file else ["--limit", 3]
    run("a12", *flags, "--seed", 3, "--max-tokens", 20_000, "--run-id", "r")
    run("b12", *flags, "--top-p", 0.9)
    text = lf("compare", "r_a12", "b12", "--runs-dir", "my runs").out
    assert ("3 stories for each of 5 premises" if own_file else "--prompts extended --limit 13") in text
    paste(lf, text)
    assert api.calls["a12"] == api.calls["b12"] == (15 if own_file else 13)
    assert len(list(Path("my runs").glob("*/judgings/*.json"))) == 2


def test_the_command_for_unwritten_stories_keeps_a_pipeline_in_python(lf, api):
    Path("app.py").write_text(
        "async def go(story):\n    story.add_chapter(await story.ask('a', story.premise, role='editor'))\n"
    )
    flags = ("--pipeline", "app.py:go", "--role", "editor=other", "--chapters", 1)
    api.fault = lambda request: "refusal" if "allotment" in request.text else None
    lf.run(*flags, status=3)
    api.fault = lambda request: None
    command = re.search(r"longform run .+", lf.run(*flags, "--limit", 1).err)[0]
    assert "2/2" in lf(*shlex.split(command)[1:], "--retry-failed").out


def test_one_pipeline_in_python_is_no_difference_in_writing(lf, api):
    Path("app.py").write_text(
        "async def go(story):\n    story.add_chapter(await story.ask('a', story.premise))\n"
    )
    flags = ("run", "--pipeline", "app.py:go", "--judge-model", "judge", "--limit", 2, "--format", "json")
    lf(*flags, "--test-model", "old")
    found = lf(*flags, "--test-model", "new", "--against", "old")
    assert "differ" not in found.err.replace("difference", "")
    assert found.json["against"]["writing_differences"] == []
