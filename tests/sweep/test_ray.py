import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from longform.bundled_files import RUBRICS
from longform.errors import InputError
from longform.sweep.file import read_sweep
from longform.sweep.prepare import for_worker, prepare
from tests.support.server import Server, prose
from tests.support.shell import wait_until
from tests.support.sweeps import PRICED, asked, models, spent, stored, sweep_file
from tests.writing.functions import save

pytestmark = pytest.mark.ray


@pytest.fixture(scope="module")
def cluster():
    pytest.importorskip("ray")
    from tests.support.cluster import two_nodes

    with two_nodes() as started:
        yield started


def start(lf, cluster, text):
    return lf.start("sweep", sweep_file(text), "--ray", cluster.address, "--format", "json")


def finish(process, status=0):
    out, err = process.communicate(timeout=120)
    assert process.returncode == status, err
    return out, err


def worker_of(cluster, run):
    """The process id of this cluster's worker that holds a run's lock, and the id of its node."""
    import psutil  # Ray brings its own.

    lock = str(Path("runs", run, ".lock").resolve())
    for node in cluster.list_all_nodes():
        for worker in psutil.Process(node.all_processes["raylet"][0].process.pid).children(recursive=True):
            if worker.name().startswith("ray::") and lock in [file.path for file in worker.open_files()]:
                return worker.pid, node.node_id
    raise AssertionError(f"no worker has {run}")


def comparable(results):
    return [
        {k: v for k, v in result.items() if k not in ("created", "cost", "cost_usd")} for result in results
    ]


def test_a_killed_worker_repeats_no_finished_call_and_changes_no_result(cluster, lf, api, monkeypatch):
    monkeypatch.setenv("TEST_API_KEY", "unused-secret")
    monkeypatch.setenv("OWN_KEY", "writer-secret")
    monkeypatch.setenv("JUDGE_API_KEY", "judge-secret")
    text = PRICED + 'threads = 2\nbudget = 100\ntest_key_env = "OWN_KEY"\n' + models("a", "b")
    local = lf("sweep", sweep_file(text), "--runs-dir", "local", "--format", "json").json
    expected = asked(api.requests)
    api.requests.clear()
    api.peak.clear()
    held, killed = [], threading.Event()

    async def hold_second_chapters(request):
        """Both of the writers' places end up with the worker that is to die."""
        if request.model == "b":
            return 0.1
        if request.model == "a" and len(request.messages) > 1 and not killed.is_set():
            held.append(request)
            await asyncio.sleep(120)
        return 0.3

    api.delay = hold_second_chapters
    process = start(lf, cluster, text)
    wait_until(lambda: len(held) == 2 and len(list(Path("runs/a").glob("calls/*/[!.]*.json"))) == 4)
    killed.set()
    os.kill(worker_of(cluster, "a")[0], signal.SIGKILL)
    out, err = finish(process)

    assert comparable(json.loads(out)) == comparable(local)
    assert asked(api.requests) == expected + asked(held)
    assert api.peak["judge"] <= 2
    assert "The worker of a was lost" in err
    assert "stories 4/4 · runs 2/2" in err
    assert {request.headers["authorization"] for request in api.requests_for("a")} == {"Bearer writer-secret"}
    files = [path for top in (cluster.home, "runs") for path in Path(top).rglob("*") if path.is_file()]
    assert not [path for path in files if b"-secret" in path.read_bytes()]
    assert "-secret" not in out + err
    assert sorted(path.name for path in Path("runs").iterdir()) == ["a", "b"]


def test_the_judges_limit_holds_across_nodes_and_ctrl_c_loses_nothing(cluster, lf, api):
    go = threading.Event()

    async def hold_the_judge(request):
        while not go.is_set():
            await asyncio.sleep(0.05)

    api.delay = hold_the_judge
    with Server() as one, Server() as two:
        tables = [
            f'[[runs]]\ntest_model = "{n}"\ntest_url = "{s.url}"\n' for n, s in (("a", one), ("b", two))
        ]
        process = start(lf, cluster, "threads = 2\n" + "".join(tables))
        wait_until(lambda: len(stored()) == 8 and api.in_flight["judge"] >= 2)
        assert worker_of(cluster, "a")[1] != worker_of(cluster, "b")[1]
        process.send_signal(signal.SIGINT)
        while "Saving the calls in flight" not in process.stderr.readline():
            assert process.poll() is None
        threading.Timer(2, go.set).start()
        finish(process, 130)
    assert api.calls["judge"] == api.peak["judge"] == 2
    assert len(stored()) == 10


def test_the_budget_holds_across_the_cluster(cluster, lf, api):
    _, err = finish(start(lf, cluster, PRICED + "budget = 2.5\n" + models("a", "b")), 3)
    assert 1.5 < spent() <= 2.5
    assert len(stored()) == len(api.requests)
    assert "of the $2.50 budget is spent" in err


def test_a_node_without_the_runs_folder_is_found(cluster, tmp_path):
    from longform.sweep.ray_nodes import check_nodes, marking
    from slop.parallel import connected

    with connected(cluster.address), marking(tmp_path) as marker:
        assert sorted(node.gpus for node in check_nodes(marker, [])) == [0, 1]
        with pytest.raises(InputError, match=r"127\.0\.0\.1 cannot see .*rubric\.toml"):
            check_nodes(marker, [tmp_path / "rubric.toml"])
        with pytest.raises(InputError, match="does not share the folder"):
            check_nodes(tmp_path / "elsewhere" / marker.name, [])


@pytest.mark.parametrize(
    ("weights", "nodes", "expected"),
    [
        (16, [(0, None)], 0),
        (16, [(0, None), (8, 80)], 1),
        (140, [(8, 80)], 3),
        (140, [(2, 80)], 2),
        (30, [(8, 80), (4, 24)], 2),
        (140, [(8, None)], 1),
        (200, [(2, 80)], None),
    ],
)
def test_a_checkpoint_asks_for_the_gpus_that_hold_it(weights, nodes, expected):
    pytest.importorskip("ray")
    from longform.sweep.ray_nodes import Node, gpus_needed

    cluster = [Node("node", count, size and size * 10**9, True) for count, size in nodes]
    if expected is None:
        with pytest.raises(InputError, match="200 GB of weights"):
            gpus_needed(weights * 10**9, cluster)
    else:
        assert gpus_needed(weights * 10**9, cluster) == expected


def test_only_a_run_with_a_checkpoint_asks_ray_for_gpus(lf, api, monkeypatch):
    pytest.importorskip("ray")
    from longform.sweep.ray_nodes import Node
    from longform.sweep.ray_runner import _resources

    monkeypatch.setattr("longform.providers.hf_weights.fingerprint", lambda name: name)
    for name in ("big", "own"):
        Path(name).mkdir()
        Path(name, "config.json").write_text("{}")
        Path(name, "model.safetensors").write_bytes(bytes(1000))
    file = sweep_file(
        '[[runs]]\ntest_model = "a"\n[[runs]]\ntest_model = "hf:big"\n'
        '[[runs]]\ntest_model = "hf:own"\ngpus = 4\n'
    )
    asks = [_resources(run, [Node("node", 8, 700, True)]) for run in prepare(read_sweep(Path(file)))]
    assert [ask.get("num_gpus") for ask in asks] == [None, 2, 4]


def test_slop_scores_the_same_on_the_cluster(cluster, tmp_path):
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text("".join(json.dumps({"text": prose(30 + n % 50)}) + "\n" for n in range(2500)) + "{\n")
    command = [sys.executable, "-m", "slop", "score", corpus, "--per-record", "--format", "jsonl"]
    here, there = (
        subprocess.run([*command, *where], capture_output=True, text=True, timeout=120)
        for where in (["--jobs", "1"], ["--ray", cluster.address])
    )
    assert len(here.stdout.splitlines()) == 2501
    assert (there.returncode, there.stdout, there.stderr) == (here.returncode, here.stdout, here.stderr)


def test_a_task_that_fails_on_the_cluster_is_a_plain_error(cluster):
    from slop.errors import SlopError
    from slop.parallel import connected, on_ray

    with connected(cluster.address), pytest.raises(SlopError, match=r"finish a task\. ValueError"):
        list(on_ray(int, ["1", "one"]))


def test_a_worker_looks_for_files_where_the_command_did(cluster, lf, api):
    Path("house").write_bytes((RUBRICS / "longform.toml").read_bytes())
    file = sweep_file('rubric = "house"\n' + models("a"), "sweeps/sweep.toml")
    out, _ = finish(lf.start("sweep", file, "--ray", cluster.address, "--format", "json"))
    assert json.loads(out)[0]["stories"]["scored"] == 2


@pytest.mark.parametrize("address", ["127.0.0.1:9", "local", ""])
def test_a_wrong_address_is_refused_at_once_and_starts_no_cluster(lf, api, address):
    pytest.importorskip("ray")
    assert "Cannot join" in lf("sweep", sweep_file(models("a")), "--ray", address, status=2).err
    assert not api.requests


def test_a_worker_gets_the_commands_account_and_network_settings(cluster, lf, api, monkeypatch, tmp_path):
    given = {"OPENAI_ORG_ID": "org-1", "HF_HOME": str(tmp_path), "all_proxy": "socks5://127.0.0.1:9"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    text = PRICED + models("openai:gpt-6.2-sol")
    assert given.items() <= for_worker(read_sweep(Path(sweep_file(text))).entries[0]).items()
    finish(start(lf, cluster, text))
    assert {one.headers["openai-organization"] for one in api.requests_for("gpt-6.2-sol")} == {"org-1"}


def test_a_pipeline_in_python_reaches_the_workers(cluster, lf, api):
    Path("sweeps").mkdir()
    save(name="sweeps/app.py")
    text = 'test_model = "m"\n[[runs]]\n[[runs]]\npipeline = "app.py:write"\nrole = "editor=big"\n'
    path = sweep_file(text, "sweeps/sweep.toml")
    out, _ = finish(lf.start("sweep", path, "--ray", cluster.address, "--format", "json"))
    assert [(one["writing"]["pipeline"], bool(one["rank"])) for one in json.loads(out)] == [
        ("direct", True),
        ("app:write", True),
    ]
    assert sum(request.model == "big" for request in api.requests) == 4
