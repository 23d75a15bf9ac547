"""Words as LongWriter counts them (THUDM/LongWriter), for LongBench-Write and LongWrite-Ruler."""

import re

_WORD = re.compile(r"[\u4e00-\u9fff]|\b[A-Za-z]+\b")


def longwriter_words(text: str) -> int:
    """Chinese characters and whole runs of ASCII letters. `don't` is two, and a number or `café` is none."""
    return len(_WORD.findall(text))
