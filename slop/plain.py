"""Text without its typography, so that wrapping, quotes and dashes cannot change a measure."""

from dataclasses import dataclass

import numpy as np

from slop.text import Indices, Text

_UNIFORM = bytes.maketrans(b"`\nABCDEFGHIJKLMNOPQRSTUVWXYZ", b'" abcdefghijklmnopqrstuvwxyz')


@dataclass(frozen=True)
class Plain:
    """`chars[i]` stands for the character at `offsets[i]` in the original."""

    chars: str
    offsets: Indices


def plain(text: Text) -> Plain:
    """Lower-case the text, drop emphasis marks, and shrink each run of blanks, dashes or dots to one.

    A run of blanks with any kind of dash or hyphen in it becomes one hyphen.
    """
    offsets = (text.folded != ord("*")).nonzero()[0]
    chars = np.frombuffer(text.folded.tobytes().translate(_UNIFORM, b"*"), dtype=np.uint8)
    dash, dot = chars == ord("-"), chars == ord(".")
    gap = dash | (chars == ord(" "))
    keep = np.ones(len(chars), dtype=np.bool_)
    keep[1:] = ~((gap[1:] & gap[:-1]) | (dot[1:] & dot[:-1]))
    dashes = offsets[dash]
    offsets, chars = offsets[keep], chars[keep]
    chars[offsets.searchsorted(dashes, side="right") - 1] = ord("-")
    whole = chars.tobytes().decode("ascii")
    first = int(whole.startswith(" "))
    trimmed = whole.strip(" ")
    return Plain(trimmed, offsets[first : first + len(trimmed)])
