import asyncio
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from longform.pairwise.judge import bundled_pair_wording
from tests.support.shell import wait_until

CALLS = 2 * 3 * 2
"""Two premises; two chapters and the whole story; two orders."""


@pytest.fixture
def runs(write):
    write("a", 6)
    write("b", 5)


def test_rewards_by_part_with_stories_paired_by_text(write, compare, api):
    write("a", lambda premise, chapter: {1: 9, 2: 3}[chapter], premises=[0, 1, 2])
    write("b", 4, premises=[3, 2, 1])
    done = compare("a", "b")
    found = done.json
    assert f"This takes {CALLS} judge calls." in done.err
    assert len(api.requests) == CALLS
    assert [chapter["reward"] for chapter in found["chapters"]] == [100, -50]
    assert (found["all_chapters"]["reward"], found["whole_story"]["reward"], found["reward"]) == (
        25,
        50,
        37.5,
    )
    assert found["baselines"][0]["outcomes"] == {"win_much": 4, "win": 4, "tie": 0, "lose": 4, "lose_much": 0}
    assert found["order"]["flip_rate"] == 0
    assert found["verdict"].startswith("Inconclusive")
    assert "1 of a, 1 of b" in found["notes"][0]
    pairs = found["baselines"][0]["pairs"]
    assert [(pair["reward"], pair["whole_story"], pair["all_chapters"]) for pair in pairs] == [
        (37.5, 50, 25)
    ] * 2
    assert pairs[0]["story_a"] != pairs[0]["story_b"] or pairs[1]["story_a"] != pairs[1]["story_b"]
    assert [
        (part["chapter"], part["a_shown_first"], part["b_shown_first"]) for part in pairs[0]["parts"]
    ] == [
        (1, "win_much", "win_much"),
        (2, "lose", "lose"),
        (None, "win", "win"),
    ]


def test_a_clear_lead_is_named(write, lf, fair):
    write("a", 1, premises=range(6), chapters=1)
    write("b", 9, premises=range(6), chapters=1)
    out = lf("compare", "a", "b", "--pairwise", "--judge-model", "judge").out
    assert out.startswith("The judge prefers b to a")
    assert "-100.0 to -8.1" in out


def test_the_reverse_a_copy_and_another_margin_cost_nothing(write, compare, api):
    write("a", 6, padding=50)
    write("b", 5)
    assert compare("a", "b").json["reward"] == 50
    assert compare("b", "a").json["reward"] == -50
    # A chapter is 350 characters longer, and the story 700.
    found = compare("a", "b", "--length-margin", 500).json
    assert (found["whole_story"]["reward"], found["all_chapters"]["reward"]) == (0, 50)
    assert compare("b", "a", "--length-margin", 349).json["reward"] == 0
    shutil.move("runs/a", "runs/renamed")
    assert compare("b", "renamed").json["reward"] == -50
    assert len(api.requests) == CALLS


def test_with_no_judge_named_the_stored_one_and_its_instructions_are_used(
    runs, compare, lf, api, monkeypatch
):
    compare("a", "b", "--judge-json")
    reworded = bundled_pair_wording().model_copy(update={"scale": "Other words"})
    monkeypatch.setattr("longform.pairwise.task.bundled_pair_wording", lambda: reworded)
    assert lf("compare", "b", "a", "--pairwise", "--format", "json").json["reward"] == -50
    assert len(api.requests) == CALLS
    compare("a", "b", "--judge-json")
    assert len(api.requests) == 2 * CALLS


def test_a_judge_that_picks_the_first_text_gives_no_winner(runs, compare, api):
    api.reply = lambda request: "Choice: A++"
    found = compare("a", "b").json
    assert found["reward"] == 0
    assert found["order"] == {"pairs": 6, "flipped": 6, "reversed": 6, "flip_rate": 1, "first_shown_wins": 1}


def test_one_order_alone_is_never_scored_and_the_gap_can_be_filled(runs, compare, api, fair):
    def spoilt(request):
        return "Chapter 2 of story A:" in request.text and request.text.find("by b 1") > request.text.find(
            "by a 1"
        )

    api.reply = lambda request: "No idea." if spoilt(request) else fair(request)
    found = compare("a", "b", status=3).json
    assert found["stories"] == {"scored": 1, "total": 2}
    assert found["verdicts"] == {"scored": CALLS - 1, "total": CALLS}
    assert [(gap["story"], gap["chapter"], gap["kind"]) for gap in found["missing"]] == [
        ("a1.1", 2, "unreadable")
    ]
    assert found["verdict"].startswith("No conclusion")
    api.reply, before = fair, len(api.requests)
    assert compare("b", "a").json["stories"]["scored"] == 2
    assert len(api.requests) == before + 1


@pytest.mark.parametrize("known", [True, False])
def test_a_story_too_long_for_the_judge_is_a_named_gap(write, compare, api, known):
    write("a", 6, padding=1200)
    write("b", 5, padding=1200)
    api.window = 6000
    found = compare("a", "b", *["--judge-context-tokens", 6000] * known, status=3).json
    assert (found["reward"], found["all_chapters"]["reward"]) == (None, 50)
    assert [(gap["chapter"], gap["kind"]) for gap in found["missing"]] == [(None, "overflow")] * 2
    assert {request.text.count(" filler") for request in api.requests} == ({2400} if known else {2400, 4800})
    assert compare("a", "b", "--skip-final-judging").json["reward"] == 50


def test_unfinished_and_unequal_stories(write, compare, api):
    write("a", 6, chapters=3, unfinished=[0], iterations=2)
    write("b", 5, iterations=2)
    found = compare("a", "b").json
    assert found["stories"] == {"scored": 2, "total": 4}
    assert (len(found["chapters"]), found["ci"], len(api.requests)) == (2, None, CALLS)
    assert "a left 2 of 4 stories unfinished" in found["notes"][0]


def test_a_dry_run_counts_and_leaves_nothing(runs, compare, api):
    found = compare("a", "b", "--dry-run", "--judge-price", "1,1").json
    assert found["calls"] == CALLS
    assert found["cost_usd"] > 0
    assert not api.requests
    assert not Path("runs/a/pairwise").exists()


def test_the_budget_holds_across_resumes_in_either_order(runs, compare, api):
    flags = ("--judge-price", "1000,0", "--budget", 4)
    first = compare("a", "b", *flags, status=3).json
    assert 0 < first["cost_usd"] <= 4
    assert compare("b", "a", *flags, status=3).json["cost_usd"] == pytest.approx(first["cost_usd"])
    assert compare("b", "a").json["reward"] == -50
    assert len(api.requests) == CALLS


def test_a_comparison_is_no_part_of_a_runs_cost(runs, compare, lf):
    compare("a", "b")
    assert lf.report("a")["cost"]["calls"] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a"], "two or more"),
        (["a", "runs/a"], "two or more"),
        (["a", "other"], "no premise in common"),
        (["a", "b", "--judge-model", "x", "--judge-model", "y"], "one --judge-model"),
        (["a", "b", "--skip-final-judging", "--skip-chapter-judging"], "nothing to compare"),
        (["a", "b", "--length-margin", "-2"], "--length-margin"),
        (["a", "b", "--budget", "1"], "--judge-price"),
        (["a", "b", "--judging", "x"], "--judging"),
    ],
)
def test_bad_input_is_refused_before_any_call(runs, write, compare, api, arguments, cause):
    write("other", 1, premises=[7])
    assert cause in compare(*arguments, status=2).err
    assert not api.requests


def test_a_failed_verdict_is_named_by_its_story_and_runs(runs, compare, api):
    api.reply = lambda request: "Both are lovely."
    assert re.search(r"failed at story \w+\.1 of a against b, pair-", compare("a", "b", status=3).err)


def test_a_judge_is_not_ignored_without_pairwise(runs, lf):
    assert "--pairwise" in lf("compare", "a", "b", "--judge-model", "judge", status=2).err


@pytest.mark.slow
def test_after_a_kill_only_the_calls_in_flight_are_repeated(runs, compare, lf, api):
    hung = []

    async def hang_after_five(request):
        if request.number >= 5:
            hung.append(request.text)
            await asyncio.Event().wait()

    api.delay = hang_after_five
    process = lf.start("compare", "a", "b", "--pairwise", "--judge-model", "judge")
    wait_until(lambda: len(hung) == 4 and len(list(Path("runs").glob("*/pairwise/calls/*/[!.]*.json"))) == 5)
    process.kill()
    process.wait()
    api.delay = 0
    assert compare("b", "a").json["reward"] == -50
    asked = Counter(request.text for request in api.requests)
    assert sorted(text for text, times in asked.items() if times > 1) == sorted(hung)


@pytest.mark.slow
def test_a_killed_batch_is_collected_from_the_other_side(runs, compare, lf, api):
    judge = ("--judge-model", "anthropic:claude-sonnet-4-6")
    api.batches.hold()
    process = lf.start("compare", "a", "b", "--pairwise", *judge, "--batch", "judge")
    assert any("Submitted" in line for line in process.stderr)
    process.kill()
    process.wait()
    api.batches.release()
    assert compare("b", "a", *judge).json["reward"] == -50
    assert (len(api.batches.submitted), len(api.requests)) == (1, CALLS)


@pytest.mark.slow
def test_opposite_commands_at_once_neither_deadlock_nor_pay_twice(runs, lf, api, fair):
    api.delay = 0.2
    both = [lf.start("compare", *order, "--pairwise", "--judge-model", "judge") for order in ("ab", "ba")]
    assert [process.wait(90) for process in both] == [0, 0]
    assert len(api.requests) == CALLS
