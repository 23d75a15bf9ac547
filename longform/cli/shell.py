"""What every command does around its own work: flags, logging, errors and exit statuses."""

import functools
import inspect
import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from pydantic import BaseModel

from longform import slop_lists
from longform.cli.flags import flags_of, options_from
from longform.errors import InputError, LongformError
from longform.options import SlopOptions

FAILED, BAD_INPUT, WORK_MISSING, INTERRUPTED = 1, 2, 3, 130
LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")


def _common_flags(
    *,
    verbosity: Annotated[
        str, typer.Option(envvar="LOG_VERBOSITY", help="DEBUG, INFO, WARNING, ERROR or CRITICAL.")
    ] = "INFO",
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback for an error.")] = False,
) -> None: ...


def command(function: Callable[..., None], *, shows_slop: bool = False) -> Callable[..., None]:
    """Make a function a command. A parameter that is an options model becomes a flag for each field.

    `shows_slop` adds `--slop-lists`, for a command whose own options lack it.
    """
    models: dict[str, type[BaseModel]] = {}
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        if isinstance(parameter.annotation, type) and issubclass(parameter.annotation, BaseModel):
            models[parameter.name] = parameter.annotation
            parameters += flags_of(parameter.annotation)
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
    parameters += flags_of(SlopOptions) if shows_slop else []
    parameters += inspect.signature(_common_flags).parameters.values()

    @functools.wraps(function)
    def wrapper(*, verbosity: str, debug: bool, **values: Any) -> None:
        try:
            _log_to_stderr(verbosity)
            lists = values.pop("slop_lists") if shows_slop else values.get("slop_lists")
            for name, model in models.items():
                values[name] = options_from(model, {field: values.pop(field) for field in model.model_fields})
            with slop_lists.using(lists):
                function(**values)
        except (typer.Exit, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            raise typer.Exit(INTERRUPTED) from None
        except Exception as error:
            if debug:
                raise
            _fail(error)

    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def say(text: str) -> None:
    """Print to stderr, whatever the verbosity."""
    from longform.display.wording import printable

    try:
        print(printable(text), file=sys.stderr, flush=True)
    except OSError:  # Whatever was reading it has gone, which is no reason to drop paid work.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def log_each_message_once() -> None:
    """For a command that plans many runs, each of which could have the same to say."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in said
        said.add(record.getMessage())
        return new

    for handler in logging.getLogger("longform").handlers:
        handler.addFilter(is_new)


def load_dotenv() -> None:
    """Read `.env` in the current folder. The environment wins over it."""
    path = Path(".env")
    if not path.is_file():
        return
    from longform.cli.env_file import read_env

    try:
        values, warnings = read_env(path)
    except InputError as error:
        _fail(error)
    for warning in warnings:
        say(f"Warning: {warning}")
    for name, value in values.items():
        os.environ.setdefault(name, value)


def _fail(error: Exception) -> NoReturn:
    if isinstance(error, LongformError):
        say(f"Error: {error}")
    elif isinstance(error, OSError):
        say(f"Error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
    else:
        say(f"Error: unexpected {type(error).__name__}: {error}. Add --debug to see where.")
    raise typer.Exit(BAD_INPUT if isinstance(error, InputError) else FAILED)


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def _log_to_stderr(verbosity: str) -> None:
    if verbosity.upper() not in LEVELS:
        raise InputError(f"--verbosity must be one of {', '.join(LEVELS)}, not {verbosity}.")
    logger = logging.getLogger("longform")
    logger.handlers = [_Stderr()]
    logger.setLevel(verbosity.upper())
