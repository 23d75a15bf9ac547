"""Judged runs with chosen scores, made in memory."""

from pathlib import Path

import numpy as np

from longform.judging.method import Verdict
from longform.messages import ModelId
from longform.store.folder import RunFolder
from longform.store.records import Judging, Run
from longform.stories.judged import JudgedRun, JudgedStory
from longform.story import Chapter, Premise, Story

PIPELINE = {"name": "longform", "chapter_words": 1000}


def made_up(
    name,
    level=60.0,
    premises=range(12),
    *,
    unscored=(),
    chapters=3,
    slope=0.0,
    noise=1.0,
    judge="openai:judge",
    rubric="longform",
    pipeline=PIPELINE,
    guides=None,
    criteria=lambda premise, score: {"Prose": score, "Plot": 50.0 + premise},
    details=None,
):
    """Premise n adds n points, so a comparison that is not paired goes visibly wrong."""
    dice = np.random.default_rng(list(name.encode()))
    stories = []
    for number in premises:
        # Ids differ between runs, since premises must be matched by their text.
        premise = Premise(id=f"{name}{number}", text=f"Premise {number}")
        texts = [Chapter(place, f"Words of {name}. " * 7) for place in range(1, chapters + 1)]
        one = JudgedStory(Story(premise, 1, chapters, chapters=texts))
        if number not in unscored:
            for place in range(chapters):
                score = level + number + slope * place + dice.normal(0, noise)
                marks = criteria(number, score)
                one.verdicts[place + 1] = Verdict(score, marks, marks, "")
            one.score = float(np.mean([verdict.score for verdict in one.verdicts.values()]))
        stories.append(one)
    provider, model = judge.split(":")
    judging = Judging(
        name=f"{model}_{rubric}",
        judge=ModelId(provider=provider, name=model),
        rubric={"name": rubric, "wording": rubric},
        guides={f"{name}{number}": guides(number) for number in premises} if guides else {},
    )
    run = Run(
        created="2026-01-01",
        writer=ModelId(provider="openai", name=name),
        pipeline=pipeline,
        premises=tuple(one.story.premise for one in stories),
        details=details or {},
    )
    return JudgedRun(RunFolder(Path("absent", name)), run, judging, stories)
