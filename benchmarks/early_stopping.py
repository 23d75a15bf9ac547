"""What `run --against` saves, and how often it names a false winner. Exits 1 if a target is missed.

    python benchmarks/early_stopping.py [--runs FOLDER] [--trials N]

FOLDER holds EQ-Bench's published runs, as `longform import` makes them. Without it, only the simulations run.

The published pairs are replayed both ways round, in 25 orders each, with their real gaps in scoring.
"""

import argparse
import math
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import ttest_1samp

from longform.against.rival import gaps
from longform.stats.bootstrap import ALPHA
from longform.stats.looks import Look, plan_looks, take_look
from longform.store.locate import all_runs
from longform.stories.judged import load_judged
from longform.stories.more_stories import failed_premises
from longform.stories.scores import scores_of

LEAST_SAVING = 0.30
ORDERS = 25
NOISE = 5.5
"""The standard deviation of a story's score, in points."""


def play(looks, differences, their_failures=0.0):
    """The look that ends it."""
    for look in looks:
        if (found := take_look(look, differences, their_failures)).significant:
            break
    return found


def within_target(rate, trials):
    return rate <= ALPHA + 2 * math.sqrt(ALPHA * (1 - ALPHA) / trials)


def equal_models(rng, trials):
    print("False winners between equal models, by ceiling (target 5%)")
    for ceiling in 2, 3, 5, 6, 12, 24, 60, 200:
        looks = plan_looks(ceiling)
        draws = rng.normal(0, NOISE, (trials, ceiling))
        won = [ttest_1samp(draws[:, : look.premises], 0, axis=1).pvalue < look.level for look in looks]
        rate = np.any(won, axis=0).mean()
        plan = ", ".join(f"{look.premises} at {look.level:g}" for look in looks)
        print(f"  {ceiling:3}  {rate:.1%}  {plan}")
        yield within_target(rate, trials)


def failing_models(rng, trials):
    print("An equal model whose worst stories fail is called better (target 2.5%; a plain test beside it)")
    for ceiling, share in (12, 0.1), (12, 0.25), (60, 0.1), (60, 0.25):
        wins = np.zeros(2)
        for _ in range(trials):
            ours, theirs = rng.normal(0, NOISE, (2, ceiling))
            seen = np.where(ours < np.quantile(ours, share), np.nan, ours - theirs)
            plain = take_look(Look(premises=ceiling, level=ALPHA), seen[np.isfinite(seen)])
            wins += [
                one.significant and one.difference > 0 for one in (play(plan_looks(ceiling), seen), plain)
            ]
        print(f"  {ceiling:3} premises, {share:.0%} fail  {wins[0] / trials:.1%}  {wins[1] / trials:.1%}")
        yield within_target(2 * wins[0] / trials, trials)


def close_models(rng, trials):
    print("Of 60 premises, by true gap: premises used; settled, by looks and by one test")
    for gap in 1, 3, 5, 10:
        draws = rng.normal(gap, NOISE * math.sqrt(2), (trials, 60))
        found = [play(plan_looks(60), one) for one in draws]
        used, settled = np.mean([(one.premises, one.significant) for one in found], axis=0)
        once = np.mean([take_look(Look(premises=60, level=ALPHA), one).significant for one in draws])
        print(f"  {gap:2} points  {used:.1f}  {settled:.0%}  {once:.0%}")


def published(rng, folder):
    """Each pair both ways round, on the premises that the other run scored, as the command would take it."""
    runs = [load_judged(one) for one in all_runs(folder)]
    rows = []
    for pair in combinations(runs, 2):
        for ours, rival in pair, pair[::-1]:
            failed = failed_premises(rival)
            premises = sorted(set(scores_of(rival).premises) - failed)
            found = np.array(gaps(ours, rival, premises, 1))
            count, failures = len(premises), len(failed) / len(premises)
            looks, scored = plan_looks(count), found[np.isfinite(found)]
            once = take_look(Look(premises=count, level=ALPHA), scored).significant
            for _ in range(ORDERS):
                last = play(looks, rng.permutation(found), failures)
                # With its signs drawn at random, a real pair's noise is that of two equal models.
                noise = rng.permutation(scored - scored.mean()) * rng.choice([-1, 1], len(scored))
                false = play(plan_looks(len(noise)), noise).significant
                over = np.sign(scored.mean()) * (last.difference - scored.mean())
                rows.append((abs(scored.mean()), count, last.premises, last.significant, once, false, over))
    gap, count, used, settled, once, false, over = np.array(rows, float).T
    print(f"{math.comb(len(runs), 2)} published pairs, both ways round, in {ORDERS} orders each")
    groups = {
        "all": gap >= 0,
        "over 15 apart": gap > 15,
        "5 to 15": (gap >= 5) & (gap <= 15),
        "under 5": gap < 5,
    }
    for name, rows in groups.items():
        print(
            f"  {name:14} {rows.sum() // (2 * ORDERS):3} pairs: {used[rows].mean():.1f} of "
            f"{count[rows].mean():.1f} premises, saving {1 - used[rows].sum() / count[rows].sum():.0%}; "
            f"settled {settled[rows].mean():.0%}, and by one test {once[rows].mean():.0%}"
        )
    print(f"  False winners with the same noise and no gap: {false.mean():.1%}")
    print(f"  An early stop overstates the gap by {over[used < count].mean():.1f} points on average")
    yield 1 - used.sum() / count.sum() >= LEAST_SAVING
    yield within_target(false.mean(), len(false))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=Path)
    parser.add_argument("--trials", type=int, default=100_000)
    arguments = parser.parse_args()
    rng = np.random.default_rng(1)
    met = [*equal_models(rng, arguments.trials), *failing_models(rng, arguments.trials // 100)]
    close_models(rng, arguments.trials // 200)
    if arguments.runs:
        met += published(rng, arguments.runs)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
