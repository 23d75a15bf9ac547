"""Which runs go at once, and the one progress view of them all."""

import asyncio
import contextlib
import logging
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from typing import Protocol

from longform.bench.board import BenchBoard, board_of
from longform.calls.budget import Admission, LocalBudget
from longform.calls.config import ModelConfig
from longform.calls.forecast import Estimate
from longform.calls.job import Count, Job, Tally
from longform.calls.runner import Runner
from longform.calls.task import Task
from longform.errors import options_as_keys
from longform.store.folder import RunFolder
from longform.stories.judged import JudgedRun, load_made
from longform.stories.leaderboard import Leaderboard, entry, rank
from longform.sweep.file import Sweep
from longform.sweep.one_run import RunJob, RunOutcome, RunSpec
from longform.sweep.prepare import PreparedRun, already_spent, prepare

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

    async def do(self, job: Job, spec: RunSpec) -> RunOutcome: ...


class LocalExecutor:
    """Runs share this process."""

    checkpoints_at_once = 1

    def __init__(self) -> None:
        self.tallies: dict[str, Tally] = {}

    @contextlib.asynccontextmanager
    async def sharing(self, job: Job, cap: float | None, spent: float) -> AsyncIterator[None]:
        job.budget = None if cap is None else LocalBudget(cap, spent)
        yield

    async def do(self, job: Job, spec: RunSpec) -> RunOutcome:
        run = RunJob(job, spec)
        self.tallies[spec.name] = run.tally
        return await run.do()


class SweepTask(Task[tuple[Leaderboard, BenchBoard]]):
    """`longform sweep`. Each run is a task of its own, and they share one budget."""

    def __init__(self, sweep: Sweep) -> None:
        super().__init__(sweep.name, [], sweep.shared)
        self.executor: Executor = LocalExecutor()
        self._sweep = sweep
        with options_as_keys():
            self.runs = prepare(sweep)

    def plan(self) -> list[ModelConfig]:
        return []

    def estimate(self) -> list[Estimate]:
        with options_as_keys():
            return [run.entry.task().forecast().forecast.estimate(run.name) for run in self.runs]

    async def work(self, runner: Runner) -> bool:
        with options_as_keys():
            self._outcomes = await _run_all(runner.job, self._sweep, self.runs, self.executor)
        ended = zip(self.runs, self._outcomes, strict=True)
        if failures := [f"{run.name}: {one.failure}" for run, one in ended if one.failure]:
            self.failure = "\n".join([f"{len(failures)} of {len(self.runs)} runs failed.", *failures])
        return all(one.complete for one in self._outcomes)

    def result(self) -> tuple[Leaderboard, BenchBoard]:
        """The runs that began, under the sweep's own judging, whatever others they hold."""

        def begun(*, benchmarks: bool) -> Iterator[JudgedRun]:
            for run, one in zip(self.runs, self._outcomes, strict=True):
                if bool(run.entry.benchmark) != benchmarks:
                    continue
                judging = one.judging or run.plan.judging.name
                folder = RunFolder(run.folder.path)  # The one that was planned with remembers what it lacked.
                if folder.exists() and any(stored.name == judging for stored in folder.judgings()):
                    yield load_made(folder, judging)

        return rank(map(entry, begun(benchmarks=False))), board_of(begun(benchmarks=True))


async def _run_all(job: Job, sweep: Sweep, runs: list[PreparedRun], executor: Executor) -> list[RunOutcome]:
    cap = sweep.shared.budget
    spent = 0.0 if cap is None else already_spent(runs)
    at_endpoint: dict[str, list[PreparedRun]] = defaultdict(list)
    for run in runs:
        at_endpoint[run.endpoint].append(run)
    threads = {place: max(run.entry.options.threads for run in group) for place, group in at_endpoint.items()}
    lanes = {
        place: asyncio.Semaphore(
            executor.checkpoints_at_once if place == "hf" else _width(group, threads[place])
        )
        for place, group in at_endpoint.items()
    }
    outcomes: dict[str, RunOutcome] = {}
    allowance = math.inf if cap is None else cap - spent

    async def left() -> float:
        return allowance - sum(tally.spent + tally.maybe_billed for tally in executor.tallies.values())

    admission = Admission(left, MOST_AT_ONCE)

    async def do(run: PreparedRun) -> None:
        async with lanes[run.endpoint]:
            await admission.enter(run.expected_usd)
            try:
                if not job.stopped:
                    in_flight = {"writer": threads[run.endpoint], "judge": sweep.threads}
                    outcomes[run.name] = outcome = await executor.do(
                        job, RunSpec(run.name, run.entry, in_flight)
                    )
                    if outcome.failure:
                        log.warning("%s failed: %s", run.name, outcome.failure)
            finally:
                admission.leave(run.expected_usd)

    def count() -> None:
        _add_up(job.tally, runs, executor.tallies)
        job.tally.counts["runs"] = Count(sum(outcome.complete for outcome in outcomes.values()), len(runs))

    # An open batch holds its ceiling of the budget, and collecting it frees what it did not cost.
    in_order = sorted(runs, key=lambda run: not run.folder.open_batches())
    async with executor.sharing(job, cap, spent):
        work = asyncio.create_task(job.gather(map(do, in_order)))
        while not work.done():
            count()
            await asyncio.wait([work], timeout=0.25)
    count()
    work.result()
    return [outcomes.get(run.name, RunOutcome(complete=not run.busy)) for run in runs]


def _width(group: list[PreparedRun], threads: int) -> int:
    """How many runs keep an endpoint busy. More would only let their cached prompts expire."""
    if any(run.entry.options.batch for run in group):
        return MOST_AT_ONCE  # They mostly wait.
    fewest = min(run.tally["tasks" if run.entry.benchmark else "stories"].total for run in group)
    return 1 + math.ceil(threads / max(1, fewest))


def _add_up(total: Tally, runs: list[PreparedRun], begun: dict[str, Tally]) -> None:
    tallies = [own if (own := begun.get(run.name)) and own.counts else run.tally for run in runs]

    def added(counts: list[Count]) -> Count:
        return Count(sum(count.done for count in counts), sum(count.total for count in counts))

    for name in "stories", "tasks":
        total.counts[name] = added([tally[name] for tally in tallies])
    total.calls = added([tally.calls for tally in tallies])
    total.unforeseen = sum(tally.unforeseen for tally in tallies)
    total.spent = sum(tally.spent for tally in tallies)
    total.maybe_billed = sum(tally.maybe_billed for tally in tallies)
    total.open_batches = sum(tally.open_batches for tally in tallies)
    total.unpriced = any(tally.unpriced for tally in tallies)
