"""Chart geometry in percentages, so that a chart fits any width while its labels keep their size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from longform.stats.bootstrap import Interval

T = TypeVar("T")
MOST_LABELS = 10


@dataclass(frozen=True)
class Point:
    chapter: int
    value: float
    x: float
    y: float
    whisker: Interval | None


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    line: str
    band: str
    labels: list[tuple[int, float]]
    """Chapter numbers, each with its place."""


def chart(
    values: Sequence[float | None], intervals: Sequence[Interval | None] = (), top: float = 100
) -> Chart:
    """The scale starts at zero. A chapter without a value is a gap in the line."""

    def x(chapter: int) -> float:
        return round(100 * (chapter - 0.5) / len(values), 2)

    def y(value: float) -> float:
        return round(100 - 100 * min(max(value / top, 0), 1), 2)

    spans = {n: (y(ci[0]), y(ci[1])) for n, ci in enumerate(intervals, 1) if ci}
    slots = [None if v is None else Point(n, v, x(n), y(v), spans.get(n)) for n, v in enumerate(values, 1)]
    line = ["M" + "L".join(f"{p.x},{p.y}" for p in run) + "h0" for run in _unbroken(slots)]
    band = [
        "M" + "L".join([f"{at},{low}" for at, low, _ in run] + [f"{at},{high}" for at, _, high in run[::-1]])
        for run in _unbroken([(p.x, *p.whisker) if p and p.whisker else None for p in slots])
    ]
    step = -(-len(values) // MOST_LABELS) or 1
    labels = [(n, x(n)) for n in range(1, len(values) + 1, step)]
    return Chart([point for point in slots if point], "".join(line), "".join(band), labels)


def _unbroken(items: Sequence[T | None]) -> Iterator[list[T]]:
    for present, run in groupby(items, key=lambda item: item is not None):
        if present:
            yield [item for item in run if item is not None]


def share_top(values: Sequence[float | None]) -> int:
    """A few fixed scales for a percentage, the least of them large enough that a trace stays a trace."""
    most = max((value for value in values if value is not None), default=0)
    return next((top for top in (20, 40) if most <= top), 100)


def heat(value: float) -> int:
    """Which tenth of 0-100 the value falls in, as it is printed."""
    return min(max(round(value) // 10, 0), 9)
