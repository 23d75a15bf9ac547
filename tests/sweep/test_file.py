from pathlib import Path

import pytest

from longform.errors import InputError
from longform.options import RunOptions
from longform.sweep.file import read_sweep
from longform.sweep.naming import name_runs
from longform.sweep.prepare import prepare
from tests.support.sweeps import TINY, sweep_file

pytestmark = pytest.mark.usefixtures("lf")


def options(text, path="sweep.toml"):
    return [entry.options for entry in read_sweep(Path(sweep_file(text, path, start=""))).entries]


def names(text):
    return [run.name for run in prepare(read_sweep(Path(sweep_file(text))))]


def test_tables_override_the_grid_which_overrides_the_top():
    found = options(
        'test_model = "m"\ntemperature = 0.1\nseed = 1\n[grid]\nseed = [2, 3, 2]\ntop_k = 5\n'
        '[[runs]]\ntest_model = "a"\n[[runs]]\nseed = 9\n'
    )
    assert [(o.test_model, o.temperature, o.seed, o.top_k) for o in found] == [
        ("a", 0.1, 2, 5),
        ("a", 0.1, 3, 5),
        ("m", 0.1, 9, 5),
    ]


def test_keys_are_read_as_runs_options_are(monkeypatch):
    monkeypatch.setenv("MAX_RETRIES", "2")
    (found,) = options('test_model = "m"\njudge_model = "j"\nextra = \'{"a": 1}\'\nretry_delay = 3\n')
    given = {"judge_model": "j", "extra": {"a": 1}, "retry_delay": 3, "max_retries": 2}
    assert found == RunOptions(test_model="m", runs_dir=Path("runs").absolute(), **given)


def test_paths_start_at_the_file(tmp_path):
    Path("exp/ckpt").mkdir(parents=True)
    text = 'runs_dir = "out"\nprompts = "p.txt"\nrubric = "r.toml"\npipeline = "direct"\n'
    local, hub = options(text + '[grid]\ntest_model = ["hf:ckpt", "hf:org/name"]', "exp/sweep.toml")
    home = tmp_path / "exp"
    assert (local.runs_dir, local.prompts, local.rubric) == (home / "out", home / "p.txt", f"{home}/r.toml")
    assert (local.pipeline, local.test_model, hub.test_model) == ("direct", f"hf:{home}/ckpt", "hf:org/name")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('test_model = "m"\ntemprature = 1', "line 2: unknown key 'temprature'. Did you mean temperature?"),
        ('[[runs]]\ntest_model = "m"\n[[runs]]\n\ntest-model = "m"', "line 5: unknown key 'test-model'. Did"),
        ("[grid]\n\nsed = [1]", "line 3: unknown key 'sed'. Did you mean seed?"),
        ('[[run]]\ntest_model = "m"', "line 1: unknown key 'run'. Did you mean runs?"),
        ('test_model = "m"\n[grid]\nmin_p = [0.1, 7]', "line 3: min_p is 7"),
        ('test_model = "m"\n[grid]\nseed = []', "line 3: seed: give it from 1"),
        ('test_model = "m"\ntemperature = [0.5, 1.0]', r"line 2: temperature.*\[grid\]"),
        ('test_model = "m"\nbudget = nan', "line 2: budget is nan"),
        ('[[runs]]\ntest_model = "m"\nbudget = 5', "line 3: budget: a sweep has only one"),
        ('test_model = "m"\n[grid]\njudge_model = ["a"]', "line 3: judge_model: a sweep has only one"),
        ('[[runs]]\ntest_model = "m"\n[[runs]]\nseed = 1', "table 2: the key 'test_model' is missing"),
        ("", "'test_model' is missing"),
        ('test_model = "m"\ntest_key_env = "sk-secret"', "line 2: test_key_env: give the name(?!.*secret)"),
        (f"[grid]\nseed = {list(range(999))}\ntop_k = {list(range(999))}", "998,001 runs, and the limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_fault_is_named_with_its_place(text, error):
    with pytest.raises(InputError, match=error):
        options(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    text = '[[runs]]\ntest_model = "m"\n'
    Path("saved.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert [entry.options for entry in read_sweep(Path("saved.toml")).entries] == options(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[[runs]]\ntest_model = "a"\nseed = 1\n[[runs]]\ntest_model = "b"', ["a", "b"]),
        ('test_model = "m"\n[[runs]]\nseed = 1\ntop_k = 5\n[[runs]]\ntop_k = 5', ["seed-1_m", "m"]),
        ('test_model = "m"\nrun_id = "v2"\n[grid]\nmin_p = [0, 0.1]', ["v2_min_p-0.0_m", "v2_min_p-0.1_m"]),
        ('test_model = "m"\n[[runs]]\nrun_id = "hot"\ntemperature = 2\n[[runs]]', ["hot_m", "m"]),
        ('[grid]\ntest_model = ["openai:m", "anthropic:m"]', ["openai_m", "anthropic_m"]),
        (
            'test_model = "m"\n[grid]\ntest_url = ["http://u:pw@127.0.0.1:1/v1?k=s", "http://127.0.0.1:2"]',
            ["127.0.0.1-1_m", "127.0.0.1-2_m"],
        ),
    ],
)
def test_runs_that_would_share_a_folder_get_readable_names(text, expected):
    assert names(text) == expected


def test_a_stored_run_keeps_the_name_that_a_new_run_would_have_had(lf, api, no_sweep_plot):
    text = 'test_model = "m"\n[[runs]]\nseed = 1\n'
    lf("sweep", sweep_file(text))
    assert names(text + "[[runs]]") == ["m", "base_m"]


def test_runs_that_write_the_same_stories_are_refused():
    with pytest.raises(InputError, match="two runs would share the folder m"):
        name_runs(read_sweep(Path(sweep_file('test_model = "m"\n[grid]\nthreads = [1, 2]'))).entries)


def test_editing_the_sweep_never_renames_a_stored_run(lf, api, no_sweep_plot):
    start = TINY.replace("limit = 2", "limit = 1") + 'test_model = "m"\n'
    lf("sweep", sweep_file("", start=start))
    lf("sweep", sweep_file("[grid]\ntemperature = [1.0, 0.7]", start=start))
    assert api.calls["m"] == 4

    model = 'test_model = "m"\n'
    assert names(model + "[grid]\ntemperature = [0.2, 0.7, 1]") == [
        "temperature-0.2_m",
        "m",
        "temperature-1.0_m",
    ]
    assert names(model + "temperature = 1.0") == ["temperature-1.0_m"]
    assert names(model + "[grid]\nmin_p = [0.1, 0.3]\ntemperature = [1.0]") == [
        "temperature-1.0_m",
        "temperature-1.0_min_p-0.3_m",
    ]

    two_servers = (
        model + '[[runs]]\ntest_url = "http://127.0.0.1:1"\n[[runs]]\ntest_url = "http://127.0.0.1:2"\n'
    )
    with pytest.raises(InputError, match=r'does not show its test_url.*run_id = ""'):
        names(two_servers)
    assert names(two_servers + 'run_id = ""') == ["127.0.0.1-1_m", "m"]
