"""Turning an options model into command-line flags, and the flags that many commands share."""

import enum
import inspect
import types
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from longform.errors import InputError, reason_of

Options = TypeVar("Options", bound=BaseModel)
_choices: Any = enum.StrEnum


class Format(enum.StrEnum):
    text = "text"
    json = "json"


RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's name or folder.")]
RunNames = Annotated[list[str], typer.Argument(metavar="RUN...", help="Runs' names or folders.")]
RunsDir = Annotated[Path, typer.Option(help="The folder that holds runs.")]
PlotsDir = Annotated[Path, typer.Option(help="The folder that plots go to.")]
JudgingName = Annotated[
    str | None,
    typer.Option(help="The judging, or the end of its name. Default: the pinned, else the latest complete."),
]
FormatFlag = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Print the calls, tokens and cost that remain; call nothing.")
]


def flags_of(model: type[BaseModel]) -> list[inspect.Parameter]:
    return [_flag(name, field) for name, field in model.model_fields.items()]


def options_from(model: type[Options], values: Mapping[str, Any]) -> Options:
    """Build options from flags. Those at their defaults stay unset, to show what the user chose."""
    fields = model.model_fields
    given = {name: value.value if isinstance(value, enum.Enum) else value for name, value in values.items()}
    try:
        return model(**{k: v for k, v in given.items() if v not in (None, [], fields[k].default)})
    except ValidationError as error:
        problem = error.errors()[0]
        flag = "".join(f"--{str(name).replace('_', '-')}: " for name in problem["loc"][:1])
        raise InputError(f"{flag}{reason_of(problem)}.") from error


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    kind: Any = field.annotation
    if isinstance(kind, types.UnionType) or typing.get_origin(kind) is typing.Union:
        kind = typing.get_args(kind)[0]
    default = inspect.Parameter.empty if field.is_required() else field.default
    if typing.get_origin(kind) is Literal:
        kind = _choices(name, {choice: choice for choice in typing.get_args(kind)})
    elif typing.get_origin(kind) is dict:
        kind, default = str, None
    elif typing.get_origin(kind) is tuple:
        kind, default = list[str], None
    flag = name.replace("_", "-")
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    option = typer.Option(
        f"--{flag}/--no-{flag}" if default is True else f"--{flag}",
        help=field.description,
        metavar="<str>" if kind == list[str] else None,
        envvar=typing.cast(str | None, extra.get("env")),
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )
