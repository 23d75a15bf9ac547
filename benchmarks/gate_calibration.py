"""How often `longform gate` passes a run whose true loss is the margin, and how often an equal one.

    python benchmarks/gate_calibration.py [TRIALS]

The margin is 3 points. The noise is normal, with a standard deviation of 4.9 for a story, as in the published
EQ-Bench Longform runs.
"""

import math
import sys
from pathlib import Path

import numpy as np

from longform.gate.baseline import against_margin
from longform.judging.method import Verdict
from longform.messages import ModelId
from longform.stats.bootstrap import ALPHA
from longform.stats.difference import paired_difference
from longform.store.folder import RunFolder
from longform.store.records import Judging, Run
from longform.stories.judged import JudgedRun, JudgedStory
from longform.story import Failure, Premise, Story

MARGIN = 3.0
LEVEL = 70.0
PREMISE_SD, STORY_SD = 1.9, 4.9
"""As in the published EQ-Bench runs. A story's is its own 3.8 with its eight chapters' 8.9."""
TARGET = 0.025
JUDGING = Judging(name="judge", judge=ModelId(provider="openai", name="judge"), rubric={"name": "made-up"})
CASES = {
    "A loss of the margin, 4 premises": (4, MARGIN, 0),
    "A loss of the margin, 12 premises": (12, MARGIN, 0),
    "A loss of the margin, 60 premises": (60, MARGIN, 0),
    "The same, 12 premises, and the writer fails its 2 worst stories": (12, MARGIN, 2),
    "No loss, 12 premises": (12, 0.0, 0),
    "No loss, 60 premises": (60, 0.0, 0),
}


def judged(name: str, scores: list[float], failures: int = 0) -> JudgedRun:
    stories, failed = [], sorted(scores)[:failures]
    for number, score in enumerate(scores):
        story = Story(Premise(id=str(number), text=f"Premise {number}"), 1, 1)
        if score in failed:
            story.failure = Failure("empty", "No reply.")
            stories.append(JudgedStory(story))
        else:
            stories.append(JudgedStory(story, {1: Verdict(score, {}, {}, "")}, score=score))
    premises = tuple(one.story.premise for one in stories)
    run = Run(created="", writer=ModelId(provider="openai", name=name), pipeline=None, premises=premises)
    return JudgedRun(RunFolder(Path("absent", name)), run, JUDGING, stories)


def pass_rate(premises: int, loss: float, failures: int, trials: int) -> float:
    rng, passes = np.random.default_rng(0), 0
    for _ in range(trials):
        shared = LEVEL + rng.normal(0, PREMISE_SD, premises)
        ours, theirs = (shared + rng.normal(-drop, STORY_SD, premises) for drop in (loss, 0))
        runs = judged("new", ours.tolist(), failures), judged("old", theirs.tolist())
        # The test that `compare` makes of the scores, without its slower measures.
        a, b = ({one.story.id: [one.score or 0.0] for one in run.scored} for run in runs)
        passes += against_margin(runs, paired_difference(a, b), ALPHA, MARGIN).status == "pass"
    return passes / trials


def main() -> int:
    trials, missed = int(sys.argv[1]) if sys.argv[1:] else 2000, False
    for name, (premises, loss, failures) in CASES.items():
        rate = pass_rate(premises, loss, failures, trials if loss and not failures else trials // 4)
        missed |= bool(loss) and rate > TARGET + 2 * math.sqrt(TARGET * (1 - TARGET) / trials)
        print(f"{name}: {rate:.1%} pass", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
