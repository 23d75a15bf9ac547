"""Finds contrasts that deny one description to put another in its place."""

import re

from slop.plain import Plain
from slop.text import Text

_FIRST = re.compile(
    r"(?:\bnot|n't) [^.!?]{1,60}?(?:[ -]but (?:a|an|to|with|of|in) |[.;-] ?it(?: was|'s| is) )\w+"
)


def contrasts(text: Text, plain: Plain) -> list[tuple[int, int]]:
    found = _FIRST.finditer(plain.chars)
    return [(int(plain.offsets[m.start()]), int(plain.offsets[m.end() - 1]) + 1) for m in found]
