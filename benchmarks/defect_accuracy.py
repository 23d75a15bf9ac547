"""Precision and recall of the defect detectors on held-out chapters, and their alarms in human novels.

    python benchmarks/defect_accuracy.py [--show] [DATA]

defect_labels.csv is model-labelled. A held-out chapter that it does not list has no defect.
"""

import argparse
import csv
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

HELD_OUT = (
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
    print(
        f"{sum(chapters.values()):,} chapters in {seconds:.1f} s; {sum(map(chapters.get, HELD_OUT))} held out"
    )

    labelled, met = labels(), True
    print(f"{'':16} {'precision':30} recall")
    for kind in (kind for kind in NAMES if kind != "off_length"):
        true = {key for key in labelled if key[0] == kind}
        flagged = {key for key in everywhere if key[0] == kind and key[1] in HELD_OUT}
        right = len(true & flagged)
        reached = right >= PRECISION * len(flagged) and right >= RECALL * len(true)
        met &= reached
        precision, recall = share(right, len(flagged)), share(right, len(true))
        print(f"{kind:16} {precision:30} {recall:30}{'' if reached else 'MISSED'}")
        for key in sorted(true ^ flagged) if options.show else ():
            print("   ", *key[1:], f"false alarm: {everywhere[key].detail}" if key in flagged else "missed")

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
