"""`--slop-lists`: other lists change every slop figure, are named, and change nothing that is paid for."""

import csv
import io
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import longform
import slop
from longform import slop_lists
from tests.support.server_replies import prose
from tests.support.sweeps import models, stored, sweep_file

MINE = ("--slop-lists", "mine")


def lists(folder="mine", words=("the", "and")):
    """In the published form. Words so common give any text a high score."""
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "slop_list.json").write_text(json.dumps([[word] for word in words]))
    Path(folder, "slop_list_trigrams.json").write_text('[["one of the"]]')
    with slop_lists.using(folder):
        return slop_lists.name()


@pytest.mark.slow
def test_every_command_that_shows_slop_measures_with_them_and_names_them(lf, api, no_plots):
    name, usual = lists(), lf.run("--step", 1).json
    lf.run("--run-id", "b", "--step", 2)
    paid = len(api.requests)
    own = lf.run("--step", 1, *MINE).json
    chapters = [
        text for story in lf("export", "writer", "--format", "json").json for text in story["chapters"]
    ]
    wanted = slop.combine(slop.score(text, slop.load_lists("mine")) for text in chapters).score
    assert (own["slop"]["score"], own["slop"]["lists"]) == (pytest.approx(wanted), name)
    assert usual["slop"]["score"] < wanted - 30
    assert usual["slop"]["lists"] == f"bundled ({slop.load_lists().scale.version})"
    assert (own["judging"], own["score"]) == (usual["judging"], usual["score"])

    for command in ("judge", "report", "show"):
        assert name in lf(command, "writer", *MINE).out
    for command in ("report", "compare"):
        assert name in lf(command, "writer", "b_writer", *MINE).out
    assert name in lf("show", "writer", 1, *MINE).out
    assert name in lf("report", "writer", "--format", "markdown", *MINE).out
    assert lf("explain", "writer", "--format", "json", *MINE).json["slop_lists"] == name
    story = own["story_results"][0]
    assert lf("show", "writer", "--format", "json", *MINE).json[0] == story
    row = next(csv.DictReader(io.StringIO(lf("report", "writer", "--format", "csv", *MINE).out)))
    assert (float(row["story_slop"]), row["slop_lists"]) == (pytest.approx(story["slop"]), name)
    trend = lf("plot", "writer", "b_writer", "--trend", "--by", "none", "--format", "json", *MINE).json
    assert (trend["series"][0]["points"][0]["slop"], trend["slop_lists"]) == (pytest.approx(wanted), name)

    assert longform.load("writer", slop_lists="mine").slop.score == pytest.approx(wanted)
    assert longform.judge("writer", slop_lists=Path("mine")).slop.lists == name
    assert longform.rows("writer", slop_lists="mine")[0]["story_slop"] == story["slop"]
    measures = longform.compare("writer", "b_writer", slop_lists="mine").measures
    assert (measures.slop_lists, measures.slop.a) == (name, pytest.approx(wanted, abs=3))
    assert longform.load("writer").slop.score == usual["slop"]["score"]
    assert len(api.requests) == paid


def test_a_sweep_has_one_set_of_lists_from_its_file_or_the_flag(lf, api, monkeypatch):
    monkeypatch.setattr("longform.sweep.plot.plot_sweep", lambda *_: None)
    file = sweep_file('slop_lists = "mine"\n' + models("a", "b"), "exp/sweep.toml")
    beside, flagged = lists("exp/mine"), lists("other", ["was"])
    for flags, name in ((), beside), (("--slop-lists", "other"), flagged):
        assert {run["slop"]["lists"] for run in lf("sweep", file, "--format", "json", *flags).json} == {name}
    assert len(stored()) == 2 * 2 * 5
    mixed = sweep_file('[[runs]]\ntest_model = "a"\nslop_lists = "other"\n')
    assert "only one" in lf("sweep", mixed, status=2).err


def test_wrong_lists_are_refused_before_anything_is_paid(lf, api):
    assert "--slop-lists: mine/slop_list.json" in lf.run(*MINE, status=2).err
    with pytest.raises(longform.InputError, match=r"slop_list\.json"):
        longform.run("writer", judge_model="judge", slop_lists="mine")
    assert not api.requests


def test_an_edited_list_has_another_name(lf):
    assert lists() == lists(words=["and", "the"]) != lists(words=["the"])


def _measured(text):
    return slop_lists.name(), slop.score(text, slop_lists.chosen()).score


@pytest.mark.slow
def test_a_fresh_process_is_told_the_lists(lf):
    lists()
    fresh = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    with slop_lists.using("mine"), fresh() as pool:
        assert pool.submit(slop_lists.carried(_measured), prose(200)).result() == _measured(prose(200))
