"""Writing to the terminal, where model text stays text."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence

from pydantic import BaseModel
from rich.console import Console
from rich.table import Table
from rich.text import Text

from longform.display.wording import printable

UNWRAPPED = 10_000

Block = str | Text | Table
"""One thing to print: a line, styled text or a table."""

_COMMAND = re.compile(r"`(longform \w+ [^`]+)`(?: and(?= `)|[.,])?")


class _Unwrapped(Text):
    """A line that only the terminal may fold, so that it can be pasted."""


def console(*, stderr: bool = False) -> Console:
    """A console without markup. Piped output is not wrapped, so that it can be searched."""
    out = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not out.is_terminal:
        out.width = UNWRAPPED
    return out


def show(*parts: Block) -> None:
    print(_rendered(console(), parts))


def plain(*parts: Block) -> str:
    """What `show` prints, as a file should hold it: unwrapped and without colour."""
    out = Console(markup=False, emoji=False, highlight=False, color_system=None, width=UNWRAPPED)
    return _rendered(out, parts) + "\n"


def _rendered(out: Console, parts: Iterable[Block]) -> str:
    with out.capture() as captured:
        for part in parts:
            out.print(
                printable(part) if isinstance(part, str) else part, soft_wrap=isinstance(part, _Unwrapped)
            )
    return "\n".join(line.rstrip() for line in captured.get().removesuffix("\n").split("\n"))


def heading(text: str) -> Text:
    return Text(printable(text), style="bold")


def with_commands(text: str) -> Iterator[Block]:
    """A text, with each command that it gives in backticks on a line of its own."""
    for place, part in enumerate(_COMMAND.split(text)):
        if part := part.strip():
            yield _Unwrapped(printable(f"  {part}")) if place % 2 else part


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, left: Sequence[int] = (0,)) -> Table:
    """A table whose columns are right-aligned, apart from those in `left`."""
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for index, name in enumerate(headings):
        grid.add_column(Text(printable(name)), justify="left" if index in left else "right", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return grid


def facts(rows: Iterable[tuple[str, str]]) -> Table:
    """Labels beside their values."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in rows:
        grid.add_row(Text(printable(label)), Text(printable(value)))
    return grid


def as_json(value: object) -> str:
    def dumped(item: object) -> object:
        return item.model_dump() if isinstance(item, BaseModel) else str(item)

    return json.dumps(value, default=dumped, indent=2, allow_nan=False)
