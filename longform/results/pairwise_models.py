"""What `longform compare --pairwise --format json` prints. A value that cannot be computed is `null`."""

from longform.analysis.bootstrap import Interval
from longform.messages import Record


class Judged(Record):
    scored: int
    total: int


class Reward(Record):
    reward: float | None
    """From -100 to 100. Above zero, the first run is preferred."""
    ci: Interval | None
    stories: Judged
    """Story pairs with every verdict that this figure needs, in both orders."""


class ChapterReward(Reward):
    chapter: int


class Rewards(Reward):
    """The overall reward, in which the whole story weighs as much as the chapters together, and its parts."""

    whole_story: Reward
    all_chapters: Reward
    chapters: list[ChapterReward]


class Order(Record):
    """How the order of showing swayed the judge, before any length margin."""

    pairs: int
    """Stories and chapters judged in both orders."""
    flipped: int
    """The two orders did not agree on A, B or a tie."""
    reversed: int
    """Of those, each order named a different winner."""
    flip_rate: float | None
    first_shown_wins: float | None
    """The share of verdicts other than ties that went to the text shown first."""


class MatchResult(Rewards):
    a: str
    b: str
    winner: str | None
    """Named only if the interval leaves out zero and three quarters of the stories were judged."""
    outcomes: dict[str, int]
    """The verdicts that count, from A's side, after the length margin."""
    characters: tuple[int, int] | None
    """The mean length of A's stories, and of B's."""
    order: Order


class Rating(Record):
    run: str
    rank: int | None = None
    rating: float | None = None
    ci: Interval | None = None
    opponents: int
    stories: Judged
    unranked_reason: str | None = None


class Gap(Record):
    """A story or chapter that lacks a verdict in one order or both."""

    a: str
    b: str
    story: str
    chapter: int | None
    kind: str
    message: str


class PairwiseResult(Rewards):
    """The rewards are the first run's, averaged over the baselines."""

    run: str
    judge_model: str
    length_margin: int | None
    verdict: str
    no_signal: bool
    baselines: list[MatchResult]
    neighbours: list[MatchResult]
    """Matches among the baselines, played for the ratings."""
    ratings: list[Rating]
    """Best first. Empty for two runs."""
    order: Order
    verdicts: Judged
    missing: list[Gap]
    notes: list[str]
    cost_usd: float | None
