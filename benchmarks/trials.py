"""What the trials of a real judge share: their arguments, the published data, and the command."""

import argparse
import gzip
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.slop_data import DEFAULT as DATA


def arguments(description):
    """The command line's `folder`, `judge_model` and `judge_url`."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--judge-model", required=True)
    parser.add_argument("--judge-url")
    return parser.parse_args()


def judge_flags(given):
    return [
        "--judge-model",
        given.judge_model,
        *(["--judge-url", given.judge_url] if given.judge_url else []),
    ]


def unpacked(path):
    return gzip.decompress((DATA / path).read_bytes()).decode()


def longform(*words, gaps_allowed=False):
    """What the command prints. If it fails, so does the trial."""
    command = [sys.executable, "-m", "longform", *map(str, words)]
    done = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8")
    if done.returncode and not (gaps_allowed and done.returncode == 3):
        sys.exit(done.returncode)
    return done.stdout


def import_stories(folder, name, stories):
    """Make a run of one-chapter stories, each given as an id, a premise and a text."""
    lines = (json.dumps({"id": n, "premise": premise, "chapters": [text]}) for n, premise, text in stories)
    (folder / f"{name}.jsonl").write_text("\n".join(lines))
    longform("import", folder / f"{name}.jsonl", "--runs-dir", folder)
