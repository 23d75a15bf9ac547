"""Does a derived Chinese list tell models' text from people's, on data that it was not made from?

    python benchmarks/slop_chinese.py [DATA]

Each list is made from five models, half of the prompts and half of the one human novel, and tried on the
sixth model, the other prompts and the other half. The novel is from 1921, so the same test is given to a
control that has never seen a model: the commonest words of today that the first half of the novel lacks.
"""

import gzip
import json
import sys
from pathlib import Path
from statistics import fmean

import slop_data
from language_accuracy import paragraphs_of
from scipy.stats import mannwhitneyu, spearmanr
from wordfreq import top_n_list

import slop
from slop.derive import Rules, derive

PASSAGE = 1000
"""Characters. Both sides are cut to one length, or length alone could tell them apart."""


def records(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return {str(row["question_id"]): row for row in map(json.loads, lines)}


def passages(text):
    return [text[at : at + PASSAGE] for at in range(0, len(text) - PASSAGE + 1, PASSAGE)]


def scores(texts, lists):
    found = []
    for text in texts:
        try:
            found.append(slop.score(text, lists).words_per_1k)
        except slop.SlopError:
            found.append(None)  # It is not in Chinese.
    return found


def separation(machine, human, lists):
    """The chance that a model's passage has more listed words than a person's, and each side's mean rate."""
    a, b = ([one for one in scores(texts, lists) if one is not None] for texts in (machine, human))
    return mannwhitneyu(a, b).statistic / (len(a) * len(b)), fmean(a), fmean(b)


def control(lists, novel):
    modern = [word for word in top_n_list("zh", 5000) if len(word) > 1 and not word.isascii()]
    words = [word for word in modern if word not in novel][: len(lists.words)]
    return slop.Lists(frozenset(words), frozenset(), lists.scale, "zh")


def main(data):
    folder = data / "wpb-chinese"
    names = sorted(path.name.partition(".stories")[0] for path in folder.glob("*.stories.jsonl.gz"))
    stories = {name: records(folder / f"{name}.stories.jsonl.gz") for name in names}
    prompts = sorted(stories[names[0]])
    novel = "\n\n".join(paragraphs_of(next((data / "novels-world").glob("zh_*"))))
    halves = novel[: len(novel) // 2], novel[len(novel) // 2 :]
    rows = []
    print(f"{'Held out':18} words  AUC   model  novel | control: AUC   model  novel | with marks")
    for place, name in enumerate(names):
        side = place % 2
        seen, unseen = prompts[side::2], [one for one in prompts[1 - side :: 2] if one in stories[name]]
        made_from = {
            other: [(one, own[one]["predict0"]) for one in seen if one in own]
            for other, own in stories.items()
            if other != name
        }
        lists, _ = derive(made_from, [("novel", halves[side])], Rules())
        texts = [stories[name][one]["predict0"] for one in unseen]
        tried = [passage for text in texts for passage in passages(text)], passages(halves[1 - side])
        marks = records(folder / f"{name}.scores.jsonl.gz")
        marked = [
            (rate, float(marks[one]["score"]))
            for one, rate in zip(unseen, scores(texts, lists), strict=True)
            if rate is not None and one in marks
        ]
        own, plain = separation(*tried, lists), separation(*tried, control(lists, halves[side]))
        rows.append((len(lists.words), *own, *plain, spearmanr(*zip(*marked, strict=True)).statistic))
        show(name, rows[-1])
    show("mean", [fmean(column) for column in zip(*rows, strict=True)])
    print(f"Rates are per 1,000 words. Each row has {len(tried[1])} human passages, all by one author.")


def show(name, row):
    print(
        "{:18} {:5.0f}  {:.2f}  {:5.1f}  {:5.1f} |          {:.2f}  {:5.1f}  {:5.1f} | {:+.2f}".format(
            name, *row
        )
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else slop_data.DEFAULT)
