"""Checking that what a judge quotes is really there."""

import functools
import re
from collections.abc import Sequence

from longform.files import column_key
from longform.words import count_words

NOT_FOUND = "[not in the text]"
_ELLIPSIS = re.compile(r"\.{3,}|…+|\. \. \.")
_QUOTATION = re.compile(r'"[^"\n]{1,600}"|“[^“”\n]{1,600}”|「[^「」\n]{1,600}」')
_SHORTEST = 4  # words; anything shorter between quotation marks is as often a label as a quotation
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
    return [f"> {quote}" + ("" if is_quoted_from(quote, text) else f" {NOT_FOUND}") for quote in quotes]


def mark_quotations(comment: str, shown: str) -> str:
    """The judge's comment, with a mark after each quotation of something that it was never shown."""

    def marked(found: re.Match[str]) -> str:
        fine = count_words(found[0]) < _SHORTEST or is_quoted_from(found[0], shown)
        return found[0] if fine else f"{found[0]} {NOT_FOUND}"

    return _QUOTATION.sub(marked, comment)
