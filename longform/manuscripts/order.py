"""The reading order of chapters that come as named files or fields."""

import re
from collections.abc import Iterator, Sequence

from longform.manuscripts.document import Line
from longform.manuscripts.heading_words import any_of
from longform.manuscripts.headings import Heading, classify
from longform.manuscripts.numerals import HAN_SIGNS, leading_numeral
from longform.store.records import GivenChapter

_PIECE = re.compile(rf"\d+|[{HAN_SIGNS}]|[^\W\d_{HAN_SIGNS}]+")
_EDGE = re.compile(rf"(?<![a-z])(?:{any_of('opening')}|({any_of('closing')}))")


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
    pieces = list(_pieces(words))
    if heading and heading.number is not None:
        return 1, [(heading.number, ""), *pieces[1:]]
    if not re.search(r"\d", name) and (edge := _EDGE.search(words)):
        return (3 if edge[1] else 0), pieces
    return (1 if name[:1].isdecimal() else 2), pieces


def _pieces(words: str) -> Iterator[tuple[int, str]]:
    """Its numbers and other words, as they are to be sorted."""
    end = 0
    while piece := _PIECE.search(words, end):
        end = piece.end()
        if piece[0].isdecimal():
            yield int(piece[0][:100]), ""
        elif numeral := leading_numeral(words[piece.start() :]):
            end = piece.start() + numeral.length
            yield numeral.value, ""
        else:
            yield -1, piece[0]


def by_titles(chapters: Sequence[GivenChapter]) -> list[GivenChapter]:
    """Sort chapters by their own numbers, if those leave no doubt."""
    numbers = [number_of(chapter.title) for chapter in chapters if place(chapter.title)[0] in (1, 2)]
    if None in numbers or len(set(numbers)) < len(numbers):
        return list(chapters)
    return sorted(chapters, key=lambda chapter: place(chapter.title))
