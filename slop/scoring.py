"""The weighted slop score, and the hits behind it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from slop import vocabulary
from slop.contrast import contrasts, contrasts_in
from slop.denial import negations
from slop.errors import SlopError
from slop.hashed import ngrams
from slop.language import language_of, name_of
from slop.lists import Lists, Range, Scale, load_lists
from slop.telling import ENGLISH
from slop.text import OTHER_SCRIPT, Indices, Text, as_text, plain

WORD_WEIGHT, CONTRAST_WEIGHT, TRIGRAM_WEIGHT = 60, 25, 15
OWN_LANGUAGE = 2 / 3
PIECE_CHARS = 1 << 17
_STRETCH_CHARS = 3000
_MARGIN_CHARS = 2000
_TOGETHER = 16
_APART = "#"
JSON_FIELDS = ("words", "score", "words_per_1k", "trigrams_per_1k", "contrasts_per_1k_chars", "contrasts")


@dataclass(frozen=True, slots=True)
class Hit:
    """`text[start:end]` is an overused word or trigram, or a contrast."""

    kind: Literal["word", "trigram", "contrast"]
    start: int
    end: int


class Tally(NamedTuple):
    """Everything counted in a stretch of text. Tallies add up, which rates do not."""

    words: int = 0
    characters: int = 0
    word_hits: int = 0
    trigram_hits: int = 0
    contrasts: int = 0
    english: int = 0
    foreign: int = 0
    other_script: int = 0
    own_language: int = 0
    """For lists that are not English: the words of the stretches that are in their language."""

    def require_language(self, language: str) -> None:
        """Refuse a text that the lists do not cover, since it would get a flattering zero."""
        if language != ENGLISH and self.words:
            if self.own_language < OWN_LANGUAGE * self.words:
                raise SlopError(
                    f"The text does not look like {name_of(language)}, which these lists are for."
                )
            return
        english = self.english + self.word_hits
        vocabulary.require_english(
            words=self.words, english=english, foreign=self.foreign, other_script=self.other_script
        )


def total(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*tallies, strict=True)))


@dataclass(frozen=True, slots=True)
class Score:
    """A slop score from 0 to 100, where lower is better, with the rates that make it."""

    words: int
    score: float
    words_per_1k: float
    trigrams_per_1k: float
    contrasts_per_1k_chars: float | None
    contrasts: int | None
    """`None` outside English, where the score rests on words and trigrams alone."""
    tally: Tally = field(repr=False)
    scale: Scale = field(repr=False)

    def as_dict(self) -> dict[str, float | None]:
        """The fields that `slop score --format json` prints."""
        return {name: (value := getattr(self, name)) and round(value, 6) for name in JSON_FIELDS}


class Piece(NamedTuple):
    """`text[start:end]` is to be counted; the rest is context, so that no hit is lost at a cut."""

    text: str
    start: int
    end: int


def pieces(blocks: Iterable[str], size: int = PIECE_CHARS) -> Iterator[Piece]:
    """Cut a stream of text into pieces that can be counted apart, in any order."""
    held, start = "", 0
    for block in blocks:
        held += block
        while len(held) - start >= size + _MARGIN_CHARS:
            lead = min(start, _MARGIN_CHARS)
            yield Piece(held[start - lead : start + size + _MARGIN_CHARS], lead, lead + size)
            start += size
        spent = max(start - _MARGIN_CHARS, 0)
        held, start = held[spent:], start - spent
    yield Piece(held, start, len(held))


def tally(text: Text, lists: Lists, start: int, end: int) -> Tally:
    """Count what begins between two offsets."""

    def between(offsets: Indices) -> slice:
        return slice(*offsets.searchsorted((start, end)).tolist())

    if lists.language != ENGLISH:
        return _tally_abroad(text, lists, between(text.starts), start, end)
    text = text.latin
    mine, bare = between(text.starts), plain(text)
    ids = text.ids[mine]
    return Tally(
        len(ids),
        len(bare.offsets[between(bare.offsets)]),
        len(lists.word_set.find(ids)),
        len(lists.trigram_set.find(ngrams(text.ids, 3)[mine])),
        sum(start <= begins < end for begins, _ in contrasts(text, bare)),
        *vocabulary.evidence(ids, text.raw if len(text.raw) < _MARGIN_CHARS else ""),  # So it is uncut.
        int(np.count_nonzero(text.folded[start:end] == OTHER_SCRIPT))
        + vocabulary.accented(text.raw[start:end]),
    )


def _tally_abroad(text: Text, lists: Lists, mine: slice, start: int, end: int) -> Tally:
    count = max(1, round((end - start) / _STRETCH_CHARS))
    edges = np.linspace(start, end, count + 1).astype(int).tolist()
    own = (
        one for one in pairwise(edges) if language_of(text.raw[slice(*one)], lists.language) == lists.language
    )
    return Tally(
        words=len(text.ids[mine]),
        characters=end - start,
        word_hits=len(lists.word_set.find(text.ids[mine])),
        trigram_hits=len(lists.trigram_set.find(ngrams(text.ids, 3)[mine])),
        own_language=sum(int(np.ptp(text.starts.searchsorted(one))) for one in own),
    )


def tally_piece(piece: Piece, lists: Lists) -> Tally:
    text = Text(piece.text, any_script=False if lists.language == ENGLISH else None)
    return tally(text, lists, piece.start, piece.end)


def tally_all(text: str | Text, lists: Lists) -> Tally:
    if isinstance(text, Text):
        return tally(text, lists, 0, len(text.raw))
    return total(tally_piece(piece, lists) for piece in pieces([text]))


def tally_each(texts: Sequence[str], lists: Lists) -> list[Tally]:
    """`tally_all` of each text. Short ones are tokenised together, or numpy's calls would cost the most."""
    found: list[Tally] = []
    for at in range(0, len(texts), _TOGETHER):
        some = texts[at : at + _TOGETHER]
        together = lists.language == ENGLISH and max(map(len, some)) < PIECE_CHARS
        found += _tally_together(some, lists) if together else (tally_all(text, lists) for text in some)
    return found


def _tally_together(texts: Sequence[str], lists: Lists) -> Iterator[Tally]:
    """Each text follows a mark, which no word or run of blanks can cross."""
    joined = Text(_APART + _APART.join(texts) + _APART, any_script=False)
    bare = plain(joined)
    negating = negations(joined, bare)
    marks = np.cumsum([0, *(len(text) + len(_APART) for text in texts)])
    words, chars = joined.starts.searchsorted(marks), bare.offsets.searchsorted(marks)
    trigrams = lists.trigram_set.find(ngrams(joined.ids, 3))
    within_one = words.searchsorted(trigrams, "right") == words.searchsorted(trigrams + 2, "right")
    word_hits = np.diff(lists.word_set.find(joined.ids).searchsorted(words)).tolist()
    trigram_hits = np.diff(trigrams[within_one].searchsorted(words)).tolist()
    other_script = np.diff((joined.folded == OTHER_SCRIPT).nonzero()[0].searchsorted(marks)).tolist()
    denials = negating[:, 0].searchsorted(chars)
    for at, text in enumerate(texts):
        ids, untrimmed = joined.ids[words[at] : words[at + 1]], bare.chars[chars[at] + 1 : chars[at + 1]]
        own, first = untrimmed.strip(" "), chars[at] + 1 + untrimmed.startswith(" ")
        yield Tally(
            len(ids),
            len(own),
            word_hits[at],
            trigram_hits[at],
            len(contrasts_in(own, (negating[denials[at] : denials[at + 1]] - first).tolist())),
            *vocabulary.evidence(ids, text if len(text) < _MARGIN_CHARS else ""),
            other_script[at] + vocabulary.accented(text),
        )


def from_tally(counts: Tally, scale: Scale) -> Score:
    def scaled(rate: float, limits: Range) -> float:
        return min(max((rate - limits[0]) / (limits[1] - limits[0]), 0.0), 1.0)

    word_rate = 1000 * counts.word_hits / counts.words
    trigram_rate = 1000 * counts.trigram_hits / counts.words
    if scale.contrasts is None:
        parts = (
            WORD_WEIGHT * scaled(word_rate, scale.words),
            TRIGRAM_WEIGHT * scaled(trigram_rate, scale.trigrams),
        )
        whole = 100 * sum(parts) / (WORD_WEIGHT + TRIGRAM_WEIGHT)
        return Score(counts.words, whole, word_rate, trigram_rate, None, None, counts, scale)
    contrast_rate = 1000 * counts.contrasts / counts.characters
    weighted = (
        WORD_WEIGHT * scaled(word_rate, scale.words)
        + CONTRAST_WEIGHT * scaled(contrast_rate, scale.contrasts)
        + TRIGRAM_WEIGHT * scaled(trigram_rate, scale.trigrams)
    )
    return Score(
        counts.words, weighted, word_rate, trigram_rate, contrast_rate, counts.contrasts, counts, scale
    )


def score(text: str | Text, lists: Lists | None = None) -> Score:
    """Score a text. Raises SlopError if it is empty, or not in the lists' language."""
    lists = lists or load_lists()
    counts = tally_all(text, lists)
    counts.require_language(lists.language)
    return from_tally(counts, lists.scale)


def combine(scores: Iterable[Score]) -> Score:
    """The score of several texts taken together. Raises SlopError if there are none."""
    scores = list(scores)
    if not scores:
        raise SlopError("There are no scores to combine.")
    if any(one.scale != scores[0].scale for one in scores):
        raise SlopError("These scores were made with different lists. Score every text with the same ones.")
    return from_tally(total(one.tally for one in scores), scores[0].scale)


def hits(text: str | Text, lists: Lists | None = None) -> list[Hit]:
    """Every hit in order of position. Hits may overlap."""
    text, lists = as_text(text), lists or load_lists()
    found = [Hit("word", *text.span(at, at)) for at in lists.word_set.find(text.ids)]
    found += [Hit("trigram", *text.span(at, at + 2)) for at in lists.trigram_set.find(ngrams(text.ids, 3))]
    if lists.scale.contrasts:
        found += [Hit("contrast", *span) for span in contrasts(text, plain(text))]
    return sorted(found, key=lambda hit: (hit.start, -hit.end))
