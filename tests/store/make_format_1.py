"""How `format-1/` was made, by the real commands against the stand-in server.

The folder stands for what users hold, so it is never made again. A later format gets a folder of its own:
`python -m tests.store.make_format_1 FOLDER`.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.bench import samples
from tests.conftest import NOWHERE
from tests.eqbench import their_files
from tests.support.every_reply import reply
from tests.support.server import Answer, Server, prose, verdict
from tests.support.shell import wait_until

JUDGE = "--judge-model judge --judge-price 3,15"
SHORT = "--prompts premise.txt --pipeline direct --chapters 2 --chapter-words 30 --rubric wit.toml"
COMMANDS = [
    f"run --test-model writer --test-price 1,2 {JUDGE} --limit 2 --chapters 3 --chapter-words 30",
    f"judge writer {JUDGE} --rubric wit.toml",
    f"judge writer {JUDGE} --rubric wit.toml --redo-judging",
    f"judge writer {JUDGE} --judge-model judge-2 --rubric wit.toml",
    f"run --test-model old {SHORT} --judge-model anthropic:judge --batch judge",
    f"run --test-model new {SHORT} {JUDGE}",
    f"judge new {JUDGE} --rubric wit.toml --judge-json",
    f"judge new {JUDGE} --method criteria",
    f"judge new {JUDGE} --method checklist",
    f"judge new {JUDGE} --method reference --reference old",
    f"compare new old --pairwise {JUDGE}",
    f"audit writer {JUDGE} --rubric wit.toml --sample 2",
    "import runs.json",
    "import book.md",
    f"judge book {JUDGE} --rubric wit.toml --judge-context-tokens 2000 --judge-max-tokens 200",
    "check book --judge-model judge-2",
    f"bench wildbench tasks.json --test-model writer {JUDGE} --baseline base.json",
]
LEFT_OPEN = f"run --test-model waiting {SHORT} --judge-model anthropic:judge --batch judge"
"""Killed while the provider still had its batch."""

FLAWS = ("Explained Jokes", "Forced Poetry or Metaphor")
RUBRIC = """
instructions = "Judge this. {creative_writing_criteria}"

[[criteria]]
name = "Wit"
weight = 2

[[criteria]]
name = "Explained Jokes"
direction = "flaw"
"""


def write_inputs():
    Path("premise.txt").write_text("A ferryman finds a ledger.\n")
    Path("wit.toml").write_text(RUBRIC)
    Path("book.md").write_text(
        f"# Chapter 1\n\nThen Marit shut her grey eyes. {prose(600, 1)}\n\n"
        f"# Chapter 2\n\nThen Marit opened her brown eyes. {prose(600, 2)}\n"
    )
    their_files.save(their_files.run(their_files.task("1", merit=15), model="theirs"))
    samples.write("tasks.json", samples.TASKS["wildbench"][:2])
    samples.write(
        "base.json", [{"session_id": f"t{n}", "output": ["No."], "generator": "base"} for n in (0, 1)]
    )


class Replies:
    """Marks are plain enough to check by hand: 16 from `judge` and 12 from `judge-2`, less the chapter's
    number, less 2 when asked again; and 4 for a flaw."""

    def __init__(self):
        self.asked = Counter()

    def __call__(self, request):
        if ": <score>" in request.prompt or request.schema:
            return self.verdict(request)
        text = reply(request, most_words=30)
        if request.model == "new":
            return f"{text} {prose(30)}"
        if request.model != "writer":
            return text
        longer = f"{text}\n\n{prose(60)}"
        return {
            5: f"# Final profiles\n\nIlse, a clerk.\n\n# Final outline\n\n{text}",
            6: Answer(f"{longer} Half a face, \ud83d, looked back.", reasoning="Open on the ferry."),
            7: longer,
            8: Answer(f"{text} And then the", stop="length"),
        }.get((len(request.messages) + 1) // 2, text)

    def verdict(self, request):
        chapter = re.search(r"^Chapter (\d+) of", request.prompt, re.MULTILINE)
        mark = {"judge": 16, "judge-2": 12}[request.model] - int(chapter[1] if chapter else 0)
        mark -= 2 * self.asked[request.model, request.text]
        self.asked[request.model, request.text] += 1
        if request.model == "judge-2" and not self.asked["unreadable"]:
            self.asked["unreadable"], self.asked[request.model, request.text] = 1, 0
            return "I liked it."
        return verdict(request, lambda name: 4 if name in FLAWS else mark, analysis_words=1)


def make(target):
    with Server(reply=Replies()) as server, tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_inputs()
        environment = {
            "TEST_API_URL": f"{server.url}/v1",
            "JUDGE_API_URL": f"{server.url}/v1/messages",
            "ANTHROPIC_BASE_URL": f"{server.url}/v1",
            "ANTHROPIC_API_KEY": "stand-in",
            "OPENAI_BASE_URL": NOWHERE,
            "OPENROUTER_BASE_URL": NOWHERE,
            "https_proxy": NOWHERE,
        }

        def start(command):
            return subprocess.Popen(
                [sys.executable, "-m", "longform", *shlex.split(command)], env=environment
            )

        # One story meets an error and the other a refusal. The repeat of the command makes both good.
        server.fault = lambda request: {0: "moderation", 3: "refusal"}.get(request.number)
        assert start(COMMANDS[0]).wait() == 3
        for command in COMMANDS:
            assert start(command).wait() == 0, command
        server.batches.hold()
        process = start(LEFT_OPEN)
        try:
            wait_until(
                lambda: any(
                    json.loads(p.read_bytes())["id"] for p in Path().glob("runs/waiting/batches/[!.]*")
                )
            )
        finally:
            process.kill()
            process.wait()
        shutil.copytree("runs", target / "runs", ignore=shutil.ignore_patterns(".lock"))
        shutil.copytree(".", target / "inputs", ignore=shutil.ignore_patterns("runs", "plots"))


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
