"""A book's chapters in a few consecutive stretches, since a row or a mark for each could not be read."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from longform.stats.bootstrap import Floats, as_matrix

MOST_CHAPTERS = 30
"""Up to so many chapters are shown one by one."""
MOST_STRETCHES = 20


def round_step(count: int, most: int) -> int:
    """The least of 1, 2, 5, 10, 20, 25, 50, 100… that covers `count` in at most so many steps."""
    sizes = (size * 10**power for power in itertools.count() for size in (10, 20, 25, 50))
    return next(size for size in itertools.chain((1, 2, 5), sizes) if size * most >= count)


def stretches(chapters: int) -> list[range]:
    """The chapters' numbers in stretches of one round length, but for the last. A short story has none."""
    if chapters <= MOST_CHAPTERS:
        return []
    size = round_step(chapters, MOST_STRETCHES)
    return [range(first, min(first + size, chapters + 1)) for first in range(1, chapters + 1, size)]


def stretch_name(first: int, last: int) -> str:
    return f"{first}–{last}" if last > first else str(first)


def stretch_means(values: Sequence[float | None], spans: Iterable[range]) -> list[float | None]:
    """The mean of the values that each stretch has. `values` begins at chapter 1."""
    known = ([one for one in values[span.start - 1 : span.stop - 1] if one is not None] for span in spans)
    return [sum(some) / len(some) if some else None for some in known]


def by_stretch(matrix: ArrayLike, spans: Sequence[range]) -> Floats:
    """Stories by stretches, from stories by chapters. NaN where a story has no chapter of a stretch."""
    rows = [[None if np.isnan(one) else one for one in row] for row in as_matrix(matrix).tolist()]
    return np.array([stretch_means(row, spans) for row in rows], float).reshape(len(rows), len(spans))
