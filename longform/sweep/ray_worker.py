"""A run as a Ray task: the same work as here, with the budget and limiters asked of the hub."""

import asyncio
import contextlib
import logging
import os
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ray.exceptions import RayError

from longform.calls.job import Job
from longform.calls.limiter import CallOutcome
from longform.calls.question import Unanswered
from longform.errors import options_as_keys
from longform.story import Failure
from longform.sweep.hub import LogLines, Stop
from longform.sweep.one_run import RunJob, RunOutcome, RunSpec
from longform.sweep.prepare import CERTIFICATES
from longform.sweep.ray_nodes import NOT_SHARED, appears

REPORT_EVERY = 0.5
HUB_LOST = "The cluster lost the process that keeps the sweep's budget and limits."


def do_run(
    hub: Any, spec: RunSpec, variables: Mapping[str, str | None], marker: Path, cwd: Path
) -> RunOutcome:
    """Do one run on a node. Keys come as an argument, because Ray stores and shows a `runtime_env`.

    The process ends with the run, so its variables and folder are not put back.
    """
    if not appears(marker):  # The node joined after the check at the start.
        return RunOutcome(failure=f"Its node {NOT_SHARED.format(marker.parent)}")
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        elif name not in CERTIFICATES or Path(value).exists():  # Else the node's own must do.
            os.environ[name] = value
    with contextlib.suppress(OSError):
        os.chdir(cwd)  # Where the command found what the sweep does not name, such as EQ-Bench's data folder.
    with options_as_keys():
        return asyncio.run(_RemoteSweep(hub, spec).work())


class _RemoteSweep(logging.Handler):
    """Stands in for the whole sweep, and passes this process's log on to the driver."""

    def __init__(self, hub: Any, spec: RunSpec) -> None:
        super().__init__()
        self.id = uuid.uuid4().hex
        self.hub = hub
        self.sweep = Job()
        self.sweep.make_limiter = partial(_RemoteLimiter, self)
        cap = spec.entry.options.budget
        self.sweep.budget = None if cap is None else _RemoteBudget(self, cap)
        self._spec = spec
        self._said: LogLines = []

    def emit(self, record: logging.LogRecord) -> None:
        self._said.append((record.levelno, record.getMessage()))

    async def work(self) -> RunOutcome:
        logger = logging.getLogger("longform")
        logger.handlers, logger.propagate = [self], False
        logger.setLevel(logging.DEBUG)
        self.heed(await self.ask(self.hub.join, self._spec.name))
        if self.sweep.stopped:
            return RunOutcome()
        job = RunJob(self.sweep, self._spec)
        work = asyncio.create_task(job.do())
        done = False
        while not done:
            done = bool((await asyncio.wait([work], timeout=REPORT_EVERY))[0])
            said, self._said = self._said, []
            self.heed(await self.ask(self.hub.report, job.tally, said, self.sweep.stopped))
        return work.result()

    async def ask(self, method: Any, *arguments: object) -> Any:
        """Call the hub. If it is lost no new call may start, but those in flight are still saved."""
        try:
            return await method.remote(self.id, *arguments)
        except RayError:
            self.sweep.stop("fatal", HUB_LOST)
            return None

    async def need(self, method: Any, *arguments: object) -> Any:
        if (answer := await self.ask(method, *arguments)) is None:
            raise Unanswered(Failure("stopped", HUB_LOST))
        return answer

    def heed(self, stopped: Stop) -> None:
        if stopped:
            self.sweep.stop(*stopped)


@dataclass
class _RemoteLimiter:
    remote: _RemoteSweep
    name: str
    most: int

    async def acquire(self) -> int:
        ticket, stopped = await self.remote.need(self.remote.hub.acquire, self.name, self.most)
        self.remote.heed(stopped)
        return int(ticket)

    async def release(self, ticket: int, outcome: CallOutcome) -> bool:
        stopped = self.remote.sweep.stopped
        return bool(await self.remote.ask(self.remote.hub.release, self.name, ticket, outcome, stopped))


@dataclass
class _RemoteBudget:
    remote: _RemoteSweep
    cap: float

    async def reserve(self, most: float) -> bool:
        return bool(await self.remote.need(self.remote.hub.reserve, most))

    async def settle(self, most: float, cost: float) -> None:
        await self.remote.ask(self.remote.hub.settle, most, cost)

    async def left(self) -> float:
        return float(await self.remote.ask(self.remote.hub.left) or 0.0)
