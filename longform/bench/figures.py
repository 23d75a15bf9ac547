"""A benchmark's figures: means over tasks and what is made of them, with intervals."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from pydantic import PrivateAttr

from longform.bench.rows import label_key
from longform.messages import Record
from longform.stats.bootstrap import Floats, Interval, has_no_width, interval, mean_estimate
from longform.story import Premise

Values = Mapping[str, Sequence[float]]
"""By task id. A task without a verdict has no values."""
Combine = Callable[[Floats], Any]
"""One number from several means. A result may be sent to another process, so it is no lambda."""
_ITERATION = re.compile(r"~\d+$")


def piece_id(prompt: str, iteration: int) -> str:
    """The id of one of several tasks that share a prompt. Intervals resample such tasks together."""
    return f"{prompt}~{iteration}"


def prompt_of(task: str) -> str:
    return _ITERATION.sub("", task)


@dataclass(frozen=True)
class Formula:
    """How a figure is made from the means of some columns, so that two runs' can be resampled together."""

    columns: Sequence[Values] = field(compare=False)
    combine: Combine = field(default=np.mean, compare=False)

    def statistic(self, tasks: Sequence[str]) -> Callable[[Floats], float]:
        """The figure, given a weight for each of `tasks`."""
        sums, counts = self.table(tasks, sum), self.table(tasks, len)
        return lambda weights: float(self.combine((weights @ sums) / (weights @ counts)))

    def table(self, tasks: Sequence[str], of: Callable[[Sequence[float]], float]) -> Floats:
        return np.array([[of(column.get(task, ())) for column in self.columns] for task in tasks], float)

    def strata(self, tasks: Sequence[str]) -> list[str]:
        """The first column that holds each task's prompt."""
        first: dict[str, int] = {}
        for task, counts in zip(tasks, self.table(tasks, len), strict=True):
            first.setdefault(prompt_of(task), int(counts.argmax()))
        return [str(first[prompt_of(task)]) for task in tasks]


class Figure(Record):
    """A score on the benchmark's own scale, with its interval. `scored` and `total` count tasks."""

    score: float | None
    ci: Interval | None
    scored: int
    total: int
    _formula: Formula | None = PrivateAttr(None)

    @property
    def formula(self) -> Formula | None:
        """Runs can be compared and ranked by a figure that has one."""
        return self._formula

    def made_by(self, formula: Formula) -> "Figure":
        self._formula = formula
        return self


def pooled_mean(values: Values, bounds: Interval) -> Figure:
    """The mean of all values. A task's values are resampled together."""
    flat = [(task, value) for task, own in values.items() for value in own]
    found = mean_estimate([value for _, value in flat], [prompt_of(task) for task, _ in flat])
    return Figure(
        score=found.value if found else None,
        ci=found.interval(bounds) if found else None,
        scored=sum(map(bool, values.values())),
        total=len(values),
    ).made_by(Formula([values]))


def combined(
    columns: Sequence[Values], combine: Combine, bounds: Interval, *, fixed_sizes: bool = False
) -> Figure:
    """Any function of the means of some columns, which may share tasks. It needs a value in every one.

    `fixed_sizes` is for columns that share no task, and that the benchmark's authors filled to a plan.
    """
    tasks = sorted({task for values in columns for task, own in values.items() if own})
    total = len({task for values in columns for task in values})
    if not columns or not all(any(values.values()) for values in columns):
        return Figure(score=None, ci=None, scored=len(tasks), total=total)
    formula, prompts = Formula(columns, combine), [prompt_of(task) for task in tasks]
    statistic = formula.statistic(tasks)
    ci = None if fixed_sizes else interval(statistic, prompts, bounds=bounds)
    # A small group vanishes from many plain resamples. Each task then stays within its first group.
    ci = ci or interval(statistic, prompts, strata=formula.strata(tasks), bounds=bounds)
    return Figure(score=statistic(np.ones(len(tasks))), ci=ci, scored=len(tasks), total=total).made_by(
        formula
    )


def macro(groups: Sequence[tuple[float, Values]], bounds: Interval, *, fixed_sizes: bool = False) -> Figure:
    """A weighted mean of groups' means."""
    mean = partial(np.average, weights=[weight for weight, _ in groups])
    return combined([values for _, values in groups], mean, bounds, fixed_sizes=fixed_sizes)


def grouped(
    values: Values, tasks: Iterable[Premise], names: Callable[[Premise], Iterable[str]]
) -> dict[str, Values]:
    found: dict[str, dict[str, Sequence[float]]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for task in tasks:
        for name in filter(None, names(task)) if task.id in values else ():
            found[spellings.setdefault(label_key(name), name)][task.id] = values[task.id]
    return dict(found)


def each(groups: Mapping[str, Values], bounds: Interval) -> dict[str, Figure]:
    return {name: without_false_certainty(pooled_mean(values, bounds)) for name, values in groups.items()}


def without_false_certainty(figure: Figure) -> Figure:
    """Drop an interval that has no width, as when a few verdicts happen to agree."""
    return figure.model_copy(update={"ci": None}) if has_no_width(figure.ci) else figure


class Measure(Record):
    """What a headline figure is called, and its scale."""

    label: str
    low: float
    high: float | None
    """`None` if nothing bounds it."""
    unit: str = ""


class Point(Record):
    x: float
    y: float | None
    ci: Interval | None = None


class Curve(Record):
    """Figures along an axis, such as the length asked or the place in the text."""

    title: str
    x_label: str
    y_label: str
    lines: dict[str, list[Point]]
    dots: list[Point] = []
    """Single responses."""
    y_max: float | None = None
    """The top of the scale, if it has one. It starts at 0."""
    diagonal: bool = False
    """Both axes have one unit, and y = x is the aim."""


def line(figures: Mapping[float, Figure]) -> list[Point]:
    return [Point(x=x, y=one.score, ci=one.ci) for x, one in sorted(figures.items())]
