"""Chart geometry in percentages, so that a chart fits any width while its labels keep their size."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from longform.bench.figures import Curve
from longform.stats.bootstrap import Interval
from longform.stats.stretches import round_step, stretch_means, stretch_name, stretches

T = TypeVar("T")
MOST_LABELS = 10


@dataclass(frozen=True)
class Point:
    name: str
    span: range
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
        return Point(name, span, value, x((span[0] + span[-1]) / 2), y(value), ci and (y(ci[0]), y(ci[1])))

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


@dataclass(frozen=True)
class Plot:
    lines: dict[str, tuple[str, str, str]]
    """Each one's path, and those of its intervals and its points."""
    specks: str
    diagonal: str
    x_labels: list[tuple[float, float]]
    y_labels: list[tuple[float, float]]


def plot(curve: Curve) -> Plot:
    """A benchmark's curve. Both axes start at zero."""
    points = [point for line in (*curve.lines.values(), curve.dots) for point in line]
    xs = _steps(max((point.x for point in points), default=1))
    ys = _steps(curve.y_max or max((p.ci[1] if p.ci else p.y or 0 for p in points), default=1))

    def at(x: float, y: float) -> str:
        return f"{100 * x / xs[-1]:.2f},{100 - 100 * min(max(y / ys[-1], 0), 1):.2f}"

    lines = {}
    for name, own in curve.lines.items():
        known = _unbroken([None if p.y is None else at(p.x, p.y) for p in own])
        edges = _unbroken([p.ci and (at(p.x, p.ci[0]), at(p.x, p.ci[1])) for p in own])
        bands = ([low for low, _ in run] + [high for _, high in run[::-1]] for run in edges)
        markers = "".join(f"M{at(p.x, p.y)}h0" for p in own if p.y is not None)
        lines[name] = (
            "".join(f"M{'L'.join(r)}h0" for r in known),
            "".join(f"M{'L'.join(r)}" for r in bands),
            markers,
        )
    end = min(xs[-1], ys[-1])
    return Plot(
        lines,
        "".join(f"M{at(p.x, p.y)}h0" for p in curve.dots if p.y is not None),
        f"M0,100L{at(end, end)}" * curve.diagonal,
        [(x, 100 * x / xs[-1]) for x in xs],
        [(y, 100 - 100 * y / ys[-1]) for y in ys],
    )


def _steps(most: float) -> list[float]:
    """A few round values from zero that cover `most`."""
    step = round_step(math.ceil(100 * most) or 100, 5) / 100
    return [step * n for n in range(max(math.ceil(most / step), 1) + 1)]


def columns(values: Sequence[float | None]) -> list[tuple[str, float | None, range]]:
    """A table's cells under their headings: one for each chapter, or in a book for each stretch."""
    spans = stretches(len(values)) or [range(n, n + 1) for n in range(1, len(values) + 1)]
    names = (stretch_name(span[0], span[-1]) for span in spans)
    return list(zip(names, stretch_means(values, spans), spans, strict=True))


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
