"""A trend, as `--format json` prints it. Fields may be added, and never removed or renamed."""

from typing import Literal

from pydantic import Field

from longform import slop_lists
from longform.messages import Record
from longform.stats.bootstrap import Interval
from longform.stories.result import StoryCounts

Measure = Literal["score", "fall", "slop", "defects"]


class Point(Record):
    """One run. Its figures are on the premises that its series has in common."""

    run: str
    step: int
    step_from: Literal["label", "name"]
    tags: dict[str, str]
    judging: str | None
    stories: StoryCounts
    own_score: float | None
    """On all its own scored stories, as its report has it. It is not drawn."""
    score: float | None = None
    ci: Interval | None = None
    fall: float | None = None
    """From first chapter to last. Positive means that scores fell."""
    fall_ci: Interval | None = None
    slop: float | None = None
    defects: float | None = None
    """The share of chapters with any defect other than `off_length`."""
    gaps: dict[Measure, str] = {}
    """Why, for each figure that is `None`."""


class Series(Record):
    name: str
    judged_by: str | None
    premises: int
    """How many `score` and `fall` rest on, the same ones at every step."""
    text_premises: int
    """Likewise for `slop` and `defects`, which need no judge."""
    points: list[Point]


class Trend(Record):
    series: list[Series]
    warnings: list[str]
    """Why the lines' levels cannot be set against each other."""
    notes: list[str]
    slop_lists: str = Field(default_factory=slop_lists.name)
