"""Ratings gathered by what was rated. Each reader counts once for a thing, however often they rated it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from longform.agreement.library import Library
from longform.stories.ratings_file import Choice, Mark, Text


@dataclass(frozen=True)
class Item:
    premise: str
    raters: list[str]
    values: list[float]
    notes: list[str]

    @property
    def mean(self) -> float:
        return fmean(self.values)


@dataclass(frozen=True)
class MarkedText(Item):
    text: Text


@dataclass(frozen=True)
class Pair(Item):
    """Its values are 1 for `first`, -1 for `second`, and 0 for a tie."""

    first: Text
    second: Text

    def turned(self) -> "Pair":
        values = [-value for value in self.values]
        return Pair(self.premise, self.raters, values, self.notes, self.second, self.first)


def marked_texts(marks: Iterable[Mark], library: Library) -> list[MarkedText]:
    filed = defaultdict(list)
    for mark in marks:
        filed[mark.text].append((mark.rater, mark.rating, mark.notes))
    return [
        MarkedText(library.premise(text), *_by_rater(filed[text]), text) for text in sorted(filed, key=_order)
    ]


def rated_pairs(choices: Iterable[Choice], library: Library) -> list[Pair]:
    """A pair is the same whichever side was shown first. A reader who went both ways has called it a tie."""
    filed = defaultdict(list)
    for choice in choices:
        first, second = sorted((choice.text, choice.other), key=_order)
        preference = choice.preference if first == choice.text else -choice.preference
        filed[first, second].append((choice.rater, float(preference), choice.notes))
    found = []
    for first, second in sorted(filed, key=lambda pair: list(map(_order, pair))):
        raters, values, notes = _by_rater(filed[first, second])
        premise = min(map(library.premise, (first, second)))
        found.append(Pair(premise, raters, np.sign(values).tolist(), notes, first, second))
    return found


@dataclass(frozen=True)
class Rows:
    """One row for each rating, as the statistics take them."""

    values: list[float]
    items: list[int]
    raters: list[str]
    premises: list[str]


def rows_of(items: Sequence[Item]) -> Rows:
    return Rows(
        values=[value for item in items for value in item.values],
        items=[number for number, item in enumerate(items) for _ in item.values],
        raters=[rater for item in items for rater in item.raters],
        premises=[item.premise for item in items for _ in item.values],
    )


def _order(text: Text) -> tuple[str, str, int]:
    return text.run, text.story, text.chapter or 0


def _by_rater(given: Sequence[tuple[str, float, str]]) -> tuple[list[str], list[float], list[str]]:
    """Ratings without a name are each taken to be another reader's."""
    own = defaultdict(list)
    for number, (rater, value, _) in enumerate(sorted(given)):
        own[rater, 0 if rater else number].append(value)
    notes = sorted(note for _, _, note in given if note)
    return [rater for rater, _ in own], [fmean(values) for values in own.values()], notes
