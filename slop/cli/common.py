"""Options, exit statuses and printing that the subcommands share."""

import json
import sys
from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from slop.errors import SlopError

FAILED, BAD_INPUT = 1, 2


class Format(StrEnum):
    text = "text"
    json = "json"


FormatOption = Annotated[
    Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
]
FieldOption = Annotated[
    str, typer.Option("--field", help="The JSONL field with the text. Dots go deeper: messages.-1.content.")
]
ListsOption = Annotated[
    Path | None,
    typer.Option(
        "--lists", metavar="DIR", help="Use these lists: from `slop derive`, or the published ones."
    ),
]


def paths_or_stdin(paths: list[str] | None) -> list[str]:
    if not paths and sys.stdin.isatty():
        raise SlopError("Name a file to read, or pipe text in.")
    return paths or ["-"]


def printable(text: str) -> str:
    """Keep a file's name or content from acting as terminal commands."""
    return "".join(char if char.isprintable() else " " if char.isspace() else "\ufffd" for char in text)


def warn(message: str) -> None:
    print(f"slop: {printable(message)}", file=sys.stderr)


def print_json_list(objects: Iterable[Mapping[str, object]]) -> None:
    """Print a JSON list as it is produced, one object a line."""
    opening = "["
    for one in objects:
        print(f"{opening}\n  {json.dumps(one)}", end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")
