"""What the judge is asked: the rubric's own questions, about chapters as they are and as altered."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from longform.audit import damage
from longform.audit.sampling import Place
from longform.calls.question import Answer, Question, stored_answer
from longform.story import Chapter, Failure, Story

ORIGINAL, REPEAT, RESPACED = "original", "repeat", "respaced"
FIRST, EARLY, LATE, LAST = "first", "early", "late", "last"
FEWEST_CHAPTERS = 8
"""A shorter story is said to have this many, so that the labels lie well apart."""


@dataclass(frozen=True)
class Probe:
    place: Place
    version: str
    story: Story
    questions: list[Question[Any]]
    part: int | None

    def stored(self) -> float | Failure | None:
        """The judge's score; or why there is none; or `None` if it has not been asked."""
        subject = self.place.subject
        found = [stored_answer(subject.folder, question) for question in self.questions]
        answers = [answer for answer in found if isinstance(answer, Answer)]
        if len(answers) == len(found):
            return subject.score(subject.method.verdict(self.story, self.part, answers), self.part)
        return next((failure for failure in found if isinstance(failure, Failure)), None)


def is_unreadable(outcome: float | Failure | None) -> bool:
    """The judge's own failing, unlike a fault on the way or a token limit that is too low."""
    return isinstance(outcome, Failure) and outcome.kind in ("unreadable", "refusal")


def original(place: Place) -> Probe:
    """Filed exactly as `run` and `judge` file it, so each finds what the other has paid for."""
    return _probe(place, ORIGINAL, place.subject.stories[place.story], place.chapter)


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
            yield _probe(place, version, dataclasses.replace(story, chapters=chapters), number)
    total = max(story.expected_chapters, FEWEST_CHAPTERS)
    for version, label in (FIRST, 1), (EARLY, 2), (LATE, total - 1), (LAST, total):
        text = damage.relabelled(chapter.text, label)
        # The plan is withheld under every label: against it, a relabelled chapter really is the wrong one.
        chapters = [Chapter(n, text if n == label else "") for n in range(1, total + 1)]
        moved = dataclasses.replace(story, chapters=chapters, expected_chapters=total, plan="")
        yield _probe(place, version, moved, label)


def _probe(place: Place, version: str, story: Story, part: int | None) -> Probe:
    subject = place.subject
    questions = subject.method.questions(story, part, subject.plan.options.judge_max_tokens)
    if version != ORIGINAL:
        # Under a step of its own, a repeat is really asked again, and no judging can mistake it for its own.
        step = f"audit-{version}-chapter-{place.chapter}"
        questions = [dataclasses.replace(q, key=q.key.model_copy(update={"step": step})) for q in questions]
    return Probe(place, version, story, questions, part)
