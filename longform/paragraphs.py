"""A text's paragraphs, and which of them are speech or headings."""

import re
from pathlib import Path

from longform.bundled_files import bundled_toml
from slop.language import speech_spans

_BLANK_LINE = re.compile(r"\n\s*\n")
_SPEECH = re.compile(r"[*_]*[\"'“”‘’„‚«»‹›「『—―–]")
_TAGGED_SPEECH = re.compile(
    r"[,:，：.!?…。！？—]"  # A pattern that opens with a set of characters is searched for faster.
    r"(?:(?<=[,:，：])\s*[*_]*[\"'“‘„‚«»‹›「『—―]|(?<![,:，：])[*_]*[\"”“«»」』][*_]*$)"
)
"""Speech that follows its tag, or closes the paragraph."""


def _any_of(words: str) -> str:
    """A pattern for any entry of this list in `paragraphs.toml`, in any language."""
    languages = bundled_toml(Path(__file__).with_suffix(".toml")).values()
    return f"(?i:{'|'.join(entry for language in languages for entry in language.get(words, ()))})"


_HEADING = re.compile(
    r"#.*"
    r"|(\*\*|__).*[^.!?…]\1"
    r"|.*\n[=-]{3,}"
    rf"|[\W_]*(?:{_any_of('numbered')} (?:\d+|[IVXLC]+|[A-Z][A-Za-z-]+)|{_any_of('unnumbered')})"
    r"(?:[\W_]*|\s*[:.–—-].*)"
    rf"|[\W_]*(?:\d+|[IVXLC]+|{_any_of('whole')})[\W_]*",
    re.DOTALL,
)


def paragraph_spans(text: str) -> list[tuple[int, int]]:
    """Where each paragraph starts and ends, without the blanks around it."""
    paragraphs = _BLANK_LINE.split(text.strip())
    # One blank line may only set off the title; without more, each line is a paragraph.
    if len(paragraphs) <= 2:
        paragraphs = text.split("\n")
    spans, end = [], 0
    for paragraph in filter(None, map(str.strip, paragraphs)):
        start = text.index(paragraph[0], end)  # Only blanks lie between.
        spans.append((start, end := start + len(paragraph)))
    return spans


def is_speech(paragraph: str, language: str | None = "en") -> bool:
    """Meant for short paragraphs: on a long run of symbols this and `is_heading` are slow."""
    marked = _SPEECH.match(paragraph) or _TAGGED_SPEECH.search(paragraph)
    return bool(marked or (language not in ("en", None) and speech_spans(paragraph)))


def is_heading(paragraph: str) -> bool:
    return bool(_HEADING.fullmatch(paragraph))
