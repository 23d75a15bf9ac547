"""A document's headings in their places: how much text stands under each, and which are doubled."""

import functools
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from longform.manuscripts.document import Document
from longform.manuscripts.headings import Heading, as_sequel, find_headings, is_sentence

SLIGHT = 60
"""An entry in a contents list, or the heading of a part, is followed by fewer words than this."""
_MOST_ECHOES = 3
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s+\S")


def in_order(*groups: Iterable[Heading]) -> list[Heading]:
    """Of two headings on one line, the later group's is kept."""
    by_line = {heading.at: heading for group in groups for heading in group}
    return [by_line[at] for at in sorted(by_line)]


def is_mention(heading: Heading) -> bool:
    """Whether it is a sentence, such as `Chapter 3. That was where he stopped.`"""
    return not heading.level and bool(heading.title) and is_sentence(heading.text)


class Survey:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.lines = document.lines
        self.headings = find_headings(document)
        again = {b.at for a, b in pairwise(self.of("chapter")) if a.number == b.number}
        self.headings = [one for h in self.headings if (one := as_sequel(h) if h.at in again else h)]
        headed = {h.at for h in self.headings if h.level or (h.kind != "number" and not is_mention(h))}
        words = (0 if at in headed else document.words(at, at + 1) for at in range(len(self.lines)))
        self._words_before = [0, *accumulate(words)]
        self._take_plain_titles()
        self._fold([h for h in self.of("chapter", "extra") if not h.doubtful and not is_mention(h)])
        self._fold([h for h in self.headings if h.level or h.kind == "chapter"])

    def of(self, *kinds: str) -> list[Heading]:
        return [heading for heading in self.headings if heading.kind in kinds]

    def words(self, start: int = 0, end: int | None = None) -> int:
        """The words in these lines that are in no heading."""
        return self._words_before[-1 if end is None else end] - self._words_before[start]

    def bodies(self, headings: Sequence[Heading], end: int | None = None) -> list[int]:
        """The words between each heading and the next."""
        ends = [*(heading.at for heading in headings[1:]), end]
        return [self.words(h.at + h.own_line, stop) for h, stop in zip(headings, ends, strict=False)]

    def usual(self, headings: Sequence[Heading], end: int | None = None) -> float:
        return statistics.median(self.bodies(headings, end) or [0])

    def is_list(self, start: int, end: int) -> bool:
        """Whether most of these lines' words are in bulleted or numbered items."""
        return self._items_before[end] - self._items_before[start] > self.words(start, end) / 2

    @functools.cached_property
    def _items_before(self) -> list[int]:
        words = (self.words(at, at + 1) * bool(_ITEM.match(line.text)) for at, line in enumerate(self.lines))
        return [0, *accumulate(words)]

    def _take_plain_titles(self) -> None:
        """Take headings such as `Notes` or `Day Two` for plain titles, where they stand between others."""
        titles: dict[int, list[Heading]] = defaultdict(list)
        for heading in self.of("title"):
            titles[heading.level].append(heading)

        def is_title(heading: Heading, words: int) -> bool:
            others = titles[heading.level]
            if heading.kind in ("part", "section"):
                return len(others) > 1 and words >= SLIGHT
            is_between = bool(others) and others[0].at < heading.at < others[-1].at
            return heading.kind == "matter" and is_between and words > 0 and _is_plain_word(heading)

        self.headings = [
            replace(heading, kind="title", number=None) if is_title(heading, words) else heading
            for heading, words in zip(self.headings, self.bodies(self.headings), strict=True)
        ]

    def _fold(self, headings: Sequence[Heading]) -> None:
        """Make one heading of two that begin the same chapter, with next to nothing between them."""
        bodies = self.bodies(headings)
        kept: list[tuple[Heading, int]] = []  # From the last to the first.
        for index, (heading, words) in reversed(list(enumerate(zip(headings, bodies, strict=True)))):
            if kept and (not words or (words < SLIGHT and 5 * words < kept[-1][1])):
                second, under = kept[-1]
                in_list = index > 0 and bodies[index - 1] < min(SLIGHT, under / 5)
                in_list = not under or (in_list and headings[index - 1].name != heading.name)
                after = kept[-2][0] if len(kept) > 1 else None
                if len(second.echoes) < _MOST_ECHOES and (both := _as_one(heading, second, after, in_list)):
                    kept[-1] = (both, under + words)
                    continue
            kept.append((heading, words))
        folded = [heading for heading, _ in kept if heading.echoes]
        inside = {at for heading in folded for at in range(heading.at, heading.end)}
        self.headings = in_order((h for h in self.headings if h.at not in inside), folded)


def _is_plain_word(heading: Heading) -> bool:
    return bool(heading.rest) or heading.is_one_of("also_in_stories")


def _as_one(first: Heading, second: Heading, after: Heading | None, in_list: bool) -> Heading | None:
    """The two as one heading, if the second repeats the first, gives its title, or miscounts it."""
    both = replace(
        first, level=first.level or second.level, echoes=(*first.echoes, second.at, *second.echoes)
    )
    if first.kind in ("matter", "part", "section") or second.kind in ("matter", "part", "section"):
        return None
    if first.name == second.name and (first.kind == second.kind or not first.title):
        is_section = second.kind == "number" and first.kind != "number"
        fuller = second if second.title or not first.title else first
        return None if is_section or in_list else replace(both, text=fuller.text, rest=fuller.rest)
    if second.kind == "title":
        gives_title = first.kind != "title" and not first.title and first.level == second.level
        return replace(both, text=f"{first.text}: {second.text}", rest=second.text) if gives_title else None
    counts_on = after is not None and first.number is not None and after.number == first.number + 1
    wraps = first.level > 0 and first.level != second.level
    if not in_list and first.kind == "chapter" and second.kind != "number" and (counts_on or wraps):
        title = first.title or (second.title if second.kind == "chapter" else second.text)
        return replace(both, text=f"{first.text}: {title}", rest=title) if title != first.title else both
    return None


def steps(headings: Sequence[Heading]) -> list[tuple[Heading, Heading]]:
    """Each numbered heading with the next that is counted with it."""
    return [
        pair
        for is_section in (False, True)
        for pair in pairwise(
            h for h in headings if h.number is not None and (h.kind == "section") == is_section
        )
    ]
