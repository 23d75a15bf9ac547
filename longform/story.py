"""A premise, and the story written to it."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from longform.hashing import digest
from longform.messages import Message, Record, Sampler


class Premise(Record):
    """What a story is written to. A benchmark's task is a premise too."""

    id: str
    text: str
    """Empty for a manuscript that came without one."""
    title: str = ""
    category: str = ""
    history: tuple[Message, ...] = ()
    """Earlier turns of a multi-turn task."""
    sampler: Sampler | None = None
    """Settings that this task prescribes, in place of the run's."""
    details: dict[str, Any] = {}
    """Whatever else its source says about it."""

    @property
    def key(self) -> str:
        """A key that is equal for premises of the same words, whatever their ids and spacing."""
        return digest(*(message.content for message in self.history), " ".join(self.text.split()))


@dataclass(frozen=True)
class Chapter:
    number: int
    text: str
    title: str = ""
    cut_off: bool = False
    """It ended at the token limit."""

    @cached_property
    def length(self) -> int:
        """In words, or in Chinese and Japanese characters."""
        from longform.words import count_words  # Its patterns are slow to compile.

        return count_words(self.text)


@dataclass(frozen=True)
class Failure:
    """Why a step has no usable reply."""

    kind: str
    message: str


@dataclass
class Story:
    """One premise's story, as far as it has been written."""

    premise: Premise
    iteration: int
    expected_chapters: int
    planning: list[str] = field(default_factory=list)
    chapters: list[Chapter] = field(default_factory=list)
    plan: str = ""
    profiles: str = ""
    failure: Failure | None = None
    cut_off_plans: int = 0
    """Planning replies that ended at the token limit."""
    trimmed_turns: int = 0
    """Turns that were written without some earlier ones, to fit `--context-tokens`."""
    blind_turns: int = 0
    """Turns that were written after the server had silently dropped earlier ones."""
    asked_chapters: int | None = None
    """How many chapters a pipeline's function set out to write. It may end with another number."""
    is_open: bool = False
    """Its pipeline's function has not returned, so it is unfinished whatever chapters it has."""
    notes: list[str] = field(default_factory=list)
    """What its pipeline's function had to make do with."""
    language: str | None = None
    """The ISO 639-1 code of the language that its run states, unless that is English."""

    @property
    def premise_key(self) -> str:
        """A key that is equal across runs for the same premise or, without one, for the same text."""
        return self.premise.key if self.premise.text else digest(*(one.text for one in self.chapters))

    @property
    def id(self) -> str:
        return story_id(self.premise, self.iteration)

    @property
    def complete(self) -> bool:
        return len(self.chapters) == self.expected_chapters and not self.is_open

    def length_told(self, chapter: int | None) -> int:
        """The number of chapters that a judge is told of, which was fixed when that chapter was added."""
        asked = self.asked_chapters
        return asked if asked and chapter and chapter <= asked else self.expected_chapters

    @property
    def gaps(self) -> list[int]:
        """The chapters that are missing though later ones are there, as in some imported stories."""
        numbers = {chapter.number for chapter in self.chapters}
        return [number for number in range(1, max(numbers, default=0)) if number not in numbers]

    def chapter(self, number: int) -> Chapter:
        likely = self.chapters[number - 1 : number]
        return next(chapter for chapter in itertools.chain(likely, self.chapters) if chapter.number == number)


def lacks(story: Story) -> str:
    gaps = story.gaps
    return f"lacks chapter{'s' * (len(gaps) > 1)} {', '.join(map(str, gaps))}"


def story_id(premise: Premise, iteration: int) -> str:
    return f"{premise.id}.{iteration}"
