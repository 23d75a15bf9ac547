"""The files of a sweep's pipelines in Python, which all run in one interpreter."""

import sys
from collections.abc import Sequence
from pathlib import Path

from longform.errors import InputError
from longform.writing.functions.load import split_spec


def pipeline_file(pipeline: str) -> str:
    """`FILE.py:FUNCTION` without its function; any other pipeline as it is."""
    return (split_spec(pipeline) or [pipeline])[0]


def check_modules_apart(pipelines: Sequence[str]) -> None:
    """Once they are loaded, refuse pipelines of which one would run another's module of the same name."""
    folders = {Path(pipeline_file(one)).resolve().parent for one in pipelines if split_spec(one)}
    if len(folders) < 2:
        return
    for name, module in list(sys.modules.items()):
        loaded = Path(getattr(module, "__file__", None) or "")
        files = [one / file for one in sorted(folders) for file in (f"{name}.py", f"{name}/__init__.py")]
        if loaded in files and (others := [file for file in files if file != loaded and file.is_file()]):
            raise InputError(
                f"{loaded} and {others[0]} would both be imported as {name}, so one pipeline would run the "
                "other's code. Rename one, or use two sweeps and rank their runs with `longform report`."
            )
