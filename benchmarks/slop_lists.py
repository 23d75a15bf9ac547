"""How much the choice of lists matters, and that slop is not quality: python benchmarks/slop_lists.py [DATA]

Models in DATA/slop/outputs that our lists were not made from are measured as a group of their own.
"""

import json
import sys
from pathlib import Path

import slop_data
from scipy.stats import spearmanr

import slop
from slop.vocabulary import DATA as BUNDLED

FEWEST_MODELS = 3


def scores(corpus, lists):
    """One model's score under each of the lists."""
    text = slop.Text("\n\n".join(corpus))
    return [slop.score(text, one).score for one in lists.values()]


def agreement(data, lists):
    expected = slop_data.table(data / "slop" / "expected.csv", "model")
    sources = json.loads((BUNDLED / "lists" / "manifest.json").read_text(encoding="utf-8"))["sources"]
    ours = {name: scores((text for _, text in own), lists) for name, own in slop_data.outputs(data).items()}
    for group, seen in ("models that our lists were made from", True), ("other models", False):
        models = [name for name in ours if (f"model {name}" in sources) == seen]
        theirs = [float(expected[name]["slop_score"]) for name in models]
        for at, whose in enumerate(lists):
            found = (
                spearmanr([ours[m][at] for m in models], theirs)[0] if len(models) >= FEWEST_MODELS else None
            )
            yield f"{whose} lists against the published score, {len(models)} {group}", found


def against_quality(data, lists):
    rows = slop_data.table(data / "eqbench" / "published.csv", "file")
    runs = slop_data.runs(data)
    ours = [scores((text for story in run.values() for text in story), lists) for run in runs.values()]
    judged = [float(rows[name]["overall_score_100"]) for name in runs]
    for at, whose in enumerate(lists):
        found = spearmanr([one[at] for one in ours], judged)[0]
        yield f"{whose} lists against the judge's score, {len(runs)} runs", found
    older = [float(rows[name]["slop_score"]) for name in runs]
    for at, whose in enumerate(lists):
        yield (
            f"{whose} lists against EQ-Bench Longform's Slop column",
            spearmanr([one[at] for one in ours], older)[0],
        )


if __name__ == "__main__":
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else slop_data.DEFAULT
    if not data.is_dir():
        sys.exit(f"{data} is missing. slop_data.py says where the published data comes from.")
    lists = {"our": slop.load_lists(), "the published": slop.load_lists(data / "slop" / "lists")}
    print("Spearman")
    for figures in agreement, against_quality:
        for name, value in figures(data, lists):
            print(f"{'none' if value is None else f'{value:.3f}':>8}  {name}", flush=True)
