"""Drawing the curves of benchmark results. Runs of one benchmark share a chart."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from longform.bench.figures import Curve
from longform.bench.result import BenchResult
from longform.bench.text import with_unit
from longform.errors import InputError
from longform.stories.plot import COLOURS, GREY, plot_style, save
from longform.stories.plot_fonts import shortened

LINES = ("o-", "s--", "^:")


def plot_results(results: Sequence[BenchResult], path: Path) -> None:
    charts: dict[tuple[str, str], list[tuple[BenchResult, Curve]]] = defaultdict(list)
    for result in results:
        for curve in result.curves:
            charts[result.benchmark, curve.title].append((result, curve))
    if not charts:
        raise InputError("These results have no curve to draw. `longform report` shows their figures.")
    with plot_style():
        figure = Figure(figsize=(9, 4.8 * len(charts)), layout="constrained")
        for number, drawn in enumerate(charts.values(), 1):
            _chart(figure.add_subplot(len(charts), 1, number), drawn)
        save(figure, path)


def _chart(axes: Axes, drawn: Sequence[tuple[BenchResult, Curve]]) -> None:
    (result, first), alone = drawn[0], len(drawn) == 1
    for (one, curve), colour in zip(drawn, itertools.cycle(COLOURS)):
        name = shortened(one.run or one.test_model or "", 40)
        dots = [dot for dot in curve.dots if dot.y is not None]
        if dots:
            xs, ys = [dot.x for dot in dots], [dot.y or 0 for dot in dots]
            axes.scatter(xs, ys, s=14, color=colour, alpha=0.3, label="one response" if alone else None)
        for place, (label, every) in enumerate(curve.lines.items()):
            if not (points := [point for point in every if point.y is not None]):
                continue
            hue = COLOURS[place % len(COLOURS)] if alone else colour
            shown = label if alone else name if len(curve.lines) == 1 else f"{name}: {label}"
            xs, ys = [point.x for point in points], [point.y or 0 for point in points]
            axes.plot(xs, ys, LINES[place % len(LINES)], color=hue, label=shown, clip_on=False)
            spans = [(point.x, *point.ci) for point in points if point.ci]
            if spans:
                axes.vlines(*zip(*spans, strict=True), color=hue, alpha=0.6, linewidth=1)
    if first.diagonal:
        reach = max(p.x for _, curve in drawn for points in curve.lines.values() for p in points)
        axes.plot([0, reach], [0, reach], ":", color=GREY, linewidth=1, label="as asked")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    lead = result.figures["score"]
    title = f"{result.title}: {first.title}"
    if alone:
        title += f"\n{shortened(result.test_model or '', 40)}"
        title += "" if lead.score is None else f". {lead.label}: {with_unit(lead.score, lead.unit)}"
    axes.set_title(title, loc="left", pad=10)
    axes.set(xlabel=first.x_label, ylabel=first.y_label)
    axes.set_xlim(left=0)
    axes.set_ylim(0, first.y_max)
    axes.grid(axis="y", alpha=0.2)
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1), title="Bars are 95% intervals")
