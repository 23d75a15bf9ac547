"""How `format-2/` was made: what format 2 added, by the real commands against the stand-in server.

Like `format-1/`, the folder stands for what users hold, so it is never made again.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import longform
from longform.ratings.records import Answer, Mark
from longform.ratings.rounds import start_round
from longform.store.locate import find_runs
from tests.bench import made_up
from tests.conftest import NOWHERE
from tests.store.make_format_1 import RUBRIC
from tests.support.every_reply import reply
from tests.support.server import Server, prose, verdict

JUDGE = "--judge-model judge --judge-price 3,15"
SHORT = f"--pipeline direct --chapters 2 --chapter-words 30 --rubric wit.toml {JUDGE}"
ONE_RESPONSE = ("hellobench", "longbench-write", "longwrite-ruler", "longgenbench", "constory")
COMMANDS = [
    f"run --test-model old --prompts premises.txt {SHORT} --step 100 --tag lr=1e-5",
    f"run --test-model new --prompts premises.txt {SHORT} --against old",
    "pin old",
    f"explain old --ask {JUDGE}",
    f"branch old --test-model new --chapter 2 --samples 2 --limit 1 {JUDGE}",
    f"run --test-model chinese --language zh --limit 1 {SHORT}",
    "run --test-model app --prompts premises.txt --limit 1 --pipeline app.py:write --role editor=new "
    f"--chapters 2 --chapter-words 30 --rubric reader {JUDGE}",
    "import buch.md --language de",
    *(f"bench {name} {name}.jsonl --test-model bench --limit 1 {JUDGE}" for name in ONE_RESPONSE),
    f"bench creative-writing prompts.json --test-model bench --limit 1 {JUDGE}",
    *(f"bench mazur prompts_wc --test-model {model} --limit 1 {JUDGE}" for model in ("old", "new")),
    f"compare mazur_new mazur_old --pairwise {JUDGE}",
]
MARKS = {"old": 10, "new": 15}
"""What the judge gives a writer for every merit and flaw, so that a score is easy to check. Others get 12."""
APP = """
async def write(story):
    town = await story.keep("town", lambda: "Ostrava")
    story.set_plan(await story.ask("plan", f"Plan, in 20 words, in {town}: {story.premise}"))
    for n in range(1, story.chapters + 1):
        draft = await story.ask(f"draft-{n}", f"Write chapter {n} in 30 words.")
        story.add_chapter(await story.ask(f"edit-{n}", f"Revise in 30 words: {draft}", role="editor"))
"""


def score_in_memory():
    return longform.score(
        ["Signed old. The ferry stopped."], premise="A ferry stops.", judge_model="judge", rubric="wit.toml"
    )


def write_inputs():
    Path("premises.txt").write_text("".join(f"A ferryman finds {n} ledgers.\n" for n in range(2, 6)))
    Path("wit.toml").write_text(RUBRIC)
    Path("app.py").write_text(APP)
    Path("buch.md").write_text("# Erstes Kapitel\n\nEs regnete.\n\n# Zweites Kapitel\n\nEs schneite.\n")
    for name in *ONE_RESPONSE, "creative-writing", "mazur":
        made_up.task_file(name)


def replies(request):
    if ": <score>" in request.prompt:
        mark = next((mark for name, mark in MARKS.items() if f"Signed {name}." in request.prompt), 12)
        return verdict(request, lambda name: mark, analysis_words=8)
    if request.model == "judge":
        return reply(request)
    if request.model == "bench" or "<story>" in request.prompt:
        return made_up.reply(request)
    if request.model == "chinese":
        return f"第{len(request.messages)}天，她把旧账本放在桌上，望着河水，船夫没有回答。"
    return f"Signed {request.model}. {prose(30, request.number)}"


def rate():
    runs = find_runs(["old", "new"], Path("runs"))
    for kind, choices in ("chapters", "45"), ("pairs", ("first", "tie")):
        folder = start_round(Path("runs"), kind, kind, runs, ["r1", ""], each=2, shared=1)
        for reader, choice in zip(folder.readers(), choices, strict=True):
            marks = (Mark(side=0, quote="Signed", note="Why sign it?"),)
            folder.save_answer(reader, 0, Answer(choice=choice, marks=marks))


def make(target):
    with Server(reply=replies) as server, tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_inputs()
        os.environ |= dict.fromkeys(("TEST_API_URL", "JUDGE_API_URL"), f"{server.url}/v1")
        os.environ |= {"https_proxy": NOWHERE, "no_proxy": "127.0.0.1"}
        for command in COMMANDS:
            subprocess.run([sys.executable, "-m", "longform", *shlex.split(command)], check=True)
        score_in_memory()
        rate()
        shutil.copytree("runs", target / "runs", ignore=shutil.ignore_patterns("*.lock"))
        shutil.copytree(".", target / "inputs", ignore=shutil.ignore_patterns("runs", "plots", "__pycache__"))


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
