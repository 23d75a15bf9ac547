"""A comparison, as `--format json` prints it. Fields may be added, and never removed or renamed."""

from typing import Literal

from longform.defects.kinds import Kind
from longform.messages import Record
from longform.stats.bootstrap import ALPHA
from longform.stats.difference import Difference
from longform.stories.comparison_measures import Measures
from longform.stories.looks import Against
from longform.stories.rejudging.changes import Change
from longform.stories.rejudging.chapters import ChapterMoves
from longform.stories.result import DefectCoverage, Figures, StoryCounts, Writing


class Side(Record):
    run: str
    test_model: str
    judging: str
    judge_model: str
    rubric: str
    score: float | None
    """Its own: on all its scored stories, and all its criteria."""
    stories: StoryCounts
    compared: Figures
    """On the stories and criteria that the comparison uses."""
    defects: dict[Kind, int | None]
    """In all its written chapters, as in its report."""
    defect_coverage: DefectCoverage
    writing: Writing
    judge_usd: float | None
    """Every judging, comparison and check in the run."""


class CriterionDifference(Difference):
    """One criterion's difference; higher is better. `p` is corrected for their number, and `ci` is not."""

    criterion: str
    flaw: bool = False


class Comparison(Record):
    """Two runs or judgings, compared. Every difference is A − B."""

    a: Side
    b: Side
    same_run: bool
    """Two judgings of the same stories."""
    same_terms: bool
    """The judging is the same: judge, settings, window, rubric and each premise's guide."""
    writing_differences: list[str]
    """How the two were written differently, the test model apart. That is part of what is compared."""
    left_out: list[str]
    """The criteria, and any penalty, that both are scored without, since only one side has them."""
    paired: bool
    """False when no premise is shared."""
    no_signal: bool
    higher: Literal["a", "b"] | None
    """The side whose score is higher by more than noise explains."""
    verdict: str
    score: Difference
    score_without_metaphor: Difference | None = None
    """Only if both sides have one."""
    first_to_last: Difference
    """Positive when A falls more. Like `slope`, it is empty between stories of unlike numbers of chapters."""
    slope: Difference
    """Negative when A falls faster."""
    criteria: list[CriterionDifference]
    measures: Measures | None = None
    """Length, slop, repetition, defects and cost. Two judgings of one run have none, nor do two languages."""
    warnings: list[str]
    level: float = ALPHA
    """Each `ci` is a 1 − `level` interval. After planned looks it is a look's, and `p` is scaled to it."""
    against: Against | None = None
    """The planned looks by which one side was bought, from that side's point of view."""
    commands: list[str] = []
    """What to run for the stories that an inconclusive verdict asks for."""
    changes: list[Change] | None = None
    """What differs between the judgings. Like `chapters`, it is only for two judgings of one run."""
    chapters: ChapterMoves | None = None
