"""Chart geometry in percentages, so that a chart fits any width while its labels keep their size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from longform.stats.bootstrap import Interval
from longform.stats.stretches import round_step, stretch_means, stretch_name, stretches

T = TypeVar("T")
MOST_LABELS = 10


@dataclass(frozen=True)
class Point:
    name: str
    value: float
    x: float
    y: float
    whisker: Interval | None


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    line: str
    band: str
    specks: str
    """A book's single chapters, behind the line of its stretches."""
    labels: list[tuple[int, float]]
    """Chapter numbers, each with its place."""


def chart(
    values: Sequence[float | None],
    intervals: Sequence[Interval | None] = (),
    top: float = 100,
    pooled: Sequence[float | None] = (),
) -> Chart:
    """The scale starts at zero. A chapter without a value is a gap in the line.

    A book's line joins its stretches, whose values are `pooled` or else means. `intervals` are then theirs.
    """

    def x(chapter: float) -> float:
        return round(100 * (chapter - 0.5) / len(values), 2)

    def y(value: float) -> float:
        return round(100 - 100 * min(max(value / top, 0), 1), 2)

    def point(span: range, value: float, ci: Interval | None) -> Point:
        name = f"Chapter{'s' * (len(span) > 1)} {stretch_name(span[0], span[-1])}"
        return Point(name, value, x((span[0] + span[-1]) / 2), y(value), ci and (y(ci[0]), y(ci[1])))

    long = stretches(len(values))
    spans = long or [range(n, n + 1) for n in range(1, len(values) + 1)]
    drawn = zip(spans, pooled or stretch_means(values, spans), intervals or [None] * len(spans), strict=True)
    slots = [None if value is None else point(span, value, ci) for span, value, ci in drawn]
    line = ["M" + "L".join(f"{p.x},{p.y}" for p in run) + "h0" for run in _unbroken(slots)]
    band = [
        "M" + "L".join([f"{at},{low}" for at, low, _ in run] + [f"{at},{high}" for at, _, high in run[::-1]])
        for run in _unbroken([(p.x, *p.whisker) if p and p.whisker else None for p in slots])
    ]
    specks = [f"M{x(n)},{y(value)}h0" for n, value in enumerate(values, 1) if long and value is not None]
    step = round_step(len(values), MOST_LABELS // 2) if long else -(-len(values) // MOST_LABELS) or 1
    numbers = [1, *range(step, len(values) + 1, step)] if long else range(1, len(values) + 1, step)
    points = [point for point in slots if point]
    return Chart(points, "".join(line), "".join(band), "".join(specks), [(n, x(n)) for n in numbers])


def columns(values: Sequence[float | None]) -> list[tuple[str, float | None]]:
    """A table's cells under their headings: one for each chapter, or in a book for each stretch."""
    spans = stretches(len(values)) or [range(n, n + 1) for n in range(1, len(values) + 1)]
    names = (stretch_name(span[0], span[-1]) for span in spans)
    return list(zip(names, stretch_means(values, spans), strict=True))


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
