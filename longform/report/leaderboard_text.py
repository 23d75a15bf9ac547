"""A leaderboard for the terminal."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

from longform.report import leaderboard_table, terminal
from longform.report.leaderboard_table import WORDS, Cells
from longform.results.leaderboard import Leaderboard

DISPENSABLE = ("Repeats across", "Repeats within", "Reference", "Cost", "Slop", "Shape", "Fall", "Own score")
"""The least needed first. A narrow terminal keeps each that fits beside the more needed ones."""
NARROWEST_NAME = 24


def leaderboard_text(board: Leaderboard, width: int = terminal.UNWRAPPED) -> Iterator[str | Text | Table]:
    ranked, unranked = leaderboard_table.ranked_rows(board), leaderboard_table.unranked_rows(board)
    hidden = dict.fromkeys([*_too_wide(ranked, width), *_too_wide(unranked, width)])
    yield terminal.heading(leaderboard_table.title(board))
    if ranked:
        yield from ("", _table(ranked, list(hidden)))
    if unranked:
        yield from ("", terminal.heading("Not ranked, and each on its own stories"), "")
        yield _table(unranked, list(hidden))
        yield from ("", *leaderboard_table.reasons(board))
    yield from ("", leaderboard_table.key(board, hidden))
    if hidden:
        yield f"A wider terminal, or --format markdown, also shows: {', '.join(hidden)}."
    yield from (f"Note: {note}" for note in leaderboard_table.notes(board))


def _too_wide(rows: Sequence[Cells], width: int) -> list[str]:
    if not rows:
        return []
    widths = {name: 2 + max(map(cell_len, [name, *(row[name] for row in rows)])) for name in rows[0]}
    widths["Run"] = min(widths["Run"], 2 + NARROWEST_NAME)
    room = width + 2 - sum(cells for name, cells in widths.items() if name not in DISPENSABLE)
    hidden = []
    for name in filter(widths.get, reversed(DISPENSABLE)):
        if widths[name] <= room:
            room -= widths[name]
        else:
            hidden.append(name)
    return hidden[::-1]


def _table(rows: Sequence[Cells], hidden: Sequence[str]) -> Table:
    names = [name for name in rows[0] if name not in hidden]
    left = [index for index, name in enumerate(names) if name in WORDS]
    grid = terminal.table(names, ([row[name] for name in names] for row in rows), left=left)
    for name, column in zip(names, grid.columns, strict=True):
        column.no_wrap = name != "Run"
    return grid
