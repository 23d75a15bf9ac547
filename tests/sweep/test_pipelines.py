"""Sweeps over pipelines in Python and their roles."""

import sys
from pathlib import Path

import pytest

from longform.errors import InputError
from longform.sweep.file import read_sweep
from longform.sweep.prepare import prepare
from tests.support.sweeps import sweep_file
from tests.writing.functions import APP, save

START = 'judge_model = "judge"\ntest_model = "m"\nlimit = 2\nchapters = 2\nchapter_words = 60\n'
TERSE = (
    APP + '\n\nasync def terse(story):\n    story.add_chapter(await story.ask("all", "Write 60 words."))\n'
)


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("sweep_wording", None)


def sweep(text, *apps):
    for app in apps or ["sweeps/app.py"]:
        Path(app).parent.mkdir(parents=True, exist_ok=True)
        save(TERSE, app)
    return Path(sweep_file(text, "sweeps/sweep.toml", START))


def names(path):
    return [run.name for run in prepare(read_sweep(path))]


@pytest.mark.parametrize(
    ("text", "roles"),
    [
        ('role = ["editor=a", "critic=b"]', [("editor=a", "critic=b")]),
        ('[[runs]]\nrole = {editor = "a"}\n[[runs]]', [("editor=a",), ()]),
        ('[grid]\nrole = ["editor=a", ["editor=b", "x=c"], []]', [("editor=a",), ("editor=b", "x=c"), ()]),
        ('[grid.role]\neditor = ["a", "b"]\nx = "c"', [("editor=a", "x=c"), ("editor=b", "x=c")]),
    ],
)
def test_roles_are_given_as_a_list_or_a_table(lf, text, roles):
    assert [one.options.role for one in read_sweep(sweep(text)).entries] == roles


def test_several_models_for_a_role_belong_in_the_grid(lf):
    with pytest.raises(InputError, match=r"put the list under \[grid\]"):
        read_sweep(sweep('role = {editor = ["a", "b"]}'))


def test_paths_start_at_the_sweep_file(lf):
    (entry,) = read_sweep(sweep('pipeline = "app.py"\nrole = "editor=hf:./step-1"')).entries
    folder = Path.cwd() / "sweeps"
    assert entry.options.pipeline == f"{folder / 'app.py'}:write"
    assert entry.options.role == (f"editor=hf:{folder / 'step-1'}",)


@pytest.mark.slow
def test_files_of_one_name_are_told_apart_by_their_folders(lf, api):
    path = sweep('[grid]\npipeline = ["v1/app.py", "v2/app.py"]', "sweeps/v1/app.py", "sweeps/v2/app.py")
    assert names(path) == ["pipeline-app_in-v1_m", "pipeline-app_in-v2_m"]
    for version in "v1", "v2":
        Path(f"sweeps/{version}/sweep_wording.py").write_text(f"STYLE = {version!r}")
        save("import sweep_wording\n" + APP, f"sweeps/{version}/app.py")
    with pytest.raises(InputError, match="would both be imported as sweep_wording"):
        names(path)


@pytest.mark.slow
def test_a_sweep_ranks_pipelines_and_roles_and_resumes(lf, api):
    path = sweep(
        '[[runs]]\n[[runs]]\npipeline = "app.py:terse"\n[[runs]]\npipeline = "app.py:write"\n'
        '[[runs]]\npipeline = "app.py:write"\nrole = {editor = "big"}\n'
    )
    results = lf("sweep", path, "--format", "json").json
    assert [one["run"] for one in results] == [
        *("pipeline-longform_m", "pipeline-app-terse_m", "pipeline-app_m", "pipeline-app_editor-big_m")
    ]
    assert all(one["rank"] for one in results)
    assert sum(request.model == "big" for request in api.requests) == 4
    assert Path("plots/sweep.png").exists()
    api.requests.clear()
    assert "How they were written" in lf("sweep", path).out
    assert not api.requests


@pytest.mark.slow
def test_allowing_changes_does_not_hand_one_pipeline_anothers_folder(lf, api, no_sweep_plot):
    lf("sweep", sweep('pipeline = "app.py"'))
    both = sweep('allow_changed_pipeline = true\n[grid]\npipeline = ["app.py:terse", "app.py"]')
    assert names(both) == ["pipeline-app-terse_m", "m"]
