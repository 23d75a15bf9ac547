"""The trend plot: score, change, slop and defects over steps, with a line for each series."""

import itertools
import math
import re
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, StrMethodFormatter
from matplotlib.transforms import ScaledTranslation, Transform
from rich.cells import cell_len

from longform import slop_lists
from longform.display.wording import counted
from longform.stories.change_text import change_interval
from longform.stories.plot import COLOURS, GREY, MARKERS, RED, plot_style, save
from longform.stories.plot_fonts import fitted, legible, shortened
from longform.trend.result import Measure, Point, Series, Trend
from longform.trend.text import gap_notes

TITLES: dict[Measure, str] = {
    "score": "Score, 0–100 (higher is better)",
    "fall": "Change from first chapter to last, in points (minus is a drop)",
    "slop": "Slop, 0–100 (lower is better)",
    "defects": "Chapters with a defect, % (lower is better)",
}
LEAST_SPAN: dict[Measure, float] = {"score": 20, "fall": 20, "slop": 20, "defects": 10}
"""An axis covers at least this much, so that noise does not look like a trend."""
DASHES = ("-", "--", ":", "-.")
WIDTH, PANELS_HEIGHT, LINE_HEIGHT = 11.0, 6.4, 0.17
LINE_CHARACTERS = 155
MOST_NOTES = 6
MOST_TICKS = 8
CROWDED = 0.08
"""Half of the steps within this share of the axis make it logarithmic."""


def plot_trend(found: Trend, path: Path) -> None:
    with plot_style():
        save(trend_figure(found), path)


def trend_figure(found: Trend) -> Figure:
    labels = [_label(series) for series in found.series]
    columns = max(1, min(len(labels), 125 // (max(map(cell_len, labels)) + 8)))
    warnings, notes = _wrapped(found.warnings), _wrapped(_notes(found))
    below = 0.15 + LINE_HEIGHT * (len(warnings) + len(notes))
    legend = 0.15 + 0.21 * math.ceil(len(labels) / columns)
    height = PANELS_HEIGHT + legend + below
    figure = Figure(figsize=(WIDTH, height))
    margins = {"left": 0.055, "right": 0.98, "top": 1 - 0.85 / height}
    grid = figure.add_gridspec(
        2, 2, wspace=0.14, hspace=0.3, bottom=(below + legend + 0.5) / height, **margins
    )
    figure.suptitle("Over training", fontweight="bold", fontsize=13, y=1 - 0.15 / height)
    steps = sorted({point.step for series in found.series for point in series.points})
    for place, measure in enumerate(TITLES):
        axes = figure.add_subplot(grid[place])
        _step_axis(axes, steps, named=place > 1)
        _panel(axes, measure, found.series)
    handles = [Line2D([], [], **_look(place)) for place in range(len(labels))]
    anchor = (0.5, (below + legend) / height)
    figure.legend(
        handles, labels, loc="upper center", bbox_to_anchor=anchor, ncols=columns, frameon=False, fontsize=9
    )
    for place, line in enumerate([*warnings, *notes]):
        colour = RED if place < len(warnings) else GREY
        figure.text(0.03, (below - LINE_HEIGHT * place) / height, line, va="top", fontsize=8.5, color=colour)
    return figure


def _look(place: int) -> dict[str, Any]:
    turn, index = divmod(place, len(COLOURS))
    marker = MARKERS[(index + turn) % len(MARKERS)]
    return {
        "color": COLOURS[index],
        "marker": marker,
        "linestyle": DASHES[turn % len(DASHES)],
        "markersize": 5.5,
    }


def _step_axis(axes: Axes, steps: Sequence[int], named: bool) -> None:
    """Linear, unless that would crowd most steps together, as it does checkpoints at powers of two."""
    span = (steps[-1] - steps[0]) or 2
    logarithmic = len(steps) > 4 and statistics.median(steps) < CROWDED * steps[-1]
    if logarithmic:
        first = next(filter(None, steps))
        axes.set_xscale("symlog", linthresh=first, linscale=0.3)
        axes.minorticks_off()
        axes.set_xlim(0.8 * steps[0] or -0.3 * first, 1.3 * steps[-1])
        powers = [10**n for n in range(len(str(steps[-1]))) if 10**n >= first]
        axes.set_xticks([steps[0], *(power for power in powers if power >= 3 * steps[0])])
    else:
        axes.set_xlim(steps[0] - 0.04 * span, steps[-1] + 0.04 * span)
        if all(b - a >= span / (MOST_TICKS + 1) for a, b in itertools.pairwise(steps)):
            axes.set_xticks(steps)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(nbins=6, integer=True, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if named:
        axes.set_xlabel("Step (log scale)" if logarithmic else "Step")


def _panel(axes: Axes, measure: Measure, lines: Sequence[Series]) -> None:
    seen: list[float] = []
    for place, series in enumerate(lines):
        # Set a little apart, so that no line's intervals or gaps hide another's.
        inches = min(0.04, 0.2 / len(lines)) * (place - (len(lines) - 1) / 2)
        shift = ScaledTranslation(inches, 0, axes.figure.dpi_scale_trans)
        seen += _line(axes, measure, series.points, shift, _look(place))
    axes.set_title(TITLES[measure], fontsize=10, loc="left")
    axes.tick_params(labelsize=9)
    if not seen:
        axes.set_yticks([])
        axes.text(0.5, 0.5, "Not measured", transform=axes.transAxes, ha="center", color=GREY)
        return
    axes.set_ylim(_limits(measure, seen))
    axes.yaxis.set_major_locator(MaxNLocator(nbins=6, integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", alpha=0.25)
    if measure == "fall":
        axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)


def _line(
    axes: Axes, measure: Measure, points: Sequence[Point], shift: Transform, look: dict[str, Any]
) -> list[float]:
    """Draw a series, and return every height that it reaches."""
    scale, colour = {"defects": 100, "fall": -1}.get(measure, 1), look["color"]
    values = [getattr(point, measure) for point in points]
    heights = [math.nan if value is None else scale * value for value in values]
    data, below = axes.transData + shift, axes.get_xaxis_transform() + shift
    axes.plot([point.step for point in points], heights, linewidth=1.8, transform=data, **look)
    reached = []
    for point, height in zip(points, heights, strict=True):
        x, ci = point.step, {"score": point.ci, "fall": change_interval(point.fall_ci)}.get(measure)
        if math.isnan(height):  # Under the axis, where it cannot be read as a value.
            axes.plot(x, -0.012, "x", color=colour, transform=below, clip_on=False)
            continue
        reached += [height, *(ci or ())]
        if ci:
            axes.vlines(x, *ci, color=colour, alpha=0.4, linewidth=2.5, transform=data)
        if _lacks_stories(point, measure):
            axes.plot(x, height, markerfacecolor="white", transform=data, **look)
    return reached


def _lacks_stories(point: Point, measure: Measure) -> bool:
    stories = point.stories
    return stories.scored < stories.total if measure in ("score", "fall") else bool(stories.writer_failed)


def _limits(measure: Measure, seen: Sequence[float]) -> tuple[float, float]:
    seen = seen if measure == "score" else [0, *seen]
    low, high = min(seen), max(seen)
    span = max(1.12 * (high - low), LEAST_SPAN[measure])
    if measure in ("slop", "defects"):
        return -0.06 * span, min(span, 104)
    low = (low + high - span) / 2
    if measure == "score":
        low = max(min(low, 102 - span), -2)
    return low, low + span


def _label(series: Series) -> str:
    name = shortened(series.name, 100)
    return f"{name} ({counted(series.premises or series.text_premises, 'premise')})"


def _notes(found: Trend) -> list[str]:
    points = [point for series in found.series for point in series.points]
    judges = {series.judged_by for series in found.series if series.premises}
    key = [f"Judged by {judges.pop()}."] if len(judges) == 1 else []
    if any(point.ci for point in points):
        key.append("Bars are each run's 95% interval; `longform compare` tests a difference.")
    if any(_lacks_stories(p, m) for p in points for m in TITLES if m not in p.gaps):
        key.append("A hollow mark lacks some stories, and those that fail are often the worst.")
    if any(point.gaps for point in points):
        key.append("A cross on the axis is a figure that could not be measured.")
    key.append(slop_lists.named(found.slop_lists))
    notes = [*found.notes, *gap_notes(found)]
    if len(notes) > MOST_NOTES:
        notes[MOST_NOTES - 1 :] = [f"The command prints {len(notes) - MOST_NOTES + 1} more notes."]
    return [" ".join(key), *notes]


def _wrapped(texts: Iterable[str]) -> list[str]:
    """A long name is shortened in the middle, since checkpoints differ at the end of theirs."""
    plain = (re.sub(r"(\S{18})\S{6,}(\S{30})", r"\1…\2", legible(text).replace("`", "")) for text in texts)
    return [line for text in plain for line in fitted(text, LINE_CHARACTERS).splitlines()]
