"""An imported story that lacks a chapter in the middle."""

import json
from pathlib import Path

import pytest

from tests.support.server import prose

pytestmark = pytest.mark.usefixtures("no_plots")
TEXTS = {number: f"Mark{number}. {prose(40, number)}" for number in range(1, 9)}


def write_runs_file(missing):
    steps = dict.fromkeys(range(1, 6), "A plan.") | {5 + n: text for n, text in TEXTS.items() if n != missing}
    task = {"writing_prompt": "A late ferry.", "status": "completed", "step_outputs": steps}
    run = {"run_id_base": "x", "test_model": "m", "longform_tasks": {"1": {"1": task}}}
    Path("runs.json").write_text(json.dumps({"x_m": run}))


def exported(lf, run):
    return json.loads(lf("export", run, "--format", "jsonl").out)


def test_the_later_chapters_are_kept_under_their_own_numbers(lf):
    write_runs_file(missing=6)
    assert "lacks chapter 6" in lf("import", "runs.json").out
    story = exported(lf, "x_m")
    assert (story["chapters"], story["missing_chapters"]) == ([TEXTS[n] for n in TEXTS if n != 6], [6])
    assert TEXTS[8][:30] in lf("show", "x_m", "1", "--chapter", 8).out
    assert "no chapter 6" in lf("show", "x_m", "1", "--chapter", 6, status=2).err
    assert "## Chapter 7\n\nMark7." in lf("export", "x_m", "--format", "markdown").out
    assert lf.report("x_m")["failures"][0]["kind"] == "missing chapter"
    for command in ("report", "x_m", "--format", "html"), ("check", "x_m", "--names-only"):
        assert lf(*command).out

    Path("again.jsonl").write_text(json.dumps(story))
    lf("import", "again.jsonl")
    assert exported(lf, "again")["missing_chapters"] == [6]


def test_a_mended_file_fills_the_gap(lf):
    for missing in 6, None:
        write_runs_file(missing)
        lf("import", "runs.json")
    assert exported(lf, "x_m")["chapters"] == list(TEXTS.values())
