"""The functions that `import longform` offers. They block, print nothing, and leave signals alone."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from longform.calls.job import Job
from longform.calls.own_loop import wait_for
from longform.errors import InputError, LongformError, options_as_keys
from longform.options import (
    CallKeywords,
    JudgeOptions,
    MethodName,
    RunOptions,
    options_with_environment,
)
from longform.runs import run_task
from longform.slop_lists import using
from longform.store.folder import RunFolder
from longform.store.locate import find_run, find_runs
from longform.stories import comparison
from longform.stories.comparison_result import Comparison
from longform.stories.judged import load_judged, load_made
from longform.stories.result import RunResult
from longform.stories.rows import rows as tidy_rows
from longform.stories.summary import summarise
from longform.stories.task import JudgeTask
from longform.training.callback_runs import Checkpoints
from longform.training.reward import reward
from longform.training.score import ascore, score
from longform.training.score_task import TextScore
from longform.writing.functions.open_story import OpenStory

if TYPE_CHECKING:
    from transformers import TrainerCallback

__all__ = [
    "Comparison",
    "InputError",
    "LongformError",
    "OpenStory",
    "RunResult",
    "TextScore",
    "ascore",
    "callback",
    "compare",
    "judge",
    "load",
    "reward",
    "rows",
    "run",
    "score",
]


class _JudgingKeywords(CallKeywords, total=False):
    method: MethodName | None
    reference: str | Path | None
    guides: str | Path | None
    skip_chapter_judging: bool
    skip_final_judging: bool
    batch: Literal["judge", "all"] | None
    slop_lists: str | Path | None


class JudgeKeywords(_JudgingKeywords, total=False):
    redo_judging: bool


class CallbackKeywords(_JudgingKeywords, total=False):
    test_price: str | None
    run_id: str | None
    reasoning_effort: str | None
    extra: dict[str, Any]
    prompts: str | Path | None
    limit: int | None
    iterations: int
    pipeline: str | Path | Callable[[OpenStory], Awaitable[object]]
    role: str | Sequence[str] | Mapping[str, str]
    role_price: str | Sequence[str] | Mapping[str, str]
    max_calls: int | None
    allow_changed_pipeline: bool
    chapters: int | None
    chapter_words: int | None
    language: str | None
    max_tokens: int
    context_tokens: int | None
    temperature: float
    min_p: float
    top_p: float | None
    top_k: int | None
    repetition_penalty: float | None
    no_repeat_ngram_size: int | None
    seed: int | None
    tag: str | Sequence[str] | Mapping[str, str]
    data_dir: str | Path | None
    save_interval: int | None


class RunKeywords(CallbackKeywords, JudgeKeywords, total=False):
    test_url: str | None
    against: str | Path | None
    skip_generation: bool
    step: int | None
    runs_file: str | Path | None


# Without a handler, Python would print our warnings for a program that has not set up logging.
logging.getLogger("longform").addHandler(logging.NullHandler())


@options_as_keys()
def run(test_model: str, **options: Unpack[RunKeywords]) -> RunResult:
    """Write and judge stories, as `longform run` does. The same call resumes.

    Keywords are the command's options with underscores, and `pipeline` may be an async function of an
    `OpenStory`. Work that is missing, through failed calls or the budget, shows in the result's `stories`,
    `failures` and `notes`. Raises `InputError` for a wrong option or file, and `LongformError` when a model
    cannot be used at all.
    """
    given: dict[str, Any] = {"test_model": test_model, **options}
    write = given.pop("pipeline") if callable(given.get("pipeline")) else None
    checked = options_with_environment(RunOptions, given)
    with using(checked.slop_lists):
        return _perform(run_task(checked, write=write))


@options_as_keys()
def judge(run: str | Path, **options: Unpack[JudgeKeywords]) -> RunResult:
    """Judge a stored run again or fill its gaps, as `longform judge` does. It ends as `run` does."""
    checked = options_with_environment(JudgeOptions, options)
    with using(checked.slop_lists):
        return _perform(JudgeTask([_stories(run, checked.runs_dir)], checked))


@options_as_keys()
def load(
    run: str | Path,
    *,
    judging: str | None = None,
    runs_dir: str | Path = "runs",
    slop_lists: str | Path | None = None,
) -> RunResult:
    """A stored run's result, by the run's name or folder. `judging` has the default of `report`."""
    with using(slop_lists):
        return summarise(load_judged(_stories(run, runs_dir), judging))


@options_as_keys()
def compare(
    a: str | Path,
    b: str | Path,
    *,
    judging: str | tuple[str, str] | None = None,
    runs_dir: str | Path = "runs",
    slop_lists: str | Path | None = None,
) -> Comparison:
    """Whether two stored runs really differ. Two judgings are A's and B's, and A and B may be one run."""
    judgings = [judging] if isinstance(judging, str) else judging or ()
    with using(slop_lists):
        return comparison.compare(_folders([a, b], runs_dir), judgings)


@options_as_keys()
def rows(
    *runs: str | Path,
    judging: str | None = None,
    runs_dir: str | Path = "runs",
    slop_lists: str | Path | None = None,
) -> list[dict[str, Any]]:
    """A row for each story, chapter and criterion of stored runs, ready for `pandas.DataFrame`."""
    with using(slop_lists):
        return list(tidy_rows(find_runs(runs, Path(runs_dir)), judging))


@options_as_keys()
def callback(**options: Unpack[CallbackKeywords]) -> "TrainerCallback":
    """A callback for a Transformers or TRL trainer, which calls `run` on each saved checkpoint.

    The figures go to the trainer's loggers. `budget` is for all the checkpoints together. A wrong option or
    a missing key raises `InputError` now; an evaluation that fails later does not stop the training.
    """
    checkpoints = Checkpoints(run, options)
    try:
        from longform.training.callback import LongformCallback
    except ImportError as error:
        raise InputError(
            f"The callback needs torch and transformers, from the hf extra ({error})."
        ) from error
    return LongformCallback(checkpoints)


def _stories(run: str | Path, runs_dir: str | Path) -> RunFolder:
    """Find a run of stories. A `RunResult` would put a benchmark's score on the wrong scale."""
    folder = find_run(run, Path(runs_dir))
    if folder.run().is_benchmark:
        raise InputError(f"{folder.name} is a benchmark run. Use `longform report` or `longform judge`.")
    return folder


def _folders(runs: Sequence[str | Path], runs_dir: str | Path) -> list[RunFolder]:
    return [find_run(run, Path(runs_dir)) for run in runs]


def _perform(task: JudgeTask) -> RunResult:
    job, folder = Job(), task.folders[0]
    complete = wait_for(job, lambda: task.perform(job))
    judging = task.plans[0].judging
    if job.stopped and (job.stopped[0] == "fatal" or judging not in folder.judgings()):
        raise LongformError(job.stopped[1])
    result = summarise(load_made(folder, judging.name))
    if job.stopped and not complete:
        return result.model_copy(update={"notes": [job.stopped[1], *result.notes]})
    return result
