"""What a check asks: one question for each category, about the whole story or about each part of it."""

import functools
from collections.abc import Sequence
from typing import Any

from longform.calls.question import Question, key_for
from longform.continuity.records import Check, Instructions
from longform.continuity.replies import Claim, read_claims
from longform.hashing import digest
from longform.judging import window
from longform.messages import Message, Request
from longform.providers.tokens import estimate_tokens
from longform.story import Chapter, Story
from longform.templates import fence, fill


def overhead(instructions: Instructions) -> int:
    """The tokens of all that goes with the story."""
    longest = max((_task(instructions, category) for category in instructions.categories), key=len)
    return estimate_tokens(_opening(instructions, [], 1, 2) + longest)


def pieces(check: Check, story: Story) -> list[list[Chapter]]:
    if not check.window:
        return [story.chapters]
    return window.divide(story.chapters, window.room_in(check.window, overhead(check.instructions)))


def questions(check: Check, story: Story, max_tokens: int = 8_000) -> list[Question[list[Claim]]]:
    instructions, parts = check.instructions, pieces(check, story)
    found = []
    for number, chapters in enumerate(parts, 1):
        opening = _opening(instructions, chapters, number, len(parts))
        read = functools.partial(read_claims, subtypes=list(instructions.category_of), story=opening)
        for category in instructions.categories:
            request = Request(
                messages=(Message(role="user", content=opening + _task(instructions, category)),),
                sampler=check.sampler,
                schema=_schema(instructions) if check.structured else None,
                max_tokens=max_tokens,
                cache="prefix",
                cache_breaks=(len(opening),),
                cache_group=digest(opening),
            )
            found.append(
                Question(key_for(check.judge, request, story.id, f"check-{category}"), request, read)
            )
    return found


def _opening(instructions: Instructions, chapters: Sequence[Chapter], part: int, parts: int) -> str:
    text = "\n\n".join(
        fill(instructions.chapter, {"chapter_number": chapter.number, "chapter_text": chapter.text})
        for chapter in chapters
    )
    notice = fill(instructions.part, {"part": part, "parts": parts}) if parts > 1 else ""
    return fill(instructions.story, {"story": fence("story", text)}) + notice


def _task(instructions: Instructions, category: str) -> str:
    subtypes = "\n".join(
        fill(instructions.subtype, {"name": name, "description": description})
        for name, description in instructions.categories[category].items()
    )
    return fill(instructions.task, {"category": category, "subtypes": subtypes})


def _schema(instructions: Instructions) -> dict[str, Any]:
    """The same for every category, since a provider caches it ahead of the story."""
    text, number = {"type": "string"}, {"type": "integer"}
    finding = _object(
        subtype=text | {"enum": list(instructions.category_of)},
        quote=text,
        chapter=number,
        conflicts_with=text,
        conflicting_chapter=number,
        explanation=text,
    )
    return _object(findings={"type": "array", "items": finding})


def _object(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
