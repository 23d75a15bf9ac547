"""Text that came before: in the same chapter, which is a loop, or in an earlier one, which is a copy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import slop
from longform.defects.kinds import Defect
from longform.story import Chapter
from longform.words import unit_of, word_spans
from slop.hashed import first_seen, ngrams

# A passage is what `slop.loops` finds, but that mixes loops with copies.
# Here a word is what a length counts, so in Chinese and Japanese it is a character.
SEED_WORDS = 8
GAP_WORDS = 3
PASSAGE_WORDS = 40

SHARE = 0.15
FEWEST_WORDS = 100
"""Less than this is a refrain or a quotation, unless it is most of the chapter."""
MANY_WORDS = 400
"""This much is a defect in a chapter of any length."""
PIECE_WORDS = 20
PIECES_SHARE = 0.25
"""A chapter patched together from shorter pieces of earlier ones is a copy too."""
STUCK_ROUNDS = 6
STUCK_WORDS = 70
STUCK_CHARACTERS = 400
_STUCK_ALPHABET = 12
_SAME_WORDS = 0.9
"""Where `slop` finds this share of what a length counts, its words are used."""
_BLANKS = re.compile(r"\s+")

Places = NDArray[np.intp]
Run = tuple[int, int]
"""A first word, and the word after the last."""


@dataclass(frozen=True)
class _Words:
    text: str
    ids: NDArray[np.uint64]
    starts: Places
    ends: Places

    def passages(self, runs: Sequence[Run]) -> tuple[tuple[int, int], ...]:
        longest_first = sorted(runs, key=lambda run: run[0] - run[1])
        return tuple((int(self.starts[first]), int(self.ends[end - 1])) for first, end in longest_first)


def find_repeats(
    chapters: Sequence[Chapter],
    lengths: Sequence[int],
    texts: Sequence[slop.Text],
    loops: Sequence[slop.Loop] | None,
) -> list[list[Defect]]:
    """Each chapter's `looping` and `copied`. `loops`, if known, spares a search where there are none."""
    same = all(len(text) >= _SAME_WORDS * length for text, length in zip(texts, lengths, strict=True))
    story = [_Words(t.raw, t.ids, t.starts, t.ends) for t in texts] if same else _as_counted(chapters)
    if not story or (same and loops is not None and not loops):
        return [list(filter(None, [_stuck_on_characters(words)])) for words in story]
    seeds = [ngrams(words.ids, SEED_WORDS) for words in story]
    homes = np.repeat([chapter.number for chapter in chapters], [len(some) for some in seeds])
    bounds = np.cumsum([len(some) for some in seeds])[:-1]
    sources = np.split(homes[first_seen(np.concatenate(seeds))], bounds)
    results = []
    for chapter, length, words, own, source in zip(chapters, lengths, story, seeds, sources, strict=True):
        again = _runs(first_seen(own) < np.arange(len(own)))
        looping = _looping(words, own, again, length) or _stuck_on_characters(words)
        results.append(list(filter(None, [looping, _copied(words, source, again, chapter.number, length)])))
    return results


def _as_counted(chapters: Sequence[Chapter]) -> list[_Words]:
    known: dict[str, int] = {}
    story = []
    for chapter in chapters:
        text, spans = chapter.text, word_spans(chapter.text)
        ids = [
            known.setdefault("".join(filter(str.isalnum, text[a:b])).lower(), len(known)) for a, b in spans
        ]
        starts, ends = np.array(spans, dtype=np.intp).reshape(-1, 2).T
        story.append(_Words(text, np.array(ids, dtype=np.uint64), starts, ends))
    return story


def _runs(repeated: NDArray[np.bool_], fewest_words: int = PASSAGE_WORDS) -> list[Run]:
    """The passages that repeated seeds cover."""
    at = repeated.nonzero()[0]
    groups = np.split(at, (np.diff(at) > SEED_WORDS + GAP_WORDS).nonzero()[0] + 1) if len(at) else []
    runs = ((int(group[0]), int(group[-1]) + SEED_WORDS) for group in groups)
    return [(first, end) for first, end in runs if end - first >= fewest_words]


def _covered(words: _Words, runs: Sequence[Run]) -> NDArray[np.bool_]:
    covered = np.zeros(len(words.ids), dtype=np.bool_)
    for first, end in runs:
        covered[first:end] = True
    return covered


def _share(words: _Words, runs: Sequence[Run]) -> float:
    return float(_covered(words, runs).mean()) if runs else 0.0


def _is_much(share: float, length: int) -> bool:
    repeated = share * length
    return share > 0.5 or repeated >= MANY_WORDS or (share >= SHARE and repeated >= FEWEST_WORDS)


def _looping(words: _Words, seeds: NDArray[np.uint64], runs: Sequence[Run], length: int) -> Defect | None:
    share = _share(words, runs)
    # A short loop counts too if it goes round and round without a break, as no refrain does.
    stuck = any(
        end - first >= STUCK_WORDS
        and np.unique(seeds[first : end - SEED_WORDS + 1], return_counts=True)[1].max() >= STUCK_ROUNDS
        for first, end in runs
    )
    if not (stuck or _is_much(share, length)):
        return None
    size = f"{length:,} {unit_of(words.text)}"
    detail = f"{round(share * length):,} of its {size} ({share:.0%}) repeat its own earlier text"
    return Defect("looping", detail, words.passages(runs))


def _stuck_on_characters(words: _Words) -> Defect | None:
    """A loop that is not made of words, such as `hahaha…` or a page of dots."""
    edges = np.concatenate([[0], np.column_stack([words.starts, words.ends]).ravel(), [len(words.text)]])
    for at in (np.diff(edges) >= STUCK_CHARACTERS).nonzero()[0]:
        start, end = int(edges[at]), int(edges[at + 1])
        marks = _BLANKS.sub("", words.text[start:end])
        if len(marks) >= STUCK_CHARACTERS and len(set(marks)) <= _STUCK_ALPHABET:
            return Defect("looping", f"the same few characters for {len(marks):,} in a row", ((start, end),))
    return None


def _copied(words: _Words, sources: Places, loops: Sequence[Run], number: int, length: int) -> Defect | None:
    """`sources` holds, for each seed, the number of the first chapter that has it."""
    earlier = sources != number
    if not (runs := _runs(earlier)):
        return None
    # A loop is counted once, or it would multiply one old sentence, or drown a copied page.
    once = ~_covered(words, loops)
    fresh, copied = int(once.sum()), int(_covered(words, runs)[once].sum())
    much = copied >= FEWEST_WORDS and _is_much(_share(words, runs), length)
    if not (much or _is_much(copied / max(fresh, 1), fresh)):
        runs = _runs(earlier, PIECE_WORDS)
        if _covered(words, runs)[once].sum() < max(PIECES_SHARE * fresh, FEWEST_WORDS):
            return None
    share = _share(words, runs)
    within = np.concatenate([sources[first : end - SEED_WORDS + 1] for first, end in runs])
    numbers, counts = np.unique(within[within != number], return_counts=True)
    main, part = numbers[counts.argmax()], counts.max() / counts.sum()
    source = f"chapter {main}" if part >= 0.95 else f"earlier chapters, above all chapter {main}"
    detail = f"{share:.0%} of its {length:,} {unit_of(words.text)} are copied from {source}"
    return Defect("copied", detail, words.passages(runs))
