"""Agreement with published figures. These skip without the published data."""

import csv
import gzip
import json

import pytest
from scipy.stats import spearmanr

import slop
from slop.corpus import score_files

pytestmark = pytest.mark.slow


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def scores(paths, lists):
    return [row.score for row in score_files(map(str, paths), lists, map)]


def test_the_score_agrees_with_the_published_one(shared_data):
    rows = table(shared_data / "slop" / "expected.csv")
    paths = [shared_data / "slop" / "outputs" / f"{row['model']}.jsonl.gz" for row in rows]
    for row, score in zip(rows, scores(paths, slop.load_lists(shared_data / "slop" / "lists")), strict=True):
        assert score.words_per_1k == pytest.approx(float(row["words_per_1k_words"]), rel=0.01)
        assert score.trigrams_per_1k == pytest.approx(float(row["trigrams_per_1k_words"]), rel=0.06)
    ours = [one.score for one in scores(paths, slop.load_lists())]
    assert spearmanr(ours, [float(row["slop_score"]) for row in rows])[0] >= 0.98
    assert max(one.score for one in scores([shared_data / "human" / "novels"], slop.load_lists())) < min(ours)


def test_contrast_precision_and_recall(shared_data):
    lines = (shared_data / "slop" / "contrast.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    found = [row["contrast"] for row in rows if any(hit.kind == "contrast" for hit in slop.hits(row["text"]))]
    assert sum(found) / len(found) >= 0.92
    assert sum(found) / sum(row["contrast"] for row in rows) >= 0.8


def test_repetition_loops_and_that_slop_is_not_quality(shared_data):
    rows, repetition, loops = table(shared_data / "eqbench" / "published.csv"), [], {}
    scores = []
    for row in rows:
        (run,) = json.loads(gzip.decompress((shared_data / "eqbench" / row["file"]).read_bytes())).values()
        stories = {
            premise: [text for step, text in task["step_outputs"].items() if int(step) > 5]
            for premise, task in run["longform_tasks"]["1"].items()
        }
        scores.append(slop.score("\n\n".join(text for story in stories.values() for text in story)).score)
        repetition.append(slop.across_stories(stories))
        loops[row["model_name"]] = sum(len(slop.loops(chapters)) for chapters in stories.values())
    assert spearmanr(repetition, [float(row["repetition_score"]) for row in rows])[0] >= 0.98
    quality = [float(row["overall_score_100"]) for row in rows]
    assert spearmanr(scores, quality)[0] == pytest.approx(-0.23, abs=0.005)
    assert loops["microsoft/phi-4-multimodal-instruct"] > 50
    assert loops["claude-opus-4"] == 0
