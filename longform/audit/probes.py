"""What the judge is asked: the rubric's own questions, about chapters as they are and as altered."""

import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from longform.audit import damage
from longform.audit.sampling import Place
from longform.calls.models import Models, Stored, questions_of, read
from longform.calls.question import Question
from longform.judging.method import Part
from longform.story import Chapter, Failure, Story

ORIGINAL, REPEAT, RESPACED = "original", "repeat", "respaced"
FIRST, EARLY, LATE, LAST = "first", "early", "late", "last"
FEWEST_CHAPTERS = 8
"""A shorter story is said to have this many, so that the labels lie well apart."""


@dataclass(frozen=True)
class Probe:
    """One version of a chapter, or of a story, for the judge to score."""

    place: Place
    version: str
    story: Story
    part: Part

    async def score(self, models: Models) -> float:
        method = self.place.subject.method
        if self.version != ORIGINAL:
            # Under a step of its own, a repeat is really asked again.
            method = method.filed_under(f"audit-{self.version}-chapter-{self.place.chapter}")
        return method.unpenalised(await method.verdict(models, self.story, self.part), self.part)

    def stored(self) -> float | Failure:
        return read(self.score(Stored(self.place.subject.folder)))

    @functools.cached_property
    def questions(self) -> list[Question[Any]]:
        return questions_of(self.score)


def is_unreadable(outcome: float | Failure) -> bool:
    """The judge's own failing, unlike a fault on the way or a token limit that is too low."""
    return isinstance(outcome, Failure) and outcome.kind in ("unreadable", "refusal")


def original(place: Place) -> Probe:
    """Filed exactly as `run` and `judge` file it, so each finds what the other has paid for."""
    return Probe(place, ORIGINAL, place.subject.stories[place.story], place.chapter)


def altered(place: Place) -> Iterator[Probe]:
    story, number = place.subject.stories[place.story], place.chapter
    assert number is not None
    chapter = story.chapters[number - 1]
    texts = {REPEAT: chapter.text, RESPACED: damage.respaced(chapter.text)}
    for version, text in (
        texts | {kind: damage.damaged(chapter.text, kind) for kind in damage.DAMAGE}
    ).items():
        if text is not None:
            chapters = [dataclasses.replace(c, text=text) if c is chapter else c for c in story.chapters]
            yield Probe(place, version, dataclasses.replace(story, chapters=chapters), number)
    total = max(story.expected_chapters, FEWEST_CHAPTERS)
    for version, label in (FIRST, 1), (EARLY, 2), (LATE, total - 1), (LAST, total):
        text = damage.relabelled(chapter.text, label)
        # The plan is withheld under every label: against it, a relabelled chapter really is the wrong one.
        chapters = [Chapter(n, text if n == label else "") for n in range(1, total + 1)]
        moved = dataclasses.replace(story, chapters=chapters, expected_chapters=total, plan="")
        yield Probe(place, version, moved, label)
