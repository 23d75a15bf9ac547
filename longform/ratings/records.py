"""What a rating round stores."""

from typing import Annotated, Literal

from pydantic import Field

from longform.messages import Record

Kind = Literal["pairs", "chapters"]
Choice = Literal["1", "2", "3", "4", "5", "first", "tie", "second"]
CHOICES: dict[Kind, dict[Choice, str]] = {
    "pairs": {"first": "A", "tie": "No preference", "second": "B"},
    "chapters": {"1": "Poor", "2": "Weak", "3": "Fair", "4": "Good", "5": "Excellent"},
}
Digest = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
LONGEST_NOTE = 2_000
MOST_MARKS = 50


class Source(Record):
    """A chapter that is rated. Readers never see this."""

    run: str
    story: str
    chapter: int
    original: Digest
    """Of the chapter's text, to tell if it has since been written again."""
    shown: Digest
    """Names the `Shown` record."""


Item = tuple[Source, ...]
"""One chapter, or a pair in the order shown."""


class Shown(Record):
    """All that a reader is sent of a chapter."""

    premise: str
    chapter: int
    chapters: int
    text: str


class Round(Record):
    format: Literal[2] = 2
    name: str
    created: str
    kind: Kind
    runs: tuple[str, ...]
    each: int
    """Items for each reader."""
    shared: tuple[Item, ...]
    """The items that every reader gets."""
    seed: str
    closed: bool = False


class Reader(Record):
    name: str
    number: int
    token: str
    """The secret part of the reader's link."""
    items: tuple[Item, ...]


class Mark(Record):
    """A passage that a reader marked."""

    side: int = Field(ge=0, le=1)
    quote: str = Field(min_length=1, max_length=LONGEST_NOTE)
    note: str = Field(max_length=LONGEST_NOTE)


class Answer(Record):
    """What a reader has said of one item. Without a choice it is not rated yet, or was undone."""

    choice: Choice | None = None
    marks: tuple[Mark, ...] = Field(default=(), max_length=MOST_MARKS)
