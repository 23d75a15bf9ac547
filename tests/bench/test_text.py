"""A benchmark's screens open with the answer."""

import pytest

from longform.bench.benchmark import BenchVerdicts, JudgedTask, benchmark_named
from longform.bench.board import BenchBoard, Standings
from longform.bench.board_text import board_text
from longform.bench.result import FEW_SCORED, result_of_verdicts
from longform.bench.text import bench_summary, rating_finding
from longform.display.terminal import plain
from longform.stats.margins import Rating, Ratings
from longform.stories.notes import NO_CONCLUSION
from longform.story import Premise
from tests.bench import made_up


def result(*marks, **fields):
    items = [JudgedTask(Premise(id=str(n), text=""), mark) for n, mark in enumerate(marks)]
    return result_of_verdicts(BenchVerdicts("wildbench", "m", items)).model_copy(update=fields)


@pytest.mark.parametrize(
    ("marks", "said"),
    [
        ((6, 8), "It scores 40.00 on a scale of -80 to 100."),
        ((7, None), f"It scores 40.00 on a scale of -80 to 100. {FEW_SCORED}"),
        ((None, None), "There is no overall score, with 0 of 2 tasks scored."),
    ],
)
def test_a_result_opens_with_its_score_and_any_doubt(marks, said):
    shown = plain(*bench_summary(result(*marks)))
    assert shown.splitlines()[1] == said and shown.count(FEW_SCORED) <= 1


@pytest.mark.parametrize(
    ("second", "worst", "said"),
    [(2, 1, "by more than noise"), (2, 2, "places 1 to 2 open"), (1, 2, "a and b share first place")],
)
def test_a_ranking_says_whether_the_lead_is_clear(second, worst, said):
    results = [
        result(6, 8, run="a", rank=1, rank_range=(1, worst)),
        result(6, 8, run="b", rank=second, rank_range=(3 - worst, 2)),
    ]
    table = Standings(benchmark="wildbench", title="WildBench", judge_model="j", tasks=2, results=results)
    assert said in plain(*board_text(BenchBoard(results=results, tables=[table]))).splitlines()[1]


@pytest.mark.parametrize(("ci", "doubted"), [((0.5, 1.5), False), ((-1, 3), True), (None, True)])
def test_a_lead_in_ratings_is_doubted_unless_the_intervals_part(ci, doubted):
    rows = [("a", 1, ci), ("b", -1, (-1.5, -0.5))]
    ratings = [Rating(name=name, rating=x, ci=own, win_chance=None, story_pairs=9) for name, x, own in rows]
    said = rating_finding(Ratings(ratings=ratings, sigma=None))
    assert "2.00 points above b" in said and ("may be noise" in said) == doubted


def test_a_flaw_is_named_so_that_higher_is_better():
    assert benchmark_named("creative-writing").group_label("Amateurish (inverted)") == "avoiding Amateurish"


@pytest.mark.slow
def test_a_judge_with_no_signal_gives_no_score_leader_or_winner(lf, api, no_plots):
    api.reply, tasks = made_up.reply, made_up.task_file("mazur")
    judge, runs = ("--judge-model", "judge-smollm2-135m"), ("mazur_good", "mazur_poor")
    for model in "good", "poor":
        assert lf("bench", "mazur", tasks, "--test-model", model, *judge).out.splitlines()[1] == NO_CONCLUSION
    assert lf("report", *runs).out.splitlines()[1] == NO_CONCLUSION
    compared = lf("compare", *runs, "--format", "json").json
    assert (compared["higher"], compared["better"], compared["verdict"]) == ("a", None, NO_CONCLUSION)
    assert lf("compare", *runs, "--pairwise", *judge).out.splitlines()[1] == NO_CONCLUSION
