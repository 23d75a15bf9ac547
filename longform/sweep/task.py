"""Which runs go at once, and the one progress view of them all."""

import asyncio
import contextlib
import logging
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Protocol

from longform.calls.budget import LocalBudget
from longform.calls.job import Count, Job, Tally
from longform.store.folder import RunFolder
from longform.stories.judged import JudgedRun, load_judged
from longform.stories.leaderboard import Leaderboard, entry, rank
from longform.stories.task import CAUTION
from longform.sweep.file import Sweep
from longform.sweep.one_run import RunJob, RunOutcome, RunSpec
from longform.sweep.prepare import PreparedRun, already_spent

log = logging.getLogger(__name__)

MOST_AT_ONCE = 32


class Executor(Protocol):
    """Where runs are done."""

    checkpoints_at_once: int
    tallies: dict[str, Tally]
    """Of the runs that have begun, by name."""

    def sharing(
        self, job: Job, cap: float | None, spent: float
    ) -> contextlib.AbstractAsyncContextManager[None]:
        """While this lasts, runs share one budget and their limiters, and stop when `job` does."""

    async def do(self, job: Job, order: RunSpec) -> RunOutcome: ...


class LocalExecutor:
    """Runs share this process."""

    checkpoints_at_once = 1

    def __init__(self) -> None:
        self.tallies: dict[str, Tally] = {}

    @contextlib.asynccontextmanager
    async def sharing(self, job: Job, cap: float | None, spent: float) -> AsyncIterator[None]:
        job.budget = None if cap is None else LocalBudget(cap, spent)
        yield

    async def do(self, job: Job, order: RunSpec) -> RunOutcome:
        run = RunJob(job, order)
        self.tallies[order.name] = run.tally
        return await run.do()


async def run_sweep(job: Job, sweep: Sweep, runs: list[PreparedRun], runner: Executor) -> list[RunOutcome]:
    cap = sweep.shared.budget
    spent = 0.0 if cap is None else already_spent(runs)
    at_endpoint: dict[str, list[PreparedRun]] = defaultdict(list)
    for run in runs:
        at_endpoint[run.endpoint].append(run)
    threads = {place: max(run.entry.options.threads for run in group) for place, group in at_endpoint.items()}
    lanes = {
        place: asyncio.Semaphore(
            runner.checkpoints_at_once if place == "hf" else _width(group, threads[place])
        )
        for place, group in at_endpoint.items()
    }
    endings: dict[str, RunOutcome] = {}
    allowance = math.inf if cap is None else cap - spent
    door = _Door(lambda: allowance - sum(tally.spent for tally in runner.tallies.values()))

    async def do(run: PreparedRun) -> None:
        async with lanes[run.endpoint], door.admitting(run):
            if not job.stopped:
                places = {"writer": threads[run.endpoint], "judge": sweep.threads}
                endings[run.name] = ending = await runner.do(job, RunSpec(run.name, run.entry, places))
                if ending.failure:
                    log.warning("%s failed: %s", run.name, ending.failure)

    def count() -> None:
        _add_up(job.tally, runs, runner.tallies)
        job.tally.counts["runs"] = Count(sum(ending.complete for ending in endings.values()), len(runs))

    # An open batch will be billed whatever happens, so no other run may spend that money first.
    in_order = sorted(runs, key=lambda run: not run.folder.open_batches())
    async with runner.sharing(job, cap, spent):
        work = asyncio.create_task(job.gather(map(do, in_order)))
        while not work.done():
            count()
            await asyncio.wait([work], timeout=0.25)
    count()
    work.result()
    return [endings.get(run.name, RunOutcome(complete=not run.busy)) for run in runs]


class _Door:
    """A run begins beside others only if the budget should see them all finished, so it buys whole runs."""

    def __init__(self, left: Callable[[], float]) -> None:
        self._left = left
        self._inside: list[float] = []
        self._queue = asyncio.Lock()
        self._ended = asyncio.Event()

    @contextlib.asynccontextmanager
    async def admitting(self, run: PreparedRun) -> AsyncIterator[None]:
        async with self._queue:
            while self._inside and (
                len(self._inside) >= MOST_AT_ONCE
                or CAUTION * (sum(self._inside) + run.expected_usd) > self._left()
            ):
                self._ended.clear()
                await self._ended.wait()
            self._inside.append(run.expected_usd)
        try:
            yield
        finally:
            self._inside.remove(run.expected_usd)
            self._ended.set()


def _width(group: list[PreparedRun], threads: int) -> int:
    """Enough runs to keep an endpoint busy. More would only let their cached prompts expire."""
    if any(run.entry.options.batch for run in group):
        return MOST_AT_ONCE  # They mostly wait.
    return 1 + math.ceil(threads / max(1, min(run.tally["stories"].total for run in group)))


def _add_up(total: Tally, runs: list[PreparedRun], begun: dict[str, Tally]) -> None:
    tallies = [own if (own := begun.get(run.name)) and own.counts else run.tally for run in runs]

    def added(counts: list[Count]) -> Count:
        return Count(sum(count.done for count in counts), sum(count.total for count in counts))

    total.counts["stories"] = added([tally["stories"] for tally in tallies])
    total.calls = added([tally.calls for tally in tallies])
    total.spent = sum(tally.spent for tally in tallies)
    total.open_batches = sum(tally.open_batches for tally in tallies)
    total.unpriced = any(tally.unpriced for tally in tallies)


def standings(runs: Sequence[PreparedRun], endings: Sequence[RunOutcome]) -> Leaderboard:
    """Under the sweep's own judging, whatever others the runs hold. Runs that never began are left out."""

    def begun() -> Iterator[JudgedRun]:
        for run, ending in zip(runs, endings, strict=True):
            judging = ending.judging or run.plan.judging.name
            folder = RunFolder(run.folder.path)  # The one that was planned with remembers what it lacked.
            if folder.exists() and any(stored.name == judging for stored in folder.judgings()):
                yield load_judged(folder, judging)

    return rank(map(entry, begun()))
