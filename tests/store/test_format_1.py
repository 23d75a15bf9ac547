"""Runs stored in format 1 open whole, for good. If this fails, mend the code, never the folder."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from pytest import approx

from longform.audit.findings import AuditRecord
from longform.bench.baselines import Baseline
from longform.cli.app import COMMANDS as EVERY_COMMAND
from longform.continuity.check import Check
from longform.judging.derived import SharedGuides
from longform.pairwise.task import PairwiseRecord
from longform.store.records import FORMAT, Attempt, Batch, GivenText, Judging, Run
from longform.stories.reference_score import StoredScores
from tests.conftest import NOWHERE
from tests.serve.app import serving
from tests.store.make_format_1 import COMMANDS, LEFT_OPEN
from tests.support import server_batches
from tests.support.shell import stored_calls

FIXTURE = Path(__file__).with_name("format-1")
RECORDS = {
    "run.json": Run,
    "calls": Attempt,
    "judgings": Judging,
    "texts": GivenText,
    "batches": Batch,
    "guides": SharedGuides,
    "baselines": Baseline,
    "eqbench": StoredScores,
    "checks": Check,
    "audits": AuditRecord,
    "comparisons": PairwiseRecord,
}
# `wit` is (2 x Wit + the flaw turned round) / 3, from the marks that `make_format_1.Replies` describes.
SCORES = {
    "writer": {
        "judge_longform": 71.387,
        "judge_wit": 75,
        "judge_wit_2": 68.333,
        "judge-2_wit": 61.667,
        "judge-2_judge_wit": 65,
    },
    "new": {
        "judge_wit": 76.667,
        "judge_wit_2": 76.667,
        "judge_criteria": 70,
        "judge_checklist": 70,
        "judge_reference": 70,
    },
    "old": {"judge_wit": 76.667},
    "waiting": {"judge_wit": None},
    "book": {"judge_wit": 76.667},
    "r_theirs": {"judge_eqbench_imported": 88.843},
    "wildbench_writer": {"judge_wildbench": 40},
}


@pytest.fixture(autouse=True)
def copy(lf, no_plots):
    shutil.copytree(FIXTURE / "inputs", ".", dirs_exist_ok=True)
    shutil.copytree(FIXTURE / "runs", "runs")


def stored():
    return {
        path: path.read_bytes() for path in Path("runs").rglob("*") if path.is_file() and path.name != ".lock"
    }


def without_shown(files):
    """Going back to an earlier judging is noted in a file of its own, which version 1.0 never reads."""
    return {path: content for path, content in files.items() if path.parent.name != "shown"}


def repeat(lf, start):
    (command,) = [command for command in COMMANDS if command.startswith(start)]
    return lf(*shlex.split(command), "--format", "json").json


def test_every_kind_of_record_is_here_and_valid():
    kinds = set()
    for path, content in stored().items():
        if path.parent != Path(
            "runs/_guides"
        ):  # Those are for people to edit, and are read as their files are.
            kinds.add(kind := next(part for part in path.parts[2:] if part in RECORDS))
            RECORDS[kind].model_validate(json.loads(content))
    assert kinds == RECORDS.keys()


def test_every_judging_has_its_score(lf):
    listed = lf("list", "--format", "json")
    scores = {run["run"]: {one["judging"]: one["score"] for one in run["judgings"]} for run in listed.json}
    assert scores == {run: approx(expected, abs=0.001) for run, expected in SCORES.items()}
    assert listed.err == ""


def test_a_written_run_opens_whole(lf):
    result = lf.report("writer", "--judging", "judge_longform")
    assert (result["stories"]["scored"], result["stories"]["total"]) == (2, 2)
    # Thirteen or fourteen merits, and the flaw at 4 with weight 5 and exponent 1.7.
    flaw = 5 * 100 * 0.8**1.7
    assert [chapter["score"] for chapter in result["chapters"]] == approx(
        [(14 * 5 * mark + flaw) / 19 for mark in (15, 14, 13)]
    )
    story = lf("show", "writer", "1", "--judging", "judge_longform", "--format", "json").json
    assert story["whole_story_score"] == approx((13 * 5 * 16 + flaw) / 18)
    assert len(story["planning"]) == 5
    assert [chapter["cut_off"] for chapter in story["chapters"]] == [False, False, True]
    assert "Half a face, \ud83d, looked back." in story["chapters"][0]["text"]
    assert "Open on the ferry" not in json.dumps(story)
    calls = stored_calls()
    assert sum(bool(call["failure"]) for call in calls) == 1
    assert sum(call["reply"]["stop"] == "refusal" for call in calls if call["reply"]) == 1
    assert sum(call["reply"]["reasoning"] == "Open on the ferry." for call in calls if call["reply"]) == 2


def test_the_other_kinds_give_their_figures(lf, monkeypatch):
    for role in "TEST", "JUDGE":
        monkeypatch.setenv(f"{role}_API_URL", NOWHERE)
    pairwise = repeat(lf, "compare")
    assert (pairwise["reward"], pairwise["verdicts"]) == (50, {"scored": 6, "total": 6})
    audit = repeat(lf, "audit")
    assert (audit["sample"], audit["verdicts"]["missing"]) == (2, 0)
    assert audit["repeatability"]["asked_again"]["value"] == approx(20 / 3)
    check = repeat(lf, "check")
    (finding,) = check["story_results"][0]["findings"]
    assert (check["findings"], check["words"]) == (1, 1225)
    assert "her brown eyes" in json.dumps(finding) and "her grey eyes" in json.dumps(finding)
    bench = repeat(lf, "bench")
    assert (bench["score"], bench["rewards"]["baselines"]["base"]["reward"]["score"]) == (40, 50)
    assert lf.report("r_theirs")["reference_score"] == approx(88.84, abs=0.01)
    assert any("in consecutive parts" in note for note in lf.report("book")["notes"])


def test_repeating_the_commands_reads_every_file_calls_nothing_and_changes_nothing(lf, api, monkeypatch):
    before, read, real_open = stored(), set(), Path.open

    def noting_open(path, *arguments, **keywords):
        read.add(path.resolve())
        return real_open(path, *arguments, **keywords)

    monkeypatch.setattr(Path, "open", noting_open)
    for command in [*COMMANDS, "report waiting", "report r_theirs", "report writer --output page.html"]:
        if "--redo-judging" not in command:  # That asks for a further sample.
            assert "damaged" not in lf(*shlex.split(command)).err
            assert api.requests == [], command
    unread = {path.parts[1:3] for path in before if path.resolve() not in read}
    assert unread <= {("_guides", "calls"), ("waiting", "batches")}  # The next two tests read these.
    after = stored()
    for path in without_shown({path: None for path, _ in after.items() ^ before.items()}):
        # A comparison notes when it was last used, so that the next one can default to its judge.
        assert path.parent.name == "comparisons"
        assert json.loads(after[path]) | {"used": ""} == json.loads(before[path]) | {"used": ""}


def test_guides_come_back_from_the_calls_that_derived_them(lf, api):
    before = stored()
    for path in [*Path("runs/_guides").glob("*.json"), *Path("runs/new/guides").iterdir()]:
        path.unlink()
    for method in "criteria", "checklist":
        assert lf("judge", "new", "--method", method, "--format", "json").json["score"] == 70
    assert api.requests == []
    assert without_shown(stored()) == before


def test_the_open_batch_is_collected_and_not_sent_again(lf, api):
    (record,) = [json.loads(path.read_bytes()) for path in Path("runs/waiting/batches").iterdir()]
    asked = {"model": "judge", "max_tokens": 99, "messages": [{"role": "user", "content": "?"}]}
    items = dict.fromkeys(record["items"], asked)
    headers = {"x-api-key": "anthropic-secret"}
    api.batches.submitted.append(
        server_batches.Batch(record["id"], "anthropic", headers, items, {}, record["created"])
    )
    api.reply = lambda request: "Wit: 10\nExplained Jokes: 10"
    assert lf(*shlex.split(LEFT_OPEN), "--format", "json").json["score"] == 50
    assert (len(api.batches.submitted), len(api.requests)) == (1, 3)


READERS = [
    "report writer",
    "plot writer",
    "compare new old",
    "show writer 1",
    "pin writer",
    "gate writer --min-score 50",
    "export writer",
    "sweep sweep.toml",
    "doctor --test-model writer",
]


def test_a_newer_format_is_refused_by_every_command(lf, api):
    Path("sweep.toml").write_text('judge_model = "judge"\n[[runs]]\ntest_model = "writer"')
    for path in Path("runs").glob("*/run.json"):
        path.write_text(json.dumps({"format": FORMAT + 1, "all": "different"}))
    before, commands = stored(), [*COMMANDS, *READERS, "list", "explain writer", "branch writer --chapter 1"]
    Path("rated.csv").write_text("story,rating\n1,3\n")
    commands.append("agreement writer --ratings rated.csv")
    others = {"copy", "demo", "ratings", "view"}
    assert {command.split()[0] for command in commands} == EVERY_COMMAND.keys() - others
    with serving() as app:
        assert "Upgrade longform" in app.get("/api/overview").text
    faults = {}
    for command in commands:
        done = lf(*shlex.split(command), status=None)
        clear = f"store format {FORMAT + 1}" in done.err and "Upgrade longform" in done.err
        if not clear or (done.status != 2 and command != "list") or stored() != before or api.requests:
            faults[command], before = done, stored()
    assert faults == {}


def test_a_run_becomes_format_2_with_its_first_new_call_and_keeps_all_that_it_had(lf, api):
    before, run = stored(), Path("runs/old/run.json")
    lf("judge", "old", "--redo-judging")
    assert json.loads(run.read_bytes()) == json.loads(before.pop(run)) | {"format": 2}
    assert before.items() <= stored().items()
    assert lf.report("old", "--judging", "judge_wit")["score"] == approx(76.667, abs=0.001)
