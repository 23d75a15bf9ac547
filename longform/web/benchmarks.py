"""Benchmarks' runs on the leaderboard: in the tables that `report` gives them, and never in one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rich.table import Table

from longform.bench.board import board_of
from longform.bench.board_text import contest_text
from longform.bench.result import BenchResult
from longform.display.terminal import Block
from longform.stories.judged import JudgedRun


@dataclass(frozen=True)
class BenchTable:
    results: list[tuple[str, BenchResult]]
    """Under each run's key, best first."""
    notes: list[str]
    ratings: list[dict[str, Any]]


def bench_tables(keys: Sequence[str], runs: Iterable[JudgedRun]) -> list[BenchTable]:
    board = board_of(runs)
    key_of = {id(result): key for key, result in zip(keys, board.results, strict=True)}
    return [
        BenchTable(
            [(key_of[id(result)], result) for result in table.results],
            table.notes,
            as_data(contest_text(table.ratings) if table.ratings else ()),
        )
        for table in sorted(board.tables, key=lambda table: table.title.casefold())
    ]


def as_data(blocks: Iterable[Block]) -> list[dict[str, Any]]:
    """What the terminal shows of a benchmark, for a template, so that the two say the same."""
    return [_block(block) for block in blocks if block]


def _block(block: Block) -> dict[str, Any]:
    if not isinstance(block, Table):
        return {"kind": "line" if isinstance(block, str) else "heading", "text": str(block)}
    return {
        "kind": "table" if block.show_header else "facts",
        "headings": [str(column.header) for column in block.columns],
        "rows": list(zip(*(map(str, column.cells) for column in block.columns), strict=True)),
    }
