"""Doing a sweep's runs on a Ray cluster. Ray places the tasks, and retries those whose worker dies.

Each run is a task, up to 32 at once, and is retried up to three times. Calls that were in flight when a
worker died count against the budget at the most that they could have cost. Keys travel as task arguments,
never in `runtime_env` or Ray's logs.
"""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError, TaskCancelledError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from longform.calls.job import Job, Tally
from longform.errors import InputError
from longform.providers.hf_weights import weight_bytes
from longform.sweep.hub import Hub, News
from longform.sweep.naming import blaming
from longform.sweep.one_run import RunOutcome, RunSpec
from longform.sweep.pipelines import pipeline_file
from longform.sweep.prepare import PreparedRun, for_worker
from longform.sweep.ray_nodes import Node, check_nodes, gpus_needed, marking
from longform.sweep.ray_worker import HUB_LOST, do_run
from longform.sweep.task import MOST_AT_ONCE

log = logging.getLogger(__name__)

RETRIES = 3
WAITING_CPUS = 0.25
"""A run that only calls endpoints mostly waits."""


@contextlib.contextmanager
def on_cluster(runs: list[PreparedRun]) -> Iterator["RayExecutor"]:
    """Check the nodes of a connected Ray cluster, and give an executor for it."""
    inputs = sorted({path for run in runs for path in _inputs(run)})
    with marking(runs[0].entry.options.runs_dir) as marker:
        nodes = check_nodes(marker, inputs)
        yield RayExecutor(marker, {run.name: _resources(run, nodes) for run in runs})


class RayExecutor:
    checkpoints_at_once = MOST_AT_ONCE

    def __init__(self, marker: Path, resources: dict[str, dict[str, Any]]) -> None:
        self.tallies: dict[str, Tally] = {}
        self._marker = marker
        self._resources = resources
        self._hub: Any = None
        self._tasks: dict[str, Any] = {}
        # A process does one run, so that neither keys nor GPU memory outlast it.
        self._task: Any = ray.remote(max_calls=1, max_retries=RETRIES)(do_run)

    @contextlib.asynccontextmanager
    async def sharing(self, job: Job, cap: float | None, spent: float) -> AsyncIterator[None]:
        beside_us = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=True)
        # Calls that wait for a place must never crowd out the one that frees it.
        hub = ray.remote(Hub).options(num_cpus=0, max_concurrency=1_000_000, scheduling_strategy=beside_us)
        self._hub = hub.remote(cap, spent)
        ended = asyncio.Event()
        watcher = asyncio.create_task(self._watch(job, ended))
        try:
            yield
        finally:
            ended.set()
            await watcher
            ray.kill(self._hub)

    async def do(self, job: Job, spec: RunSpec) -> RunOutcome:
        task = self._task.options(name=spec.name, scheduling_strategy="SPREAD", **self._resources[spec.name])
        variables = for_worker(spec.entry)
        self._tasks[spec.name] = task.remote(self._hub, spec, variables, self._marker, Path.cwd())
        try:
            outcome: RunOutcome = await self._tasks[spec.name]
        except TaskCancelledError:
            outcome = RunOutcome()
        except RayError as error:
            cause = str(error).strip().splitlines()[-1]
            outcome = RunOutcome(failure=f"Ray could not finish it ({type(error).__name__}). {cause}")
        del self._tasks[spec.name]
        with contextlib.suppress(RayError):
            await self._hub.dismiss.remote(spec.name)
        await self._exchange(job)  # If this run stopped the sweep, the next must not begin.
        return outcome

    async def _watch(self, job: Job, ended: asyncio.Event) -> None:
        while not ended.is_set():
            await self._exchange(job)
            await asyncio.sleep(0.2)

    async def _exchange(self, job: Job) -> None:
        try:
            news: News = await self._hub.news.remote(job.stopped)
        except RayError:
            job.stop("fatal", HUB_LOST)
            return
        self.tallies = news.tallies
        for level, message in news.said:
            if level >= logging.WARNING:
                job.warn_once(message)
            else:
                log.log(level, "%s", message)
        if news.stopped:
            job.stop(*news.stopped)
            # These are still queued, and would make no call. Those at work must save theirs.
            for name in self._tasks.keys() - news.working:
                ray.cancel(self._tasks[name])


def _inputs(run: PreparedRun) -> Iterator[Path]:
    options = run.entry.options
    files = (
        options.prompts,
        options.guides,
        options.data_dir,
        options.rubric,
        pipeline_file(options.pipeline),
    )
    written_to = options.runs_file and options.runs_file.parent
    for name in (*files, written_to, options.reference, *_checkpoints(run)):
        if name and Path(name).is_absolute():
            yield Path(name)


def _checkpoints(run: PreparedRun) -> list[str]:
    return list(dict.fromkeys(config.model.name for config in run.busy if config.model.provider == "hf"))


def _resources(run: PreparedRun, nodes: list[Node]) -> dict[str, Any]:
    names = _checkpoints(run)
    if not names:
        return {"num_cpus": WAITING_CPUS}
    with blaming(run.entry):
        gpus = run.entry.gpus
        if gpus is None:
            gpus = gpus_needed(sum(weight_bytes(name) or 0 for name in names), nodes)
        for node in nodes:
            if node.gpus >= gpus and not node.runs_checkpoints:
                raise InputError(
                    f"The Ray node {node.address} cannot load it. There, run: pip install torch transformers"
                )
    if gpus > max(node.gpus for node in nodes):
        log.warning("%s waits until the cluster has a node with %d GPUs.", run.name, gpus)
    elif not gpus:
        log.warning("%s gets no GPU, so it runs on a CPU.", run.name)
    return {"num_cpus": 1, "num_gpus": gpus}
