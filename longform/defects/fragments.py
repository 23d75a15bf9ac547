"""Narration that has collapsed into very short paragraphs or sentences. Speech is never a fragment."""

import re
from collections.abc import Sequence

from longform.defects.kinds import Defect
from longform.defects.passages import Span, densest
from longform.paragraphs import is_heading, is_speech, paragraph_spans
from longform.words import count_words, unit_of, units_per_word
from slop.language import sentence_spans

LINE_WORDS = 10
LINE_RATE = 60
"""Paragraphs of one short line per 1,000 words."""
FEWEST_LINES = 20
PARAGRAPH_WORDS = 5
PARAGRAPHS_IN_A_ROW = 25
SENTENCE_WORDS = 4
SENTENCE_SHARE = 0.7
FEWEST_SENTENCES = 30
SENTENCES_IN_A_ROW = 40

_LONGEST_FRAGMENT = 80  # characters
_RUNS_ON = tuple(",;，；、")
_QUOTED = re.compile(r"[\"“”„«»「」『』]")
_LETTER = re.compile(r"[^\W\d_]")
_LAYOUT = re.compile(
    r"[-*•+>|] |\d{1,2}[.)] |[*_\[]{0,3}[^\s:：.]{1,20}(?: [^\s:：.]{1,20}){0,2}[:：][^\n]{3}"
)
"""A list item, or a line of a chat, log or script."""


def find_fragmented(text: str, words: int, language: str | None) -> Defect | None:
    scale, language = units_per_word(text), language or "en"
    line, paragraph, sentence = (round(scale * n) for n in (LINE_WORDS, PARAGRAPH_WORDS, SENTENCE_WORDS))
    paragraphs = paragraph_spans(text)
    if language != "en":
        paragraphs = _without_verse(text, paragraphs)
    narration = [span for span in paragraphs if _is_narration(text[span[0] : span[1]], language)]
    lengths = _lengths(text, narration)
    short = [0 < length <= line for length in lengths]
    if sum(short) >= max(FEWEST_LINES, LINE_RATE * words / scale / 1000):
        return _defect(text, "paragraphs", narration, short, line)
    short = [0 < length <= paragraph for length in lengths]
    if _longest_row(short) >= PARAGRAPHS_IN_A_ROW:
        return _defect(text, "paragraphs", narration, short, paragraph)
    sentences = sentence_spans(text, language, narration)
    short = [0 < length <= sentence for length in _lengths(text, sentences)]
    collapsed = sum(short) >= max(FEWEST_SENTENCES, SENTENCE_SHARE * len(short))
    if collapsed or _longest_row(short) >= SENTENCES_IN_A_ROW:
        return _defect(text, "sentences", sentences, short, sentence)
    return None


def _without_verse(text: str, paragraphs: Sequence[Span]) -> list[Span]:
    """Verse may be set a line to a paragraph. A line that finishes the one before is no fragment."""
    runs_on = [end - start <= _LONGEST_FRAGMENT and text[end - 1] in _RUNS_ON for start, end in paragraphs]
    return [span for span, led in zip(paragraphs, [False, *runs_on], strict=False) if not led]


def _is_narration(paragraph: str, language: str) -> bool:
    if _QUOTED.search(paragraph) or _LAYOUT.match(paragraph) or not _LETTER.search(paragraph):
        return False
    if len(paragraph) > _LONGEST_FRAGMENT:
        return not is_speech(paragraph[:_LONGEST_FRAGMENT], language)
    verse = paragraph.endswith(_RUNS_ON)
    return not (verse or is_speech(paragraph, language) or is_heading(paragraph) or _is_cue(paragraph))


def _is_cue(paragraph: str) -> bool:
    """A speaker's name in capitals, as a screenplay sets it above the speech."""
    name = paragraph.partition("\n")[0]
    return name.isupper() and name[-1] not in ".!?。！？"


def _lengths(text: str, spans: Sequence[Span]) -> list[int]:
    """In words, but 0 for one that has too many characters to be a fragment."""
    return [count_words(text[start:end]) if end - start <= _LONGEST_FRAGMENT else 0 for start, end in spans]


def _longest_row(short: Sequence[bool]) -> int:
    return max(map(len, bytes(short).split(b"\0")))


def _defect(text: str, parts: str, spans: Sequence[Span], short: Sequence[bool], most: int) -> Defect:
    detail = f"{sum(short):,} of its {len(short):,} {parts} of narration have {most} {unit_of(text)} or fewer"
    fragments = [span for span, is_short in zip(spans, short, strict=True) if is_short]
    return Defect("fragmented", detail, densest(fragments))
