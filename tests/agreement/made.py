"""Runs whose chapters state the marks that the stand-in judge then gives them, and tables of ratings."""

import csv
import json
import re
from pathlib import Path

from tests.support.server import verdict

CRITERIA = ("Plot", "Voice")
JUDGE = ("--judge-model", "openai:judge")


def chapter(*marks, words=0, label=""):
    return f"Worth {' '.join(f'{mark:.4f}' for mark in marks)} in all. {label}" + " more" * words


def as_stated(request):
    """For a whole story, the marks of its first chapter."""
    marks = re.search(r"Worth ([\d. ]+) in all", request.prompt)[1].split()
    return verdict(request, lambda name: marks[CRITERIA.index(name) % len(marks)], analysis_words=1)


def rubric(path="two.toml", story_weight=0, more=""):
    criteria = "".join(f'[[criteria]]\nname = "{name}"\n' for name in CRITERIA)
    Path(path).write_text(f"story_weight = {story_weight}\n{criteria}{more}")
    return path


def imported(lf, name, stories, plan=""):
    """`stories` are lists of chapters, by id. Those with one id share a premise."""
    lines = (
        {"id": str(n), "premise": f"Premise {n}.", "plan": plan, "chapters": own}
        for n, own in stories.items()
    )
    Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    lf("import", f"{name}.jsonl")


def judged(lf, api, runs, *flags):
    api.reply = as_stated
    for name, stories in runs.items():
        imported(lf, name, stories)
    lf("judge", *runs, *JUDGE, "--rubric", rubric(), *flags)


def table(headings, rows, path="ratings.csv"):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([headings.split(), *rows])
    return path


def agreement(lf, *arguments, status=0):
    return lf("agreement", *arguments, "--format", "json", status=status).json
