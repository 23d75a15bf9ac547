"""The judge's reason for a low score, and the passage that it points to. No model is asked."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from longform.bundled_files import bundled_toml
from longform.defects.kinds import Kind
from longform.judging.analysis import analysis_of
from longform.judging.method import Verdict
from longform.judging.quotes import Quotations, Quote, quotations_in
from longform.stories.result import Excerpt
from longform.story import Chapter
from longform.words import count_words

ASKED_FOR = "weakest point"
"""The `reader` rubric has the judge begin a sentence so."""
FEWEST_QUOTED_WORDS = 4
SHORT_REASON = 90
"""A sentence of fewer characters seldom stands without the next."""


class Faulted(NamedTuple):
    """A passage of the chapter, and the judge's sentence that quotes it."""

    sentence: str
    quote: Excerpt


def reason_and_quote(
    verdict: Verdict, chapter: Chapter, defects: Sequence[Kind]
) -> tuple[str, Faulted | None]:
    """The sentence that best names the fault, and what the judge quoted against the chapter."""
    sentences = _sentences(verdict.comments.get("weaknesses") or analysis_of(verdict))
    if not sentences:
        return "", None
    blame = [_blame(sentence, defects) for sentence in sentences]
    # Judges lead with what matters most.
    best, *rest = sorted(range(len(sentences)), key=lambda at: at / len(sentences) - blame[at])
    # An example often has a sentence of its own, after the complaint.
    following = sentences[best + 1 : best + 2] if blame[best + 1 : best + 2] >= [0] else []
    reason = [sentences[best], *(following if len(sentences[best]) < SHORT_REASON else ())]
    # A defect's own passage says more than a quotation for some lesser complaint.
    others = [] if defects else [*following, *(sentences[at] for at in rest if blame[at] > 0)]
    quotations = Quotations([chapter])
    quoting = (
        Faulted(one, quote) for one in (*reason, *others) if (quote := quoted_passage(one, quotations))
    )
    return " ".join(reason), next(quoting, None)


def quoted_passage(said: str, quotations: Quotations) -> Excerpt | None:
    """The longest quotation in `said` that is really in the chapter."""
    long_enough = (one for one in quotations_in(said) if count_words(one) >= FEWEST_QUOTED_WORDS)
    for quote in sorted(long_enough, key=len, reverse=True):
        if found := quotations.find(Quote(quote, None)):
            return Excerpt(start=found.start, end=found.end, text=" ".join(found.quote.split()))
    return None


def _sentences(analysis: str) -> list[str]:
    return [" ".join(one.replace("**", "").split()) for line in analysis.splitlines() for one in _split(line)]


def _split(line: str) -> Iterator[str]:
    """Cut after each sentence. Unlike `slop.language`, it keeps a quotation of several sentences whole."""
    sentence = ""
    for piece in re.split(
        r"(?<=[.!?])(?= +[\"“„«*]*[A-ZÀ-ÞА-Я])|(?<=[.!?][\"”])(?= +[A-Z])|(?<=[。！？])", line
    ):
        sentence += piece
        if not _is_inside_quotation(sentence) and sentence.strip():
            yield sentence
            sentence = ""
    if sentence.strip():
        yield sentence


def _is_inside_quotation(start: str) -> bool:
    # German closes with the mark that opens in English, and guillemets point either way.
    unpaired = start.count("“") - start.count("„") > start.count("”")
    unclosed = start.count("„") > start.count("“") + start.count("”") or start.count("「") > start.count("」")
    return bool(start.count('"') % 2) or unpaired or unclosed or start.count("«") != start.count("»")


def _blame(sentence: str, defects: Sequence[Kind]) -> float:
    if sentence.casefold().startswith(ASKED_FOR):
        return math.inf
    own_words = re.sub(r'"[^"]*"|„[^“”]*[“”]|“[^”]*”|«[^»]*»|「[^」]*」', "", sentence)
    found = Counter({name: len(pattern.findall(own_words)) for name, pattern in _words().items()})
    on_a_defect, quotes = any(found[kind] for kind in defects), own_words != sentence
    weight = 3 * bool(found["main"]) + min(found["faults"], 3) + 3 * on_a_defect
    return weight + 0.5 * (quotes and weight > 0) - 2 * found["against"]


@cache
def _words() -> dict[str, re.Pattern[str]]:
    lists = bundled_toml(Path(__file__).with_suffix(".toml"))
    lists |= lists.pop("defects")
    return {name: re.compile(rf"\b(?:{'|'.join(words)})", re.I) for name, words in lists.items()}
