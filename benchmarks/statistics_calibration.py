"""Check the statistics against simulations whose truth is known. Exits 1 if a target is missed.

    python benchmarks/statistics_calibration.py [--trials N] [--eqbench FOLDER] [SECTION ...]

Noise is as large as in the published EQ-Bench Longform runs. With those runs at hand, their real scores are
also tried with chapters shuffled.

That noise is normal, with a standard deviation of 5.5 points for a story's level and 8.8 for a chapter around
it. A rate rests on 1,000 seeded trials, or 2,000 for coverage, so it is good to about a point.

The leaderboard's fields have 8 runs a point apart, unless stated. Their noise is 2 points between premises
and 4 between stories, or 8 for every third run. Every other run loses stories, and coverage and bias are for
those runs.
"""

import argparse
import gzip
import json
import sys
import time
from pathlib import Path

import numpy as np

from longform.stats.bootstrap import (
    ALPHA,
    column_intervals,
    interval,
    mean_interval,
    p_values,
    resampled_means,
)
from longform.stats.degradation import criteria_changes, degradation
from longform.stats.difference import holm_p_values, paired_difference, rank_ranges
from longform.stats.effects import fitted_scores, usual_premises

STORY_SD, CHAPTER_SD = 5.5, 8.8
LEVEL = np.zeros(8)
UNNAMED = {"flat", "undetermined"}
FLAWS = ("weak", "tell", "unsurprising", "amateurish", "purple", "forced")


def dip(*depths):
    """A curve of 15 points from peak to trough, with depths in these proportions."""
    return -15 * (np.array(depths, float) - min(depths)) / np.ptp(depths)


PLANTED = {
    "decay": ("decay", dip(*range(8))),
    "rising": ("rising", -dip(*range(8))),
    **{f"cliff at {at}": ("cliff", dip(*[int(c >= at) for c in range(1, 9)])) for at in range(2, 8)},
    "final-collapse": ("final-collapse", dip(0, 0, 0, 0, 0, 0, 0, 1)),
    "sag, V": ("middle-sag", dip(0, 1, 2, 3, 3, 2, 1, 0)),
    "sag, narrow V": ("middle-sag", dip(0, 0, 1, 2, 2, 1, 0, 0)),
    "sag, V at 4": ("middle-sag", dip(0, 4, 8, 12, 9, 6, 3, 0)),
    "sag, bowl": ("middle-sag", dip(0, 3, 5, 6, 6, 5, 3, 0)),
    "sag, chapters 4-5": ("middle-sag", dip(0, 0, 0, 1, 1, 0, 0, 0)),
    "sag, chapters 3-5": ("middle-sag", dip(0, 0, 1, 1, 1, 0, 0, 0)),
    "sag, chapters 4-6": ("middle-sag", dip(0, 0, 0, 1, 1, 1, 0, 0)),
    "sag, chapters 3-6": ("middle-sag", dip(0, 0, 1, 1, 1, 1, 0, 0)),
    "oscillation, odd high": ("oscillation", dip(0, 1, 0, 1, 0, 1, 0, 1)),
    "oscillation, even high": ("oscillation", dip(1, 0, 1, 0, 1, 0, 1, 0)),
}


def simulate(rng, curve=LEVEL, premises=12, iterations=1, drift=0.0, ragged=False):
    """A story-by-chapter matrix about 55 + `curve`, and its groups.

    Iterations of a premise share half of each kind of variance; `iterations` may be a count for each premise.
    `drift` is the spread of premises' own slopes. With `ragged`, the better half of the stories end early.
    """
    owner = np.repeat(np.arange(premises), iterations)

    def noise(sd, width):
        return (rng.normal(0, sd, (premises, width))[owner] + rng.normal(0, sd, (len(owner), width))) / 2**0.5

    levels = noise(STORY_SD, 1)
    scores = 55 + curve + levels + noise(CHAPTER_SD, len(curve))
    scores += rng.normal(0, drift, (premises, 1))[owner] * (np.arange(len(curve)) - (len(curve) - 1) / 2)
    if ragged:
        scores[levels[:, 0] > np.median(levels), len(curve) // 2 :] = np.nan
    return scores, [f"premise {number}" for number in owner]


def by_premise(values):
    return {f"premise {number}": [float(value)] for number, value in enumerate(values)}


def covers(found, truth):
    return found[0] <= truth <= found[1]


def coverage(rng, trials):
    curve = dip(*range(8))
    for label, layout in {
        "6 premises": {"premises": 6},
        "12 premises": {"premises": 12},
        "6 premises, 3 iterations": {"premises": 6, "iterations": 3},
        "12 premises, 1-3 iterations": {"premises": 12, "iterations": [1, 2, 3] * 4},
    }.items():
        hits = []
        for _ in range(2 * trials):
            (scores, groups), (other, _) = simulate(rng, curve, **layout), simulate(rng, **layout)
            found, names = degradation(scores, groups), np.array(groups)
            pair = [{name: table[names == name].mean(axis=1) for name in groups} for table in (scores, other)]
            hits.append(
                {
                    "score": covers(mean_interval(scores.mean(axis=1), groups), 47.5),
                    "chapter": covers(column_intervals(scores[:, :1], groups)[0], 55),
                    "first-to-last": covers(found.first_to_last_ci, 15),
                    "slope": covers(found.slope_ci, -15 / 7),
                    "difference": covers(paired_difference(*pair).ci, -7.5),
                }
            )
        for name in hits[0]:
            yield f"{name} covered, {label}", np.mean([hit[name] for hit in hits]), 0.93, 0.97


def macro_average(rng, trials):
    strata = np.repeat([0, 1, 2], [4, 8, 24])
    members, groups = np.eye(3)[strata], [str(row) for row in range(len(strata))]

    def covered(values):
        def macro(weights):
            return float(np.mean((weights * values) @ members / (weights @ members)))

        return covers(interval(macro, groups, strata=[str(stratum) for stratum in strata]), 10)

    hits = [covered(rng.normal(10 * strata, CHAPTER_SD)) for _ in range(trials)]
    yield "macro average covered, categories of 4, 8 and 24", np.mean(hits), 0.93, 0.97


def false_shapes(rng, trials):
    layouts = {f"{count} premises": {"premises": count} for count in (2, 3, 6, 12, 48)}
    layouts |= {f"{count} premises, 3 iterations": {"premises": count, "iterations": 3} for count in (2, 6)}
    layouts |= {f"{count} chapters": {"curve": np.zeros(count)} for count in (2, 3, 20)}
    layouts["4 premises, 1-5 iterations"] = {"premises": 4, "iterations": [1, 1, 2, 5]}
    layouts["the better stories end early"] = {"ragged": True}
    layouts["premises drift 2 points a chapter"] = {"drift": 2.0}
    for label, layout in layouts.items():
        shapes = [degradation(*simulate(rng, **layout)).shape for _ in range(trials)]
        yield f"false shape, {label}", np.mean([shape not in UNNAMED for shape in shapes]), 0, 0.07


def planted_shapes(rng, trials):
    for label, (shape, curve) in PLANTED.items():
        found = [degradation(*simulate(rng, curve)) for _ in range(trials)]
        yield f"named, {label}", np.mean([each.shape == shape for each in found]), 0.85, 1
        if shape == "cliff":
            places = [each.cliff_chapter == curve.argmin() + 1 for each in found if each.shape == shape]
            yield f"right chapter when named, {label}", np.mean(places), 0.85, 1


def flatness(rng, trials):
    def share_flat(curve, premises):
        return np.mean([degradation(*simulate(rng, curve, premises)).shape == "flat" for _ in range(trials)])

    for premises in (12, 24, 48):
        yield f"flat model called flat, {premises} premises", share_flat(LEVEL, premises), 0, 1
    for label, curve in {
        "hidden": np.array([0, 0, 5, 0, 0, -5, 0, 0]),
        "decay": np.linspace(0, -10, 8),
    }.items():
        for premises in (3, 12, 48):
            yield (
                f"10-point {label} change called flat, {premises} premises",
                share_flat(curve, premises),
                0,
                0.07,
            )
    found = [degradation(*simulate(rng)) for _ in range(trials)]
    ratio = sum(each.best_to_worst_noise for each in found) / sum(each.best_to_worst for each in found)
    yield "noise figure over a flat model's best-to-worst", ratio, 0.95, 1.05


def criteria(rng, trials):
    for premises in (2, 3, 12):
        groups, wrong = [str(number) for number in range(premises)], []
        for _ in range(trials):
            marks = {str(name): 5 * rng.normal(12, 1.5, (premises, 2)).round() for name in range(14)}
            wrong.append(any(change.significant for change in criteria_changes(marks, groups)))
        yield f"any of 14 level criteria said to move, {premises} premises", np.mean(wrong), 0, 0.07


def comparisons(rng, trials):
    def compare(premises):
        return paired_difference(*(by_premise(rng.normal(mean, 6.3, premises)) for mean in (53, 50)))

    asked = [found.more_premises for _ in range(trials) if not (found := compare(12)).significant]
    settled = [compare(12 + more).significant for more in asked if more is not None]
    yield "3-point difference settled by the premises asked for", np.mean(settled), 0.7, 1


def ranks(rng, trials):
    for count, step in ((2, 0), (16, 0), (16, 0.1), (16, 3), (160, 0.3)):
        held, places = [], np.arange(1, count + 1)
        for _ in range(max(20, 2 * trials // count)):
            scores = rng.normal(-step * places[:, None], 6.3, (count, 12)) + rng.normal(0, 3, 12)
            best, worst = np.array(rank_ranges([by_premise(row) for row in scores])).T
            held.append((best <= places) & (places <= worst))
        yield f"rank covered, {count} runs {step} points apart", np.mean(held), 0.95, 1


def gappy_field(rng, premises, lost=0, losing="any", iterations=1, premise_sd=2.0):
    """Runs a point apart, best first, each with its count of `premises`; and their true means.

    Every other run loses `lost` stories: `any`, those to the `hard` premises, its `weak` ones more often, or
    its `worst`. Every third run is twice as noisy. Iterations share half of a story's own variance.
    """
    truth, ease = 60.0 - np.arange(len(premises)), rng.normal(0, premise_sd, max(premises))
    runs = []
    for place, count in enumerate(premises):
        owner = np.repeat(np.arange(count), rng.integers(1, iterations + 1, count))
        sd = 4.0 * (1 + (place % 3 == 0))
        own = sd * (rng.normal(size=count)[owner] + rng.normal(size=len(owner))) / 2**0.5
        scores = truth[place] + ease[owner] + own
        # With Gumbel noise, a story's odds of being the next lost double with each deviation downwards.
        weak = np.log(2) * -scores / scores.std() + rng.gumbel(size=len(owner))
        risk = {"any": rng.random(len(owner)), "hard": -ease[owner], "weak": weak, "worst": -scores}[losing]
        run = {}
        for story in np.argsort(-risk)[lost * (place % 2) :]:
            run.setdefault(f"premise {owner[story]}", []).append(float(scores[story]))
        runs.append(run)
    return runs, truth


def plain_means(runs, premises=None):
    return np.array([np.mean([v for name in premises or run for v in run[name]]) for run in runs])


def leaderboard(rng, trials):
    """The runs that are counted are every other one: those that lose stories, or have the odd count."""
    twelve = [12] * 8
    for label, layout in {
        "none lost": {"premises": twelve},
        "1 of 12 lost at random": {"premises": twelve, "lost": 1},
        "3 of 12 lost at random": {"premises": twelve, "lost": 3},
        "3 lost at random, 3 runs": {"premises": twelve[:3], "lost": 3},
        "3 lost at random, 1-3 iterations": {"premises": twelve, "lost": 3, "iterations": 3},
        "the 3 hardest premises lost": {"premises": twelve, "lost": 3, "losing": "hard", "premise_sd": 6},
        "12 premises among runs of 60": {"premises": [60, 12, 60, 12, 60]},
        "60 premises among runs of 12": {"premises": [12, 60, 12, 60, 12]},
        "1 lost, weak stories more often": {"premises": twelve, "lost": 1, "losing": "weak"},
        "3 lost, weak stories more often": {"premises": twelve, "lost": 3, "losing": "weak"},
        "the worst story lost": {"premises": twelve, "lost": 1, "losing": "worst"},
        "the 3 worst stories lost": {"premises": twelve, "lost": 3, "losing": "worst"},
    }.items():
        covered, held, bias, errors = [], [], [], []
        usual = usual_premises([by_premise(range(count)) for count in layout["premises"]])
        for _ in range(trials):
            runs, truth = gappy_field(rng, **layout)
            fits, places = fitted_scores(runs, usual), np.arange(1, len(runs) + 1)
            scores = np.array([fit.score for fit in fits])
            found, (best, worst) = 1 + (-scores).argsort().argsort(), np.array(rank_ranges(runs)).T
            held.append(((np.minimum(best, found) <= places) & (places <= np.maximum(worst, found)))[1::2])
            covered.append([covers(fit.ci, true) for fit, true in zip(fits, truth, strict=True)][1::2])
            bias.append((scores - truth)[1::2])
            common = set.intersection(*map(set, runs))
            if common:
                ways = scores, plain_means(runs), plain_means(runs, sorted(common))
                errors.append([2 * np.var(way - truth, ddof=1) for way in ways])
        # No fit can see a story that is missing because it was weak, so those rates have no target.
        fair = layout.get("losing") not in ("weak", "worst")
        gaps = "{:.2f} fitted, {:.2f} own means, {:.2f} common premises".format(
            *np.mean(errors, axis=0) ** 0.5
        )
        about = f"{label} (bias {np.mean(bias):+.1f}; error of a gap {gaps})"
        yield f"fitted score covered, {about}", np.mean(covered), *((0.93, 0.98) if fair else (0, 1))
        yield f"fitted rank covered, {label}", np.mean(held), 0.95 * fair, 1


def baselines(rng, trials):
    alone, corrected = [], []
    for _ in range(trials):
        # The p of `paired_difference`, for all the runs at once.
        scores = rng.normal(50, 6.3, (16, 12))
        means, resampled = scores.mean(axis=1), resampled_means(scores, np.ones_like(scores))
        p = p_values(means[1:] - means[0], np.linalg.norm(resampled[1:] - resampled[0], axis=1), 11)
        alone.append(p.min() < ALPHA)
        corrected.append(holm_p_values(p).min() < ALPHA)
    yield "any of 15 equal runs differs from the baseline, uncorrected", np.mean(alone), 0, 1
    yield "any of 15 equal runs differs from the baseline", np.mean(corrected), 0, 0.065


def published_runs(folder):
    """Each run's fully judged stories, scored as the reference weighs them."""
    for path in sorted(folder.glob("*.json.gz")):
        for run in json.loads(gzip.decompress(path.read_bytes())).values():
            rows, groups = [], []
            for tasks in run["longform_tasks"].values():
                for premise, task in tasks.items():
                    verdicts = [task.get("chapter_judge_scores", {}).get(str(c), {}) for c in range(1, 9)]
                    if all(len(verdict) >= 14 for verdict in verdicts):
                        rows.append([_verdict_score(verdict) for verdict in verdicts])
                        groups.append(premise)
            yield run["test_model"], np.array(rows), groups


def _verdict_score(verdict):
    marks = np.array(
        [20 - mark if name.lower().startswith(FLAWS) else mark for name, mark in verdict.items()]
    )
    forced = np.array([name.startswith("Forced") for name in verdict])
    return 5 * np.average(np.where(forced, 20 * (marks / 20) ** 1.7, marks), weights=1 + 4 * forced)


def shuffled(rng, trials, folder):
    runs = list(published_runs(folder))
    for premises in (2, 3, 6, 12):
        rates = []
        for _, scores, groups in runs:
            wrong = []
            for _ in range(trials // 4):
                rows = rng.permutation(len(scores))[:premises]
                found = degradation(rng.permuted(scores[rows], axis=1), [groups[row] for row in rows])
                wrong.append(found.shape not in UNNAMED)
            rates.append(np.mean(wrong))
        yield f"false shape, real scores shuffled, {premises} premises", np.mean(rates), 0, 0.07


def speed(rng, trials):
    """CPU time as a share of what linear growth from 12 premises would take."""

    def analyse(premises):
        scores, groups = simulate(rng, premises=premises)
        start = time.process_time()
        mean_interval(scores.mean(axis=1), groups)
        column_intervals(scores, groups)
        degradation(scores, groups)
        criteria_changes({str(name): scores for name in range(14)}, groups)
        return time.process_time() - start

    small, large = (min(analyse(premises) for _ in range(5)) for premises in (12, 1200))
    label = f"time at 1,200 premises ({large * 1e3:.0f} ms) over 100 times that at 12 ({small * 1e3:.1f} ms)"
    yield label, large / small / 100, 0, 1


def main():
    checks = (coverage, macro_average, false_shapes, planted_shapes, flatness, criteria, comparisons, ranks)
    sections = {section.__name__: section for section in (*checks, leaderboard, baselines, shuffled, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--eqbench", type=Path, default=Path(__file__).parents[2] / "shared/data/eqbench")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"no section named {', '.join(sorted(unknown))}; choose from {', '.join(sections)}")
    missed = False
    for name in options.sections or sections:
        extra = [options.eqbench] if name == "shuffled" else []
        if extra and not any(options.eqbench.glob("*.json.gz")):
            print(f"skipped  real scores shuffled: no runs in {options.eqbench}")
            continue
        for label, value, low, high in sections[name](np.random.default_rng(1), options.trials, *extra):
            met = low <= value <= high
            missed |= not met
            target = "" if (low, high) == (0, 1) and name != "speed" else f"  (target {low:.0%}-{high:.0%})"
            print(f"{'ok    ' if met else 'MISSED'} {value:6.1%}  {label}{target}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
