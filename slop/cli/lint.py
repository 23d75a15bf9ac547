"""`slop lint`"""

import os
import re
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

import slop
from slop import reading
from slop.cli.common import (
    BAD_INPUT,
    FAILED,
    Format,
    FormatOption,
    ListsOption,
    paths_or_stdin,
    print_json_list,
    printable,
    warn,
)

MAX_CHARS = 20_000_000
_CONTEXT_CHARS = 30
_COLOURS = {"word": "yellow", "trigram": "cyan", "contrast": "magenta"}


def lint(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="Text files or folders; - for stdin.")
    ] = None,
    max_score: Annotated[
        float | None, typer.Option(min=0, max=100, help="Exit with status 1 if a file scores above this.")
    ] = None,
    lists: ListsOption = None,
    output_format: FormatOption = Format.text,
) -> None:
    """Point at each overused word, trigram and contrast.

    Each is given as file:line:column.
    """
    chosen = slop.load_lists(lists)
    status, reports = 0, list[dict[str, object]]()
    for path in reading.expand(paths_or_stdin(paths)):
        try:
            text = _read(path)
            score = slop.score(text, chosen)
        except slop.SlopError as error:
            warn(f"{path}: {error}")
            reports.append({"path": path, "score": None, "error": str(error), "hits": None})
            status = BAD_INPUT
            continue
        hits = list(_located(text, slop.hits(text, chosen)))
        if output_format is Format.json:
            found = [
                {"kind": hit.kind, "line": line, "column": column, "text": text[hit.start : hit.end]}
                for hit, line, column in hits
            ]
            reports.append({"path": path, **score.as_dict(), "hits": found})
        else:
            _print_hits(path, text, hits)
        summary = f"{path}: score {score.score:.1f}; words {score.words:,}; hits {len(hits):,}"
        if max_score is not None and not score.score <= max_score:
            summary += f"; above the limit of {max_score:g}"
            status = max(status, FAILED)
        warn(summary)
    if output_format is Format.json:
        print_json_list(reports)
    raise typer.Exit(status)


def _read(path: str) -> str:
    is_jsonl, blocks = reading.read(path)
    if is_jsonl:
        raise slop.SlopError("This is JSONL, and lint reads plain text. Use `slop score --per-record`.")
    kept, size = [], 0
    for block in blocks:
        kept.append(block)
        if (size := size + len(block)) > MAX_CHARS:
            raise slop.SlopError(f"The limit for lint is {MAX_CHARS:,} characters. Use `slop score`.")
    return "".join(kept)


def _located(text: str, hits: list["slop.Hit"]) -> Iterator[tuple["slop.Hit", int, int]]:
    """Each hit with its line and column, counted from 1."""
    line, line_start, done = 1, 0, 0
    for hit in hits:
        if breaks := text.count("\n", done, hit.start):
            line, line_start = line + breaks, text.rindex("\n", done, hit.start) + 1
        done = hit.start
        yield hit, line, hit.start - line_start + 1


def _print_hits(path: str, text: str, hits: list[tuple["slop.Hit", int, int]]) -> None:
    highlight = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    name = printable(path)
    for hit, line, column in hits:
        shown = printable(re.sub(r"\s+", " ", text[hit.start : hit.end]))
        if highlight:
            before = text[hit.start - min(column - 1, _CONTEXT_CHARS) : hit.start].lstrip()
            after = text[hit.end : hit.end + _CONTEXT_CHARS].partition("\n")[0]
            shown = (
                printable(before) + typer.style(shown, fg=_COLOURS[hit.kind], bold=True) + printable(after)
            )
        print(f"{name}:{line}:{column}: {hit.kind}: {shown}")
    sys.stdout.flush()
