"""Repetition across stories, between a story's chapters, and in loops."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from slop.hashed import GroupCounter, first_seen, ngrams
from slop.language import is_unspaced
from slop.text import Hashes, Indices, Mask, Text, as_text, once_per_text
from slop.vocabulary import stop_set

Premise = TypeVar("Premise")

TOP_NGRAMS = 40
REPEAT_WORDS = 5
LOOP_WORDS = 40
_LOOP_SEED_WORDS = 8
_LOOP_GAP_WORDS = 3
_WORST_PHRASES = 5
_QUOTED_WORDS = 16


@dataclass(frozen=True, slots=True)
class Repeat:
    """A phrase from an earlier chapter: its length in words, and how often this chapter uses it."""

    text: str
    words: int
    count: int


@dataclass(frozen=True, slots=True)
class ChapterRepeats:
    """A chapter's repeats. `share` is `repeated` as a percentage of `ngrams`, if there are enough."""

    chapter: int
    share: float | None
    repeated: int
    ngrams: int
    phrases: tuple[Repeat, ...]
    spans: tuple[tuple[int, int], ...]


@dataclass(frozen=True, slots=True)
class Loop:
    """A passage that repeats earlier text, and the place where its opening was first seen."""

    chapter: int
    start: int
    end: int
    words: int
    first_chapter: int
    first_start: int


@once_per_text
def content_words(text: Text) -> Indices:
    return (~stop_set(text.language).mask(text.stems)).nonzero()[0]


def across_stories(stories: Mapping[Premise, Iterable[str | Text]]) -> float | None:
    """EQ-Bench's repetition measure, from each premise's chapters; None under two premises.

    It is the uses per 1,000 words of the 40 commonest bigrams and trigrams that premises share. It grows
    with the number of premises, so compare only equal numbers.
    """
    counters = {2: GroupCounter(), 3: GroupCounter()}
    words = premises = 0
    for chapters in stories.values():
        kept = []
        for text in map(as_text, chapters):
            words += len(text) if is_unspaced(text.raw) else text.spaced_words
            kept.append(text.stems[content_words(text)])
        premises += any(len(ids) for ids in kept)
        for n, counter in counters.items():
            counter.add([ngrams(ids, n) for ids in kept])
    if premises < 2:
        return None
    uses = sum(int(np.sort(counter.counts(2).totals)[-TOP_NGRAMS:].sum()) for counter in counters.values())
    return 1000 * uses / words


def within_story(chapters: Sequence[str | Text], *, spans: bool = False) -> list[ChapterRepeats]:
    """For each chapter, numbered from 1, the five-word runs that an earlier chapter already used."""
    texts = [as_text(chapter) for chapter in chapters]
    bounds, first = _first_uses(texts, REPEAT_WORDS)
    results = []
    for number, (text, begin, end) in enumerate(zip(texts, bounds, bounds[1:], strict=False), 1):
        old = first[begin:end] < begin
        repeated = int(np.count_nonzero(old))
        runs = _runs(old, REPEAT_WORDS, gap=-1)
        results.append(
            ChapterRepeats(
                chapter=number,
                share=100 * repeated / len(old) if begin and len(old) else None,
                repeated=repeated,
                ngrams=len(old),
                phrases=_worst(text, runs),
                spans=tuple(text.span(*run) for run in runs) if spans else (),
            )
        )
    return results


def loops(chapters: Sequence[str | Text]) -> list[Loop]:
    """Passages of 40 words or more that repeat earlier text nearly word for word. Chapters count from 1."""
    texts = [as_text(chapter) for chapter in chapters]
    bounds, first = _first_uses(texts, _LOOP_SEED_WORDS)
    found = []
    for number, (text, begin, end) in enumerate(zip(texts, bounds, bounds[1:], strict=False), 1):
        old = first[begin:end] < np.arange(begin, end)
        for opening, closing in _runs(old, _LOOP_SEED_WORDS, gap=_LOOP_GAP_WORDS):
            if (words := closing - opening + 1) >= LOOP_WORDS:
                source = int(first[begin + opening])
                home = int(np.searchsorted(bounds, source, side="right")) - 1
                offset = int(texts[home].starts[source - bounds[home]])
                found.append(Loop(number, *text.span(opening, closing), words, home + 1, offset))
    return found


class LoopFinder:
    """Finds what `loops` does, a chapter at a time, without reading the earlier ones again."""

    def __init__(self) -> None:
        self._chapters = 0
        self._seen: list[tuple[Hashes, Indices]] = []
        """Sorted n-grams, each with its chapter. Lists of like size are merged, so there are few."""

    def add(self, chapter: str | Text) -> list[tuple[int, int]]:
        """Where the next chapter's loops start and end."""
        text = as_text(chapter)
        grams = ngrams(text.ids, _LOOP_SEED_WORDS)
        new, first = np.unique(grams, return_index=True)
        for seen, _ in self._seen:
            unseen = seen.take(seen.searchsorted(new), mode="clip") != new
            new, first = new[unseen], first[unseen]
        self._note(new)
        old = np.ones(len(grams), dtype=np.bool_)
        old[first] = False
        runs = _runs(old, _LOOP_SEED_WORDS, gap=_LOOP_GAP_WORDS)
        return [text.span(first, last) for first, last in runs if last - first + 1 >= LOOP_WORDS]

    def keep(self, chapters: int) -> None:
        """Forget all but the first so many chapters."""
        if chapters < self._chapters:
            kept = ((seen[homes < chapters], homes[homes < chapters]) for seen, homes in self._seen)
            self._seen, self._chapters = [one for one in kept if len(one[0])], chapters

    def _note(self, grams: Hashes) -> None:
        homes = np.full(len(grams), self._chapters)
        self._chapters += 1
        if len(grams):
            while self._seen and len(self._seen[-1][0]) <= 2 * len(grams):
                seen, theirs = self._seen.pop()
                grams, homes = np.concatenate([seen, grams]), np.concatenate([theirs, homes])
            order = grams.argsort(kind="stable")  # Quick on runs that are sorted already.
            self._seen.append((grams[order], homes[order]))


def _first_uses(texts: list[Text], n: int) -> tuple[list[int], Indices]:
    """Number the story's n-grams. Returns where each chapter's begin, and each one's first use."""
    grams = [np.zeros(0, dtype=np.uint64), *(ngrams(text.ids, n) for text in texts)]
    return np.cumsum([len(some) for some in grams]).tolist(), first_seen(np.concatenate(grams))


def _runs(marked: Mask, n: int, gap: int) -> list[tuple[int, int]]:
    """First and last words of the stretches that marked n-grams cover, bridging up to `gap` words."""
    at = marked.nonzero()[0]
    if not len(at):
        return []
    breaks = (np.diff(at) > n + gap).nonzero()[0]
    firsts, lasts = at[np.append(0, breaks + 1)], at[np.append(breaks, -1)] + n - 1
    return list(zip(firsts.tolist(), lasts.tolist(), strict=True))


def _worst(text: Text, runs: list[tuple[int, int]]) -> tuple[Repeat, ...]:
    """The repeats that take up the most words."""
    uses: Counter[bytes] = Counter()
    places: dict[bytes, tuple[int, int]] = {}
    for first, last in runs:
        key = text.ids[first : last + 1].tobytes()
        uses[key] += 1
        places.setdefault(key, (first, last))
    worst = []
    for key in sorted(uses, key=lambda key: -uses[key] * len(key))[:_WORST_PHRASES]:
        first, last = places[key]
        shown = min(last, first + _QUOTED_WORDS - 1)
        worst.append(Repeat(text.quote(first, shown) + "…" * (shown < last), last - first + 1, uses[key]))
    return tuple(worst)
