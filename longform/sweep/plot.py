"""Score and degradation across a sweep: a row for each run, in the sweep's order."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from longform.display.wording import counted, listed, number, with_rubric
from longform.stats.bootstrap import Interval
from longform.stories.change_text import change_interval, change_of
from longform.stories.notes import NO_SIGNAL
from longform.stories.plot import COLOURS, plot_style, save
from longform.stories.plot_fonts import fitted, legible
from longform.stories.result import RunResult
from longform.stories.rivals import pipeline_name, unlike, writing_differences
from longform.stories.rivals_text import in_a_line

_Value = tuple[float | None, Interval | None]

LEAST_SPAN = 20.0
"""Points across a panel, so that a small difference does not fill it."""
GREY = "#777777"
FALLS_DIFFER = "Changes can be compared only between runs of like numbers of chapters."


def plot_sweep(results: Sequence[RunResult], title: str, path: Path) -> None:
    shown = [result.ranked or result for result in results]
    apart = [len(results) > 1 and result.rank is None for result in results]
    rivals = writing_differences({result.run: result.writing for result in results}, settings=False)
    labels = [_label(result, results if rivals else ()) for result in results]
    row_inches = 0.42 + 0.14 * max(label.count("\n") for label in labels)
    with plot_style():
        figure = Figure(figsize=(11, min(2.4 + row_inches * len(results), 400)), layout="constrained")
        scores, falls = figure.subplots(1, 2, sharey=True)
        _panel(scores, [(one.score, one.ci) for one in shown], apart, COLOURS[0], (0, 100))
        curves = [one.degradation for one in shown]
        changes = [(change_of(one.first_to_last), change_interval(one.first_to_last_ci)) for one in curves]
        falls.axvline(0, color="#444444", linewidth=0.8)
        _panel(falls, changes, apart, COLOURS[1], (-100, 100), including=0)
        scores.set_xlabel("Score (0–100)\nhigher is better")
        falls.set_xlabel("Change from first chapter to last, in points\nminus is a drop")
        scores.set_yticks(range(len(results)), labels)
        scores.set_ylim(len(results) - 0.4, -0.8)
        figure.suptitle(legible(title), fontweight="bold")
        figure.supxlabel(fitted(_caption(results, any(apart)), 160), fontsize=9, color="#444444")
        save(figure, path)


def _panel(
    axes: Axes,
    points: Sequence[_Value],
    apart: Sequence[bool],
    colour: str,
    bounds: Interval,
    including: float | None = None,
) -> None:
    reached = [] if including is None else [including]
    for row, ((value, ci), unranked) in enumerate(zip(points, apart, strict=True)):
        if value is None:
            axes.text(0.02, row, "no value", transform=axes.get_yaxis_transform(), va="center", color=GREY)
            continue
        ink = GREY if unranked else colour
        if ci:
            axes.plot(ci, (row, row), color=ink, linewidth=2, marker="|")
        axes.plot(value, row, "o", color=ink, markerfacecolor="white" if unranked else ink, clip_on=False)
        axes.annotate(number(value), (value, row), (0, 5), textcoords="offset points", ha="center", size=8.5)
        reached += [value, *(ci or ())]
    low, high = (min(reached), max(reached)) if reached else bounds
    margin = max(0.06 * (high - low), (LEAST_SPAN - (high - low)) / 2)
    axes.set_xlim(max(bounds[0], low - margin), min(bounds[1], high + margin))
    axes.xaxis.set_major_locator(MaxNLocator(nbins=6, steps=[1, 2, 5, 10]))
    axes.grid(axis="x", alpha=0.25)


def _label(result: RunResult, rivals: Sequence[RunResult] = ()) -> str:
    """A run's label, wrapped and never cut, since the names in a sweep may differ anywhere."""
    lines = [f"{result.run}  ({result.stories.scored}/{result.stories.total})"]
    if rivals:
        name = pipeline_name(result.writing, (one.writing for one in rivals))
        lines += in_a_line(result.writing.model_copy(update={"pipeline": name})).split("; ")
    return "\n".join(fitted(legible(line), 42, break_on_hyphens=True) for line in lines)


def _caption(results: Sequence[RunResult], some_apart: bool) -> str:
    first = next((result for result in results if result.ranked), results[0])
    common = f", on {counted(first.ranked.field_premises, 'premise')}" if first.ranked else ""
    adjusted = any(result.ranked and result.ranked.adjustment for result in results)
    left_out = first.ranked.left_out if first.ranked else []
    parts = [
        f"Judged by {with_rubric(first.judge_model, first.rubric)}{common}.",
        "Scores are adjusted for the premises that each run has." if adjusted else "",
        f"Scored without {listed(left_out, 8)}, which not every run has." if left_out else "",
        FALLS_DIFFER if unlike(result.writing.chapters for result in results) else "",
        "Bars are 95% intervals; brackets give stories scored.",
        "Hollow points are unranked, each on its own stories." if some_apart else "",
        NO_SIGNAL if any(result.no_signal for result in results) else "",
    ]
    return legible(" ".join(filter(None, parts)))
