"""Agreement with the published measures: python benchmarks/slop_accuracy.py [DATA]

Exits 1 if a target is missed. Deriving lists without each model takes about a minute and needs wordfreq.

The thresholds for deriving were chosen with these models and runs in view, and the contrast rules with these
passages. Half of the passages were held out until the rules were written. They were sampled by quota, so
precision in running text was labelled apart, on random hits (model-labelled).
"""

import json
import sys
from functools import cache
from pathlib import Path

import slop_data
from scipy.stats import spearmanr

import slop
from slop import derive
from slop.lists import Scale


def joined(texts):
    return slop.Text("\n\n".join(texts))


def has_contrast(text):
    return any(hit.kind == "contrast" for hit in slop.hits(text))


def unseen_scores(models, novels, texts, folds):
    """Score each fold's models with lists and ranges that were made without them."""
    usages = {name: derive.usage(corpus) for name, corpus in models.items()}
    human, human_text = derive.usage(novels), joined(text for _, text in novels)
    modern = cache(derive.modern_frequency())
    for split in folds:
        scores = {}
        for fold in split:
            others = [name for name in models if name not in fold]
            entries = derive.select([usages[name] for name in others], human, modern, derive.Rules())
            words, trigrams = map(frozenset, entries)
            draft = slop.Lists(words, trigrams, slop.load_lists().scale)
            seen = [slop.score(text, draft) for text in [human_text, *(texts[name] for name in others)]]
            lists = slop.Lists(words, trigrams, Scale("unseen", **derive.calibrate(seen)))
            scores |= {name: slop.score(texts[name], lists).score for name in fold}
        yield [scores[name] for name in models]


def score_figures(data):
    models, novels = slop_data.outputs(data), slop_data.novels(data)
    expected = slop_data.table(data / "slop" / "expected.csv", "model")
    published = slop.load_lists(data / "slop" / "lists")
    texts = {name: joined(text for _, text in corpus) for name, corpus in models.items()}
    theirs = [float(expected[name]["slop_score"]) for name in models]
    ours = [slop.score(text).score for text in texts.values()]
    yield "Spearman with the published score", spearmanr(ours, theirs)[0], 0.9, 1
    names = list(models)
    singly, halves = unseen_scores(
        models, novels, texts, [[[name] for name in names], [names[::2], names[1::2]]]
    )
    yield "the same, each model left out of its lists", spearmanr(singly, theirs)[0], 0.9, 1
    yield "the same, each half left out of its lists", spearmanr(halves, theirs)[0], 0.9, 1
    yield "highest novel", max(slop.score(text).score for _, text in novels), 0, min(ours)
    for rate, limit in (("words_per_1k", 1), ("trigrams_per_1k", 6)):
        errors = [
            abs(getattr(slop.score(text, published), rate) / float(expected[name][f"{rate}_words"]) - 1)
            for name, text in texts.items()
        ]
        yield f"published lists: largest error in {rate}, %", 100 * max(errors), 0, limit


def contrast_figures(data):
    lines = (data / "slop" / "contrast.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [json.loads(line) for line in lines]
    found = [row["contrast"] for row in rows if has_contrast(row["text"])]
    yield "contrast precision", sum(found) / len(found), 0.92, 1
    yield "contrast recall", sum(found) / sum(row["contrast"] for row in rows), 0.8, 1


def run_figures(data):
    runs, rows = slop_data.runs(data), slop_data.table(data / "eqbench" / "published.csv", "file")
    ours = [slop.across_stories(run) for run in runs.values()]
    theirs = [float(rows[name]["repetition_score"]) for name in runs]
    yield "repetition, Spearman with the published", spearmanr(ours, theirs)[0], 0.98, 1


if __name__ == "__main__":
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else slop_data.DEFAULT
    if not data.is_dir():
        sys.exit(f"{data} is missing. slop_data.py says where the published data comes from.")
    missed = False
    for figures in (contrast_figures, run_figures, score_figures):
        for name, value, low, high in figures(data):
            met = low <= round(value, 9) <= high
            target = f"{low:g} to {high:.3g}"
            print(f"{value:7.3f}  {name} ({target}){'' if met else '  MISSED'}", flush=True)
            missed |= not met
    sys.exit(missed)
