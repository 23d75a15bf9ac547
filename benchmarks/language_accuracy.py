"""The free measures on fiction that is not in English: false alarms, and planted faults that are found.

    python benchmarks/language_accuracy.py [--tuning] [--show] [DATA]

DATA holds novels-world and wpb-chinese. The rules were set with the texts in TUNING in view, and the others
are held out.

The novels are from ELTeC, RusLit, Aozora Bunko and Lu Xun's works, cut every 1,000 words. The 359 stories are
from WritingPreferenceBench (Ying and others, ODC-BY). The held-out stories' alarms are 20 for notes to the
user and five for markup. The three tuning novels raise none, though a song costs one German chapter 13% in
structure penalty. Token estimates are held against o200k_base, for each novel and model.
"""

import argparse
import gzip
import json
import math
import random
import re
import sys
from collections import Counter
from pathlib import Path

import slop_data
from defusedxml import ElementTree

import slop
from longform.defects.find import find_defects
from longform.judging.penalties import StructurePenalty, structure_factor
from longform.judging.quotes import Quotations, Quote
from longform.judging.repeats import repeated_share
from longform.providers.tokens import count_tokens, estimate_tokens, is_estimate
from longform.story import Chapter, Premise, Story
from longform.training.reward_checks import check
from longform.words import count_words, units_per_word
from slop.language import language_of, sentence_spans, words

TUNING = ("de", "ru", "zh", "claude-4-opus", "doubao-1.5-pro", "gpt-4.1")
CHAPTER_WORDS = 1000


def paragraphs_of(path):
    raw = gzip.decompress(path.read_bytes())
    if ".xml" in path.name:
        body = ElementTree.fromstring(raw).find(".//{*}body")
        found = [" ".join("".join(one.itertext()).split()) for one in body.findall(".//{*}p")]
    elif path.name.startswith("ja"):
        text = re.split("-{20,}", raw.decode("cp932"))[2].partition("底本：")[0]
        found = re.sub("《.*?》|［＃.*?］|｜", "", text).splitlines()
    elif path.name.startswith("zh"):
        found = ["".join(one.split()) for one in re.split(r"\n\s*\n", raw.decode().replace("```", ""))]
    else:
        found = raw.decode().splitlines()
    return [one.strip() for one in found if one.strip()]


def chapters_of(paragraphs):
    """Cut after a finished sentence, about every thousand words."""
    chapters, held = [], []
    for paragraph in paragraphs:
        held.append(paragraph)
        text = "\n\n".join(held)
        if count_words(text) >= CHAPTER_WORDS * units_per_word(text) and paragraph[-1] in ".!?。！？」»”":
            chapters.append(text)
            held = []
    return chapters


def story_of(texts):
    chapters = [Chapter(number, text) for number, text in enumerate(texts, 1)]
    return Story(Premise(id="1", text=""), 1, len(chapters), chapters=chapters)


def planted(before, text, code, english, rng):
    """For each kind of defect, a version of the chapter that has it."""
    sentences = [text[a:b] for a, b in sentence_spans(text, code)]
    gap, stop = ("", "。") if code in ("zh", "ja") else (" ", ".")
    kept = gap.join(sentences[: len(sentences) * 2 // 3])
    at, every = rng.randrange(len(sentences) - 4), words(text)
    pieces = [gap.join(every[n : n + 3]).capitalize() + stop for n in range(0, len(every) // 2, 3)]
    middle = max(sentences[len(sentences) // 2 :], key=len)
    return {
        "copied": f"{kept}\n\n{before[: len(before) // 3]}{stop}",
        "looping": f"{kept}\n\n{gap.join([gap.join(sentences[at : at + 4])] * 8)}",
        "fragmented": "\n\n".join([text[: len(text) // 2] + stop, *pieces]),
        "language_switch": f"{kept}\n\n{english}",
        "cut_off": f"{kept}{gap}{gap.join(words(middle)[:-1])}",
    }


def trial(stories, code, english, show):
    """Each story is a list of chapters, all taken to be sound."""
    rng, alarms, tried, found, figures = random.Random(0), Counter(), Counter(), Counter(), Counter()
    every = [text for story in stories for text in story]
    for texts in stories:
        for text, chapter in zip(texts, find_defects(story_of(texts), None), strict=True):
            alarms.update(defect.kind for defect in chapter.found)
            for defect in chapter.found if show else ():
                print("   ", defect.detail, repr(text[slice(*defect.passages[0])][:150]))
        figures["loops"] += len(slop.loops(texts))
    for before, text in zip(every[-1:] + every[:-1], every, strict=True):
        figures["named"] += language_of(text) == code
        figures["penalised"] += structure_factor(StructurePenalty(form="smooth"), text) < 1
        factors = check(text, "", count_words(text), code)
        figures["reward cut by a fifth"] += math.prod(factors.values()) < 0.8
        if len(spans := sentence_spans(text, code)) < 12:
            continue
        faults = planted(before, text, code, rng.choice(english), rng)
        for kind, damaged in faults.items():
            tried[kind] += 1
            found[kind] += kind in {d.kind for d in find_defects(story_of([before, damaged]), None)[1].found}
        quote = max((text[a:b] for a, b in rng.sample(spans, 4)), key=len)
        for name, works in {
            "quotation": Quotations([Chapter(1, text)]).find(Quote(quote, 1)),
            "slop.loops": slop.loops([before, faults["copied"]]),
            "repeat penalty": repeated_share(story_of([before, before]), 2) > 0.9,
            "structure penalty": structure_factor(StructurePenalty(form="smooth"), faults["fragmented"]) < 1,
        }.items():
            tried[name] += 1
            found[name] += bool(works)
    print(f"  {len(every)} texts; alarms {dict(alarms)}; {dict(figures)}")
    if not is_estimate():  # tiktoken's table is at hand.
        ratio = sum(map(estimate_tokens, every)) / sum(map(count_tokens, every))
        print(f"  estimated tokens are {ratio:.2f} of o200k_base's")
    print("  found:", ", ".join(f"{kind} {found[kind]}/{tried[kind]}" for kind in tried))
    return alarms


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", type=Path, default=slop_data.DEFAULT)
    parser.add_argument("--tuning", action="store_true", help="leave out the held-out texts")
    parser.add_argument("--show", action="store_true", help="print each alarm")
    options = parser.parse_args()
    novel = slop_data.novels(options.data)[0][1].split()
    english = [" ".join(novel[at : at + 150]) + "." for at in range(2000, 20000, 150)]
    alarmed = False
    for path in sorted((options.data / "novels-world").glob("*.gz")):
        if (code := path.name[:2]) in TUNING or not options.tuning:
            print(path.name, "" if code in TUNING else "(held out)")
            alarmed |= bool(trial([chapters_of(paragraphs_of(path))], code, english, options.show))
    for path in sorted((options.data / "wpb-chinese").glob("*.stories.jsonl.gz")):
        if (model := path.name.removesuffix(".stories.jsonl.gz")) in TUNING or not options.tuning:
            print(model, "" if model in TUNING else "(held out)")
            rows = gzip.decompress(path.read_bytes()).decode().strip().split("\n")
            trial([[json.loads(row)["predict0"]] for row in rows], "zh", english, options.show)
    return int(alarmed)


if __name__ == "__main__":
    sys.exit(main())
