"""The turns of the conversation in which a story is planned and written."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from longform.bundled_files import PROMPTS, bundled_functions
from longform.errors import InputError, flag
from longform.files import find_toml, read_toml
from longform.languages import checked_code, language, stored_code
from longform.messages import Hashed
from longform.templates import fill, from_toml, placeholders, suggest

_STORY = ("writing_prompt", "n_chapters", "chapter_words")
Template = Annotated[str, placeholders(*_STORY)]
NumberedTemplate = Annotated[str, placeholders(*_STORY, "chapter_number")]

_LONGEST_REFUSAL = 700  # characters; anything longer is an attempt at the work
_MARKUP = re.compile(r"[*_#]")
_NUMBERING = re.compile(r"^\W*(?:(?:part |step )?(?:\d+|[ivx]+|[a-c])[.):]\s*)?")
_LONGEST_HEADING = 100
_FULL_WIDTH = str.maketrans("：（）、．。一二三", ":()...123")
"""How a heading is numbered and given a subtitle in Chinese and Japanese."""


class Turn(Hashed):
    name: str
    prompt: Template


class Pipeline(Hashed):
    format_1 = (
        "chapters chapter_words system planning only_chapter plan_from profiles_from plan_headings "
        "profiles_headings min_chars trim refusals"
    )

    name: str
    chapters: int = Field(default=8, ge=1)
    chapter_words: int | None = Field(default=1000, ge=1)
    """`None` when the turns state no length that we know of."""
    language: str | None = None
    """The language that the turns ask for, in whose unit `chapter_words` is."""
    system: Annotated[str, placeholders()] = ""
    planning: tuple[Turn, ...] = ()
    first_chapter: Template
    middle_chapter: NumberedTemplate
    last_chapter: NumberedTemplate
    only_chapter: Template = ""
    """For a story of one chapter. Empty means `first_chapter`."""
    plan_from: str | None = None
    profiles_from: str | None = None
    plan_headings: tuple[str, ...] = ()
    """The plan is the part of its turn's reply under one of these; without any, the whole reply."""
    profiles_headings: tuple[str, ...] = ()
    min_chars: int = Field(default=0, ge=0)
    """A shorter reply is a failure."""
    trim: bool = False
    """Drop the white space around each reply before it is used."""
    refusals: tuple[str, ...] = ()
    """Regular expressions that mark a short reply as a refusal. Case is ignored."""

    @field_validator("language", mode="before")
    @classmethod
    def _read_language(cls, typed: object) -> object:
        return stored_code(code) if isinstance(code := checked_code(typed), str) else code

    @field_validator("plan_from", "profiles_from")
    @classmethod
    def _names_a_turn(cls, name: str | None, info: ValidationInfo) -> str | None:
        turns = [turn.name for turn in info.data.get("planning", ())]
        if name is not None and "planning" in info.data and name not in turns:
            raise ValueError(f"no planning turn is named {name!r}. {suggest(name, turns)}")
        return name

    @field_validator("planning")
    @classmethod
    def _named_apart(cls, turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
        names = [turn.name for turn in turns]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two turns are named {name!r}. Rename one")
        return turns

    @field_validator("refusals")
    @classmethod
    def _compile(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return patterns

    @model_validator(mode="after")
    def _shows_the_premise(self, info: ValidationInfo) -> Self:
        planning = "".join(turn.prompt for turn in self.planning)
        openings = (self.first_chapter, self.only_chapter or self.first_chapter)
        if from_toml(info) and not all("{writing_prompt}" in planning + opening for opening in openings):
            raise ValueError(
                "the writer would never see the premise. "
                "Put {writing_prompt} in a planning turn, or in first_chapter and only_chapter"
            )
        return self

    def in_language(self, code: str | None) -> Self:
        """These turns, each with an instruction to write in that language, unless they ask for it already."""
        if code is None or stored_code(code) == self.language:
            return self
        wanted = language(code)
        if self.language:
            raise InputError(
                f"The pipeline {self.name} writes in {language(self.language).name}, not {wanted.name}. "
                f"Leave out {flag('language')}, or change the pipeline's own `language`."
            )
        chapters = ("first_chapter", "middle_chapter", "last_chapter", "only_chapter")
        changes = {
            "language": code,
            "chapter_words": self.chapter_words and wanted.equivalent(self.chapter_words),
            "planning": tuple(Turn(name=one.name, prompt=wanted.asking(one.prompt)) for one in self.planning),
        }
        turns = {name: wanted.asking(turn) for name in chapters if (turn := getattr(self, name))}
        return self.model_copy(update=changes | turns)

    def steps(self) -> tuple[str, ...]:
        """The step that each turn's call is filed under."""
        names = [turn.name for turn in self.planning] + [f"chapter-{n + 1}" for n in range(self.chapters)]
        return tuple(f"write-{number:02}-{name}" for number, name in enumerate(names, 1))

    def prompts(self, premise_text: str) -> list[str]:
        """Every user turn in order: the planning turns, then one for each chapter."""
        values: dict[str, object] = {"writing_prompt": premise_text, "n_chapters": self.chapters}
        if self.chapter_words is not None:
            values["chapter_words"] = self.chapter_words
        first = self.only_chapter if self.chapters == 1 and self.only_chapter else self.first_chapter
        turns = [fill(turn.prompt, values) for turn in self.planning] + [fill(first, values)]
        for number in range(2, self.chapters + 1):
            template = self.last_chapter if number == self.chapters else self.middle_chapter
            turns.append(fill(template, values | {"chapter_number": number}))
        return turns

    def plan_and_profiles(self, planning_replies: Sequence[str]) -> tuple[str, str]:
        """What the judge is shown of the planning. Either is "" until its turn has been answered.

        This text is part of the judge's prompt, and so of its key in the store: the cuts must not move.
        """
        replies = {turn.name: reply for turn, reply in zip(self.planning, planning_replies, strict=False)}
        plan_reply, profiles_reply = (
            "" if name is None else replies.get(name, "") for name in (self.plan_from, self.profiles_from)
        )
        marks = _FULL_WIDTH if self.language else {}
        plan = _section(plan_reply, self.plan_headings, self.profiles_headings, marks)
        profiles = _section(profiles_reply, self.profiles_headings, self.plan_headings, marks)
        if self.plan_from == self.profiles_from and (not plan or not profiles or plan == profiles):
            return plan_reply, ""
        return plan or plan_reply, profiles or profiles_reply

    def is_refusal(self, reply: str) -> bool:
        """Whether the model declined in plain words, which no stop reason shows."""
        text = reply.strip().replace("’", "'")
        return len(text) <= _LONGEST_REFUSAL and any(re.search(one, text, re.I) for one in self.refusals)


def load_pipeline(name_or_path: str | Path = "longform", code: str | None = None) -> Pipeline:
    """The turns, made to ask for the language of this `code`."""
    path = find_toml(name_or_path, PROMPTS / "pipelines", "pipeline", also=bundled_functions())
    return read_toml(language(code).own_file(path), Pipeline, {"name": path.stem}).in_language(code)


def _section(reply: str, headings: Sequence[str], others: Sequence[str], marks: dict[int, int]) -> str:
    """The text after the last of `headings`, up to the next of `others`. `marks` are read as plain ones."""
    lines = reply.split("\n")
    bare = [_bare_heading(line.translate(marks)) if len(line) <= _LONGEST_HEADING else None for line in lines]

    def places(wanted: Sequence[str]) -> list[int]:
        """The lines that are one of these headings, whatever their subtitles."""
        names = "|".join(re.escape(one.translate(marks).lower()) for one in wanted)
        heading = re.compile(rf"(?:{names})\W*(?:[:(–—-].*[^.])?")
        return [at for at, line in enumerate(bare) if wanted and line is not None and heading.fullmatch(line)]

    if not (starts := places(headings)):
        return ""
    end = next((at for at in places(others) if at > starts[-1]), len(lines))
    return "\n".join(lines[starts[-1] + 1 : end]).strip()


def _bare_heading(line: str) -> str:
    """A line without the markup and number that a heading may have."""
    return _NUMBERING.sub("", _MARKUP.sub("", line).strip().lower())
