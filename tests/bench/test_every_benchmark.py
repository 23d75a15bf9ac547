"""Every benchmark, through every command that takes its runs."""

import csv
import html
import io
from pathlib import Path

import pytest
from pytest import approx

from longform.bench.benchmark import benchmark_named
from longform.bench.options import BENCHMARKS
from tests.bench import made_up
from tests.bench.samples import bench

pytestmark = pytest.mark.slow
every = pytest.mark.parametrize("name", BENCHMARKS)
PRICES = ("--test-price", "1,1", "--judge-price", "1,1")


@pytest.fixture(autouse=True)
def stand_in(api, monkeypatch):
    api.reply = made_up.reply
    monkeypatch.setattr("longform.bench.plot.plot_results", lambda *args: None)


def figures(result):
    headlines = {key: one["score"] for key, one in result["figures"].items()}
    assert {key: result[key] for key in headlines} == headlines
    parts = {
        f"{key} {row}": one["score"] for key, own in result["breakdown"].items() for row, one in own.items()
    }
    return approx(headlines | parts | dict(enumerate(result["ci"] or ())))


@every
def test_it_is_forecast_budgeted_resumed_exported_and_read_back(lf, api, name):
    file = made_up.task_file(name)
    flags = name, file, "--test-model", "good", "--judge-model", "judge", *PRICES
    forecast = bench(lf, *flags, "--dry-run")["calls"]
    assert not api.requests and not Path("runs").exists()
    stopped = bench(lf, *flags, "--budget", 0, status=3)
    assert (stopped["score"], stopped["tasks"]["scored"], api.requests) == (None, 0, [])

    part = bench(lf, *flags, "--limit", 1)
    assert 0 < len(api.requests) < forecast and part["cost_usd"] > 0
    result = bench(lf, *flags, "--export", "judged.json", "--export-responses", "said.json")
    assert result["score"] is not None and result["tasks"]["scored"] == result["tasks"]["total"]
    assert bench(lf, *flags) == result == lf.report(result["run"])
    assert lf("judge", result["run"], "--format", "json").json["score"] == result["score"]
    assert len(api.requests) == forecast
    assert bench(lf, *flags, "--dry-run")["calls"] == 0
    assert lf("list", "--format", "json").json[0]["judgings"][0]["score"] == approx(result["score"])
    assert benchmark_named(name).title in lf("report", result["run"]).out
    story = lf("show", result["run"], "--format", "json").json[0]["story"]
    assert "Verdict on" in lf("show", result["run"], story).out

    assert figures(bench(lf, name, file, "--judgments", "judged.json")).expected == figures(result)
    given = bench(lf, name, file, "--responses", "said.json", "--judge-model", "judge", "--run-id", "given")
    assert figures(given).expected == figures(result)


@every
def test_a_batched_panel_in_a_sweep_ranks_the_better_writer_first(lf, api, name):
    has_judge, file = benchmark_named(name).has_judge, made_up.task_file(name)
    Path("sweep.toml").write_text(
        f'benchmark = "{name}"\ntasks = "{file}"\nbatch = "all"\n'
        'judge_model = ["anthropic:judge", "anthropic:judge-2"]\n'
        '[grid]\ntest_model = ["anthropic:poor", "anthropic:good"]\n'
    )
    poor, good = lf("sweep", "sweep.toml", "--format", "json").json
    assert (good["rank"], poor["rank"]) == (1, 2)
    assert (good["score"] < poor["score"]) == good["lower_is_better"] == (name == "constory")
    assert (good.get("grr"), poor.get("grr")) == ((1, 2) if name == "constory" else (None, None))
    assert all(request.batch for request in api.requests)
    assert good["judge_model"] == ("judge-2+judge" if has_judge else None)
    assert bool(api.requests_for("judge-2")) == has_judge

    paid, runs = len(api.requests), (f"{name}_poor", f"{name}_good")
    assert lf("sweep", "sweep.toml", "--format", "json").json == [poor, good]
    assert lf("report", *runs, "--format", "json").json == [poor, good]
    for form in "text", "markdown":
        shown = lf("report", *runs, "--format", form).out
        assert shown.index(runs[1]) < shown.index(runs[0])
    rows = csv.DictReader(io.StringIO(lf("report", *runs, "--format", "csv").out))
    assert [float(row["score"]) for row in rows if row["rank"]] == approx([poor["score"], good["score"]])

    compared = lf("compare", *runs, "--format", "json").json
    assert compared["score"]["difference"] == approx(poor["score"] - good["score"])
    # These samples have too few tasks for an interval.
    assert compared["better"] == (None if name in ("writingbench", "alignbench", "wildbench") else "b")

    lf("report", *runs, "--output", "page.html")
    assert good["title"] in html.unescape(Path("page.html").read_text("utf-8"))
    assert len(api.requests) == paid


@pytest.mark.parametrize("name", [name for name in BENCHMARKS if benchmark_named(name).has_judge])
def test_a_verdict_that_cannot_be_read_is_missing(lf, api, name):
    api.reply = lambda request: "My eyes!" if request.model == "judge" else made_up.reply(request)
    flags = "--test-model", "good", "--judge-model", "judge", "--limit", 1
    lf("bench", name, made_up.task_file(name), *flags, status=None)
    result = lf.report(f"{name}_good")
    assert (result["score"], result["tasks"]["scored"]) == (None, 0)
    assert "judge: unreadable" in result["tasks"]["missing"]
