"""Repeated passages in scripts that `slop.loops` does not see."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase

import slop
from longform.words import word_spans

OTHER_SHARE = 0.1
"""A text with more of its characters in other scripts cannot be measured by its Latin words alone."""

_OTHER_LETTER = re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u1eff]")
_LETTERS = 5


def in_another_script(text: str) -> bool:
    return not text.isascii() and len(_OTHER_LETTER.findall(text)) > OTHER_SHARE * len(text)


def repeated_characters(texts: Sequence[str]) -> Counter[int]:
    """By chapter, counted from 1. Each word is given a Latin spelling, so that one rule serves all."""
    spans, known, respelt = [word_spans(text) for text in texts], dict[str, int](), []
    for text, own in zip(texts, spans, strict=True):
        words = ("".join(filter(str.isalnum, text[start:end])).lower() for start, end in own)
        respelt.append(" ".join(_spelling(known.setdefault(word, len(known))) for word in words))
    repeated = Counter[int]()
    for loop in slop.loops(respelt):
        first, last = (spans[loop.chapter - 1][at // (_LETTERS + 1)] for at in (loop.start, loop.end - 1))
        repeated[loop.chapter] += last[1] - first[0]
    return repeated


def _spelling(number: int) -> str:
    return "".join(ascii_lowercase[number // 26**place % 26] for place in range(_LETTERS))
