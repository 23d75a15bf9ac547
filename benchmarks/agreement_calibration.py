"""How often the 95% intervals of `longform agreement` hold the true value, and how often a fit is fooled.

python benchmarks/agreement_calibration.py [TRIALS]

Three runs write to each premise. A chapter's quality is its run's level, plus a part shared by its premise,
a part shared by its story, and its own. Three readers mark it from 1 to 5, and the judge scores it, each with
noise. The true values come from one very large study.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from longform.agreement.figures import correlation, resampled
from longform.stats.agreement import share_interval
from longform.stats.correlation import pearson
from longform.stats.davidson import Davidson
from longform.stats.ppi import corrected_mean
from longform.stats.ratings import Game
from longform.stats.reliability import Rated
from longform.stats.weights import Marked, held_out_scores

LEVELS = np.array([0.5, 0.0, -0.5])
CHAPTERS, RATED, READERS, CRITERIA = 8, 2, 3, 14
LEAST_COVERAGE, MOST_FOOLED = 0.90, 0.05


@dataclass
class Study:
    """By premise, run and chapter; then by reader, or by criterion."""

    marks: np.ndarray
    criteria: np.ndarray

    @classmethod
    def drawn(cls, premises: int, dice: np.random.Generator) -> "Study":
        shapes = {0.3: (premises, 1, 1), 0.35: (premises, 3, 1), 0.5: (premises, 3, CHAPTERS)}
        quality = LEVELS[:, None] + sum(dice.normal(0, sd, shape) for sd, shape in shapes.items())
        seen = quality + dice.normal(0, 0.3, (premises, 3, 1)) + dice.normal(0, 0.4, quality.shape)
        marks = 3 + quality[..., None] + dice.normal(0, 0.7, (*quality.shape, READERS))
        criteria = 65 + 12 * seen[..., None] + dice.normal(0, 8, (*quality.shape, CRITERIA))
        return cls(marks.round().clip(1, 5), criteria)

    def figures(self, dice: np.random.Generator, *, grouped: bool = True) -> dict:
        """Each figure with its interval. Two chapters of each story are rated."""
        marks, scores = self.marks[:, :, :RATED], self.criteria[:, :, :RATED].mean(axis=-1)

        def premises(values: np.ndarray) -> list[str]:
            return [str(n * grouped) for n in np.indices(values.shape)[0].ravel()]

        rated = Rated(marks.ravel(), np.arange(marks.size) // READERS, premises(marks))
        found = {"Alpha": rated.alpha(), "ICC of the mean": rated.icc_of_mean()}
        runs = list(map(str, np.indices(scores.shape)[1].ravel()))
        for name, strata in ("Correlation overall", None), ("Correlation within a model", runs):
            one = correlation(scores.ravel(), marks.mean(axis=-1).ravel(), premises(scores), strata)
            found[name] = one.value, one.ci

        every = self.criteria[:, 0].mean(axis=-1)
        ratings = 25 * (self.marks[:, 0, :, 0].ravel() - 1)
        ratings[dice.permutation(ratings.size)[ratings.size * RATED // CHAPTERS :]] = np.nan
        corrected = corrected_mean(ratings, every.ravel(), premises(every))
        found["Corrected score"] = corrected.value, corrected.interval()

        first, second = [0, 0, 1], [1, 2, 2]
        choices, leans = (np.sign(one[:, first] - one[:, second]) for one in (marks, scores))
        groups, matchups = np.array(premises(choices)), np.indices(choices.shape)[1].ravel()
        items = np.arange(choices.size) // READERS
        found["Nominal alpha"] = Rated(choices.ravel(), items, list(groups)).nominal_alpha()
        matched, decided = (choices == leans[..., None]).ravel(), choices.ravel() != 0
        found["Choices matched"] = (
            matched[decided].mean(),
            share_interval(matched[decided], list(groups[decided])),
        )
        rows = zip(matchups, groups, choices.ravel(), strict=True)
        model = Davidson("012", [Game(str(first[m]), str(second[m]), *rest) for m, *rest in rows])
        found["Strength"] = model.fit().strengths[0], model.intervals()[0]
        return found

    def fit_claims_a_gain(self) -> bool:
        """Equal weights are the best here, so any gain is false."""
        criteria = self.criteria[:, :, :RATED].reshape(-1, CRITERIA)
        ratings, rows = self.marks[:, :, :RATED].mean(axis=-1).ravel(), np.arange(len(criteria))
        premises = list(map(str, rows // (3 * RATED)))
        held = held_out_scores(
            Marked(criteria, rows, np.ones(len(rows))), ratings, np.ones(CRITERIA), premises
        )
        before, after = pearson(criteria.mean(axis=1), ratings), pearson(held, ratings)
        return resampled(lambda weights: after(weights) - before(weights), premises).above_zero


def main() -> int:
    trials, dice = int(sys.argv[1]) if sys.argv[1:] else 300, np.random.default_rng(0)
    truth = {name: one[0] for name, one in Study.drawn(30_000, dice).figures(dice, grouped=False).items()}
    sizes, hits, fooled = (6, 12), defaultdict(list), defaultdict(list)
    for premises in sizes:
        for _ in range(trials):
            study = Study.drawn(premises, dice)
            fooled[premises].append(study.fit_claims_a_gain())
            for name, (_, ci) in study.figures(dice).items():
                hits[name, premises] += [ci[0] <= truth[name] <= ci[1]] if ci else []
    print(f"{f'{trials} trials; premises:':<30}" + "".join(f"{size:>8}" for size in sizes))
    for name in truth:
        print(f"{name:<30}" + "".join(f"{np.mean(hits[name, size]):>8.1%}" for size in sizes))
    print(f"{'A false gain from fitting':<30}" + "".join(f"{np.mean(fooled[size]):>8.1%}" for size in sizes))
    return (
        min(map(np.mean, hits.values())) < LEAST_COVERAGE or max(map(np.mean, fooled.values())) > MOST_FOOLED
    )


if __name__ == "__main__":
    sys.exit(int(main()))
