"""What every way of judging provides, and reading its verdicts from the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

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
    comments: dict[str, str] = field(default_factory=dict)
    """The parts of `text`, by name, where a method asks for them apart."""
    penalties: dict[str, float] = field(default_factory=dict)
    """The factors under 1 that `score` includes, by what each is for."""
    before_penalties: float | None = None
    """What the marks alone are worth, where there are penalties."""


class Method(Protocol):
    """Pure functions of a stored judging, so that paying and reading ask the same questions."""

    story_weight: float
    """The whole-story verdict's weight, in chapters. At 0 it is not asked for."""

    def questions(self, story: Story, part: Part, max_tokens: int = 8_000) -> list[Question[Any]]: ...

    def verdict(self, story: Story, part: Part, answers: Sequence[Answer[Any]]) -> Verdict: ...


@runtime_checkable
class Rules(Protocol):
    """A method that settles some texts without a call, and so has no questions about them."""

    def ruling(self, story: Story, part: Part) -> Verdict | Failure | None:
        """A verdict by rule; or why there can be none; or `None` if it is for the judge to say."""


def parts(story: Story, story_weight: float) -> list[Part]:
    """What can be judged of a story as it stands."""
    numbers: list[Part] = [chapter.number for chapter in story.chapters]
    return [*numbers, None] if story.complete and story_weight else numbers


def step_name(part: Part) -> str:
    return "judge-story" if part is None else f"judge-chapter-{part}"


def stored_verdict(folder: RunFolder, method: Method, story: Story, part: Part) -> Verdict | Failure | None:
    """The verdict; or why the judge failed; or `None` if it has not been asked."""
    if isinstance(method, Rules) and (ruling := method.ruling(story, part)):
        return ruling
    found = [stored_answer(folder, question) for question in method.questions(story, part)]
    answers = [answer for answer in found if isinstance(answer, Answer)]
    if found and len(answers) == len(found):
        return method.verdict(story, part, answers)
    return next((failure for failure in found if isinstance(failure, Failure)), None)
