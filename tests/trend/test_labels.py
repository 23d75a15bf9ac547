"""`--step` and `--tag`, from a command or a sweep file to the trend."""

from pathlib import Path

import pytest

from longform.errors import InputError
from longform.sweep.file import read_sweep
from longform.sweep.naming import name_runs
from tests.support.server import prose
from tests.support.sweeps import sweep_file

DIRECT = ("--pipeline", "direct")


def entries(text):
    named = name_runs(read_sweep(Path(sweep_file(text))).entries)
    return [(one.options.run_id, one.options.test_model, one.options.step) for one in named]


@pytest.mark.slow
def test_labels_are_kept_changed_and_shown_at_no_cost(lf, api, no_plots):
    assert "KEY=VALUE" in lf.run("--tag", "lr", status=2).err and not api.requests
    lf.run(*DIRECT)
    calls = api.calls.total()
    assert "No step is known for writer" in lf("plot", "writer", "--trend", status=2).err
    lf.run(*DIRECT, "--step", 0, "--tag", "lr=1e-5", "--tag", "old=x")
    result = lf.run(*DIRECT, "--tag", "old=", "--tag", "mix=a=b").json
    assert (result["step"], result["tags"]) == (0, {"lr": "1e-5", "mix": "a=b"})
    assert "--run-id step-9" in lf.run(*DIRECT, "--step", 9, status=2).err
    lf.run(*DIRECT, "--step", 9, "--skip-generation")
    for command in ("list",), ("report", "writer"):
        assert "step 9, lr=1e-5, mix=a=b" in lf(*command).out
    (listed,) = lf("list", "--format", "json").json
    assert (listed["step"], listed["tags"], api.calls.total()) == (9, result["tags"], calls)


@pytest.mark.slow
def test_import_takes_labels(lf):
    Path("book.txt").write_text(prose(200))
    lf("import", "book.txt", "--parts", 1, "--tag", "lr", status=2)
    assert not Path("runs").exists()
    lf("import", "book.txt", "--parts", 1, "--step", 5, "--tag", "lr=a")
    lf("import", "book.txt", "--parts", 1, "--tag", "mix=b")
    (listed,) = lf("list", "--format", "json").json
    assert (listed["step"], listed["tags"]) == (5, {"lr": "a", "mix": "b"})


@pytest.mark.slow
def test_a_sweep_of_steps_becomes_a_trend(lf, api, monkeypatch):
    monkeypatch.setattr("longform.sweep.plot.plot_sweep", lambda *args, **kwargs: None)
    lf("sweep", sweep_file('test_model = "v{step}"\ntag = {lr = 1e-5}\n[grid]\nstep = [20, 100]\n'))
    found = lf("plot", "runs", "--trend", "--format", "json").json
    (series,) = found["series"]
    assert (series["name"], [(one["run"], one["step"]) for one in series["points"]]) == (
        "lr=1e-05",
        [("v20", 20), ("v100", 100)],
    )
    assert all(one["ci"] and one["defects"] is not None for one in series["points"])
    assert Path(found["plot"]).read_bytes().startswith(b"\x89PNG")
    assert "only with --trend" in lf("plot", "runs", "--by", "lr", status=2).err


def test_a_step_is_in_a_folders_name_only_where_nothing_else_tells_runs_apart(lf):
    tables = '[[runs]]\ntest_model = "openai:{}"\nstep = {}\ntemperature = {}\n'
    found = entries(tables.format("a", 1, 0.5) + tables.format("a", 2, 0.6) + tables.format("b", 3, 0.5))
    assert [one[0] for one in found] == ["temperature-0.5", "temperature-0.6", None]
    found = entries('test_model = "openai:a"\n[grid]\nstep = [0, 2]\n')
    assert found == [("step-0", "openai:a", 0), ("step-2", "openai:a", 2)]


def test_a_runs_tags_add_to_the_shared_ones(lf):
    text = (
        'test_model = "m"\ntag = ["a=1", "b=2"]\n[[runs]]\ntag = {b = 3}\n[[runs]]\n[grid]\ntag.c = ["x"]\n'
    )
    first, second = read_sweep(Path(sweep_file(text))).entries
    assert (first.options.tag, second.options.tag) == (("a=1", "b=2", "b=3"), ("a=1", "b=2", "c=x"))


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('[grid]\ntest_model = ["a", "b"]\nstep = [1, 2]', "every test_model every step"),
        ('test_model = "v{step}"', "has no step"),
    ],
)
def test_steps_that_would_mislabel_are_refused(lf, text, error):
    with pytest.raises(InputError, match=error):
        entries(text)
