"""A rubric: what the judge is asked, and how its 0-20 marks are weighed into one number on 0-100."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from longform.bundled_files import PROMPTS, RUBRICS, bundled_toml
from longform.files import find_toml, read_toml
from longform.judging.replies import Unreadable
from longform.judging.score_lines import name_key
from longform.messages import Hashed
from longform.story import Story
from longform.templates import from_toml, placeholders
from longform.words import count_words, has_few_words

TOP_SCORE = 20
EQBENCH_RUBRICS = ("eqbench", "eqbench-v1.1")

Amount = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]

_LISTS = ("creative_writing_criteria", "lower_is_better_criteria")
_STORY = (*_LISTS, "writing_prompt", "final_plan", "character_profiles", "n_chapters")
_BLANK_LINE = re.compile(r"\n\s*\n")
_PUBLISHED_QUOTES = ('"', "'", "“", "”", "‘", "’")
_SPEECH = re.compile(r"[*_]*[\"'“”‘’„‚«»‹›「『—―–]")
_HEADING = re.compile(
    r"#.*"
    r"|(\*\*|__).*[^.!?…]\1"
    r"|.*\n[=-]{3,}"
    r"|[\W_]*(?:(?i:chapter|part|book|scene|act) (?:\d+|[IVXLC]+|[A-Z][A-Za-z-]+)"
    r"|(?i:prologue|epilogue|interlude))"
    r"(?:[\W_]*|\s*[:.–—-].*)"
    r"|[\W_]*(?:\d+|[IVXLC]+|(?i:the end|end of chapter \w+)|第.{1,4}[章节節回].*)[\W_]*",
    re.DOTALL,
)
_LONGEST_SHORT_PARAGRAPH = 400  # characters; keeps the patterns away from long runs of symbols


class Criterion(Hashed):
    format_1 = "description anchors direction weight exponent scope needs"

    name: str
    description: str = ""
    anchors: dict[Annotated[int, Field(ge=0, le=TOP_SCORE)], str] = Field(default_factory=dict)
    """What some of the scores look like."""
    direction: Literal["merit", "flaw"] = "merit"
    """More of a flaw is worse: its score is turned round before it is weighed."""
    weight: Amount = 1.0
    exponent: Annotated[float, Field(gt=0, le=100, strict=True)] = 1.0
    scope: Literal["both", "chapter", "story"] = "both"
    needs: Literal["nothing", "plan", "premise"] = "nothing"
    """The criterion is left out for a story that lacks this."""

    @field_validator("name")
    @classmethod
    def _fits_a_score_line(cls, name: str) -> str:
        if not name_key(name) or re.search(r"[\r\n]", name) or len(name) > 120:
            raise ValueError("a criterion's name is a few words on one line")
        return name

    def applies_to(self, whole_story: bool) -> bool:
        return self.scope in ("both", "story" if whole_story else "chapter")


class RubricWording(Hashed):
    """The judge's message apart from the instructions. `prompts/judge.toml` explains each part.

    The parts are joined with nothing between them, so another program's template can be held whole in
    `chapter` and `story`, with `fence` off and the parts before them empty.
    """

    format_1 = "fence anchor premise plan profiles chapter_brief answer score_line json_answer"

    fence: bool = True
    criterion: Annotated[str, placeholders("description", "anchors", required=["name"])]
    flaw: Annotated[str, placeholders("description", "anchors", required=["name"])]
    anchor: Annotated[str, placeholders("score", "text")] = ""
    premise: Annotated[str, placeholders(*_STORY)] = ""
    plan: Annotated[str, placeholders(*_STORY)] = ""
    profiles: Annotated[str, placeholders(*_STORY)] = ""
    chapter_brief: Annotated[str, placeholders(*_STORY, "answer")] = ""
    chapter: Annotated[str, placeholders(*_STORY, "chapter_number", "answer", required=["chapter_text"])]
    story: Annotated[str, placeholders(*_STORY, "answer", required=["full_story"])]
    story_chapter: Annotated[str, placeholders("chapter_number", required=["chapter_text"])]
    story_separator: str
    answer: Annotated[str, placeholders("score_lines")] = ""
    score_line: Annotated[str, placeholders(required=["name"])] = ""
    json_answer: Annotated[str, placeholders()] = ""


class Penalty(Hashed):
    """A factor on a chapter's score that falls from 1 at `start` to `floor` at `end`."""

    format_1 = "start end floor form max_words enabled"

    start: Amount
    end: Amount
    floor: Share = 0.6

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end <= self.start:
            raise ValueError("end must be greater than start")
        return self


class StructurePenalty(Penalty):
    """The penalty for very short paragraphs. `start` and `end` count them per 1,000 characters."""

    form: Literal["none", "smooth", "published"] = "none"
    max_words: int = Field(default=5, ge=1)
    start: Amount = 5.0
    end: Amount = 18.0


class LengthPenalty(Penalty):
    """The penalty for missing the target length. `start` and `end` are shares of the target."""

    enabled: bool = False
    start: Amount = 0.25
    end: Amount = 0.75


class Rubric(Hashed):
    format_1 = "story_weight structure_penalty length_penalty"

    name: str = Field(min_length=1)
    instructions: Annotated[str, placeholders(*_LISTS)]
    criteria: tuple[Criterion, ...] = Field(min_length=1)
    story_weight: Amount = 1.0
    """The whole-story verdict's weight, in chapters. At 0 it is not asked for."""
    structure_penalty: StructurePenalty = StructurePenalty()
    length_penalty: LengthPenalty = LengthPenalty()
    wording: RubricWording

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        for whole_story in False, True:
            criteria = self.criteria_for(whole_story)
            seen = set()
            for criterion in criteria:
                if name_key(criterion.name) in seen:
                    raise ValueError(f"two criteria are named {criterion.name!r}. Rename or remove one")
                seen.add(name_key(criterion.name))
            if any(criterion.weight for criterion in criteria):
                continue
            if not whole_story:
                raise ValueError("no criterion for chapters has a weight above 0. Give one a weight")
            if self.story_weight:
                raise ValueError(
                    "no criterion for the whole story has a weight above 0. Set story_weight = 0"
                )
        return self

    @model_validator(mode="after")
    def _shows_the_criteria(self, info: ValidationInfo) -> Self:
        for part in self.wording.chapter, self.wording.story:
            if from_toml(info) and "{creative_writing_criteria}" not in self.instructions + part:
                raise ValueError(
                    "the judge would never see the criteria. Put {creative_writing_criteria} in instructions"
                )
        return self

    def criteria_for(
        self, whole_story: bool, has_plan: bool = True, has_premise: bool = True
    ) -> tuple[Criterion, ...]:
        has = {"nothing": True, "plan": has_plan, "premise": has_premise}
        return tuple(one for one in self.criteria if one.applies_to(whole_story) and has[one.needs])

    def criteria_of(self, story: Story, whole_story: bool) -> tuple[Criterion, ...]:
        """The criteria that the judge is asked about this story."""
        return self.criteria_for(whole_story, bool(story.plan.strip()), bool(story.premise.text.strip()))


def load_rubric(name_or_path: str | Path = "longform") -> Rubric:
    """A bundled rubric or the user's file, with whatever wording it leaves out filled in from ours."""
    path = find_toml(name_or_path, RUBRICS, "rubric")
    defaults = {
        "name": path.stem,
        "instructions": bundled_toml(RUBRICS / "longform.toml")["instructions"],
        "wording": bundled_toml(PROMPTS / "judge.toml"),
    }
    return read_toml(path, Rubric, defaults)


@dataclass(frozen=True)
class ChapterScore:
    before_penalties: float
    penalties: dict[str, float]

    @property
    def value(self) -> float:
        return self.before_penalties * math.prod(self.penalties.values())


def criterion_value(criterion: Criterion, raw: float) -> float:
    """A judge's score on 0-100, where higher is better for flaws too."""
    merit = TOP_SCORE - raw if criterion.direction == "flaw" else raw
    return float(100 * (merit / TOP_SCORE) ** criterion.exponent)


def verdict_score(
    rubric: Rubric,
    scores: Mapping[str, float | None],
    chapter_text: str | None,
    target_words: int | None = None,
) -> ChapterScore:
    """The marks' worth, and a chapter's penalties. `chapter_text` is `None` for the whole story."""
    worth = _marks_score(rubric, scores, whole_story=chapter_text is None)
    return ChapterScore(worth, _penalties(rubric, chapter_text, target_words))


def _marks_score(rubric: Rubric, scores: Mapping[str, float | None], whole_story: bool) -> float:
    """The weighted mean of the marks.

    Raises `Unreadable` if a score that every story gets is absent, or if none of the scores has weight.
    """
    total = weight = 0.0
    for criterion in rubric.criteria_for(whole_story=whole_story):
        if criterion.needs == "nothing" and criterion.name not in scores:
            raise Unreadable(f"no score for {criterion.name}")
        if (raw := scores.get(criterion.name)) is not None:
            total += criterion.weight * criterion_value(criterion, raw)
            weight += criterion.weight
    if not weight:
        raise Unreadable("no criterion that has weight was scored")
    return total / weight


def _penalties(rubric: Rubric, chapter_text: str | None, target_words: int | None) -> dict[str, float]:
    """The factors that lower a chapter's score, by what each is for. A whole story has none."""
    if chapter_text is None:
        return {}
    factors = {
        "short paragraphs": structure_factor(rubric.structure_penalty, chapter_text),
        "length": length_factor(rubric.length_penalty, chapter_text, target_words),
    }
    return {cause: factor for cause, factor in factors.items() if factor < 1}


def structure_factor(penalty: StructurePenalty, text: str) -> float:
    if penalty.form == "none":
        return 1.0
    if penalty.form == "smooth":
        return _fall(penalty, short_paragraph_rate(text, penalty.max_words))
    rate = staccato_index(text, penalty.max_words)
    # As published, it falls *by* the floor rather than to it, and then jumps back up.
    return penalty.floor if rate > penalty.end else 1 - penalty.floor * _progress(penalty, rate)


def length_factor(penalty: LengthPenalty, text: str, target_words: int | None) -> float:
    if not penalty.enabled or not target_words:
        return 1.0
    return _fall(penalty, abs(count_words(text) / target_words - 1))


def short_paragraph_rate(text: str, max_words: int = 5) -> float:
    """Very short paragraphs per 1,000 characters, leaving out speech, headings and scene breaks."""
    paragraphs = _BLANK_LINE.split(text.strip())
    # One blank line may only set off the title; without more, each line is a paragraph.
    if len(paragraphs) <= 2:
        paragraphs = text.split("\n")
    short = sum(
        len(paragraph) <= _LONGEST_SHORT_PARAGRAPH
        and has_few_words(paragraph, max_words)
        and not _SPEECH.match(paragraph)
        and not _HEADING.fullmatch(paragraph)
        for paragraph in map(str.strip, paragraphs)
    )
    return 1000 * short / len(text) if text else 0.0


def staccato_index(text: str, max_words: int = 5) -> float:
    """The same rate as EQ-Bench counts it: words lie between spaces, and headings and breaks count."""
    short = sum(
        0 < len(paragraph.split()) <= max_words and not paragraph.startswith(_PUBLISHED_QUOTES)
        for paragraph in map(str.strip, _BLANK_LINE.split(text))
    )
    return 1000 * short / len(text) if text else 0.0


def _progress(penalty: Penalty, amount: float) -> float:
    return min(max((amount - penalty.start) / (penalty.end - penalty.start), 0.0), 1.0)


def _fall(penalty: Penalty, amount: float) -> float:
    return 1 - (1 - penalty.floor) * _progress(penalty, amount)
