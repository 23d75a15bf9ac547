"""The reader and the eqbench rubrics against real replies and the leaderboard's own figures."""

import csv
import gzip
import json
from collections import Counter
from statistics import mean

import pytest

from longform.judging.marks import read_scores
from longform.judging.penalties import structure_factor
from longform.judging.replies import Unreadable
from longform.judging.rubric import load_rubric, verdict_score
from longform.judging.score_lines import name_key

pytestmark = pytest.mark.slow

# Every story in these is whole, and every criterion has the name that the rubric gives it.
CLEAN = ["claude-opus-4", "o3", "gpt-4.1", "mistral-medium-3", "google__gemma-3-27b-it", "qwen__qwq-32b"]


@pytest.fixture(scope="module")
def runs(shared_data):
    found = {}
    for path in (shared_data / "eqbench").glob("*.json.gz"):
        (run,) = json.loads(gzip.decompress(path.read_bytes())).values()
        found[path.name.removesuffix(".json.gz")] = list(run["longform_tasks"]["1"].values())
    return found


def verdicts(task):
    """Each reply, the scores that the reference read from it, and its chapter."""
    for number, reply in task["chapter_raw_judge_text"].items():
        yield reply, task["chapter_judge_scores"][number], task["step_outputs"][str(int(number) + 5)]
    for reply, scores in zip(task["final_raw_judge_texts"], task["final_judge_scores"], strict=True):
        yield reply, scores, None


def read(rubric, reply, chapter):
    names = [criterion.name for criterion in rubric.criteria_for(chapter is None)]
    return read_scores(reply, names, judged=chapter or "")


def test_every_real_reply_is_read_correctly_or_lacks_scores(runs):
    rubric = load_rubric("eqbench")
    outcomes = Counter()
    for model, tasks in runs.items():
        for reply, theirs, chapter in (verdict for task in tasks for verdict in verdicts(task)):
            try:
                ours = read(rubric, reply, chapter)
            except Unreadable as error:
                assert len(theirs) < 14
                outcomes[model[:6], error.reason[:12]] += 1
                continue
            theirs = {name_key(name): score for name, score in theirs.items()}
            assert ours == {name: theirs.get(name_key(name)) for name in ours}
            outcomes["with N/A" if None in ours.values() else "whole"] += 1
    assert outcomes == {
        "whole": 1677,
        "with N/A": 1,
        ("Cohere", "the reply ha"): 12,
        ("gpt-4o", "the reply ha"): 1,
        ("qwen__", "no score for"): 1,
    }


@pytest.mark.parametrize("model", CLEAN)
def test_eqbench_reproduces_the_leaderboard(runs, shared_data, model):
    rubric = load_rubric("eqbench")
    with (shared_data / "eqbench" / "published.csv").open() as file:
        published = {row["file"]: float(row["overall_score_100"]) for row in csv.DictReader(file)}
    score = mean(
        mean(
            verdict_score(rubric, read(rubric, reply, text), text).value for reply, _, text in verdicts(task)
        )
        for task in runs[model]
    )
    assert score == pytest.approx(published[f"{model}.json.gz"], abs=0.06)


@pytest.mark.parametrize("name", ["longform", "eqbench-v1.1"])
def test_the_structure_penalty_falls_on_the_model_that_writes_in_fragments(runs, name):
    penalty = load_rubric(name).structure_penalty

    def share_penalised(model):
        chapters = [text for task in runs[model] for _, _, text in verdicts(task) if text]
        return mean(structure_factor(penalty, text) < 1 for text in chapters)

    assert share_penalised("mistral-medium-3") >= 0.5
    assert share_penalised("claude-opus-4") < 0.05
