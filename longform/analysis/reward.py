"""WB-Reward (Lin et al., 2024, WildBench): how far one side's texts beat another's, from -100 to 100.

An outcome is from the tested side's view: 2 much better, 1 slightly better, 0 tie, -1 and -2 worse.
"""

from collections.abc import Iterable, Sequence
from statistics import fmean

OUTCOMES = {"win_much": 2, "win": 1, "tie": 0, "lose": -1, "lose_much": -2}
"""Under the names that WildBench's tables use."""
POINTS = 50
"""The reward for one step of the scale."""


def with_margin(outcome: int, length: int, other_length: int, margin: int | None) -> int:
    """A slight win becomes a tie if the winner is more than `margin` characters longer than the loser.

    `None` turns this off, as does WildBench's -1.
    """
    if margin is None or margin < 0 or abs(outcome) != 1:
        return outcome
    return 0 if outcome * (length - other_length) > margin else outcome


def reward(outcomes: Iterable[int], total: int | None = None) -> float | None:
    """The mean over these outcomes, or `None` without any.

    WildBench's overall figure divides by all its records, judged or not: pass that number as `total`.
    """
    outcomes = list(outcomes)
    return POINTS * sum(outcomes) / (total or len(outcomes)) if outcomes else None


def mix(rewards: Sequence[float | None]) -> float | None:
    """The mean over baselines, or `None` if any has no reward, since the rest would be another yardstick.

    A model that is itself a baseline has the reward 0 there.
    """
    known = [value for value in rewards if value is not None]
    return fmean(known) if known and len(known) == len(rewards) else None
