import asyncio
import json
import os
import signal
from pathlib import Path

import pytest

from longform.sweep.file import read_sweep
from longform.sweep.prepare import prepare
from tests.eqbench.their_files import data_folder
from tests.support.server import Server, is_judging, prose
from tests.support.shell import wait_until
from tests.support.sweeps import PRICED, asked, models, spent, stored, sweep_file

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_sweep_plot")]


def sweep(lf, text, *arguments, status=0):
    return lf("sweep", sweep_file(text), "--format", "json", *arguments, status=status)


def test_a_sweep_ends_in_the_leaderboard_of_its_runs_and_resumes_for_free(lf, api):
    text = 'temperature = 0.5\n[[runs]]\ntest_model = "a"\n[[runs]]\ntest_model = "b"\ntemperature = 1.1\n'
    done = sweep(lf, text)

    assert api.calls == {"a": 4, "b": 4, "judge": 12}
    assert {(r.model, r.body["temperature"]) for r in api.requests} == {("a", 0.5), ("b", 1.1), ("judge", 0)}
    assert done.json == lf("report", "a", "b", "--format", "json").json
    assert all(result["rank"] for result in done.json)
    assert "stories 4/4 · runs 2/2 · calls 20/20" in done.err
    assert "2 runs ranked on 2 premises" in lf("sweep", "sweep.toml").out
    assert len(api.requests) == 20


def test_a_note_that_every_run_has_is_given_once_and_names_a_key(lf, api):
    data_folder()
    assert sweep(lf, models("a", "b"), "--dry-run").err.count('add data_dir = "data"') == 1
    Path("own.txt").write_text("A ferry is late.\nA baker retires.\n")
    assert "data_dir" not in sweep(lf, 'prompts = "own.txt"\n' + models("a"), "--dry-run").err


def test_the_leaderboard_uses_the_sweeps_judge_though_another_is_newer(lf, api):
    sweep(lf, models("a"))
    lf("judge", "a", "--judge-model", "other", "--plots-dir", "sweep.toml")
    assert sweep(lf, models("a")).json[0]["judge_model"] == "judge"


def test_a_dry_run_calls_and_writes_nothing(lf, api):
    done = sweep(lf, PRICED + "budget = 50\n" + models("a", "b"), "--dry-run")
    assert [(one["run"], one["calls"]) for one in done.json] == [("a", 10), ("b", 10)]
    text = lf("sweep", "sweep.toml", "--dry-run").out
    assert f"${sum(one['cost_usd'] for one in done.json):,.2f}" in text
    assert "$50.00 left" in text
    assert not api.requests and not api.probes and not Path("runs").exists()


def test_runs_share_the_limits_of_their_endpoint_and_of_the_judge(lf, api):
    flying = []

    async def note(request):
        flying.append(api.in_flight["a"] + api.in_flight["b"])
        await asyncio.sleep(0.03)

    api.delay = note
    sweep(lf, "threads = 3\n" + models("a", "b"))
    assert max(flying) == 3
    assert api.peak["judge"] <= 3


def test_one_budget_covers_all_runs_across_resumes_and_buys_whole_runs(lf, api):
    text = PRICED + models("a", "b", "c")
    sweep(lf, PRICED + models("a"))
    cap = round(2.2 * spent() + 1, 2)

    done = sweep(lf, text, "--budget", cap, status=3)
    assert cap - 1 < spent() <= cap
    assert [result["stories"]["scored"] for result in done.json[:2]] == [2, 2]
    assert "Raise budget" in done.err
    calls = len(api.requests)
    sweep(lf, text, "--budget", cap, status=3)
    assert len(api.requests) == calls
    sweep(lf, text, "--budget", 100)
    assert len(api.requests) == 30


def test_a_failing_writer_does_not_stop_the_others(lf, api):
    api.models = ["a", "c", "judge"]
    done = sweep(lf, models("a", "gone", "c"), status=1)
    assert {r["run"]: r["stories"]["scored"] for r in done.json} == {"a": 2, "gone": 0, "c": 2}
    assert "1 of 3 runs failed.\ngone: The writer gone cannot go on" in done.err


def test_a_window_that_proves_too_small_stops_only_its_run(lf, api):
    api.reply = lambda request: prose(9000) if request.model == "a" else None
    start = 'judge_model = "judge"\nlimit = 1\nchapters = 2\nchapter_words = 60\n'
    text = '[[runs]]\ntest_model = "a"\ncontext_tokens = 8000\n[[runs]]\ntest_model = "b"\n'
    done = lf("sweep", sweep_file(text, start=start), "--format", "json", status=1)
    assert [result["stories"]["scored"] for result in done.json] == [0, 1]
    assert "1 of 2 runs failed.\na: context_tokens 8,000 cannot hold" in done.err


def test_an_interrupted_redo_resumes_and_judges_no_run_a_third_time(lf, api):
    sweep(lf, models("a", "b"))
    sweep(lf, "redo_judging = true\n" + models("a"))  # As far as the redo of both had got.
    assert api.calls["judge"] == 18
    sweep(lf, "redo_judging = true\n" + models("a", "b"))
    assert api.calls["judge"] == 24
    sweep(lf, "redo_judging = true\n" + models("a", "b"))
    assert api.calls["judge"] == 36


def test_an_open_batch_is_counted_before_another_run_spends_the_budget(lf, api):
    text = PRICED + 'batch = "judge"\n'
    api.batches.hold()
    process = lf.start("sweep", sweep_file(text + models("b")))
    assert any("Submitted" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    api.batches.release()

    done = sweep(lf, text + models("a", "b"), "--budget", spent() + 1.1, status=3)
    assert [(result["run"], result["stories"]["scored"]) for result in done.json][-1] == ("b", 2)
    assert not api.calls["a"]


def test_one_endpoint_is_one_however_its_url_is_written(lf, api):
    urls = [api.url, f"{api.url}/v1/", f"{api.url}/v1/chat/completions"]
    file = sweep_file(
        "".join(f'[[runs]]\ntest_model = "m{n}"\ntest_url = "{u}"\n' for n, u in enumerate(urls))
    )
    assert {run.endpoint for run in prepare(read_sweep(Path(file)))} == {f"{api.url}/v1"}


def test_a_gap_in_one_run_is_status_3(lf, api):
    api.fault = lambda request: "refusal" if request.model == "b" else None
    done = sweep(lf, "max_retries = 0\n" + models("a", "b"), status=3)
    assert [result["stories"]["writer_failed"] for result in done.json] == [0, 2]


@pytest.mark.parametrize("how", ["probe", "quota", "unreadable"])
def test_a_failing_judge_stops_every_run(lf, api, how):
    if how == "probe":
        api.models = list("abcdef")
    elif how == "quota":
        api.fault = lambda request: "quota" if is_judging(request) else None
    else:
        api.reply = lambda request: "No marks." if is_judging(request) else None
    Path("five.txt").write_text("".join(f"A ferryman loses river {n}.\n" for n in range(5)))
    start = 'judge_model = "judge"\npipeline = "direct"\nchapters = 2\nchapter_words = 60\nmax_retries = 0\n'
    done = lf("sweep", sweep_file('prompts = "five.txt"\n' + models(*"abcdef"), start=start), status=1)
    assert "judge" in done.err.partition("Error:")[2]
    assert "runs failed" not in done.err
    assert not api.calls["f"]


def test_each_endpoint_gets_its_own_key_and_none_is_stored(lf, api, monkeypatch):
    monkeypatch.setenv("ONE_KEY", "first-secret")
    monkeypatch.setenv("TWO_KEY", "second-secret")
    monkeypatch.setenv("TEST_API_KEY", "usual-secret")
    with Server(key="first-secret") as one, Server(key="second-secret") as two:
        table = '[[runs]]\ntest_model = "m"\ntest_url = "{}/v1"\ntest_key_env = "{}"\n'
        text = table.format(one.url, "ONE_KEY") + '[[runs]]\ntest_model = "usual"\n'
        done = sweep(lf, text + table.format(two.url, "TWO_KEY"))
    assert len(one.requests) == len(two.requests) == 4
    assert {r.headers["authorization"] for r in api.requests_for("usual")} == {"Bearer usual-secret"}
    assert "secret" not in done.out + done.err + str(stored())


def test_the_usual_key_goes_to_two_hosts_only_if_it_is_named(lf, api, monkeypatch):
    monkeypatch.setenv("TEST_API_KEY", "usual-secret")
    elsewhere = api.url.replace("127.0.0.1", "localhost")
    text = f'[[runs]]\ntest_model = "a"\n[[runs]]\ntest_model = "b"\ntest_url = "{elsewhere}"\n'
    assert "both 127.0.0.1 and localhost" in sweep(lf, text, status=2).err
    assert not api.requests and not api.probes
    sweep(lf, 'test_key_env = "TEST_API_KEY"\n' + text)


def test_a_named_key_never_goes_to_a_vendor_and_is_never_ignored(lf, api, monkeypatch):
    monkeypatch.setenv("ONE_KEY", "first-secret")
    named = 'test_key_env = "ONE_KEY"\n'
    assert "paid for with OPENAI_API_KEY" in sweep(lf, named + models("openai:b"), status=2).err
    seen = set()
    api.fault = lambda request: seen.add(os.environ.get("TEST_API_KEY"))
    sweep(lf, named + models("a", "openai:b"))
    assert {(request.model, request.headers.get("authorization")) for request in api.requests} == {
        ("a", "Bearer first-secret"),
        ("b", "Bearer openai-secret"),
        ("judge", None),
    }
    assert seen == {None}


def test_a_refused_key_is_named_by_its_variable(lf, api, monkeypatch):
    monkeypatch.setenv("ONE_KEY", "wrong-secret")
    with Server(key="right") as one:
        done = sweep(lf, f'test_model = "m"\ntest_url = "{one.url}/v1"\ntest_key_env = "ONE_KEY"\n', status=1)
    assert "Check ONE_KEY" in done.err
    assert "secret" not in done.err


@pytest.mark.parametrize(
    ("last", "error"),
    [
        ('test_model = "b"\nprompts = "absent.txt"', "absent.txt does not exist"),
        ('test_model = "b"\ntest_key_env = "UNSET_KEY"', "UNSET_KEY, which is not set"),
        ('test_model = "b"\ntest_key_env = "OPENAI_API_KEY"', "goes only to openai"),
        ('test_model = "b"\ntest_url = "localhost"', "test_url is not a usable URL"),
        ('test_model = "b"', 'needs the price of b, which is unknown. Give it with test_price = "IN,OUT"'),
        ('test_model = "openrouter:x/b"\ntest_price = "1,1"\nbatch = "all"', "has no batch API"),
    ],
)
def test_a_fault_in_the_last_run_is_found_before_any_call(lf, api, last, error):
    priced = "" if "price of" in error or "test_price" in last else '\ntest_price = "1,1"'
    first = 'budget = 5\njudge_price = "1,1"\n[[runs]]\ntest_model = "a"\ntest_price = "1,1"\n'
    done = sweep(lf, f"{first}[[runs]]\n{last}{priced}\n", status=2)
    assert "[[runs]] table 2" in done.err
    assert error in done.err
    assert not api.requests and not Path("runs").exists()


def test_checkpoints_are_loaded_one_at_a_time(lf, api, monkeypatch):
    from longform.providers import routing

    connect, loaded, most = routing.connect, set(), []

    def stand_in(model, *how):
        if model.provider != "hf":
            return connect(model, *how)
        provider = connect(model.model_copy(update={"provider": "endpoint"}), *how)
        complete, close = provider.complete, provider.close

        async def load(request, on_start):
            loaded.add(model.name)
            most.append(len(loaded))
            return await complete(request, on_start)

        async def unload():
            loaded.discard(model.name)
            await close()

        provider.complete, provider.close = load, unload
        return provider

    monkeypatch.setattr(routing, "connect", stand_in)
    monkeypatch.setattr("longform.providers.hf_weights.fingerprint", lambda name: name)
    for name in ("x/final", "y/final"):
        Path(name).mkdir(parents=True)
    done = sweep(lf, models("hf:x/final", "hf:y/final"))
    assert [result["run"] for result in done.json] == ["x_final", "y_final"]
    assert most == [1] * 8


def test_ctrl_c_saves_the_calls_in_flight_of_every_run(lf, api):
    api.delay = 0.3
    process = lf.start("sweep", sweep_file(models("a", "b")))
    wait_until(lambda: api.in_flight["a"] and api.in_flight["b"])
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert 0 < len(stored()) == len(api.requests) < 20
    api.delay = 0
    lf("sweep", "sweep.toml")
    assert len(api.requests) == 20
    assert max(asked(api.requests_for("a")).values()) == 1


def test_runs_side_by_side_are_judged_by_the_same_derived_checklists(lf, api):
    def reply(request):
        if request.model == "judge" and "<story" not in request.text and "<chapter" not in request.text:
            derived.append(request)
            return json.dumps([f"Is point {n} of list {len(derived)} met?" for n in range(5)])
        return None

    derived = []
    api.reply = reply
    sweep(
        lf,
        'method = "checklist"\nskip_chapter_judging = true\nskip_final_judging = true\n' + models("a", "b"),
        status=None,
    )
    guides = [json.loads(path.read_bytes())["guides"] for path in Path("runs").glob("*/judgings/*.json")]
    assert len(derived) == 2
    assert len(guides) == 2 and guides[0] == guides[1]
