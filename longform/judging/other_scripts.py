"""Repeated passages in scripts that `slop.loops` does not see."""

import re
from string import ascii_lowercase

import slop
from longform.words import word_spans

OTHER_SHARE = 0.1
"""A text with more of its characters in other scripts cannot be measured by its Latin words alone."""

_OTHER_LETTER = re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u1eff]")
_LETTERS = 5


def in_another_script(text: str) -> bool:
    return not text.isascii() and len(_OTHER_LETTER.findall(text)) > OTHER_SHARE * len(text)


class Respelling:
    """Gives each word of one story a Latin spelling, so that one rule serves all scripts."""

    def __init__(self) -> None:
        self._known: dict[str, int] = {}

    def repeated_characters(self, finder: slop.LoopFinder, text: str) -> int:
        """Of the next chapter."""
        spans, known = word_spans(text), self._known
        words = ("".join(filter(str.isalnum, text[start:end])).lower() for start, end in spans)
        loops = finder.add(" ".join(_spelling(known.setdefault(word, len(known))) for word in words))
        step = _LETTERS + 1
        return sum(spans[(end - 1) // step][1] - spans[start // step][0] for start, end in loops)


def _spelling(number: int) -> str:
    return "".join(ascii_lowercase[number // 26**place % 26] for place in range(_LETTERS))
