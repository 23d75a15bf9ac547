"""The functions that `import longform` offers. They block, print nothing, and leave signals alone."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from longform.api_options import JudgeKeywords, RunKeywords
from longform.calls.job import Job
from longform.environment import Options, options_with_environment
from longform.errors import InputError, LongformError
from longform.formats.eqbench import run_task
from longform.judging.instructions import BENCHMARKS
from longform.options import JudgeOptions, RunOptions
from longform.results import comparison
from longform.results import rows as tidy
from longform.results.comparison_models import Comparison
from longform.results.judged import load_judged
from longform.results.models import RunResult
from longform.results.summary import summarise
from longform.store.folder import RunFolder
from longform.store.locate import find_run, find_runs
from longform.work.blocking import wait_for
from longform.work.commands import Task, judge_task, perform

__all__ = [
    "Comparison",
    "InputError",
    "LongformError",
    "RunResult",
    "compare",
    "judge",
    "load",
    "rows",
    "run",
]

# Without a handler, Python would print our warnings for a program that has not set up logging.
logging.getLogger("longform").addHandler(logging.NullHandler())


def run(test_model: str, **options: Unpack[RunKeywords]) -> RunResult:
    """Write and judge stories, as `longform run` does. The same call resumes.

    Keywords are the command's options with underscores. Work that is missing, through failed calls or the
    budget, shows in the result's `stories`, `failures` and `notes`. Raises `InputError` for a wrong option
    or file, and `LongformError` when a model cannot be used at all.
    """
    return _perform(run_task(_options(RunOptions, {"test_model": test_model, **options})))


def judge(run: str | Path, **options: Unpack[JudgeKeywords]) -> RunResult:
    """Judge a stored run again or fill its gaps, as `longform judge` does. It ends as `run` does."""
    checked = _options(JudgeOptions, options)
    return _perform(judge_task(_stories(run, checked.runs_dir), checked))


def load(run: str | Path, *, judging: str | None = None, runs_dir: str | Path = "runs") -> RunResult:
    """A stored run's result, by the run's name or folder. `judging` defaults to the newest complete one."""
    return summarise(load_judged(_stories(run, runs_dir), judging))


def compare(
    a: str | Path,
    b: str | Path,
    *,
    judging: str | tuple[str, str] | None = None,
    runs_dir: str | Path = "runs",
) -> Comparison:
    """Whether two stored runs really differ. Two judgings are A's and B's, and A and B may be one run."""
    judgings = [judging] if isinstance(judging, str) else judging or ()
    return comparison.compare(_folders([a, b], runs_dir), judgings)


def rows(
    *runs: str | Path, judging: str | None = None, runs_dir: str | Path = "runs"
) -> list[dict[str, Any]]:
    """A row for each story, chapter and criterion of stored runs, ready for `pandas.DataFrame`."""
    return list(tidy.rows(find_runs(runs, Path(runs_dir)), judging))


def _stories(run: str | Path, runs_dir: str | Path) -> RunFolder:
    """A `RunResult` would put a benchmark's score on another scale than its own."""
    folder = find_run(run, Path(runs_dir))
    if folder.run().kind in BENCHMARKS:
        raise InputError(f"{folder.name} is a benchmark run. Use `longform report` or `longform judge`.")
    return folder


def _folders(runs: Sequence[str | Path], runs_dir: str | Path) -> list[RunFolder]:
    return [find_run(run, Path(runs_dir)) for run in runs]


def _options(model: type[Options], given: Mapping[str, object]) -> Options:
    plain = {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value for key, value in given.items()
    }
    return options_with_environment(model, plain)


def _perform(task: Task) -> RunResult:
    job = Job()
    outcome = wait_for(job, lambda: perform(job, task))
    begun = outcome.plan.judging in task.folder.judgings()
    if job.stopped and (job.stopped[0] == "fatal" or not begun):
        raise LongformError(job.stopped[1])
    result = summarise(load_judged(task.folder, outcome.plan.judging.name))
    if job.stopped and not outcome.complete:
        return result.model_copy(update={"notes": [job.stopped[1], *result.notes]})
    return result
