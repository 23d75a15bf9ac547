"""Every expected value that comes with the three benchmarks' samples."""

import json
from collections import Counter

import pytest
from pytest import approx

from longform.bench import alignbench, wildbench
from longform.bench.benchmark import EMPTY, JudgedTask
from longform.bench.files import read_bench
from longform.bench.options import BenchOptions
from longform.bench.wildbench import GROUPS
from longform.judging.guided import MethodWording
from longform.judging.method import load_wording
from longform.stats.reward import OUTCOMES
from longform.story import Premise
from tests.bench.samples import bench, chat, pair, read, scores, write

BASELINES = {
    "gpt4t": "gpt-4-turbo-2024-04-09",
    "haiku": "anthropic/claude-3-haiku-20240307",
    "llama": "meta-llama/Llama-2-70b-chat-hf",
}


def load(path):
    return json.loads(path.read_text(encoding="utf-8"))


def test_writingbench(lf, shared_data):
    file = shared_data / "writingbench" / "queries.jsonl"
    tasks = read_bench("writingbench", file, BenchOptions()).tasks
    assert (len(tasks), sum(len(task.details["guide"]) for task in tasks)) == (40, 200)
    lengths = {task.id: len(task.details["subsets"]["length"]) for task in tasks}
    assert (sum(lengths.values()), lengths["216"]) == (41, 2)
    assert sum(sum("一" <= c <= "鿿" for c in task.text) > 10 for task in tasks) == 20
    records = [
        {
            "index": row["index"],
            "scores": {
                c["name"]: [{"score": 1 + (row["index"] + p) % 10}] for p, c in enumerate(row["checklist"])
            },
        }
        for row in read(file)
    ]
    result = bench(lf, "writingbench", file, "--judgments", write("scores.jsonl", records))
    assert result["score"] == approx(51.5)
    assert scores(result["breakdown"]["subset"]) == approx({"length_R": 51.5, "length_C": 49.51220})
    assert len(result["breakdown"]["subdomain"]) == 31
    assert {name: (one["scored"], one["score"]) for name, one in result["breakdown"]["domain"].items()} == {
        "Academic & Engineering": (6, 65),
        "Finance & Business": (6, 40),
        "Politics & Law": (5, 50),
        "Literature & Arts": (11, 50),
        "Education": (6, 60),
        "Advertising & Marketing": (6, 45),
    }
    assert bench(lf, "writingbench", "--judgments", "scores.jsonl")["ci"] == result["ci"]


@pytest.mark.parametrize(
    ("model", "records", "mean", "score", "length", "task_macro"),
    [
        ("gpt-3.5-turbo-0125", 1023, 6.613881, 32.277615, 1844.138807, 30.015986),
        ("gemma-2b-it", 1021, 4.737512, -5.249755, 1590.083333, -9.691930),
    ],
)
def test_wb_score(lf, shared_data, model, records, mean, score, length, task_macro):
    folder = shared_data / "wildbench"
    result = bench(lf, "wildbench", "--judgments", folder / f"scores.{model}.json")
    found = (result["tasks"]["scored"], result["mean_score"], result["score"], result["average_length"])
    assert found == approx((records, mean, score, length), abs=1e-6)
    assert result["task_macro"]["score"] is None
    items = [
        JudgedTask(Premise(id=group, text="", details={"tags": GROUPS[group][1][:1]}), value / 2 + 5)
        for group, value in load(folder / "published.score.json")[model]["task_categorized_scores"].items()
    ]
    assert wildbench.BENCHMARK.aggregate(items).task_macro.score == approx(task_macro, abs=1e-6)


def test_wildbench_records_as_published(lf, shared_data):
    file = shared_data / "wildbench" / "judgments.sample.json"
    result = bench(lf, "wildbench", "--judgments", file, "--export", "again.json")
    assert result["mean_score"] == approx(sum(int(record["score"]) for record in load(file)) / 10)
    assert read("again.json") == load(file)


def outcomes(counts):
    return [value for name, value in OUTCOMES.items() for _ in range(counts[name])]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "plain", "with_margin", "task_macro"),
    [
        ("gpt-4o-2024-05-13", 32.486979, 24.755859, 32.204142),
        ("claude-3-haiku-20240307", -8.772786, -3.597005, -1.179066),
        ("gpt-3.5-turbo-0125", -32.210286, -22.558594, -22.743772),
        ("gemma-2b-it", -71.516927, -65.006510, -68.479885),
    ],
)
def test_wb_reward(lf, shared_data, model, plain, with_margin, task_macro):
    """Only counts are published, so records are made to fit them."""
    published = load(shared_data / "wildbench" / "published.pairwise.json")[model]
    for margin, expected in (("K=-1", plain), ("K=500", with_margin)):
        records, rows = [], published[margin]["baselines"]
        for name, row in rows.items():
            made = [(one, "text") for one in outcomes(row)]
            made += [(-2, EMPTY)] * (row["total"] - len(made))
            records += [pair(n, BASELINES[name], one, own, model=model) for n, (one, own) in enumerate(made)]
        rewards = bench(lf, "wildbench", "--judgments", write("pairs.json", records))["rewards"]
        assert rewards["mix"]["score"] == approx(expected, abs=1e-6)
        for name, row in rows.items():
            assert rewards["baselines"][BASELINES[name]]["reward"]["score"] == approx(100 * row["reward"])
    records, tasks = [], {}
    for name, row in rows.items():
        for group, counts in row["task_categorized_results"].items():
            for n, one in enumerate(outcomes(counts)):
                tasks[f"{group}{n}"] = chat(f"{group}{n}", GROUPS[group][1][0])
                records.append(pair(f"{group}{n}", BASELINES[name], one, model=model))
    files = write("tasks.jsonl", tasks.values()), "--judgments", write("pairs.json", records)
    assert bench(lf, "wildbench", *files)["rewards"]["task_macro"]["score"] == approx(task_macro, abs=1e-6)


def test_alignbench_types_and_temperatures(shared_data):
    folder, wording = shared_data / "alignbench", MethodWording(**load_wording("alignbench")[1])
    tasks = read_bench("alignbench", folder / "questions.jsonl", BenchOptions()).tasks
    assert list(Counter(task.category for task in tasks).values()) == [6] * 8
    assert len({task.details["subcategory"] for task in tasks}) == 27
    assert Counter(task.sampler.temperature for task in tasks) == {0.1: 30, 0.7: 18}
    types = {task.id: wording.answer_type(task.category, task.details["subcategory"])[0] for task in tasks}
    assert Counter(types.values()) == {
        "事实与解释型回答": 17,
        "生成型回答": 13,
        "逻辑推理型回答": 12,
        "建议型回答": 6,
    }
    assert (types["237"], types["239"], types["404"]) == ("生成型回答", "生成型回答", "事实与解释型回答")
    for subcategory, kind in load(folder / "subcategory_types.json").items():
        assert wording.answer_type("角色扮演", subcategory)[0] == kind


def test_alignbench_leaderboard(shared_data):
    rows = load(shared_data / "alignbench" / "leaderboard_v1.1.json")
    found = {
        row["model"]: alignbench.BENCHMARK.aggregate(
            [
                JudgedTask(Premise(id=name, text="", category=name), score)
                for name, score in row["categories"].items()
            ]
        ).overall.score
        for row in rows
    }
    assert len(found) == 23
    assert found == approx({row["model"]: row["overall"] for row in rows}, abs=0.0051)
    assert found["GPT-4o"] == approx(8.3783, abs=1e-4)
