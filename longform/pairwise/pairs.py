"""Each pair of stories in a match, as `--format json` lists it."""

from longform.judging.method import Part
from longform.messages import Record
from longform.pairwise.judge import BothOrders
from longform.pairwise.matches import Match, Pairing, chapters_of, pair_reward, part_reward
from longform.stats.reward import OUTCOMES

_NAMES = {outcome: name for name, outcome in OUTCOMES.items()}


class PairPart(Record):
    """Two chapters, or two whole stories."""

    chapter: int | None
    """`None` for the whole story."""
    reward: float | None
    """After the length margin. `None` unless both orders have a verdict."""
    a_shown_first: str | None
    """The judge's own verdict, from A's side and before the length margin, such as `win` or `lose_much`."""
    b_shown_first: str | None
    characters: tuple[int, int]


class Pair(Record):
    """A's story and B's, to one premise. Rewards are from A's side, and `None` if a verdict is missing."""

    story_a: str
    story_b: str
    premise_key: str
    title: str
    iteration: int
    reward: float | None
    whole_story: float | None
    all_chapters: float | None
    parts: list[PairPart]


def listed_pairs(pairing: Pairing, match: Match, margin: int | None) -> list[Pair]:
    """Every premise and iteration that the runs share. One that either left unfinished has no parts."""
    found = []
    for key in pairing.keys:
        a, b = (pairing.sides[name].stories[key] for name in (match.a, match.b))
        pair = match.pairs.get(key, {})
        found.append(
            Pair(
                story_a=a.id,
                story_b=b.id,
                premise_key=a.premise_key,
                title=a.premise.title,
                iteration=a.iteration,
                reward=pair_reward(pair, margin) if pair else None,
                whole_story=part_reward(pair, [None], margin),
                all_chapters=part_reward(pair, chapters_of(pair), margin),
                parts=[_part(part, both, part_reward(pair, [part], margin)) for part, both in pair.items()],
            )
        )
    return found


def _part(part: Part, both: BothOrders, reward: float | None) -> PairPart:
    first, second = (_NAMES[one] if isinstance(one, int) else None for one in both.outcomes)
    return PairPart(
        chapter=part, reward=reward, a_shown_first=first, b_shown_first=second, characters=both.lengths
    )
