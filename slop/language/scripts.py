"""The scripts that put no spaces between words, and a text's length in its script's usual unit.

Lengths are shown to judges and decide how texts are divided, so a change would make stored runs pay again.
"""

import itertools
import re
from typing import Literal

Span = tuple[int, int]
Unit = Literal["words", "characters"]

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u30fa\u30fc-\u30ff"
THAI_AND_LAO = "\u0e00-\u0eff"
_THAI_AND_KIN = f"{THAI_AND_LAO}\u1000-\u109f\u1780-\u17ff"
UNSPACED = HAN + KANA + _THAI_AND_KIN
"""These four are the insides of character classes."""

_UNIT = re.compile(rf"[{HAN}{KANA}]|[{_THAI_AND_KIN}]{{1,5}}|[^\W_][^\s{UNSPACED}]*")
_SPACED_UNIT = re.compile(r"[^\W_]\S*")  # The same for other scripts, and several times faster.
_UNSPACED = re.compile(f"[{UNSPACED}]")
_BY_CHARACTER = re.compile(f"[{HAN}{KANA}]")


def length(text: str) -> int:
    """Count words. A Chinese or Japanese character is one, as are five of Thai; punctuation is none."""
    unspaced = not text.isascii() and _UNSPACED.search(text)
    return len((_UNIT if unspaced else _SPACED_UNIT).findall(text))


def unit_of(text: str) -> Unit:
    """What `length` mostly counts in this text."""
    return "characters" if _is_much(_BY_CHARACTER, text) else "words"


def unit_spans(text: str) -> list[Span]:
    """Where each thing that `length` counts starts and ends."""
    return [unit.span() for unit in _UNIT.finditer(text)]


def is_no_longer(text: str, most: int) -> bool:
    """Whether its `length` is from one to `most`, without counting it all."""
    return 0 < len(list(itertools.islice(_UNIT.finditer(text), most + 1))) <= most


def is_unspaced(text: str) -> bool:
    """Whether much of it is in a script that puts no spaces between words."""
    return _is_much(_UNSPACED, text)


def _is_much(letter: re.Pattern[str], text: str) -> bool:
    sample = text[:: len(text) // 500 + 1]
    return len(letter.findall(sample)) > len(sample) / 4
