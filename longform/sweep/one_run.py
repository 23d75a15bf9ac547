"""One run inside a sweep. It has its own counts and can fail alone; the rest it shares."""

import asyncio
from dataclasses import dataclass

from longform.calls.config import ModelConfig
from longform.calls.job import Job, StopKind
from longform.calls.limiter import Limiter
from longform.errors import InputError, LongformError
from longform.store.records import Role
from longform.sweep.file import SweepEntry


@dataclass(frozen=True)
class RunSpec:
    """All that is needed to do a run, on any machine."""

    name: str
    entry: SweepEntry
    in_flight: dict[str, int]
    """By role: the calls that the whole sweep may have in flight at this run's endpoint."""


@dataclass(frozen=True)
class RunOutcome:
    complete: bool = False
    judging: str | None = None
    failure: str | None = None
    """Why this run, and no other, could not go on."""


class RunJob(Job):
    def __init__(self, sweep: Job, spec: RunSpec) -> None:
        super().__init__()
        self.budget = sweep.budget
        self._sweep = sweep
        self._spec = spec
        self._failure: str | None = None

    def limiter(self, config: ModelConfig, address: str, most: int) -> Limiter:
        return self._sweep.limiter(
            config, address, most if config.in_process else self._spec.in_flight[config.role]
        )

    def server_limiter(self, address: str) -> Limiter:
        return self._sweep.server_limiter(address)

    def warn_once(self, message: str, topic: str | None = None) -> None:
        name = self._spec.name
        self._sweep.warn_once(f"{name}: {message}", f"{name} {topic}" if topic else message)

    def stop(self, kind: StopKind, message: str, role: Role | None = None) -> None:
        """Stop this run for a writer's failure, and all runs for the judge's, the budget's or the disk's."""
        super().stop(kind, message)
        if role == "writer":
            self._failure = self._failure or message
        else:
            self._sweep.stop(kind, message)

    def judge_unreadable(self, message: str) -> None:
        """Stop the whole sweep, since every other run would pay to find the same."""
        self.stop("fatal", f"{message} Its replies are stored in {self._spec.name}.", "judge")

    def raised(self, error: Exception) -> None:
        """A setting that proves wrong on the way, such as too small a window, is this run's own."""
        self.stop("fatal", str(error), "writer" if isinstance(error, InputError) else None)

    def check(self) -> None:
        if self._sweep.stopped:
            super().stop(*self._sweep.stopped)
        super().check()

    async def sleep(self, seconds: float) -> None:
        """Wait, unless this run or the sweep stops meanwhile."""
        naps = [asyncio.create_task(Job.sleep(job, seconds)) for job in (self, self._sweep)]
        try:
            await asyncio.wait(naps, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for nap in naps:
                nap.cancel()
            await asyncio.gather(*naps, return_exceptions=True)
        self.check()

    async def do(self) -> RunOutcome:
        """Do the run. A fault of its own is never raised, since other runs have calls in flight."""
        complete, judging = False, None
        try:
            task = self._spec.entry.task()
            complete, judging = await task.perform(self), task.plans[0].judging.name
        except (LongformError, OSError) as error:
            self._failure = self._failure or str(error)
        failure = self._failure
        # The sweep's own cause for stopping is said once, at the end.
        return RunOutcome(complete, judging, None if self._sweep.stopped == ("fatal", failure) else failure)
