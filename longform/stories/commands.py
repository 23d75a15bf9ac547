"""`run` and `judge` from start to end, for the command line, sweeps and Python alike."""

from collections.abc import Callable
from dataclasses import dataclass

from longform.calls.job import Job, Unanswered
from longform.options import JudgeOptions, RunOptions
from longform.store.folder import RunFolder
from longform.store.locate import folder_for
from longform.stories.plan import Plan
from longform.stories.planning import plan_judging, plan_run, writer_config
from longform.stories.task import carry_out


@dataclass(frozen=True)
class Task:
    """A run's folder, and how to plan the work on it."""

    folder: RunFolder
    plan: Callable[[], Plan]
    before: Callable[[], None] = lambda: None
    """Called under the folder's lock, before the plan is made."""
    after: Callable[[Plan], None] = lambda plan: None
    """Called under the lock however the work ended."""


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    complete: bool


def run_task(options: RunOptions) -> Task:
    """Without EQ-Bench's files. `formats.eqbench.run_task` takes any options."""
    if options.data_dir or options.runs_file:
        raise ValueError("--data-dir and --runs-file need formats.eqbench.run_task")
    writer = writer_config(options, batched=options.batch == "all")
    folder = folder_for(options.runs_dir, writer.model, options.run_id)
    return Task(folder, lambda: plan_run(folder, writer, options))


def judge_task(folder: RunFolder, options: JudgeOptions) -> Task:
    return Task(folder, lambda: plan_judging(folder, options))


async def perform(job: Job, task: Task) -> Outcome:
    """The plan is made under the lock, since another process may just have done the work."""
    if not task.folder.path.exists():
        task.plan()  # Bad input should leave no folder behind.
    try:
        async with task.folder.lock(job.check):
            task.before()
            plan = task.plan()
            try:
                return Outcome(plan, await carry_out(job, plan))
            finally:
                task.after(plan)
    except Unanswered:  # Stopped while waiting for the lock or for a batch.
        return Outcome(task.plan(), complete=False)
