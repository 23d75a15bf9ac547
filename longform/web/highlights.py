"""Passages to mark in the reader. A new kind needs an entry in `KINDS` and a rule in reader.css."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

import slop
from longform.display.wording import counted, printable
from longform.stories.result import StoryResult
from longform.story import Story

KINDS = {
    "slop": ("Slop", "A word or phrase that language models use far more often than people do."),
    "contrast": ("Contrasts", "The “not X, but Y” turn, which counts towards the slop score."),
    "repeat": ("Repeats", "Five words or more that an earlier chapter already used."),
    "loop": ("Loops", "Forty words or more that repeat earlier text nearly word for word."),
    "continuity": ("Continuity", "A passage that the judge of a continuity check quoted as contradictory."),
    "drift": ("Name drift", "Where a name is spelt in two ways."),
}
"""Each has a box to tick and a line in the legend. Any other kind shows only when a link leads to it."""

_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Highlight:
    """`text[start:end]` of a chapter. With both a label and an anchor, it is listed beside the chapter."""

    kind: str
    start: int
    end: int
    label: str = ""
    anchor: str = ""
    """The last part of its `address`. No other highlight in the chapter may have it."""
    related: str = ""
    """The `address` of a passage that goes with it."""


def address(*parts: str | int) -> str:
    """A link within the page: a run, then optionally a story, a chapter and an anchor."""
    return "#/" + "/".join(quote(printable(str(part)), safe="") for part in parts)


def story_highlights(run: str, story: Story, result: StoryResult) -> list[list[Highlight]]:
    """For each chapter, the passages behind its slop and repetition figures."""
    texts = [slop.Text(chapter.text) for chapter in story.chapters]
    found: list[list[Highlight]] = []
    for text, measured, repeats in zip(
        texts, result.chapters, slop.within_story(texts, spans=True), strict=True
    ):
        hits = slop.hits(text) if measured.slop is not None else []
        found.append(
            [Highlight("contrast" if h.kind == "contrast" else "slop", h.start, h.end) for h in hits]
            + [Highlight("repeat", start, end) for start, end in repeats.spans]
        )
    loops = slop.loops(texts) if any(chapter.loops for chapter in result.chapters) else []
    for number, loop in enumerate(loops, 1):
        label = f"Loop of {counted(loop.words, 'word')}, first in chapter {loop.first_chapter}"
        origin = f"origin-{number}"
        related = address(run, story.id, loop.first_chapter, origin)
        found[loop.chapter - 1].append(
            Highlight("loop", loop.start, loop.end, label, f"loop-{number}", related)
        )
        # Only the opening is known to have come from here.
        end = loop.first_start + len(_opening(story.chapters[loop.first_chapter - 1].text, loop.first_start))
        found[loop.first_chapter - 1].append(Highlight("origin", loop.first_start, end, anchor=origin))
    return found


def _opening(text: str, start: int) -> str:
    words = re.match(r"\S+(?:\s+\S+){0,7}", text[start : start + 120])
    return words[0] if words else ""


def in_browser_units(text: str, highlights: Sequence[Highlight]) -> list[Highlight]:
    """Python counts an emoji as one character, and JavaScript as two."""
    wide = [found.start() for found in _BEYOND_16_BITS.finditer(text)]
    if not wide:
        return list(highlights)
    return [
        replace(h, start=h.start + bisect_left(wide, h.start), end=h.end + bisect_left(wide, h.end))
        for h in highlights
    ]
