"""`Benchmark`, which each benchmark's module implements, and the verdicts that its figures are made from."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from longform.bench.figures import Aggregates, Figure, Values
from longform.bench.options import BENCHMARKS, BenchOptions
from longform.bench.rows import BenchRow, as_given, json_lines, plain_number
from longform.errors import InputError
from longform.judging.replies import as_score
from longform.messages import Record, Sampler
from longform.story import Premise

BENCH_OPTIONS = ("baseline", "length_margin", "subsets", "guides")
"""The options that only some benchmarks take."""
EMPTY = "[This model response is empty.]"

TRUNCATED = "... (truncated)"
"""WildBench's own marks in its result files."""


@dataclass(frozen=True)
class ResponsePair:
    """One task's two responses. Outcomes are from the tested side's view, the first with it shown as A."""

    own: str
    other: str
    outcomes: tuple[int, ...] = ()
    replies: tuple[str, ...] = ()

    @property
    def skipped(self) -> bool:
        """WildBench compares no response that is empty or that it cut short."""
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
    duels: dict[str, dict[str, ResponsePair | None]] = field(default_factory=dict)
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
