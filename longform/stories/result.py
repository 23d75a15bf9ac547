"""A run's result, as `--format json` prints it. Fields may be added, and never removed or renamed."""

from typing import Any, Literal

from pydantic import Field

from longform import slop_lists
from longform.defects.kinds import Kind
from longform.languages import ENGLISH, Unit
from longform.messages import Record
from longform.stats.agreement import Agreement
from longform.stats.bootstrap import ALPHA, Interval
from longform.stats.degradation import CriterionChange, Degradation
from longform.stories.looks import Against


class StoryCounts(Record):
    scored: int
    total: int
    writer_failed: int
    judge_failed: int
    unfinished: int
    """Neither scored nor failed: the work has not been done yet."""


class Slop(Record):
    score: float | None = None
    """0-100, lower being better; `None` for text that is not English, or is mostly loops."""
    words_per_1k: float | None = None
    trigrams_per_1k: float | None = None
    contrasts_per_1k_chars: float | None = None
    withheld: str | None = None
    """Why there is no score, if loops are the reason."""
    unmeasured: str | None = None
    """Why no chapter could be scored, such as its language."""
    lists: str = Field(default_factory=slop_lists.name)
    """Those behind all of the result's slop figures. Scores compare only if their lists are the same."""


class Overuse(Record):
    text: str
    count: int


class SlopProfile(Record):
    words: list[Overuse] = []
    names: list[Overuse] = []
    phrases: list[Overuse] = []


class Repetition(Record):
    across_stories: float | None = None
    premises: int = 0
    """`across_stories` grows with this, so compare it only between equal counts."""
    within_story: float | None = None
    """The percentage of five-word runs that an earlier chapter already used, or that are in a loop."""
    loops: int | None = None
    """`None` for text that is mostly not words."""
    withheld: str | None = None
    """Why there is no `across_stories`, if loops are the reason."""


class Loop(Record):
    """A repeated passage. `start` and `end` are offsets in the chapter's text."""

    start: int
    end: int
    words: int
    first_chapter: int
    opening: str


class Excerpt(Record):
    """A passage. `start` and `end` are offsets in the chapter's text."""

    start: int
    end: int
    text: str
    """On one line, and shortened if it is long."""


class DefectFound(Record):
    kind: Kind
    detail: str
    passages: list[Excerpt]
    """The most telling few."""


class DefectCoverage(Record):
    """What a run's counts of defects are out of."""

    chapters: int
    """Every written chapter, in unfinished stories too."""
    serious: int
    """The chapters that have any defect other than `off_length`."""
    checked: dict[Kind, int]
    """The chapters in which each kind could be looked for."""
    unchecked: dict[Kind, str]
    """Why, for each kind that could not be looked for in all of them."""


class TextMeasures(Record):
    """The measures of one chapter, or of the mean chapter of several. Rates and shares are percentages."""

    words: float | None = None
    slop: float | None = None
    slop_withheld: bool = False
    """The text is mostly loops, so `slop` is `None`."""
    repetition: float | None = None
    short_paragraph_rate: float | None = None
    dialogue_share: float | None = None
    lexical_diversity: float | None = None


class StoryChapter(TextMeasures):
    chapter: int
    score: float | None = None
    cut_off: bool = False
    repeated_phrases: list[str] = []
    loops: list[Loop] = []
    defects: list[DefectFound] = []
    defects_unchecked: dict[Kind, str] = {}
    """The kinds that could not be looked for, each with the reason."""


class StoryResult(TextMeasures):
    story: str
    premise: str
    premise_key: str
    """Equal across runs for the same premise text."""
    title: str
    iteration: int
    score: float | None
    whole_story_score: float | None
    failure: str | None
    chapters: list[StoryChapter]
    slop_lists: str = Field(default_factory=slop_lists.name)


class ChapterResult(TextMeasures):
    chapter: int
    score: float | None
    ci: Interval | None
    stories: int
    """How many scored stories `score` rests on."""


class StretchResult(ChapterResult):
    """Chapters `chapter` to `last` of a book. Its score is the mean of each story's own mean there."""

    last: int


class CriterionResult(Record):
    criterion: str
    score: float | None
    chapters: list[float | None]
    whole_story: float | None
    flaw: bool = False
    """Its marks were turned round, so that higher is better here too."""


class Length(Record):
    mean_words: float | None
    target_words: int | None
    unit: Unit = "words"
    """What every length in the result counts, whatever its field is called."""
    off_target: bool
    """More than a quarter over or under."""
    cut_off_chapters: int


class RoleCost(Record):
    role: str
    model: str
    calls: int
    cost_usd: float | None


class Cost(Record):
    """What a run cost. `None` where a price is unknown, or the work was done elsewhere."""

    writer_usd: float | None
    judge_usd: float | None
    """Every judging, comparison and check in the run."""
    maybe_billed_usd: float | None = 0.0
    """The most that may have been billed besides, such as for calls that timed out."""
    calls: int
    input_tokens: int
    cached_input_tokens: int
    output_tokens: int
    by_role: list[RoleCost] = []
    """The writing's calls, which add up to `writer_usd`. Only a pipeline in Python has several roles."""


class Writing(Record):
    """How a run's stories were written, and what that took. What is unknown is `None`."""

    pipeline: str
    """Its name; for stories that were written elsewhere, `imported` or `EQ-Bench`."""
    pipeline_hash: str | None
    """Equal for the same turns or code, whatever their name, length, window and roles."""
    roles: dict[str, str]
    """The roles that have a model of their own."""
    chapters: float | None
    """The mean number in a finished story."""
    chapter_range: tuple[int, int] | None
    mean_words: float | None
    """Of a chapter."""
    target_words: int | None
    language: str = ENGLISH
    language_stated: bool = False
    """The writer and the judge were told it. Otherwise it is the one that most of the stories begin in."""
    sampler: dict[str, Any] | None
    context_tokens: int | None
    """The window of a pipeline in Python. A conversation's shows only in `trimmed_turns`."""
    trimmed_turns: int
    stories: int
    """The finished ones."""
    calls: int | None
    """Without the judging. `None` if any of the writing was done elsewhere, or no call is stored."""
    cost_usd: float | None
    calls_per_story: float | None
    """For each finished story, so that the calls of one that failed count too."""
    cost_per_story_usd: float | None


class FailureCount(Record):
    role: str
    kind: str
    count: int
    example: str


class JudgeSettings(Record):
    reasoning_effort: str | None
    """As asked for. `None` leaves it to the server."""
    max_tokens: list[int]
    """Each token limit that these verdicts were given under."""
    served_models: list[str]


class JudgeResult(Record):
    judge_model: str
    judging: str
    score: float | None
    ci: Interval | None
    chapters: list[float | None]


class Figures(Record):
    """A run's scores on some of its premises."""

    score: float | None
    ci: Interval | None
    score_without_metaphor: float | None = None
    ci_without_metaphor: Interval | None = None
    premises: int
    stories: int
    chapters: list[float | None]
    degradation: Degradation
    left_out: list[str] = []
    """The criteria, and any penalty, that these figures are without, since not every rival has them."""


class Ranked(Figures):
    """A run's figures without the premises that no other ranked run was given. The scores are fitted."""

    adjustment: float
    """`score` less the plain mean of these stories. Positive if they had harder premises than the usual."""
    field_premises: int
    """How many premises the whole ranking uses."""
    usual_premises: int
    """How many of those the scores are for: the ones that most ranked runs were given."""


Standing = Literal["better", "worse", "not distinguishable", "not compared", "baseline"]


class VersusBaseline(Record):
    """A run less the baseline. All but `verdict` and the correction is as `compare` gives it."""

    run: str
    """The baseline."""
    verdict: Standing
    verdict_alone: Standing | None = None
    """Before the correction."""
    reason: str | None = None
    """Why it is not compared."""
    difference: float | None = None
    ci: Interval | None = None
    level: float = ALPHA
    """`ci` is a 1 − `level` interval, and is not corrected."""
    p: float | None = None
    p_corrected: float | None = None
    correction: Literal["holm"] | None = None
    comparisons: int = 0
    """How many runs were tested against the baseline."""
    premises: int | None = None
    paired: bool | None = None
    left_out: list[str] = []
    command: str | None = None
    """The `compare` that tests this run alone."""


class RunDegradation(Degradation):
    eqbench: float | None = None
    """The figure of that name on EQ-Bench's leaderboard. It has no unit, and is 0 if scores do not fall."""
    eqbench_missing: str | None = None
    """Why there is none."""


class RunResult(Record):
    run: str
    created: str
    step: int | None = None
    tags: dict[str, str] = {}
    language: str = ENGLISH
    """Its ISO 639-1 code."""
    test_model: str
    served_models: list[str]
    judge_model: str | None
    judge_settings: JudgeSettings | None = None
    method: str | None
    rubric: str | None
    judging: str | None
    rubric_hash: str | None
    pipeline: str | None
    score: float | None
    ci: Interval | None
    score_without_metaphor: float | None = None
    """Only where "Forced Poetry or Metaphor" is the rubric's heaviest criterion."""
    ci_without_metaphor: Interval | None = None
    reference_score: float | None = None
    reference_note: str | None = Field(None, exclude=True, repr=False)
    """Internal: the one of `notes` that says why `reference_score` differs."""
    rank: int | None = None
    """Only in a report of several runs."""
    rank_range: tuple[int, int] | None = None
    unranked_reason: str | None = None
    ranked: Ranked | None = None
    """What `rank` rests on."""
    baseline: VersusBaseline | None = None
    """Only with `report --baseline`."""
    writing: Writing
    writing_differences: list[str] = []
    """How the ranked runs were written differently, in sentences. Each of them has the same list."""
    stories: StoryCounts
    chapters: list[ChapterResult]
    stretches: list[StretchResult] = []
    """Empty unless there are too many chapters to show one by one."""
    degradation: RunDegradation
    criteria: list[CriterionResult]
    criteria_changes: list[CriterionChange]
    slop: Slop
    slop_profile: SlopProfile
    not_profiled: list[str] = []
    """The parts of `slop_profile` that cannot be looked for in its language."""
    repetition: Repetition
    style: TextMeasures
    length: Length
    defects: dict[Kind, int | None]
    """How many chapters have each kind; `None` if it could be looked for in none."""
    defect_coverage: DefectCoverage
    cost_usd: float | None
    cost: Cost
    failures: list[FailureCount]
    panel: list[JudgeResult] = []
    panel_agreement: list[Agreement] = []
    no_signal: bool = False
    """The judge is too small for its scores to mean anything."""
    against: Against | None = None
    """The answer of `run --against`, if this judging has one."""
    notes: list[str]
    story_results: list[StoryResult]
