import csv
import gzip
import json
from pathlib import Path

import pytest

from tests.eqbench.their_files import CHAPTER, FINAL, marks, reply, run, save, snapshot, task
from tests.support.server_replies import prose


def imported(lf, runs):
    return lf("import", save(runs), "--format", "json").json


def test_a_gzipped_file_of_several_runs_is_imported_once(lf):
    data = gzip.compress(json.dumps(run(task("1"), task("2")) | run(task("1"), model="a/b")).encode("utf-16"))
    Path("runs.json.gz").write_bytes(data)
    first = lf("import", "runs.json.gz", "--format", "json").json
    assert [(one["run"], one["score"], one["rubric"]) for one in first] == [
        ("r_writer", 100, "eqbench"),
        ("r_a_b", 100, "eqbench"),
    ]
    before = snapshot()
    assert lf("import", "runs.json.gz").out.count("unchanged") == 2
    assert (snapshot(), Path("runs.json.gz").read_bytes()) == (before, data)


def test_a_fuller_file_extends_the_run_and_an_older_one_undoes_nothing(lf):
    early, middle = run(task("1", 6, 0)), run(task("1", 7, 1), task("2", 3, 0, status="error"))
    assert imported(lf, early)[0]["stories"]["unfinished"] == 1
    assert imported(lf, middle)[0]["stories"]["writer_failed"] == 1
    (full,) = imported(lf, run(task("1"), task("2")))
    assert (full["run"], full["status"], full["stories"]["scored"]) == ("r_writer", "extended", 2)
    before = snapshot()
    assert [imported(lf, runs)[0]["status"] for runs in (early, middle)] == ["unchanged"] * 2
    assert snapshot() == before


@pytest.mark.parametrize("other", [task("1", seed=1), task("1", writing_prompt="Another"), task("2")])
def test_two_runs_with_one_key_never_merge(lf, other):
    imported(lf, run(task("1")))
    for _ in range(2):
        assert imported(lf, run(other))[0]["run"] == "r_writer_2"
    assert imported(lf, run(task("1")))[0]["status"] == "unchanged"


def test_verdicts_given_again_are_another_judging(lf):
    (first,) = imported(lf, run(task("1")))
    (again,) = imported(lf, run(task("1", merit=10)))
    assert again["run"] == first["run"]
    assert again["score"] < lf.report("r_writer", "--judging", first["judging"])["score"] == 100


def test_the_reference_score_counts_what_ours_leaves_out_and_says_so(lf):
    gap, misspelt = task("1", merit=0), task("2")
    gap["chapter_judge_scores"] = {"1": {}, "2": {"Coherent": 10}}
    gap["chapter_raw_judge_text"] = {"1": "[ERROR: timeout]", "2": "Coherent: 10"}
    scores = misspelt["chapter_judge_scores"]["1"]
    scores["Tell-Don't Show"] = scores.pop("Tell-Don't-Show")
    misspelt["chapter_raw_judge_text"]["1"] = reply(scores)
    imported(lf, run(gap, misspelt))
    result = lf.report("r_writer")
    assert (result["score"], result["stories"]["judge_failed"]) == (100, 1)
    # Flaws weigh 11 of a story's 20; a chapter's weights sum to 18.
    assert result["reference_score"] == pytest.approx(((50 + 55) / 2 + (100 * 17 / 18 + 200) / 3) / 2)
    assert "1 story with a missing" in result["notes"][0]
    assert "Tell-Don't Show" in result["notes"][0]


@pytest.mark.parametrize(("index", "factor"), [(4, 1), (11.5, 0.7), (18, 0.4), (19, 0.6)])
def test_staccato_indexes_mean_version_1_1(lf, index, factor):
    (result,) = imported(lf, run(task("1", chapter_staccato_index={"1": index, "2": 0})))
    assert result["rubric"] == "eqbench-v1.1"
    assert result["reference_score"] == pytest.approx(100 * (factor + 2) / 3)


def test_an_ensemble_becomes_a_panel(lf):
    each = [task("1", merit=merit) for merit in (20, 10)]
    ensemble = task(
        "1",
        judge_models=["judge", "other"],
        chapter_judge_scores={n: marks(CHAPTER, 15) for n in "12"},
        final_judge_scores=[marks(FINAL, 15)],
        chapter_raw_judges_text=[one["chapter_raw_judge_text"] for one in each],
        final_raw_judges_texts=[one["final_raw_judge_texts"] for one in each],
    )
    imported(lf, run(ensemble))
    result = lf.report("r_writer")
    assert [member["judge_model"] for member in result["panel"]] == ["judge", "other"]
    assert result["score"] == pytest.approx(result["reference_score"])
    assert imported(lf, run(ensemble))[0]["status"] == "unchanged"


def test_scores_without_their_replies_still_count(lf):
    (result,) = imported(lf, run(task("1", chapter_raw_judge_text=None, final_raw_judge_texts=[])))
    assert result["score"] == 100


def test_imported_verdicts_are_never_topped_up(lf, api, no_plots):
    (theirs,) = imported(lf, run(task("1", verdicts=2)))
    old = lf.report("r_writer")
    ours = lf("judge", "r_writer", "--judge-model", "judge", "--format", "json").json
    assert len(api.requests) == 3
    assert "<chapter_text-" in "".join(request.prompt for request in api.requests)
    assert (ours["rubric"], ours["reference_score"]) == ("eqbench", None)
    assert ours["rubric_hash"] != old["rubric_hash"]
    assert lf.report("r_writer", "--judging", theirs["judging"])["score"] is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(run(task("1")))[:900], "not valid JSON"),
        (json.dumps(run(task("1"), model="a") | run(task("1", step_outputs=[1]))), "1/1/step_outputs"),
        (json.dumps(run(task("1"))).replace('"iterations": 1', '"iterations": 99999999'), "iterations"),
        (json.dumps(run()), "no stories"),
    ],
    ids=["cut short", "wrong type", "huge", "empty"],
)
def test_a_damaged_file_imports_nothing(lf, text, cause):
    Path("runs.json").write_text(text)
    assert cause in lf("import", "runs.json", status=2).err
    assert not Path("runs").exists()


@pytest.mark.slow
def test_published_scores_are_reproduced(lf, shared_data):
    with (shared_data / "eqbench" / "published.csv").open() as file:
        rows = list(csv.DictReader(file))
    results = lf("import", *(shared_data / "eqbench" / row["file"] for row in rows), "--format", "json").json
    published = [float(row["overall_score_100"]) for row in rows]
    assert [result["reference_score"] for result in results] == pytest.approx(published, abs=0.06)
    assert sum(result["stories"]["scored"] for result in results) == 177


def test_other_files_are_manuscripts(lf):
    Path("book.txt").write_text(f"Chapter 1\n\n{prose(300, 1)}\n\nChapter 2\n\n{prose(300, 2)}")
    found = lf("import", "book.txt", save(run(task("1"))), "--run-id", "x", "--format", "json").json
    assert [one["run"] for one in found] == ["x_writer", "x_book"]
    assert "--run-id" in lf("import", "runs.json", "--name", "y", status=2).err


def test_an_entry_without_stories_does_not_hold_up_the_others(lf):
    done = lf("import", save({"stub": {"status": "initializing"}} | run(task("1"))))
    assert "stub" in done.err
    assert [line.split()[:2] for line in done.out.splitlines()[3:]] == [["r_writer", "imported"]]


@pytest.mark.parametrize(("merit", "explained"), [(20, False), (10, True)])
def test_the_two_scores_are_said_to_differ_only_if_they_print_differently(lf, merit, explained):
    partly_judged = task("2", verdicts=2, merit=merit, status="completed")
    shown = lf("import", save(run(task("1"), partly_judged))).out
    assert ("differs from ours" in shown) == explained
