import gzip
import json
import shutil
import signal
from pathlib import Path

import pytest

from longform.eqbench.data_folder import data_rubric
from tests.eqbench.their_files import CHAPTER, FINAL, FLAWS, data_folder, load, run, save, snapshot, task
from tests.support.server import Error, default_reply, is_judging
from tests.support.shell import wait_until

pytestmark = pytest.mark.usefixtures("no_plots")
FLAGS = ("--test-model", "writer", "--run-id", "r", "--runs-file", "runs.json", "--format", "json")


@pytest.fixture
def theirs(lf, api, monkeypatch):
    """Their command line: flags alone, and chapters by variable."""
    monkeypatch.setenv("NUM_CHAPTERS", "2")

    def command(*flags, status=0):
        api.requests.clear()
        return lf(
            *FLAGS, *(() if "--judge-model" in flags else ("--judge-model", "judge")), *flags, status=status
        )

    return command


def calls(api):
    judged = sum(map(is_judging, api.requests))
    return len(api.requests) - judged, judged


def tasks():
    return load()["r_writer"]["longform_tasks"]["1"]


def test_the_folders_prompts_are_sent_exactly(theirs, api):
    data_folder()
    result = theirs("--limit", 1, "--chapters", 3, "--save-interval", 2, "--verbosity", "WARNING").json
    steps = list(tasks()["1"]["step_outputs"].values())
    premise = "Premise 1 {braces}\n"
    turns = [f"Plan {n} of 3: {premise} {{x}}\n" for n in range(1, 6)]
    turns += ["First {chapter_number}\n", "Middle 2\n", "Last 3\n"]
    last = [request for request in api.requests if not is_judging(request)][-1]
    assert [m["content"] for m in last.messages] == [
        text for turn, step in zip(turns, steps, strict=True) for text in (turn, step)
    ][:-1]
    assert (last.max_tokens, last.body["temperature"], last.body["min_p"]) == (4000, 0.7, 0.1)

    def lists(names):
        lines, flaws = "\n".join(f"- {n}" for n in names), ", ".join(n for n in FLAWS if n in names)
        return f"Score:\n{lines}\nLow: {flaws} {{answer}}\n"

    story = "\n\n---\n\n".join(f"# Chapter {n}\n\n{text}" for n, text in enumerate(steps[5:], 1))
    assert {request.prompt for request in api.requests if is_judging(request)} == {
        *(f"{premise}|{steps[3]}|{steps[4]}|{n}|{steps[4 + n]}|{lists(CHAPTER)}" for n in (1, 2, 3)),
        f"{premise}|{story}|{lists(FINAL)}",
    }
    assert result["reference_score"] == pytest.approx(result["score"])


def test_replies_are_trimmed_as_they_trim_them(theirs, api):
    data_folder()
    api.reply = lambda request: f"\n  {default_reply(request)} \n"
    theirs("--limit", 1)
    last = [request for request in api.requests if not is_judging(request)][-1]
    assert last.messages[1]["content"] == api.requests[0].answer.text.strip()


def test_our_run_comes_back_from_the_file_without_a_call(lf, theirs, api):
    data_folder()
    other = run(task("1"), model="other")
    save(other)
    first = theirs().json
    entry = load()["r_writer"]
    results = entry["results"]["benchmark_results"]
    assert (entry["status"], load()["r_other"]) == ("completed", other["r_other"])
    assert results["overall_score_0_20"] == pytest.approx(first["score"] / 5, abs=0.005)
    assert results["bootstrap_analysis"]["ci_lower"] == pytest.approx(first["ci"][0] / 5)
    before = snapshot("runs/r_writer"), Path("runs.json").read_bytes()
    theirs()
    lf("import", "runs.json")
    assert (snapshot("runs/r_writer"), Path("runs.json").read_bytes()) == before
    shutil.rmtree("runs")
    assert (theirs().json["score"], calls(api)) == (first["score"], (0, 0))
    assert lf("judge", "r_writer", "--rubric", "eqbench-v1.1", "--format", "json").json["reference_score"]
    assert calls(api) == (0, 0)
    penalised = theirs("--rubric", "eqbench-v1.1").json
    assert (penalised["rubric"], calls(api)) == ("eqbench-v1.1", (0, 0))
    assert tasks()["1"]["chapter_staccato_index"].keys() == {"1", "2"}


@pytest.mark.parametrize("imported_first", [False, True])
def test_half_done_work_is_not_paid_for_again(lf, theirs, api, imported_first):
    data_folder()
    begun = run(task("1", verdicts=1, note="kept"), task("2", 6, 0))
    save(begun)
    if imported_first:
        lf("import", "runs.json")
    before = snapshot()
    assert (theirs("--dry-run").json["calls"], snapshot(), load()) == (6, before, begun)
    assert (theirs().json["stories"]["scored"], calls(api)) == (2, (1, 5))
    assert [one["status"] for one in tasks().values()] == ["completed"] * 2
    assert tasks()["1"]["note"] == "kept"
    assert lf("import", "runs.json", "--format", "json").json[0]["status"] == "unchanged"
    assert tasks()["2"]["step_outputs"].items() > task("2", 6)["step_outputs"].items()


@pytest.mark.slow
def test_a_first_try_at_the_wrong_provider_pins_nothing(theirs, api, monkeypatch):
    data_folder()
    save(run(task("1"), task("2", 6, 0)))
    with monkeypatch.context() as patch:
        patch.delenv("TEST_API_URL")
        patch.delenv("JUDGE_API_URL")
        api.fault = lambda request: Error(401, "Wrong key.")
        theirs(status=1)
    api.fault = lambda request: None
    assert (theirs().json["stories"]["scored"], calls(api)) == (2, (1, 3))


def test_a_run_with_gaps_is_written_back_and_resumed(theirs, api):
    data_folder()
    api.reply = lambda request: "No." if "Premise 2" in request.text or is_judging(request) else None
    theirs(status=3)
    assert [one["status"] for one in tasks().values()] == ["judging_chapters", "error"]
    assert tasks()["1"]["chapter_raw_judge_text"]["1"].startswith("[ERROR:")
    assert "overall_score_0_20" not in load()["r_writer"]["results"]["benchmark_results"]
    api.reply = default_reply
    theirs("--skip-final-judging")
    assert (calls(api), [one["status"] for one in tasks().values()]) == ((7, 4), ["judged_chapters"] * 2)


def test_another_judge_replaces_verdicts_only_once_it_has_finished(lf, theirs, api):
    data_folder()
    save(run(task("1"), task("2")))
    theirs("--judge-model", "judge2", "--skip-generation", "--skip-final-judging")
    assert (calls(api), tasks()["1"]) == ((0, 4), tasks()["1"] | task("1"))
    theirs("--judge-model", "judge2", "--skip-generation")
    assert (calls(api), tasks()["1"]["judge_model"]) == ((0, 2), "judge2")
    assert lf.report("r_writer", "--judging", "judge_eqbench_imported")["score"] == 100


@pytest.mark.slow
def test_redo_judging_asks_for_every_verdict_and_no_story(theirs, api):
    data_folder()
    save(run(task("1"), task("2", verdicts=2)))
    for _ in range(2):
        assert (theirs("--redo-judging").json["score"] < 100, calls(api)) == (True, (0, 6))
    assert (theirs().json["score"] < 100, calls(api)) == (True, (0, 0))


@pytest.mark.slow
def test_judges_listed_with_commas_are_an_ensemble(theirs, api):
    data_folder()
    first = theirs("--judge-model", "judge,judge2", "--limit", 1).json
    assert (calls(api), len(tasks()["1"]["chapter_judges_scores"])) == ((7, 6), 2)
    shutil.rmtree("runs")
    again = theirs("--judge-model", "judge,judge2", "--limit", 1).json
    assert (again["score"], calls(api)) == (first["score"], (0, 0))


@pytest.mark.parametrize("pipeline", ["longform", "direct"])
@pytest.mark.slow
def test_without_a_data_folder_our_prompts_are_used_and_said_to_be(lf, theirs, api, pipeline):
    flags = ("--limit", 1, "--chapter-words", 60, "--pipeline", pipeline)
    first = theirs(*flags)
    assert ("not leaderboard scores" in first.err, first.json["reference_score"]) == (True, None)
    assert {"6", "7"} <= next(iter(tasks().values()))["step_outputs"].keys()
    shutil.rmtree("runs")
    lf("import", "runs.json")
    assert (theirs(*flags).json["score"], calls(api)) == (first.json["score"], (0, 0))
    shutil.rmtree("runs")
    assert "temperature" in theirs(*flags, "--temperature", 1, status=2).err


def test_without_a_data_folder_their_verdicts_are_reused_whole_or_not_at_all(theirs, api):
    save(run(task("1"), task("2", verdicts=2)))
    assert "--data-dir" in theirs(status=2).err
    save(run(task("1"), task("2")))
    assert (theirs().json["reference_score"], calls(api)) == (100, (0, 0))
    assert (theirs("--redo-judging").json["reference_score"], calls(api)) == (None, (0, 6))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"r_writer": {', "not valid JSON"),
        ("[]", "not an EQ-Bench runs file"),
        (json.dumps(run(task("1", writing_prompt="Another"))), "other premises"),
        (json.dumps(run(task("1", 9, 0))), "4 chapters"),
        (json.dumps(run(task("1", step_outputs=dict.fromkeys("4567", "Text")))), "lacks step 1"),
        (json.dumps(run(task("1", step_outputs=dict.fromkeys("123457", "Text")))), "lacks step 6"),
    ],
    ids=["damaged", "a list", "other premises", "other length", "no planning", "a hole"],
)
def test_a_file_that_cannot_be_continued_is_left_alone(theirs, api, text, cause):
    data_folder()
    Path("runs.json").write_text(text)
    assert cause in theirs(status=2).err
    assert (Path("runs.json").read_text(), calls(api), Path("runs").exists()) == (text, (0, 0), False)


@pytest.mark.slow
def test_a_file_damaged_meanwhile_is_left_alone_and_nothing_is_lost(theirs, api):
    data_folder()
    api.reply = lambda request: Path("runs.json").write_text("{") and None
    assert "safe in" in theirs("--limit", 1, status=1).err
    assert Path("runs.json").read_text() == "{"
    theirs("--limit", 1, "--runs-file", "results/new.json.gz")
    assert calls(api) == (0, 0)
    assert "r_writer" in json.loads(gzip.decompress(Path("results/new.json.gz").read_bytes()))


def test_a_missing_file_of_the_folder_is_named(theirs):
    data_folder("elsewhere")
    Path("elsewhere/prompt3.txt").unlink()
    assert "prompt3.txt" in theirs("--data-dir", "elsewhere", status=2).err


@pytest.mark.parametrize("key", ["OPENAI_API_KEY", "TEST_API_KEY"])
@pytest.mark.slow
def test_openai_api_url_serves_any_model(lf, api, monkeypatch, key):
    data_folder()
    for name in ("TEST_API_URL", "OPENROUTER_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_API_URL", f"{api.url}/v1/chat/completions")
    monkeypatch.setenv(key, "the-key")
    flags = ("--data-dir", "data", "--limit", 1, "--chapters", 1, "--max-tokens", 16_000)
    lf("--test-model", "maker/writer", "--judge-model", "judge", *flags)
    first = api.requests[0]
    assert (first.model, first.headers["authorization"]) == ("maker/writer", "Bearer the-key")
    assert first.max_tokens == 16_000


@pytest.mark.slow
def test_processes_share_a_file_and_an_interrupted_one_writes_back(lf, api):
    data_folder()
    api.delay = lambda request: 0.5 if request.model == "slow" else 0
    flags = ("--runs-file", "runs.json", "--judge-model", "judge", "--test-model")
    slow, *others = (lf.start(*flags, model) for model in ("slow", "a", "b"))
    wait_until(lambda: sum(request.model == "slow" for request in api.requests) > 2)
    slow.send_signal(signal.SIGINT)
    assert [process.wait(90) for process in (slow, *others)] == [130, 0, 0]
    statuses = {key: entry["status"] for key, entry in load().items()}
    assert statuses == {"longform_slow": "running", "longform_a": "completed", "longform_b": "completed"}
    assert load()["longform_slow"]["longform_tasks"]["1"]["1"]["step_outputs"]


def test_a_story_that_another_judge_scored_keeps_its_verdicts_until_ours_are_whole(theirs, api):
    data_folder()
    other = task("2", merit=5, judge_model="earlier")
    save(run(task("1"), other))
    theirs("--skip-final-judging")
    assert (calls(api), tasks()["2"]) == ((0, 2), tasks()["2"] | other)
    theirs()
    assert (calls(api), tasks()["2"]["judge_model"]) == ((0, 1), "judge")


def test_kept_verdicts_are_not_put_under_our_judges_name(theirs, api):
    data_folder()
    unnamed = task("1")
    del unnamed["judge_model"]
    save(run(unnamed))
    assert "keeps the verdicts" in theirs("--judge-model", "judge2", "--limit", 1, "--skip-final-judging").err
    assert "judge2" not in Path("runs.json").read_text()
    assert (theirs("--judge-model", "judge2", "--limit", 1).json["score"] < 100, calls(api)) == (True, (0, 1))


def test_a_folder_without_weights_takes_those_of_the_usual_folder_or_the_leaderboard(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data_folder("other")
    Path("other/criteria_weights.json").unlink()

    def heavy():
        return {one.name for one in data_rubric(Path("other"), "eqbench").criteria if one.weight > 1}

    assert heavy() == {"Forced Poetry or Metaphor"}
    data_folder()
    Path("data/criteria_weights.json").write_text('{"pacing": 2}')
    assert heavy() == {"Pacing"}


@pytest.mark.slow
def test_a_run_taken_from_the_file_is_ranked_with_ours(lf, theirs, api):
    data_folder()
    lf("import", save(run(task("1"), task("2"), model="other")))
    theirs()
    apart = lf("report", "r_writer", "r_other", "--format", "json").json
    assert "a data folder's, against imported" in apart[0]["unranked_reason"]
    theirs("--test-model", "other")
    ranks = [one["rank"] for one in lf("report", "r_writer", "r_other", "--format", "json").json]
    assert (ranks, calls(api)) == ([2, 1], (0, 0))
