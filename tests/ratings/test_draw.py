import itertools
from collections import Counter

import pytest
from scipy.stats import chisquare

from longform.ratings.chapters import Candidate
from longform.ratings.draw import deal, deck, identity
from longform.ratings.records import Reader, Round, Source


def pool(runs="abc", stories=6, chapters=4):
    return {
        run: [
            Candidate(
                Source(run=run, story=f"{n}.1", chapter=k, original="0" * 16, shown="0" * 16),
                None,
                (str(n), 1, k),
            )
            for n, k in itertools.product(range(stories), range(1, chapters + 1))
        ]
        for run in runs
    }


def dealt(kind, found, readers, each, shared, seed="seed"):
    cards = deck(kind, found, seed)
    round_ = Round(name="r", created="", kind=kind, runs=(), each=each, shared=cards[:shared], seed=seed)
    everyone = []
    for number in range(readers):
        everyone.append(Reader(name="", number=number, token="", items=deal(round_, cards, everyone)))
    return [reader.items for reader in everyone]


@pytest.mark.parametrize("kind", ["pairs", "chapters"])
def test_the_shared_items_go_to_everyone_and_the_rest_to_one_reader_each(kind):
    hands = dealt(kind, pool(), readers=4, each=12, shared=3)
    assert [len(set(map(identity, hand))) for hand in hands] == [12] * 4
    times = Counter(identity(item) for hand in hands for item in hand)
    assert Counter(times.values()) == {4: 3, 1: 36}


def test_when_the_items_run_out_they_are_repeated_evenly():
    hands = dealt("chapters", pool("a", 2, 3), readers=5, each=4, shared=0)
    assert set(Counter(item for hand in hands for item in hand).values()) == {3, 4}


def test_runs_are_drawn_equally_whatever_their_size():
    found = {**pool("a", stories=20), **pool("b", stories=3)}
    (hand,) = dealt("chapters", found, readers=1, each=20, shared=4)
    assert Counter(source.run for (source,) in hand) == {"a": 10, "b": 10}


def test_every_chapter_is_as_likely_as_any_other():
    found = pool("a", 3, 4)
    first = Counter(dealt("chapters", found, 1, 4, 1, str(seed))[0][0] for seed in range(600))
    assert len(first) == 12 and chisquare(list(first.values())).pvalue > 0.01


@pytest.mark.parametrize("seed", "12345")
def test_pairs_match_in_premise_and_chapter_and_their_sides_are_balanced(seed):
    items = [item for hand in dealt("pairs", pool(), 4, 15, 6, seed) for item in hand]
    assert all((a.story, a.chapter) == (b.story, b.chapter) and a.run != b.run for a, b in items)
    orders, ways = Counter((a.run, b.run) for a, b in items), Counter(items)
    assert all(abs(count - orders[order[::-1]]) <= 1 for order, count in orders.items())
    assert all(abs(count - ways[item[::-1]]) <= 1 for item, count in ways.items())


def test_one_side_does_not_tell_the_next():
    hands = [dealt("pairs", pool("ab"), 1, 20, 6, str(seed))[0] for seed in range(40)]
    same = [hand[n][0].run == hand[n + 1][0].run for hand in hands for n in range(0, 20, 2)]
    assert 0.38 < sum(same) / len(same) < 0.58
