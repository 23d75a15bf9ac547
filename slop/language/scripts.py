"""Scripts, and a text's length in its script's usual unit.

Lengths are shown to judges and decide how texts are divided, so a change would make stored runs pay again.
"""

import re
import unicodedata
from collections import Counter
from typing import Literal

from slop.language.table import table

Span = tuple[int, int]
Unit = Literal["words", "characters"]

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
KANA = "\u3041-\u30fa\u30fc-\u30ff"
THAI_AND_LAO = "\u0e00-\u0eff"
_THAI_AND_KIN = f"{THAI_AND_LAO}\u1000-\u109f\u1780-\u17ff"
UNSPACED = HAN + KANA + _THAI_AND_KIN
NOT_LATIN_BLOCKS = ((0x370, 0x1DFF), (0x1F00, 0x1FFF), (0x3040, 0xD7FF))
NOT_LATIN = "".join(f"{chr(first)}-{chr(last)}" for first, last in NOT_LATIN_BLOCKS)
"""Each of these strings is the inside of a character class."""

CHARACTERS_PER_WORD = 1.6
"""So many Chinese or Japanese characters make a word, as ICU cuts them."""

_UNIT = re.compile(rf"[{HAN}{KANA}]|[{_THAI_AND_KIN}]{{1,5}}|[^\W_][^\s{UNSPACED}]*")
_SPACED_UNIT = re.compile(r"[^\W_]\S*")  # The same for other scripts, and several times faster.
_UNSPACED = re.compile(f"[{UNSPACED}]")
_BY_CHARACTER = re.compile(f"[{HAN}{KANA}]")
_WORD_OR_BLANK = re.compile(r"[\w\s]")
_ASCII = bytes(range(128))
_ASCII_MARKS = bytes(code for code in _ASCII if not (chr(code).isalnum() or chr(code).isspace()))
_BLANK_OR_X = bytes(ord(" " if chr(code).isspace() else "x") for code in range(256))


def beyond_ascii(text: str) -> str:
    """Its other characters alone. In English they are few, and so far quicker to search."""
    return "" if text.isascii() else text.encode("utf-8", "ignore").translate(None, _ASCII).decode()


def length(text: str) -> int:
    """Count words. A Chinese or Japanese character is one, as are five of Thai; punctuation is none."""
    others = beyond_ascii(text)
    if others and _UNSPACED.search(others):
        return len(_UNIT.findall(text))
    if others and _WORD_OR_BLANK.search(others):
        return len(_SPACED_UNIT.findall(text))
    # The same for ASCII words among any marks, and many times faster again.
    return (b" " + text.encode("ascii", "ignore").translate(_BLANK_OR_X, _ASCII_MARKS)).count(b" x")


def unit_of(text: str) -> Unit:
    """What `length` mostly counts in this text."""
    return "characters" if _is_much(_BY_CHARACTER, text) else "words"


def units_per_word(text: str) -> float:
    """What turns a limit in words into one in this text's `length`."""
    return CHARACTERS_PER_WORD if unit_of(text) == "characters" else 1


def script_of(text: str) -> str | None:
    """The script of most of its letters, such as Latin, Cyrillic or Chinese; None if it has no letters."""
    letters = filter(str.isalpha, text[:: len(text) // 200 + 1])
    names = (re.split("[ -]", unicodedata.name(letter, "unnamed"))[0].title() for letter in letters)
    counts = Counter(table()["scripts"].get(name, name) for name in names)
    if counts["Japanese"] > counts["Chinese"] / 10:  # It is written with Chinese characters too.
        counts["Japanese"] += counts.pop("Chinese", 0)
    return counts.most_common(1)[0][0] if counts else None


def unit_spans(text: str) -> list[Span]:
    """Where each thing that `length` counts starts and ends."""
    return [unit.span() for unit in _UNIT.finditer(text)]


def is_unspaced(text: str) -> bool:
    """Whether much of it is in a script that puts no spaces between words."""
    return _is_much(_UNSPACED, text)


def _is_much(letter: re.Pattern[str], text: str) -> bool:
    sample = text[:: len(text) // 500 + 1]
    return len(letter.findall(beyond_ascii(sample))) > len(sample) / 4
