"""In languages other than English: the words that could be a writer's habit, and their usual rates."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

import numpy as np

from slop.text import OTHER_SCRIPT, Mask, Text
from slop.vocabulary import DATA, stop_set

ENGLISH = "en"
USUAL_RATES = DATA / "usual"

_HEADING = re.compile(r'(?m)^[^\S\n]*+(?:#.*|\*\*.*\*\*|[^\n.,!?…。，！？、"“”«»「」]{1,40})[^\S\n]*$')
# An elided article is joined to its noun, as ICU joins 的 to a word. It cuts Japanese endings into scraps.
_NO_HABIT = re.compile(r".|[a-zа-яà-ÿ]{2}|.*['’].*|.+的|[这那每]一|[\u3041-\u3096]{,3}", re.IGNORECASE)
_BREAK = re.compile(r"[^\w\s'’-]|\n\s*\n|\d")


def main_language(found: Iterable[str | None]) -> str:
    """The commonest of several texts' languages; English if none could be told."""
    counts = Counter(filter(None, found))
    return max(counts, key=counts.__getitem__, default=ENGLISH)


def spelling(text: Text, at: int) -> str:
    """A word in lower case, with its accents."""
    return text.raw[text.starts[at] : text.ends[at]].lower()


def in_prose(text: Text) -> Mask:
    """For each word, whether it stands outside headings, which every story numbers alike."""
    edges = np.array([edge for found in _HEADING.finditer(text.raw) for edge in found.span()], dtype=np.intp)
    outside: Mask = edges.searchsorted(text.starts, side="right") % 2 == 0
    return outside


def function_words(text: Text, language: str) -> Mask:
    """With the English ones, since a model drifts into English."""
    return stop_set(language).mask(text.ids) | stop_set(ENGLISH).mask(text.ids)


def telling_words(text: Text, language: str) -> list[int]:
    """The places of the words of prose that are neither function words nor scraps."""
    kept = in_prose(text) & ~function_words(text, language)
    if text.any_script:
        kept &= text.folded[text.starts] == OTHER_SCRIPT
    return [at for at in kept.nonzero()[0].tolist() if not _NO_HABIT.fullmatch(spelling(text, at))]


def in_one_clause(text: Text, first: int, last: int) -> bool:
    return not _BREAK.search(text.raw, *text.span(first, last))


@cache
def usual_rates_in(language: str) -> tuple[dict[str, float], float] | None:
    """Unremarkable uses per million words, and the rate for any other word. `None` without a table."""
    path = USUAL_RATES / f"{language}.tsv"
    if not path.is_file():
        return None
    lines = path.read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    rates = {word: float(rate) for rate, words in rows for word in words.split()}
    return rates, rates.pop("*")
