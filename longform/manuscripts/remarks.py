"""What an import says of a split: the text that it left out or merged, and whatever looks odd."""

import re
import statistics
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal

from longform.display.wording import counted
from longform.messages import Record

_SHORT = 0.2
_LONG = (1.6, 3)
"""Times the median chapter. Where chapters are even, one of twice that length is probably two."""


class Remark(Record):
    kind: Literal["left_out", "merged", "odd_size", "note"] = "note"
    text: str
    words: int | None = None
    """The length of the passage or chapter that it is about."""
    chapter: int | None = None

    def in_characters(self) -> "Remark":
        """As it is put for Chinese or Japanese, whose lengths are counts of characters."""
        return self.model_copy(update={"text": re.sub(r"(?<=\d) word", " character", self.text, count=1)})


def left_out(what: str, words: int) -> list[Remark]:
    """A remark on words that are not read, if there are any."""
    text = f"Left out: {what} ({counted(words, 'word')})."
    return [Remark(kind="left_out", text=text, words=words)] if words else []


def on_numbering(numbers: Sequence[int | None]) -> list[Remark]:
    """A remark on gaps and repeats in the numbering. Numbers may begin again at 1, after a part."""
    known = [number for number in numbers if number is not None]
    odd = [f"{a} to {b}" for a, b in pairwise(known) if b not in (1, a + 1) or a == b]
    shown = ", ".join(odd[:5]) + (f", and breaks {counted(len(odd) - 5, 'more time')}" if odd[5:] else "")
    return [Remark(text=f"The numbering goes from {shown}. Check the split.")] if odd else []


def on_sizes(words: Mapping[int, int]) -> list[Remark]:
    """Remarks on chapters, given by their numbers, that are far longer or shorter than the rest."""
    usual = statistics.median_low(words.values()) if words else 0
    spread = statistics.median([abs(size - usual) for size in words.values()] or [0])
    longest = min(max(usual + 6 * spread, _LONG[0] * usual), _LONG[1] * usual)
    return [
        Remark(
            kind="odd_size",
            text=f"Chapter {chapter} is {'long' if size > usual else 'short'}: {counted(size, 'word')}, "
            f"where the median is {usual:,}.",
            words=size,
            chapter=chapter,
        )
        for chapter, size in words.items()
        if not _SHORT * usual <= size <= longest
    ]
