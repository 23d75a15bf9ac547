import csv
import json
import sys

import pytest
from pytest import approx

from longform.continuity.check import bundled_check_wording
from tests.bench import made_up
from tests.bench.samples import bench, scores

COLUMNS = {
    subtype: f"{category}_{subtype}" for subtype, category in bundled_check_wording().category_of.items()
}


@pytest.fixture(autouse=True)
def undrawn(monkeypatch):
    monkeypatch.setattr("longform.bench.plot.plot_results", lambda *args: None)


def story(words):
    return "\n\n".join(f"w{n:05}" for n in range(words))


def verdicts(*records, model="m"):
    """Each record is a story and its cells, in which a list is of quotations or pairs of them."""
    with open(f"{model}.csv", "w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["id", "language", "task_type", "model_name", "their_story", *COLUMNS.values()])
        for id, (text, cells) in enumerate(records):
            row = (cells.get(subtype, []) for subtype in COLUMNS)
            table.writerow([id, "en", "generation", model, text, *map(cell, row)])
    return f"{model}.csv"


def cell(found):
    if isinstance(found, str):
        return found
    pairs = (one if isinstance(one, tuple) else (one, "") for one in found)
    return json.dumps([{"exact_quote": quote, "contradiction_pair": other} for quote, other in pairs])


def test_density_by_category_and_where_errors_fall(lf):
    drifting = " ".join(story(1000).split()[950:958]) + " and what the judge made up"
    file = verdicts(
        (
            story(1000),
            {"style_shifts": [("w00500 w00501", "w00100"), drifting], "causeless_effects": ["Absent."]},
        ),
        (story(4000), {"style_shifts": ["w02000"]}),
        (story(1000), {"style_shifts": "ERROR: timed out"}),
        (story(1000), {"style_shifts": '[{"exact_quote": "w0'}),
        (story(1000), {"style_shifts": ""}),
        ("", {}),
    )
    result = bench(lf, "constory", "--judgments", file)
    assert result["tasks"]["missing"] == {"judge: unreadable": 3, "writer: no response": 1}
    assert (result["score"], result["findings_density"]) == approx(((20 + 2.5) / 2, (30 + 2.5) / 2))
    categories = scores(result["breakdown"]["category"])
    assert {name: one for name, one in categories.items() if one} == approx(
        {"narrative_style": 4, "timeline_plot": 2}
    )
    assert list(scores(result["breakdown"]["position"]).values()) == approx([65, 40], abs=0.02)
    tenths = [point["y"] for point in result["curves"][0]["lines"]["findings"]]
    assert tenths == approx([0, 0, 0, 0, 0, 200 / 3, 0, 0, 0, 100 / 3])
    assert "not in the story: 1 finding." in str(result["notes"])


def test_grr_ranks_by_words_over_errors_shares_ties_and_skips_a_prompt_with_one_model(lf):
    two = {"style_shifts": ["w00001", "w00002"], "causeless_effects": ["w00003"]}
    failed = (story(900), {"style_shifts": "ERROR: timed out"})
    # Words ÷ (1 + errors), by prompt: 100 200 100; 50 50 40; 10 alone.
    files = [
        verdicts((story(300), two), (story(50), {}), (story(10), {}), model="a"),
        verdicts((story(200), {}), (story(150), two), failed, model="b"),
        verdicts((story(100), {}), (story(40), {}), model="c"),
    ]
    flags = [part for file in files for part in ("--judgments", file)]
    results = [bench(lf, "constory", *flags, "--test-model", model) for model in "abc"]
    assert [result["grr"] for result in results] == [1.5, 1, 2.5]
    assert [results[0]["figures"]["grr"][key] for key in ("scored", "total", "high")] == [2, 3, 3]
    assert "grr" not in bench(lf, "constory", "--judgments", files[0])


def test_a_story_too_short_to_contradict_itself_is_said(lf):
    result = bench(lf, "constory", "--judgments", verdicts((story(3999), {}), (story(4000), {})))
    assert "half the length asked: 1 of the 2 stories" in str(result["notes"])
    rare = verdicts((story(10), {}), *[(story(4000), {})] * 20)
    assert "half the length" not in str(bench(lf, "constory", "--judgments", rare)["notes"])


def test_chinese_is_not_one_long_word(lf):
    file = verdicts(("她走进了那间老屋。" * 250, {"style_shifts": ["老屋"]}))
    assert bench(lf, "constory", "--judgments", file)["score"] == approx(5)


@pytest.mark.slow
def test_parquet_tasks_our_check_a_fresh_judging_and_a_csv_export(lf, api, monkeypatch):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pyarrow.Table.from_pylist(made_up.RECORDS["constory"][:2]), "prompts.parquet")

    def reply(request):
        if "errors of world_building" in request.text:
            return '{"findings": [{"subtype": "core_rules_violations", "quote": "words that nobody wrote"}]}'
        return made_up.reply(request)

    api.reply = reply
    flags = "constory", "prompts.parquet", "--test-model", "poor", "--judge-model", "judge"
    result = bench(lf, *flags, "--export", "out.csv")
    assert [message["role"] for message in api.requests[0].messages] == ["system", "user"]
    assert [name for name, one in scores(result["breakdown"]["category"]).items() if one] == [
        "factual_detail"
    ]
    assert bench(lf, "constory", "--judgments", "out.csv")["breakdown"] == result["breakdown"]
    assert bench(lf, *flags, "--redo-judging")["score"] == result["score"]
    assert api.calls["judge"] == 2 * 2 * 5
    assert "one judge" in lf("bench", *flags, "--judge-model", "other", "--export", "out.csv", status=2).err
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    assert "pip install pyarrow" in lf("bench", *flags, status=2).err
