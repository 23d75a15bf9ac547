"""Files as people really have them, and exports that must not harm them."""

import json
from pathlib import Path

from tests.bench.samples import TASKS, bench, chat, pair, query, question, read, scores, write
from tests.methods.stand_in import fenced, is_deriving, judge

JUDGE = ("--judge-model", "judge")


def scored(index, **marks):
    return {"index": index, "scores": {name: [{"score": m} for m in own] for name, own in marks.items()}}


def responses(model, count=1):
    return [{"session_id": f"t{n}", "output": [f"By {model}."], "generator": model} for n in range(count)]


def test_a_label_is_one_however_it_is_typed(lf):
    domains = ["Café", "CAFE\u0301.", "Ｃａｆé", "C#", "C++"]
    tasks = write("t.jsonl", [query(n, "Tone") | {"domain1": name} for n, name in enumerate(domains)])
    records = [scored(n, Tone=[n + 1]) | {"model": "ME" if n else "me"} for n in range(5)]
    result = bench(lf, "writingbench", tasks, "--judgments", write("j.jsonl", records))
    assert scores(result["breakdown"]["domain"]) == {"Café": 20, "C#": 40, "C++": 50}
    assert result["test_model"] == "me"


def test_two_equal_scores_are_no_certainty_and_what_is_left_out_is_said(lf):
    tasks = write("t.jsonl", [query(n, "Tone") for n in range(3)])
    flags = tasks, "--judgments", write("j.jsonl", [scored(n, Tone=[7]) for n in range(3)]), "--limit", 2
    result = bench(lf, "writingbench", *flags)
    assert result["breakdown"]["domain"]["Law"] == {"score": 70, "ci": None, "scored": 2, "total": 2}
    assert "first 2 of 3 tasks" in result["notes"][0]
    assert "--subsets" in result["notes"][1]
    write("style_subset.jsonl", [query(0, "Tone") | {"query": "Another release's."}])
    assert "other queries under 1" in lf("bench", "writingbench", *flags).err


def test_repeated_scores_do_not_stand_in_for_a_criterion(lf):
    tasks = [query(1, "Tone", "Length"), query(2, "Tone", "Tone"), query(3, "Tone ")]
    write("style_subset_C.jsonl", tasks[2:])
    records = [scored(1, Tone=[9, 9]), scored(2, Tone=[2, 4]), scored(3, **{"Tone ": [6]})]
    result = bench(lf, "writingbench", write("t.jsonl", tasks), "--judgments", write("j.jsonl", records))
    assert (result["score"], result["tasks"]["missing"]) == (40, {"judge: criteria missing": 1})
    assert result["breakdown"]["subset"]["style_C"]["score"] == 60


def test_alignbench_shows_the_category_exports_the_reply_and_takes_nan_for_no_answer(lf, api):
    reply = '回答“完全没有提到任何一个要点”。\n{"事实正确性": 0, "清晰度": 2, "综合得分": 1}'
    api.reply = lambda request: reply
    answers = [
        question(n, "专业能力") | {"answer": text} for n, text in enumerate(["答", float("nan"), "答"])
    ]
    file = write("a.jsonl", answers)
    flags = file, *JUDGE, "--responses", file, "--export", "out.jsonl", "--limit", 2
    result = bench(lf, "alignbench", *flags, status=3)
    assert result["tasks"]["missing"] == {"writer: no response": 1}
    assert "first 2 of 3 tasks" in result["notes"][0]
    assert ["专业能力" in request.prompt for request in api.requests] == [True]
    (record,) = read("out.jsonl")
    assert (record["judgment"], record["rating"]) == (reply, {"清晰度": 2, "综合得分": 1})


def test_pairwise_exports_replace_neither_their_input_nor_each_other(lf):
    file = write("out.vs.base.json", [pair("a", "base", 1) | {"parsed_result": {"analysis": "Paid for."}}])
    before = file.read_bytes()
    done = lf("bench", "wildbench", "--judgments", file, "--export", "out.json", status=2)
    assert "another file" in done.err
    assert file.read_bytes() == before
    file = write("p.json", [pair("a", "one/m", 1), pair("a", "two/m", -2), pair("b", "two/m", 0)])
    result = bench(lf, "wildbench", "--judgments", file, "--export", "new.json")
    assert [len(read(path)) for path in sorted(Path().glob("new.vs.*"))] == [1, 2]
    assert "pairs with one/m" in result["notes"][-1]


def test_a_pair_waits_for_its_checklist(lf, api):
    api.reply = lambda request: "No." if is_deriving(request) else judge(7)(request)
    tasks = write("t.json", [chat("t0", "Math") | {"checklist": []}])
    flags = [tasks, *JUDGE, "--responses", write("me.json", responses("me"))]
    flags += ["--baseline", write("b.json", responses("base"))]
    assert bench(lf, "wildbench", *flags, "--dry-run")["calls"] == 4
    bench(lf, "wildbench", *flags, status=3)
    api.reply = judge(7)
    assert bench(lf, "wildbench", *flags)["rewards"]["mix"]["score"] == -50
    assert sum(bool(fenced(request, "text_a")) for request in api.requests) == 2


def test_a_report_shows_the_rewards_of_its_own_judging(lf, api):
    def reply(request):
        if request.schema and fenced(request, "text_a"):
            return json.dumps({"choice": "A=B"})
        return judge(7)(request)

    api.reply = reply
    flags = [write("t.json", TASKS["wildbench"][:1]), *JUDGE, "--responses", write("r.json", responses("me"))]
    flags += ["--baseline", write("b.json", responses("base"))]
    results = [bench(lf, "wildbench", *flags), bench(lf, "wildbench", *flags, "--judge-json")]
    reports = [lf.report("wildbench_me", "--judging", result["judging"]) for result in results]
    assert [report["rewards"]["mix"]["score"] for report in reports] == [-50, 0]


def test_three_benchmark_runs_get_ratings_from_a_cool_judge(lf, api):
    api.reply, tasks = judge(7), write("t.jsonl", [query(1, "Tone")])
    for model in ("a", "bb", "ccc"):
        answers = write(f"{model}.jsonl", [{"index": 1, "response": model}])
        bench(lf, "writingbench", tasks, *JUDGE, "--responses", answers)
    command = "compare", "--pairwise", "writingbench_a", "writingbench_bb", "writingbench_ccc"
    ratings = lf(*command, "--format", "json").json["ratings"]
    assert [row["run"].removeprefix("writingbench_") for row in ratings] == ["ccc", "bb", "a"]
    paid = len(api.requests)
    lf(*command, *JUDGE)
    assert len(api.requests) == paid
