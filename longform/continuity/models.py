"""What `longform check --format json` prints. A value that cannot be computed is `None`."""

from longform.messages import Record


class Passage(Record):
    """`quote` is the story's own `text[start:end]` of that chapter, and not the judge's copy."""

    chapter: int
    start: int
    end: int
    quote: str

    def overlaps(self, other: "Passage") -> bool:
        return self.chapter == other.chapter and self.start < other.end and other.start < self.end


class Finding(Record):
    category: str
    subtype: str
    chapter: int
    """That of its last passage, which is where a reader meets the error."""
    passages: list[Passage]
    """In reading order."""
    explanation: str


class NameDrift(Record):
    name: str
    variant: str
    name_uses: int
    variant_uses: int
    chapters: list[int]
    """Those that hold the variant."""
    passages: list[Passage]
    """A use of the name, then the first of the variant, each with the words around it."""


class Dropped(Record):
    """What the judge reported and is not counted."""

    unverified: int = 0
    """A quotation is not in the story."""
    malformed: int = 0
    """It has no quotation, or no known subtype."""
    repeated: int = 0


class StoryContinuity(Record):
    story: str
    title: str
    words: int
    checked: bool = False
    """Every reply is in, so it counts towards the rates."""
    parts: int = 1
    failure: str | None = None
    per_10k_words: float | None = None
    subtypes: int | None = None
    """How many of the subtypes have a finding."""
    findings: list[Finding] = []
    dropped: Dropped = Dropped()
    name_drifts: list[NameDrift]


class Rate(Record):
    findings: int | None
    per_10k_words: float | None
    ci: tuple[float, float] | None


class CategoryRate(Rate):
    category: str
    subtypes_per_10k_words: float | None
    by_subtype: dict[str, int]


class ChapterRate(Rate):
    chapter: int
    words: int


class Coverage(Record):
    checked: int
    total: int
    unfinished: int
    """The writer did not finish them, so the judge is not asked."""


class ContinuityResult(Rate):
    run: str
    check: str | None
    judge_model: str | None
    stories: Coverage
    words: int
    """In the stories that are checked."""
    subtypes_per_10k_words: float | None
    """ConStory's consistency error density: by story, and then averaged."""
    dropped: Dropped
    name_drifts: int
    categories: list[CategoryRate]
    chapters: list[ChapterRate]
    cost_usd: float | None
    notes: list[str]
    story_results: list[StoryContinuity]
