"""The message that asks a judge for a verdict.

Its hash is the verdict's key in the store. So it holds no wording of its own, and nothing that only
weighs the answers (weights, exponents, penalties, the rubric's name) may reach it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from longform.judging.judge import object_schema
from longform.judging.rubric import TOP_SCORE, Criterion, Rubric, RubricWording
from longform.messages import Choice
from longform.story import Story
from longform.templates import fence, fill


@dataclass(frozen=True)
class Prompt:
    text: str
    cache_breaks: tuple[int, ...]
    """Where the part shared by all stories ends, then the part shared by one. Empty parts have none."""


def chapter_prompt(rubric: Rubric, story: Story, number: int, as_json: bool = False) -> Prompt:
    wording = rubric.wording
    text = {chapter.number: chapter.text for chapter in story.chapters}[number]
    values = _values(rubric, story, False, as_json, {"chapter_text": text}) | {"chapter_number": str(number)}
    context = _context(
        (wording.premise, story.premise.text), (wording.plan, story.plan), (wording.profiles, story.profiles)
    )
    return _join(rubric.instructions, context + wording.chapter_brief, wording.chapter, values)


def story_prompt(rubric: Rubric, story: Story, as_json: bool = False) -> Prompt:
    """The story is judged as a reader meets it, without its plan."""
    wording = rubric.wording
    text = wording.story_separator.join(
        fill(wording.story_chapter, {"chapter_number": chapter.number, "chapter_text": chapter.text})
        for chapter in story.chapters
    )
    values = _values(rubric, story, True, as_json, {"full_story": text})
    return _join(rubric.instructions, _context((wording.premise, story.premise.text)), wording.story, values)


def schema(criteria: Sequence[Criterion]) -> dict[str, Any]:
    """A verdict as JSON. The scores are enums, since not every server enforces numeric bounds."""
    scores = {one.name: {"type": "integer", "enum": list(range(TOP_SCORE + 1))} for one in criteria}
    return object_schema({"analysis": {"type": "string"}, "scores": object_schema(scores)})


def form(criteria: Sequence[Criterion]) -> tuple[Choice, ...]:
    """A verdict as blanks to fill in, for a judge whose tokens we choose among."""
    options = tuple(str(score) for score in range(TOP_SCORE + 1))
    scores = (
        Choice(("\n\nScores\n" if index == 0 else "\n") + f"{criterion.name}: ", options)
        for index, criterion in enumerate(criteria)
    )
    return (Choice("Analysis: "), *scores)


def _context(*sections: tuple[str, str]) -> str:
    return "".join(template for template, content in sections if content.strip())


def _values(
    rubric: Rubric, story: Story, whole_story: bool, as_json: bool, judged: dict[str, str]
) -> dict[str, str]:
    wording, criteria = rubric.wording, rubric.criteria_of(story, whole_story)
    texts = judged | {
        "writing_prompt": story.premise.text,
        "final_plan": story.plan,
        "character_profiles": story.profiles,
    }
    score_lines = "\n".join(fill(wording.score_line, {"name": one.name}) for one in criteria)
    return {name: fence(name, text) if wording.fence else text for name, text in texts.items()} | {
        "creative_writing_criteria": "\n".join(_describe(one, wording) for one in criteria),
        "lower_is_better_criteria": ", ".join(one.name for one in criteria if one.direction == "flaw"),
        "n_chapters": str(story.expected_chapters),
        "answer": wording.json_answer if as_json else fill(wording.answer, {"score_lines": score_lines}),
    }


def _describe(criterion: Criterion, wording: RubricWording) -> str:
    anchors = "".join(
        fill(wording.anchor, {"score": score, "text": text})
        for score, text in sorted(criterion.anchors.items())
    )
    return fill(
        wording.flaw if criterion.direction == "flaw" else wording.criterion,
        {"name": criterion.name, "description": criterion.description, "anchors": anchors},
    )


def _join(instructions: str, context: str, task: str, values: Mapping[str, str]) -> Prompt:
    for_all = fill(instructions, values)
    for_story = for_all + fill(context, values)
    return Prompt(for_story + fill(task, values), tuple(sorted({len(for_all), len(for_story)} - {0})))
