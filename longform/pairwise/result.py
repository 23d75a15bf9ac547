"""A head-to-head comparison, as `--format json` prints it. A value that cannot be computed is `null`."""

from longform.messages import Record
from longform.pairwise.pairs import Pair
from longform.stats.bootstrap import Interval
from longform.stories.judged import ENOUGH_SCORED
from longform.stories.result import Writing


class ScoredCount(Record):
    scored: int
    total: int


class Reward(Record):
    reward: float | None
    """From -100 to 100. Above zero, the first run is preferred."""
    ci: Interval | None
    stories: ScoredCount
    """Story pairs with every verdict that this figure needs, in both orders."""


class ChapterReward(Reward):
    chapter: int


class Rewards(Reward):
    """The overall reward, in which the whole story weighs as much as the chapters together, and its parts."""

    whole_story: Reward
    all_chapters: Reward
    chapters: list[ChapterReward]


class OrderEffect(Record):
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
    order: OrderEffect
    pairs: list[Pair] = []


class Rating(Record):
    run: str
    rank: int | None = None
    rating: float | None = None
    ci: Interval | None = None
    opponents: int
    stories: ScoredCount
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
    """A comparison's result. The rewards are the first run's, averaged over the baselines."""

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
    order: OrderEffect
    verdicts: ScoredCount
    missing: list[Gap]
    notes: list[str]
    writing: dict[str, Writing] = {}
    """By run: what wrote its stories, and what that took. Empty for a benchmark."""
    writing_differences: list[str] = []
    cost_usd: float | None
    maybe_billed_usd: float | None = 0.0
    """The most that may have been billed besides."""


def leader(found: Reward, a: str, b: str) -> str | None:
    if found.ci is None or too_few(found) or found.ci[0] <= 0 <= found.ci[1]:
        return None
    return a if found.ci[0] > 0 else b


def too_few(found: Reward) -> bool:
    return found.stories.scored < ENOUGH_SCORED * found.stories.total
