"""The reading order of chapters that come as named files or fields."""

import re
from collections.abc import Sequence

from longform.manuscripts.document import Line
from longform.manuscripts.headings import NUMBER, Heading, classify, value_of
from longform.store.records import GivenChapter

_PIECE = re.compile(rf"(\d+|\b{NUMBER})|[^\W\d_]+")


def spaced(name: str) -> str:
    return re.sub(r"[_ -]+", " ", name)


def as_heading(name: str) -> Heading | None:
    return classify(Line(spaced(name), 1))


def number_of(name: str) -> int | None:
    heading = as_heading(name)
    return heading.number if heading and heading.kind in ("chapter", "number") else None


def place(name: str) -> tuple[int, Sequence[tuple[int, str]]]:
    """A sort key: 2 before 10, Two before Three, IX after V, a prologue first and an epilogue last."""
    heading, words = as_heading(name), spaced(name).casefold()
    pieces = [(value_of(p[1]), "") if p[1] else (-1, p[0]) for p in _PIECE.finditer(words)]
    if heading and heading.number is not None:
        return 1, [(heading.number, ""), *pieces[1:]]
    if not re.search(r"\d", name) and (edge := re.search(r"prolog|prelude|(epilog|coda)", words)):
        return (3 if edge[1] else 0), pieces
    return (1 if name[:1].isdecimal() else 2), pieces


def by_titles(chapters: Sequence[GivenChapter]) -> list[GivenChapter]:
    """Sort chapters by their own numbers, if those leave no doubt."""
    numbers = [number_of(chapter.title) for chapter in chapters if place(chapter.title)[0] in (1, 2)]
    if None in numbers or len(set(numbers)) < len(numbers):
        return list(chapters)
    return sorted(chapters, key=lambda chapter: place(chapter.title))
