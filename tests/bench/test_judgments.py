from pathlib import Path

import pytest
from pytest import approx
from rich.cells import cell_len

from longform.bench import rows
from tests.bench.samples import CATEGORIES, TAGS, TASKS, bench, chat, pair, query, question, scores, write


def test_alignbench_counts_minus_one_as_missing_and_aligns_chinese(lf):
    marks = [(name, 4 if n < 2 else 8) for n, name in enumerate(CATEGORIES)] * 2
    marks += [("数学计算", -1), ("新类别", 1)]
    records = [question(n, name) | {"score": s, "rating": {"清晰度": s}} for n, (name, s) in enumerate(marks)]
    result = bench(lf, "alignbench", "--judgments", write("j.jsonl", records))
    assert (result["score"], result["ci"]) == (approx(6), approx([6, 6]))
    assert any("no width" in note for note in result["notes"])
    assert scores(result["breakdown"]["side"]) == approx({"reasoning": 4, "language": 8})
    assert result["tasks"] == {"scored": 17, "total": 18, "missing": {"judge: unreadable": 1}}
    table = [
        line
        for line in lf("bench", "alignbench", "--judgments", "j.jsonl").out.split("\n\n")
        if "Category" in line
    ]
    assert len({cell_len(line) for line in table[0].split("\n")}) == 1
    partial = bench(lf, "alignbench", "--judgments", write("j.jsonl", records[:7]))
    assert partial["score"] is None
    assert "专业能力" in partial["notes"][0]


def test_wildbench_groups(lf):
    tasks = [*TASKS["wildbench"], chat("both", "Math", "Data Analysis", "Reasoning"), chat("cut", "Math")]
    given = {f"t{n}": ("6", "ok") for n in range(5)} | {
        "id-both": ("10", "ok"),
        "cut": ("1", "a... (truncated)"),
    }
    records = [{"session_id": name, "score": s, "model_output": text} for name, (s, text) in given.items()]
    records.append({"session_id": "t0", "parsed_result": None})
    result = bench(lf, "wildbench", write("t.json", tasks), "--judgments", write("j.json", records))
    assert result["score"] == approx((41 / 7 - 5) * 20)
    assert list(scores(result["breakdown"]["group"]).values()) == [20, 60, 60, 20, 20]
    assert result["task_macro"]["score"] == approx((2.5 * 20 + 2.25 * 60) / 4.75)
    assert result["average_length"] == 2


def test_margin_skipped_and_unreadable_pairs(lf):
    records = [
        pair("a", "base", 1, "x" * 12, "y"),
        pair("b", "base", 1, "x" * 11, "y"),
        pair("c", "base", 2, "x" * 99, "y"),
        pair("d", "base", -1, "x", "y" * 12),
        pair("e", "base", -2, "cut... (truncated)"),
        pair("f", "base", 2) | {"winner": None},
    ]
    flags = "--judgments", write("p.json", records)
    assert "--test-model" in lf("bench", "wildbench", *flags, status=2).err
    for margin, expected in ((-1, 150 / 5), (10, 150 / 5), (9, 100 / 5)):
        mix = bench(lf, "wildbench", *flags, "--test-model", "me", "--length-margin", margin)["rewards"][
            "mix"
        ]
        assert (mix["score"], mix["scored"], mix["total"]) == (expected, 5, 6)


def test_writingbench_pools_scores_and_needs_every_criterion(lf):
    write(
        "requirement/style/style_subset_C.jsonl", [query(1, "Tone"), query(2, "Tone") | {"query": "Other."}]
    )
    write("elsewhere/format_subset.jsonl", [query(2)])
    tasks = write(
        "t.jsonl", [query(1, "Tone", "Length"), query(2, "Tone"), query(3, "Tone", "Length"), query(4)]
    )
    given = {1: {"Tone": 2, "Length": 4}, 2: {"Tone": 9}, 3: {"Tone": 10}}
    records = [
        {"index": n, "scores": {k: [{"score": v}] for k, v in own.items()}} for n, own in given.items()
    ]
    flags = tasks, "--judgments", write("j.jsonl", records)
    result = bench(lf, "writingbench", *flags)
    assert (result["score"], result["breakdown"]["domain"]["Law"]["score"]) == (50, 60)
    assert scores(result["breakdown"]["subset"]) == {"style_R": 30, "style_C": 20}
    assert result["tasks"]["missing"] == {"judge: criteria missing": 1, "not judged": 1}
    named = bench(lf, "writingbench", *flags, "--subsets", "elsewhere")
    assert scores(named["breakdown"]["subset"]) == {"format_R": 90}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("wildbench", "--test-model", "m"), "allenai/WildBench"),
        (("wildbench", "t.jsonl"), "--test-model"),
        (("alignbench", "t.jsonl", "--test-model", "m"), "t.jsonl, line 1: it has no 'category'"),
        (("alignbench", "t.jsonl", "--test-model", "m", "--baseline", "b"), "--baseline has no use"),
        (("wildbench", "--judgments", "t.jsonl"), "it has no 'score'"),
        (("wildbench", "--judgments", "j.json"), "different verdict"),
        (("wildbench", "--judgments", "j.json", "--export", "j.json"), "another file"),
        (("wildbench", "t.jsonl", "--judgments", "j.json"), "None of the judgments"),
        (("wildbench", "big.jsonl", "--test-model", "m"), "limit of 200 MB"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(lf, arguments, message):
    write("t.jsonl", TASKS["wildbench"])
    write("j.json", [{"session_id": "a", "score": score} for score in (3, 4)])
    with Path("big.jsonl").open("wb") as file:
        file.truncate(rows.LIMIT + 1)
    assert message in lf("bench", *arguments, status=2).err
    assert not Path("runs").exists()


@pytest.mark.slow
def test_parquet(lf):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pyarrow.Table.from_pylist(TASKS["wildbench"]), "t.parquet")
    records = [{"session_id": f"t{n}", "score": 7} for n in range(len(TAGS))]
    assert (
        bench(lf, "wildbench", "t.parquet", "--judgments", write("j.json", records))["task_macro"]["score"]
        == 40
    )


def test_small_groups_still_give_task_macro_an_interval(lf):
    tasks = [chat(f"t{n}", TAGS[n % 5]) for n in range(10)]
    records = [{"session_id": f"t{n}", "score": 4 if n < 5 else 6} for n in range(10)]
    macro = bench(lf, "wildbench", write("t.json", tasks), "--judgments", write("j.json", records))[
        "task_macro"
    ]
    assert macro["ci"][0] < -15 < macro["score"] == 0 < 15 < macro["ci"][1]


def test_judgments_that_give_no_score_fail(lf):
    unreadable = write("j.jsonl", [question(1, CATEGORIES[0]) | {"score": -1, "rating": {}}])
    ended = lf("bench", "alignbench", "--judgments", unreadable, status=1)
    assert "0 of 1 task" in ended.out and "None of these judgments gives a score." in ended.err
