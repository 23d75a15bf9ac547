"""A data folder and runs files in EQ-Bench's layout, in our own words."""

import json
import tomllib
from pathlib import Path

from tests.support.server_replies import RUBRICS, prose

_CRITERIA = tomllib.loads((RUBRICS / "eqbench.toml").read_text("utf-8"))["criteria"]
CHAPTER = [one["name"] for one in _CRITERIA if one.get("scope") != "story"]
FINAL = [one["name"] for one in _CRITERIA if one.get("scope") != "chapter"]
FLAWS = [one["name"] for one in reversed(_CRITERIA) if one.get("direction") == "flaw"]
PREMISES = {
    str(n): {"category": "Kind", "title": f"Title {n}", "writing_prompt": f"Premise {n} {{braces}}\n"}
    for n in (1, 2)
}
_LISTS = "Score:\n{creative_writing_criteria}\nLow: {lower_is_better_criteria} {answer}\n"


def data_folder(folder="data"):
    chapter_flaws = [name for name in FLAWS if name in CHAPTER]
    texts = {
        "longform_creative_writing_prompts_minimalist.json": json.dumps(PREMISES),
        **{f"prompt{n}.txt": f"Plan {n} of {{n_chapters}}: {{writing_prompt}} {{x}}\n" for n in range(1, 6)},
        "prompt_chapter_first.txt": "First {chapter_number}\n",
        "prompt_chapter_intermediate.txt": "Middle {chapter_number}\n",
        "prompt_chapter_last.txt": "Last {chapter_number}\n",
        "longform_creative_writing_criteria_chapter.txt": "\n".join(CHAPTER) + "\n\n",
        "longform_creative_writing_criteria_final.txt": "\r\n".join(FINAL),
        "longform_negative_criteria_chapter.txt": "\n".join(chapter_flaws),
        "longform_negative_criteria_final.txt": "\n".join(FLAWS),
        "longform_creative_writing_judging_prompt_chapter.txt": (
            "{writing_prompt}|{final_plan}|{character_profiles}|{chapter_number}|{chapter_text}|" + _LISTS
        ),
        "longform_creative_writing_judging_prompt_final.txt": "{writing_prompt}|{full_story}|" + _LISTS,
        "criteria_weights.json": '{"forced poetry or metaphor": 5}',
    }
    Path(folder).mkdir()
    for name, text in texts.items():
        Path(folder, name).write_bytes(text.encode())


def marks(names, merit=20):
    """Every flaw is 0, so that a merit of 20 scores 100."""
    return {name: 0.0 if name in FLAWS else float(merit) for name in names}


def reply(scores):
    return "[Analysis]\nFine.\n\n[Scores]\n" + "\n".join(f"{name}: {n:g}" for name, n in scores.items())


def task(premise, steps=7, verdicts=3, merit=20, seed=0, **fields):
    """A story of two chapters, written and judged as far as asked."""
    chapters = {str(n): marks(CHAPTER, merit) for n in (1, 2)[:verdicts]}
    final = [marks(FINAL, merit)] * (verdicts == 3)
    statuses = ["generated", "judging_chapters", "judged_chapters", "completed"]
    return {
        "prompt_id": premise,
        "writing_prompt": PREMISES[premise],
        "iteration_index": 1,
        "test_model": "writer",
        "judge_model": "judge",
        "status": statuses[verdicts] if steps == 7 else "generating",
        "current_step": steps,
        "error_message": None,
        "step_outputs": {str(n): prose(120, f"{premise} {n} {seed}") for n in range(1, steps + 1)},
        "chapter_judge_scores": chapters,
        "chapter_raw_judge_text": {n: reply(scores) for n, scores in chapters.items()},
        "final_judge_scores": final,
        "final_raw_judge_texts": [reply(scores) for scores in final],
    } | fields


def run(*tasks, run_id="r", model="writer"):
    entry = {"run_id_base": run_id, "test_model": model, "judge_model": "judge", "iterations": 1}
    found = {"1": {one["prompt_id"]: one for one in tasks}}
    return {f"{run_id}_{model}": entry | {"status": "running", "longform_tasks": found, "results": {}}}


def save(runs, name="runs.json"):
    Path(name).write_text(json.dumps(runs))
    return name


def load(name="runs.json"):
    return json.loads(Path(name).read_bytes())


def snapshot(folder="runs"):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(folder).rglob("*.json")}
