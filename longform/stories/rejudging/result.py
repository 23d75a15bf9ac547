"""Two judgings over many runs, as `--format json` prints it. Fields may be added, and never removed."""

from longform.messages import Record
from longform.stats.difference import Difference
from longform.stories.rejudging.changes import Change
from longform.stories.rejudging.chapters import ChapterMoves


class JudgingSide(Record):
    judging: str
    judge_model: str
    rubric: str
    rubric_hash: str


class Placing(Record):
    """One run under one judging."""

    judging: str
    score: float
    """On the stories that both judgings scored."""
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    ranked_score: float | None = None
    """What the rank rests on, as in a leaderboard."""


class RunMove(Record):
    run: str
    test_model: str
    stories: int
    """Those that both judgings scored, of `total`."""
    total: int
    a: Placing
    b: Placing
    score: Difference
    """A − B, paired by premise. It is not corrected for the number of runs."""
    unranked_reason: str | None = None


class Swap(Record):
    """Two runs whose order depends on the judging."""

    higher_in_a: str
    higher_in_b: str
    clear: bool
    """Under each judging, their gap is more than noise explains, by a test of that pair alone."""


class JudgingComparison(Record):
    a: JudgingSide
    b: JudgingSide
    verdict: str
    changes: list[Change]
    runs: list[RunMove]
    """By their rank under B."""
    swaps: list[Swap]
    chapters: ChapterMoves
    left_out: dict[str, str]
    """Each run that is not compared, and why."""
    no_signal: bool
    warnings: list[str]
