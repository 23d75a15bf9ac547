"""Narration that has collapsed into very short paragraphs or sentences. Speech is never a fragment."""

import re
from collections.abc import Sequence

from longform.defects.kinds import Defect
from longform.defects.passages import Span, densest
from longform.paragraphs import is_heading, is_speech, paragraph_spans
from longform.words import has_few_words, is_unspaced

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
CHARACTERS_PER_WORD = 1.6
"""Chinese and Japanese are counted by the character, so their fragments are longer."""

_SENTENCE = re.compile(r"[^\s.!?…。！？][^.!?…。！？]*+[.!?…。！？]*+")
_LONGEST_FRAGMENT = 80  # characters
_QUOTED = re.compile(r"[\"“”„«»「」『』]")
_LETTER = re.compile(r"[^\W\d_]")
_LAYOUT = re.compile(
    r"[-*•+>|] |\d{1,2}[.)] |[*_\[]{0,3}[^\s:：.]{1,20}(?: [^\s:：.]{1,20}){0,2}[:：][^\n]{3}"
)
"""A list item, or a line of a chat, log or script."""


def find_fragmented(text: str, words: int) -> Defect | None:
    scale = CHARACTERS_PER_WORD if is_unspaced(text) else 1
    narration = [span for span in paragraph_spans(text) if _is_narration(text[span[0] : span[1]])]
    short = [_is_short(text, span, round(scale * LINE_WORDS)) for span in narration]
    if sum(short) >= max(FEWEST_LINES, LINE_RATE * words / scale / 1000):
        return _defect("paragraphs", narration, short, round(scale * LINE_WORDS))
    short = [_is_short(text, span, round(scale * PARAGRAPH_WORDS)) for span in narration]
    if _longest_row(short) >= PARAGRAPHS_IN_A_ROW:
        return _defect("paragraphs", narration, short, round(scale * PARAGRAPH_WORDS))
    sentences = [found.span() for span in narration for found in _SENTENCE.finditer(text, *span)]
    short = [_is_short(text, span, round(scale * SENTENCE_WORDS)) for span in sentences]
    collapsed = sum(short) >= max(FEWEST_SENTENCES, SENTENCE_SHARE * len(short))
    if collapsed or _longest_row(short) >= SENTENCES_IN_A_ROW:
        return _defect("sentences", sentences, short, round(scale * SENTENCE_WORDS))
    return None


def _is_narration(paragraph: str) -> bool:
    if _QUOTED.search(paragraph) or _LAYOUT.match(paragraph) or not _LETTER.search(paragraph):
        return False
    if len(paragraph) > _LONGEST_FRAGMENT:
        return not is_speech(paragraph[:_LONGEST_FRAGMENT])
    verse = paragraph.endswith((",", ";"))
    return not (verse or is_speech(paragraph) or is_heading(paragraph) or _is_cue(paragraph))


def _is_cue(paragraph: str) -> bool:
    """A speaker's name in capitals, as a screenplay sets it above the speech."""
    name = paragraph.partition("\n")[0]
    return name.isupper() and name[-1] not in ".!?"


def _is_short(text: str, span: Span, most_words: int) -> bool:
    return span[1] - span[0] <= _LONGEST_FRAGMENT and has_few_words(text[span[0] : span[1]], most_words)


def _longest_row(short: Sequence[bool]) -> int:
    return max(map(len, bytes(short).split(b"\0")))


def _defect(units: str, spans: Sequence[Span], short: Sequence[bool], most_words: int) -> Defect:
    detail = f"{sum(short):,} of its {len(short):,} {units} of narration have {most_words} words or fewer"
    fragments = [span for span, is_short in zip(spans, short, strict=True) if is_short]
    return Defect("fragmented", detail, densest(fragments))
