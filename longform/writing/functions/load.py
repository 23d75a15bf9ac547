"""From `--pipeline FILE.py:FUNCTION`, a bundled name or a function itself, to a pipeline that can be run."""

import importlib
import inspect
import pkgutil
import re
import sys
import traceback
import types
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from longform.bundled_files import PIPELINES, bundled_functions
from longform.errors import InputError
from longform.hashing import digest
from longform.templates import suggest
from longform.writing.functions.code import Code, innermost
from longform.writing.functions.usage import StoryUsage, story_usage

Write = Callable[[Any], Awaitable[object]]

USUAL_FUNCTION = "write"
LONGEST_ERROR = 500
_SPEC = re.compile(r"(.+\.py)(?::+(.*))?", re.IGNORECASE)
_folders: set[Path] = set()
"""Those that this process has loaded pipelines from."""


@dataclass(frozen=True)
class PipelineFunction:
    name: str
    write: Write
    code: Code
    usage: StoryUsage

    def default(self, constant: str) -> int | None:
        """A size that the function's file sets for itself, such as `CHAPTERS = 50`."""
        value = getattr(innermost(self.write), "__globals__", {}).get(constant)
        return value if type(value) is int and value > 0 else None


def split_spec(spec: str) -> tuple[str, str] | None:
    """The file and the function in `FILE.py:FUNCTION`, or `None` if it is not of that form."""
    found = _SPEC.fullmatch(spec.strip())
    return (found[1], found[2] or USUAL_FUNCTION) if found else None


def names_function(spec: str) -> bool:
    return bool(split_spec(spec)) or _bundled_name(spec) in bundled_functions()


def _bundled_name(spec: str) -> str:
    return spec.strip().lower().replace("_", "-")


def load_function(spec: str | Write) -> PipelineFunction | None:
    """The function that `spec` names, or `None` if it names turns in TOML. This runs the function's file."""
    if not isinstance(spec, str):
        return _checked(spec, _name_of(spec))
    if bundled := bundled_functions().get(name := _bundled_name(spec)):
        return _checked(_import(bundled).write, name)
    if not (parts := split_spec(spec)):
        return None
    path, name = Path(parts[0]).expanduser(), parts[1]
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    module = _import(path.resolve())
    if not callable(function := getattr(module, name, None)):
        others = [key for key, value in vars(module).items() if inspect.iscoroutinefunction(value)]
        advice = suggest(name, others) if others else f"Add `async def {name}(story):` to it."
        raise InputError(f"{path} has no function named {name!r}. {advice}")
    return _checked(function, f"{path.stem}:{name}")


def last_line(error: BaseException) -> str:
    """A traceback's last line, and where the user's own code was at the time."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, SyntaxError):
        return f"SyntaxError: {error.msg} ({Path(error.filename or '').name}, line {error.lineno})"
    said = " ".join("".join(traceback.format_exception_only(error)).split())[:LONGEST_ERROR]
    frames = [one for one in traceback.extract_tb(error.__traceback__) if Code.is_users(one.filename)]
    return f"{said} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else said


def _import(path: Path) -> types.ModuleType:
    """Run a file as Python would run a script, except that it is not `__main__`."""
    module = types.ModuleType(f"pipeline_{digest(str(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if path.parent != PIPELINES:
        _import_from(path.parent)
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path.name} could not be loaded. {last_line(error)}") from error
    return module


def _import_from(folder: Path) -> None:
    """Let a file import its own neighbours, rather than an earlier pipeline's of the same names."""
    neighbours = {one.name for one in pkgutil.iter_modules([str(folder)])}
    for name in [name for name in list(sys.modules) if name.partition(".")[0] in neighbours]:
        file = Path(getattr(sys.modules[name], "__file__", None) or "")
        homes = file.parents[name.count(".") + (file.stem == "__init__") :]
        if homes and homes[0] in _folders - {folder}:
            del sys.modules[name]
    _folders.add(folder)
    sys.path[:] = [str(folder), *(one for one in sys.path if one != str(folder))]
    importlib.invalidate_caches()


def _name_of(function: Write) -> str:
    inner = innermost(function)
    file = Path(getattr(inner, "__globals__", {}).get("__file__") or "")
    name = getattr(inner, "__name__", "function")
    return f"{file.stem}.{name}" if file.stem else name


def _checked(function: Write, name: str) -> PipelineFunction:
    inner = innermost(function)
    # A lambda may hand back a coroutine.
    is_async = inspect.iscoroutinefunction(inner) or inspect.iscoroutinefunction(function)
    if not (is_async or getattr(inner, "__name__", "") == "<lambda>"):
        raise InputError(f"The pipeline {name} must be an async function: `async def write(story):`.")
    try:
        argument = next(iter(inspect.signature(function).bind("story").arguments))
    except TypeError:
        raise InputError(f"The pipeline {name} must take one argument, the story.") from None
    code = Code(function)
    usage = story_usage(code.trees, argument)
    return PipelineFunction(
        name, function, code, usage if code.is_all_read else StoryUsage(usage.asks or None, None)
    )
