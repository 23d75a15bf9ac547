"""Plain measures of style: length, staccato, dialogue and variety of words."""

import re
from dataclasses import dataclass

import numpy as np

from slop.language import is_unspaced, length, speech_spans
from slop.text import Hashes, Text, as_text

SHORT_PARAGRAPH_WORDS = 5
DIVERSITY_WINDOW = 100
_BLANK_LINE = re.compile(r"\n *\n")
_LINE = re.compile(r"\S[^\n]*+")
_BLOCK = re.compile(r"\S[^\n]*+(?:\n[^\S\n]*+\S[^\n]*+)*+")
_HEADING = re.compile(r"#|\*\*[^*]*\*\*$|\**(?:chapter|part) \w+\b(?:[:.* -]|$)", re.IGNORECASE)
_WORD = re.compile(r"[A-Za-z0-9\x01]")
# Speech opens its paragraph, follows its tag, or closes the paragraph.
_SPEECH = re.compile(r'^\**+["`]|[,:]\s*+\**+["`]|[.!?-]\**+["`]\**+$')
# A quotation left open ends with its paragraph, as in a speech that runs over several.
_DOUBLE_QUOTED = re.compile(r'"(?<![0-9]")(?:[^"\n]++|\n(?! *\n))*+"?')
_SINGLE_QUOTED = re.compile(r"`(?<![\w.,!?]`)(?=\w)(?:[^`\n]++|(?<=\w)`|\n(?! *\n))*+`?")


@dataclass(frozen=True, slots=True)
class Style:
    """A text's style. The rates are percentages, or None if it is too short.

    `words` are separated by spaces, or are Chinese or Japanese characters.
    """

    words: int
    short_paragraph_rate: float | None
    dialogue_share: float | None
    lexical_diversity: float | None


def style(text: str | Text) -> Style:
    """Measure one text, such as a chapter."""
    text = as_text(text)
    if text.any_script or text.language not in ("en", None):
        return _in_any_language(text)
    folded = text.folded.tobytes().decode("ascii")
    return Style(text.spaced_words, _short_paragraphs(folded), _dialogue(text, folded), _diversity(text.ids))


def _in_any_language(text: Text) -> Style:
    """The same measures by ICU's words, and by every convention of speech."""
    raw, speech = text.raw, np.array(speech_spans(text.raw), dtype=np.intp).reshape(-1, 2)
    blocks = [found.span() for found in _BLOCK.finditer(raw)]
    if len(blocks) <= 2:  # One blank line may only set off the title.
        blocks = [found.span() for found in _LINE.finditer(raw)]
    sizes = np.diff(text.starts.searchsorted(np.array(blocks, dtype=np.intp).reshape(-1, 2))).ravel()
    paragraphs = [
        size <= SHORT_PARAGRAPH_WORDS and not speech_spans(raw[start:end])
        for (start, end), size in zip(blocks, sizes.tolist(), strict=True)
        if size and not (size <= 12 and _HEADING.match(raw[start:end].rstrip()))
    ]
    return Style(
        length(raw) if is_unspaced(raw) else text.spaced_words,
        100 * sum(paragraphs) / len(paragraphs) if paragraphs else None,
        100 * int(np.diff(text.starts.searchsorted(speech)).sum()) / len(text) if len(text) else None,
        _diversity(text.ids),
    )


def _short_paragraphs(folded: str) -> float | None:
    """Paragraphs of up to five words that are not speech. Headings and scene breaks are not paragraphs."""
    blocks = _BLANK_LINE.split(folded.strip())
    if len(blocks) == 1:
        blocks = folded.split("\n")
    paragraphs = [block for block in map(str.strip, blocks) if _WORD.search(block)]
    short = headings = 0
    for paragraph in paragraphs:
        words = len(paragraph.split(maxsplit=12))
        if words <= 12 and _HEADING.match(paragraph):
            headings += 1
        elif words <= SHORT_PARAGRAPH_WORDS and not _SPEECH.search(paragraph):
            short += 1
    return 100 * short / (len(paragraphs) - headings) if len(paragraphs) > headings else None


def _dialogue(text: Text, folded: str) -> float | None:
    """Words inside quotation marks, single or double, whichever the text uses more."""
    if not len(text):
        return None
    spans = max(
        ([match.span() for match in marks.finditer(folded)] for marks in (_DOUBLE_QUOTED, _SINGLE_QUOTED)),
        key=len,
    )
    return 100 * int(np.diff(text.starts.searchsorted(spans)).sum()) / len(text)


def _diversity(ids: Hashes) -> float | None:
    """The moving-average type-token ratio: distinct words in a window of 100, so length does not matter."""
    windows = len(ids) - DIVERSITY_WINDOW + 1
    if windows < 1:
        return None
    at = np.argsort(ids, kind="stable")
    previous = np.append(-1, np.where(ids[at[1:]] == ids[at[:-1]], at[:-1], -1))
    # A word is new to every window that holds it and starts after its previous use.
    new_in = np.minimum(at, windows - 1) - np.maximum(previous, at - DIVERSITY_WINDOW)
    return 100 * int(new_in.clip(min=0).sum()) / (windows * DIVERSITY_WINDOW)
