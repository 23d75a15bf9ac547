from pathlib import Path

import pytest

from longform import bundled_files
from tests.support.server import is_judging, verdict

pytestmark = pytest.mark.usefixtures("no_plots")


def edited_rubric(old, new):
    text = (bundled_files.RUBRICS / "longform.toml").read_text(encoding="utf-8")
    assert old in text
    Path("mine.toml").write_text(text.replace(old, new), encoding="utf-8")
    return "mine.toml"


def judge(lf, *flags, status=0):
    return lf("judge", "writer", "--format", "json", *flags, status=status).json


def test_another_judge_or_rubric_keeps_earlier_judgings_and_calls_no_writer(lf, api):
    first = lf.run().json
    second = judge(lf, "--rubric", "eqbench", "--judge-model", "judge-2")
    assert (api.calls["writer"], api.calls["judge"], api.calls["judge-2"]) == (14, 6, 6)
    assert lf.report("writer")["judging"] == second["judging"] == "judge-2_eqbench"
    assert lf.report("writer", "--judging", "judge_longform")["score"] == first["score"]
    listed = lf("list", "--format", "json").json[0]["judgings"]
    assert [(one["judging"], one["scored"]) for one in listed] == [
        ("judge_longform", 2),
        ("judge-2_eqbench", 2),
    ]


def test_an_edit_to_weights_makes_no_call_and_needs_no_key(lf, api, monkeypatch):
    first = lf.run("--judge-model", "anthropic:judge").json
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    second = judge(lf, "--rubric", edited_rubric("weight = 5", "weight = 1"), "--redo-judging")
    assert len(api.requests) == 20
    assert second["score"] != first["score"]
    assert second["rubric_hash"] != first["rubric_hash"]
    assert lf.report("writer", "--judging", first["judging"])["score"] == first["score"]


def test_an_edit_to_wording_never_returns_a_stale_verdict(lf, api):
    lf.run()
    judge(lf, "--rubric", edited_rubric('name = "Pacing"', 'name = "Pacing" # Only a comment.'))
    assert api.calls["judge"] == 6
    judge(lf, "--rubric", edited_rubric('instructions = """', 'instructions = """Be kind. '))
    assert api.calls["judge"] == 12


def test_redo_resumes_an_unfinished_judging_and_resamples_a_complete_one(lf, api):
    def marks(score):
        return lambda request: verdict(request, score) if is_judging(request) else None

    redo = ("--skip-generation", "--redo-judging")
    api.reply = marks(10)
    first = lf.run().json

    api.reply = marks(14)
    assert lf.run(*redo, "--skip-final-judging").json["score"] is None
    assert api.calls["judge"] == 6 + 4
    assert lf.report("writer")["judging"] == first["judging"]

    second = lf.run(*redo).json
    assert (api.calls["writer"], api.calls["judge"]) == (14, 6 + 6)
    assert (second["judging"], second["score"] > first["score"]) == ("judge_longform_2", True)
    assert lf.report("writer", "--judging", first["judging"])["score"] == first["score"]

    judge(lf, "--rubric", edited_rubric("weight = 5", "weight = 1"))
    assert api.calls["judge"] == 12


def test_judge_alone_fills_the_gaps_of_the_latest_judging(lf, api):
    lf.run("--rubric", "eqbench", "--skip-final-judging")
    result = judge(lf)
    assert (result["judging"], result["stories"]["scored"], api.calls["judge"]) == ("judge_eqbench", 2, 6)


def test_a_run_folder_never_supplies_an_endpoint(lf, api, monkeypatch):
    lf.run("--skip-final-judging")
    monkeypatch.delenv("JUDGE_API_URL")
    assert "--judge-url" in lf("judge", "writer", status=2).err
    assert api.calls["judge"] == 4


def test_unfinished_stories_are_not_paid_to_be_judged_again(lf, api):
    Path("mine.txt").write_text("A good premise.\nA doomed premise.\n")
    api.fault = lambda r: "refusal" if "doomed" in r.text and len(r.messages) == 13 else None
    lf.run("--prompts", "mine.txt", status=3)
    assert judge(lf, "--judge-model", "judge-2", status=3)["stories"]["scored"] == 1
    assert api.calls["judge-2"] == 3


def test_a_judge_that_is_never_readable_stops_being_paid(lf, api):
    api.reply = lambda request: "Lovely." if is_judging(request) else None
    done = lf.run("--limit", 12, "--pipeline", "direct", "--threads", 1, status=3)
    assert "asked no more" in done.err
    assert api.calls["writer"] == 24
    assert api.calls["judge"] < 36 * 3 * 0.7


def test_judge_json_asks_for_a_schema(lf, api):
    assert lf.run("--judge-model", "openai:judge", "--judge-json").json["stories"]["scored"] == 2
    assert all("Pacing" in r.schema["properties"]["scores"]["required"] for r in api.requests_for("judge"))


def test_repeating_redo_on_a_half_written_run_only_resumes(lf, api):
    Path("mine.txt").write_text("A good premise.\nA doomed premise.\n")
    api.fault = lambda r: "refusal" if "doomed" in r.text and len(r.messages) == 13 else None
    lf.run("--prompts", "mine.txt", "--redo-judging", status=3)
    api.fault = lambda request: None
    assert lf.run("--prompts", "mine.txt", "--redo-judging").json["judging"] == "judge_longform"
    assert api.calls["judge"] == 6


def test_repeating_a_panels_redo_pays_only_the_member_that_is_unfinished(lf, api):
    panel = ("--judge-model", "judge-a", "--judge-model", "judge-b")
    lf.run(*panel)
    api.fault = lambda r: "refusal" if r.model == "judge-b" and "The whole story:" in r.prompt else None
    judge(lf, *panel, "--redo-judging", status=3)
    api.fault = lambda request: None
    assert judge(lf, *panel, "--redo-judging")["stories"]["scored"] == 2
    assert (api.calls["judge-a"], api.calls["judge-b"]) == (12, 14)


def test_a_judge_named_again_keeps_its_window(lf, api):
    lf.run("--chapter-words", 1500, "--judge-context-tokens", 6000)
    calls = api.calls["judge"]
    assert calls > 6
    judge(lf, "--judge-model", "judge")
    assert api.calls["judge"] == calls


def test_a_command_that_makes_no_call_says_why(lf, api):
    lf.run()
    assert "--run-id" in lf.run().err
    assert "give --rubric FILE" in lf("judge", "writer").err
    assert "Weighing" in lf("judge", "writer", "--rubric", edited_rubric("weight = 5", "weight = 1")).err


def test_a_folder_of_runs_stands_for_them_all(lf, api):
    lf.run("--limit", 1)
    Path("runs/_guides").mkdir()
    for runs in (["runs"], list(Path("runs").iterdir())):
        assert [one["run"] for one in lf("report", *runs, "--format", "json").json] == ["writer"]
