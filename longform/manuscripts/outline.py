"""Which of the lines that look like headings really begin chapters."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from longform.manuscripts.document import Document
from longform.manuscripts.headings import Heading, find_headings, is_sentence, undecorated
from longform.words import count_words

_LONG_PREFACE = 3_000  # words
_SLIGHT = 60
"""An entry in a contents list is followed by fewer words than this."""
_ALSO_IN_STORIES = (
    "notes",
    "summary",
    "characters",
    "index",
    "cover",
    "outline",
    "introduction",
    "day",
    "letter",
)
"""Words that head front matter or parts, and that a chapter or a line in one may be called too."""


@dataclass(frozen=True)
class Outline:
    style: str
    chapters: list[Heading]
    others: list[Heading]
    """Headings that end a chapter and begin none: parts, contents, front and back matter."""


def find_outline(document: Document) -> Outline | None:
    return _Finder(document).outline()


class _Finder:
    def __init__(self, document: Document) -> None:
        self._lines = document.lines
        self._headings = find_headings(document)
        headed = {heading.at for heading in self._headings if heading.level or heading.kind != "number"}
        words = (0 if at in headed else count_words(line.text) for at, line in enumerate(self._lines))
        self._words_before = [0, *accumulate(words)]
        self._headings = _with_plain_titles(self._headings, self._bodies(self._headings))

    def outline(self) -> Outline | None:
        extras = self._of("extra")
        lone = None
        for style, candidates in self._styles():
            merged = _in_order([*candidates, *extras])
            listed = self._contents(merged)
            chapters = [heading for heading in merged if heading.at not in listed]
            filled = [h for h, words in zip(chapters, self._bodies(chapters), strict=True) if words]
            if not filled:
                continue
            entries = [heading for heading in merged if heading.at in listed]
            outline = Outline(style, chapters, _in_order([*entries, *self._dividers(chapters, filled)]))
            if sum(heading.kind != "extra" for heading in filled) > 1:
                return outline
            early = self._words_before[filled[0].at] <= self._words_before[-1] / 2
            if early and any(heading.kind == "chapter" and not heading.doubtful for heading in filled):
                lone = lone or outline
        return lone

    def _styles(self) -> Iterator[tuple[str, list[Heading]]]:
        """The ways in which the book may be headed, likeliest first."""
        named = _without_mentions(self._of("chapter"))
        level = statistics.mode([heading.level for heading in named] or [0]) or None
        yield "chapter headings", [*named, *(h for h in self._of("title", "number") if h.level == level)]
        yield "headings", self._marked()
        yield "numbered headings", self._numbered()
        parts = [part for part in self._of("part") if not _is_mention(part)]
        word = statistics.mode(part.label for part in parts) if parts else None
        yield "part headings", [part for part in parts if part.label == word]
        yield "titles in capitals or bold", self._set_off()

    def _of(self, *kinds: str) -> list[Heading]:
        return [heading for heading in self._headings if heading.kind in kinds]

    def _bodies(self, headings: Sequence[Heading]) -> list[int]:
        """The words between each heading and the next."""
        starts = [*(heading.at for heading in headings), len(self._lines)]
        return [self._words_before[end] - self._words_before[at + 1] for at, end in pairwise(starts)]

    def _marked(self) -> list[Heading]:
        """The highest level of heading that recurs, unless it only groups those of the next level."""
        marked = [heading for heading in self._of("title", "number", "chapter") if heading.level]
        words = dict(zip(marked, self._bodies(marked), strict=True))
        by_level = [[h for h in marked if h.level == level] for level in sorted({h.level for h in marked})]
        recurring = [found for found in by_level if len(found) > 1]
        for found, lower in pairwise([*recurring, []]):
            own = [words[heading] for heading in found]
            if len(lower) <= len(found) or min(own) or max(own) >= _SLIGHT:
                return found
        return []

    def _numbered(self) -> list[Heading]:
        """The numbered headings.

        Bare numbers count only where they count upwards through most of the book.
        """
        chains, total = [], self._words_before[-1]
        for numeral in ("roman", "digits", "words"):
            found = [heading for heading in self._of("number") if heading.label == numeral]
            items = {
                heading.at
                for (a, b), words in zip(pairwise(found), self._bodies(found), strict=False)
                if b.number == (a.number or 0) + 1 and (not words or self._adjoin(a, b))
                for heading in (a, b)
            }
            chain = _counting([heading for heading in found if heading.at not in items])
            early = chain and self._words_before[chain[0].at] <= min(total / 2, max(total / 4, _LONG_PREFACE))
            if len(chain) > 1 and early and not self._are_page_numbers(chain):
                chains.append(chain)
        # Sections within chapters begin again at 1 more often than chapters do.
        return min(chains, key=lambda c: (max(1, sum(h.number == 1 for h in c)), -len(c)), default=[])

    def _adjoin(self, a: Heading, b: Heading) -> bool:
        """Whether headings are items of one list, the first of which may run over a few lines."""
        between = self._lines[a.at + 1 : b.at]
        return bool(a.title) and len(between) < 5 and all(line.text[:1].isspace() for line in between)

    def _are_page_numbers(self, chain: Sequence[Heading]) -> bool:
        following = ("".join(line.text for line in self._lines[h.at + 1 : h.at + 5]).lstrip() for h in chain)
        return sum(text[:1].islower() for text in following) > len(chain) / 4

    def _set_off(self) -> list[Heading]:
        """Short lines in capitals or bold, if they divide the whole book into chapters of some length."""
        known = {heading.at for heading in self._of("matter", "extra", "part")}
        found = [
            Heading(at, "title", undecorated(text))
            for at, line in enumerate(self._lines)
            if 2 < len(text := line.text.strip()) < 70
            and (text.isupper() or text[:2] == text[-2:] == "**")
            and undecorated(text)[:1].isalnum()
            and undecorated(text)[-1].isalnum()
            and undecorated(text).lower() != "the end"
            and at not in known
            and not (at and self._lines[at - 1].text)
        ]
        bodies = [words for words in self._bodies(found) if words]
        if len(bodies) < 3:
            return []
        longest, usual = max(*bodies, self._words_before[found[0].at]), statistics.median(bodies)
        return found if usual >= 200 and longest <= 4 * usual else []

    def _contents(self, headings: Sequence[Heading]) -> set[int]:
        """The lines of a contents list: headings in a row, with little under them, that are found again."""
        bodies = self._bodies(headings)
        names = [heading.number or heading.label or heading.text.lower() for heading in headings]
        fullest: dict[object, int] = defaultdict(int)
        for name, words in zip(names, bodies, strict=True):
            fullest[name] = max(fullest[name], words)
        last = {name: index for index, name in enumerate(names)}
        listed: set[int] = set()
        row: list[int] = []
        for index, (name, words) in enumerate(zip(names, bodies, strict=True)):
            if not words or (words < _SLIGHT and 5 * words < fullest[name]):
                row.append(index)
                continue
            # The last entry is followed by whatever else comes before the first chapter.
            if row and last[name] > index and all(last[names[i]] > i for i in row[-2:]):
                before = headings[row[-1]].number
                counts_on = before is not None and (headings[index].number or 0) > before
                is_new = name != 1 and name not in {names[i] for i in row}
                if counts_on or (len(row) > 1 and (is_new or names[index + 1] == names[row[0]])):
                    row.append(index)
            listed.update(row if len(row) > 1 and any(last[names[i]] > i for i in row) else ())
            row = []
        listed.update(row if len(row) > 1 and all(fullest[names[i]] for i in row) else ())
        return {headings[index].at for index in listed}

    def _dividers(self, chapters: Sequence[Heading], filled: Sequence[Heading]) -> list[Heading]:
        taken = {heading.at for heading in chapters}
        level = max(heading.level for heading in filled)
        groups = [
            heading
            for heading in self._of("part", "title")
            if heading.at not in taken and heading.at < filled[-1].at and not _is_mention(heading)
            if 0 < heading.level < level or (heading.kind == "part" and heading.label not in _ALSO_IN_STORIES)
        ]
        merged = _in_order([*chapters, *groups])
        slight = {h.at for h, words in zip(merged, self._bodies(merged), strict=True) if words < _SLIGHT}

        def is_apart(matter: Heading) -> bool:
            if matter.level:
                return matter.level <= level or not level or matter.at < filled[0].at
            return not filled[0].at < matter.at < filled[-1].at and not _is_plain_word(matter)

        return [
            *(heading for heading in groups if heading.at in slight),
            *(heading for heading in self._of("matter") if heading.at not in taken and is_apart(heading)),
        ]


def _with_plain_titles(headings: Sequence[Heading], bodies: Sequence[int]) -> list[Heading]:
    """Take headings such as `Notes` or `Day Two` for plain titles, where they stand between others."""
    places: dict[int, list[int]] = defaultdict(list)
    for heading in headings:
        if heading.level and heading.kind == "title":
            places[heading.level].append(heading.at)

    def is_title(heading: Heading, words: int) -> bool:
        others = places[heading.level]
        if heading.kind == "part":
            return len(others) > 1 and words >= _SLIGHT
        return _is_plain_word(heading) and bool(others) and others[0] < heading.at < others[-1]

    return [
        replace(heading, kind="title", number=None) if is_title(heading, words) else heading
        for heading, words in zip(headings, bodies, strict=True)
    ]


def _is_plain_word(heading: Heading) -> bool:
    return heading.text.lower().rstrip(":") in _ALSO_IN_STORIES


def _in_order(headings: Sequence[Heading]) -> list[Heading]:
    return sorted({heading.at: heading for heading in headings}.values(), key=lambda heading: heading.at)


def _is_mention(heading: Heading) -> bool:
    return not heading.level and bool(heading.title) and is_sentence(heading.text)


def _without_mentions(headings: Sequence[Heading]) -> list[Heading]:
    """Drop sentences such as `Chapter 3. That was where he stopped.`, unless chapter 3 is due."""
    sure = [heading for heading in headings if not heading.doubtful]
    are_titles = sum(map(_is_mention, sure)) > len(sure) / 2
    kept: list[Heading] = []
    for heading, after in zip(headings, [*headings[1:], None], strict=False):
        due = (kept[-1].number or 0) + 1 if kept else 1
        if heading.doubtful and heading.number == 1 and after and after.number == 2 and due != 2:
            due = 1  # After a contents list, or in a new part.
        in_doubt = heading.doubtful or (_is_mention(heading) and not are_titles)
        if not in_doubt or (heading.number == due and not (after and after.number == due)):
            kept.append(heading)
    return kept


def _counting(headings: Sequence[Heading]) -> list[Heading]:
    """The headings that count upwards, from 1 again after a part. The very first may be missing."""
    chain: list[Heading] = []
    for heading, after in zip(headings, [*headings[1:], None], strict=False):
        last, number = (chain[-1].number or 0) if chain else 0, heading.number or 0
        leads_on = after is not None and after.number == number + 1
        if (number == last + 1 and (chain or not after or after.number != 1)) or (
            leads_on and number in (1, last + 2)
        ):
            chain.append(heading)
    return chain
