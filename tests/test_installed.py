"""The commands as a stranger gets them: from a wheel or a git URL, in a clean environment elsewhere."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import prose
from tests.support.shell import SMALL

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.slow


def call(*command):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    source = f"git+{ROOT.as_uri()}"
    if request.param == "wheel":
        call(sys.executable, "-m", "build", "--outdir", folder, ROOT)
        source = next(folder.glob("*.whl"))
    call(sys.executable, "-m", "venv", folder / "venv")
    pip = (folder / "venv/bin/python", "-m", "pip")
    call(*pip, "install", "--quiet", "--no-compile", "--constraint", ROOT / "requirements.lock", source)
    assert "torch" not in call(*pip, "list")
    return folder / "venv/bin"


def test_every_command_works_outside_the_checkout(installed, api):
    def longform(*arguments):
        return call(installed / "longform", *arguments)

    for model in ("a", "b"):
        done = longform("run", "--test-model", model, "--judge-model", "judge", *SMALL, "--format", "json")
        assert json.loads(done)["stories"]["scored"] == 2
    assert Path("plots/a.png").is_file()

    Path("story.txt").write_text(prose(300))
    assert json.loads(call(installed / "slop", "score", "story.txt", "--format", "json"))[0]["words"] >= 300
