"""The manual is true: its reference is current, its links lead somewhere, and its examples run."""

import ast
import glob
import inspect
import random
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
import textwrap
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer

import longform
import slop.cli
from longform.cli.app import app
from longform.options import JudgeOptions, RunOptions
from longform.ratings.records import Answer
from longform.ratings.rounds import start_round
from longform.store.locate import all_runs
from longform.training.score_options import ScoreOptions
from tests.branch.writers import Cast, chapter
from tests.support import example_files
from tests.support.every_reply import reply

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

CANNOT_RUN = (
    "make ",
    "pip install",
    "hf:HuggingFaceTB/",
    "--ray ",
    "import pandas",
    "from trl",
    "longform view",
)
"""An example with one of these has only its flags, keywords and make targets checked."""

RUNS = {
    "agreement.md": ["anthropic:claude-haiku-4-5 --limit 5", "anthropic:claude-sonnet-4-6 --limit 5"],
    "audit.md": ["my-run"],
    "benchmarks.md": ["anthropic:claude-opus-4-6"],
    "branch.md": ["weak"],
    "pairwise.md": ["new", "old", "other", "third"],
    "python.md": ["step-100"],
    "rating.md": ["new", "old"],
    "rejudging.md": ["new", "old"],
    "reports.md": ["openai:gpt-6.2-sol", "anthropic:claude-sonnet-4-6"],
}
"""The runs that a page takes its reader to have already."""

FILES = {
    ("benchmarks.md", "json"): ("g.json", "longform judge gpt-6.2-sol --method checklist --guides g.json"),
    ("rating.md", "csv"): ("ratings.csv", "longform agreement new old --ratings ratings.csv"),
    ("rubrics.md", "toml"): ("wit.toml", "longform run --test-model writer --rubric wit.toml"),
    ("sweeps.md", "toml"): ("sweep.toml", "longform sweep sweep.toml --dry-run"),
}
"""What a block of data is saved as, and a command that reads it."""


def blocks(page):
    found = BLOCK.findall(PAGES[page].read_text("utf-8"))
    # A block with a title is a file: one that the page's examples use, or one of test_recipes.py's.
    return [(kind, textwrap.dedent(code)) for kind, code in found if kind != "text" and "title=" not in kind]


WITH_EXAMPLES = list(filter(blocks, PAGES))


def lines(code):
    return [line for line in code.replace("\\\n", " ").split("\n") if shlex.split(line, comments=True)]


def parse(line):
    """A line's variables, its command, and what that is piped into."""
    line, _, pipe = line.partition(" | ")
    words, variables = shlex.split(line, comments=True), {}
    while words and re.match(r"\w+=", words[0]):
        variables.update([words.pop(0).split("=", 1)])
    return variables, [Path(words[0]).name, *words[1:]], shlex.split(pipe, comments=True)


def test_the_command_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/make_commands.py"))["reference"]()
    assert PAGES["commands.md"].read_text("utf-8") == reference, "Run `make docs`."


def anchors(path):
    headings = re.findall(r"^#+ +(.+)$", BLOCK.sub("", path.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "code", BLOCK.sub("", PAGES[page].read_text("utf-8")))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", text):
        name, _, anchor = unquote(link).partition("#")
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_examples_name_real_flags_keywords_and_targets(page):
    for language, code in blocks(page):
        assert language in ("sh", "python") or (page, language) in FILES, f"Nothing runs this:\n{code}"
        if language == "python":
            check_keywords(code)
        for line in lines(code) if language == "sh" else ():
            check_flags(*parse(line)[1])


def check_flags(program, *words):
    if program == "make":
        assert f"\n{words[0]}:" in (ROOT / "Makefile").read_text()
    elif program in ("longform", "slop"):
        commands = typer.main.get_command(app if program == "longform" else slop.cli.app).commands
        command = commands["run" if words[0].startswith("--") else words[0]]
        flags = {flag for one in command.params for flag in (*one.opts, *one.secondary_opts)}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags


def check_keywords(code):
    for call in ast.walk(ast.parse(code)):
        if isinstance(call, ast.Call) and (name := re.fullmatch(r"longform\.(\w+)", ast.unparse(call.func))):
            options = {"run": RunOptions.model_fields, "judge": JudgeOptions.model_fields}.get(name[1], ())
            if name[1] in ("score", "ascore", "reward", "callback"):
                options = (RunOptions if name[1] == "callback" else ScoreOptions).model_fields
            known = {*inspect.signature(getattr(longform, name[1])).parameters, *options}
            assert {keyword.arg for keyword in call.keywords} <= known


@pytest.fixture
def shell(lf, api, monkeypatch, capsys):
    """Runs one line of an example, on short stories. No address but the stand-in's can be reached."""
    connect = socket.socket.connect

    def only_the_stand_in(self, address):
        if f"http://{address[0]}:{address[1]}" != api.url:
            raise ConnectionRefusedError(address)
        return connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", only_the_stand_in)
    monkeypatch.setenv("NUM_CHAPTERS", "3")
    monkeypatch.setenv("MY_SERVER_KEY", "stand-in")
    api.reply = lambda request: reply(request, most_words=110)

    def shell(line):
        variables, (program, *words), pipe = parse(line)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        words = [name for word in words for name in (sorted(glob.glob(word)) if "*" in word else [word])]
        if program == "longform":
            if (words[0] == "run" or words[0].startswith("--")) and "--limit" not in words:
                words += ["--limit", "2"]
            out = lf(*words).out
        else:
            assert program == "slop", f"Nothing runs {line}"
            monkeypatch.setattr(sys, "argv", [program, *words])
            with pytest.raises(SystemExit) as end:
                slop.cli.main()
            out, err = capsys.readouterr()
            assert not end.value.code, f"{line}\n{out}\n{err}"
        assert out.strip() or {"--output", "-o"} & set(words), f"{line} printed nothing"
        if pipe and shutil.which(pipe[0]):
            assert subprocess.run(pipe, input=out, text=True, capture_output=True, check=True).stdout

    return shell


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES)
def test_examples_run(page, shell, api, lf):
    example_files.write_all()
    if page == "train-on-results.md":  # Pairs need a writer that samples, and a judge that can tell.
        judge, dice = Cast(), random.Random(0)
        api.reply = lambda one: chapter(80, dice.random(), dice) if "my-" in one.model else judge(one)
    for model in RUNS.get(page, ()):
        shell(f"longform run --test-model {model}")
    if page == "agreement.md":
        rate_as_the_guide_says(PAGES[page].read_text("utf-8"))
        assert "In the alternative-annotator test" in lf("agreement", "runs").out
    names = {}
    for kind, code in BLOCK.findall(PAGES[page].read_text("utf-8")):
        if saved := re.search(r'title="([\w.]+)"', kind):
            Path(saved[1]).write_text(code, encoding="utf-8")
    for language, code in blocks(page):
        # Every server becomes the stand-in, and so does a checkpoint in a folder.
        code = re.sub(r"https?://[\w.:-]+", api.url, code)
        code = re.sub(r"hf:checkpoints/[\w-]+", "openai:gpt-6.2-sol", code)
        if language == "sh":
            for line in filter(can_run, lines(code)):
                shell(line)
        elif language != "python":
            name, command = FILES[page, language]
            Path(name).write_text(code, encoding="utf-8")
            shell(command)
        elif can_run(code):
            exec(compile(code, page, "exec"), names)


def rate_as_the_guide_says(guide):
    """What its readers do in the browser."""
    each, shared = map(
        int, re.search(r"three\sreaders with (\d+) items each, of which (\d+)", guide).groups()
    )
    runs, dice = Path("runs"), random.Random(0)
    folder = start_round(runs, "first", "chapters", all_runs(runs), [""] * 3, each, shared)
    for reader in folder.readers():
        for index in range(len(reader.items)):
            folder.save_answer(reader, index, Answer(choice=dice.choice("12345")))


def can_run(example):
    return not any(mark in example for mark in CANNOT_RUN)
