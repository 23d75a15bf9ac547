"""What all the calls of one command share: the budget, the rate limits, the counts, and stopping."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from longform.calls.budget import Budget
from longform.calls.config import ModelConfig
from longform.calls.limiter import UNLIMITED, AdaptiveLimiter, Limiter
from longform.calls.question import Unanswered
from longform.store.records import Role
from longform.story import Failure

log = logging.getLogger(__name__)
T = TypeVar("T")

StopKind = Literal["interrupted", "budget", "fatal"]


@dataclass
class Count:
    done: int = 0
    total: int = 0


@dataclass
class Tally:
    """What the progress line shows."""

    counts: dict[str, Count] = field(default_factory=dict)
    """By the plural name of what is counted: stories, chapters, verdicts."""
    calls: Count = field(default_factory=Count)
    """Questions that this command has to pay for."""
    unforeseen: int = 0
    """Those of `calls` that joined its total only as they were made, as a pipeline's in Python do."""
    spent: float = 0.0
    maybe_billed: float = 0.0
    unpriced: bool = False
    open_batches: int = 0
    started: float = field(default_factory=time.monotonic)

    def __getitem__(self, name: str) -> Count:
        return self.counts.setdefault(name, Count())

    def add(self, name: str, count: Count) -> None:
        """Add to a count. What has no name is not shown."""
        if name:
            self[name].done += count.done
            # A text that proves too long for the judge takes more verdicts than were foreseen.
            self[name].total = max(self[name].total + count.total, self[name].done)

    def seconds_left(self) -> float | None:
        # The first few calls are mostly start-up, and would promise hours.
        done, total = self.calls.done - self.unforeseen, self.calls.total - self.unforeseen
        if self.open_batches or not total / 25 < done < total:
            return None
        return (time.monotonic() - self.started) * (total / done - 1)


class Job:
    def __init__(self) -> None:
        self.tally = Tally()
        self.budget: Budget | None = None
        """A sweep sets one for all its runs. Left unset, the runner makes it from the task's options."""
        self.make_limiter: Callable[[str, int], Limiter] = lambda name, most: AdaptiveLimiter(most)
        self.stopped: tuple[StopKind, str] | None = None
        self._stopping = asyncio.Event()
        self._limiters: dict[str, Limiter] = {}
        self._said: set[str] = set()

    def limiter(self, config: ModelConfig, address: str, most: int) -> Limiter:
        """The limiter of a role's calls to one address."""
        if (name := f"{config.role} {address}") not in self._limiters:
            # Each process has its own copy of a checkpoint, so that limit is never shared between them.
            self._limiters[name] = (
                AdaptiveLimiter(most) if config.in_process else self.make_limiter(name, most)
            )
        return self._limiters[name]

    def server_limiter(self, address: str) -> Limiter:
        """The limiter of all roles' calls to one address. It has no limit until the server is crowded."""
        if address not in self._limiters:
            self._limiters[address] = self.make_limiter(address, UNLIMITED)
        return self._limiters[address]

    def warn_once(self, message: str, topic: str | None = None) -> None:
        if (topic or message) not in self._said:
            self._said.add(topic or message)
            log.warning("%s", message)

    def stop(self, kind: StopKind, message: str, role: Role | None = None) -> None:
        """Start no new call. Those in flight finish and are saved. `role` is the model's that failed."""
        if self.stopped is None:
            self.stopped = (kind, message)
            self._stopping.set()

    def judge_unreadable(self, message: str) -> None:
        """Note that a judge is asked no more. The stories are still written, for another judge to read."""
        self.warn_once(message)

    def raised(self, error: Exception) -> None:
        """Stop the job for an error. `gather` raises it once the rest of the work has landed."""
        self.stop("fatal", str(error))

    def check(self) -> None:
        if self.stopped:
            raise Unanswered(Failure("stopped", self.stopped[1]))

    async def sleep(self, seconds: float) -> None:
        """Wait, unless the job stops meanwhile."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._stopping.wait(), seconds)
        self.check()

    async def gather(self, work: Iterable[Awaitable[T]]) -> list[T | None]:
        """Run work side by side; what goes unanswered gives `None`.

        Unlike a task group, an error here cancels nothing: calls in flight are paid for, so they land first.
        """

        async def guarded(item: Awaitable[T]) -> T | None:
            try:
                return await item
            except Unanswered:
                return None
            except Exception as error:
                self.raised(error)
                errors.append(error)
                return None

        errors: list[Exception] = []
        results = await asyncio.gather(*map(guarded, work))
        if errors:
            raise errors[0]
        return results
