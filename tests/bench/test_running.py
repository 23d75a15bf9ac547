from collections import Counter

import pytest
from pytest import approx

from tests.bench.samples import TASKS, bench, chat, read, write
from tests.methods.stand_in import fenced, is_deriving, judge, kill_and_resume

MODELS = ("--test-model", "writer", "--judge-model", "judge")
JUDGE = MODELS[2:]


def settings(requests, *names):
    return Counter(tuple(request.body.get(name) for name in names) for request in requests)


@pytest.mark.parametrize(
    ("name", "calls", "names", "sent"),
    [
        ("writingbench", 3 + 1 + 8, ("temperature", "top_p", "top_k"), {(0.7, 0.8, 20): 3}),
        ("wildbench", 10, ("temperature", "top_p", "max_tokens"), {(0, 1, 4096): 5}),
        ("alignbench", 16, ("temperature",), {(0.1,): 5, (0.7,): 3}),
    ],
)
def test_answer_judge_export_and_read_back(lf, api, name, calls, names, sent):
    api.reply, file = judge(), write("tasks.jsonl", TASKS[name])
    assert bench(lf, name, file, *MODELS, "--dry-run")["calls"] == calls
    result = bench(lf, name, file, *MODELS, "--export", "judged", "--export-responses", "answers")
    assert result["tasks"]["scored"] == len(TASKS[name])
    assert settings(api.requests_for("writer"), *names) == sent
    assert settings(api.requests_for("judge"), "temperature").keys() == {(int(name == "writingbench"),)}
    assert bench(lf, name, file, *MODELS) == result
    assert len(api.requests) == calls
    read_back = bench(lf, name, file, "--judgments", "judged")
    given = bench(lf, name, file, *JUDGE, "--responses", "answers", "--run-id", "given")
    for field in ("score", "ci", "breakdown", "tasks"):
        assert read_back[field] == given[field] == result[field]
    assert sum(map(is_deriving, api.requests)) == (name == "writingbench")


def test_history_reaches_both_models_and_equal_tasks_stay_apart(lf, api):
    api.reply, twins = judge(7), [chat("a", "Math"), chat("a", "Math") | {"id": "b", "session_id": "b"}]
    bench(lf, "wildbench", write("t.json", twins[:1]), *MODELS)
    assert [message["role"] for message in api.requests[0].messages] == ["user", "assistant", "user"]
    assert fenced(api.requests[1], "history") == "USER: Hello.\n\nASSISTANT: Yes?"
    assert bench(lf, "wildbench", write("t.json", twins), *MODELS)["tasks"]["scored"] == 2
    assert api.calls["writer"] == 2
    write("t.json", [chat("c", "Math") | {"session_id": "a"}])
    assert "--run-id" in lf("bench", "wildbench", "t.json", *MODELS, status=2).err


def answers(path, model, *texts):
    return write(
        path, [{"session_id": f"t{n}", "output": [t], "generator": model} for n, t in enumerate(texts)]
    )


def test_empty_absent_and_unreadable_are_told_apart(lf, api):
    api.reply = lambda request: "Eleven." if fenced(request, "text") == "odd" else judge(9)(request)
    flags = (
        write("t.json", TASKS["wildbench"]),
        *JUDGE,
        "--responses",
        answers("r.json", "me", "", "ok", "odd"),
    )
    result = bench(lf, "wildbench", *flags, status=3)
    assert (result["score"], result["run"]) == (0, "wildbench_me")
    assert result["tasks"]["missing"] == {"judge: unreadable": 1, "writer: no response": 2}
    answers("r.json", "me", "", "changed")
    assert "another response to task t1" in lf("bench", "wildbench", *flags, status=2).err
    api.reply = judge(9)
    answers("r.json", "me", "", "ok", "odd", "more", "most")
    assert bench(lf, "wildbench", *flags)["mean_score"] == approx(37 / 5)


def test_reasoning_is_dropped_from_given_responses(lf, api):
    api.reply, file = judge(), write("t.jsonl", TASKS["writingbench"][1:2])
    responses = write("r.jsonl", [{"index": "2", "response": "<think>Hm.</think>\n\nNotice."}])
    bench(lf, "writingbench", file, *JUDGE, "--responses", responses)
    assert [fenced(request, "text") for request in api.requests] == ["Notice."]


def test_reward_in_both_orders_with_a_margin_that_costs_no_call(lf, api):
    api.reply, mine = judge(7), answers("me.json", "me", *["a longer answer"] * 5)
    flags = [write("t.json", TASKS["wildbench"]), *JUDGE, "--responses", mine, "--baseline", mine]
    flags += ["--baseline", answers("b.json", "org/base", "", *["short"] * 4)]
    assert bench(lf, "wildbench", *flags, "--dry-run")["calls"] == 5 + 8
    rewards = bench(lf, "wildbench", *flags, "--export", "out.json")["rewards"]
    against = rewards["baselines"]["org/base"]
    assert (against["reward"]["score"], against["skipped"], against["order_flips"]) == (40, 1, 0)
    assert rewards["mix"]["score"] == 20
    assert bench(lf, "wildbench", *flags, "--length-margin", 5)["rewards"]["mix"]["score"] == 0
    assert len(api.requests) == 13
    assert {record["parsed_result"]["choice"] for record in read("out.vs.base.json")} == {"A=B", "A+", "B+"}
    read_back = bench(lf, "wildbench", "t.json", "--judgments", "out.vs.base.json")
    assert read_back["rewards"]["baselines"]["org/base"] == against


def test_a_panel_in_a_batch_and_then_the_other_commands(lf, api, no_plots):
    api.reply = judge(lambda request: 4 if request.model == "judge" else 7)
    flags = "--judge-model", "anthropic:judge", "--judge-model", "anthropic:judge-2", "--batch", "judge"
    result = bench(lf, "alignbench", write("t.jsonl", TASKS["alignbench"]), "--test-model", "writer", *flags)
    assert result["score"] == approx(5.5)
    assert all(request.batch for request in api.requests_for("judge"))
    assert "综合得分" in lf("show", "alignbench_writer", "1").out
    listed = lf("list", "--format", "json").json[0]["judgings"][-1]
    again = lf("judge", "alignbench_writer", "--format", "json").json
    assert listed["score"] == again["score"] == lf.report("alignbench_writer")["score"] == approx(5.5)
    assert "no curve" in lf("plot", "alignbench_writer", status=2).err
    assert "needs stories" in lf("check", "alignbench_writer", status=2).err
    assert len(api.requests) == 8 * 3


@pytest.mark.slow
@pytest.mark.parametrize(("name", "after"), [("writingbench", 6), ("wildbench", 13), ("alignbench", 7)])
def test_kill_and_resume(lf, api, name, after):
    api.reply = judge()
    command = ["bench", name, write("tasks.jsonl", TASKS[name]), *MODELS, "--format", "json"]
    if name == "wildbench":
        command += ["--baseline", answers("b.json", "base", *"abcde")]
    result = kill_and_resume(lf, api, command, f"{name}_writer", after)
    assert result["tasks"]["scored"] == len(TASKS[name])


def test_a_run_with_no_call_has_no_cost_to_be_unknown(lf, api):
    api.reply, file = judge(), write("t.json", [chat("a", "Math")])
    free = "--test-price", "1,1", "--judge-price", "1,1", "--budget", 0
    shown = lf("bench", "wildbench", file, *MODELS, *free, status=3).out
    assert "wildbench_writer" in shown and "Cost" not in shown
    assert "Cost unknown" in " ".join(lf("bench", "wildbench", file, *MODELS, "--run-id", "b").out.split())
