"""A check: one question for each category about a story or each part of it, and reading the claims."""

import difflib
import itertools
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from longform.bundled_files import PROMPTS, bundled_toml
from longform.calls.json_in_text import JSON_OPENING, find_json
from longform.calls.models import Models, Stored, questions_of, read
from longform.calls.question import Invalid, Question
from longform.files import column_key, tidy_json
from longform.judging import window
from longform.judging.judge import Judge, object_schema
from longform.judging.quotes import Quote
from longform.languages import language
from longform.messages import ModelId, Record, Reply, Sampler
from longform.options import JUDGE_MAX_TOKENS
from longform.providers.tokens import estimate_tokens
from longform.store.disk import free_name, now
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.story import Chapter, Failure, Story
from longform.templates import fence, fill

_LISTS = ("findings", "errors", "contradictions", "issues")
_NO_QUOTE = ("", "na", "none", "null")
_QUOTES = (
    (("quote", "exactquote", "quotation"), ("chapter", "location")),
    (
        ("conflictswith", "contradictionpair", "conflictingquote"),
        ("conflictingchapter", "contradictionlocation"),
    ),
)
KIND = "checks"
REPLY_TOKENS = 400
"""Not measured: room for about three findings."""


@dataclass(frozen=True)
class Claim:
    subtype: str
    """Empty if the judge named none that we know."""
    quotes: tuple[Quote, ...]
    explanation: str

    @property
    def whole(self) -> bool:
        return bool(self.subtype and self.quotes)


def read_claims(reply: Reply, subtypes: Sequence[str], story: str = "") -> list[Claim]:
    """Read the claims in a reply. An answer that `story` itself spells out is not taken from amid prose."""
    if reply.stop == "length":
        raise Invalid(
            "cut off", "The findings were cut off at the token limit. See --judge-max-tokens.", tries=1
        )
    text = re.sub(r"\A\s*```\w*|```\s*\Z", "", reply.text).strip()
    lists: list[list[Any]] = [[]] if text == "[]" else []
    for value, source in _json_values(text):
        items = _items(value, subtypes)
        if items is not None and (len(source) >= len(text) or source not in story):
            lists.append(items)
    if not lists:
        raise Invalid("unreadable", "The reply holds no list of findings. Try --judge-json.")
    # A judge may repeat the form, or the empty answer, before or after its real one.
    filled = [[_claim(item, subtypes) for item in items] for items in lists if items]
    usable = [claims for claims in filled if any(claim.whole for claim in claims)]
    if filled and not usable:
        raise Invalid("unreadable", "None of the findings has a known subtype and a quotation.")
    return [claim for claims in usable for claim in claims]


def _json_values(text: str, tidied: bool = False) -> Iterator[tuple[Any, str]]:
    """Each JSON value with its source. Broken JSON raises `Invalid`, since its findings would be lost."""
    for start, end, value in find_json(text, JSON_OPENING, json.JSONDecoder(strict=False).raw_decode, 1):
        if value is not None:
            yield value, text[start:end]
        elif tidied:
            raise Invalid("unreadable", "The findings are not valid JSON. Try --judge-json.")
        else:
            yield from _json_values(tidy_json(text[start:]), tidied=True)


def _items(value: Any, subtypes: Sequence[str]) -> list[Any] | None:
    """Our form, a bare list or finding, or ConStory's lists by subtype."""
    if isinstance(value, list):
        return value
    fields = {column_key(key): item for key, item in value.items()}
    if "quote" in fields:
        return [value]
    lists = {key: item for key, item in fields.items() if isinstance(item, list)}
    if not any(key in _LISTS or _subtype(key, subtypes) for key in lists):
        return None
    return [
        {"subtype": key} | item if isinstance(item, dict) else item
        for key, items in lists.items()
        for item in items
        if key in _LISTS or isinstance(item, dict) or _subtype(key, subtypes)
    ]


def _claim(item: Any, subtypes: Sequence[str]) -> Claim:
    fields = {column_key(key): value for key, value in item.items()} if isinstance(item, dict) else {}

    def first(*names: str) -> str:
        return next((str(fields[name]) for name in names if fields.get(name)), "").strip()

    quotes = []
    for names, places in _QUOTES:
        number = re.search(r"\d{1,5}", first(*places))
        if column_key(text := first(*names)) not in _NO_QUOTE:
            quotes.append(Quote(text, int(number[0]) if number else None))
    named = (_subtype(first(name), subtypes) for name in ("subtype", "type", "errorcategory"))
    return Claim(next(filter(None, named), ""), tuple(quotes), first("explanation", "context", "reason"))


def _subtype(name: str, subtypes: Sequence[str]) -> str:
    """The known subtype that a name stands for, in any letter case, and in the singular too."""
    known = {column_key(subtype): subtype for subtype in subtypes}
    close = difflib.get_close_matches(column_key(name[:100]), known, n=1, cutoff=0.87)
    return known[close[0]] if close else ""


class CheckWording(Record):
    """A check's wording. `prompts/continuity.toml` explains each part."""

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
    return CheckWording.model_validate(bundled_toml(PROMPTS / "continuity.toml"))


def stored_checks(folder: RunFolder) -> list[Check]:
    """A run's checks, oldest first."""
    return sorted(folder.documents(KIND, Check), key=lambda check: (check.created, check.name))


def choose_check(folder: RunFolder, judge: Judge, wording: CheckWording) -> Check:
    """The stored check that asks the same, or else a new one."""
    stored = stored_checks(folder)
    for check in reversed(stored):
        if Judge.of(check).asks_like(judge) and check.instructions == wording:
            return check
    name = free_name(short_name(judge.model), (check.name for check in stored))
    return Check(name=name, created=now(), instructions=wording, **judge.fields)


def overhead(instructions: CheckWording, code: str | None = None) -> int:
    """The tokens of all that goes with the story."""
    longest = max((_task(instructions, category) for category in instructions.categories), key=len)
    return estimate_tokens(_opening(instructions, [], 1, 2) + longest + language(code).told("check"))


async def check_story(
    check: Check, story: Story, models: Models, max_tokens: int = JUDGE_MAX_TOKENS, sample: int = 1
) -> list[list[Claim] | Failure]:
    """Ask about each category, in each piece of the story that the judge can read at once."""
    wording, judge = check.instructions, Judge.of(check, max_tokens)
    pieces = [story.chapters]
    if check.window:
        pieces = window.divide(
            story.chapters, window.room_in(check.window, overhead(wording, story.language))
        )

    async def ask(opening: str, category: str) -> list[Claim]:
        question = judge.question(
            opening + _task(wording, category) + language(story.language).told("check"),
            partial(read_claims, subtypes=list(wording.category_of), story=opening),
            story=story.id,
            step=f"check-{category}",
            usual_tokens=REPLY_TOKENS,
            schema=_schema(wording),
            sample=sample,
            cache_breaks=(len(opening),),
            counted_as="",
        )
        return (await models.ask(question)).value

    async def check_piece(number: int, chapters: Sequence[Chapter]) -> list[list[Claim] | Failure]:
        async with models.slot("judge"):
            opening = _opening(wording, chapters, number, len(pieces))
            return await models.each(ask(opening, category) for category in wording.categories)

    found = await models.gather(itertools.starmap(check_piece, enumerate(pieces, 1)))
    return [one for piece in found for one in piece]


def stored_claims(folder: RunFolder, check: Check, story: Story) -> list[list[Claim] | Failure]:
    found = read(check_story(check, story, Stored(folder)))
    return [found] if isinstance(found, Failure) else found


def check_questions(check: Check, story: Story) -> list[Question[Any]]:
    return questions_of(partial(check_story, check, story))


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
    finding = object_schema(
        {
            "subtype": text | {"enum": list(instructions.category_of)},
            "quote": text,
            "chapter": number,
            "conflicts_with": text,
            "conflicting_chapter": number,
            "explanation": text,
        }
    )
    return object_schema({"findings": {"type": "array", "items": finding}})


def take_over_checks(
    draft: RunFolder, folder: RunFolder, stories: Sequence[Story]
) -> Iterator[Question[list[Claim]]]:
    """Give `folder` the draft's checks, and yield what they ask about its own stories."""
    taken = {check.name: check for check in stored_checks(folder)}
    for check in stored_checks(draft):
        if taken.get(check.name, check) == check:
            folder.save_document(KIND, check.name, check)
            for story in stories:
                yield from check_questions(check, story)
