"""Check head-to-head intervals against simulations whose truth is known. Exits 1 if one covers under 90%.

    python benchmarks/pairwise_calibration.py [--trials N]

A game's share is drawn about its Bradley-Terry chance. A story's luck carries into all of its games.

Ratings are tried in 100 tournaments each of 3, 8 and 16 runs, and each true reward in 2,000 matches. With 12
premises, those tournaments play about 3 of 3, 13 of 28 and 34 of 120 possible matches.
"""

import argparse
import sys

import numpy as np
from scipy.special import betaincinv, expit, ndtr

from longform.stats.ratings import MEAN, SCALE, Game, most_rounds, neighbours, ranked, ratings
from longform.stats.reward import mixed_reward

CONCENTRATION = 3.0
"""Between equals, a story pair's reward has a standard deviation of 50."""


def rewards(rng, lead, luck):
    chance = expit(lead / SCALE)
    draw = ndtr((luck + rng.normal(size=len(luck))) / np.sqrt(3))
    return 200 * betaincinv(CONCENTRATION * chance, CONCENTRATION * (1 - chance), draw) - 100


def tournament(rng, runs, premises, spread, seeded):
    """Whether each interval covers, the matches played, and the rank correlation with the truth."""
    names = [f"r{number}" for number in range(runs)]
    truth = dict(zip(names, rng.permutation(np.linspace(-spread / 2, spread / 2, runs)), strict=True))
    luck = {name: rng.normal(size=premises) for name in names}
    games, met = [], set()

    def play(pairs):
        for a, b in pairs:
            if frozenset((a, b)) not in met:
                met.add(frozenset((a, b)))
                found = rewards(rng, truth[a] - truth[b], luck[a] - luck[b])
                games.extend(Game(a, b, str(premise), reward) for premise, reward in enumerate(found))

    play((names[0], other) for other in names[1:])
    for number in range(most_rounds(runs)):
        if seeded and number == 0:
            play(neighbours(sorted(names, key=lambda name: truth[name] + rng.normal(0, 60))))
        else:
            play(neighbours(ranked(names, games)))
    found = ratings(names, games)
    covered = [low <= MEAN + truth[name] <= high for name, (_, (low, high)) in found.items()]
    places = np.argsort(np.argsort([[found[name][0] for name in names], list(truth.values())]))
    return np.mean(covered), len(met), np.corrcoef(places)[0, 1]


def reward_covers(rng, premises, lead):
    column = rewards(rng, lead, rng.normal(0, np.sqrt(2), premises))
    _, (low, high) = mixed_reward(column[:, None], [str(number) for number in range(premises)])
    return low <= 200 * expit(lead / SCALE) - 100 <= high


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    trials, rng, covers = parser.parse_args().trials, np.random.default_rng(0), []
    for runs, premises, spread, seeded in [
        (3, 12, 200, False),
        (8, 6, 600, False),
        (8, 12, 600, False),
        (16, 12, 1000, False),
        (16, 12, 1000, True),
    ]:
        found = [tournament(rng, runs, premises, spread, seeded) for _ in range(trials)]
        cover, matches, correlation = np.mean(found, axis=0)
        covers.append(cover)
        print(
            f"ratings: {runs} runs over {spread} points, {premises} premises{', seeded' * seeded}: "
            f"cover {cover:.1%}, {matches:.0f} of {runs * (runs - 1) // 2} pairs, Spearman {correlation:.2f}"
        )
    for premises, lead in [(12, 0), (6, 0), (12, 190), (12, 380)]:
        covers.append(np.mean([reward_covers(rng, premises, lead) for _ in range(20 * trials)]))
        print(f"reward of {200 * expit(lead / SCALE) - 100:.0f}, {premises} premises: cover {covers[-1]:.1%}")
    return min(covers) < 0.9


if __name__ == "__main__":
    sys.exit(int(main()))
