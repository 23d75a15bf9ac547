"""Forecasting a pipeline's function. Every unwritten story is taken to be like one that is known.

That is a finished story if the run has one. Otherwise a dry run tries the function once on made-up replies.
A command that pays never does: the function may call an app that costs money, or remember what it was told.

The made-up replies are prose, or for `ask_for` three items in each list and `true` for each yes or no.
`keep`'s function is never called, and nor is a pipeline whose code does not ask through the story.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from longform.calls.forecast import Forecast
from longform.calls.models import Models
from longform.calls.question import Answer, Question
from longform.errors import flag
from longform.hashing import digest
from longform.messages import Reply, Usage
from longform.providers.tokens import estimate_tokens
from longform.store.folder import RunFolder
from longform.store.records import Key
from longform.story import Chapter, Failure, Story
from longform.writing.conversation import reply_tokens
from longform.writing.functions.draft import Draft
from longform.writing.functions.execution import Execution, Setup
from longform.writing.functions.roles import role_named
from longform.writing.functions.stored import OWN_APP, written_story

T = TypeVar("T")

AN_ESTIMATE = "What this pipeline asks can depend on its replies, so even the number of calls is an estimate."
GUESSED_CALLS = 4
GUESSED_INPUT = 4
"""With nothing to go by, a budget allows so many calls a chapter, each reading so many chapters."""


class Call(NamedTuple):
    step: str
    role: str
    usage: Usage


@dataclass(frozen=True)
class Example:
    story: Story | None
    calls: list[Call]
    caveats: list[str]


class FunctionForecaster:
    def __init__(self, folder: RunFolder, setup: Setup) -> None:
        self._folder = folder
        self._setup = setup
        self._known: Example | None = None
        self._looked_for: Forecast | None = None

    async def count(self, forecast: Forecast, story: Story) -> Story:
        """Count an unfinished story's calls, and give the story as it might turn out."""
        run, roles = self._setup.run, self._setup.record.roles
        forecast.expect([run.writer, *roles.values()] if self._setup.function.usage.asks else [])
        if (count := forecast.count) is None:
            return self._filled(story, None)
        if self._known is None and forecast is not self._looked_for:
            self._known, self._looked_for = self._finished(), forecast
        if self._known is None and forecast.is_shown and self._setup.function.usage.asks:
            self._known = await self._rehearsed(story, count)
        example = self._known or self._guessed()
        for caveat in example.caveats:
            forecast.caveat(caveat)
        for call in _left(example.calls, self._calls_of(story)):
            model = roles.get(role_named(call.role), run.writer)
            forecast.assume(model, call.role, call.usage)
        return self._filled(story, example.story)

    def _calls_of(self, story: Story) -> list[Call]:
        paid = (one for one in self._folder.attempts_in(story.id) if one.pipeline_role and not one.failure)
        calls = {
            one.key: Call(one.key.step, one.pipeline_role or "", one.reply.usage or Usage())
            for one in paid
            if one.reply and one.reply.text and one.reply.stop in ("end", "length")
        }
        return list(calls.values())

    def _finished(self) -> Example | None:
        stories = (written_story(self._folder, self._setup.run, one, 1) for one in self._setup.run.premises)
        if story := next((story for story in stories if story.complete), None):
            calls = self._calls_of(story)
            like = [f"{AN_ESTIMATE} Each story is taken to be like story {story.id}."] * bool(calls)
            return Example(story, calls, like + [OWN_APP] * (OWN_APP in story.notes))
        return None

    async def _rehearsed(self, story: Story, count: Callable[[str], int]) -> Example:
        models = _Rehearsal(self._folder, count)
        draft = Draft(self._folder, story, self._setup.record.chapters, saves=False)
        failure = draft.end(await Execution(self._setup, models, draft, lambda: None).run())
        caveats = [f"{AN_ESTIMATE} Its function was run for one story, on made-up replies."]
        if failure:
            caveats.append(
                f"On those the pipeline stopped early, so the writing may cost far more than this. "
                f"{_try_one()} It stopped with: {failure.message}"
            )
        caveats += [OWN_APP] * (OWN_APP in draft.story.notes)
        return Example(draft.story, list(models.calls.values()), caveats)

    def _guessed(self) -> Example:
        asks, size = self._setup.function.usage.asks, self._chapter_tokens(None)
        if asks is None:
            unread = "The story is handed to code that cannot be read beforehand, so no writing is counted."
            return Example(None, [], [f"{unread} {_try_one()}"])
        call = Call("", "writer", Usage(input=GUESSED_INPUT * size, output=size))
        calls = [call] * (GUESSED_CALLS * self._setup.record.chapters * asks)
        return Example(None, calls, [AN_ESTIMATE if asks else OWN_APP])

    def _chapter_tokens(self, like: Story | None) -> int:
        if like and like.chapters:
            return int(fmean(estimate_tokens(chapter.text) for chapter in like.chapters))
        record = self._setup.record
        return min(reply_tokens(record.chapter_words, record.language), self._setup.max_tokens)

    def _filled(self, story: Story, like: Story | None) -> Story:
        if like and like.complete and not story.chapters:
            story = replace(story, expected_chapters=len(like.chapters), asked_chapters=like.asked_chapters)
        if like and not story.chapters:
            story = replace(story, plan=like.plan, profiles=like.profiles)
        numbers, filler = (
            range(len(story.chapters), story.expected_chapters),
            " the" * self._chapter_tokens(like),
        )
        more = [Chapter(n + 1, digest(story.id, n) + filler) for n in numbers]
        return replace(story, chapters=[*story.chapters, *more], is_open=False, failure=None)


def _try_one() -> str:
    return f"Write one story with {flag('limit')} 1, and ask again."


def _left(calls: list[Call], made: list[Call]) -> list[Call]:
    """The calls that remain after those that were made. One with another step's name stands for the next."""
    unmatched, left = Counter(call.step for call in made), []
    for call in calls:
        if unmatched[call.step]:
            unmatched[call.step] -= 1
        else:
            left.append(call)
    return left[unmatched.total() :]


class _Rehearsal(Models):
    """Gives what is stored, and makes up the rest."""

    def __init__(self, folder: RunFolder, count: Callable[[str], int]) -> None:
        super().__init__(folder)
        self.calls: dict[Key, Call] = {}
        self._count = count

    async def ask(self, question: Question[T]) -> Answer[T]:
        answer = await super().ask(question)
        usage = answer.reply.usage or self._usual(question)
        self.calls[question.key] = Call(question.key.step, question.pipeline_role or "", usage)
        return answer

    async def _missing(self, question: Question[T], why: Failure) -> Answer[T]:
        assert question.filler
        made_up = question.filler(self._usual(question).output)
        return Answer(made_up, Reply(text=""), question.blank_attempt(question.model))

    def _usual(self, question: Question[Any]) -> Usage:
        sent = sum(self._count(message.content) + 4 for message in question.request.messages)
        return Usage(input=sent, output=min(question.usual_tokens, question.request.max_tokens))
