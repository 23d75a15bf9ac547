import json
from pathlib import Path

import pytest
from pytest import approx

from tests.bench.samples import bench, write
from tests.support.server_replies import prose

NAME = "creative-writing"
PROMPTS = {
    name: {"title": name, "writing_prompt": f"Tale {name}. <SEED> Go.", "seed_modifiers": ["Rain.", "Snow."]}
    for name in ("1", "28")
}
PIECE = prose(150)


def prompts(given=PROMPTS):
    Path("prompts.json").write_text(json.dumps(given))
    return "prompts.json"


def runs_file(*pieces):
    """Each piece is its prompt, iteration, modifier and result."""
    tasks = {}
    for prompt, iteration, modifier, result in pieces:
        task = {"base_prompt": PROMPTS[prompt]["writing_prompt"], "results_by_modifier": {modifier: result}}
        tasks.setdefault(iteration, {})[prompt] = task
    Path("runs.json").write_text(json.dumps({"1_m": {"test_model": "m", "creative_tasks": tasks}}))
    return "runs.json"


@pytest.mark.parametrize(
    ("model", "known_names"),
    [
        ("gpt-4o-mini", 14.0650),
        ("meta-llama__llama-3.1-8b-instruct", 10.5604),
        ("google__gemma-3-4b-it", 15.9385),
    ],
)
def test_published_scores_are_reproduced(lf, shared_data, model, known_names):
    folder = shared_data / "creative-writing-v3"
    judgments = folder / "judgments" / f"{model}.jsonl.gz"
    result = bench(lf, NAME, folder / "creative_writing_prompts_v3.json", "--judgments", judgments)
    assert result["score"] / 5 == approx(known_names, abs=0.00005)
    assert result["tasks"] == {"scored": 96, "total": 96, "missing": {}}


def test_only_the_criteria_count_and_a_flaw_is_inverted(lf):
    reply = "[Analysis]\nScenes: 3\nCoherent: 2\n\n[Scores]\n"
    reply += "**Coherent**: 16\n- Amateurish: 8\nWit: 20\nMeandering: N/A"
    stored = {"Coherent": 16, "Tell-Don’t-Show": 8, "Scenes": 3, "Tell-Don't Show": 20}
    for result in {"raw_judge_text": reply}, {"judge_scores": stored, "raw_judge_text": "Coherent: 0"}:
        assert bench(lf, NAME, "--judgments", runs_file(("1", "1", "Rain.", result)))["score"] == 70


def test_judgments_that_are_all_for_other_prompts_are_refused(lf):
    file = runs_file(("28", "1", "Hail.", {"judge_scores": {"Coherent": 20}}))
    assert (
        "seed modifier is not the task's" in lf("bench", NAME, prompts(), "--judgments", file, status=2).err
    )


def test_failed_pieces_are_counted_and_never_scored(lf):
    file = runs_file(
        ("1", "1", "Rain…", {"judge_scores": {"Coherent": 0}}),
        ("1", "2", "Snow.", {"judge_scores": {}, "raw_judge_text": "[ERROR: 500]"}),
        ("1", "3", "Rain.", {"generation_failed": True}),
        ("28", "1", "Hail.", {"judge_scores": {"Coherent": 20}}),
        ("28", "2", "Snow.", {"model_response": PIECE}),
        ("28", "3", "Rain.", {"judge_scores": {"Coherent": 20, "Amateurish": -5}}),
    )
    result = bench(lf, NAME, prompts(), "--judgments", file)
    assert result["score"] == 0
    causes = {"judge: unreadable": 2, "writer: failed": 1, "judged for another prompt": 1, "not judged": 1}
    assert result["tasks"]["missing"] == causes


def test_the_interval_resamples_prompts_and_not_pieces(lf):
    def interval(iterations):
        records = [
            {"prompt_id": prompt, "iteration": n, "raw_judge_text": f"Coherent: {8 + prompt}"}
            for prompt in range(6)
            for n in iterations
        ]
        return bench(lf, NAME, "--judgments", write("j.jsonl", records))["ci"]

    assert interval([1, 2, 3]) == approx(interval([1]))


def test_each_iteration_has_its_modifier_and_the_judge_sees_it(lf, api):
    marks = json.dumps({"Coherent": 16, "Amateurish": 8, "Weak Dialogue": None})
    api.reply = lambda request: marks if request.model == "judge" else prose(150, len(api.requests))
    flags = ("--test-model", "w", "--judge-model", "judge", "--limit", 1, "--export", "runs.json")
    found = bench(lf, NAME, prompts(), *flags)
    assert found["score"] == 70 and "under half of the criteria count in full: 3" in str(found["notes"])
    for model in "w", "judge":
        texts = [request.text for request in api.requests if request.model == model]
        assert [sum(f"Tale 1. {seed} Go." in text for text in texts) for seed in ("Rain.", "Snow.")] == [2, 1]
    (run,) = json.loads(Path("runs.json").read_bytes()).values()
    result = run["creative_tasks"]["2"]["1"]["results_by_modifier"]["Snow."]
    assert result["judge_scores"] == {"Coherent": 16, "Amateurish": 8}


def test_a_piece_under_500_characters_is_no_response(lf, api):
    api.reply = lambda request: "Coherent: 10"
    file = runs_file(
        ("1", "1", "Rain.", {"model_response": PIECE}), ("1", "2", "Snow.", {"model_response": "No."})
    )
    result = bench(lf, NAME, prompts(), "--responses", file, "--judge-model", "judge", status=3)
    assert (result["test_model"], result["score"], result["tasks"]["scored"]) == ("m", 50, 1)
    assert len(api.requests) == 1


def test_a_seed_with_no_modifier_is_refused(lf):
    file = prompts({"1": {"writing_prompt": "Tale. <SEED>"}})
    assert "entry 1: its prompt has <SEED>" in lf("bench", NAME, file, "--test-model", "w", status=2).err


def test_the_table_follows_an_edited_rubrics_criteria_and_flaws(lf, api):
    Path("mine.toml").write_text(
        'method = "bench:creative-writing"\nquestion = "{text} {criteria} {flaws} {form}"\n'
        'criteria = ["Wit", "Coherent"]\nflaws = ["Coherent"]\n'
    )
    api.reply = lambda request: '{"Wit": 10, "Coherent": 16}' if request.model == "judge" else PIECE
    models = "--test-model", "m", "--judge-model", "judge"
    result = bench(lf, NAME, prompts(), *models, "--rubric", "mine.toml")
    table = {name: one["score"] for name, one in result["breakdown"]["criterion"].items()}
    assert (table, result["score"]) == ({"Wit": 50, "Coherent (inverted)": 20}, 35)
