"""`slop score`"""

import contextlib
import json
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

import slop
from slop.cli.common import (
    BAD_INPUT,
    FieldOption,
    ListsOption,
    paths_or_stdin,
    print_json_list,
    printable,
    warn,
)
from slop.errors import SlopError

if TYPE_CHECKING:
    from slop.corpus import Row

_HEADER = "score        words  listed/1k  trigrams/1k  contrasts/1k chars  path"
_KEY = "\nThe score is from 0 to 100, and lower is better. Listed words and trigrams are per 1,000 words."
_MAX_RECORD_WARNINGS = 5


class Format(StrEnum):
    text = "text"
    json = "json"
    jsonl = "jsonl"


def score(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Text or JSONL files, gzipped or not; folders; - for stdin."),
    ] = None,
    field: FieldOption = "text",
    per_record: Annotated[bool, typer.Option("--per-record", help="Score each JSONL record.")] = False,
    lists: ListsOption = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes to use.", show_default="all cores")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Ray cluster, not this machine's cores.")
    ] = None,
    output_format: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="How to print the result.")
    ] = Format.text,
) -> None:
    """Score files from 0 to 100. Lower is better."""
    from slop.corpus import score_files
    from slop.parallel import Processes, connected, on_ray, usable_cores

    if ray is not None and jobs:
        raise SlopError("--jobs counts this machine's processes. Leave it out with --ray.")
    mapper = Processes(jobs or usable_cores()) if ray is None else on_ray
    inputs, loaded = paths_or_stdin(paths), slop.load_lists(lists)
    with contextlib.nullcontext() if ray is None else connected(ray):
        _print(score_files(inputs, loaded, mapper, field=field, per_record=per_record), output_format)


def _print(rows: Iterable["Row"], output_format: Format) -> None:
    problems = _Problems()
    rows = problems.watch(rows)
    if output_format is Format.json:
        print_json_list(map(_as_dict, rows))
    elif output_format is Format.jsonl:
        for row in rows:
            print(json.dumps(_as_dict(row)))
    else:
        _print_table(rows)
    if problems.unscored_records:
        warn(f"Records without a score: {problems.unscored_records:,}.")
    if problems.faulty or not problems.scored:
        raise typer.Exit(BAD_INPUT)


class _Problems:
    """Warns of each problem as its row goes by, and remembers enough for the exit status."""

    faulty = scored = False
    unscored_records = 0

    def watch(self, rows: Iterable["Row"]) -> Iterator["Row"]:
        for row in rows:
            self.faulty |= row.faulty
            self.scored |= row.score is not None
            self.unscored_records += bool(row.error and row.line)
            if row.error and not (row.line and self.unscored_records > _MAX_RECORD_WARNINGS):
                warn(f"{_place(row)}: {row.error}")
            if row.note:
                warn(f"{row.path}: Records left out: {row.skipped:,}. See {row.note}")
            yield row


def _place(row: "Row") -> str:
    return f"{row.path}:{row.line}" if row.line else row.path


def _as_dict(row: "Row") -> dict[str, object]:
    from slop.scoring import JSON_FIELDS

    fields: dict[str, object] = {"path": row.path}
    if row.line:
        fields |= {"line": row.line, "id": row.id}
    fields |= row.score.as_dict() if row.score else dict.fromkeys(JSON_FIELDS)
    return fields | {name: value for name in ("skipped", "error") if (value := getattr(row, name))}


def _print_table(rows: Iterable["Row"]) -> None:
    pooled, count = None, 0
    for row in rows:
        if row.score:
            if not count:
                print(_HEADER)
            print(_line(row.score, printable(_place(row))))
            pooled, count = slop.combine([pooled, row.score]) if pooled else row.score, count + 1
    if pooled and count > 1:
        print(_line(pooled, f"these {count:,} together"))
    if pooled and sys.stdout.isatty():
        print(_KEY)


def _line(one: "slop.Score", label: str) -> str:
    contrasts = "English only" if one.contrasts is None else f"{one.contrasts_per_1k_chars:.3f}"
    rates = f"{one.words_per_1k:9.2f}  {one.trigrams_per_1k:11.2f}  {contrasts:>18}"
    return f"{one.score:5.1f}  {one.words:11,}  {rates}  {label}"
