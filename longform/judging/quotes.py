"""Finding a quotation in a text: the same whole words in the same order, whatever lies between them."""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from longform.files import column_key
from longform.messages import Record
from longform.story import Chapter
from longform.words import count_words
from slop.language.scripts import HAN, KANA, THAI_AND_LAO

_UNSPACED = f"{THAI_AND_LAO}{HAN}{KANA}・"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}][\u0300-\u036f]*)+")
"""Not `slop.language`'s words: those depend on their neighbours, and a quotation must cut as its source."""
_ELLIPSIS = re.compile(r"\.\s?\.\s?\.|…")
_CLOSING = re.compile(r"[.!?。！？]*")
_LONGEST_GAP = 300
"""The characters that an ellipsis may stand for."""
_SHORTEST = 5
"""Fewer letters than this would be found anywhere."""


NOT_FOUND = "[not in the text]"

_QUOTATION = re.compile(r'"[^"\n]{1,600}"|“[^“”\n]{1,600}”|「[^「」\n]{1,600}」')
_OTHER_QUOTATION = re.compile(r"„[^„“”\n]{1,600}“|«[^«»\n]{1,600}»|»[^«»\n]{1,600}«|『[^『』\n]{1,600}』")
_OTHER_MARK = re.compile(rf"(?<=[“«»』]) {re.escape(NOT_FOUND)}")

_SURE_WORDS = 4
"""Fewer words between quotation marks are as often a label, or a Chinese idiom, as a quotation."""
_SURE_LETTERS = 8


class Passage(Record):
    """A stretch of a chapter. `quote` is the story's own `text[start:end]`, not the judge's copy."""

    chapter: int
    start: int
    end: int
    quote: str

    def overlaps(self, other: "Passage") -> bool:
        return self.chapter == other.chapter and self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Quote:
    text: str
    chapter: int | None
    """Where the judge says that it is."""


def _folded(text: str) -> list[str]:
    return [unicodedata.normalize("NFKC", word).casefold() for word in _WORD.findall(text)]


def _dotless(text: str) -> str:
    """Russian writes these dots or not, as it likes."""
    return text.replace("ё", "е").replace("Ё", "Е")


def _readings(quote: str) -> list[list[list[str]]]:
    """The quotation as one run of words, then as the runs between its ellipses if none is a lone word."""
    fragments = [found for piece in _ELLIPSIS.split(quote) if (found := _folded(piece))]
    whole = [[_folded(quote)]] if fragments else []
    return [*whole, fragments] if len(fragments) > 1 and min(map(len, fragments)) > 1 else whole


class _Index:
    def __init__(self, chapter: Chapter, spelt: str) -> None:
        """`spelt` is the chapter's text as it is compared, letter for letter."""
        self.chapter = chapter
        self.words = f" {' '.join(word.replace(' ', '') for word in _folded(spelt))} "

    @functools.cached_property
    def _spans(self) -> list[tuple[int, int]]:
        return [word.span() for word in _WORD.finditer(self.chapter.text)]

    def passages(self, fragments: Sequence[Sequence[str]], gap: int = _LONGEST_GAP) -> Iterator[Passage]:
        first, *rest = (f" {' '.join(words)} " for words in fragments)
        at = -1
        while (at := self.words.find(first, at + 1)) >= 0:
            end = at + len(first) - 1
            for fragment in rest:
                found = self.words.find(fragment, end, end + gap + len(fragment))
                if found < 0:
                    break
                end = found + len(fragment) - 1
            else:
                yield self._passage(self.words.count(" ", 0, at), self.words.count(" ", 0, end) - 1)

    def _passage(self, first_word: int, last_word: int) -> Passage:
        text, start, end = self.chapter.text, self._spans[first_word][0], self._spans[last_word][1]
        end = closing.end() if (closing := _CLOSING.match(text, end)) else end
        return Passage(chapter=self.chapter.number, start=start, end=end, quote=text[start:end])


class Quotations:
    def __init__(self, chapters: Sequence[Chapter]) -> None:
        self._indexes = [_Index(chapter, _dotless(chapter.text)) for chapter in chapters]

    def find(self, quote: Quote, other_than: Passage | None = None) -> Passage | None:
        """Where the quotation is. The chapter that the judge named matters only if it is in several."""
        readings = _readings(_dotless(quote.text))
        if len("".join(_folded(quote.text))) < _SHORTEST:
            return None
        indexes = sorted(self._indexes, key=lambda index: index.chapter.number != quote.chapter)
        same = None
        for passage in (p for reading in readings for index in indexes for p in index.passages(reading)):
            if passage != other_than:
                return passage
            same = passage
        return same


@functools.lru_cache(maxsize=4)  # One text meets many quotations in a row.
def _index_of(text: str) -> _Index:
    return _Index(Chapter(1, text), text)


def is_quoted_from(quote: str, text: str) -> bool:
    """Whether the text has the quotation. Between long runs of words, an ellipsis may skip any distance."""
    words = _folded(quote)
    if len(words) > _SURE_WORDS and f" {' '.join(words)}" in _index_of(text).words:
        return True  # It may break off inside its last word.
    for reading in _readings(quote):
        gap = len(text) if min(map(len, reading)) >= _SURE_WORDS else _LONGEST_GAP
        if any(_index_of(text).passages(reading, gap)):
            return True
    return False


def quotations_in(comment: str) -> list[str]:
    return _QUOTATION.findall(comment) + _OTHER_QUOTATION.findall(comment)


def evidence_lines(quotes: Sequence[str], text: str) -> list[str]:
    lines = (" ".join([">", *quote.split()]) for quote in quotes)
    return [line if is_quoted_from(line, text) else f"{line} {NOT_FOUND}" for line in lines]


def mark_quotations(comment: str, shown: str) -> str:
    """The judge's comment, with a mark after each quotation of something that it was never shown."""

    def marked(found: re.Match[str]) -> str:
        short = count_words(found[0]) < _SURE_WORDS or len(column_key(found[0])) < _SURE_LETTERS
        return found[0] if short or is_quoted_from(found[0], shown) else f"{found[0]} {NOT_FOUND}"

    return _OTHER_QUOTATION.sub(marked, _QUOTATION.sub(marked, comment))


def as_stored_prompts_have_it(comment: str) -> str:
    """Without the marks on German, French and Russian quotations, so that a paid prompt stays the same."""
    lines = comment.split("\n")
    return "\n".join(line if line.startswith(">") else _OTHER_MARK.sub("", line) for line in lines)
