"""The degradation plot: chapter means with their interval, over faint single stories."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from longform.errors import InputError
from longform.report.wording import number, printable, shape, with_interval
from longform.results.models import RunResult
from longform.results.notes import NO_SIGNAL
from longform.store.disk import write_atomic

SUFFIXES = (".png", ".svg", ".pdf")
# Okabe and Ito's palette, which colour-blind readers can tell apart, and one grey.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")
LINES = (("-", "o"), ("--", "s"), (":", "^"), ("-.", "D"))
CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")
MOST_FAINT_STORIES = 60
MOST_BANDS = 6


def plot_runs(results: Sequence[RunResult], path: Path) -> None:
    with matplotlib.rc_context(style()):  # type: ignore[arg-type]
        figure = Figure(figsize=(9, 5.2 + 0.2 * max(0, len(results) - 1)), layout="constrained")
        axes = figure.add_subplot()
        ranked = sorted(results, key=lambda result: -(result.score or 0))
        same_judging = len({(r.judge_model, r.rubric_hash) for r in results}) == 1
        for index, result in enumerate(ranked):
            _draw(axes, result, index, len(results), same_judging)
        _frame(axes, max(len(result.chapters) for result in results))
        _titles(figure, axes, results, same_judging)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside lower center", frameon=False, ncols=3 if len(results) == 1 else 1)
        save(figure, path)


def style() -> dict[str, object]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in CJK_FONTS if name in installed)],
        "font.size": 10,
        "text.parse_math": False,  # A model's name may hold dollar signs.
        "axes.spines.top": False,
        "axes.spines.right": False,
    }


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot draw {path}. End its name with one of {', '.join(SUFFIXES)}.")


def save(figure: Figure, path: Path) -> None:
    check_suffix(path)
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=130)
    write_atomic(path, picture.getvalue())


def _draw(axes: Axes, result: RunResult, index: int, runs: int, same_judging: bool) -> None:
    colour = COLOURS[index % len(COLOURS)]
    line, marker = LINES[index // len(COLOURS) % len(LINES)]
    places = [chapter.chapter for chapter in result.chapters]
    if runs == 1:
        stories = [story for story in result.story_results if story.score is not None][:MOST_FAINT_STORIES]
        for count, story in enumerate(stories):
            scores = _gaps([chapter.score for chapter in story.chapters])
            label = None if count else "single stories"
            axes.plot(places[: len(scores)], scores, color="#777777", alpha=0.25, linewidth=0.8, label=label)
        for place, judge in enumerate(result.panel, 1):
            own = COLOURS[place % len(COLOURS)]
            axes.plot(places, _gaps(judge.chapters), "--", color=own, label=_label(judge.judge_model))
    if runs <= MOST_BANDS and any(chapter.ci for chapter in result.chapters):
        low, high = (_gaps([c.ci[end] if c.ci else None for c in result.chapters]) for end in (0, 1))
        label = "95% interval" if runs == 1 else None
        axes.fill_between(places, low, high, color=colour, alpha=0.16, linewidth=0, label=label)
    judged = "" if same_judging else f" [{result.judging}]"
    name = "chapter mean" if runs == 1 else f"{_label(result.run)}{judged}: {_headline(result)}"
    if result.score is not None or runs > 1:
        means = _gaps([chapter.score for chapter in result.chapters])
        axes.plot(
            places, means, color=colour, linestyle=line, marker=marker, linewidth=2, label=printable(name)
        )


def _frame(axes: Axes, chapters: int) -> None:
    axes.set(xlabel="Chapter", ylabel="Score (0–100)", ylim=(0, 100), xlim=(0.7, chapters + 0.3))
    axes.xaxis.set_major_locator(MaxNLocator(nbins=20, integer=True, min_n_ticks=1))
    axes.grid(axis="y", alpha=0.25)


def _titles(figure: Figure, axes: Axes, results: Sequence[RunResult], same_judging: bool) -> None:
    first = results[0]
    detail = f"judged by {first.judge_model} with {first.rubric}" if first.judging else "not judged yet"
    if not same_judging:
        detail = "judges or rubrics differ, so the levels cannot be compared"
    if len(results) == 1:
        detail = f"{_headline(first)}; {detail}"
    elif len(results) <= MOST_BANDS:
        detail += "; bands are 95% intervals"
    figure.suptitle(_label(first.run) if len(results) == 1 else "Score by chapter", fontweight="bold")
    axes.set_title(textwrap.fill(printable(detail), 105), fontsize=9.5, color="#444444")
    warning = NO_SIGNAL if any(result.no_signal for result in results) else ""
    if all(result.score is None for result in results):
        warning = "No story is fully judged yet."
    if warning:
        box = {"facecolor": "white", "edgecolor": "#B00020", "alpha": 0.9}
        text = textwrap.fill(warning, 70)
        axes.text(0.5, 0.95, text, transform=axes.transAxes, ha="center", va="top", color="#B00020", bbox=box)


def _headline(result: RunResult) -> str:
    count = f"{result.stories.scored}/{result.stories.total} stories"
    if result.score is None:
        return f"{number(None)}, {count}"
    return f"{with_interval(result.score, result.ci)}, {count}, {shape(result)}"


def _label(name: str) -> str:
    name = printable(name).lstrip("_")  # Matplotlib hides a label that starts with an underscore.
    return name if len(name) <= 60 else f"{name[:59]}…"


def _gaps(values: Sequence[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]
