"""Scripted writers with known causes are told apart, and nothing is concluded from unlike things."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from longform.branch.cause import advice, causes
from longform.store.folder import RunFolder
from tests.branch.writers import WRITERS, Cast
from tests.support.server import Answer
from tests.support.server_replies import prose

pytestmark = pytest.mark.slow
ENDS = "--chapter 1 --chapter 6 --samples 2"


@pytest.fixture(scope="module")
def kept():
    return {}


@pytest.fixture
def write(write, api, kept, tmp_path_factory):
    """Each run is written by the first test that wants it, and copied for the rest."""

    def write_or_copy(*models, flags=""):
        if "--run-id" in flags:
            write(*models, flags=flags)
            return
        for model in models:
            if (model, flags) in kept:
                copy, asked = kept[model, flags]
                shutil.copytree(copy, Path("runs", model))
                api.reply.asked += asked  # So that a branch is a new sample, and not the original again.
            else:
                before, copy = api.reply.asked.copy(), tmp_path_factory.mktemp("kept") / model
                write(model, flags=flags)
                kept[model, flags] = shutil.copytree(Path("runs", model), copy), api.reply.asked - before

    return write_or_copy


def of(run):
    return causes(RunFolder(Path("runs", run)))


def follow(lf, text):
    """Run each command that a text gives."""
    commands = re.findall(r"`longform ([^`]+)`", text)
    assert commands
    for command in commands:
        lf(*shlex.split(command))


def test_the_writers_are_told_apart_from_either_run(write, branch, lf):
    truth = {"echo": "history", "tiring": "length", "doomed": "both"}
    write("steady", *truth, flags="--limit 12")
    assert of("echo") == of("steady") == []
    for model, cause in truth.items():
        (printed,) = branch(f"steady --test-model {model} {ENDS}")["causes"]
        (found,) = of(model)
        assert (found.model, found.cause, found.sound_run) == (model, cause, "steady")
        assert printed == json.loads(found.model_dump_json())
        assert "{:.1f} to {:.1f}".format(*found.difference.ci) in found.summary
    assert {one.model: one.cause for one in of("steady")} == truth
    reported = lf.report("echo")["degradation"]["first_to_last"]
    assert of("echo")[0].own_fall.points == pytest.approx(reported)
    shown = lf("branch", "steady", "--test-model", "echo", *ENDS.split()).out
    assert "Its own earlier text drags echo down." in shown.partition("Sampling")[0]


def test_a_judge_too_small_names_no_cause(write, lf):
    write("steady", "echo", flags="--limit 4 --chapters 2 --chapter-words 60 --judge-model smollm2-135m")
    shown = lf("branch", "steady", "--test-model", "echo", "--chapter", 2, "--samples", 1).out
    assert shown.splitlines()[1] == "No conclusion: a judge this small carries no signal."
    (found,) = of("echo")
    assert (found.cause, found.difference) == ("unclear", None) and "no signal" in found.summary


def test_a_level_writer_gets_no_cause_and_enough_samples_show_that_it_is_level(write, branch, lf):
    write("steady", "level", flags="--limit 12")
    (found,) = branch(f"steady --test-model level {ENDS}")["causes"]
    assert found["cause"] == "unclear" and "no clear drop" in found["summary"]
    follow(lf, found["summary"])
    assert [one.cause for one in of("level")] == ["neither"]


def test_a_late_chapter_alone_serves_only_where_both_runs_were_asked_alike(write, branch):
    write("steady", "echo", "tiring")
    for model, cause in ("echo", "history"), ("tiring", "length"):
        (found,) = branch(f"steady --test-model {model} --chapter 6 --samples 2")["causes"]
        assert found["cause"] == cause and "No early chapter" in found["notes"][0]
    write("doomed", flags="--chapter-words 240")
    (found,) = branch("steady --test-model doomed --chapter 6 --samples 2")["causes"]
    assert (found["cause"], found["difference"]) == ("unclear", None)
    assert "--chapter 1 --chapter 6" in found["summary"]


def test_the_advice_leads_to_a_cause_with_the_runs_own_settings_and_judge(write, lf):
    write("tiring", "poor", "steady")
    write("echo", flags="--temperature 0.9 --judge-model judge-2 --rubric reader --run-id hot")
    said = advice(RunFolder(Path("runs/hot_echo")))
    assert "branch steady --test-model echo" in said
    follow(lf, said)
    assert [one.cause for one in of("hot_echo")] == ["history"]


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (f"echo {ENDS}", "only its own stories"),
        (f"steady --test-model echo {ENDS} --limit 3", "cover 3 premises"),
        ("steady --test-model echo --chapter 1 --chapter 3 --samples 1", "last third"),
        (f"steady --test-model echo {ENDS} --temperature 1.2", "other sampler settings"),
        (f"steady --test-model echo {ENDS} --judge-model judge-2", "no judge and rubric in common"),
        (f"steady --test-model echo {ENDS} --rubric reader", "no judge and rubric in common"),
        (f"tiring --test-model echo {ENDS}", "drops itself"),
        (f"poor --test-model echo {ENDS}", "no sound history, since it scores"),
    ],
)
def test_lacking_evidence_gives_no_cause_and_a_command_that_supplies_it(write, branch, lf, words, why):
    write(*{"steady", "echo", words.split()[0]})
    branch(words)
    (found,) = of("echo")
    assert (found.cause, found.difference) == ("unclear", None) and why in found.summary
    follow(lf, found.summary)
    assert [(one.cause, one.sound_run) for one in of("echo")] == [("history", "steady")]


def test_a_model_without_a_run_of_its_own_is_told_to_write_one(write, branch, lf):
    write("steady")
    (found,) = branch(f"steady --test-model echo {ENDS}")["causes"]
    assert found["cause"] == "unclear"
    follow(lf, found["summary"])
    assert [one.cause for one in of("steady")] == ["history"]


def test_much_shorter_stories_cannot_clear_length(write, branch):
    write("echo")
    write("steady", flags="--chapter-words 100")
    (found,) = branch(f"steady --test-model echo {ENDS}")["causes"]
    assert found["cause"] == "unclear" and "0.4 times as long" in found["summary"]


def test_nor_can_stories_that_were_cut_to_fit_a_window(write, branch):
    write("steady", "echo")
    (found,) = branch(f"steady --test-model echo {ENDS} --context-tokens 1500")["causes"]
    assert found["cause"] == "unclear" and "0.3 times as long" in found["summary"]


def test_failed_candidates_are_not_taken_for_a_level_held(write, branch, api):
    write("steady", "echo")
    cast, seen = Cast(), set()

    def refusing_every_second_ending(request):
        again = request.text in seen
        seen.add(request.text)
        return Answer("", stop="refusal") if again and "6, the last" in request.prompt else cast(request)

    api.reply = refusing_every_second_ending
    done = branch(f"steady --test-model echo {ENDS}", status=3)
    assert done["candidates"] == {"total": 32, "written": 24, "scored": 24}
    assert "8 of 16 candidates for chapter 6 failed" in done["causes"][0]["summary"]


@pytest.mark.parametrize("changed", ["judge", "echo"])
def test_a_model_that_changed_behind_its_name_gives_no_cause(write, branch, api, changed):
    write("steady", "echo")
    cast = Cast()
    api.reply = lambda request: Answer(cast(request), model="another" if request.model == changed else None)
    (found,) = branch(f"steady --test-model echo {ENDS}")["causes"]
    assert found["cause"] == "unclear" and f"served {changed} as both" in found["summary"]


def test_checkpoints_served_under_one_name_keep_their_own_branches(write, branch, api, lf, monkeypatch):
    write("steady")
    for step, like in ("100", "echo"), ("200", "tiring"):
        monkeypatch.setitem(WRITERS, "tuned", WRITERS[like])
        write("tuned", flags=f"--run-id {step}")
        assert of(f"{step}_tuned") == []
        follow(lf, advice(RunFolder(Path(f"runs/{step}_tuned"))))
    assert [(one.own_run, one.cause) for one in of("steady")] == [
        ("100_tuned", "history"),
        ("200_tuned", "length"),
    ]


def test_peoples_books_serve_as_the_sound_history(write, branch, lf):
    write("echo", "tiring")
    for book in range(6):
        chapters = (f"# Chapter {n}\n\n{prose(250, 10 * book + n)}\n\n" for n in range(1, 8))
        Path(f"book{book}.md").write_text("".join(chapters))
    lf("import", *(f"book{book}.md" for book in range(6)), "--name", "books")
    for model, cause in ("echo", "history"), ("tiring", "length"):
        done = branch(f"books --test-model {model} --judge-model judge --chapter 2 --chapter 6")
        assert [one["cause"] for one in done["causes"]] == [cause] and done["rebuilt"]


def imported(lf, run):
    """Make a run look as one that EQ-Bench wrote does: its texts, with no turns, calls or usable judge."""
    folder = RunFolder(Path("runs", run))
    lf("export", run, "-o", "stories.jsonl")
    stored = folder.run()
    shutil.rmtree(folder.path)
    lf("import", "stories.jsonl", "--name", run)
    writer = {"provider": "imported", "name": stored.writer.name}
    data = json.loads((folder.path / "run.json").read_text()) | {"kind": "stories", "writer": writer}
    (folder.path / "run.json").write_text(json.dumps(data))


@pytest.mark.parametrize(("now", "cause"), [("echo", "history"), ("steady", "unclear")])
def test_an_imported_run_is_diagnosed_only_if_its_fall_is_found_again(
    write, branch, lf, monkeypatch, now, cause
):
    write("steady", "echo", flags="--limit 12")
    imported(lf, "echo")
    monkeypatch.setitem(WRITERS, "echo", WRITERS[now])
    (found,) = branch(f"steady --test-model echo {ENDS} --samples 4")["causes"]
    assert found["cause"] == "unclear"
    branch(f"echo {ENDS} --samples 4 --judge-model judge")
    (found,) = of("echo")
    assert found.cause == cause and ("written again do not" in found.summary) == (cause == "unclear")
    assert found.own_candidates == "alone" and "on its own stories" not in found.summary
    assert "again" in found.summary and "with the longform rubric" in found.summary


def test_a_damaged_run_beside_them_does_not_hide_the_cause(write, branch):
    write("steady", "echo", "level")
    for run in "level", "steady":
        branch(f"{run} --test-model echo {ENDS}")
    (record,) = Path("runs/level/branches/branchings").iterdir()
    record.write_text(record.read_text().replace('"method": "rubric"', '"method": "newer"'))
    assert [(one.cause, one.sound_run) for one in of("echo")] == [("history", "steady")]


def test_advised_commands_keep_the_server_and_the_limit_and_can_be_pasted(write, lf, api, monkeypatch):
    write("steady", "level", flags="--limit 5 --chapters 2")
    imported(lf, "level")
    url = f"{api.url}/v1"
    for name in "TEST_API_URL", "JUDGE_API_URL":
        monkeypatch.delenv(name)
    flags = f"--test-url {url} --judge-url {url} --limit 4 --chapter 1 --chapter 2 --samples 2"
    for name, value in ("FORCE_COLOR", "1"), ("COLUMNS", "60"):
        monkeypatch.setenv(name, value)
    out = lf("branch", "steady", "--test-model", "level", *flags.split()).out
    again, own = (line.strip() for line in out.splitlines() if line.startswith("  longform "))
    assert [again, own] == of("level")[0].commands and "--limit 4" in own
    api.requests.clear()
    assert "--test-url" in lf(*shlex.split(again)[1:], status=2).err
    lf(*shlex.split(re.sub(r"\w+_URL", url, again))[1:])
    assert not api.requests


def test_a_namesake_that_was_not_sent_a_setting_is_another_writer(write, branch, lf):
    write("steady", "echo", flags="--limit 4 --chapters 2")
    (found,) = branch("steady --test-model openai:echo --chapter 1 --chapter 2 --samples 1")["causes"]
    assert (found["cause"], found["difference"]) == ("unclear", None)
    assert "min_p was sent for echo, and could not be for the branches" in found["summary"]
    assert "--test-model echo " in found["commands"][0]
