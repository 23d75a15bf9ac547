"""Rebuild the lists and usual word rates in slop/data: python benchmarks/slop_rebuild.py [DATA]

Run it after any change to the contrast rules. The lists come from ten models' answers to 300 prompts, half of
them essays, and from 22 novels. No wordfreq table ships with the package.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

import slop_data

from slop import Text, derive
from slop.vocabulary import DATA

MIN_PER_MILLION = 3
HEADER = """\
# Uses per million words, then the words with that rate. Made by benchmarks/slop_rebuild.py.
# The rate is that of 22 public-domain novels or, for an unlisted word, the median model's if higher.
"""


def rates(corpus):
    counts = Counter(word.removesuffix("'s") for _, text in corpus for word in Text(text).words())
    length = counts.total()
    return {word: 1e6 * count / length for word, count in counts.items()}


def write_usual_rates(models, novels, listed):
    human, machines = rates(novels), [rates(corpus) for corpus in models.values()]
    rows = defaultdict(list)
    for word in sorted(set(human).union(*machines)):
        modern = 0 if word in listed else median(machine.get(word, 0) for machine in machines)
        if (rate := max(human.get(word, 0), modern)) >= MIN_PER_MILLION:
            rows[round(float(f"{rate:.2g}"))].append(word)
    lines = (f"{rate}\t{' '.join(rows[rate])}\n" for rate in sorted(rows, reverse=True))
    (DATA / "usual_rates.tsv").write_text(HEADER + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    data = Path(sys.argv[1]) if len(sys.argv) > 1 else slop_data.DEFAULT
    models, novels = slop_data.outputs(data), slop_data.novels(data)
    lists, manifest = derive.derive(models, novels, derive.Rules())
    derive.save(lists, manifest, DATA / "lists")
    write_usual_rates(models, novels, lists.words)
    print(manifest["version"], manifest["entries"], manifest["ranges"])
