"""Finding the passages that bear most on a text, by Okapi BM25."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence

from longform.words import word_spans

SATURATION = 1.5
LENGTH_WEIGHT = 0.75
_STEM = re.compile(r"\w+")


class Index:
    """An index of a list of passages. It is extended, not made again, while the list only grows."""

    def __init__(self) -> None:
        self._passages: list[str] = []
        self._lengths = array("i")
        self._postings: dict[str, array[int]] = defaultdict(lambda: array("i"))
        """By word: each passage's place and the word's count in it, in turn."""

    def nearest(self, text: str, passages: Sequence[str], most: int) -> list[str]:
        """The best first, and the earlier of equals. One that shares no word with `text` is left out."""
        import numpy as np

        self._take_in(list(passages))
        lengths, scores = np.array(self._lengths), np.zeros(len(passages))
        mean_length = lengths.sum() / max(len(passages), 1)
        for word in sorted(_words(text).keys() & self._postings.keys()):
            places, counts = np.array(self._postings[word]).reshape(-1, 2).T
            rarity = math.log(1 + (len(passages) - len(places) + 0.5) / (len(places) + 0.5))
            damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths[places] / mean_length)
            scores[places] += rarity * counts / (counts + damping)
        # Rounded, so that every machine makes the same choice and so the same prompt.
        best = np.argsort(-scores.round(9), kind="stable")[:most]
        return [passages[place] for place in best.tolist() if scores[place] > 0]

    def _take_in(self, passages: list[str]) -> None:
        if passages[: len(self._passages)] != self._passages:
            self._passages, self._lengths = [], array("i")
            self._postings.clear()
        for place in range(len(self._passages), len(passages)):
            words = _words(passages[place])
            self._lengths.append(words.total())
            for word, count in words.items():
                self._postings[word].extend((place, count))
        self._passages = passages


def _words(text: str) -> Counter[str]:
    """Words without their case, and without what follows an apostrophe."""
    stems = (_STEM.match(text, start, end) for start, end in word_spans(text))
    return Counter(stem[0].casefold() for stem in stems if stem)
