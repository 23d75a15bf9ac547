import json
from pathlib import Path

import pytest
from pytest import approx

from longform.bench.asking import bundled_wording
from longform.bench.hellobench import Wording
from tests.bench.samples import bench, read, scores, write

FIRST_WEIGHT = 23.5319
"""Of story_writing's five."""


def task(id, category="story_writing", questions=5, text="Write a story."):
    checklist = [f"Is part {n} sound?" for n in range(questions)]
    return {"id": id, "category": category, "instruction": f"{id}: {text}", "checklists": checklist}


def judged(task, *marks, ids=None):
    entries = zip(ids or range(len(marks)), marks, strict=True)
    return {
        "id": task["id"],
        "instruction": task["instruction"],
        "response": "One.\n\nTwo.",
        "checklist_wise_evaluation": [
            {"checklist_id": n, "reason": "r", "evaluation_score": m} for n, m in entries
        ],
    }


def hello(lf, tasks, records, *flags, **how):
    return bench(
        lf, "hellobench", write("t.jsonl", tasks), "--judgments", write("j.jsonl", records), *flags, **how
    )


@pytest.mark.parametrize(
    ("model", "name", "score", "counts"),
    [
        ("gpt4o_0806", "heuristic_text_generation", 47.87, (123, 123)),
        ("gpt4o_0806", "heuristic_text_generation_8k", -78.03, (123, 123)),
        ("yi_large", "chat", 16.53, (145, 147)),
    ],
)
def test_published_scores_are_reproduced(lf, shared_data, model, name, score, counts):
    tasks = shared_data / "hellobench" / "tasks" / f"{name}.jsonl.gz"
    judgments = shared_data / "hellobench" / "judgments" / f"{model}.{name}.jsonl.gz"
    result = bench(lf, "hellobench", tasks, "--judgments", judgments)
    assert result["score"] == approx(score, abs=0.005)
    assert (result["tasks"]["scored"], result["tasks"]["total"]) == counts
    assert any("8,000 words" in note for note in result["notes"]) == name.endswith("8k")
    if name == "heuristic_text_generation":
        wanted = {
            "story": 77.09,
            "argumentative": 45.65,
            "keyword": 44.12,
            "screenplay": 36.92,
            "roleplaying": 35.38,
        }
        assert scores(result["breakdown"]["category"]) == approx(
            {f"{k}_writing": v for k, v in wanted.items()}, abs=0.005
        )


def test_the_weights_are_the_published_ones(shared_data):
    published = json.loads((shared_data / "hellobench" / "weights.json").read_bytes())
    ours = {
        name: own
        for kind in bundled_wording("hellobench", Wording).weights.values()
        for name, own in kind.items()
    }
    assert ours == {name: approx(tuple(weights), abs=0.0001) for name, weights in published.items()}


def test_the_overall_score_weighs_each_kind_of_task_alike(lf):
    tasks = [task("a"), task("b"), task("c"), task("d", "tech", 7)]
    records = [*(judged(one, *[1] * 5) for one in tasks[:3]), judged(tasks[3], *[0] * 7)]
    result = hello(lf, tasks, records)
    assert scores(result["breakdown"]["task"]) == {"heuristic_text_generation": 100, "open_ended_qa": -300}
    assert result["score"] == -100
    assert "lacks summarization, chat and text completion" in result["notes"][0]
    assert hello(lf, tasks, records[:3])["score"] is None


@pytest.mark.parametrize("ids", [(1, 2, 3, 4, 0), (2, 3, 4, 5, 1)])
def test_a_mark_takes_the_weight_of_its_own_question(lf, ids):
    result = hello(lf, [task("a")], [judged(task("a"), 0, 0, 0, 0, "1", ids=ids)])
    assert result["score"] == approx((FIRST_WEIGHT - 75) * 4, abs=0.001)


def test_what_the_benchmark_drops_in_silence_is_counted(lf):
    tasks = [task(name) for name in "abcde"]
    records = [
        judged(tasks[0], *[0.75] * 5),
        judged(tasks[1], *[1] * 4),
        judged(tasks[2], 1, 1, 1, 1, 5),
        judged(task("d", text="Write no shorter than 8000 words."), *[1] * 5),
        judged(task("stray"), *[1] * 5),
    ]
    result = hello(lf, tasks, records)
    assert result["score"] == approx(0)
    missing = {"judge: unreadable": 2, "judged for another instruction": 1, "not judged": 1}
    assert result["tasks"] == {"scored": 1, "total": 5, "missing": missing}
    assert "left out" in result["notes"][0]
    write("j.jsonl", [*records, judged(tasks[0], *[1] * 5)])
    assert "line 6" in lf("bench", "hellobench", "t.jsonl", "--judgments", "j.jsonl", status=2).err


@pytest.mark.parametrize(
    ("wrong", "why"), [(task("a", "poems"), "no weights"), (task("a", questions=6), "5 questions")]
)
def test_a_task_that_cannot_be_scored_is_refused_before_any_call(lf, api, wrong, why):
    assert why in lf("bench", "hellobench", write("t.jsonl", [wrong]), "--test-model", "w", status=2).err
    assert not api.requests


def test_responses_to_another_length_variant_are_not_judged(lf, api):
    longer = write("t.jsonl", [task("a", text="Write no shorter than 16000 words.")])
    flags = ("bench", "hellobench", longer, "--judge-model", "judge")
    refused = lf(*flags, "--responses", write("r.jsonl", [judged(task("a"))]), status=2).err
    assert "asks for no length, and the task's for at least 16,000 words" in refused
    assert not api.requests


def test_judgments_of_another_length_variant_are_refused_if_they_leave_no_score(lf):
    plain, other = task("a"), task("d", "tech", 7)
    longer = judged(task("a", text="Write no shorter than 8000 words."), *[1] * 5)
    for tasks, records in ([plain], [longer]), ([plain, other], [longer, judged(other, *[1] * 7)]):
        files = write("t.jsonl", tasks), "--judgments", write("j.jsonl", records)
        refused = lf("bench", "hellobench", *files, status=2).err
        assert (
            "task a: its instruction asks for at least 8,000 words, and the task's for no length" in refused
        )
    assert hello(lf, [plain], [longer, judged(plain, *[1] * 5)])["score"] == approx(100)


def test_the_judge_sees_the_whole_response_and_its_marks_are_weighed(lf, api):
    marks = {f"Question {n}": float(n == 1) for n in range(1, 6)}
    api.reply = lambda request: json.dumps(marks) if request.model == "judge" else "One.\n\nTwo."
    tasks = write("t.jsonl", [task("a", text="Write no shorter than 16000 words.")])
    result = bench(
        lf, "hellobench", tasks, "--test-model", "w", "--judge-model", "judge", "--export", "j.jsonl"
    )
    writer, judge = api.requests
    assert 24_000 in writer.body.values()
    assert "One.\n\nTwo." in judge.text
    assert "Question 5: Is part 4 sound?" in judge.text
    assert result["score"] == approx((FIRST_WEIGHT - 75) * 4, abs=0.001)
    assert [one["evaluation_score"] for one in read(Path("j.jsonl"))[0]["checklist_wise_evaluation"]] == [
        1,
        0,
        0,
        0,
        0,
    ]
