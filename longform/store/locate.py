"""Finding runs in the runs folder."""

import difflib
from pathlib import Path

from longform.errors import InputError
from longform.messages import ModelId
from longform.store.disk import safe_name
from longform.store.folder import RunFolder


def short_name(model: ModelId) -> str:
    """A local checkpoint goes by its folder's name, not by its whole path."""
    path = Path(model.name)
    return path.name if model.provider == "hf" and path.is_absolute() else model.name


def folder_for(runs_dir: Path, model: ModelId, run_id: str | None) -> RunFolder:
    name = short_name(model)
    return RunFolder(runs_dir / safe_name(f"{run_id}_{name}" if run_id else name))


def all_runs(runs_dir: Path) -> list[RunFolder]:
    return [RunFolder(path.parent) for path in sorted(runs_dir.glob("*/run.json"))]


def find_run(run: str | Path, runs_dir: Path) -> RunFolder:
    """A run by its name or its folder's path."""
    for path in (runs_dir / run, Path(run), runs_dir / safe_name(str(run))):
        folder = RunFolder(path)
        if folder.exists():
            return folder
    close = difflib.get_close_matches(str(run), [folder.name for folder in all_runs(runs_dir)], n=1)
    advice = f"Did you mean {close[0]}?" if close else "`longform list` shows what is stored."
    raise InputError(f"There is no run named {run} in {runs_dir}. {advice}")
