"""What every kind of file is read into, and what comes of splitting it."""

from dataclasses import dataclass, field

from longform.store.records import GivenChapter


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    level: int = 0
    """Of a heading that the file marks as one, 1 being the highest. 0 for all else."""


BLANK = Line("")
LONGEST_TITLE = 300
"""A longer line is a paragraph, whatever style it was given."""


@dataclass
class Document:
    lines: list[Line]
    title: str = ""
    wrapped: bool = False
    """Its paragraphs are broken into lines of a fixed width."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Manuscript:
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
    notes: list[str] = field(default_factory=list)
