"""`Benchmark`, which each benchmark's module implements, and what passes through it."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from longform.bench.asking import Asker, BenchWording, own_method
from longform.bench.figures import Curve, Figure, Measure, Values
from longform.bench.options import BENCHMARKS, BenchOptions
from longform.bench.rows import BenchRow, as_given, json_lines, plain_number, read_rows
from longform.errors import InputError
from longform.judging.method import Method
from longform.judging.replies import as_score
from longform.messages import Record, Sampler
from longform.stats.bootstrap import Interval
from longform.stats.margins import Ratings
from longform.story import Premise

BENCH_OPTIONS = ("baseline", "length_margin", "subsets", "guides")
"""The options that only some benchmarks take."""
CAUTION_SHARE = 0.05
"""A fault in less of a run than this gets no `Aggregates.caution`."""
EMPTY = "[This model response is empty.]"
TRUNCATED = "... (truncated)"
"""WildBench's own marks in its result files."""


Breakdown = dict[str, dict[str, Figure]]
Export = str | list[dict[str, Any]]
"""A file's text; or flat records, which become CSV or JSON Lines by the file's name."""


@dataclass(frozen=True)
class Aggregates:
    """A benchmark's own figures."""

    overall: Figure
    breakdown: Breakdown
    task_macro: Figure | None = None
    note: str = ""
    caution: str = ""
    """A note that the score may flatter the model. `compare` repeats it, and calls that run no better."""
    figures: dict[str, Figure] = field(default_factory=dict)
    """Further headline figures, under the keys of `Benchmark.measures`."""
    curves: list[Curve] = field(default_factory=list)
    ratings: Ratings | None = None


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
    """On 1-10, unless the benchmark has its own `judge`."""
    missing: str = "not judged"
    """Why, if there is no score."""
    marks: dict[str, list[float]] = field(default_factory=dict)
    """By criterion or dimension. Without a score, they are `Benchmark.marks_so_far`."""
    response: str | None = None
    length: int | None = None
    comments: dict[str, str] = field(default_factory=dict)
    """`judgment` is the judge's whole reply."""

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
    totals: Aggregates | None = None
    """The figures, if they were read from a table that holds no single verdicts."""
    rivals: Sequence[Mapping[str, float]] = ()
    """The `Benchmark.rank_values` of other models whose verdicts were read with these."""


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

    Its judge's wording is `rubrics/methods/NAME.toml`, which also names the judging method: one that stories
    have too, or `bench:NAME` for the benchmark's own `judge`.
    """

    title: ClassVar[str]
    bounds: ClassVar[Interval]
    """The lowest and highest score on its scale. The highest may be infinite."""
    score_name: ClassVar[str] = "Overall"
    unit: ClassVar[str] = ""
    finding: ClassVar[str] = "It scores {score}"
    """The sentence that opens a result, without its full stop. The score comes with its unit or scale."""
    lower_is_better: ClassVar[bool] = False
    """Of all its figures."""
    measures: ClassVar[Mapping[str, Measure]] = {}
    """Its further headline figures, by their keys in JSON."""
    headings: ClassVar[Mapping[str, str]] = {}
    """What the figures are in a table of its breakdown, where they are not scores on its scale."""
    source: ClassVar[str]
    """Where a user gets its task file."""
    usual_tasks: ClassVar[int] = 0
    """How many the smallest such file has."""
    sampler: ClassVar[Sampler]
    max_tokens: ClassVar[int] = 16_000
    shortest: ClassVar[int] = 0
    """A reply of fewer characters is asked for again, and in the end is missing."""
    id_fields: ClassVar[tuple[str, ...]] = ("id",)
    model_fields: ClassVar[tuple[str, ...]] = ("model",)
    """The fields of a record that hold its task's id, and the tested model's name."""
    suffixes: ClassVar[tuple[str, ...]] = (".json", ".jsonl", ".parquet", ".csv")
    """Of the files that are read from a folder."""
    options: ClassVar[tuple[str, ...]] = ()
    """Those of `BENCH_OPTIONS` that it takes."""
    judgments_hold_tasks: ClassVar[bool] = False
    """Its judge results repeat each task, so they need no task file."""
    judgments_need_tasks: ClassVar[bool] = False
    """Its judge results cannot be scored without the task file."""
    exports_panels: ClassVar[bool] = True
    """Its judge results can hold the mean of several judges."""
    wording: ClassVar[type[BenchWording]] = BenchWording
    """What its wording file holds, if it has its own `judge`."""
    has_judge: ClassVar[bool] = True
    """If not, `judge` asks nothing."""
    has_margins: ClassVar[bool] = False
    """`compare --pairwise` rates its runs by `margin`."""
    mean_rank: ClassVar[str] = ""
    """If models are ranked on each task by `rank_values`, the key in `measures` of their mean rank."""

    @abstractmethod
    def task(self, row: BenchRow) -> Premise:
        """Read a task. For a method that stories have too, its guide goes in `details["guide"]`."""

    @abstractmethod
    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates: ...

    def group_label(self, name: str) -> str:
        """How a row of its breakdown reads on screen."""
        return name.replace("_", " ")

    def rows(self, path: Path) -> list[BenchRow]:
        """The records of any of its files: one for each task, response or verdict."""
        return read_rows(path)

    def id_of(self, row: BenchRow) -> str:
        """The task that a response or verdict is for."""
        return row.id(*self.id_fields)

    def token_limit(self, tasks: Sequence[Premise]) -> int:
        return self.max_tokens

    def words_asked(self, task: Premise) -> int:
        """About how long a response is, for a forecast."""
        return 1000

    def filler(self, task: Premise, text: str) -> str:
        """A forecast's filler `text`, put in a response's form if the judge's questions depend on that."""
        return text

    def reply(self, task: Premise, text: str) -> str:
        """The response in a writer's reply. Raise `Invalid` to have it asked for again."""
        return text

    async def judge(self, asker: Asker[Any], task: Premise, response: str) -> JudgedTask:
        """Judge a response: a score, marks and comments. A panel's are the means of its judges'."""
        raise InputError(f"{self.title} has no questions of its own. Name another method in its wording.")

    async def marks_so_far(self, asker: Asker[Any], task: Premise, response: str) -> dict[str, float]:
        """Of a response that lacks its verdict, the marks that are in and count by themselves."""
        return {}

    def rank_values(self, items: Iterable[JudgedTask]) -> dict[str, float]:
        """By task, what `mean_rank` ranks models on. More is better."""
        return {}

    async def margin(self, asker: Asker[Any], task: Premise, first: str, second: str) -> float:
        """How far the response that is shown first beats the other."""
        raise NotImplementedError

    @property
    def method(self) -> type[Method]:
        return own_method(self)

    def totals(self, rows: Sequence[BenchRow], model: str) -> tuple[str | None, Aggregates] | None:
        """If `--judgments` are published totals and no single verdicts: a model's name and its figures."""
        return None

    def response(self, row: BenchRow, task: Premise) -> str | None:
        """Read a record of `--responses`."""
        return row.optional_text("response")

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        """Read a record of `--judgments`."""
        return JudgedTask(task, as_score(row.require("score")), "judge: unreadable")

    def mismatch(self, row: BenchRow, task: Premise) -> str:
        """If a record has the task's id and answers another prompt: how they differ, and what to do."""
        return ""

    def export_responses(self, verdicts: BenchVerdicts) -> Export:
        answered = (item for item in verdicts.items if item.response is not None)
        return json_lines(
            {self.id_fields[0]: as_given(one.task.id), "response": one.response} for one in answered
        )

    def export_judgments(self, verdicts: BenchVerdicts) -> Export:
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
    """Each task's score, put on the benchmark's scale."""
    return {item.task.id: [] if item.score is None else [scale(item.score)] for item in items}
