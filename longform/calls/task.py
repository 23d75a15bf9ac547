"""`Task`, which every paying command is: planned, then either forecast or performed under its locks."""

import asyncio
import contextlib
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, Generic, TypeVar

from longform.calls.caller import no_batch_api
from longform.calls.config import ModelConfig
from longform.calls.forecast import Estimate, Forecast
from longform.calls.job import Job
from longform.calls.question import Unanswered
from longform.calls.runner import DryRunner, PayingRunner, Runner
from longform.calls.spend import spend
from longform.display.wording import dollars
from longform.errors import flag
from longform.options import CallOptions
from longform.providers.routing import billing_provider
from longform.providers.tokens import count_tokens, estimate_tokens
from longform.store.folder import RunFolder
from longform.store.records import Attempt

log = logging.getLogger(__name__)


R = TypeVar("R", covariant=True)


class Task(ABC, Generic[R]):
    """A paying command: the units of work that a budget buys whole, and their result."""

    resumes: ClassVar[bool] = True
    """Whether repeating the command goes on from where it stopped."""

    def __init__(self, name: str, folders: Sequence[RunFolder], options: CallOptions) -> None:
        self.name = name
        self.folders = folders
        """The folders that it writes to. They are locked while it works."""
        self.options = options
        self.failure: str | None = None
        """Set if the task fails although it has a result to show."""

    @abstractmethod
    def plan(self) -> Sequence[ModelConfig]:
        """Decide what to ask, from the options and the store, and return the models that may be called."""

    @abstractmethod
    async def work(self, runner: Runner) -> bool:
        """Hand the planned units to `runner.do`. Returns whether nothing is missing afterwards."""

    @abstractmethod
    def result(self) -> R:
        """What the store holds once the work has ended."""

    def attempts(self) -> Iterable[Attempt]:
        """The stored calls that count against the budget."""
        return (attempt for folder in self.folders for attempt in folder.billable())

    def forecast(self, *, is_shown: bool = True) -> DryRunner:
        """Go through the work without calling or writing. Unless `is_shown`, tokens are only estimated."""
        configs = self.plan()
        for config in configs:
            if config.batched and not config.half_price:
                if config.in_process or billing_provider(config.model, config.url):
                    raise no_batch_api(config)
                log.warning(
                    "%s is not on Anthropic or OpenAI, so %s may not be offered, and the budget and the "
                    "forecast take no discount for it.",
                    *(config.model.name, flag("batch")),
                )
        count = count_tokens if is_shown else estimate_tokens
        runner = DryRunner(Forecast(configs, self.options, count, is_shown=is_shown))
        asyncio.run(self.work(runner))
        return runner

    def estimate(self) -> Estimate | list[Estimate]:
        """What `--dry-run` shows."""
        if waiting := sum(len(batch.items) for folder in self.folders for batch in folder.open_batches()):
            log.warning("%d of these calls are already in a batch, and will not be paid for again.", waiting)
        forecast = self.forecast().forecast
        found = forecast.estimate(self.name)
        if (cap := self.options.budget) is not None:
            spent = spend(self.attempts(), list(forecast.calls)).at_most
            if shortfall := budget_shortfall(cap, spent, found.cost_usd):
                log.warning("%s", shortfall)
        return found

    async def perform(self, job: Job) -> bool:
        """Lock the folders, and pay for what is missing. Returns whether nothing is missing afterwards."""
        if not all(folder.path.exists() for folder in self.folders):
            self.plan()  # Bad input should leave no folder behind.
        async with contextlib.AsyncExitStack() as stack:
            try:
                # In one order for everyone, or two commands could each wait for the other.
                for folder in sorted(self.folders, key=lambda folder: folder.path.resolve()):
                    await stack.enter_async_context(folder.lock(job.check))
            except Unanswered:
                self.plan()
                return False
            # Planned under the locks, since another process may just have done the work.
            runner = PayingRunner(job, self.plan(), self.options, self.attempts)
            stack.push_async_callback(runner.aclose)
            try:
                for folder in self.folders:
                    await runner.collect_batches(folder, budgeted=True)
                return await self.work(runner)
            except Unanswered:  # Stopped while waiting for a batch or another lock.
                return False


def budget_shortfall(cap: float | None, spent: float, forecast: float | None) -> str | None:
    """Say so if the budget should end before the work does."""
    if cap is None or not forecast or spent + forecast <= cap:
        return None
    earlier = f" Earlier calls already take {dollars(spent)} of it." if spent else ""
    return f"{flag('budget')} {cap:g} should stop this before it is done.{earlier}"
