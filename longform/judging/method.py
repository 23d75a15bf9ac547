"""What every way of judging provides, and reading its verdicts from the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from longform.calls.question import Answer, Question, stored_answer
from longform.store.folder import RunFolder
from longform.story import Failure, Story

Part = int | None
"""What a verdict is about: a chapter's number, or `None` for the whole story."""


@dataclass(frozen=True)
class Verdict:
    score: float
    """On 0-100."""
    criteria: dict[str, float | None]
    """On 0-100, higher being better; `None` for N/A."""
    marks: dict[str, float | None]
    """The same criteria, as the judge gave them."""
    text: str


class Method(Protocol):
    """Pure functions of a stored judging, so that paying and reading ask the same questions."""

    story_weight: float
    """The whole-story verdict's weight, in chapters. At 0 it is not asked for."""

    def questions(self, story: Story, part: Part, max_tokens: int = 8_000) -> list[Question[Any]]: ...

    def verdict(self, story: Story, part: Part, answers: Sequence[Answer[Any]]) -> Verdict: ...


def parts(story: Story, story_weight: float) -> list[Part]:
    """What can be judged of a story as it stands."""
    numbers: list[Part] = [chapter.number for chapter in story.chapters]
    return [*numbers, None] if story.complete and story_weight else numbers


def step_name(part: Part) -> str:
    return "judge-story" if part is None else f"judge-chapter-{part}"


def stored_verdict(folder: RunFolder, method: Method, story: Story, part: Part) -> Verdict | Failure | None:
    """The verdict; or why the judge failed; or `None` if it has not been asked."""
    found = [stored_answer(folder, question) for question in method.questions(story, part)]
    answers = [answer for answer in found if isinstance(answer, Answer)]
    if found and len(answers) == len(found):
        return method.verdict(story, part, answers)
    return next((failure for failure in found if isinstance(failure, Failure)), None)
