"""The kinds of defect, and what is recorded of one."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "notes_to_user",
    "looping",
    "copied",
    "runaway_markup",
    "fragmented",
    "language_switch",
    "cut_off",
    "off_length",
]
NAMES: dict[Kind, str] = {
    "notes_to_user": "notes to the user",
    "looping": "looping",
    "copied": "copied",
    "runaway_markup": "runaway markup",
    "fragmented": "fragmented",
    "language_switch": "switch of language",
    "cut_off": "cut off",
    "off_length": "off length",
}
"""Each kind as people are shown it, in the order of every table."""


@dataclass(frozen=True)
class Defect:
    kind: Kind
    detail: str
    """What was found, in a few plain words with their figures."""
    passages: tuple[tuple[int, int], ...]
    """Where each starts and ends in the chapter's text, the most telling first."""


@dataclass(frozen=True)
class ChapterDefects:
    found: tuple[Defect, ...]
    """At most one of each kind."""
    unchecked: dict[Kind, str]
    """The kinds that could not be looked for, each with the reason."""
