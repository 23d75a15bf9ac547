"""A chapter without its loops, so that saying the same thing again cannot improve a measure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import slop
from longform.defects.kinds import ChapterDefects
from longform.defects.passages import Span

MOST_LOOPED = 50
"""With a greater percentage of it in loops, what is left does not stand for a text."""


@dataclass(frozen=True)
class Unlooped:
    text: slop.Text
    """What is left. A repeated passage stays where it first appears."""
    looped_characters: int
    new_repeats: int
    """The looped words that are not also repeats of an earlier chapter."""


def unlooped(
    text: slop.Text, loops: Sequence[slop.Loop], defects: ChapterDefects, earlier: Sequence[Span]
) -> Unlooped:
    """`earlier` is what an earlier chapter used. `defects` adds the loops that `slop.loops` misses."""
    spans = [(loop.start, loop.end) for loop in loops]
    spans += [span for one in defects.found if one.kind in ("looping", "copied") for span in one.passages]
    if not spans:
        return Unlooped(text, 0, 0)
    kept, at = [], 0
    for start, end in sorted(spans):
        kept.append(text.raw[at:start])
        at = max(at, end)
    kept.append(text.raw[at:])
    return Unlooped(
        slop.Text("\n\n".join(kept)),
        len(text.raw) - sum(map(len, kept)),
        int((_words_in(text, spans) & ~_words_in(text, earlier)).sum()),
    )


def _words_in(text: slop.Text, spans: Iterable[Span]) -> NDArray[np.bool_]:
    inside = np.zeros(len(text), dtype=np.bool_)
    for span in spans:
        first, end = text.starts.searchsorted(span)
        inside[first:end] = True
    return inside
