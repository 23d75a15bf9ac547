"""A comparison, as `--format json` prints it. Fields may be added, and never removed or renamed."""

from typing import Literal

from longform.analysis.difference import Difference
from longform.messages import Record
from longform.results.models import Figures, StoryCounts


class Side(Record):
    run: str
    test_model: str
    judging: str
    judge_model: str
    rubric: str
    score: float | None
    """On all its scored stories."""
    stories: StoryCounts
    compared: Figures
    """On the stories that the comparison uses."""


class CriterionDifference(Difference):
    """Higher is better, for flaws too. `p` is corrected for the number of criteria, and `ci` is not."""

    criterion: str


class Comparison(Record):
    """Every difference is A − B."""

    a: Side
    b: Side
    same_run: bool
    """Two judgings of the same stories."""
    same_terms: bool
    """Judge, rubric and pipeline are the same."""
    paired: bool
    """False when no premise is shared."""
    no_signal: bool
    higher: Literal["a", "b"] | None
    """The side whose score is higher by more than noise explains."""
    verdict: str
    score: Difference
    first_to_last: Difference
    """Positive when A falls more."""
    slope: Difference
    """Negative when A falls faster."""
    criteria: list[CriterionDifference]
    warnings: list[str]
