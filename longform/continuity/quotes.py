"""Finding a quotation in a story: the same words in the same order, whatever lies between them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from longform.continuity.claims import Quote
from longform.messages import Record
from longform.story import Chapter

_UNSPACED = "\u0e00-\u0eff\u3041-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][\u0300-\u036f]*)+")
_ELLIPSIS = re.compile(r"\.\s?\.\s?\.|…")
_CLOSING = re.compile(r"[.!?。！？]*")
_LONGEST_GAP = 300
"""The characters that an ellipsis may stand for."""
_SHORTEST = 5
"""Fewer letters than this would be found anywhere."""


class Passage(Record):
    """`quote` is the story's own `text[start:end]` of that chapter, and not the judge's copy."""

    chapter: int
    start: int
    end: int
    quote: str

    def overlaps(self, other: "Passage") -> bool:
        return self.chapter == other.chapter and self.start < other.end and other.start < self.end


def _folded(text: str) -> list[str]:
    return [unicodedata.normalize("NFKC", word).casefold() for word in _WORD.findall(text)]


class _Index:
    def __init__(self, chapter: Chapter) -> None:
        self.chapter = chapter
        self._spans = [word.span() for word in _WORD.finditer(chapter.text)]
        self._text = f" {' '.join(word.replace(' ', '') for word in _folded(chapter.text))} "

    def passages(self, fragments: Sequence[Sequence[str]]) -> Iterator[Passage]:
        first, *rest = (f" {' '.join(words)} " for words in fragments)
        at = -1
        while (at := self._text.find(first, at + 1)) >= 0:
            end = at + len(first) - 1
            for fragment in rest:
                found = self._text.find(fragment, end, end + _LONGEST_GAP + len(fragment))
                if found < 0:
                    break
                end = found + len(fragment) - 1
            else:
                yield self._passage(self._text.count(" ", 0, at), self._text.count(" ", 0, end) - 1)

    def _passage(self, first_word: int, last_word: int) -> Passage:
        text, start, end = self.chapter.text, self._spans[first_word][0], self._spans[last_word][1]
        end = closing.end() if (closing := _CLOSING.match(text, end)) else end
        return Passage(chapter=self.chapter.number, start=start, end=end, quote=text[start:end])


class Quotations:
    def __init__(self, chapters: Sequence[Chapter]) -> None:
        self._indexes = [_Index(chapter) for chapter in chapters]

    def find(self, quote: Quote, other_than: Passage | None = None) -> Passage | None:
        """The chapter that the judge named matters only if the words are in several."""
        words = _folded(quote.text)
        if len("".join(words)) < _SHORTEST:
            return None
        fragments = [found for piece in _ELLIPSIS.split(quote.text) if (found := _folded(piece))]
        readings = [[words], fragments] if len(fragments) > 1 and min(map(len, fragments)) > 1 else [[words]]
        indexes = sorted(self._indexes, key=lambda index: index.chapter.number != quote.chapter)
        same = None
        for passage in (p for reading in readings for index in indexes for p in index.passages(reading)):
            if passage != other_than:
                return passage
            same = passage
        return same
