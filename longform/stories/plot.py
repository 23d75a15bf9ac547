"""The degradation plot: chapter means with their interval, over faint single stories."""

import io
import math
import textwrap
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from longform.calls.served import Served, conflicts
from longform.display.wording import listed, with_interval, with_rubric
from longform.errors import InputError
from longform.languages import ENGLISH
from longform.stats.bootstrap import Floats, Interval, column_intervals
from longform.stats.stretches import by_stretch, stretches
from longform.store.disk import write_atomic
from longform.store.locate import short_name
from longform.stories.change_text import shape_name
from longform.stories.judged import JudgedRun
from longform.stories.notes import NO_SIGNAL
from longform.stories.plot_fonts import USUAL_FONT, fitted, legible, shortened, with_fonts
from longform.stories.result import Figures
from longform.stories.reweighing import Marks, not_for_all
from longform.stories.scores import chapter_matrix, column_means, scores_of
from slop.language import name_of

Series = Sequence[float | None]
SUFFIXES = (".png", ".svg", ".pdf")
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "os^Dv<"
FALLING = ("decay", "cliff", "final-collapse", "middle-sag")
GREY, RED = "#444444", "#B00020"
MOST_FAINT_STORIES = 60
UNEVEN = "Stories differ in length, so later chapters rest on fewer."


@dataclass(frozen=True)
class RunCurve:
    name: str
    judged_by: str | None
    basis: Hashable
    """Equal for runs whose levels can be compared."""
    premises: frozenset[str]
    total: int
    no_signal: bool
    figures: Figures
    means: Series
    """By chapter or, like the three fields below, by stretch if there are any."""
    intervals: Sequence[Interval | None]
    stories: Sequence[Series]
    judges: Sequence[tuple[str, Series]]
    """A panel's members."""
    guides: Mapping[str, str] = field(default_factory=dict)
    """By premise, a digest of the criteria, checklist or reference that it was judged against."""
    passed_over: str | None = None
    trimmed: bool = False
    """Some turns were written without earlier ones, to fit a window."""
    served: Served = frozenset()
    stretches: Sequence[range] = ()
    language: str = ENGLISH
    marks: Marks = field(default_factory=Marks)

    def points(self, values: Iterable[float | None]) -> tuple[list[float], list[float]]:
        """Where to draw one of its series. A stretch stands at its middle."""
        places, heights = _points(values)
        return [(span[0] + span[-1]) / 2 for span in self.stretches] or places, heights

    @property
    def is_uneven(self) -> bool:
        return any(line and line[-1] is None for line in self.stories)

    @property
    def mean_name(self) -> str:
        return f"mean of {len(self.stretches[0])} chapters" if self.stretches else "chapter mean"


def curve_of_run(judged: JudgedRun) -> RunCurve:
    scores, judging = scores_of(judged), judged.judging
    spans = stretches(scores.chapters.shape[1])

    def drawn(chapters: Floats) -> Floats:
        return by_stretch(chapters, spans) if spans else chapters

    matrix = drawn(scores.chapters)
    judges = [
        (short_name(one.method.judge.model), column_means(drawn(chapter_matrix(one))))
        for one in judged.joint_members
    ]
    return RunCurve(
        name=scores.run,
        judged_by=with_rubric(short_name(judging.judge), judging.rubric_name) if judging else None,
        basis=scores.basis,
        premises=frozenset(map("".join, scores.premise_guides)),
        total=scores.total,
        no_signal=scores.no_signal,
        figures=scores.figures(),
        means=column_means(matrix),
        intervals=column_intervals(matrix, scores.premises),
        stories=[[None if math.isnan(v) else v for v in row] for row in matrix.tolist()],
        judges=judges,
        guides=dict(scores.premise_guides),
        passed_over=judged.passed_over,
        trimmed=scores.trimmed_turns > 0,
        served=scores.served,
        stretches=spans,
        language=scores.language,
        marks=scores.marks,
    )


def plot_curves(curves: Sequence[RunCurve], path: Path, caption: str = "") -> None:
    ordered = sorted(curves, key=lambda curve: (curve.figures.score is None, -(curve.figures.score or 0)))
    with plot_style():
        if len(ordered) == 1:
            figure = _single(ordered[0])
        else:
            figure = _overlay(ordered) if len(ordered) <= len(COLOURS) else _panels(ordered, caption)
        save(figure, path)


def plot_style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "font.family": [USUAL_FONT],
            "font.size": 10,
            "text.parse_math": False,  # A model's name may hold dollar signs.
            "axes.spines.top": False,
            "axes.spines.right": False,
        }
    )


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot draw {path}. End its name with one of {', '.join(SUFFIXES)}.")


def save(figure: Figure, path: Path) -> None:
    check_suffix(path)
    picture = io.BytesIO()
    with with_fonts(figure):
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=130)
    write_atomic(path, picture.getvalue())


def _single(curve: RunCurve) -> Figure:
    judged = f"judged by {curve.judged_by}" if curve.judged_by else "not judged yet"
    judged += f". {UNEVEN}" * curve.is_uneven
    figure, axes = _one_chart([curve], _label(curve.name), f"{_headline(curve)}\n{judged}")
    if curve.figures.score is not None:
        _stories(axes, curve)
        for place, (judge, line) in enumerate(curve.judges, 1):
            axes.plot(*curve.points(line), "--", color=COLOURS[place % len(COLOURS)], label=_label(judge))
        _chapters(axes, curve, COLOURS[0], "chapter mean")
        _mean(axes, curve, COLOURS[0], curve.mean_name, band="95% interval")
        figure.legend(loc="outside lower center", frameon=False, ncols=4 if curve.stretches else 3)
    return figure


def _overlay(curves: Sequence[RunCurve]) -> Figure:
    figure, axes = _one_chart(curves, "Score by chapter", _how_judged(curves))
    mixed = len({curve.judged_by for curve in curves}) > 1
    for curve, colour, marker in zip(curves, COLOURS, MARKERS, strict=False):
        judge = f"\n{_label(curve.judged_by, 90)}" if mixed and curve.judged_by else ""
        _chapters(axes, curve, colour)
        _mean(axes, curve, colour, f"{_label(curve.name, 50)}: {_headline(curve)}{judge}", marker=marker)
    figure.legend(loc="outside lower center", frameon=False, fontsize=9)
    return figure


def _panels(curves: Sequence[RunCurve], caption: str) -> Figure:
    """Draw a panel for each run, all on one scale."""
    columns = max(4, math.ceil(math.sqrt(len(curves))))
    rows = math.ceil(len(curves) / columns)
    width, height = 2.75 * columns + 0.7, 1.85 * rows + 1.7
    figure = Figure(figsize=(width, height))
    # A fixed layout, since fitting one to the text takes long for many panels.
    margins = {
        "left": 0.7 / width,
        "right": 1 - 0.15 / width,
        "top": 1 - 1.4 / height,
        "bottom": 0.8 / height,
    }
    grid = figure.add_gridspec(rows, columns, wspace=0.08, hspace=0.5, **margins)
    chapters = max(len(curve.figures.chapters) for curve in curves)
    for index, curve in enumerate(curves):
        axes = figure.add_subplot(grid[index])
        _stories(axes, curve)
        colour = COLOURS[curve.figures.degradation.shape in FALLING]
        _chapters(axes, curve, colour)
        _mean(axes, curve, colour, "", size=3)
        _frame(axes, chapters, ticks=8 if chapters < 100 else 5)
        axes.set_yticks([0, 50, 100])
        axes.tick_params(
            labelsize=8, labelleft=index % columns == 0, labelbottom=index + columns >= len(curves)
        )
        axes.set_title(_label(curve.name, 32), fontsize=9, fontweight="bold", loc="left", pad=14)
        summary = _headline(curve, brief=True)
        axes.text(0, 1.04, summary, transform=axes.transAxes, fontsize=8, color=GREY)
    figure.suptitle("Score by chapter", fontweight="bold", fontsize=13, y=1 - 0.15 / height)
    key = "Grey lines are single stories. Orange marks a drop that is more than noise."
    warning = f" {NO_SIGNAL}" if any(curve.no_signal for curve in curves) else ""
    detail = _wrapped(f"{_how_judged(curves)} {key}{warning}", 38 * columns)
    figure.text(0.5, 1 - 0.42 / height, detail, ha="center", va="top", fontsize=9, color=GREY)
    figure.supxlabel("Chapter", y=0.32 / height, fontsize=10)
    figure.supylabel("Score (0–100)", x=0.1 / width, fontsize=10)
    figure.text(0.5, 0.1 / height, legible(caption), ha="center", fontsize=8.5, color=GREY)
    return figure


def _one_chart(curves: Sequence[RunCurve], title: str, detail: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(9, 5.2 + 0.25 * (len(curves) - 1)), layout="constrained")
    axes = figure.add_subplot(xlabel="Chapter", ylabel="Score (0–100)")
    _frame(axes, max(len(curve.figures.chapters) for curve in curves), ticks=20)
    figure.suptitle(title, fontweight="bold")
    axes.set_title(_wrapped(detail, 110), fontsize=9.5, color=GREY)
    warning = NO_SIGNAL if any(curve.no_signal for curve in curves) else ""
    if all(curve.figures.score is None for curve in curves):
        warning = "No story is fully judged yet."
    if warning:
        box = {"facecolor": "white", "edgecolor": RED, "alpha": 0.9}
        text = textwrap.fill(warning, 70)
        axes.text(0.5, 0.95, text, transform=axes.transAxes, ha="center", va="top", color=RED, bbox=box)
    return figure, axes


def _frame(axes: Axes, chapters: int, ticks: int) -> None:
    margin = max(0.3, chapters / 250)
    axes.set(ylim=(0, 100), xlim=(1 - margin, max(chapters, 1) + margin))
    axes.xaxis.set_major_locator(MaxNLocator(nbins=ticks, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", alpha=0.25)


def _stories(axes: Axes, curve: RunCurve) -> None:
    if len(curve.stories) < 2:
        return
    # Evenly spread, so that the ones shown do not all come from the first premises.
    step = math.ceil(len(curve.stories) / MOST_FAINT_STORIES)
    for count, line in enumerate(curve.stories[::step]):
        label = None if count else "single stories" if step == 1 else f"single stories (one in {step})"
        marker = "_" if len(line) == 1 else ""
        axes.plot(*curve.points(line), color="#777777", alpha=0.25, linewidth=0.8, marker=marker, label=label)


def _chapters(axes: Axes, curve: RunCurve, colour: str, label: str = "") -> None:
    """A book's single chapters, as dots behind its stretches, which would hide a lone collapse."""
    if curve.stretches:
        places, means = _points(curve.figures.chapters)
        axes.plot(places, means, ".", color=colour, alpha=0.5, markersize=5, markeredgewidth=0, label=label)


def _mean(
    axes: Axes, curve: RunCurve, colour: str, label: str, band: str = "", marker: str = "o", size: float = 6
) -> None:
    places, means = curve.points(curve.means)
    if any(curve.intervals):
        low, high = (_points(ci[end] if ci else None for ci in curve.intervals)[1] for end in (0, 1))
        if sum(map(bool, curve.intervals)) == 1:  # A band needs a width.
            axes.vlines(places, low, high, color=colour, alpha=0.3, linewidth=6, label=band)
        else:
            axes.fill_between(places, low, high, color=colour, alpha=0.16, linewidth=0, label=band)
    axes.plot(places, means, color=colour, marker=marker, markersize=size, linewidth=2, label=label)


def _how_judged(curves: Sequence[RunCurve]) -> str:
    judged = [curve for curve in curves if curve.figures.score is not None]
    if not judged:
        return ""
    bands = "\nBands are 95% intervals." if any(any(curve.intervals) for curve in judged) else ""
    if sizes := sorted({len(curve.stretches[0]) for curve in judged if curve.stretches}):
        bands += f" Where dots mark single chapters, a line joins means of {' or '.join(map(str, sizes))}."
    bands += f" {UNEVEN}" * any(curve.is_uneven for curve in judged)
    if newer := [_label(curve.name, 32) for curve in judged if curve.passed_over]:
        who = ", ".join(newer) if len(newer) <= 2 else f"{len(newer)} runs"
        bands += f" Not drawn: a newer judging of {who}. A report says why."
    if trimmed := [_label(curve.name, 32) for curve in judged if curve.trimmed]:
        who = ", ".join(trimmed) if len(trimmed) <= 2 else f"{len(trimmed)} runs"
        bands += f" Written with --context-tokens: {who}."
    if len(languages := sorted({name_of(curve.language) for curve in judged})) > 1:
        return f"The runs are in {listed(languages)}, so the levels cannot be compared.{bands}"
    if len({curve.basis for curve in judged}) > 1:
        return f"Judges, their windows or rubrics differ, so the levels cannot be compared.{bands}"
    if conflicts(fact for curve in judged for fact in curve.served):
        return f"The model behind the judge's name changed, so the levels cannot be compared.{bands}"
    guides = {pair for curve in judged for pair in curve.guides.items()}
    if len(guides) > len(dict(guides)):
        return (
            f"A premise's criteria, checklist or reference differ, so the levels cannot be compared.{bands}"
        )
    own = " Each run is on its own scored premises." if len({c.premises for c in judged}) > 1 else ""
    if not_for_all(curve.marks for curve in judged):
        own += " Not all have the same criteria; `longform report` ranks them on those in common."
    return f"Judged by {judged[0].judged_by}.{own}{bands}"


def _headline(curve: RunCurve, brief: bool = False) -> str:
    figures = curve.figures
    count = f"{figures.stories}/{curve.total} stories"
    if figures.score is None:
        return f"no score, {count}"
    parts = [with_interval(figures.score, None if brief else figures.ci), count]
    if len(figures.chapters) > 1:
        shape = shape_name(figures.degradation, figures.chapters, curve.no_signal)
        parts.append(shape.replace("chapter ", "") if brief else shape)
    return ", ".join(parts)


def _label(name: str, most: int = 60) -> str:
    return shortened(name, most).lstrip("_")  # Matplotlib hides a label that starts with "_".


def _wrapped(text: str, width: int) -> str:
    return "\n".join(fitted(line, width) for line in legible(text).split("\n"))


def _points(values: Iterable[float | None]) -> tuple[list[float], list[float]]:
    heights = [math.nan if value is None else value for value in values]
    return list(range(1, len(heights) + 1)), heights
