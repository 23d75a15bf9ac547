"""The arithmetic that benchmarks share, over the tasks that have a verdict."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from longform.bench.rows import label_key
from longform.messages import Record
from longform.stats.bootstrap import Floats, Interval, has_no_width, interval, mean_estimate
from longform.story import Premise

Values = Mapping[str, Sequence[float]]
"""By task id. A task without a verdict has no values."""


class Figure(Record):
    """On the leaderboard's scale. `scored` and `total` count tasks."""

    score: float | None
    ci: Interval | None
    scored: int
    total: int


Breakdown = dict[str, dict[str, Figure]]


@dataclass(frozen=True)
class Aggregates:
    """A benchmark's own figures."""

    overall: Figure
    breakdown: Breakdown
    task_macro: Figure | None = None
    note: str = ""


def pooled_mean(values: Values, bounds: Interval) -> Figure:
    """The mean of all values. A task's values are resampled together."""
    flat = [(task, value) for task, own in values.items() for value in own]
    found = mean_estimate([value for _, value in flat], [task for task, _ in flat])
    return Figure(
        score=found.value if found else None,
        ci=found.interval(bounds) if found else None,
        scored=sum(map(bool, values.values())),
        total=len(values),
    )


def macro(groups: Sequence[tuple[float, Values]], bounds: Interval, *, fixed_sizes: bool = False) -> Figure:
    """A weighted mean of groups' means, which may share tasks. It needs a verdict in every group.

    `fixed_sizes` is for groups that share none, and that the benchmark's authors filled to a plan.
    """
    tasks = sorted({task for _, values in groups for task, own in values.items() if own})
    total = len({task for _, values in groups for task in values})
    if not all(any(values.values()) for _, values in groups):
        return Figure(score=None, ci=None, scored=len(tasks), total=total)
    sums = np.array([[sum(values.get(task, ())) for _, values in groups] for task in tasks], float)
    counts = np.array([[len(values.get(task, ())) for _, values in groups] for task in tasks], float)

    def statistic(weights: Floats) -> float:
        return float(np.average((weights @ sums) / (weights @ counts), weights=[w for w, _ in groups]))

    ci = None if fixed_sizes else interval(statistic, tasks, bounds=bounds)
    # A small group vanishes from many plain resamples. Each task then stays within its first group.
    ci = ci or interval(statistic, tasks, strata=[str(row.argmax()) for row in counts], bounds=bounds)
    return Figure(score=statistic(np.ones(len(tasks))), ci=ci, scored=len(tasks), total=total)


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
