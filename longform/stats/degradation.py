"""How scores change from a story's first chapter to its last.

A matrix has a row for each story and a column for each chapter, on 0-100, with NaN where a story has no such
chapter. Change is always measured within stories, so their lengths and levels cannot pass for it.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from longform.messages import Record
from longform.stats.bootstrap import ALPHA, Floats, Interval, MeanEstimate, as_matrix, mean_estimate
from longform.stats.difference import holm_p_values
from longform.stats.shapes import Shape, fit_curve, name_shape

CHANGE_BOUNDS = (-100.0, 100.0)


class Degradation(Record):
    best_to_worst: float | None = None
    """The best chapter less the worst, in whichever order they come."""
    best_to_worst_noise: float | None = None
    """What `best_to_worst` would average with this much noise and no chapter effect."""
    first_to_last: float | None = None
    """Positive when scores fell."""
    first_to_last_ci: Interval | None = None
    slope: float | None = None
    """Points a chapter; negative when scores fell."""
    slope_ci: Interval | None = None
    shape: Shape = "undetermined"
    cliff_chapter: int | None = None
    """The first chapter after a cliff's drop."""


class CriterionChange(Record):
    criterion: str
    first_to_last: float
    """Positive when the criterion fell."""
    first_to_last_ci: Interval | None
    p: float | None
    """Corrected for the number of criteria. The interval is not."""
    significant: bool


def degradation(matrix: ArrayLike, groups: Sequence[str]) -> Degradation:
    scores = as_matrix(matrix)
    fall = mean_estimate(story_falls(scores), groups)
    slope = mean_estimate(story_slopes(scores), groups)
    if fall is None or slope is None:
        return Degradation()
    fall_ci, slope_ci = fall.interval(CHANGE_BOUNDS), slope.interval(CHANGE_BOUNDS)
    curve = fit_curve(scores, groups)
    shape, cliff_chapter = name_shape(curve, slope_ci, fall_ci) if curve else ("undetermined", None)
    return Degradation(
        best_to_worst=curve.spread if curve else None,
        best_to_worst_noise=float(np.ptp(curve.noise(), axis=1).mean()) if curve and curve.df else None,
        first_to_last=fall.value,
        first_to_last_ci=fall_ci,
        slope=slope.value,
        slope_ci=slope_ci,
        shape=shape,
        cliff_chapter=cliff_chapter,
    )


def criteria_changes(matrices: Mapping[str, ArrayLike], groups: Sequence[str]) -> list[CriterionChange]:
    """Each criterion's fall, largest first. Higher must be better. Those never marked twice are left out."""
    found = {name: mean_estimate(story_falls(matrix), groups) for name, matrix in matrices.items()}
    falls = {name: fall for name, fall in found.items() if fall is not None}
    tested = {name: p for name, fall in falls.items() if (p := coarse_p(fall)) is not None}
    corrected = dict(zip(tested, holm_p_values(list(tested.values())).tolist(), strict=True))
    return [
        CriterionChange(
            criterion=name,
            first_to_last=falls[name].value,
            first_to_last_ci=falls[name].interval(CHANGE_BOUNDS),
            p=corrected.get(name),
            significant=corrected.get(name, 1.0) < ALPHA,
        )
        for name in sorted(falls, key=lambda name: (-falls[name].value, name))
    ]


def story_falls(matrix: ArrayLike) -> Floats:
    """Each story's first chapter less its own last; NaN under two chapters."""
    rows = (row[~np.isnan(row)] for row in as_matrix(matrix))
    return np.array([row[0] - row[-1] if len(row) > 1 else np.nan for row in rows], float)


def story_slopes(matrix: ArrayLike) -> Floats:
    """Each story's least-squares slope in points a chapter; NaN under two chapters."""
    scores = as_matrix(matrix)
    present = ~np.isnan(scores)
    usable = present.sum(axis=1) > 1
    slopes = np.full(len(scores), np.nan)
    if usable.any():
        places = np.where(present[usable], np.arange(scores.shape[1]), np.nan)
        places -= np.nanmean(places, axis=1, keepdims=True)
        changes = scores[usable] - np.nanmax(scores[usable], axis=1, keepdims=True)  # level stories give 0
        slopes[usable] = np.nansum(places * changes, axis=1) / np.nansum(places**2, axis=1)
    return slopes


def coarse_p(fall: MeanEstimate) -> float | None:
    """A p-value for coarse marks, on which a few premises often agree by chance. Then only signs count."""
    p = fall.p()
    return p if p is None or fall.error else max(p, 0.5 ** (fall.premises - 1))
