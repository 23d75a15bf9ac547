"""What every kind of file is read into, and what comes of splitting it."""

import functools
import re
from dataclasses import dataclass, field
from itertools import accumulate

from longform.manuscripts.remarks import Remark
from longform.store.records import GivenChapter
from longform.words import count_words


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    level: int = 0
    """Of a heading that the file marks as one, 1 being the highest. 0 for all else."""


BLANK = Line("")
LONGEST_TITLE = 300
"""A longer line is a paragraph, whatever style it was given."""
SET_APART = 9
"""The level of a line that opens a page or the like: a heading, if the book has no better ones."""
WIDE = re.compile("[\u3000-\u9fff\uff00-\uff60]")
"""Chinese and Japanese signs, which take two columns and no spaces."""


def columns(text: str) -> int:
    return len(text) if text.isascii() else len(text) + len(WIDE.findall(text))


@dataclass(frozen=True)
class Entry:
    """Of the book's own contents list."""

    at: int
    """The line that it points to."""
    label: str
    depth: int = 1


@dataclass
class Document:
    lines: list[Line]
    title: str = ""
    wrapped: bool = False
    """Its paragraphs are broken into lines of a fixed width."""
    contents: list[Entry] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)

    def words(self, start: int = 0, end: int | None = None) -> int:
        """The words in these lines."""
        return self._words_before[-1 if end is None else end] - self._words_before[start]

    @functools.cached_property
    def _words_before(self) -> list[int]:
        return [0, *accumulate(count_words(line.text) if line.text else 0 for line in self.lines)]


@dataclass
class Manuscript:
    """Each word of its source is in a chapter, in `heading_words`, or in a remark on what is left out."""

    id: str
    chapters: list[GivenChapter]
    split_by: str
    title: str = ""
    premise: str = ""
    plan: str = ""
    profiles: str = ""
    expected_chapters: int = 0
    """Set when its source says that it should have had more."""
    chapter_words: int | None = None
    """Set when its source says how long a chapter was to be."""
    heading_words: int = 0
    remarks: list[Remark] = field(default_factory=list)
