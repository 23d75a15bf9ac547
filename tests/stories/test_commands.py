import csv
import json
import shutil
from pathlib import Path

import pytest

from tests.support.server import is_judging, prose, verdict

pytestmark = pytest.mark.usefixtures("no_plots")


@pytest.fixture
def two_runs(lf, api):
    """`writer`, and a copy of it named `twin`."""
    lf.run()
    shutil.copytree("runs/writer", "runs/twin")


def test_the_output_suffix_sets_the_format(lf, two_runs):
    for name in ("r.JSON", "r.csv", "r.md", "r.txt", "r.html"):
        assert lf("report", "writer", "twin", "runs/twin", "--output", f"new/{name}").out == ""
    results = json.loads(Path("new/r.JSON").read_text())
    assert [(r["run"], r["rank"], r["rank_range"]) for r in results] == [
        ("writer", 1, [1, 2]),
        ("twin", 1, [1, 2]),
    ]
    assert Path("new/r.txt").read_text() == lf("report", "writer", "twin").out
    assert "| 1 | 1–2 | twin |" in Path("new/r.md").read_text()
    assert Path("new/r.html").read_text().lower().startswith("<!doctype html>")
    rows = list(csv.DictReader(Path("new/r.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert len(rows) == len({(r["run"], r["story"], r["chapter"], r["criterion"]) for r in rows})
    scores = {(r["run"], r["story"]): float(r["story_score"]) for r in rows}
    assert sum(scores.values()) / 4 == pytest.approx(results[0]["score"])

    assert "--format" in lf("report", "writer", "-o", "r.xlsx", status=2).err
    assert "folder" in lf("report", "writer", "-o", "new", status=2).err
    assert "own records" in lf("report", "writer", "-o", "runs/writer/run.json", status=2).err
    shutil.copytree("runs/writer", "old/writer")
    same_name = lf("report", "runs/writer", "old/writer", "--format", "json").json
    assert [r["run"] for r in same_name] == ["runs/writer", "old/writer"]


def test_most_runs_share_a_judging_though_one_lacks_it(lf, two_runs):
    lf("judge", "writer", "--judge-model", "newer-judge")
    lf.run("--run-id", "odd", "--judge-model", "odd-judge")
    results = lf("report", "odd_writer", "writer", "twin", "--format", "json").json
    assert [(r["judge_model"], r["rank"]) for r in results] == [
        ("odd-judge", None),
        ("judge", 1),
        ("judge", 1),
    ]


def test_compare_takes_two_runs_or_two_judgings(lf, api, two_runs):
    assert lf("compare", "writer", "twin").out.startswith("No difference")
    assert "second run" in lf("compare", "writer", "writer", status=2).err
    assert "longform report" in lf("compare", "writer", "twin", "twin", status=2).err
    api.reply = lambda request: verdict(request, 1)
    lf("judge", "writer", "--judge-model", "harsh-judge")
    done = lf("compare", "writer", "writer", "--format", "json")
    assert "differ in judge" in done.err
    a, b = done.json["a"]["judging"], done.json["b"]["judging"]
    assert done.json["score"]["difference"] > 0
    turned = lf("compare", "writer", "--judging", b, "--judging", a, "--format", "json").json
    assert turned["score"]["difference"] == -done.json["score"]["difference"]
    assert lf("compare", "writer", "twin", "--format", "json").json["a"]["judging"] == a


def test_chinese_survives_csv_and_export(lf, api):
    api.reply = lambda request: None if is_judging(request) else f"雨停了。{prose(120)}"
    lf.run("--test-model", "通义")
    lf("report", "通义", "-o", "r.csv")
    assert Path("r.csv").read_bytes().startswith("\ufeffrun,".encode())
    assert "\n通义," in lf("report", "通义", "--format", "csv").out
    lf("export", "通义", "-o", "s.jsonl")
    lines = [json.loads(line) for line in Path("s.jsonl").read_text(encoding="utf-8").splitlines()]
    assert lines == lf("export", "通义", "--format", "json").json
    assert [len(line["chapters"]) for line in lines] == [2, 2]
    assert lines[0]["text"] == "\n\n".join(lines[0]["chapters"])
    assert lf("export", "通义").out.count("\n\n雨停了。") == 4
    Path("books").mkdir()
    lf("export", "通义", "-o", "books")
    assert len(list(Path("books").glob("*.md"))) == 2


@pytest.mark.slow
def test_several_processes_give_the_same_report(lf, two_runs, monkeypatch):
    names = [shutil.copytree("runs/writer", f"runs/copy{number}") for number in range(8)]
    monkeypatch.setattr("slop.parallel.usable_cores", lambda: 1)
    alone = lf("report", *names, "--format", "json").json
    process = lf.start("report", *names, "--format", "json")
    assert json.loads(process.communicate()[0]) == alone
