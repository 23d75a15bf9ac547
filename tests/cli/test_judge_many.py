"""`longform judge` on several runs."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support.shell import stored_calls

JUDGE = ("--judge-model", "other", "--judge-price", "3,15")


@pytest.fixture(autouse=True)
def three_runs(lf, api, no_plots):
    for model in "abc":
        lf.run("--test-model", model, "--pipeline", "direct", "--test-price", "0,0", "--judge-price", "0,0")
    api.requests.clear()


def judge(lf, *arguments, status=0):
    return lf("judge", *arguments, "--format", "json", status=status).json


def test_they_have_one_forecast_and_end_in_a_leaderboard(lf, api):
    forecast = judge(lf, "a", "b", "c", *JUDGE, "--dry-run")
    assert (forecast["run"], forecast["calls"], len(forecast["roles"])) == ("3 runs", 18, 1)
    results = judge(lf, "a", "b", "c", *JUDGE)
    assert [(one["run"], one["judge_model"]) for one in results] == [(name, "other") for name in "abc"]
    assert all(one["rank"] for one in results)
    assert "Rank" in lf("judge", "a", "b", "c").out
    assert len(api.requests) == 18


def test_one_run_gives_an_object_and_a_folder_of_runs_a_list(lf):
    assert judge(lf, "a")["run"] == "a"
    assert len(judge(lf, "runs")) == 3
    Path("only").mkdir()
    Path("runs/a").rename("only/a")
    assert [one["run"] for one in judge(lf, "only")] == ["a"]


def test_one_budget_covers_them_all_across_resumes(lf, api):
    def spent():
        return sum(call["cost_usd"] for run in "abc" for call in stored_calls(run))

    capped = ("a", "b", "c", *JUDGE, "--judge-max-tokens", 1000, "--budget", 0.1)
    judge(lf, *capped, status=3)
    made = len(api.requests)
    assert 0 < made < 18 and spent() <= 0.1
    judge(lf, *capped, status=3)
    assert spent() <= 0.1
    judge(lf, *capped[:-1], 5)
    assert len(api.requests) == 18


def test_an_interrupted_redo_judges_no_run_a_third_time(lf, api):
    api.fault = lambda request: "moderation" if len(api.requests) > 8 else None
    judge(lf, "a", "b", "--redo-judging", "--threads", 1, status=3)
    api.fault = lambda request: None
    assert [one["judging"] for one in judge(lf, "a", "b", "--redo-judging")] == ["judge_longform_2"] * 2
    assert sum(bool(request.answer) for request in api.requests) == 12


def test_a_wrong_name_among_them_costs_nothing(lf, api):
    assert "no run named d" in lf("judge", "a", "d", *JUDGE, status=2).err
    assert not api.requests


def test_a_redo_that_must_wait_for_another_run_says_so(lf, api):
    judge(lf, "a", *JUDGE)
    assert "only fills their gaps" in lf("judge", "a", "b", *JUDGE, "--redo-judging").err
    assert len(api.requests) == 12
    assert "only fills their gaps" not in lf("judge", "a", "b", *JUDGE, "--redo-judging").err
    assert len(api.requests) == 24


def test_a_panel_begun_in_the_same_instant_as_its_judges_is_what_runs_are_ranked_by(lf, monkeypatch):
    monkeypatch.setattr("longform.judging.judgings.now", lambda: "2999-01-01T00:00:00.000+00:00")
    judge(lf, "a", "b", "--judge-model", "x,y")
    results = lf("report", "a", "b", "--format", "json").json
    assert [one["judging"] for one in results] == ["x_y_longform"] * 2


def test_a_question_that_runs_share_is_counted_once_in_the_progress(lf):
    shutil.copytree("runs/b", "runs/twin")
    ended = lf("compare", "a", "b", "twin", "--pairwise", "--judge-json")
    done, total = re.findall(r"verdicts (\d+)/(\d+) ·", ended.err)[-1]
    assert done == total


def test_a_bad_price_is_refused_by_its_flag(lf):
    ended = lf("judge", "a", "--judge-model", "other", "--judge-price", 3, status=2)
    assert "--judge-price: '3' is not a price" in ended.err
