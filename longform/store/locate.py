"""Finding runs in the runs folder."""

import difflib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from longform.errors import InputError
from longform.messages import ModelId
from longform.store.disk import safe_name
from longform.store.folder import RunFolder

SHARED_GUIDES = "_guides"
"""Holds the criteria and checklists that runs share. No run's folder begins with an underscore."""
SHARED_SCORES = "_scores"
"""Holds the verdicts and budgets of `longform.score`."""
RATINGS = "_ratings"
"""Holds the rating rounds."""


def short_name(model: ModelId) -> str:
    """A model's name for display. A local checkpoint goes by its folder's name, not its whole path."""
    path = Path(model.name)
    return path.name if model.provider == "hf" and path.is_absolute() else model.name


def folder_for(runs_dir: Path, model: ModelId, run_id: str | None) -> RunFolder:
    name = short_name(model)
    return RunFolder(runs_dir / safe_name(f"{run_id}_{name}" if run_id else name))


def all_runs(runs_dir: Path) -> list[RunFolder]:
    folders = map(RunFolder, sorted({path.parent for path in runs_dir.glob("*/run*.json")}))
    return [folder for folder in folders if folder.exists()]


def runs_inside(runs_dir: Path) -> list[RunFolder]:
    """Those that may be served: a link to a run elsewhere is left out."""
    root = runs_dir.resolve()
    return [folder for folder in all_runs(runs_dir) if folder.path.resolve().is_relative_to(root)]


def is_run(run: str | Path, runs_dir: Path) -> bool:
    return any(folder.exists() for folder in _places(run, runs_dir))


def _places(run: str | Path, runs_dir: Path) -> list[RunFolder]:
    return [RunFolder(path) for path in (runs_dir / run, Path(run), runs_dir / safe_name(str(run)))]


def find_run(run: str | Path, runs_dir: Path) -> RunFolder:
    """A run by its name or its folder's path."""
    for folder in _places(run, runs_dir):
        if folder.exists():
            return folder
    close = difflib.get_close_matches(str(run), [folder.name for folder in all_runs(runs_dir)], n=1)
    advice = f"Did you mean {close[0]}?" if close else "`longform list` shows what is stored."
    raise InputError(f"There is no run named {run} in {runs_dir}. {advice}")


def find_runs(runs: Iterable[str | Path], runs_dir: Path) -> list[RunFolder]:
    """A folder of runs stands for them all, and a run given twice counts once.

    Different runs of one name go by their paths.
    """
    found = []
    for run in runs:
        one_run = RunFolder(runs_dir / run).exists() or RunFolder(Path(run)).exists()
        if not one_run and Path(run).name in (SHARED_GUIDES, SHARED_SCORES, RATINGS):
            continue  # `runs/*/` lists it, though it is no run.
        found += ([] if one_run else all_runs(Path(run))) or [find_run(run, runs_dir)]
    folders = list({folder.path.resolve(): folder for folder in found}.values())
    if not folders:
        raise InputError("Name at least one run.")
    names = Counter(folder.name for folder in folders)
    for folder in folders:
        if names[folder.name] > 1:
            folder.name = folder.path.as_posix()
    return folders
