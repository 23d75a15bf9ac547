"""`longform.callback`, as a Transformers trainer calls it. Importing this loads torch."""

import contextlib
import copy
import inspect
import os
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments
from transformers.integrations.deepspeed import is_deepspeed_zero3_enabled
from transformers.trainer_callback import CallbackHandler
from transformers.utils.logging import get_logger

from longform.errors import InputError
from longform.training.callback_runs import Checkpoints, Figures

log = get_logger("transformers.longform")
"""Unlike ours, the trainer's log is shown unless a script turns it off."""

PREFIX = "eval_longform/"
"""W&B and TensorBoard show it as `eval/longform/`."""


class LongformCallback(TrainerCallback):
    def __init__(self, checkpoints: Checkpoints) -> None:
        self._checkpoints = checkpoints

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        if is_deepspeed_zero3_enabled():  # type: ignore[no-untyped-call,unused-ignore]
            raise InputError(
                "Under ZeRO-3 one process cannot load a checkpoint by itself. Leave out longform's callback, "
                "and use `longform run` on the saved checkpoints."
            )
        if args.save_strategy == "no":
            log.warning("longform evaluates saved checkpoints, and save_strategy is 'no'.")
        # A checkpoint is saved before it is evaluated. So on resuming its figures are missing from the
        # history, and its evaluation may have been cut short.
        if state.global_step and _checkpoint(args, state).is_dir():
            self.on_save(args, state, control)

    def on_save(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        if not state.is_world_process_zero:
            return
        logs = {PREFIX + name: value for name, value in self._figures(args, state).items()}
        if state.epoch is not None:
            logs["epoch"] = state.epoch
        state.log_history.append(logs | {"step": state.global_step})
        # `Trainer.log` would also empty TRL's running means, in this process alone, and clear `should_log`.
        if handler := _calling_handler():
            handler.on_log(args, state, copy.copy(control), logs)

    def _figures(self, args: TrainingArguments, state: TrainerState) -> Figures:
        checkpoint = _checkpoint(args, state)
        try:
            with _leaving_no_trace():
                found, gaps = self._checkpoints.evaluate(checkpoint, state.global_step)
        except Exception as error:
            log.warning("longform could not evaluate %s, and training goes on. %s", checkpoint, error)
            return {"failed": 1}
        if gaps:
            log.warning("longform logs no score for %s. %s", checkpoint, " ".join(gaps))
        return found | {"failed": int(bool(gaps))}


def _checkpoint(args: TrainingArguments, state: TrainerState) -> Path:
    return Path(args.output_dir or ".", f"checkpoint-{state.global_step}")


def _calling_handler() -> CallbackHandler | None:
    """What holds the trainer's loggers. It calls a callback, and passes neither itself nor the trainer."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "call_event" and isinstance(
            it := frame.f_locals.get("self"), CallbackHandler
        ):
            return it
    return None


@contextlib.contextmanager
def _leaving_no_trace() -> Iterator[None]:
    """Put back what loading and sampling a model changes for the whole process."""
    python, numpy, threads = random.getstate(), np.random.get_state(), torch.get_num_threads()
    variables = set(os.environ)
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count())):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
        torch.set_num_threads(threads)
        for name in os.environ.keys() - variables:
            del os.environ[name]
