"""`longform branch`: what it asks, what it pays for, and what it leaves alone."""

import json
import signal
from pathlib import Path

import pytest

from longform.branch.source import Source
from longform.store.folder import RunFolder
from longform.training.export_judging import choose_judging
from longform.training.export_pool import scored_texts
from tests.store.make_format_1 import write_inputs
from tests.support.every_reply import reply
from tests.support.server import Answer
from tests.support.shell import wait_until

pytestmark = pytest.mark.slow
SMALL = "--limit 2 --chapters 4 --chapter-words 80"


def sent(api, model):
    return [request.messages for request in api.requests_for(model)]


def outside_branches(run):
    files = Path("runs", run).rglob("*.json")
    return {path: path.read_bytes() for path in files if "branches" not in path.parts}


def groups(run):
    """The scored texts of the branched chapters, by the messages that their calls were sent."""
    source, found = Source(RunFolder(Path("runs", run))), {}
    for one in scored_texts(source, choose_judging(source, None, pairs=True)[1], branched_only=True).examples:
        if one.attempt:
            found.setdefault(repr(one.messages), []).append(one)
    return list(found.values())


@pytest.mark.parametrize("window", ["", "--context-tokens 1800"])
def test_the_writer_gets_the_very_messages_that_the_original_did(write, branch, api, window):
    write("echo", flags=f"--limit 1 --pipeline longform {window}")
    original = next(one for one in api.requests_for("echo") if "Write chapter 5" in one.prompt)
    assert (len(original.messages) < 19) == bool(window)
    api.requests.clear()
    done = branch("echo --chapter 5 --samples 2")
    branch("echo --chapter 5 --samples 1 --test-model level")
    assert sent(api, "echo") + sent(api, "level") == [original.messages] * 3
    assert api.requests_for("echo")[0].body == original.body
    assert done["branches"][0]["same_messages"] and not done["rebuilt"]
    (group,) = groups("echo")
    assert [message.model_dump() for message in group[0].messages] == original.messages
    assert sorted((one.model.name, one.sample) for one in group) == [
        *(("echo", sample) for sample in (0, 1, 2)),
        ("level", 1),
    ]
    scores = [done["branches"][0]["original"], *done["branches"][0]["candidates"]]
    assert {(one["text"], one["score"]) for one in scores} < {(c.text, c.score) for c in group}


def test_a_shortened_history_is_said_and_never_paired_with_the_original(write, branch, api):
    write("echo", flags="--limit 1")
    api.requests.clear()
    done = branch("echo --chapter 6 --samples 2 --context-tokens 1500")
    assert not done["branches"][0]["same_messages"] and "--context-tokens" in done["notes"][0]
    original, candidates = groups("echo")
    assert (len(original), len(candidates)) == (1, 2)
    assert [[message.model_dump() for message in candidates[0].messages]] * 2 == sent(api, "echo")
    api.requests.clear()
    branch("echo --chapter 6 --samples 2")
    assert not api.requests


def test_only_what_is_new_is_bought_and_the_run_stays_as_it_was(write, branch, lf, api):
    write("echo", flags=SMALL)
    before, report = outside_branches("echo"), lf.report("echo")
    for words, candidates, verdicts in [
        ("--chapter 4 --samples 2 --story 2", 2, 2),
        ("--chapter 4 --samples 3", 4, 4),
        ("--chapter 2 --chapter 4 --samples 3", 6, 6),
        ("--chapter 2 --samples 1 --limit 1", 0, 0),
        ("--chapter 2 --samples 3 --judge-model judge-2", 0, 8),
        ("--chapter 2 --samples 3 --judge-model judge,judge-2", 0, 0),
    ]:
        api.requests.clear()
        assert branch(f"echo {words} --dry-run")["calls"] == candidates + verdicts
        branch(f"echo {words}")
        assert (len(sent(api, "echo")), len(api.requests)) == (candidates, candidates + verdicts), words
    assert (outside_branches("echo"), lf.report("echo")) == (before, report)
    one, other, panel = (each["branches"][0]["candidates"][0]["score"] for each in branch("echo --show"))
    assert one != other and panel == pytest.approx((one + other) / 2)


def test_the_original_keeps_the_runs_score_under_the_runs_judge(write, branch, lf):
    write("echo", flags=SMALL)
    done = branch("echo --chapter 4 --samples 2")
    summary = done["chapters"][0]
    (reported,) = (one for one in lf.report("echo")["chapters"] if one["chapter"] == 4)
    assert summary["original"]["value"] == pytest.approx(reported["score"])
    scores = [one["score"] for row in done["branches"] for one in row["candidates"]]
    assert summary["difference"]["value"] == pytest.approx(sum(scores) / 4 - reported["score"])
    assert not done["notes"]
    assert "judged here too" in branch("echo --chapter 4 --samples 2 --judge-model judge-2")["notes"][0]


def test_a_reader_sees_the_story_so_far_and_nothing_later_and_a_copy_is_penalised(write, branch, lf, api):
    write("steady", flags="--limit 1 --chapters 4 --rubric reader")
    texts = [request.answer.text for request in api.requests_for("steady")]
    cast = api.reply
    api.reply = lambda request: texts[0] if request.model == "copier" else cast(request)
    api.requests.clear()
    done = branch("steady --test-model copier --chapter 3 --samples 2")
    (asked,) = api.requests_for("judge")
    assert [asked.prompt.count(text) for text in texts] == [2, 1, 0, 0]
    (row,) = done["branches"]
    assert row["candidates"][0]["score"] < 35 < row["original"]["score"]
    assert "copied" in row["candidates"][0]["defects"] and "word for word" in done["notes"][0]
    assert len({one.text for one in groups("steady")[0]}) == 2


def test_summaries_that_the_run_paid_for_are_not_bought_again(write, branch, api):
    write("steady", flags="--limit 1 --chapter-words 900 --rubric reader --judge-context-tokens 12000")
    assert any("Summarise it" in request.prompt for request in api.requests)
    earlier = {request.prompt for request in api.requests_for("judge")}
    api.requests.clear()
    done = branch("steady --chapter 6 --samples 2")
    assert earlier.isdisjoint(request.prompt for request in api.requests_for("judge"))
    assert done["candidates"]["scored"] == 2 and "summaries" in done["notes"][0]


def test_judging_the_run_reuses_what_its_branches_paid_for_and_counts_it_once(write, branch, lf, api):
    write("steady", flags="--limit 1 --chapter-words 900 --judge-price 3,15,0.3 --test-price 3,15,0.3")
    flags = "--rubric reader --judge-context-tokens 12000 --judge-price 3,15,0.3"
    before = lf.report("steady")
    api.requests.clear()
    words = f"steady --chapter 1 --chapter 6 --samples 1 {flags} --test-price 3,15,0.3"
    done = branch(words)
    assert lf.report("steady") == before
    paid = {request.prompt for request in api.requests_for("judge")}
    assert any("Summarise it" in prompt for prompt in paid)
    api.requests.clear()
    forecast = lf("judge", "steady", *flags.split(), "--dry-run", "--format", "json").json["calls"]
    assert lf.report("steady") == before
    lf("judge", "steady", *flags.split())
    assert len(api.requests) == forecast and paid.isdisjoint(one.prompt for one in api.requests)
    after = lf.report("steady")
    assert after["cost"]["calls"] == before["cost"]["calls"] + forecast
    assert after["cost_usd"] + branch(words)["cost_usd"] == pytest.approx(api.bill.total)
    assert after["chapters"][5]["score"] == done["branches"][1]["original"]["score"]


def test_a_branch_that_fills_a_gap_in_a_judging_leaves_the_report_as_it_was(write, branch, lf, api):
    write("echo", flags="--limit 1 --chapters 2")
    lf("judge", "echo", "--rubric", "reader", "--skip-chapter-judging", status=None)
    before = lf.report("echo")
    branch("echo --chapter 1 --chapter 2 --samples 1 --rubric reader")
    assert lf.report("echo") == before and before["rubric"] == "longform"
    api.requests.clear()
    lf("judge", "echo", "--rubric", "reader")
    assert not api.requests and lf.report("echo")["rubric"] == "reader"


@pytest.mark.parametrize("method", ["--method criteria", "--method checklist", "--reference echo"])
def test_every_method_judges_candidates_at_no_cost_to_the_run(write, branch, api, method):
    write("echo", flags=SMALL)
    before, api.reply = outside_branches("echo"), reply
    api.requests.clear()
    forecast = branch(f"echo --chapter 3 --samples 1 {method} --dry-run")["calls"]
    assert branch(f"echo --chapter 3 --samples 1 {method}")["candidates"]["scored"] == 2
    assert len(api.requests) == forecast
    assert outside_branches("echo") == before


def test_a_run_that_has_a_truncated_verdict_is_not_amended(write, branch, lf, api):
    write("echo", flags=SMALL)
    cast = api.reply
    api.reply = lambda request: Answer(cast(request), stop="odd" if request.model == "judge-2" else "end")
    lf("judge", "echo", "--judge-model", "judge-2", "--judge-url", f"{api.url}/v1", status=None)
    before = outside_branches("echo")
    words = f"--judge-model judge-2 --judge-url {api.url}/v1 --allow-finish-reason odd"
    assert branch(f"echo --chapter 1 --samples 1 {words}")["chapters"][0]["stories"] == 2
    assert outside_branches("echo") == before


def test_each_candidate_has_its_own_seed(write, branch, api):
    write("echo", flags=f"{SMALL} --limit 1 --iterations 2 --seed 7")
    branch("echo --chapter 1 --samples 3")
    seeds = [one.body["seed"] for one in api.requests_for("echo") if len(one.messages) == 1]
    assert len(seeds) == len(set(seeds)) == 8


def test_an_imported_run_is_rebuilt_and_its_originals_are_judged_again(write, branch, lf, api):
    write_inputs()
    (imported,) = lf("import", "runs.json", "--format", "json").json
    run, api.reply = imported["run"], reply
    story = RunFolder(Path("runs", run)).given_text("1.1")
    before = outside_branches(run)
    done = lf("branch", run, "--chapter", 2, "--samples", 1, "--judge-model", "judge").out
    (messages,) = sent(api, imported["test_model"])
    assert [one["content"] for one in messages[1::2]] == [*story.planning, story.chapters[0].text]
    assert RunFolder(Path("runs", run)).run().premises[0].text in messages[0]["content"]
    assert len(api.requests_for("judge")) == 2 and outside_branches(run) == before
    assert "rebuilt from the stored text" in done and "judged here too" in done
    assert [[one.sample for one in group] for group in groups(run)] == [[1]]


def test_a_manuscript_needs_a_writer_and_something_to_go_on(write, branch, lf, api, monkeypatch):
    write_inputs()
    lf("import", "book.md")
    api.reply = reply
    assert "--test-model" in lf("branch", "book", "--chapter", 2, status=2).err
    assert "no premise or plan" in lf("branch", "book", "--chapter", 1, "--test-model", "m", status=2).err
    words = "book --chapter 2 --samples 1 --test-model m --judge-model judge"
    assert branch(words)["rebuilt"]
    (messages,) = sent(api, "m")
    assert messages[1]["content"] == RunFolder(Path("runs/book")).given_text("book.1").chapters[0].text
    assert "premise" not in messages[0]["content"] and "{" not in messages[0]["content"]
    monkeypatch.setattr("longform.branch.task.bundled_turns", lambda: 1 / 0)  # They may be reworded.
    assert branch(f"{words} --dry-run")["calls"] == 0


def test_bad_input_is_refused_before_anything_is_paid_or_written(write, lf, api):
    write("echo", flags=SMALL)
    write("level", flags=f"{SMALL} --temperature 0")
    api.requests.clear()
    for words, said in {
        "echo": "--chapter 4",
        "echo --chapter 0": "from 1 to 4",
        "echo --chapter 2 --chapter 5": "--chapter 5 is not in",
        "echo --chapter last": "--chapter: ",
        "echo --chapter 2 --samples 0": "--samples: ",
        "echo --chapter 2 --story 9": "no story 9",
        "echo --chapter 2 --story 2 --limit 1": "leaves out every --story",
        "echo --chapter 2 --temperature 0": "At --temperature 0 the model",
        "echo --chapter 2 --top-k 1": "At --top-k 1",
        "level --chapter 2": "which level was written with",
        "echo --show": "no such candidates",
        "ecco --chapter 2": "Did you mean echo?",
    }.items():
        assert said in lf("branch", *words.split(), status=2).err, words
    assert not api.requests and not list(Path("runs").glob("*/branches"))
    lf("branch", "level", "--chapter", 2, "--samples", 1)


def test_a_story_that_stopped_short_is_named_and_left_out(write, lf, api):
    cast, first = api.reply, []

    def refusing_one_story(request):
        first.append(request.messages[0])
        stops = request.model == "echo" and len(request.messages) == 5 and request.messages[0] == first[0]
        return Answer("", stop="refusal") if stops else cast(request)

    api.reply = refusing_one_story
    lf(
        "run",
        "--test-model",
        "echo",
        "--judge-model",
        "judge",
        "--pipeline",
        "direct",
        *SMALL.split(),
        status=3,
    )
    done = lf("branch", "echo", "--chapter", 4, "--format", "json")
    assert len(done.json["branches"]) == 1 and "it has no chapter 4" in done.err


def test_show_prints_the_stored_candidates_and_calls_nothing(write, branch, lf, api):
    write("echo", flags=SMALL)
    rows = branch("echo --chapter 3 --chapter 4 --samples 2")["branches"]
    api.requests.clear()
    shown = lf("branch", "echo", "--show", "--story", "2", "--chapter", 4).out
    for row in rows:
        wanted = (row["story"], row["chapter"]) == ("2.1", 4)
        for one in row["original"], *row["candidates"]:
            assert (one["text"] in shown, one["verdict"] in shown) == (wanted, wanted)
    assert not api.requests


@pytest.mark.parametrize("batch", ["judge", "all"])
def test_each_role_takes_one_batch(write, branch, api, batch):
    write("echo", flags=SMALL)
    done = branch(f"echo --chapter 2 --chapter 4 --samples 2 --batch {batch}")
    assert done["candidates"]["scored"] == 8
    assert len(api.batches.submitted) == (1 if batch == "judge" else 2)


def test_the_candidates_share_a_cached_prompt_and_the_cost_is_the_servers(write, branch, api, monkeypatch):
    monkeypatch.setenv("TEST_API_URL", f"{api.url}/v1/messages")
    write("echo", flags="--limit 1 --chapter-words 900 --no-cache")
    api.bill.total = 0.0
    done = branch("echo --chapter 6 --test-price 3,15,0.3 --judge-price 3,15,0.3")
    assert done["cost_usd"] == pytest.approx(api.bill.total)
    calls = (json.loads(path.read_bytes()) for path in Path("runs").glob("echo/branches/calls/*/branch-*"))
    assert sorted(call["reply"]["usage"]["cache_read"] > 0 for call in calls) == [False, True, True, True]


def test_ctrl_c_loses_and_repeats_nothing(write, branch, lf, api):
    write("echo", flags=SMALL)
    api.requests.clear()
    api.delay, words = 0.2, "echo --chapter 3 --chapter 4 --samples 4"
    process = lf.start("branch", *words.split(), "--threads", 2)
    wait_until(lambda: len(api.requests) >= 5)
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130 and len(api.requests) < 32
    api.delay = 0
    assert branch(words)["candidates"]["scored"] == 16
    assert len(api.requests) == 32
