"""Dividing a text that a judge cannot read at once. The cuts decide stored keys, so they never change.

A text becomes the fewest consecutive parts that fit, cut between chapters where possible and otherwise
between paragraphs. A quarter of the window, up to 8,000 tokens, is kept for the reply, and the prompt may
fill three quarters of the rest.
"""

import dataclasses
import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from longform.bundled_files import PROMPTS, bundled_toml
from longform.errors import InputError, flag
from longform.providers.tokens import estimate_tokens
from longform.story import Chapter
from longform.templates import fill

LEAST_ROOM = 200
"""No part is made smaller than this many tokens."""
_PER_CHAPTER = 8  # tokens, for its heading
_MARGIN = 0.75  # Some tokenisers need a third more tokens than the estimate.
_REPLY = 8_000
_BREAKS = (r"(?<=\n)(?=[^\n])", r"(?<=[.!?。！？])", r"(?<=\s)")
"""Lines, sentences and words. The cuts are in stored prompts, so they do not follow `slop.language`."""


def room_in(window: int, instructions: int) -> int:
    """The tokens left for the text, beside the instructions and the reply."""
    return int(_MARGIN * (window - min(_REPLY, window // 4))) - instructions


def require_room(window: int, instructions: int) -> None:
    if room_in(window, instructions) < LEAST_ROOM:
        needed = math.ceil((instructions + LEAST_ROOM + 1) / _MARGIN / 0.75 / 100) * 100
        raise InputError(
            f"A window of {window:,} tokens leaves no room for text beside the instructions and the reply. "
            f"Use a judge with at least {needed:,}, and give its window with {flag('judge_context_tokens')}."
        )


def size_of(chapter: Chapter) -> int:
    return estimate_tokens(chapter.text) + _PER_CHAPTER


def divide(chapters: Sequence[Chapter], room: int) -> list[list[Chapter]]:
    """The fewest consecutive parts that fit, as even as can be. Only a chapter that is too long is cut."""
    if sum(map(size_of, chapters)) <= room:
        return [list(chapters)]
    room = max(room, LEAST_ROOM)
    units = [(chapter, text) for chapter in chapters for text in _fitting(chapter.text, room - _PER_CHAPTER)]
    sizes = [
        estimate_tokens(text) + _PER_CHAPTER * (at == 0 or units[at - 1][0] is not chapter)
        for at, (chapter, text) in enumerate(units)
    ]
    fewest = pack(sizes, room)[-1]
    low, high = max(sizes), room
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if pack(sizes, middle)[-1] <= fewest else (middle + 1, high)
    parts: list[list[Chapter]] = [[] for _ in range(fewest + 1)]
    placed = zip(pack(sizes, high), units, strict=True)
    for (part, chapter), group in groupby(placed, key=lambda one: (one[0], one[1][0])):
        parts[part].append(dataclasses.replace(chapter, text="".join(text for _, (_, text) in group)))
    return parts


def _fitting(text: str, room: int, depth: int = 0) -> Iterator[str]:
    """The text whole if it fits, else by paragraph, then by sentence, by word and by letter."""
    if estimate_tokens(text) <= room:
        yield text
    elif depth < len(_BREAKS):
        for piece in re.split(_BREAKS[depth], text):
            yield from _fitting(piece, room, depth + 1)
    else:
        yield from (text[at : at + room] for at in range(0, len(text), room))


def pack(sizes: Sequence[int], room: int) -> list[int]:
    """The part that each falls in."""
    parts, part, used = [], 0, 0
    for size in sizes:
        if used and used + size > room:
            part, used = part + 1, 0
        used += size
        parts.append(part)
    return parts


def part_notice(part: int, parts: int) -> str:
    return fill(_notice(), {"part": part, "parts": parts}) if parts > 1 else ""


@cache
def _notice() -> str:
    return str(bundled_toml(PROMPTS / "window.toml")["part"])
