"""Drawing items at random, and dealing them to readers."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from longform.ratings.chapters import Candidate
from longform.ratings.records import Item, Kind, Reader, Round

T = TypeVar("T")
Identity = frozenset[tuple[str, str, int]]


def identity(item: Item) -> Identity:
    """What an item is, whichever way round it is shown."""
    return frozenset((source.run, source.story, source.chapter) for source in item)


def deck(kind: Kind, candidates: Mapping[str, Sequence[Candidate]], seed: str) -> list[Item]:
    """Every item, in a random order in which the runs, or pairs of runs, take turns.

    So any first part of it is balanced between the runs, and is a simple random sample within each.
    """
    rng = random.Random(seed)
    groups: dict[tuple[str, ...], list[Item]] = defaultdict(list)
    places = defaultdict(list)
    for one in itertools.chain.from_iterable(candidates.values()):
        places[one.place].append(one.source)
    for sources in places.values():
        for item in itertools.combinations(sources, 2 if kind == "pairs" else 1):
            groups[tuple(source.run for source in item)].append(item)
    laps = itertools.zip_longest(*(_shuffled(group, rng) for group in groups.values()))
    return [item for lap in laps for item in _shuffled(lap, rng) if item]


def deal(round_: Round, cards: Sequence[Item], earlier: Sequence[Reader]) -> tuple[Item, ...]:
    """A new reader's items: the shared ones, spread among those that the fewest readers have had."""
    rng = random.Random(f"{round_.seed} {len(earlier)}")
    dealt = [item for reader in earlier for item in reader.items]
    times = Counter(map(identity, dealt))
    taken = set(map(identity, round_.shared))
    fresh = sorted((item for item in cards if identity(item) not in taken), key=lambda i: times[identity(i)])
    own = _shuffled(fresh[: round_.each - len(round_.shared)], rng)
    # The shared ones keep their order, so readers who stop early still have some in common.
    shared = _turned(round_.shared, dealt, rng)
    own = _turned(own, [*dealt, *shared], rng)
    spread = (((n + rng.random()) / len(part), item) for part in (shared, own) for n, item in enumerate(part))
    return tuple(item for _, item in sorted(spread, key=lambda placed: placed[0]))


def _turned(items: Sequence[Item], dealt: Sequence[Item], rng: random.Random) -> list[Item]:
    """Each pair the way round that it, or else its two runs, have been shown less often."""

    def runs(item: Item) -> tuple[str, ...]:
        return tuple(source.run for source in item)

    ways, orders, turned = Counter(dealt), Counter(map(runs, dealt)), list(items)
    # Taken in their own order, the sides would alternate, and a reader could tell one from the last.
    for index in _shuffled(range(len(items)), rng):
        both = _shuffled((items[index], items[index][::-1]), rng)
        turned[index] = min(both, key=lambda way: (ways[way], orders[runs(way)]))
        orders[runs(turned[index])] += 1
    return turned


def _shuffled(values: Iterable[T], rng: random.Random) -> list[T]:
    found = list(values)
    rng.shuffle(found)
    return found
