"""A check, and what it asks: one question for each category, about a story or each part of it."""

import functools
import itertools
import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

from longform.bundled_files import PROMPTS
from longform.calls.question import Question, identity, key_for
from longform.continuity.claims import Claim, read_claims
from longform.hashing import digest
from longform.judging import window
from longform.messages import Message, ModelId, Record, Request, Sampler
from longform.providers.tokens import estimate_tokens
from longform.store.disk import now, safe_name
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.story import Chapter, Story
from longform.templates import fence, fill

CHECKS = "checks"
STORY_KINDS = ("stories", "manuscripts")
"""The kinds of run that can be checked."""


class CheckWording(Record):
    """`prompts/continuity.toml` explains each part."""

    chapter: str
    story: str
    part: str
    task: str
    subtype: str
    categories: dict[str, dict[str, str]]

    @property
    def category_of(self) -> dict[str, str]:
        return {subtype: category for category, subtypes in self.categories.items() for subtype in subtypes}


class Check(Record):
    """`checks/NAME.json`: one judge with one set of instructions."""

    name: str = ""
    created: str = ""
    judge: ModelId
    instructions: CheckWording
    sampler: Sampler = Sampler()
    structured: bool = False
    window: int | None = None


def bundled_check_wording() -> CheckWording:
    return CheckWording.model_validate(tomllib.loads((PROMPTS / "continuity.toml").read_text("utf-8")))


def stored_checks(folder: RunFolder) -> list[Check]:
    """Oldest first."""
    return sorted(folder.documents(CHECKS, Check), key=lambda check: (check.created, check.name))


def choose_check(folder: RunFolder, wanted: Check) -> Check:
    """The stored check that asks the same, or else `wanted` under a name of its own."""
    stored = stored_checks(folder)
    for check in reversed(stored):
        unnamed = check.model_copy(update={"name": "", "created": "", "judge": wanted.judge})
        if unnamed == wanted and identity(check.judge) == identity(wanted.judge):
            return check
    base, taken = short_name(wanted.judge), {check.name.lower() for check in stored}
    names = (safe_name(base if number == 1 else f"{base}_{number}") for number in itertools.count(1))
    name = next(name for name in names if name.lower() not in taken)
    return wanted.model_copy(update={"name": name, "created": now()})


def overhead(instructions: CheckWording) -> int:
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


def _opening(instructions: CheckWording, chapters: Sequence[Chapter], part: int, parts: int) -> str:
    text = "\n\n".join(
        fill(instructions.chapter, {"chapter_number": chapter.number, "chapter_text": chapter.text})
        for chapter in chapters
    )
    notice = fill(instructions.part, {"part": part, "parts": parts}) if parts > 1 else ""
    return fill(instructions.story, {"story": fence("story", text)}) + notice


def _task(instructions: CheckWording, category: str) -> str:
    subtypes = "\n".join(
        fill(instructions.subtype, {"name": name, "description": description})
        for name, description in instructions.categories[category].items()
    )
    return fill(instructions.task, {"category": category, "subtypes": subtypes})


def _schema(instructions: CheckWording) -> dict[str, Any]:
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


def take_over_checks(
    draft: RunFolder, folder: RunFolder, stories: Sequence[Story]
) -> Iterator[Question[list[Claim]]]:
    """Give `folder` the draft's checks, and yield what they ask about its own stories."""
    taken = {check.name: check for check in stored_checks(folder)}
    for check in stored_checks(draft):
        if taken.get(check.name, check) == check:
            folder.save_document(CHECKS, check.name, check)
            for story in stories:
                yield from questions(check, story)
