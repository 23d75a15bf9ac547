"""Precision and recall of the defect detectors on labelled texts, and their alarms in human novels.

    python benchmarks/defect_accuracy.py [--show] [DATA]

Both files of labels are model-labelled. A chapter of the labelled runs that defect_labels.csv does not list
has no defect. defect_story_labels.csv lists every text that was read, by file and line.

DATA holds eqbench/, slop/, creative-writing-v3/, wpb-chinese/ and human/novels/ (22 novels of 1901 to 1922).

Chapters. These are 736 chapters from eight of the 16 published EQ-Bench Longform runs. They were held out
from the rules' first version. Every rule but `looping` was then fitted to its errors there, so what this
prints for them is not held out. The labels come from separate, looser searches: excerpts of suspect lines for
notes, cuts and language; a map of repeats in 103 chapters; and two excerpts from each of the 86 with the most
emphasis and the 63 with the shortest lines. Twelve random chapters, read whole, held nothing more.

Defects cluster: every labelled loop and cut is by one model, and the markup and fragments are by two, so the
intervals are too narrow. The markup labels are uneven: speech in italics is a defect in some chapters and not
in others like them, which accounts for six false alarms. Five misses are one story with its text messages in
bold. A switch between Latin-script languages has been tried only on planted text. `off_length` is arithmetic,
and is not labelled.

Single stories. These were labelled after the rules were fixed, in shuffled order, without the detectors'
answers. The pool is 3,339 texts from the slop score's outputs and Creative Writing v3, both by Samuel J.
Paech, and WritingPreferenceBench's Chinese fiction. All 97 that the markup or the fragment rule flagged, or
that had the most asterisks, short lines or sentences, were read whole. So were 30 at random of the next 298,
and 15 of the other 2,944. Those 45 held no defect, but are too few to rule out more misses, so recall may be
lower. Of the 142, 75 are stories and are scored. They are not wholly fresh, since the rules' first version
was set with some of these collections in view. `copied` has too few cases for a figure: of 576 later chapters
in 117 replies with headings, only four have 15% of their text from earlier ones.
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
