"""What `longform agreement --format json` prints. Intervals are 95%, from resampled premises."""

from typing import Literal

from longform.messages import Record
from longform.stats.bootstrap import Interval, has_no_width


class Figure(Record):
    value: float | None = None
    ci: Interval | None = None
    reason: str | None = None
    """Why there is no value, or no interval."""

    @property
    def above_zero(self) -> bool:
        return self.ci is not None and self.ci[0] > 0

    @property
    def below_zero(self) -> bool:
        return self.ci is not None and self.ci[1] < 0


def figure(value: float, ci: Interval | None) -> Figure:
    """An interval without width is not certainty, so it is not given."""
    if ci is None or has_no_width(ci):
        return Figure(value=value, reason="too few ratings or premises differ for an interval")
    return Figure(value=value, ci=ci)


class Unmeasured(Exception):
    """Its message says why a part of the result is `None`."""


class Readers(Record):
    """How far the readers' marks agree, on the texts that two or more of them rated."""

    named: int
    """The readers with a name, whether they gave marks or chose between pairs."""
    ratings: int
    texts: int
    shared_texts: int
    alpha: float | None = None
    """Krippendorff's, interval."""
    alpha_ci: Interval | None = None
    ordinal_alpha: float | None = None
    ordinal_alpha_ci: Interval | None = None
    icc: float | None = None
    """One-way, of one reader's rating."""
    icc_ci: Interval | None = None
    icc_of_mean: float | None = None
    icc_of_mean_ci: Interval | None = None
    reason: str | None = None


class Levels(Record):
    """A predictor against the readers' mean rating of each text."""

    between: Figure
    """Spearman's correlation of the runs' means."""
    overall: Figure
    """Pearson's, over texts."""
    overall_rank: Figure
    within: Figure
    """Pearson's, after each run's mean is taken away."""
    error: Figure
    """The root mean square, in the ratings' units, from a line fitted on the other premises."""


class BesideReader(Record):
    """One reader, and the judge, each correlated with the mean of a text's other readers."""

    texts: int
    reader_overall: Figure
    reader_within: Figure
    judge_overall: Figure
    judge_within: Figure


class MarksJudge(Record):
    name: str
    texts: int
    score: Levels
    length: Levels
    """The logarithm of the number of words."""
    constant_error: Figure
    """A constant correlates with nothing, so this is its only figure."""
    lead_over_length: Figure
    """In the overall correlation."""
    beside_reader: BesideReader | None


class StandIn(Record):
    """The alternative-annotator test, with the best constant answer put through it too."""

    epsilon: float
    raters: int
    beaten: int
    advantage: float
    constant: str
    constant_beaten: int
    constant_advantage: float
    lead_over_constant: Figure
    passed: bool
    """It beats half of the raters, and its lead over the constant is clear of zero."""


class Link(Record):
    run: str
    story: str
    chapter: int | None
    address: str
    """To put after the address of `longform view`, or of an HTML report."""
    command: str


class Disagreement(Record):
    text: Link
    ratings: list[float]
    score: float
    favoured_by: Literal["judge", "readers"]
    notes: list[str]


class RatedText(Record):
    run: str
    story: str
    chapter: int | None
    ratings: list[float]
    score: float | None
    words: int


class RunMean(Record):
    run: str
    texts: int
    rating: Figure
    score: float | None
    """The judge's mean on the same texts, if it scored them all."""


class CorrectedScore(Record):
    """A run's chapters on 0-100, where the lowest rating is 0 and the highest 100."""

    run: str
    chapters: int
    rated: int
    judge: float
    readers: Figure
    """From the ratings alone."""
    corrected: Figure


class PairReaders(Record):
    choices: int
    pairs: int
    shared_pairs: int
    alpha: Figure
    """Krippendorff's, nominal. Each pair has first the run that readers rank higher."""
    matches: Figure
    """The share of a reader's choices that another reader of the pair made too."""


class RunStrength(Record):
    run: str
    rating: Figure
    """On the Elo scale, as in `compare --pairwise`."""
    wins: int
    losses: int
    ties: int


class Majority(Record):
    """The pairs in which more readers chose one side than the other."""

    matched: int
    missed: int
    tied: int


class PairDisagreement(Record):
    readers_prefer: Link
    judge_prefers: Link
    votes: tuple[int, int]
    """For the first, and for the second."""
    margin: float
    """The judge's: in points of score, or in a pairwise reward of up to 100."""
    notes: list[str]


class PairJudge(Record):
    """Shares of the readers' choices that are matched. Their ties are left out; a matcher's counts half."""

    name: str
    through: Literal["pairwise verdicts", "score differences"]
    pairs: int
    shared_pairs: int
    """Those of them that have a second reader. `reader_matches` rests on these alone."""
    choices: int
    matches: Figure
    reader_matches: Figure
    length_matches: Figure
    """By the longer text."""
    constant_matches: Figure
    """By the text from the run that readers rank higher on other premises."""
    lead_over_length: Figure
    lead_over_constant: Figure
    between: Figure
    """Spearman's correlation of the runs' strengths, by the judge and by the readers."""
    within: Figure
    """Pearson's, of the judge's margin with the readers', after each two runs' mean is taken away."""
    majority: Majority
    stand_in: StandIn | None
    stand_in_reason: str | None
    disagreements: list[PairDisagreement]


class Pairs(Record):
    readers: PairReaders
    ranking: list[RunStrength]
    judges: list[PairJudge]


class Weight(Record):
    criterion: str
    before: float
    after: float


class FittedRubric(Record):
    """Correlations with the readers. `after` and `gain` are only from premises that the fit did not see."""

    fitted_to: Literal["marks", "pairs"]
    items: int
    before: float
    after: float
    gain: Figure
    weights: list[Weight]
    """Fitted to all the ratings."""
    file: str
    commands: list[str]
    """They judge the runs by it."""
    cost: str | None
    """Why they would make calls. `None` if they make none."""


class AgreementResult(Record):
    runs: list[str]
    source: str
    drawn_at_random: bool
    readers: Readers
    judge: MarksJudge | None
    stand_in: StandIn | None
    ranking: list[RunMean] | None
    corrected: list[CorrectedScore] | None
    disagreements: list[Disagreement] | None
    pairs: Pairs | None
    fitted_rubric: FittedRubric | None
    not_measured: dict[str, str]
    """Why each of the parts above that is `None` is so. `pairs.judges` is here if it is empty."""
    texts: list[RatedText]
    notes: list[str]
