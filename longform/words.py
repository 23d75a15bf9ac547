"""Counting words, also in scripts that put no spaces between them."""

import re

_CJK = "\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_THAI_AND_KIN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WORD = re.compile(rf"[{_CJK}]|[{_THAI_AND_KIN}]{{1,5}}|[^\W_][^\s{_CJK}{_THAI_AND_KIN}]*")


def count_words(text: str) -> int:
    """A Chinese or Japanese character is a word, as are five of Thai. Bare punctuation is none."""
    return len(_WORD.findall(text))
