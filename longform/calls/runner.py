"""Doing a task's units: the budget, batches, progress and dry run of every paying command."""

import asyncio
import contextlib
import logging
import math
import sys
import weakref
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from longform.calls.budget import Admission, LocalBudget
from longform.calls.caller import Caller
from longform.calls.config import ModelConfig, config_for
from longform.calls.forecast import Forecast
from longform.calls.job import Count, Job
from longform.calls.models import NOT_ASKED, Models, Unit, outcome
from longform.calls.question import Answer, Question, Unanswered
from longform.calls.spend import spend
from longform.calls.waivers import waive_stored
from longform.errors import InputError, flag
from longform.options import CallOptions
from longform.providers.base import ProbedProvider, ProviderError
from longform.providers.tokens import estimate_tokens
from longform.store.folder import RunFolder
from longform.store.records import Attempt, Key, Role
from longform.story import Failure

T = TypeVar("T")

log = logging.getLogger(__name__)

Begin = Callable[[Collection[ModelConfig]], None]
UNITS_PER_THREAD = 4
"""How many units may be at work at once. Most are only waiting for their last verdicts."""

UNPROVEN_UNITS = 12
"""No more units than this are at work before the judge has replied once."""


class Runner(ABC):
    """What a task's work is handed."""

    job: Job
    pays: bool
    """False in a dry run, when nothing may be written."""

    @abstractmethod
    async def do(self, units: Sequence[Unit], counted_as: str = "", begin: Begin = lambda busy: None) -> bool:
        """Get the units' missing answers. Returns whether every unit is done.

        `counted_as` is what the progress line calls the units. `begin` is for saving records and warning:
        it is given the models that have calls to make, once they are known to be usable. A dry run skips it.
        """

    def holding(self, folder: RunFolder) -> contextlib.AbstractAsyncContextManager[None]:
        """Lock one more folder, for part of the work."""
        return contextlib.nullcontext()

    async def make_ready(self, configs: Collection[ModelConfig]) -> None:
        """Check that these models can be used. `do` does it for those that have calls to make."""
        return


class DryRunner(Runner):
    pays = False

    def __init__(self, forecast: Forecast) -> None:
        self.job = Job()
        self.forecast = forecast

    async def do(self, units: Sequence[Unit], counted_as: str = "", begin: Begin = lambda busy: None) -> bool:
        done = [await self.forecast.walk(unit) for unit in units]
        self.job.tally.add(counted_as, Count(sum(done), len(done)))
        return all(done)


@dataclass
class _Todo:
    unit: Unit
    calls: Counter[ModelConfig]
    bought: int = 0
    done: bool = False


class PayingRunner(Runner):
    """Holds a task's callers and budget, and decides how many of its units are at work."""

    pays = True

    def __init__(
        self,
        job: Job,
        configs: Sequence[ModelConfig],
        options: CallOptions,
        attempts: Callable[[], Iterable[Attempt]],
    ) -> None:
        """`attempts` gives the stored calls that count against the budget."""
        self.job = job
        self.configs = configs
        self.callers = {config: Caller(job, config, options) for config in configs}
        self.slots = {
            config.role: asyncio.Semaphore(sys.maxsize if config.batched else self.callers[config].threads)
            for config in reversed(configs)
        }
        self.asking: weakref.WeakValueDictionary[tuple[Path, Key], asyncio.Lock] = (
            weakref.WeakValueDictionary()
        )
        self.failed: dict[tuple[Path, Key], Failure] = {}
        """The questions whose tries this command has used up."""
        self.options = options
        self._attempts = attempts
        self._cap = options.budget if job.budget is None else None
        self._pricing: Forecast | None = None
        self._finished = 0
        self._can_batch: set[Caller] = set()

    async def aclose(self) -> None:
        for caller in self.callers.values():
            await caller.close()

    @contextlib.asynccontextmanager
    async def holding(self, folder: RunFolder) -> AsyncIterator[None]:
        async with folder.lock(self.job.check):
            await self.collect_batches(folder)
            yield

    async def collect_batches(self, folder: RunFolder, *, budgeted: bool = False) -> None:
        """File the results of the batches that an earlier process left open.

        `budgeted` says that the job's budget, if it has one yet, already counts their ceiling.
        """
        for batch in folder.open_batches():
            owners = (
                c for one, c in self.callers.items() if (one.model, one.role) == (batch.model, batch.role)
            )
            if owner := next(owners, None):
                cost = await owner.batcher(folder).collect(batch)
                held = spend((item.pending for item in batch.items.values()), self.configs).at_most
                if self.job.budget:
                    await self.job.budget.settle(0.0, cost - held * budgeted)
            else:
                log.warning(
                    "A batch for %s is still open. Repeat the command that sent it to collect it.",
                    batch.model.name,
                )

    async def make_ready(self, configs: Collection[ModelConfig]) -> None:
        callers = [caller for config, caller in self.callers.items() if config in configs]
        for caller in callers:
            caller.check()
        for caller in callers:
            if caller.config.batched and caller not in self._can_batch:
                await caller.check_batches()
                self._can_batch.add(caller)
        # A judge's first call comes only after the planning has been paid for, so it is probed meanwhile.
        judges = [caller for caller in callers if caller.config.role == "judge"]
        for writer in callers:
            if judges and writer.config.role == "writer" and not writer.judge_probe:
                if isinstance(writer.provider, ProbedProvider):
                    await writer.provider.open()
                writer.judge_probe = asyncio.create_task(_probe(judges))
                if writer.config.batched:
                    await writer.judge_probe

    async def do(self, units: Sequence[Unit], counted_as: str = "", begin: Begin = lambda busy: None) -> bool:
        self._pricing, self._finished = None, 0
        for caller in self.callers.values():
            caller.health.new_work()
        done, todos = await self._survey(units, counted_as)
        busy = {config for todo in todos for config in todo.calls}
        await self.make_ready(busy)
        begin(busy)
        if todos and self._cap is not None:
            spent = spend(self._attempts(), self.configs)
            self.job.budget = LocalBudget(self._cap, spent.at_most)
            for warning in spent.budget_warnings:
                self.job.warn_once(warning)
        if self.options.batch:
            await self._in_rounds(todos, counted_as)
        elif todos:
            callers = [self.callers[config] for config in self.configs if config in busy]
            await self._side_by_side(todos, counted_as, callers or list(self.callers.values()))
        return done + sum(todo.done for todo in todos) == len(units)

    async def _survey(self, units: Sequence[Unit], counted_as: str) -> tuple[int, list[_Todo]]:
        """How many units are done, and those that lack answers, with the least left to write first."""
        forecast, done, todos = Forecast(self.configs, self.options), 0, []
        for unit in units:
            forecast.calls, missed = Counter(), forecast.missed
            done += await forecast.walk(unit)
            if forecast.missed > missed:
                todos.append(_Todo(unit, forecast.calls))
        for name, count in {counted_as: Count(done, len(units)), **forecast.counts}.items():
            self.job.tally.add(name, count)
        self.job.tally.calls.total += sum(todo.calls.total() for todo in todos)
        return done, sorted(
            todos, key=lambda todo: sum(n for c, n in todo.calls.items() if c.role == "writer")
        )

    async def _side_by_side(self, todos: Sequence[_Todo], counted_as: str, busy: Sequence[Caller]) -> None:
        most = UNITS_PER_THREAD * max(caller.threads for caller in busy)
        judge = next((caller for caller in busy if caller.config.role == "judge"), None)
        admission = Admission(self._left, min(most, UNPROVEN_UNITS) if judge else most)
        proving = asyncio.create_task((judge or busy[0]).replied.wait())
        proving.add_done_callback(lambda _: admission.allow(most))

        async def finish(todo: _Todo, cost: float) -> None:
            try:
                await self.job.gather([self._finish(todo, counted_as)])
            finally:
                admission.leave(cost)

        begun = []
        for todo in todos:
            await admission.enter(cost := await self._expected_cost(todo))
            if self.job.stopped:
                break
            begun.append(asyncio.create_task(finish(todo, cost)))
        proving.cancel()
        await self.job.gather(begun)

    async def _in_rounds(self, todos: Sequence[_Todo], counted_as: str) -> None:
        """Take all the units that the budget should cover through each round of batches together."""

        async def first(todo: _Todo) -> _Todo:
            if todo.unit.first:
                await todo.unit.first(Live(self, todo))
            return todo

        costs = [await self._expected_cost(todo) for todo in todos]
        start = 0
        while start < len(todos) and not self.job.stopped:
            admission, end = Admission(self._left, len(todos)), start
            while end < len(todos) and await admission.has_room(costs[end]):
                await admission.enter(costs[end])
                end += 1
            if end < len(todos):
                self.job.warn_once(
                    f"The budget may not cover everything, so {end - start} of {len(todos)} "
                    f"{counted_as or 'parts'} go first, and the rest take further rounds. "
                    f"A larger {flag('budget')} sends them together.",
                    topic="rounds",
                )
            begun = await self.job.gather(map(first, todos[start:end]))
            await self.job.gather(self._finish(todo, counted_as) for todo in begun if todo)
            costs[end:], start = [await self._expected_cost(todo) for todo in todos[end:]], end

    async def _finish(self, todo: _Todo, counted_as: str) -> None:
        tally = self.job.tally
        todo.done = not isinstance(await outcome(todo.unit.work(Live(self, todo))), Failure)
        if not self.job.stopped:
            tally.calls.total += todo.bought - todo.calls.total()
        if todo.done:
            tally.add(counted_as, Count(done=1))
            self._finished += 1
            if self._finished == 1:
                self._pricing = None  # The run now has examples of its own reply sizes.

    async def _expected_cost(self, todo: _Todo) -> float:
        if self.job.budget is None:
            return 0.0
        self._pricing = self._pricing or Forecast(self.configs, self.options, estimate_tokens)
        try:
            return await self._pricing.cost(todo.unit)
        except InputError:  # Filler may overflow a window that the real replies fit.
            return 0.0

    async def _left(self) -> float:
        return await self.job.budget.left() if self.job.budget else math.inf


class Live(Models):
    """Pays for the answers that one unit lacks."""

    def __init__(self, runner: PayingRunner, todo: _Todo) -> None:
        super().__init__(*todo.unit.folders)
        self._runner = runner
        self._todo = todo

    async def ask(self, question: Question[T]) -> Answer[T]:
        # Units that share a question take turns, so the second finds it answered or given up.
        async with self._runner.asking.setdefault((self.folders[0].path, question.key), asyncio.Lock()):
            return await super().ask(question)

    async def _missing(self, question: Question[T], why: Failure) -> Answer[T]:
        runner, place = self._runner, (self.folders[0].path, question.key)
        if place in runner.failed:
            raise Unanswered(runner.failed[place])
        caller = runner.callers[config_for(runner.configs, question.role, question.model)]
        if caller.config not in self._todo.calls:  # A pipeline in Python may ask a model unforeseen.
            caller.check()
        if why != NOT_ASKED and any(
            waive_stored(folder, question.key, runner.options) for folder in self.folders
        ):
            return await Models.ask(self, question)
        if not runner.options.retry_failed and self.is_hopeless(question, why):
            runner.job.warn_once(
                f"The call for {question.place} failed before ({why.kind}), and the same "
                f"request should fail again, so none like it is sent. {why.message} "
                f"{flag('retry_failed')} sends them as they are.",
                topic=f"hopeless {question.role} {why.kind}",
            )
            raise Unanswered(why)
        try:
            answer = await caller.ask(self._todo.unit.folder, question, None if why == NOT_ASKED else why)
        except Unanswered as error:
            runner.failed[place] = error.failure
            raise
        if question.pipeline_role:
            runner.job.tally.unforeseen += 1
            runner.job.tally.calls.total += 1
        else:
            self._todo.bought += 1
        runner.job.tally.calls.done += 1
        runner.job.tally.add(question.counted_as, Count(done=1))
        return answer

    async def each(self, work: Iterable[Awaitable[T]]) -> list[T | Failure]:
        return cast("list[T | Failure]", await self._runner.job.gather(map(outcome, work)))

    def start(self, work: Coroutine[Any, Any, T]) -> Awaitable[T]:
        return asyncio.create_task(work)

    @contextlib.asynccontextmanager
    async def slot(self, role: Role) -> AsyncIterator[None]:
        async with self._runner.slots[role]:
            self.check()
            yield

    def check(self) -> None:
        self._runner.job.check()

    def progress(self, name: str, count: Count) -> None:
        self._runner.job.tally.add(name, count)


async def _probe(judges: Sequence[Caller]) -> None:
    """Stop the job if a free request shows that a judge cannot be used."""
    for judge in judges:
        for last_try in (False, True):
            try:
                if isinstance(judge.provider, ProbedProvider):
                    await judge.provider.probe()
                break
            except ProviderError as error:
                if last_try or error.fault == "fatal":
                    message = f"The judge {judge.config.model.name} cannot be used. {error}"
                    judge.job.stop("fatal", message, "judge")
                    return
                await asyncio.sleep(1)
