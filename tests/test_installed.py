"""The commands as a stranger gets them: from a wheel or a git URL, in a clean environment elsewhere."""

import json
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import typer

import slop.cli
from longform.cli.app import COMMANDS
from tests.bench import samples
from tests.serve.app import client
from tests.support import example_files
from tests.support.every_reply import reply
from tests.support.server import prose

ROOT = Path(__file__).parents[1]
SMALL = "--judge-model judge --limit 2 --chapters 2 --chapter-words 110"
SCRIPT = """
import longform
print(longform.run("c", judge_model="judge", limit=1, pipeline="direct", chapters=2).stories.scored)
print(longform.judge("c", rubric="eqbench").stories.scored, longform.load("c").run)
print(bool(longform.rows("c")), bool(longform.compare("a", "b").verdict))
"""
pytestmark = pytest.mark.slow


def environment():
    """No PYTHONPATH to lead back to the checkout, and no PYTHONDONTWRITEBYTECODE to slow every start."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def call(*command, status=0):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment())
    assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stderr if status else done.stdout


class Installed:
    """A new environment with `source` in it. Calling it runs a command line there."""

    def __init__(self, source, folder):
        self.bin = folder / "bin"
        self.used = set()
        call(sys.executable, "-m", "venv", folder)
        self.add(source)
        assert "torch" not in self("pip list")

    def add(self, source):
        call(
            self.bin / "pip",
            "install",
            "--quiet",
            "--no-compile",
            "--constraint",
            ROOT / "requirements.lock",
            source,
        )

    def __call__(self, line, status=0):
        program, *words = shlex.split(line)
        self.used.add((program, words[0]))
        return call(self.bin / program, *words, status=status)

    def json(self, line):
        return json.loads(self(f"{line} --format json"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def from_wheel(wheel):
    return Installed(wheel, wheel.parent / "venv")


def test_every_command_works_from_the_wheel_and_run_from_a_git_url(from_wheel, wheel, api, monkeypatch):
    shipped = {name.removeprefix("longform/bundled/") for name in zipfile.ZipFile(wheel).namelist()}
    folders = "longform", "slop", "prompts", "rubrics", "pipelines"
    tracked = call("git", "-C", ROOT, "ls-files", *folders).splitlines()
    assert {name for name in tracked if (ROOT / name).exists()} <= shipped

    api.reply = reply
    example_files.write_all()
    for use in write_and_judge, read_results, look_closer, bring_your_own, use_slop:
        use(from_wheel)

    monkeypatch.delenv("https_proxy")  # So that pip reaches its index.
    from_wheel.add(f"{wheel}[derive]")
    from_wheel("slop derive model-a.jsonl model-b.jsonl --human novels --output lists")
    assert "gossamer" in from_wheel("slop lint model.txt --lists lists")

    every = {("longform", name) for name in COMMANDS}
    every |= {("slop", name) for name in typer.main.get_command(slop.cli.app).commands}
    assert every - from_wheel.used == set()

    # In the same environment, since installing the dependencies is most of what a second would take.
    from_wheel("pip uninstall --yes longform wordfreq")
    assert not (from_wheel.bin / "longform").exists()
    from_wheel.add(f"git+{ROOT.as_uri()}")
    assert from_wheel.json(f"longform run --test-model git {SMALL}")["stories"]["scored"] == 2
    assert Path("plots/git.png").is_file()


def write_and_judge(sh):
    assert sh.json(f"longform doctor --test-model a {SMALL}")["ok"]
    assert sh.json(f"longform run --test-model a {SMALL}")["stories"]["scored"] == 2
    assert Path("plots/a.png").is_file()
    Path("sweep.toml").write_text(
        'judge_model = "judge"\nlimit = 2\nchapters = 2\nchapter_words = 110\n[grid]\ntest_model = ["a", "b"]'
    )
    sh("longform sweep sweep.toml")
    assert Path("plots/sweep.png").is_file()
    assert "[hf]" in sh("longform demo", status=2)

    Path("script.py").write_text(SCRIPT)
    assert sh("python script.py").split() == ["1", "1", "c", "True", "True"]


def read_results(sh):
    assert len(sh.json("longform list")) == 3
    assert "Prose Quality" in sh("longform show a 1")
    assert sh.json("longform compare a b")["verdict"]
    for command, name, start in [
        ("report a b", "page.html", "<!doctype html"),
        ("plot a b", "both.svg", "<?xml"),
        ("export a", "stories.jsonl", "{"),
    ]:
        sh(f"longform {command} --output {name}")
        assert Path(name).read_text("utf-8").lower().startswith(start)


def look_closer(sh):
    sh("longform copy rubric/eqbench-v1.1 mine.toml")
    for how in (
        "--rubric mine.toml",
        "--method criteria",
        "--method checklist",
        "--method reference --reference a",
    ):
        assert sh.json(f"longform judge b {how}")["stories"]["scored"] == 2
    assert "judge" in sh("longform compare a b --pairwise")
    assert "Conclusion" in sh("longform audit a --sample 2")
    Path("rated.csv").write_text("story,rater,rating\n1,x,1\n1,y,1\n2,x,4\n2,y,4\n")
    assert sh.json("longform agreement a --ratings rated.csv")["readers"]["alpha"] == 1
    rate_in_the_app(sh)
    assert sh.json("longform explain a")["run"] == "a"
    assert "other" in sh("longform branch a --test-model other --chapter 2 --samples 1")
    assert "pass" in sh("longform gate a --min-score 1").lower()
    assert "judge_longform" in sh("longform pin a")
    assert sh.json(f"longform run --test-model agent {SMALL} --pipeline book")["stories"]["scored"] == 2


def rate_in_the_app(sh):
    sh.used.add(("longform", "view"))
    command = [sh.bin / "longform", "view", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment()) as app:
        try:
            with client(app.stdout.readline().strip()) as http:
                assert "<script>" in http.get("/").text and http.get("/api/overview").is_success
                form = {"name": "r", "kind": "chapters", "run": "a", "readers": 1, "each": 1, "shared": 0}
                page = http.post("/rounds", data=form, follow_redirects=True).text
                link = re.search(r"/rate/[\w-]+", page)[0]
                assert "How good" in http.get(link).text
                http.put(f"{link}/items/1", json={"choice": "4"})
        finally:
            app.terminate()
    assert sh.json("longform ratings")[0]["rating"] == 4


def bring_your_own(sh):
    assert "a_writer" in sh("longform import results/a.json")
    assert "3 chapters" in sh("longform import book.docx")
    sh("longform check book --judge-model judge")
    Path("long.txt").write_text(prose(3000))
    sh("longform import long.txt --parts 2")
    assert "in consecutive parts" in sh(
        "longform judge long --judge-model judge --judge-context-tokens 6000 --judge-max-tokens 500"
    )
    for name, tasks in samples.TASKS.items():
        path = samples.write(f"{name}.jsonl", tasks)
        assert sh.json(f"longform bench {name} {path} --test-model a --judge-model judge")["tasks"][
            "scored"
        ] == len(tasks)


def use_slop(sh):
    Path("model.txt").write_text(f"It wasn't a wall. It was a gossamer tapestry. {prose(300)}")
    assert sh.json("slop score model.txt")[0]["words"] >= 300
    assert "contrast" in sh("slop lint model.txt")
    assert "wordfreq" in sh("slop derive model-a.jsonl --human novels --output lists", status=2)
