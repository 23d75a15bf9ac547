"""The recipes in docs/architecture.md work, on a copy of the source, through the real command."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.bench.samples import read, write
from tests.support.every_reply import reply

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/architecture.md").read_text("utf-8")
pytestmark = pytest.mark.slow


def follow(heading, api):
    """Do what a recipe says and nothing else. Returns a function that runs the changed program."""
    recipe, source = PAGE.split(f"### {heading}\n")[1].split("\n### ")[0], Path("source").resolve()
    for folder in "longform", "slop", "rubrics", "prompts":
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    files = re.findall(r'```\w+ title="(.+?)"\n(.*?)```', recipe, re.DOTALL)
    assert len(files) == 2
    for name, text in files:
        (source / name).write_text(text, "utf-8")
    entry, table, name = re.search(r"Add `(.+?)` to `(\w+)` in `(.+?)`", recipe).groups()
    text, lines = re.subn(rf"(?m)^{table} = \w*[\[(]", rf"\g<0>{entry}, ", (source / name).read_text("utf-8"))
    assert lines == 1
    (source / name).write_text(text, "utf-8")
    api.reply = reply

    def longform(*arguments, form="json"):
        command = [sys.executable, "-m", "longform", *map(str, arguments), "--format", form]
        environment = os.environ | {"PYTHONPATH": str(source)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if form == "json" else done.stdout

    return longform


def test_a_judging_method(api):
    longform = follow("A judging method", api)
    run = "run --test-model writer --judge-model a,b --method gist --pipeline direct --limit 2 --chapters 2"
    assert longform(*run.split(), "--dry-run")["calls"] == 4 + 2 * 4
    result = longform(*run.split())
    assert (result["method"], result["score"], len(result["panel"]), len(api.requests)) == ("gist", 70, 2, 12)
    assert "want to read on" in api.requests_for("a")[0].prompt
    assert longform("judge", "writer")["score"] == 70
    for form in "text", "markdown", "html", "csv":
        assert "gist" in longform("report", "writer", form=form)
    assert "Verdict on chapter 1: 70.0" in longform("show", "writer", "1", form="text")
    assert len(api.requests) == 12


def test_a_benchmark(api):
    longform = follow("A benchmark", api)
    tasks = [{"id": n, "prompt": f"Write card {n} in 20 words.", "kind": "ab"[n % 2]} for n in range(4)]
    write("cards.jsonl", [*(task | {"checklist": ["Is it warm?"]} for task in tasks[:3]), tasks[3]])
    bench = ["bench", "postcards", "cards.jsonl", "--test-model", "writer", "--judge-model", "judge"]
    assert longform(*bench, "--dry-run")["calls"] == 1 + 4 + 4
    result = longform(*bench, "--export", "marks.jsonl", "--export-responses", "said.jsonl")
    assert (result["score"], list(result["breakdown"]["kind"]), len(api.requests)) == (70, ["a", "b"], 9)
    assert read("marks.jsonl")[0] == {"id": 0, "score": 7}
    assert longform("report", "postcards_writer")[0]["score"] == 70
    for command in bench, ["report", "postcards_writer"], ["judge", "postcards_writer"]:
        text = longform(*command, form="text")
        assert "Postcards: writer, judged by judge" in text and "10 to 100" in text
    assert "70.0" in longform("list", form="text")
    assert longform(*bench[:3], "--judgments", "marks.jsonl")["score"] == 70
    assert longform(*bench[:3], "--responses", "said.jsonl", *bench[5:])["tasks"]["scored"] == 4
