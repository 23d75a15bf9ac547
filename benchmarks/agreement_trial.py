"""Hold a real judge against people: our two rubrics on TTCW's experts, and pairwise on LAMP's writers.

    python -m benchmarks.agreement_trial FOLDER --judge-model MODEL [--judge-url URL]

It makes about 780 paid calls. They are stored in FOLDER, so a repeat is free. It needs `../shared/data`.

For the figures in docs/agreement.md, a strong model answered the real prompts blind. Each copy of it answered
24 or about 80 of them, and never two about one text.
"""

import csv
import itertools
import json
from collections import Counter, defaultdict

from benchmarks.trials import arguments, import_stories, judge_flags, longform, unpacked

VERSIONS = ("Human-edited", "AI-edited", "AI-generated")
EXPERTS = ("--epsilon", 0.2)


def imported(folder, stories):
    """`stories` maps a writer to its stories, each an id, a premise and a text. Returns the runs' names."""
    for writer, own in stories.items():
        import_stories(folder, writer, own)
    return list(stories)


def saved(path, heading, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([heading, *rows])
    return path


def show_agreement(folder, runs, ratings, *flags):
    flags = ("--ratings", ratings, *EXPERTS, *flags, "--runs-dir", folder)
    print(longform("agreement", *runs, *flags, gaps_allowed=True))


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
            flags = ("--rubric", rubric, "--runs-dir", folder, "--plots-dir", folder, *judge)
            longform("judge", run, *flags, gaps_allowed=True)
        show_agreement(folder, runs, ratings, "--judging", rubric)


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
        flags = ("--pairwise", "--skip-chapter-judging", "--runs-dir", folder, *judge)
        longform("compare", *pair, *flags, gaps_allowed=True)
    show_agreement(folder, runs, ratings)


def main():
    given = arguments(__doc__)
    for trial in ttcw, lamp:
        (folder := given.folder / trial.__name__).mkdir(parents=True, exist_ok=True)
        trial(folder, judge_flags(given))


if __name__ == "__main__":
    main()
