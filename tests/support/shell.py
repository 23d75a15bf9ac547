"""Running the real command, in this process or in its own."""

import json
import logging
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from longform.cli import main

SMALL = ("--limit", 2, "--chapters", 2, "--chapter-words", 60)
"""Two stories of seven turns and three verdicts each."""


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Shell:
    def __init__(self, monkeypatch, capsys):
        self._monkeypatch = monkeypatch
        self._capsys = capsys
        self.started = []

    def __call__(self, *arguments, status=0):
        """Run `longform ARGUMENTS` and check its exit status, unless `status` is None."""
        self._monkeypatch.setattr(sys, "argv", ["longform", *map(str, arguments)])
        try:
            main()
        except SystemExit as end:
            done = Done(end.code or 0, *self._capsys.readouterr())
        finally:
            logging.getLogger("longform").handlers.clear()
        assert status in (None, done.status), f"exit {done.status}\n{done.out}\n{done.err}"
        return done

    def run(self, *arguments, status=0):
        """A small run of `writer` and `judge`, printing JSON. Later flags win."""
        judge = () if "--judge-model" in arguments else ("--judge-model", "judge")
        return self(
            "run", "--test-model", "writer", *judge, *SMALL, "--format", "json", *arguments, status=status
        )

    def report(self, *arguments):
        return self("report", *arguments, "--format", "json").json[0]

    def start(self, *arguments):
        """The command in a process of its own, which is killed when the test ends."""
        command = [sys.executable, "-m", "longform", *map(str, arguments)]
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # Or every start would compile the package.
        self.started.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env)
        )
        return self.started[-1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def stored_calls(run="writer"):
    """Every attempt in a run's folder, as JSON."""
    return [json.loads(path.read_bytes()) for path in sorted(Path("runs", run).glob("calls/*/*.json"))]
