"""Readers for the published data that the slop benchmarks use.

DATA is ../shared/data by default, and is not part of this project:

    slop/            model outputs, lists and rates from github.com/sam-paech/slop-score (Sam Paech, MIT),
                     and model-labelled passages from those outputs
    eqbench/         16 runs and their leaderboard rows, from github.com/EQ-bench/longform-writing-bench
                     (Sam Paech, MIT)
    human/novels/    22 novels from Project Gutenberg, in the public domain in the United States
    wpb-chinese/, novels-world/    see language_accuracy.py
"""

import csv
import gzip
import json
from pathlib import Path

DEFAULT = Path(__file__).parents[2] / "shared" / "data"


def outputs(data):
    """Each model's (prompt, text) pairs."""
    found = {}
    for path in sorted((data / "slop" / "outputs").glob("*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines]
        found[path.name.removesuffix(".jsonl.gz")] = [(row["id"], row["text"]) for row in rows]
    return found


def novels(data):
    paths = sorted((data / "human" / "novels").glob("*.txt.gz"))
    return [(path.name, gzip.decompress(path.read_bytes()).decode()) for path in paths]


def runs(data):
    """Each EQ-Bench run's chapters by premise."""
    found = {}
    for path in sorted((data / "eqbench").glob("*.json.gz")):
        (run,) = json.loads(gzip.decompress(path.read_bytes())).values()
        found[path.name] = {
            premise: [text for step, text in task["step_outputs"].items() if int(step) > 5]
            for premise, task in run["longform_tasks"]["1"].items()
        }
    return found


def table(path, key):
    with path.open(encoding="utf-8") as lines:
        return {row[key]: row for row in csv.DictReader(lines)}
