"""Counting words, also in scripts that put no spaces between them."""

import itertools
import re

_CJK = "\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_THAI_AND_KIN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WORD = re.compile(rf"[{_CJK}]|[{_THAI_AND_KIN}]{{1,5}}|[^\W_][^\s{_CJK}{_THAI_AND_KIN}]*")
_UNSPACED = re.compile(f"[{_CJK}{_THAI_AND_KIN}]")
_SPACED_WORD = re.compile(r"[^\W_]\S*")  # The same for other scripts, and several times faster.


def has_few_words(text: str, most: int) -> bool:
    """Whether it has at least one word and at most `most`, without counting them all."""
    return 0 < len(list(itertools.islice(_WORD.finditer(text), most + 1))) <= most


def count_words(text: str) -> int:
    """Count words. A Chinese or Japanese character is one, as are five of Thai; punctuation is none."""
    unspaced = not text.isascii() and _UNSPACED.search(text)
    return len((_WORD if unspaced else _SPACED_WORD).findall(text))


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word that `count_words` counts starts and ends."""
    return [word.span() for word in _WORD.finditer(text)]


def is_unspaced(text: str) -> bool:
    """Whether much of it is in a script that puts no spaces between words."""
    sample = text[:: len(text) // 500 + 1]
    return len(_UNSPACED.findall(sample)) > len(sample) / 4
