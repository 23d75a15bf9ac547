import math
from itertools import pairwise

import numpy as np
import pytest

from longform.stats.ratings import Game, connected, ranked, ratings
from longform.stats.reward import mixed_reward


def games(a, b, rewards):
    return [Game(a, b, str(premise), reward) for premise, reward in enumerate(rewards)]


def test_odds_of_three_to_one_are_191_points():
    wins = [100, 100, 100, -100] * 100
    found = ratings("abc", games("a", "b", wins) + games("c", "b", [-reward for reward in wins]))
    step = 400 * math.log10(3)
    assert [found[name][0] for name in "abc"] == pytest.approx([1000 + step, 1000, 1000 - step], abs=0.5)


@pytest.mark.parametrize("premises", [1, 12])
def test_clean_sweeps_stay_finite_and_in_order(premises):
    names = [f"r{number:02}" for number in range(30)]
    meetings = {(names[0], other) for other in names[1:]} | set(pairwise(names))
    played = [game for a, b in sorted(meetings) for game in games(a, b, [100] * premises)]
    assert ranked(names[::-1], played) == names


def test_a_sweep_is_not_certain():
    rating, (low, high) = ratings("ab", games("a", "b", [100] * 12))["a"]
    assert 1000 < low < rating - 100 < rating + 100 < high < 2000


def test_only_linked_runs_are_rated_together():
    assert connected("abcde", games("a", "b", [0]) + games("c", "d", [0]) + games("e", "d", [0])) == [*"cde"]


def test_baselines_weigh_alike_whatever_their_gaps():
    table = np.array([[100, 0], [100, np.nan], [100, np.nan]])
    assert mixed_reward(table, "xyz")[0] == 50
    assert mixed_reward(table[1:], "yz") == (None, None)


def test_six_agreeing_premises_are_needed_as_in_a_sign_test():
    lows = [mixed_reward(np.full((n, 1), 100.0), [str(i) for i in range(n)])[1][0] for n in (5, 6)]
    assert lows[0] < 0 < lows[1]


def test_three_runs_give_the_mean_over_baselines_and_ratings(write, compare):
    for name, quality in {"a": 6, "b": 7, "c": 1}.items():
        write(name, quality)
    found = compare("a", "b", "c").json
    assert [match["reward"] for match in found["baselines"]] == [-50, 100]
    assert found["reward"] == 25
    assert [row["run"] for row in found["ratings"]] == ["b", "a", "c"]
    assert any("clean sweep" in note for note in found["notes"])


def test_a_field_is_sorted_without_all_pairs_and_a_repeat_is_free(write, compare, lf, api):
    field = dict(zip("abcdefgh", [5, 8, 1, 3, 7, 2, 6, 4], strict=True))
    for name, quality in field.items():
        write(name, 2 * quality, chapters=1, padding=quality)
    promised = compare(*field, "--dry-run")
    found = compare(*field).json
    calls = len(api.requests)
    assert [row["run"] for row in found["ratings"]] == sorted(field, key=field.get, reverse=True)
    assert all(row["ci"][0] < row["rating"] < row["ci"][1] for row in found["ratings"])
    assert calls == 4 * (7 + len(found["neighbours"])) < 4 * 20
    assert calls <= promised.json["calls"] + int(promised.err.split("at most ")[1].split()[0])
    assert compare("a", *"hgfedcb").json["ratings"][0]["rating"] == pytest.approx(
        found["ratings"][0]["rating"]
    )
    again = lf("compare", *field, "--pairwise", "--length-margin", 0)
    assert "This takes 0 judge calls." in again.err
    assert "Bradley-Terry" in again.out
    assert len(api.requests) == calls


def test_a_run_that_finished_little_is_not_rated(write, compare):
    write("a", 6)
    write("b", 9, unfinished=[0])
    write("c", 5)
    found = compare("a", "b", "c").json
    assert [(row["run"], row["rank"]) for row in found["ratings"]] == [("a", 1), ("c", 2), ("b", None)]
    assert found["verdict"].startswith("No conclusion: 1 of 2 story pairs against b")


def test_an_unreadable_judge_is_not_paid_for_further_rounds(write, compare, api):
    for name in "abcd":
        write(name, 1, premises=[0], chapters=1)
    api.reply = lambda request: "No idea."
    found = compare(*"abcd", status=3).json
    assert (found["neighbours"], found["reward"]) == ([], None)
    assert not any(row["rank"] for row in found["ratings"])


@pytest.mark.slow
def test_existing_scores_choose_the_first_neighbours(lf, api, no_plots):
    from tests.support.server import is_judging, prose, verdict

    for name, score in {"a": 5, "b": 17, "c": 9, "d": 13}.items():
        api.reply = lambda request, score=score: (
            verdict(request, lambda _: score) if is_judging(request) else prose(30, score)
        )
        lf.run("--test-model", name, "--pipeline", "direct", "--chapters", 1)
    order = sorted("abcd", key=lambda name: -lf.report(name)["score"])
    api.reply = lambda request: "Choice: A=B"
    found = lf("compare", *"abcd", "--pairwise", "--format", "json").json
    assert found["judge_model"] == "judge"
    expected = [pair for pair in pairwise(order) if "a" not in pair]
    assert [(match["a"], match["b"]) for match in found["neighbours"]] == expected
