"""`Benchmark`, which each benchmark's module implements, and the arithmetic that they share."""

import importlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np

from longform.bench.options import BENCHMARKS, BenchOptions
from longform.bench.rows import BenchRow, as_given, json_lines, label_key, plain_number
from longform.errors import InputError
from longform.judging.replies import as_score
from longform.messages import Record, Sampler
from longform.stats.bootstrap import Floats, Interval, has_no_width, interval, mean_estimate
from longform.story import Premise

Values = Mapping[str, Sequence[float]]
"""By task id. A task without a verdict has no values."""
BENCH_OPTIONS = ("baseline", "length_margin", "subsets", "guides")
"""The options that only some benchmarks take."""
EMPTY = "[This model response is empty.]"
TRUNCATED = "... (truncated)"
"""WildBench's own marks in its result files."""


class Figure(Record):
    """A score on the benchmark's own scale, with its interval. `scored` and `total` count tasks."""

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


@dataclass(frozen=True)
class ResponsePair:
    """One task's two responses. Outcomes are from the tested side's view, the first with it shown as A."""

    own: str
    other: str
    outcomes: tuple[int, ...] = ()
    replies: tuple[str, ...] = ()

    @property
    def skipped(self) -> bool:
        """Whether WildBench skips the pair, as it does when a response is empty or cut short."""
        return any(text.strip() in ("", EMPTY) or text.endswith(TRUNCATED) for text in (self.own, self.other))


@dataclass(frozen=True)
class JudgedTask:
    """One task with its verdict, whether it was judged here or read from the benchmark's own results."""

    task: Premise
    score: float | None = None
    """On 1-10."""
    missing: str = "not judged"
    """Why, if there is no score."""
    marks: dict[str, list[float]] = field(default_factory=dict)
    """By criterion or dimension."""
    response: str | None = None
    length: int | None = None
    comments: dict[str, str] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Whether its response is neither empty nor cut short."""
        return self.length != 0 and not (self.response or "").endswith(TRUNCATED)

    def marks_for(self, names: Iterable[str], scale: float = 1) -> list[float]:
        """Its marks on these criteria or dimensions, if it has a verdict."""
        return [] if self.score is None else [scale * m for name in names for m in self.marks.get(name, ())]


@dataclass(frozen=True)
class BenchVerdicts:
    """Everything that is known of one model on one benchmark."""

    benchmark: str
    model: str | None
    items: list[JudgedTask]
    compared: dict[str, dict[str, ResponsePair | None]] = field(default_factory=dict)
    """By baseline and task id; `None` where the verdict is missing."""
    notes: list[str] = field(default_factory=list)


class BaselineReward(Record):
    reward: Figure
    task_macro: Figure
    groups: dict[str, Figure]
    outcomes: dict[str, int]
    """Verdicts, after the length margin. A pair that was judged in both orders has two."""
    skipped: int
    """Pairs with an empty or truncated side."""
    order_flips: int | None
    """Pairs whose winner changed sides with the order."""


class BaselineRewards(Record):
    length_margin: int | None
    mix: Figure
    task_macro: Figure
    baselines: dict[str, BaselineReward]


class Benchmark(ABC):
    """A benchmark's files, published settings and arithmetic.

    Its judge's wording is `rubrics/methods/NAME.toml`, which also names the judging method.
    """

    title: ClassVar[str]
    bounds: ClassVar[Interval]
    """The lowest and highest score on its scale."""
    score_name: ClassVar[str] = "Overall"
    source: ClassVar[str]
    """Where a user gets its task file."""
    sampler: ClassVar[Sampler]
    max_tokens: ClassVar[int] = 16_000
    id_fields: ClassVar[tuple[str, ...]] = ("id",)
    model_fields: ClassVar[tuple[str, ...]] = ("model",)
    """The fields of a record that hold its task's id, and the tested model's name."""
    options: ClassVar[tuple[str, ...]] = ()
    """Those of `BENCH_OPTIONS` that it takes."""
    judgments_hold_tasks: ClassVar[bool] = False
    """Its judge results repeat each task and the judge's prompt, so they need no task file."""

    @abstractmethod
    def task(self, row: BenchRow) -> Premise:
        """Read a task. Its criteria, checklist or reference go in `details["guide"]`."""

    @abstractmethod
    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates: ...

    def response(self, row: BenchRow, task: Premise) -> str | None:
        """Read a record of `--responses`."""
        return row.optional_text("response")

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        """Read a record of `--judgments`."""
        return JudgedTask(task, as_score(row.require("score")), "judge: unreadable")

    def export_responses(self, verdicts: BenchVerdicts) -> str:
        answered = (item for item in verdicts.items if item.response is not None)
        return json_lines(
            {self.id_fields[0]: as_given(one.task.id), "response": one.response} for one in answered
        )

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        scored = ((item.task.id, item.score) for item in verdicts.items if item.score is not None)
        return json_lines({self.id_fields[0]: as_given(id), "score": plain_number(n)} for id, n in scored)

    def with_details(
        self, tasks: list[Premise], task_file: Path | None, options: BenchOptions
    ) -> list[Premise]:
        """Add to the tasks what the benchmark's other files say of them."""
        return tasks

    def is_pair(self, row: BenchRow) -> bool:
        """Whether a record of `--judgments` compares two models."""
        return False

    def rewards(self, verdicts: BenchVerdicts, margin: int | None) -> BaselineRewards | None:
        """The figures of the comparisons with baselines."""
        return None


def benchmark_named(name: str) -> Benchmark:
    if name not in BENCHMARKS:
        raise InputError(f"This version does not know the benchmark {name}. Upgrade longform.")
    benchmark: Benchmark = importlib.import_module(f"longform.bench.{name.replace('-', '_')}").BENCHMARK
    return benchmark


def task_scores(items: Iterable[JudgedTask], scale: Callable[[float], float] = float) -> Values:
    """Each task's 1-10 score, put on the benchmark's scale."""
    return {item.task.id: [] if item.score is None else [scale(item.score)] for item in items}
