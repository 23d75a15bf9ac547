import json
import shutil
from pathlib import Path

import pytest

from longform import bundled_files
from tests.methods.stand_in import criterion, fenced, is_deriving, judge, kill_and_resume
from tests.support.shell import SMALL

pytestmark = pytest.mark.usefixtures("no_plots")
DIRECT = ("--pipeline", "direct")
PRICES = ("--test-price", "1,1", "--judge-price", "1,1")


def rejudge(lf, *flags, status=0):
    return lf("judge", "writer", "--format", "json", *flags, status=status).json


def derivations(api):
    return sum(map(is_deriving, api.requests))


def test_criteria_are_derived_scored_checked_and_paid_for(lf, api):
    api.reply = judge(lambda request: 4 if "Chapter 2 of" in request.prompt else 7)
    flags = (*DIRECT, *PRICES, "--method", "criteria")
    assert lf.run(*flags, "--dry-run").json["calls"] == 4 + 2 + 2 * 3 * 5
    assert not Path("runs").exists()
    done = lf.run(*flags)
    assert done.json["score"] == pytest.approx(60)
    assert [chapter["score"] for chapter in done.json["chapters"]] == [70, 40]
    assert done.json["cost"]["calls"] == len(api.requests) == 36
    assert done.json["cost_usd"] > 0
    assert str(next(Path("runs/_guides").glob("criteria-*.json"))) in done.err
    shown = lf("show", "writer", "1", "--chapter", 1).out
    assert shown.count("[not in the text]") == shown.count("nobody wrote [not in the text]") == 5
    assert [run["run"] for run in lf("list", "--format", "json").json] == ["writer"]


def test_guides_are_shared_and_an_edit_makes_a_new_judging(lf, api):
    api.reply = judge(7)
    first = lf.run(*DIRECT, "--method", "checklist").json
    lf.run(*DIRECT, "--method", "checklist", "--test-model", "other", "--judge-model", "judge-2")
    paid = len(api.requests)
    shutil.rmtree("runs/_guides")
    lf.run(*DIRECT, "--method", "checklist", "--test-model", "other", "--judge-model", "judge-2")
    assert (derivations(api), len(api.requests)) == (2, paid)
    file = next(Path("runs/_guides").glob("checklist-*.json"))
    entries = json.loads(file.read_text())
    entries[0]["checklist"] = ["Is there a goat?"]
    file.write_text(json.dumps(entries))
    api.reply, before = judge(3), len(api.requests)
    assert rejudge(lf)["judging"] == first["judging"]
    edited = rejudge(lf, "--method", "checklist")
    assert (edited["judging"], edited["score"]) == ("judge_checklist_2", 50)
    assert ["goat" in request.prompt for request in api.requests[before:]] == [True] * 3
    assert lf.report("writer", "--judging", first["judging"])["score"] == 70


def test_a_failed_derivation_is_a_named_gap_that_judge_fills(lf, api):
    api.reply = lambda request: "No." if is_deriving(request) and request.number else judge(6)(request)
    result = lf.run(*DIRECT, "--method", "checklist", "--threads", 1, status=3).json
    assert (result["score"], result["stories"]["scored"]) == (60, 1)
    assert [failure["kind"] for failure in result["failures"]] == ["no checklist"]
    api.reply = judge(6)
    filled = rejudge(lf)
    assert (filled["judging"], filled["stories"]["scored"]) == (result["judging"], 2)


def test_own_guides_replace_derivation(lf, api):
    api.reply = judge(9)
    Path("mine.json").write_text(
        json.dumps([criterion("Voice"), {"name": "Pace", "description": "It moves."}])
    )
    result = lf.run(*DIRECT, "--method", "criteria", "--guides", "mine.json").json
    assert {one["criterion"]: one["score"] for one in result["criteria"]} == {"Voice": 90, "Pace": 90}
    Path("mine.json").write_text(json.dumps([{"premise": "Another.", "criteria": [criterion("Voice")]}]))
    assert "No entry" in lf("judge", "writer", "--guides", "mine.json", status=2).err
    Path("mine.json").write_text('[{"id": 1, "criteria": [{"name": "Voice"}]}]')
    assert "entry 1" in lf("judge", "writer", "--guides", "mine.json", status=2).err
    assert derivations(api) == 0


def test_reference_chapters_are_shown_and_a_premise_without_one_is_a_gap(lf, api):
    api.reply = judge(8)
    lf.run(*DIRECT, "--test-model", "gold", "--limit", 1, "--chapter-words", 90)
    before = len(api.requests)
    result = lf.run(*DIRECT, "--method", "reference", "--reference", "gold", "--judge-json", status=3).json
    assert (result["score"], result["failures"][0]["kind"]) == (80, "no reference")
    asked = next(r for r in api.requests[before:] if "chapter 2 of 2. You have not" in r.prompt)
    assert fenced(asked, "reference") == api.requests_for("gold")[1].answer.text
    assert asked.schema["required"][-1] == "Overall"
    lf.run(*DIRECT, "--test-model", "gold", "--chapter-words", 90)
    filled = rejudge(lf)
    assert (filled["judging"], filled["stories"]["scored"]) == (result["judging"], 2)


def test_a_gap_is_not_filled_from_another_run_of_the_references_name(lf, api):
    api.reply, gold = judge(8), (*DIRECT, "--test-model", "gold")
    lf.run(*gold, "--limit", 1, "--chapter-words", 90, "--runs-dir", "elsewhere")
    lf.run(*gold, "--chapter-words", 30)
    lf.run(*DIRECT, "--reference", "elsewhere/gold", status=3)
    assert rejudge(lf, status=3)["stories"]["scored"] == 1


def test_an_edited_copy_of_the_instructions_names_its_own_method(lf, api):
    api.reply = judge(5)
    text = (bundled_files.RUBRICS / "methods" / "checklist.toml").read_text(encoding="utf-8")
    Path("kind.toml").write_text(text.replace("demanding", "gentle"), encoding="utf-8")
    result = lf.run(*DIRECT, "--limit", 1, "--rubric", "kind.toml").json
    assert (result["method"], result["rubric"]) == ("checklist", "kind")
    assert "gentle" in api.requests[-1].prompt


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--method", "reference"), "needs --reference"),
        (("--method", "criteria", "--rubric", "eqbench"), "is for --method rubric"),
        (("--method", "criteria", "--reference", "x"), "--reference is for"),
        (("--guides", "x.json"), "--guides is for --method criteria or checklist"),
        (("--method", "checklist", "--judge-context-tokens", 4096), "is for --method rubric"),
    ],
)
def test_flags_that_do_not_go_together_cost_nothing(lf, flags, message):
    assert message in lf.run(*flags, status=2).err
    assert not Path("runs").exists()


def test_the_budget_holds_for_derivation(lf, api):
    done = lf.run(*DIRECT, *PRICES, "--method", "criteria", "--budget", 0.001, status=3)
    assert "budget" in done.err
    assert not api.requests


def command(model, *flags):
    return (
        "run",
        "--test-model",
        model,
        "--judge-model",
        "judge",
        *SMALL,
        *DIRECT,
        "--format",
        "json",
        *flags,
    )


@pytest.mark.slow
def test_two_processes_derive_once(lf, api):
    api.reply, api.delay = judge(), lambda request: 2 * is_deriving(request)
    processes = [lf.start(*command(model, "--method", "checklist")) for model in ("one", "two")]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0]
    assert derivations(api) == 2


@pytest.mark.slow
@pytest.mark.parametrize(("method", "after"), [("criteria", 1), ("checklist", 7), ("reference", 5)])
def test_kill_and_resume(lf, api, method, after):
    api.reply, flags = judge(), ("--method", method)
    if method == "reference":
        lf.run(*DIRECT, "--test-model", "gold", "--chapter-words", 90)
        api.requests.clear()
        api.calls.clear()
        flags += ("--reference", "gold")
    assert kill_and_resume(lf, api, command("writer", *flags), "writer", after)["stories"]["scored"] == 2


@pytest.mark.hf
@pytest.mark.parametrize(
    "flags",
    [("--method", "checklist"), ("--method", "criteria", "--guides", "g.json"), ("--reference", "writer")],
)
def test_a_small_real_judge_fills_in_the_forms(lf, api, flags):
    Path("g.json").write_text(json.dumps([criterion("Voice")]))
    lf.run(*DIRECT, "--limit", 1, "--chapters", 1, "--chapter-words", 30)
    small = ("--judge-model", "hf:HuggingFaceTB/SmolLM2-135M-Instruct", "--judge-max-tokens", 70)
    assert 10 <= rejudge(lf, *flags, *small)["score"] <= 100
