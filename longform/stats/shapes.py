"""Naming a chapter curve, only when the data support the name.

Each shape is a family of templates, such as a cliff at each possible chapter. The family that explains the
curve best is the candidate, and it is named if it passes every check in `_supported`.

When stories differ in length, plain chapter means would fall merely because the weaker stories ran longer.
With equal lengths this curve is the plain means less their average.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from longform.stats.bootstrap import (
    ALPHA,
    ROUNDING,
    SEED,
    Floats,
    Interval,
    drop_rounding,
    number_groups,
    p_values,
)
from longform.stats.stretches import MOST_CHAPTERS

SIMULATIONS = 2000
Shape = Literal[
    "decay", "rising", "cliff", "final-collapse", "middle-sag", "oscillation", "flat", "undetermined"
]
FLAT_LIMIT = 10.0
"""`flat` claims that no two chapters differ by this many points."""
NEGLIGIBLE = 2.0
"""A pattern of fewer points than this gets no name, however sure it is."""
HEAD_START: dict[Shape, float] = {"decay": 0.3}
"""In log likelihood. A noisy slope passes for a cliff more easily than the reverse; this evens the errors."""


@dataclass(frozen=True)
class Curve:
    """A least-squares fit of score = story level + chapter effect."""

    chapters: NDArray[np.intp]
    """The chapters' numbers, from 1."""
    effects: Floats
    information: Floats
    """The effects' covariance is `variance` times the pseudo-inverse of this."""
    residuals: Floats
    """Premises by chapters, summed over iterations."""
    variance: float
    """Of one chapter about its story's level. Like `df`, zero under two premises."""
    df: float

    @property
    def spread(self) -> float:
        return drop_rounding(float(np.ptp(self.effects)))

    def noise(self) -> Floats:
        """Seeded curves that a model with no chapter effect could have given."""
        if books := _whole_books(self.information):
            root = self.information * np.sqrt(self.variance / books**3)
        else:
            values, vectors = np.linalg.eigh(_inverse(self.information) * self.variance)
            root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
        return np.asarray(np.random.default_rng(SEED).standard_normal((SIMULATIONS, len(root))) @ root)


def fit_curve(scores: Floats, groups: Sequence[str]) -> Curve | None:
    """Fit a curve if a story has two chapters. Chapters that only one of many premises has are left out."""
    numbers = number_groups(groups, len(scores))
    scores, numbers = _comparable(scores, numbers)
    reach = np.array([len(set(numbers[present])) for present in ~np.isnan(scores.T)])
    columns = np.flatnonzero(reach >= (2 if (reach >= 2).sum() >= 2 else 1))
    scores, numbers = _comparable(scores[:, columns], numbers)
    if not len(scores):
        return None
    order = np.lexsort((*np.nan_to_num(scores.T, nan=np.inf), numbers))  # a sum's last digits depend on it
    scores, numbers = scores[order], numbers[order]
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))

    present = (~np.isnan(scores)).astype(float)
    shares = present / present.sum(axis=1, keepdims=True)
    information = np.diag(present.sum(axis=0)) - present.T @ shares
    inverse = _inverse(information)
    effects = inverse @ _centred(scores).sum(axis=0)
    residuals = np.add.reduceat(_centred(scores - effects), starts)

    # How much of the fit each premise decides. For n premises alike, `leverage` comes to `rank` / n.
    rank = len(columns) - 1
    leverage = 0.0
    for rows, row_shares in zip(np.split(present, starts[1:]), np.split(shares, starts[1:]), strict=True):
        hat = inverse * rows.sum(axis=0) - inverse @ rows.T @ row_shares
        leverage += float((hat * hat.T).sum())
    if len(starts) < 2 or rank - leverage < ROUNDING:
        return Curve(columns + 1, effects, information, residuals, 0.0, 0.0)
    variance = drop_rounding(float((residuals @ inverse * residuals).sum()) / (rank - leverage))
    return Curve(columns + 1, effects, information, residuals, variance, rank * (rank / leverage - 1))


def _comparable(scores: Floats, numbers: NDArray[np.intp]) -> tuple[Floats, NDArray[np.intp]]:
    """Drop stories of one chapter, which say nothing about change."""
    keep = (~np.isnan(scores)).sum(axis=1) >= 2
    return scores[keep], numbers[keep]


def _centred(scores: Floats) -> Floats:
    return np.asarray(np.nan_to_num(scores - np.nanmean(scores, axis=1, keepdims=True)))


def _whole_books(information: Floats) -> float:
    """How many stories there are, if they are long and all have every chapter; else 0.

    `information` is then that many times a projection, which spares a decomposition in cubic time.
    """
    count = len(information)
    if count <= MOST_CHAPTERS or np.ptp(information[~np.eye(count, dtype=bool)]) > 1e-12:
        return 0.0
    return float(-information[0, 1] * count)


def _inverse(information: Floats) -> Floats:
    if books := _whole_books(information):
        return information / books**2
    return np.asarray(np.linalg.pinv(information, rtol=1e-10, hermitian=True), float)


def name_shape(
    curve: Curve, slope_ci: Interval | None, first_to_last_ci: Interval | None
) -> tuple[Shape, int | None]:
    """The shape, and for a cliff the first chapter after the drop. It never contradicts the intervals."""
    if not curve.df or slope_ci is None or first_to_last_ci is None:
        return "undetermined", None
    families = _families(curve.chapters.astype(float))
    strengths = {shape: _strengths(curve, templates) for shape, templates in families.items()}
    shape = max(families, key=lambda name: _evidence(strengths[name]) + HEAD_START.get(name, 0))
    best = int(strengths[shape].argmax())
    # Every shape has an equal share of the false findings allowed, divided again among its templates.
    alpha = ALPHA / len(families.keys() - {"undetermined"}) / len(families[shape])
    possible = {"decay": slope_ci[1] < 0, "rising": slope_ci[0] > 0, "undetermined": False}
    if possible.get(shape, True) and _supported(curve, families[shape][best], alpha):
        return shape, int(curve.chapters[families[shape][best].argmin()]) if shape == "cliff" else None
    span = int(np.ptp(curve.chapters))
    largest = max(curve.spread, *np.abs(first_to_last_ci), *np.abs(slope_ci) * span)
    return "flat" if largest < FLAT_LIMIT and _excludes_change(curve) else "undetermined", None


def _families(chapters: Floats) -> dict[Shape, Floats]:
    """Templates by shape, one a row. Those under `undetermined` keep a nameless curve from a wrong name."""
    count = len(chapters)
    families: dict[Shape, Floats] = {"decay": -chapters[None], "rising": chapters[None]}
    if count >= 3:
        drops = -(chapters >= chapters[1:, None]).astype(float)
        sags, single = _sags(count), np.eye(count)
        families["cliff"] = drops[:-1]
        families["final-collapse"] = drops[-1:]
        families["middle-sag"] = sags
        lone_dips = [-single[i] for i in range(count - 1) if not (sags == -single[i]).all(axis=1).any()]
        families["undetermined"] = np.vstack([-sags, single[1:], *lone_dips])
    if count >= 4 and np.ptp(chapters % 2):
        families["oscillation"] = np.array([chapters % 2, -(chapters % 2)])
    return families


def _sags(count: int) -> Floats:
    """A V, a bowl, and level dips that reach the middle third and span a quarter of the story or more."""
    place = np.arange(count)
    distance = np.abs(np.linspace(-1, 1, count))
    edges = np.unique(np.linspace(1, count - 2, 8).round())
    boxes = [
        -((place >= start) & (place <= end)).astype(float)
        for start in edges
        for end in edges
        if end - start + 1 >= max(1, count // 4) and start <= (count - 1) * 2 / 3 and end >= (count - 1) / 3
    ]
    return np.array([distance, distance**2, *boxes] if count > 4 else boxes)


def _strengths(curve: Curve, templates: Floats) -> Floats:
    """How many standard errors of each template the curve holds."""
    weighted = templates @ curve.information
    lengths = np.sqrt(np.maximum((weighted * templates).sum(axis=1), ROUNDING))
    return np.asarray(weighted @ curve.effects / lengths / np.sqrt(max(curve.variance, ROUNDING)))


def _evidence(strengths: Floats) -> float:
    """The log of the family's mean likelihood, so that having many templates is no advantage."""
    return float(np.logaddexp.reduce(np.maximum(strengths, 0) ** 2 / 2) - np.log(len(strengths)))


def _supported(curve: Curve, template: Floats, alpha: float) -> bool:
    """Is the pattern more than noise, shared among premises, large enough to matter, and a fair summary?"""
    from scipy.special import fdtrc

    strength = float(_strengths(curve, template[None])[0])
    if strength <= 0 or p_values(strength, 1, curve.df) / 2 >= alpha:
        return False

    # Stories drift, each its own way, which pooled noise understates: the premises must also agree.
    premises = len(curve.residuals)
    along = float(template @ curve.information @ curve.effects)
    error = np.sqrt(((curve.residuals @ template) ** 2).sum() * premises / (premises - 1))
    if p_values(along, error, premises - 1) >= ALPHA:
        return False

    if along / (template @ curve.information @ template) * np.ptp(template) < NEGLIGIBLE:
        return False

    explained, others = strength**2, len(template) - 2
    left = curve.effects @ curve.information @ curve.effects / max(curve.variance, ROUNDING) - explained
    return bool(left <= explained or fdtrc(others, curve.df, left / others) >= ALPHA)


def _excludes_change(curve: Curve) -> bool:
    """Would a change of `FLAT_LIMIT` seldom give so level a curve, even where it is hardest to see?

    That is with the two least-known chapters half of it above and below the rest.
    """
    noise = curve.noise()
    noise *= np.sqrt(curve.df / np.random.default_rng(SEED + 1).chisquare(curve.df, (len(noise), 1)))
    hidden = np.zeros(len(curve.effects))
    hidden[np.argsort(np.diag(curve.information), kind="stable")[:2]] = FLAT_LIMIT / 2, -FLAT_LIMIT / 2
    return bool((np.ptp(hidden + noise, axis=1) <= curve.spread).mean() < ALPHA)
