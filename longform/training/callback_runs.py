"""Evaluating one experiment's checkpoints: what their runs are called, their one budget, and the figures.

Resuming finishes the last evaluation and pays for nothing twice. Other weights under an old step get a new
run, ID.2_checkpoint-STEP. Without a `run_id`, ID comes from the trainer's `output_dir`.
"""

import contextlib
import itertools
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from longform.calls.caller import Caller
from longform.calls.job import Job
from longform.calls.spend import Spend, spend
from longform.errors import InputError, LongformError
from longform.hashing import digest
from longform.messages import ModelId
from longform.options import RunOptions, options_with_environment
from longform.providers import routing
from longform.runs import run_task
from longform.slop_lists import using
from longform.store.folder import RunFolder
from longform.store.locate import all_runs, folder_for
from longform.stories.judged import ENOUGH_SCORED
from longform.stories.notes import NO_SIGNAL
from longform.stories.result import RunResult
from longform.writing.functions.load import Write

TAG = "experiment"
NOT_FOR_CHECKPOINTS = (
    "test_model",
    "test_url",
    "step",
    "against",
    "skip_generation",
    "redo_judging",
    "runs_file",
)
Figures = dict[str, float]


class Checkpoints:
    """`run` is `longform.run`, and `given` its keywords. They are checked now, before any training."""

    def __init__(self, run: Callable[..., RunResult], given: Mapping[str, Any]) -> None:
        if wrong := [name for name in NOT_FOR_CHECKPOINTS if name in given]:
            raise InputError(f"The callback runs each checkpoint itself, so it takes no {wrong[0]}.")
        plain = {**given, "test_model": "checkpoint"}
        write = plain.pop("pipeline") if callable(plain.get("pipeline")) else None
        self._options = options_with_environment(RunOptions, plain)
        self._runs_dir = self._options.runs_dir.absolute()
        self._run = run
        self._given = dict(given)
        _check(self._options, write)

    def evaluate(self, checkpoint: Path, step: int) -> tuple[Figures, list[str]]:
        """A checkpoint's figures, and why any are left out."""
        experiment, model = self._experiment(checkpoint.parent), f"hf:{checkpoint.absolute()}"
        run_id, folder = self._place(experiment, routing.identify(model, None))
        others, cap = self._spent(experiment, but=folder), self._options.budget
        result = self._run(
            model,
            **self._given
            | {
                "runs_dir": self._runs_dir,
                "run_id": run_id,
                "step": step,
                "tag": (*self._options.tag, f"{TAG}={experiment}"),
                "budget": None if cap is None else max(cap - others.at_most, 0.0),
            },
        )
        found, gaps = figures(result)
        if result.cost_usd is not None and others.total is not None:
            found["total_cost_usd"] = others.total + result.cost_usd
        if gaps and cap is not None and others.at_most:
            gaps.append(
                f"Other checkpoints have used ${others.at_most:,.2f} of the ${cap:,.2f} for them all."
            )
        return found, gaps

    def _experiment(self, output_dir: Path) -> str:
        folder = output_dir.resolve()
        return self._options.run_id or f"{folder.name}-{digest(str(folder))[:6]}".strip()

    def _place(self, experiment: str, model: ModelId) -> tuple[str, RunFolder]:
        """Training that is repeated saves other weights under an old name. They get a run of their own."""
        for number in itertools.count(1):
            run_id = experiment if number == 1 else f"{experiment}.{number}"
            folder = folder_for(self._runs_dir, model, run_id)
            run = folder.run() if folder.exists() else None
            if run is None or (run.writer.identity, run.tags.get(TAG)) == (model.identity, experiment):
                break
        return run_id, folder

    def _spent(self, experiment: str, but: RunFolder) -> Spend:
        ours = []
        for folder in all_runs(self._runs_dir):
            # Someone else's run may be damaged, or of a newer format.
            with contextlib.suppress(LongformError):
                if folder.path != but.path and folder.run().tags.get(TAG) == experiment:
                    ours.append(folder)
        return spend(attempt for folder in ours for attempt in folder.billable())


def _check(options: RunOptions, write: Write | None) -> None:
    """Plan a new run, which calls and stores nothing. There is no checkpoint yet, so a server stands in."""
    options = options.model_copy(update={"test_url": "http://localhost/v1", "run_id": uuid.uuid4().hex})
    with using(options.slop_lists):
        configs = run_task(options, write=write).plan()
    for config in configs:
        if config.role == "judge" or config.model.provider != "endpoint":
            Caller(Job(), config, options).check()


def figures(result: RunResult) -> tuple[Figures, list[str]]:
    """What can stand on a curve beside other checkpoints' figures, and why the rest cannot.

    The stories that fail are often the worst, and an unfinished story has only its best chapters. So a figure
    that rests on too few is left out.
    """
    stories, fall, coverage = result.stories, result.degradation, result.defect_coverage
    found: dict[str, float | None] = {
        "scored": stories.scored,
        "total": stories.total,
        "cost_usd": result.cost_usd,
    }
    gaps = []
    if result.no_signal:
        gaps.append(NO_SIGNAL)
    elif stories.scored < ENOUGH_SCORED * stories.total:
        gaps += [f"Only {stories.scored} of {stories.total} stories are scored.", *result.notes[:1]]
        gaps += [failure.example for failure in result.failures[:1]]
    else:
        for name, value, interval in (
            ("score", result.score, result.ci),
            ("fall", fall.first_to_last, fall.first_to_last_ci),
        ):
            low, high = interval or (None, None)
            found |= {name: value, f"{name}_low": low, f"{name}_high": high}
    if coverage.chapters and result.writing.stories >= ENOUGH_SCORED * stories.total:
        found |= {
            "slop": result.slop.score,
            "words": result.length.mean_words,
            "defects": coverage.serious / coverage.chapters,
        }
        for kind, count in result.defects.items():
            found[f"defects_{kind}"] = None if count is None else count / coverage.checked[kind]
    return {name: value for name, value in found.items() if value is not None}, gaps
