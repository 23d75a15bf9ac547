"""Licences and closing notices, which are no part of a story."""

import re
from collections.abc import Sequence

from longform.formats.manuscripts.document import Line

_START = re.compile(r"\W*(?:start of (?:th\w+ )?project gutenberg|end\W*the small print)", re.IGNORECASE)
_END = re.compile(r"\W*end of (?:th\w+ )?project gutenberg", re.IGNORECASE)
_THE_END = re.compile(r"\W*_?(?:THE END|The End|FINIS|FIN)_?\W*")
_NOTICE = re.compile(
    r"\W*(?:©|copyright (?:©|\(c\)|\d{4})|all rights reserved|isbn[ :-]+\d"
    r"|this (?:work|e?book|story|text) is (?:licensed|released|distributed) under)",
    re.IGNORECASE,
)
_NOTICE_WITHIN = 30  # lines of the end


def within_licence(lines: Sequence[Line]) -> tuple[int, int]:
    """The lines between Project Gutenberg's header and its licence, or else all of them."""
    start = next((at + 1 for at, line in enumerate(lines) if _START.match(line.text[:200])), 0)
    ends = (at for at in range(start, len(lines)) if _END.match(lines[at].text[:200]))
    return start, next(ends, len(lines))


def story_end(lines: Sequence[Line]) -> int:
    """Where the last chapter stops: at `THE END` in its second half, or at a closing notice."""
    for at in range(len(lines) // 2, len(lines)):
        text = lines[at].text[:200]
        if _THE_END.fullmatch(text) and not text.lstrip().startswith(('"', "“", "‘", "'")):
            return at
        if at >= len(lines) - _NOTICE_WITHIN and _NOTICE.match(text):
            return at
    return len(lines)
