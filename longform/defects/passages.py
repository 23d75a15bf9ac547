"""Places in a chapter's text."""

import re
from collections.abc import Sequence
from functools import lru_cache

Span = tuple[int, int]

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_IN_A_PASSAGE = 8
_MOST_PASSAGES = 5


@lru_cache(maxsize=64)
def lines(text: str) -> Sequence[Span]:
    """The lines that are not blank, without the blanks around them. Several checks ask for a chapter's."""
    return tuple(line.span() for line in _LINE.finditer(text))


def densest(spans: Sequence[Span]) -> tuple[Span, ...]:
    """The few stretches where these spans, given in order, lie closest together."""
    size = min(_IN_A_PASSAGE, len(spans))
    stretches = [(spans[at][0], spans[at + size - 1][1]) for at in range(0, len(spans) - size + 1, size)]
    return tuple(sorted(stretches, key=lambda stretch: stretch[1] - stretch[0])[:_MOST_PASSAGES])
