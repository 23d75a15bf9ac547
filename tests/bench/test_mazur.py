import csv
import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from longform.bench.files import read_bench
from longform.bench.mazur import ELEMENTS, story_score
from longform.bench.options import BenchOptions
from longform.stats.margins import Fit, Margin, side_bias
from tests.bench import made_up
from tests.bench.samples import bench, scores, write
from tests.methods.stand_in import fenced

JUDGE = ("--judge-model", "judge")


def test_published_ratings_and_win_chances(lf, shared_data):
    with (shared_data / "mazur-writing/ratings.csv").open() as file:
        published = {row["llm"]: row for row in csv.DictReader(file)}
    # The two that are fitted are not given, so they cannot be echoed.
    fitted = {"grok-4.5-high": -4.781280, "glm-5.3": 3.465524}
    others = write("others.jsonl", [row for name, row in published.items() if name not in fitted])
    pairings = shared_data / "mazur-writing/head_to_head.sample.csv"
    result = bench(lf, "mazur", "--judgments", others, "--judgments", pairings)
    rated = {one["name"]: one for one in result["ratings"]["ratings"]}
    assert {name: rated[name]["rating"] for name in fitted} == approx(fitted, abs=2e-6)
    chances = {name: float(row["thurstone_win_prob_vs_pool"]) for name, row in published.items()}
    assert {name: one["win_chance"] for name, one in rated.items()} == approx(chances, abs=2e-6)
    assert len(rated) == 47


def test_published_lists_of_elements(shared_data):
    tasks = read_bench("mazur", shared_data / "mazur-writing/elements.txt", BenchOptions()).tasks
    assert [len(task.details["elements"]) for task in tasks] == [10, 10, 9]
    assert all("600 to 800 words" in task.text and "None" not in task.text for task in tasks)


def test_the_story_score_is_a_power_mean_without_what_is_not_required():
    craft = dict.fromkeys("abcdefgh", 9)
    assert story_score(craft | dict.fromkeys(ELEMENTS, 4)) == approx(6.76)
    assert story_score(craft | dict.fromkeys(ELEMENTS[1:], 4)) == approx(((0.6 * 3 + 0.36 * 2) / 0.96) ** 2)


def test_side_bias_as_published():
    # A rate of 0.644033 for the first story, and margins of 2.762780.
    assert side_bias([2.76278] * 156_500 + [-2.76278] * 86_500) == approx(0.79586, abs=1e-5)
    assert side_bias([0.4, 0.4, 3, -3]) == 0


def test_ratings_are_weighted_sum_to_zero_and_need_a_link():
    assert Fit([Margin("a", "b", 3), Margin("b", "c", 3)]).ratings() == approx([3, 0, -3])
    assert Fit([Margin("a", "b", 4, 3), Margin("b", "a", 0)]).ratings() == approx([1.5, -1.5])
    assert np.isnan(Fit([Margin("a", "b", 1), Margin("c", "d", 1)]).ratings()).all()
    assert Fit([Margin("a", "b", 1), Margin("a", "b", 3)]).sigma() == approx(2**0.5)


def test_a_story_is_drawn_again_until_it_fits_and_is_judged_bare(lf, api):
    drafts = iter([590, 620, 900, 900, 900])

    def reply(request):
        if request.model == "judge":
            return made_up.reply(request)
        return "Here it is.\n<story>" + "Five words are here, plainly. [5] " * (next(drafts) // 5)

    api.reply = reply
    file = write(
        "t.jsonl", [{"id": 0, "prompt": made_up.brief(0, Tone="None")}, {"id": 1, "prompt": made_up.brief(1)}]
    )
    result = bench(lf, "mazur", file, "--test-model", "writer", *JUDGE, "--threads", 1, "--limit", 1)
    assert "600 to 800 words" in api.requests[0].prompt
    (asked,) = api.requests_for("judge")
    assert len(fenced(asked, "text").split()) == 620 and "Tone" not in asked.prompt
    assert list(scores(result["breakdown"]["element"])) == list(ELEMENTS[:-1])
    result = bench(lf, "mazur", file, "--test-model", "writer", *JUDGE, status=3)
    assert (result["tasks"]["missing"], api.calls["writer"]) == ({"writer: wrong length": 1}, 5)


@pytest.mark.slow
def test_runs_are_rated_in_both_orders_and_no_pair_is_paid_for_twice(lf, api):
    level = {"a": 4, "b": 1, "c": 0}

    def reply(request):
        if not fenced(request, "story_a"):
            return made_up.reply(request)
        (first, task), (second, _) = (fenced(request, name).split() for name in ("story_a", "story_b"))
        if request.model == "judge-2" and (first, second, task) == ("c", "b", "0"):
            return "I cannot say."
        noise = (1 if first < second else -1) * (0.5 if task in "13" else -0.5 if task in "24" else 0)
        return json.dumps(
            {"signed_margin": level[first] - level[second] + noise + 2 * (request.model == "judge")}
        )

    api.reply, tasks = reply, made_up.task_file("mazur")
    for name in level:
        Path(name).mkdir()
        for n in made_up.SIX:
            Path(name, f"story_wc_{n}.txt").write_text(f"<story>{name} {n} [2]</story>")
        assert "not of 600 to 800" in str(bench(lf, "mazur", tasks, "--responses", name, *JUDGE)["notes"])

    def contest(*names, status=0, flags=("--judge-model", "judge,judge-2")):
        runs = (f"mazur_{name}" for name in names)
        return lf("compare", *runs, "--pairwise", *flags, "--format", "json", status=status).json

    assert contest("a", "b", flags=["--dry-run"])["calls"] == 6 * 2
    assert contest("a", "b", status=3, flags=["--budget", 0, "--judge-price", "1,1"])["ratings"] == []
    api.requests.clear()
    assert contest("a", "b") | {"judge_model": ""} == contest("b", "a", flags=()) | {"judge_model": ""}
    assert len(api.requests) == 6 * 2 * 2
    result = contest("c", "b", "a", status=3)
    assert len(api.requests) == 3 * 6 * 2 * 2 + 2
    assert (result["story_pairs"], result["missing"]) == (17, {"judge: unreadable": 1})
    assert [one["rating"] for one in result["ratings"]] == approx([7 / 3, -2 / 3, -5 / 3])
    assert all(one["ci"][0] < one["rating"] < one["ci"][1] for one in result["ratings"])
    assert sum(one["win_chance"] for one in result["ratings"]) == approx(1.5)
    assert "under 20 margins" in str(result["notes"])
    assert result["side_bias"]["judge"] > 0.5 and result["side_bias"]["judge-2"] == 0
    assert "+2.33" in lf("report", "runs").out
