"""A benchmark's result, as `--format json` prints it, and what it is computed from."""

from dataclasses import dataclass, field

from longform.bench.baselines import ResponsePair
from longform.messages import Record
from longform.stats.bootstrap import Interval
from longform.story import Premise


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


@dataclass(frozen=True)
class BenchVerdicts:
    """Everything that is known of one model on one benchmark."""

    benchmark: str
    model: str | None
    items: list[JudgedTask]
    duels: dict[str, dict[str, ResponsePair | None]] = field(default_factory=dict)
    """By baseline and task id; `None` where the verdict is missing."""
    notes: list[str] = field(default_factory=list)


class Figure(Record):
    """On the leaderboard's scale. `scored` and `total` count tasks."""

    score: float | None
    ci: Interval | None
    scored: int
    total: int


Breakdown = dict[str, dict[str, Figure]]


class TaskCounts(Record):
    scored: int
    total: int
    missing: dict[str, int]
    """By cause."""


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


class BenchResult(Record):
    benchmark: str
    run: str | None = None
    test_model: str | None
    judge_model: str | None = None
    judging: str | None = None
    score: float | None
    """The overall figure on the leaderboard's scale; for WildBench, the plain WB-Score."""
    ci: Interval | None
    tasks: TaskCounts
    mean_score: float | None
    """The mean over tasks, on the judge's own 1-10."""
    task_macro: Figure | None = None
    average_length: float | None
    """In characters, without empty or truncated responses."""
    breakdown: Breakdown
    rewards: BaselineRewards | None = None
    cost_usd: float | None = None
    notes: list[str]
