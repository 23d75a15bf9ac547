"""How many planted name drifts are caught, and how many alarms untouched novels raise.

    python benchmarks/name_drift.py [--half tuning|other] [--show] [--fit] [DATA]

The weights are fitted on the tuning half: every second model's stories, and every second novel.

One drift is planted at a time, in a name used five times or more: a letter changed, added or dropped, two
swapped, or a new ending; once, a few times, in one chapter, or from a chapter on. In the other half of the
stories, 84% of new endings are caught, 97% of swaps and 87% of single slips. Every alarm in an untouched text
counts as false, though several are real slips in those editions. The tuning novels raise 0.09 each.
"""

import argparse
import random
import re
import string
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import slop_data
from scipy.optimize import minimize
from scipy.special import expit

from longform.continuity.names import candidates, find_drifts, read_words, signs
from longform.manuscripts.plain import read_plain
from longform.manuscripts.split import Splitting, split
from longform.story import Chapter

VOWELS = "aeiou"
ENDINGS = ("ton", "son", "ley", "er", "en", "a", "is", "ard", "ine", "ett", "wick", "ford")
EDITS = ("changed", "added", "dropped", "swapped", "ending")
SPREADS = ("once", "a few times", "in one chapter", "from a chapter on")


def misspell(name, edit, rng):
    at = rng.randrange(1, len(name))
    consonants = [letter for letter in string.ascii_lowercase if letter not in VOWELS]
    letter = rng.choice(VOWELS if name[at] in VOWELS else consonants)
    return {
        "changed": name[:at] + letter + name[at + 1 :],
        "added": name[: at + 1] + rng.choice([name[at], letter]) + name[at + 1 :],
        "dropped": name[:at] + name[at + 1 :],
        "swapped": name[:at] + name[at + 1 : at + 2] + name[at] + name[at + 2 :],
        "ending": name[: max(4, len(name) - rng.choice((1, 2, 3)))] + rng.choice(ENDINGS),
    }[edit]


def names_in(texts):
    """Chosen without the detector: capitalised within a sentence, five times or more, in several chapters."""
    whole = "\n".join(texts)
    counts = Counter(re.findall(r"\w+", whole))
    inside = Counter(re.findall(r"(?<=[a-z,] )[A-Z][a-z]{3,}\b", whole))
    names = [name for name, n in inside.items() if n >= 2 and counts[name] >= 5 and not counts[name.lower()]]
    return [name for name in names if sum(bool(re.search(rf"\b{name}\b", t)) for t in texts) > 1], counts


def plant(texts, name, variant, spread, rng):
    pattern = re.compile(rf"\b{name}\b")
    chapter = rng.choice([at for at, text in enumerate(texts) if pattern.search(text)][1:])
    places = [(at, found.start()) for at, text in enumerate(texts) for found in pattern.finditer(text)]
    here = [place for place in places if place[0] == chapter]
    chosen = {
        "once": {rng.choice(here)},
        "a few times": set(rng.sample(places[1:], rng.choice((2, 3)))),
        "in one chapter": set(here),
        "from a chapter on": {place for place in places if place[0] >= chapter},
    }[spread]
    return [
        pattern.sub(lambda found, at=at: variant if (at, found.start()) in chosen else name, text)
        for at, text in enumerate(texts)
    ]


def chapters(texts):
    return [Chapter(number, text) for number, text in enumerate(texts, 1)]


def drifts(texts):
    return find_drifts(chapters(texts))


def examples(stories, novels):
    """The signs of planted drifts, of look-alikes in untouched stories, and of those in untouched novels."""

    def found(texts, only=None):
        words = read_words(chapters(texts))
        return [signs(d, words) for d in candidates(words) if only in (None, {d.name, d.variant})]

    planted = trials([*stories, *novels], random.Random(1))
    return (
        [row for _, _, name, variant, texts in planted for row in found(texts, {name, variant})],
        [row for texts in stories for row in found(texts)],
        [row for texts in novels for row in found(texts)],
    )


def fit(planted, in_stories, in_novels, story_alarms, novel_alarms):
    """Weights, with the base and the two for a large cast then moved to allow only so many alarms."""
    rows = np.array([list(row.values()) for row in (*planted, *in_stories, *in_novels)], float)
    sides = np.where(np.arange(len(rows)) < len(planted), 1, -1)

    def loss(weights):
        margins = sides * (rows @ weights)
        penalty = 0.2 * weights[1:] @ weights[1:]
        slope = -rows.T @ (sides * expit(-margins)) + 0.4 * np.append(0, weights[1:])
        return np.logaddexp(0, -margins).sum() + penalty, slope

    weights = minimize(loss, np.zeros(rows.shape[1]), jac=True).x.round(1)
    stories, novels = rows[len(planted) : -len(in_novels)], rows[-len(in_novels) :]
    weights[0] -= np.ceil(10 * np.sort(stories @ weights)[-story_alarms - 1]) / 10
    cast, slip = (list(planted[0]).index(sign) for sign in ("cast", "slip in a large cast"))
    for column, among in ((cast, novels[novels[:, slip] == 0]), (slip, novels[novels[:, slip] > 0])):
        while (among @ weights > 0).sum() > novel_alarms // 2:
            weights[column] -= 0.1
    return {sign: round(float(weight), 1) for sign, weight in zip(planted[0], weights, strict=True)}


def trials(stories, rng):
    """One drift at a time, ten to a story: each kind of edit, spread in two of the ways."""
    for texts in stories:
        names, counts = names_in(texts)
        for edit, spread in ((edit, spread) for edit in EDITS if names for spread in rng.sample(SPREADS, 2)):
            name = rng.choice(names)
            variants = (misspell(name, edit, rng) for _ in range(20))
            if variant := next((v for v in variants if v not in counts), None):
                yield edit, spread, name, variant, plant(texts, name, variant, spread, rng)


def load(data, half):
    start = ("tuning", "other").index(half)
    stories = [texts for run in list(slop_data.runs(data).values())[start::2] for texts in run.values()]
    novels = [
        [chapter.text for chapter in split(read_plain(text), name, Splitting()).chapters]
        for name, text in slop_data.novels(data)[start::2]
    ]
    return stories, novels


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=slop_data.DEFAULT)
    parser.add_argument("--half", choices=("tuning", "other"), default="other")
    parser.add_argument("--show", action="store_true", help="list the misses and the alarms")
    parser.add_argument("--fit", action="store_true", help="print weights fitted on the tuning half")
    options = parser.parse_args()
    if options.fit:
        stories, novels = load(options.data, "tuning")
        print(fit(*examples(stories, novels), len(stories) // 5, len(novels) // 5))
        return 0
    stories, novels = load(options.data, options.half)
    planted, caught = Counter(), Counter()
    for edit, spread, name, variant, texts in trials(stories, random.Random(0)):
        hit = any({drift.name, drift.variant} == {name, variant} for drift in drifts(texts))
        planted.update([edit, spread, "all"])
        caught.update([edit, spread, "all"] * hit)
        if options.show and not hit:
            print(f"missed: {name} -> {variant}, {spread}")
    for kind in (*EDITS, *SPREADS, "all"):
        print(f"{kind:18} {caught[kind] / planted[kind]:6.1%} of {planted[kind]}")
    in_novels = [
        any({drift.name, drift.variant} == {name, variant} for drift in drifts(texts))
        for _, _, name, variant, texts in trials(novels, random.Random(0))
    ]
    print(f"{'planted in novels':18} {np.mean(in_novels):6.1%} of {len(in_novels)}")
    rates = {}
    others = load(options.data, "other" if options.half == "tuning" else "tuning")[1]
    for kind, books in (("model story", stories), ("novel", novels), ("novel, both halves", novels + others)):
        alarms = [f"{drift.name}/{drift.variant}" for texts in books for drift in drifts(texts)]
        rates[kind] = len(alarms) / len(books)
        print(f"alarms per untouched {kind}: {rates[kind]:.2f} ({len(alarms)} in {len(books)})")
        if options.show:
            print(*alarms)
    met = caught["all"] >= 0.9 * planted["all"] and rates["novel, both halves"] < 1
    print(f"targets (90% caught, under 1 alarm a novel over all): {'met' if met else 'MISSED'}")
    return not met


if __name__ == "__main__":
    sys.exit(main())
