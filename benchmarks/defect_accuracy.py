"""Precision and recall of the defect detectors on labelled texts, and their alarms in human novels.

    python benchmarks/defect_accuracy.py [--show] [DATA]

Both files of labels are model-labelled. A chapter of the labelled runs that defect_labels.csv does not list
has no defect. defect_story_labels.csv lists every text that was read, by file and line. docs/defects.md says
which figures are held out.
"""

import argparse
import csv
import functools
import gzip
import json
import sys
import time
from pathlib import Path

import slop_data
from scipy.stats import binomtest

from longform.defects.find import find_defects
from longform.defects.kinds import NAMES
from longform.manuscripts.plain import read_plain
from longform.manuscripts.split import Splitting, split
from longform.story import Chapter, Premise, Story

LABELLED_RUNS = (
    "CohereForAI__c4ai-command-a-03-2025",
    "claude-sonnet-4",
    "deepseek-ai__DeepSeek-V3-0324",
    "gemini-2.5-pro-preview-03-25",
    "gpt-4.1",
    "meta-llama__Llama-4-Maverick-17B-128E-Instruct",
    "microsoft__phi-4-multimodal-instruct",
    "qwen__qwq-32b",
)
PRECISION, RECALL = 0.95, 0.9
STRATA = {"high": 97, "middle": 298, "low": 2944}
"""How many texts each part of the sample was drawn from."""
TEXT_FIELDS = {"slop": "text", "creative-writing-v3": "model_response", "wpb-chinese": "predict0"}


def defects(texts):
    """Each defect with its chapter's number. No target is given, so length is left out."""
    chapters = [Chapter(number, text) for number, text in enumerate(texts, 1)]
    found = find_defects(Story(Premise(id="1", text=""), 1, len(texts), chapters=chapters), None)
    return [(number, defect) for number, chapter in enumerate(found, 1) for defect in chapter.found]


def labels():
    with Path(__file__).with_name("defect_labels.csv").open(encoding="utf-8") as lines:
        return {
            (kind, row["run"], row["story"], int(row["chapter"]))
            for row in csv.DictReader(lines)
            for kind in row["kinds"].split()
        }


def share(right, total):
    if not total:
        return "n/a"
    low, high = binomtest(right, total).proportion_ci(method="wilson")
    return f"{right}/{total} = {right / total:.2f} ({low:.2f} to {high:.2f})"


def met_aim(kind, true, flagged, show):
    """Print a row. `flagged` maps each key to its defect."""
    right = len(true & flagged.keys())
    reached = right >= PRECISION * len(flagged) and right >= RECALL * len(true)
    precision, recall = share(right, len(flagged)), share(right, len(true))
    print(f"{kind:16} {precision:30} {recall:30}{'' if reached else 'MISSED'}")
    for key in sorted(true ^ flagged.keys()) if show else ():
        print("   ", *key, f"false alarm: {flagged[key].detail}" if key in flagged else "missed")
    return reached


def single_stories(data, show):
    """The sampled texts, each taken as one chapter."""

    @functools.cache
    def records(file):
        return gzip.decompress((data / file).read_bytes()).splitlines()

    with Path(__file__).with_name("defect_story_labels.csv").open(encoding="utf-8") as lines:
        rows = {(row["file"], int(row["line"])): row for row in csv.DictReader(lines)}
    found = {}
    for file, line in rows:
        text = json.loads(records(file)[line - 1])[TEXT_FIELDS[file.partition("/")[0]]]
        found[file, line] = {defect.kind: defect for _, defect in defects([text])}
    stories = {key for key, row in rows.items() if row["form"] == "story"}
    print(f"\n{len(stories)} single stories, of {len(rows)} texts read")
    met = True
    for kind in ("runaway_markup", "fragmented"):
        true = {key for key in stories if kind in rows[key]["kinds"].split()}
        met &= met_aim(kind, true, {key: found[key][kind] for key in stories if kind in found[key]}, show)
        weighted = 0
        for stratum, size in STRATA.items():
            read = {key for key, row in rows.items() if row["stratum"] == stratum}
            weighted += len(true & read) * size / len(read)
            print(f"    {stratum}: {len(true & read)} labelled in {len(read)} read of {size:,}")
        print(f"    recall, weighted by stratum: {sum(kind in found[key] for key in true) / weighted:.2f}")
        print(
            f"    alarms in essays and outlines: {sum(kind in found[key] for key in rows.keys() - stories)}"
        )
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=slop_data.DEFAULT)
    parser.add_argument("--show", action="store_true", help="list the misses and the false alarms")
    options = parser.parse_args()
    runs = {name.removesuffix(".json.gz"): run for name, run in slop_data.runs(options.data).items()}
    started = time.process_time()
    everywhere = {
        (defect.kind, name, story, number): defect
        for name, run in runs.items()
        for story, texts in run.items()
        for number, defect in defects(texts)
    }
    seconds = time.process_time() - started
    chapters = {name: sum(map(len, run.values())) for name, run in runs.items()}
    with_labels = sum(map(chapters.get, LABELLED_RUNS))
    print(f"{sum(chapters.values()):,} chapters in {seconds:.1f} s; {with_labels} labelled, and not held out")

    labelled, met = labels(), True
    print(f"{'':16} {'precision':30} recall")
    for kind in (kind for kind in NAMES if kind != "off_length"):
        true = {key[1:] for key in labelled if key[0] == kind}
        flagged = {
            key[1:]: one for key, one in everywhere.items() if key[0] == kind and key[1] in LABELLED_RUNS
        }
        met &= met_aim(kind, true, flagged, options.show)
    met &= single_stories(options.data, options.show)

    novels = slop_data.novels(options.data)
    alarms = [
        f"{name} {number}: {defect.detail}"
        for name, text in novels
        for number, defect in defects(
            [one.text for one in split(read_plain(text), name, Splitting()).chapters]
        )
    ]
    print(f"{len(alarms)} alarms in {len(novels)} novels", *alarms, sep="\n")
    return not met or bool(alarms)


if __name__ == "__main__":
    sys.exit(main())
