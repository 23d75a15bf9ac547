"""What the workers of a cluster share: the budget, the limiters, the counts, and stopping.

It runs as a Ray actor, and knows nothing of Ray. A worker holds places and reservations on a lease, which it
renews by reporting. When it dies, its places are freed and its reservations count as spent, since the
provider may well bill the calls that were in flight.
"""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass, field

from longform.calls.budget import LocalBudget
from longform.calls.job import StopKind, Tally
from longform.calls.limiter import AdaptiveLimiter, CallOutcome

Stop = tuple[StopKind, str] | None
LogLines = list[tuple[int, str]]
"""Log messages with their levels."""

LEASE_SECONDS = 30.0


@dataclass
class _WorkerState:
    run: str = ""
    heard: float = field(default_factory=time.monotonic)
    replaced: bool = False
    tally: Tally = field(default_factory=Tally)
    places: list[tuple[str, int]] = field(default_factory=list)
    reserved: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class News:
    stopped: Stop
    tallies: dict[str, Tally]
    said: LogLines
    working: set[str]
    """The runs that have a live worker."""


class Hub:
    def __init__(self, cap: float | None, spent: float, lease: float = LEASE_SECONDS) -> None:
        self._budget = LocalBudget(cap or 0.0, spent)
        self._lease = lease
        self._limiters: dict[str, AdaptiveLimiter] = {}
        self._workers: dict[str, _WorkerState] = defaultdict(_WorkerState)
        self._stopped: Stop = None
        self._said: LogLines = []

    # For workers. Each try at a run has its own `worker` id.

    async def join(self, worker: str, run: str) -> Stop:
        if await self.dismiss(run):
            self._said.append((logging.WARNING, f"The worker of {run} was lost, and another has taken over."))
        self._workers[worker].run = run
        return self._stopped

    async def report(self, worker: str, tally: Tally, said: LogLines, stopped: Stop) -> Stop:
        self._workers[worker].heard = time.monotonic()
        self._workers[worker].tally = tally
        self._said += said
        self._stopped = self._stopped or stopped
        return self._stopped

    async def acquire(self, worker: str, name: str, most: int) -> tuple[int, Stop]:
        ticket = await self._limiters.setdefault(name, AdaptiveLimiter(most)).acquire()
        self._workers[worker].places.append((name, ticket))
        return ticket, self._stopped

    async def release(self, worker: str, name: str, ticket: int, outcome: CallOutcome, stopped: Stop) -> bool:
        self._stopped = self._stopped or stopped  # Before the place is given to another call.
        if (name, ticket) in (places := self._workers[worker].places):
            places.remove((name, ticket))
            return await self._limiters[name].release(ticket, outcome)
        return False

    async def reserve(self, worker: str, most: float) -> bool:
        granted = await self._budget.reserve(most)
        if granted:
            self._workers[worker].reserved.append(most)
        return granted

    async def settle(self, worker: str, most: float, cost: float) -> None:
        if most in (reserved := self._workers[worker].reserved):
            reserved.remove(most)
            await self._budget.settle(most, cost)
        else:
            await self._budget.settle(0.0, cost - most)  # It was given up for dead, and charged in full.

    async def left(self, worker: str) -> float:
        return await self._budget.left()

    # For the driver.

    async def dismiss(self, run: str) -> bool:
        """Take back what a run's workers hold. Returns whether it had any."""
        workers = [worker for worker in self._workers.values() if worker.run == run]
        for worker in workers:
            worker.replaced = True
            await self._reclaim(worker)
        return bool(workers)

    async def news(self, stopped: Stop) -> News:
        self._stopped = self._stopped or stopped
        working = set()
        tallies: dict[str, Tally] = {}
        for worker in list(self._workers.values()):
            if worker.replaced or time.monotonic() - worker.heard > self._lease:
                await self._reclaim(worker)
            else:
                working.add(worker.run)
            tallies[worker.run] = _after(tallies.get(worker.run, Tally()), worker.tally)
        said, self._said = self._said, []
        return News(self._stopped, tallies, said, working)

    async def _reclaim(self, worker: _WorkerState) -> None:
        while worker.places:
            name, ticket = worker.places.pop()
            await self._limiters[name].release(ticket, "other")
        while worker.reserved:
            most = worker.reserved.pop()
            await self._budget.settle(most, most)


def _after(earlier: Tally, later: Tally) -> Tally:
    """A run's counts over two tries."""
    if not later.counts:
        return earlier
    total = Tally(
        later.counts, spent=earlier.spent + later.spent, unpriced=earlier.unpriced or later.unpriced
    )
    total.maybe_billed = earlier.maybe_billed + later.maybe_billed
    total.open_batches = later.open_batches
    total.calls.done = earlier.calls.done + later.calls.done
    total.calls.total = earlier.calls.done + later.calls.total
    return total
