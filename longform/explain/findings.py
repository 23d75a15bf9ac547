"""An explanation, as `--format json` prints it. Fields may be added, and never removed or renamed."""

from typing import Literal

from pydantic import Field

from longform import slop_lists
from longform.branch.cause import Cause
from longform.defects.kinds import Kind
from longform.languages import Unit
from longform.messages import Record
from longform.stats.bootstrap import Interval
from longform.stories.result import Excerpt


class Change(Record):
    """How one figure moves within stories, from their start to their end."""

    name: str
    unit: str
    start: float
    end: float
    change: float
    """`end` less `start`. A score or a criterion is on 0-100, and higher is better, for a flaw too."""
    ci: Interval | None
    p: float | None
    """Corrected for the number of criteria, or of measures. The interval is not."""
    geometric: bool
    """`start` and `end` are geometric means, which one extreme story cannot carry away."""
    drifts: bool
    """It is more than chance, and large enough for a reader to notice."""
    large: bool
    """It is too large to pass over, even where it may be chance."""
    samples: int
    """The premises that were resampled, or one book's pairs of chapters."""
    pooled_end: float | None = None
    """`end` is the mean of the stories. This is `report`'s figure, where that pools their words."""
    flaw: bool = False
    """It is a criterion on which the judge's higher mark is worse."""


class Weakness(Record):
    criterion: str
    flaw: bool
    score: float
    """On 0-100, higher being better, for a flaw too."""


class Example(Record):
    story: str
    title: str
    chapter: int
    score: float
    previous: float | None
    """The score of the chapter before."""
    penalties: dict[str, float]
    """The factors that `score` includes, by what each is for. They are computed, and not the judge's."""
    before_penalties: float
    previous_before_penalties: float | None
    reason: str
    """The judge's own words. A quotation in them that it was never shown is marked."""
    quote: Excerpt
    quote_from: Literal["judge", "defect", "opening"]
    """What pointed to it. The words are always the chapter's own."""
    quote_reason: str | None
    """The judge's sentence that quotes it, which may make another complaint than `reason`."""
    quote_defect: Kind | None
    """The defect that it shows."""
    defects: list[Kind]


class DefectSummary(Record):
    kind: Kind
    chapters: int
    checked: int
    early: float | None
    late: float | None
    """The share of chapters that have it, in the first and the last third of the stories."""
    story: str
    chapter: int
    score: float | None
    before_penalties: float | None
    detail: str
    quote: Excerpt | None
    """With the five fields before it: the worst case."""


class Mention(Record):
    story: str
    chapter: int
    said: str
    """The judge's words, as found in its analysis."""
    quote: Excerpt | None
    """What it quoted there, as found in the chapter."""


class Complaint(Record):
    name: str
    meaning: str
    chapters: int
    stories: int
    early: float | None
    late: float | None
    """The share of the analyses that make it, in the first and the last third of the stories."""
    mentions: list[Mention]


class Complaints(Record):
    """What `--ask` found. The grouping is a model's, and a mention counts only if its words were found."""

    model: str
    analyses: int
    """Those that were read."""
    named_from: int
    """The analyses that the complaints were named from, when they were first asked for."""
    missing: int
    unverified: int
    """Mentions that were dropped, since their words are not in the analysis."""
    recurring: list[Complaint]


class Explanation(Record):
    run: str
    test_model: str
    judge_model: str | None
    rubric: str | None
    judging: str | None
    summary: str
    score: float | None
    ci: Interval | None
    chapters: list[float | None]
    compared: Literal["chapters", "thirds"]
    """What a story's start and end are: its first and last chapters, or its first and last thirds."""
    resampled: Literal["premises", "chapters"]
    score_change: Change | None
    change_before_penalties: Change | None
    """The same for the judge's marks alone, if any chapter is penalised."""
    criteria: list[Change]
    measures: list[Change]
    weakest: list[Weakness]
    defects: list[DefectSummary]
    mean_words: float | None
    target_words: int | None
    length_unit: Unit = "words"
    defects_unchecked: dict[Kind, str]
    worst: list[Example]
    drops: list[Example]
    causes: list[Cause]
    complaints: Complaints | None
    next_steps: list[str]
    cost_usd: float | None
    """Of every `--ask` on this run."""
    maybe_billed_usd: float | None
    notes: list[str]
    slop_lists: str = Field(default_factory=slop_lists.name)
