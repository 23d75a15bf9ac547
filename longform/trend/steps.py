"""A run's training step: its label, or else what its name says."""

import re
from collections.abc import Sequence

from longform.display.wording import listed
from longform.errors import InputError
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Run

# "step-3.5-flash" is a model, and "step-2k" is not step 2.
_STEP = re.compile(r"(?<![a-z])(?:checkpoint|ckpt|steps?)[-_]?(\d{1,12})(?![\da-z]|\.\d)", re.IGNORECASE)


def step_of(folder: RunFolder, run: Run) -> int | None:
    if run.step is not None:
        return run.step
    for name in folder.path.resolve().name, short_name(run.writer):
        if found := _STEP.findall(name):
            return int(found[-1])
    return None


def require_steps(folders: Sequence[RunFolder]) -> None:
    if lacking := [folder.name for folder in folders if step_of(folder, folder.run()) is None]:
        raise InputError(
            f"No step is known for {listed(lacking, 20)}. Repeat the `longform run` or `longform import` "
            "with --step N, which pays for nothing again; or leave out what is no checkpoint. "
            "A name such as checkpoint-200 or step-200 also gives a step."
        )


def without_step(name: str) -> str | None:
    """A name with * for its step, which the checkpoints of one experiment share. `None` if it has none."""
    found = list(_STEP.finditer(name))
    return f"{name[: found[-1].start(1)]}*{name[found[-1].end(1) :]}" if found else None
