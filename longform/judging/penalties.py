"""Penalties: factors on a chapter's score that are computed from its text, so changing one costs no call."""

import re
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from longform.messages import Hashed
from longform.paragraphs import is_heading, is_speech, paragraph_spans
from longform.words import count_words, unit_of, units_per_word
from slop.language import language_of, speech_spans

Amount = Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False, strict=True)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]

LETTERS_PER_CHARACTER = 3
"""A Chinese or Japanese character says about as much as this many of English, spaces included."""

_BLANK_LINE = re.compile(r"\n\s*\n")
_PUBLISHED_QUOTES = ('"', "'", "“", "”", "‘", "’")
_LONGEST_SHORT_PARAGRAPH = 400  # characters; keeps the patterns away from long runs of symbols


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


class RepeatPenalty(Penalty):
    """The penalty for copied and looping text. `start` and `end` are shares of the chapter."""

    enabled: bool = False
    start: Amount = 0.2
    end: Amount = 0.75
    floor: Share = 0.25


def structure_factor(penalty: StructurePenalty, text: str) -> float:
    if penalty.form == "none":
        return 1.0
    if penalty.form == "smooth":
        return falling(penalty, short_paragraph_rate(text, penalty.max_words))
    rate = staccato_index(text, penalty.max_words)
    # As published, it falls *by* the floor rather than to it, and then jumps back up.
    return penalty.floor if rate > penalty.end else 1 - penalty.floor * _progress(penalty, rate)


def length_factor(penalty: LengthPenalty, text: str, target_words: int | None) -> float:
    if not penalty.enabled or not target_words:
        return 1.0
    return falling(penalty, abs(count_words(text) / target_words - 1))


def repeat_factor(penalty: RepeatPenalty, share: float) -> float:
    return falling(penalty, share) if penalty.enabled else 1.0


@lru_cache(maxsize=2048)  # One command reads a verdict several times over.
def short_paragraph_rate(text: str, max_words: int = 5) -> float:
    """Very short paragraphs per 1,000 characters, leaving out speech, headings and scene breaks."""
    most = round(max_words * units_per_word(text))
    short = [
        paragraph
        for paragraph in (text[start:end] for start, end in paragraph_spans(text))
        if len(paragraph) <= _LONGEST_SHORT_PARAGRAPH
        and 0 < count_words(paragraph) <= most
        and not (is_speech(paragraph) or is_heading(paragraph))
    ]
    # Only a paragraph with other marks of speech makes the language matter.
    doubtful = sum(bool(speech_spans(paragraph)) for paragraph in short)
    spoken = doubtful if doubtful and language_of(text) not in ("en", None) else 0
    characters = len(text) * (LETTERS_PER_CHARACTER if unit_of(text) == "characters" else 1)
    return 1000 * (len(short) - spoken) / characters if text else 0.0


def staccato_index(text: str, max_words: int = 5) -> float:
    """The same rate as EQ-Bench counts it: words lie between spaces, and headings and breaks count."""
    short = sum(
        0 < len(paragraph.split()) <= max_words and not paragraph.startswith(_PUBLISHED_QUOTES)
        for paragraph in map(str.strip, _BLANK_LINE.split(text))
    )
    return 1000 * short / len(text) if text else 0.0


def _progress(penalty: Penalty, amount: float) -> float:
    return min(max((amount - penalty.start) / (penalty.end - penalty.start), 0.0), 1.0)


def falling(penalty: Penalty, amount: float) -> float:
    return 1 - (1 - penalty.floor) * _progress(penalty, amount)
