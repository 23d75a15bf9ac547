"""WB-Reward (Lin et al., 2024, WildBench): how far one side's texts beat another's, from -100 to 100.

An outcome is from the tested side's view: 2 much better, 1 slightly better, 0 tie, -1 and -2 worse.

Intervals are laid out in log odds, so they are lopsided near the ends. Where every premise gives the same
reward, the interval is an exact binomial bound.
"""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from longform.stats.bootstrap import (
    ALPHA,
    Floats,
    Interval,
    drop_rounding,
    has_no_width,
    interval,
    mean_interval,
)

OUTCOMES = {"win_much": 2, "win": 1, "tie": 0, "lose": -1, "lose_much": -2}
"""Under the names that WildBench's tables use."""
POINTS = 50
"""The reward for one step of the scale."""
TOP = 100.0


def with_margin(outcome: int, length: int, other_length: int, margin: int | None) -> int:
    """A slight win becomes a tie if the winner is more than `margin` characters longer than the loser.

    `None` turns this off, as does WildBench's -1.
    """
    if margin is None or margin < 0 or abs(outcome) != 1:
        return outcome
    return 0 if outcome * (length - other_length) > margin else outcome


def reward(outcomes: Sequence[int]) -> float | None:
    """The mean over these outcomes, or `None` without any."""
    return POINTS * fmean(outcomes) if outcomes else None


def mixed_reward(table: Floats, premises: Sequence[str]) -> tuple[float | None, Interval | None]:
    """The mean over baselines and its interval, from rewards by story and baseline, NaN if not judged.

    There is none if any baseline has no reward, since the rest would be another yardstick.
    """
    judged = np.isfinite(table)
    if not judged.any(axis=0).all():
        return None, None
    rows = np.flatnonzero(judged.any(axis=1))
    groups = [premises[int(row)] for row in rows]
    values, judged = np.nan_to_num(table[rows]), judged[rows]

    def statistic(weights: Floats) -> float:
        return float(np.mean((weights @ values) / (weights @ judged)))

    value = drop_rounding(statistic(np.ones(len(groups))))
    if table.shape[1] == 1:
        found = mean_interval(values[:, 0], groups, bounds=None)
    else:
        found = interval(statistic, groups)
    return value, _on_bounded_scale(value, found[1] - value, len(set(groups))) if found else None


def _on_bounded_scale(value: float, margin: float, premises: int) -> Interval:
    """Lay a margin out in log odds, since rewards near an end of the scale are skewed."""
    if has_no_width((value, value + margin)):
        # Premises that all agree give a bootstrap nothing to vary. They rule out only so large a share
        # of premises that would go otherwise.
        share = 1 - (ALPHA / 2) ** (1 / premises)
        return value - share * (TOP + value), value + share * (TOP - value)
    centre, reach = math.atanh(value / TOP), margin / TOP / (1 - (value / TOP) ** 2)
    return TOP * math.tanh(centre - reach), TOP * math.tanh(centre + reach)
