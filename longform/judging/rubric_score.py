"""From a verdict's 0-20 scores to one number on 0-100."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from longform.judging.replies import Unreadable
from longform.judging.rubric import TOP_SCORE, Criterion, LengthPenalty, Penalty, Rubric, StructurePenalty
from longform.words import count_words, has_few_words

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


@dataclass(frozen=True)
class Score:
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
) -> Score:
    """The marks' worth, and a chapter's penalties. `chapter_text` is `None` for the whole story."""
    worth = _marks_score(rubric, scores, whole_story=chapter_text is None)
    return Score(worth, _penalties(rubric, chapter_text, target_words))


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
