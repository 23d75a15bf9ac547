import json
import re
from collections import Counter
from pathlib import Path

import pytest

from tests.audit.judges import JUDGES, Seen, make_run, replying
from tests.support.server import is_judging, verdict

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_plots")]
SOUND = JUDGES["sound"]["exact"]
PER_CHAPTER = 16


def audit(lf, *flags, runs=("writer",), sample=1, status=0):
    return lf(
        "audit",
        *runs,
        "--judge-model",
        "judge",
        "--sample",
        sample,
        "--format",
        "json",
        *flags,
        status=status,
    )


def test_the_cost_comes_first_a_repeat_is_free_and_a_larger_sample_extends(lf, api):
    make_run(premises=2)
    api.reply = replying(SOUND)
    dry = audit(lf, "--dry-run", "--judge-price", "3,15").json
    assert (dry["calls"], dry["cost_usd"] > 0, api.requests) == (PER_CHAPTER, True, [])
    assert not Path("runs/writer/audits").exists()

    first = audit(lf, "--judge-price", "3,15")
    assert re.match(rf"This audit needs 16 calls .* about \${dry['cost_usd']:.2f}", first.err)
    assert (first.json["verdict"], first.json["sensitivity"]["fell"]["ci"]) == ("too little data", None)
    assert audit(lf).json == first.json
    assert api.calls["judge"] == PER_CHAPTER
    audit(lf, sample=2)
    assert api.calls["judge"] == 2 * PER_CHAPTER

    records = [json.loads(path.read_text("utf-8")) for path in Path("runs/writer/audits").iterdir()]
    small, large = sorted(records, key=lambda record: len(record["chapters"]))
    assert small["chapters"] == large["chapters"][:1]
    assert (small["result"], small["judging"]["judge"]["name"]) == (first.json, "judge")


def test_it_shares_undamaged_verdicts_with_run_and_leaves_the_report_alone(lf, api):
    before = lf.run("--limit", 1).json
    sent = {request.prompt for request in api.requests_for("judge")}
    result = audit(lf).json
    asked = [request.prompt for request in api.requests_for("judge")[3:]]
    assert len(asked) == result["verdicts"]["total"] - 1
    assert sum(prompt in sent for prompt in asked) == 1  # The repeat.

    lf("audit", "writer", "--judge-model", "judge-2", "--sample", 1)
    after = lf.report("writer")
    assert (after["judging"], after["score"]) == (before["judging"], before["score"])
    paid = api.calls["judge-2"]
    lf("judge", "writer", "--judge-model", "judge-2")
    assert api.calls["judge-2"] == paid + 2


def test_the_rubrics_penalty_does_not_make_a_blind_judge_look_sensitive(lf, api):
    make_run(premises=1)
    api.reply = lambda request: verdict(request, 12)
    assert [one["change"]["value"] for one in audit(lf).json["damage"]] == [0] * 6


def test_position_questions_differ_in_the_label_alone(lf, api):
    make_run(premises=1)
    audit(lf)
    moved = [request.prompt for request in api.requests if Seen(request.prompt).total == 8]
    assert sorted(Seen(prompt).number for prompt in moved) == [1, 2, 7, 8]
    assert all(Seen(prompt).text.startswith(f"# Chapter {Seen(prompt).number}:") for prompt in moved)
    assert len({re.sub(r"Chapter \d|chapter_text-\w+", "", prompt) for prompt in moved}) == 1
    assert "A plan." not in moved[0] and "Plan Adherence" not in moved[0]


def test_unreadable_verdicts_are_counted_never_scored_and_not_paid_for_again(lf, api):
    make_run(premises=1)
    sound, tries = replying(SOUND), Counter()

    def reply(request):
        faults = Seen(request.prompt).faults
        tries[request.prompt] += 1
        stumbles = "padded" in faults and tries[request.prompt] == 1
        looped = "looped" in faults and "* * *" not in request.prompt
        return "Lovely." if looped or stumbles else sound(request)

    api.reply = reply
    result = audit(lf).json
    counts = result["verdicts"]
    assert (counts["scored"], counts["unreadable"], counts["retried"], counts["missing"]) == (15, 1, 1, 0)
    assert (result["damage"][1]["pairs"], result["damage"][1]["change"]["value"]) == (0, None)
    paid = api.calls["judge"]
    assert audit(lf).json == result
    assert api.calls["judge"] == paid


def test_a_judge_that_is_never_readable_fails_and_stops_being_paid(lf, api):
    make_run("a", premises=3), make_run("b", premises=3)
    api.reply = lambda request: "Lovely."
    result = audit(lf, "--threads", 1, runs=("a", "b"), sample=6).json
    assert (result["verdict"], result["diagnosis"]) == ("not good enough", ["unreadable"])
    paid = api.calls["judge"]
    audit(lf, runs=("a", "b"), sample=6)
    assert api.calls["judge"] == paid < 50
    assert "Position bias" not in lf("audit", "a", "b", "--judge-model", "judge", "--sample", 6).out


def test_the_budget_covers_all_runs_and_resumes(lf, api):
    make_run("a", premises=1), make_run("b", premises=1)
    flags = ("--judge-price", "10,10", "--judge-max-tokens", 400)
    part = audit(lf, *flags, "--budget", 0.4, runs=("a", "b"), sample=2, status=3).json
    assert 0.25 < part["cost_usd"] <= 0.4
    assert part["verdict"] == "too little data" and part["verdicts"]["missing"] > 0
    assert audit(lf, *flags, "--budget", 0.4, runs=("b", "a"), sample=2, status=3).json["cost_usd"] <= 0.4
    whole = audit(lf, *flags, "--budget", 5, runs=("a", "b"), sample=2).json
    assert api.calls["judge"] == whole["verdicts"]["scored"] == 32


def test_a_failed_call_is_missing_and_asked_again(lf, api):
    make_run(premises=1)
    api.fault = lambda request: "500" if "padded" in Seen(request.prompt).faults else None
    assert audit(lf, "--max-retries", 0, status=3).json["verdicts"]["missing"] == 1
    api.fault = lambda request: None
    assert audit(lf).json["verdicts"]["missing"] == 0
    assert api.calls["judge"] == PER_CHAPTER + 1


def test_batches(lf, api):
    make_run("a", premises=1), make_run("b", premises=1)
    done = lf("audit", "a", "b", "--judge-model", "anthropic:judge", "--sample", 2, "--batch", "judge")
    assert "32/32 scored" in done.out
    assert len({request.batch for request in api.requests} - {None}) == 2
    assert all(request.batch for request in api.requests)


def test_separation_and_agreement_in_words(lf, api):
    for name, level in ("good", 75), ("poor", 55), ("twin", 75):
        make_run(name, premises=8, chapters=2, level=level)
    api.reply = replying(SOUND)
    lf("judge", "poor", "--judge-model", "judge-2")
    lf("judge", "poor", "--judge-model", "judge")
    flags = ("audit", "good", "poor", "twin", "--judge-model", "judge", "--sample", 8)
    text = lf(*flags, "--against", "judge-2_longform").out
    assert "2 of 3 pairs of runs told apart" in text
    assert "rank correlation 1.00" in text and "over 16 chapters" in text
    assert "leaves out the runs that lack it: good, twin" in text
    assert "Conclusion: good enough (sound)." in text


def test_ratings_that_run_the_other_way_fail_the_judge(lf, api):
    folder = make_run(premises=8, chapters=1)
    api.reply = replying(SOUND)
    texts = {n: folder.given_text(f"{n}.1").chapters[0].text for n in range(1, 9)}
    rows = (f"{n}.1,-{re.search(r'worth (..)', text)[1]}" for n, text in texts.items())
    Path("mine.csv").write_text("\n".join(["story,rating", *rows]))
    result = audit(lf, "--ratings", "mine.csv").json
    (found,) = result["agreement"]
    assert (found["level"], found["items"], found["difference"]) == ("stories", 8, None)
    assert found["correlation"] == pytest.approx(-1)
    assert result["diagnosis"] == ["disagreeing"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--judge-model", "judge-2"), "one judge at a time"),
        (("--against", "nobody"), "there is no judging nobody"),
        (("--ratings", "absent.csv"), "does not exist"),
        (("--budget", 1), "--judge-price"),
        (("--sample", 0), "--sample"),
    ],
)
def test_bad_input_costs_nothing(lf, api, flags, message):
    make_run(premises=1)
    assert message in audit(lf, *flags, status=2).err
    assert not list(filter(is_judging, api.requests))
