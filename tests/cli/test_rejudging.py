"""Judgings' names, going back to one, pins, and comparing two over many runs."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from pytest import approx

from tests.support.server import is_judging, verdict

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
FORMAT_1 = Path(__file__).parents[1] / "store" / "format-1"
MARKS = {"a": {"Wit": 18, "Pace": 6}, "b": {"Wit": 12, "Pace": 16}, "c": {"Wit": 4, "Pace": 4}}


def rubric(wit):
    criteria = f'[[criteria]]\nname = "Wit"\nweight = {wit}\n[[criteria]]\nname = "Pace"\n'
    Path("r.toml").write_text(f"story_weight = 0\n{criteria}")
    return "--rubric", "r.toml"


@pytest.fixture
def write(lf, api):
    def write(name, wit):
        api.reply = lambda request: verdict(request, MARKS[name].get) if is_judging(request) else None
        return lf.run("--test-model", name, "--pipeline", "direct", *rubric(wit)).json["judging"]

    return write


def judge(lf, *words, status=0):
    return lf("judge", *words, "--format", "json", status=status).json


def marks(lf):
    runs = lf("list", "--format", "json").json
    return [[(one["shown"], one["pinned"]) for one in run["judgings"]] for run in runs]


def test_a_name_means_one_rubric_whatever_a_runs_history(lf, write):
    even, witty = write("a", 1), write("b", 9)
    assert even != witty
    assert "2 different rubrics" in lf("report", "a", "b", "--judging", "judge_r", status=2).err
    assert "2 different rubrics" in lf("compare", "a", "b", "--judging", "r", status=2).err
    result = judge(lf, "a", *rubric(9))
    assert result["judging"] == witty == f"judge_r_{result['rubric_hash']}"
    assert "Several" in lf("show", "a", "--judging", "judge_r", status=2).err


def test_going_back_sticks_and_a_pin_holds(lf, api, write):
    even = write("a", 1)
    witty = judge(lf, "a", *rubric(9))["judging"]
    lf("judge", "a", *rubric(1), "--dry-run")
    assert marks(lf) == [[(False, False), (True, False)]]
    assert judge(lf, "a", *rubric(1))["score"] == lf.report("a")["score"] == approx(60)
    assert judge(lf, "a")["judging"] == lf("pin", "a", "--format", "json").json[0]["judging"] == even

    assert f"Reports will show {even}, which is pinned" in " ".join(judge(lf, "a", *rubric(9))["notes"])
    result = lf.report("a")
    assert result["judging"] == even and f"pinned, and {witty} is newer" in " ".join(result["notes"])
    assert marks(lf) == [[(True, True), (False, False)]]
    lf("pin", "a", "--clear")
    assert marks(lf) == [[(False, False), (True, False)]]
    assert api.calls["judge"] == 4

    api.fault = lambda request: "refusal"
    unfinished = judge(lf, "a", "--judge-model", "other", status=3)
    assert f"Reports will show {witty} until" in " ".join(unfinished["notes"])


def test_two_judgings_over_many_runs(lf, write):
    (even,) = {write(name, 1) for name in "abc"}
    witty = judge(lf, "a", "b", *rubric(9))[0]["judging"]
    both = "--judging", even, "--judging", witty
    done = lf("compare", "runs", *both, "--format", "json")
    found = done.json
    assert list(found["left_out"]) == ["c"] and "Left out" in done.err
    assert [(one["kind"], one["what"], one["a"], one["b"]) for one in found["changes"]] == [
        ("weights", "Wit: weight", 1, 9)
    ]
    assert [(one["run"], one["a"]["rank"], one["b"]["rank"]) for one in found["runs"]] == [
        ("a", 2, 1),
        ("b", 1, 2),
    ]
    assert [one["score"]["difference"] for one in found["runs"]] == approx([60 - 84, 70 - 62])
    assert [(one["higher_in_a"], one["higher_in_b"]) for one in found["swaps"]] == [("b", "a")]
    chapters = found["chapters"]
    assert (chapters["compared"], chapters["same_replies"], chapters["most"][0]["run"]) == (8, 8, "a")
    assert "84.0" in lf(*shlex.split(chapters["most"][0]["command"])[1:]).out

    assert "up 1" in lf("compare", "a", "b", *both, "--each-run").out
    one_each = lf("compare", "a", "b", *both, "--format", "json")
    assert one_each.json["score"]["difference"] == approx(60 - 62) and "--each-run" in one_each.err
    alone = lf("compare", "a").out
    assert "1 → 9" in alone and "longform show a 1.1 --chapter 1" in alone
    assert witty in lf("compare", "runs", status=2).err

    assert "has no judging" in lf("pin", "runs", "--judging", witty, status=2).err
    assert not list(Path("runs").glob("*/shown"))
    lf("pin", "a", "--judging", even)
    results = lf("report", "a", "b", "--format", "json").json
    assert [one["judging"] for one in results] == [even, even]
    assert "pinned to it" in " ".join(results[1]["notes"])
    lf("pin", "a", "--clear")
    judge(lf, "a", *rubric(1))
    assert "used it last" in " ".join(lf("report", "a", "b", "--format", "json").json[1]["notes"])


def test_judgings_of_version_1_keep_their_names_and_their_format(lf, api):
    shutil.copytree(FORMAT_1 / "inputs", ".", dirs_exist_ok=True)
    shutil.copytree(FORMAT_1 / "runs" / "old", "runs/old")
    shutil.copytree(FORMAT_1 / "runs" / "old", "runs/edited")
    path = Path("runs/edited/judgings/judge_wit.json")
    record = json.loads(path.read_bytes())
    record["rubric"]["criteria"][0]["weight"] = 7.0
    path.write_text(json.dumps(record))

    refusal = lf("report", "old", "edited", "--judging", "judge_wit", status=2).err
    name = judge(lf, "edited", "--rubric", "wit.toml")["judging"]
    assert f"{name} in old" in refusal
    pins = lf("pin", "runs", "--judging", name, "--format", "json").json
    assert [one["judging"] for one in pins] == [name, "judge_wit"]
    assert judge(lf, "old", "--rubric", "wit.toml")["judging"] == "judge_wit"
    assert api.requests == []
    assert {json.loads(run.read_bytes())["format"] for run in Path("runs").glob("*/run.json")} == {1}

    Path(f"runs/edited/judgings/{name}.json").unlink()
    assert "is gone" in " ".join(lf.report("edited")["notes"])
    Path("runs/old/shown/judging.json").write_text("{")
    assert lf.report("old")["judging"] == "judge_wit"
    lf("pin", "old", "--clear")
    assert lf("show", "old").err == ""


def test_a_window_that_nothing_outgrew_is_no_change_of_judge(lf, api):
    lf.run("--pipeline", "direct")
    judge(lf, "writer", "--rubric", "reader", "--judge-context-tokens", 100_000)
    kinds = {one["kind"] for one in lf("compare", "writer", "--format", "json").json["changes"]}
    assert "wording" in kinds and "judge" not in kinds
