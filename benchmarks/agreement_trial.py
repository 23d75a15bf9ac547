"""Hold a real judge against people: our two rubrics on TTCW's experts, and pairwise on LAMP's writers.

    python -m benchmarks.agreement_trial FOLDER --judge-model MODEL [--judge-url URL]

It makes about 780 paid calls. They are stored in FOLDER, so a repeat is free. It needs `../shared/data`.

For the figures in docs/agreement.md, a strong model answered the real prompts blind. Each copy of it answered
24 or about 80 of them, and never two about one text.
"""

import argparse
import csv
import itertools
import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.reader_trial import unpacked

VERSIONS = ("Human-edited", "AI-edited", "AI-generated")
EXPERTS = ("--epsilon", 0.2)


def longform(*words, show=False):
    command = [sys.executable, "-m", "longform", *map(str, words)]
    done = subprocess.run(command, stdout=None if show else subprocess.DEVNULL)
    if done.returncode not in (0, 3):
        sys.exit(done.returncode)


def imported(folder, stories):
    """`stories` maps a writer to its stories, each an id, a premise and a text. Returns the runs' names."""
    for writer, own in stories.items():
        lines = (json.dumps({"id": n, "premise": premise, "chapters": [text]}) for n, premise, text in own)
        (folder / f"{writer}.jsonl").write_text("\n".join(lines))
        longform("import", folder / f"{writer}.jsonl", "--runs-dir", folder)
    return list(stories)


def saved(path, heading, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([heading, *rows])
    return path


def ttcw(folder, judge):
    """An expert's rating of a story is the number of the 14 tests that they passed it on."""
    stories, passes = defaultdict(list), Counter()
    for one in json.loads(unpacked("ttcw/ttcw_short_stories.json.gz")):
        plot, writer = one["story_id"].split("_")
        if writer != "NewYorker":
            stories[writer].append((f"p{plot}", one["plot"], one["content"]))
    for one in json.loads(unpacked("ttcw/ttcw_annotations.json.gz")):
        plot, writer = one["story_id"].split("_")
        if writer in stories:
            passes[writer, f"p{plot}", one["expert_idx"]] += one["binary_verdict"] == "Yes"
    runs = imported(folder, stories)
    rows = ((*key, count) for key, count in passes.items())
    ratings = saved(folder / "ttcw.csv", ("run", "story", "rater", "rating"), rows)
    for rubric in "reader", "longform":
        for run in runs:
            longform("judge", run, "--rubric", rubric, "--runs-dir", folder, "--plots-dir", folder, *judge)
        longform(
            "agreement",
            *runs,
            "--ratings",
            ratings,
            *EXPERTS,
            "--judging",
            rubric,
            "--runs-dir",
            folder,
            show=True,
        )


def lamp(folder, judge):
    """Each writer's ranking of three versions of a paragraph is three preferences."""
    stories, rows = defaultdict(dict), []
    for line in unpacked("lamp-rankings/rankings.jsonl.gz").splitlines():
        one = json.loads(line)
        item, version = one["item"], one["item"]["mapping"]
        name = f"{one['batch']}-{item['instruction_id']}"
        for number, text in enumerate(item["responses"], 1):
            stories[version[f"Response {number}"]][name] = (name, item["instruction"], text)
        order = [version[one["ranking"][f"rank_{place}"]] for place in (1, 2, 3)]
        rows += [(one["rater"], a, name, b, name, "run") for a, b in itertools.combinations(order, 2)]
    runs = imported(folder, {version: stories[version].values() for version in VERSIONS})
    heading = ("rater", "run", "story", "other_run", "other_story", "preferred")
    ratings = saved(folder / "lamp.csv", heading, rows)
    for pair in itertools.combinations(runs, 2):
        longform("compare", *pair, "--pairwise", "--skip-chapter-judging", "--runs-dir", folder, *judge)
    longform("agreement", *runs, "--ratings", ratings, *EXPERTS, "--runs-dir", folder, show=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--judge-model", required=True)
    parser.add_argument("--judge-url")
    given = parser.parse_args()
    judge = [
        "--judge-model",
        given.judge_model,
        *(["--judge-url", given.judge_url] if given.judge_url else []),
    ]
    for trial in ttcw, lamp:
        (folder := given.folder / trial.__name__).mkdir(parents=True, exist_ok=True)
        trial(folder, judge)


if __name__ == "__main__":
    main()
