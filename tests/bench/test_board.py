"""Benchmark runs beside one another."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from longform.bench.differences import differences, rank_ranges
from longform.bench.figures import Formula, piece_id
from longform.stats.difference import paired_difference
from tests.bench import made_up
from tests.bench.samples import bench, write


def formula(values, pieces=1):
    return Formula([{piece_id(str(n), i): [value] for n, value in enumerate(values) for i in range(pieces)}])


def test_a_difference_is_that_of_stories_and_more_pieces_of_a_prompt_do_not_narrow_it():
    a, b = np.random.default_rng(1).normal(50, 10, (2, 20))
    expected = paired_difference(*(formula(side).columns[0] for side in (a, b)))
    for pieces in 1, 3:
        found = differences([formula(a, pieces), formula(b, pieces)])[0, 1]
        assert (found.difference, *found.ci, found.p) == approx(
            (expected.difference, *expected.ci, expected.p), rel=0.05
        )


def test_ranks_that_noise_leaves_open():
    a, b, c = np.random.default_rng(1).normal(0, 1, (3, 20))
    assert rank_ranges([formula(a + 9), formula(b), formula(c)]) == [(1, 1), (2, 3), (2, 3)]
    assert rank_ranges([formula([2, 2, 2]), formula([1, 1, 1])]) == [(1, 2), (1, 2)]


@pytest.mark.slow
def test_one_model_across_benchmarks_and_only_like_runs_ranked(lf, api, no_plots, monkeypatch):
    monkeypatch.setattr("longform.bench.plot.plot_results", lambda *args: None)
    api.reply = made_up.reply
    hello = made_up.task_file("hellobench")
    longer = write("8k.jsonl", [one | {"instruction": "More."} for one in made_up.RECORDS["hellobench"]])
    Path("sweep.toml").write_text(
        'judge_model = "judge"\ntest_model = "good"\n'
        + "".join(
            f'[[runs]]\nbenchmark = "{name}"\ntasks = "{file}"\n'
            for name, file in [
                ("hellobench", hello),
                ("hellobench", longer),
                ("mazur", made_up.task_file("mazur")),
            ]
        )
        + '[[runs]]\npipeline = "direct"\nchapters = 1\nlimit = 2\n'
    )
    shown = lf("sweep", "sweep.toml").out
    assert "good on 2 benchmarks" in shown and "no overall score" in shown
    bench(lf, "hellobench", hello, "--test-model", "poor", "--judge-model", "judge-2")
    assert "-" in lf("show", "hellobench_poor").out

    assert "-300 to 100" in lf("list").out

    results = {one["run"]: one for one in lf("report", "runs", "--format", "json").json}
    plain, long = "tasks-hellobench_hellobench_good", "tasks-8k_hellobench_good"
    assert results.keys() == {"good", "mazur_good", "hellobench_poor", plain, long}
    assert [one["rank"] for one in results.values() if "benchmark" in one] == [None] * 4
    assert "no scored task in common" in lf("compare", plain, long, status=2).err
    assert "cannot be compared" in lf("compare", plain, "mazur_good", status=2).err
    compared = lf("compare", plain, "hellobench_poor", "--format", "json").json
    assert (compared["higher"], compared["better"], compared["same_terms"]) == ("a", None, False)
    assert compared["warnings"][0].startswith("A and B differ in the judge or its settings, so")

    Path("sweep.toml").write_text(f'benchmark = "hellobench"\ntasks = "{hello}"\ntest_model = "m"\nseed = 1')
    assert "'seed' is for stories" in lf("sweep", "sweep.toml", status=2).err
