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
from longform.judging.penalties import (
    Amount,
    LengthPenalty,
    RepeatPenalty,
    StructurePenalty,
    length_factor,
    repeat_factor,
    structure_factor,
)
from longform.judging.replies import Unreadable
from longform.judging.score_lines import name_key
from longform.messages import Hashed
from longform.story import Story
from longform.templates import from_toml, placeholders

TOP_SCORE = 20
EQBENCH_RUBRICS = ("eqbench", "eqbench-v1.1")

_LISTS = ("creative_writing_criteria", "lower_is_better_criteria")
_STORY = (*_LISTS, "writing_prompt", "final_plan", "character_profiles", "n_chapters")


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


class SoFarWording(Hashed):
    """The parts of the message that show the story so far. `prompts/so_far.toml` explains each."""

    brief: Annotated[str, placeholders(*_STORY, "answer")]
    summary: Annotated[str, placeholders("chapters", required=["summary"])]
    chapter: Annotated[str, placeholders("chapter_number", required=["chapter_text"])]
    question: Annotated[str, placeholders(*_STORY, "chapter_number", "chapter_text", "answer")]
    summarise: Annotated[str, placeholders("chapters", "words", required=["text"])]
    one_chapter: Annotated[str, placeholders("first")]
    several_chapters: Annotated[str, placeholders("first", "last")]


class Rubric(Hashed):
    format_1 = "story_weight structure_penalty length_penalty"

    name: str = Field(min_length=1)
    instructions: Annotated[str, placeholders(*_LISTS)]
    criteria: tuple[Criterion, ...] = Field(min_length=1)
    story_weight: Amount = 1.0
    """The whole-story verdict's weight, in chapters. At 0 it is not asked for."""
    structure_penalty: StructurePenalty = StructurePenalty()
    length_penalty: LengthPenalty = LengthPenalty()
    repeat_penalty: RepeatPenalty = RepeatPenalty()
    wording: RubricWording
    story_so_far: bool = False
    """The judge reads the earlier chapters before the one that it marks."""
    so_far_wording: SoFarWording | None = None
    """Only with `story_so_far`."""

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
    so_far = bundled_toml(PROMPTS / "so_far.toml")
    rubric = read_toml(path, Rubric, defaults | {"so_far_wording": so_far})
    if not rubric.story_so_far:
        return rubric.model_copy(update={"so_far_wording": None})
    # A rubric that words a chapter's message in its own way keeps those words.
    ours, theirs = RubricWording.model_validate(defaults["wording"]), rubric.wording
    if theirs.chapter_brief != ours.chapter_brief:
        so_far = so_far | {"brief": theirs.chapter_brief}
    if theirs.chapter != ours.chapter:
        so_far = so_far | {"question": theirs.chapter}
    return read_toml(path, Rubric, defaults | {"so_far_wording": so_far})


def reads_so_far(wording: Mapping[str, object]) -> bool:
    """Whether a stored rubric shows its judge the story so far."""
    return bool(wording.get("story_so_far"))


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
    repeated: float = 0.0,
) -> ChapterScore:
    """The marks' worth, and a chapter's penalties. `chapter_text` is `None` for the whole story."""
    worth = _marks_score(rubric, scores, whole_story=chapter_text is None)
    if chapter_text is None:
        return ChapterScore(worth, {})
    return ChapterScore(worth, _penalties(rubric, chapter_text, target_words, repeated))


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


def _penalties(rubric: Rubric, text: str, target_words: int | None, repeated: float) -> dict[str, float]:
    """The factors that lower a chapter's score, by what each is for."""
    factors = {
        "short paragraphs": structure_factor(rubric.structure_penalty, text),
        "length": length_factor(rubric.length_penalty, text, target_words),
        "repeated text": repeat_factor(rubric.repeat_penalty, repeated),
    }
    return {cause: factor for cause, factor in factors.items() if factor < 1}
