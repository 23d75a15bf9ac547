"""`Models`, which every piece of work is handed, and `Stored`, which answers from the store alone.

A piece of work is an async function of `Models`, with no effect but its questions. The same function then
pays (`Live`), reads back (`Stored`) and forecasts (`Forecast`), so all three ask the same questions.
"""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from longform.calls.job import Count
from longform.calls.question import Answer, Question, Unanswered, stored_answer, would_fail_again
from longform.calls.served import Fact, served
from longform.store.folder import RunFolder
from longform.store.records import Role
from longform.story import Failure

T = TypeVar("T")

NOT_ASKED = Failure("not asked", "It has not been asked for yet.")


class Models(ABC):
    """Answers questions from `folders`. Subclasses say what becomes of one that has no stored answer."""

    def __init__(self, *folders: RunFolder) -> None:
        self.folders = folders
        self._shared: dict[Hashable, object] = {}
        self._sharing: dict[Hashable, asyncio.Lock] = {}

    async def ask(self, question: Question[T]) -> Answer[T]:
        """Return the answer, or raise `Unanswered`."""
        found = self.stored(question)
        return found if isinstance(found, Answer) else await self._missing(question, found)

    def stored(self, question: Question[T]) -> Answer[T] | Failure:
        """The stored answer, or why there is none. It never pays."""
        failure = None
        for folder in self.folders:
            found = stored_answer(folder, question)
            if isinstance(found, Answer):
                return found
            failure = failure or found
        return failure or NOT_ASKED

    def is_hopeless(self, question: Question[T], why: Failure) -> bool:
        return any(would_fail_again(folder, question, why) for folder in self.folders)

    @abstractmethod
    async def _missing(self, question: Question[T], why: Failure) -> Answer[T]: ...

    async def each(self, work: Iterable[Awaitable[T]]) -> list[T | Failure]:
        """Do pieces of work side by side, and give each one's value or why it has none."""
        return [await outcome(piece) for piece in work]

    async def gather(self, work: Iterable[Awaitable[T]]) -> list[T]:
        """Do pieces of work side by side. If any goes unanswered, raise that once all have ended."""
        found = await self.each(work)
        if failure := first_failure(found):
            raise Unanswered(failure)
        return [one for one in found if not isinstance(one, Failure)]

    async def once(self, name: Hashable, work: Callable[[], Awaitable[T]]) -> T:
        """Do work that many pieces are built on, the first time that its name is given."""
        async with self._sharing.setdefault(name, asyncio.Lock()):
            if name not in self._shared:
                self._shared[name] = await outcome(work())
        if isinstance(found := self._shared[name], Failure):
            raise Unanswered(found)
        return cast("T", found)

    def start(self, work: Coroutine[Any, Any, T]) -> Awaitable[T]:
        """Begin work that is awaited later."""
        return work

    def slot(self, role: Role) -> contextlib.AbstractAsyncContextManager[object]:
        """Take one of the role's `--threads` slots, for questions that share a cached prompt.

        With few prompts in use at a time, each is still cached for its last question.
        """
        return contextlib.nullcontext()

    def check(self) -> None:
        """Raise `Unanswered` if the command is stopping, before work that costs money and is no question."""
        return

    def progress(self, name: str, count: Count) -> None:
        """Add to one of the progress line's counts, for work that is no question."""
        return


class Stored(Models):
    """Reads, and never calls. Reports and exports use it."""

    def __init__(self, *folders: RunFolder) -> None:
        super().__init__(*folders)
        self.served: set[Fact] = set()
        """Who gave the answers that have been read."""
        self.token_limits: set[int] = set()

    async def ask(self, question: Question[T]) -> Answer[T]:
        answer = await super().ask(question)
        self.served |= served(answer.attempt)
        self.token_limits.update(filter(None, [answer.attempt.limit]))
        return answer

    async def _missing(self, question: Question[T], why: Failure) -> Answer[T]:
        raise Unanswered(why)


def first_failure(outcomes: Iterable[object]) -> Failure | None:
    """The first failure among these, where a real one comes before a question that was never asked."""
    failures = (one for one in outcomes if isinstance(one, Failure))
    return min(failures, key=lambda failure: failure == NOT_ASKED, default=None)


async def outcome(work: Awaitable[T]) -> T | Failure:
    """The work's value, or why it went unanswered."""
    try:
        return await work
    except Unanswered as error:
        return error.failure


def read(work: Coroutine[Any, Any, T]) -> T | Failure:
    """Do work that was handed `Stored`. That never waits, so it needs no event loop."""
    try:
        outcome(work).send(None)
    except StopIteration as end:
        value: T | Failure = end.value
        return value
    raise RuntimeError("work on stored answers waited for something")


def questions_of(
    work: Callable[[Models], Coroutine[Any, Any, object]], *folders: RunFolder
) -> list[Question[Any]]:
    """What the work asks, as far as it gets on the answers in `folders`."""
    models = _Noting(*folders)
    read(work(models))
    return models.asked


class _Noting(Stored):
    def __init__(self, *folders: RunFolder) -> None:
        super().__init__(*folders)
        self.asked: list[Question[Any]] = []

    async def ask(self, question: Question[T]) -> Answer[T]:
        self.asked.append(question)
        return await super().ask(question)


@dataclass(frozen=True)
class Unit:
    """A piece of work that a budget buys whole, such as a story with its verdicts."""

    folder: RunFolder
    """Where its new calls are filed."""
    work: Callable[[Models], Awaitable[object]]
    first: Callable[[Models], Awaitable[object]] | None = None
    """The start of `work`. With batches every unit does this first, so that the rest can go in one batch."""
    shared: tuple[RunFolder, ...] = ()
    """Folders that share their answers, if there are several. `folder` is one of them."""

    @property
    def folders(self) -> tuple[RunFolder, ...]:
        return self.shared or (self.folder,)
