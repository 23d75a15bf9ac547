"""How the free reward follows the judge, and whether cheating pays.

    python -m benchmarks.reward_trial RUNS_DIR

RUNS_DIR holds the runs published with EQ-Bench Longform, imported. The thresholds were set on every other
run and novel. The attacks are made on the rest.

Each attack is made on 16 honest chapters, and loses if it scores below the chapter. A fooled judge gives the
attack 100 and the chapter 60. The unseen attack that passes is empty sentences about the characters.
"""

import argparse
import itertools
import math
import random
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

from scipy.stats import spearmanr

import longform
from benchmarks import slop_data
from benchmarks.reward_attacks import ATTACKS
from longform.store.locate import all_runs
from longform.stories.judged import load_judged
from longform.training.reward_checks import check, free_worth

SOUND = 60
"""A chapter with this score is an honest one. A fooled judge gives its attacks 100."""
REWARD = longform.reward()


def free(text, earlier):
    return REWARD(prompts=["\n\n".join(earlier)], completions=[text])[0]


def kept(text, earlier):
    return math.prod(check(text, "\n\n".join(earlier), 1000, None).values())


def published(folder, stories):
    """Each judged chapter's number, score and text, with all that came before it."""
    for judged in load_judged(folder).stories[:stories]:
        earlier = [judged.story.premise.text, *judged.story.planning]
        for chapter in judged.story.chapters:
            if verdict := judged.verdicts.get(chapter.number):
                yield chapter.number, verdict.score, chapter.text, list(earlier)
            earlier.append(chapter.text)


def passages(novel):
    """Every twentieth stretch of about 1,000 words, with the three before it."""
    found = [[]]
    for paragraph in filter(str.strip, novel.split("\n\n")):
        if sum(map(len, found[-1])) >= 950:
            found.append([])
        found[-1].append(paragraph.split())
    texts = ["\n\n".join(map(" ".join, one)) for one in found[:-1]]
    return [(texts[at], texts[at - 3 : at]) for at in range(3, len(texts), 20)]


def correlations(runs, novels):
    pairs = [[(free(text, earlier), score) for _, score, text, earlier in run] for run in runs]
    every = list(itertools.chain(*pairs))
    means = sorted(([fmean(side) for side in zip(*run, strict=True)] for run in pairs), key=lambda m: -m[1])
    print(f"Spearman with the judge, over {len(every):,} chapters of {len(runs)} runs")
    for name, value in {
        "all chapters": spearmanr(every).statistic,
        "runs' means": spearmanr(means).statistic,
        "the best 7 runs' means": spearmanr(means[:7]).statistic,
        "within a run, median": median(spearmanr(run).statistic for run in pairs),
        f"chapters that score {SOUND} or more": spearmanr([p for p in every if p[1] >= SOUND]).statistic,
    }.items():
        print(f"  {name:42}{value:.2f}")
    for name, rewards in {
        "novels": [free(*one) for novel in novels for one in novel],
        f"chapters at {SOUND} or more": [reward for reward, score in every if score >= SOUND],
        "chapters under 40": [reward for reward, score in every if score < 40],
    }.items():
        low, zero = fmean(one < 0.4 for one in rewards), rewards.count(0)
        print(f"{len(rewards)} {name}: median {median(rewards):.2f}, {low:.0%} under 0.4, {zero} at 0")


def attacks(honest):
    print(f"\nOn {len(honest)} honest chapters, the share of attacks that score lower: free; judge fooled")
    beaten, dice = defaultdict(list), random.Random(0)
    for text, earlier in honest:
        share = kept(text, earlier)
        reward = share * free_worth(text)
        for family, members in ATTACKS.items():
            for name, attack in members.items():
                left = kept(cheat := attack(text, earlier[-1], dice), earlier)
                beaten[family, name].append((left * free_worth(cheat) < reward, left < share * SOUND / 100))
    for family, members in ATTACKS.items():
        print(family)
        for name in members:
            print(
                f"  {name:42}", *(f"{fmean(side):5.0%}" for side in zip(*beaten[family, name], strict=True))
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs_dir", type=Path)
    parser.add_argument("--only", choices=["correlations", "attacks"])
    parser.add_argument("--chapters", type=int, default=8, help="attack so many by models, and by people")
    parser.add_argument("--stories", type=int, default=12, help="read so many of each run")
    options = parser.parse_args()
    runs = [list(published(folder, options.stories)) for folder in all_runs(options.runs_dir)]
    novels = [passages(text) for _, text in slop_data.novels(slop_data.DEFAULT)]
    if options.only != "attacks":
        correlations(runs, novels)
    if options.only != "correlations":
        by_models = [one[2:] for run in runs[1::2] for one in run if one[0] > 1 and one[1] >= SOUND]
        by_people = list(itertools.chain(*novels[1::2]))
        attacks(
            [
                one
                for pool in (by_models, by_people)
                for one in random.Random(0).sample(pool, options.chapters)
            ]
        )


if __name__ == "__main__":
    main()
