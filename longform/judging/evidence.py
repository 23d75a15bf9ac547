"""Checking that what a judge quotes is really there."""

import functools
import re
from collections.abc import Sequence

from longform.files import column_key
from longform.words import count_words

NOT_FOUND = "[not in the text]"
_ELLIPSIS = re.compile(r"\.{3,}|…+|\. \. \.")
_QUOTATION = re.compile(r'"[^"\n]{1,600}"|“[^“”\n]{1,600}”|「[^「」\n]{1,600}」')
# Anything shorter between quotation marks is as often a label, or a Chinese idiom, as a quotation.
_FEWEST_WORDS, _FEWEST_LETTERS = 4, 8
_letters = functools.lru_cache(maxsize=4)(column_key)  # One text meets many quotations in a row.


def is_quoted_from(quote: str, text: str) -> bool:
    """Case, spacing and punctuation are ignored. An ellipsis may skip text, and may not reorder it."""
    haystack, place = _letters(text), 0
    pieces = [key for piece in _ELLIPSIS.split(quote) if (key := column_key(piece))]
    for piece in pieces:
        if (place := haystack.find(piece, place)) < 0:
            return False
        place += len(piece)
    return bool(pieces)


def evidence_lines(quotes: Sequence[str], text: str) -> list[str]:
    lines = (" ".join([">", *quote.split()]) for quote in quotes)
    return [line if is_quoted_from(line, text) else f"{line} {NOT_FOUND}" for line in lines]


def mark_quotations(comment: str, shown: str) -> str:
    """The judge's comment, with a mark after each quotation of something that it was never shown."""

    def marked(found: re.Match[str]) -> str:
        short = count_words(found[0]) < _FEWEST_WORDS or len(column_key(found[0])) < _FEWEST_LETTERS
        return found[0] if short or is_quoted_from(found[0], shown) else f"{found[0]} {NOT_FOUND}"

    return _QUOTATION.sub(marked, comment)
