"""What format 2 added opens whole, for good. If this fails, mend the code, never the folder."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from pytest import approx

from longform.ratings.folder import find_round
from tests.serve.app import serving
from tests.store.make_format_2 import COMMANDS, score_in_memory

FIXTURE = Path(__file__).with_name("format-2")
SCORES = {
    # `wit` is (2 x Wit + the flaw turned round) / 3, from the marks in `make_format_2.MARKS`.
    "old": 50,
    "new": 58.333,
    "chinese": 53.333,
    "app": 73.6,
    "hellobench_bench": 0,
    "longbench-write_bench": 87.0,
    "longwrite-ruler_bench": 157,
    "longgenbench_bench": 100,
    "constory_bench": 0,
    "creative-writing_bench": 54.5,
    "mazur_old": 7.5,
    "mazur_new": 7.5,
}


@pytest.fixture(autouse=True)
def copy(lf, no_plots):
    shutil.copytree(FIXTURE / "inputs", ".", dirs_exist_ok=True)
    shutil.copytree(FIXTURE / "runs", "runs")


def test_every_kind_of_record_is_frozen_in_one_format_or_the_other():
    source = "\n".join(path.read_text("utf-8") for path in (FIXTURE.parents[2] / "longform").rglob("*.py"))
    kinds = set(re.findall(r'(?:KIND = |save_document\(\s*)"(\w+)"', source))
    frozen = {path.name for path in FIXTURE.parent.glob("format-*/runs/**/")}
    assert {"looks", "contests"} <= kinds <= frozen


def test_every_run_has_its_score_and_labels(lf):
    listed = lf("list", "--format", "json")
    runs = {run["run"]: run for run in listed.json}
    scores = {name: one["score"] for name, run in runs.items() for one in run["judgings"]}
    assert scores == approx(SCORES, abs=0.06) and listed.err == ""
    old = runs["old"]
    assert (old["step"], old["tags"], old["judgings"][0]["pinned"]) == (100, {"lr": "1e-5"}, True)
    assert [lf.report(run)["language"] for run in ("chinese", "buch")] == ["zh", "de"]


def test_a_pipelines_story_opens_without_its_code(lf):
    Path("app.py").unlink()
    story = lf("show", "app", "1", "--format", "json").json
    assert [chapter["text"][:11] for chapter in story["chapters"]] == ["Signed new."] * 2


def test_ratings_stand_and_their_readers_can_go_on(lf):
    rows = lf("ratings", "--format", "json").json
    assert [(row["rater"], row["rating"] or row["preferred"]) for row in rows] == [
        ("r1", 4),
        ("chapters, reader 2", 5),
        ("r1", "run"),
        ("pairs, reader 2", "tie"),
    ]
    assert all(row["notes"].endswith("Why sign it?") and not row["stale"] for row in rows)
    assert "2 ratings of 2 texts, by 2 readers" in lf("agreement", "old", "new", status=None).out
    link = f"/rate/{find_round(Path('runs'), 'pairs').readers()[0].token}"
    with serving() as http:
        assert http.get(f"{link}/progress").json() == {"rated": [True, False]}
        assert len(http.get(f"{link}/items/2").json()["texts"]) == 2


@pytest.mark.slow
def test_repeating_the_commands_calls_nothing_and_loses_nothing(lf, api, monkeypatch):
    monkeypatch.setenv("JUDGE_API_URL", f"{api.url}/v1")
    before = {path: path.read_bytes() for path in Path("runs").rglob("*.json")}
    for command in COMMANDS:
        assert "damaged" not in lf(*shlex.split(command)).err
        assert api.requests == [], command
    assert [one.score for one in score_in_memory()] == [50] and api.requests == []
    changed = {path.parent.name for path, content in before.items() if path.read_bytes() != content}
    assert changed <= {"contests"}  # It notes when it was last used.
