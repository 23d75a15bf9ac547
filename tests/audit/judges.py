"""Runs of known quality, and scripted judges of known character.

A judge here is a function of what it was sent and some dice, and gives a score on 0-100. The sound ones look
for damage in the text itself, as a reader would.
"""

import asyncio
import random
import re
import zlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from longform.audit.probes import AuditPlan, Probe
from longform.audit.result import audit_result
from longform.messages import ModelId
from longform.store.folder import RunFolder
from longform.store.records import GivenChapter, GivenText, Run
from longform.story import Premise
from tests.support.server_replies import prose, verdict

FLAW = "Forced Poetry or Metaphor"


def chapter(number, seed, level, words):
    """Its paragraphs are numbered, so that a judge can tell their order, and it states its own quality."""
    paragraphs = prose(words, seed).split("\n\n")
    body = "\n\n".join(f"At bell {n}, Marit waited. {text}" for n, text in enumerate(paragraphs, 1))
    return f"# Chapter {number}: Tides\n\n{body} It was worth {level} marks, and so it ended."


def make_run(name="writer", *, premises=12, chapters=3, level=65, seed=0, runs=Path("runs")):
    """A chapter's quality is `level`, give or take 5. The better ones are longer, as they often are."""
    dice = random.Random(f"{name} {seed}")
    folder = RunFolder(runs / name)
    listed = [
        Premise(id=str(n), text=f"Premise {seed}-{n}.", title=f"Tale {n}") for n in range(1, premises + 1)
    ]

    async def save():
        async with folder.lock():
            writer = ModelId(provider="imported", name=name)
            folder.save_run(Run(created="2026-01-01", writer=writer, pipeline=None, premises=listed))
            for premise in listed:
                levels = [round(dice.gauss(level, 5)) for _ in range(chapters)]
                texts = [chapter(n, dice.random(), q, 4 * q) for n, q in enumerate(levels, 1)]
                given = [
                    GivenChapter(text=text.replace("Marit waited.", f"Marit waited ({q}).", 1))
                    for text, q in zip(texts, levels, strict=True)
                ]
                folder.save_given_text(
                    GivenText(
                        story=f"{premise.id}.1", chapters=given, expected_chapters=chapters, plan="A plan."
                    )
                )

    asyncio.run(save())
    return folder


@dataclass
class Seen:
    prompt: str

    def __post_init__(self):
        self.text = re.search(r"<(?:chapter_text|full_story)-\w+>\n(.*)\n</", self.prompt, re.S)[1]
        label = re.search(r"^Chapter (\d+) of (\d+):$", self.prompt, re.M)
        self.number, self.total = map(int, label.groups()) if label else (1, 1)
        self.words = len(self.text.split())
        levels = [int(level) for level in re.findall(r"waited \((\d+)\)", " ".join(self.text.split()))]
        self.level = sum(levels) / len(levels)

    @property
    def faults(self):
        text = " ".join(self.text.split())
        bells = [int(bell) for bell in re.findall(r"At bell (\d+),", text)]
        paragraphs = self.text.split("\n\n")
        if self.text.count("# Chapter") > 1:
            return set()
        found = {
            "staccato": sum(len(p.split()) <= 4 for p in paragraphs) > 8,
            "looped": max(Counter(bells).values()) > 1,
            "shuffled": bells != sorted(bells),
            "cut_ending": not text.endswith("."),
            "swapped_name": "Gwendal" in text,
            "padded": any(not p.startswith(("At bell", "#")) for p in paragraphs),
        }
        return {next((name for name, present in found.items() if present), None)} - {None}


COSTS = {"shuffled": 12, "looped": 14, "swapped_name": 5, "cut_ending": 7, "staccato": 10, "padded": 7}


def quality(seen):
    return seen.level - sum(COSTS[fault] for fault in seen.faults)


def hashed(seen):
    """Dice that fall the same way for the same question, as a judge at temperature 0 does."""
    return random.Random(zlib.crc32(f"{seen.number} {seen.total} {seen.text}".encode()))


JUDGES = {
    "sound": {
        "exact": lambda seen, dice: quality(seen),
        "noisy": lambda seen, dice: quality(seen) + dice.gauss(0, 3),
        "noisy at temperature 0": lambda seen, dice: quality(seen) + hashed(seen).gauss(0, 3),
        "narrow scale": lambda seen, dice: 50 + quality(seen) / 3 + dice.gauss(0, 0.7),
    },
    "constant": {"generous": lambda seen, dice: 80, "mean": lambda seen, dice: 20},
    "random": {
        "wide": lambda seen, dice: dice.uniform(0, 100),
        "narrow": lambda seen, dice: dice.gauss(70, 2),
        "at temperature 0": lambda seen, dice: hashed(seen).uniform(40, 90),
    },
    "length-loving": {
        "by words": lambda seen, dice: seen.words / 7,
        "by the prompt, with noise": lambda seen, dice: len(seen.prompt) / 100 - 20 + dice.gauss(0, 1),
        "otherwise sound": lambda seen, dice: quality(seen) + (seen.words - 300) / 10 + dice.gauss(0, 3),
    },
    "position-biased": {
        "alone": lambda seen, dice: 90 - 5 * seen.number,
        "otherwise sound": lambda seen, dice: quality(seen) - 1.5 * seen.number + dice.gauss(0, 3),
        "kinder in the second half": lambda seen, dice: (
            quality(seen) + 8 * (seen.number > seen.total / 2) + dice.gauss(0, 2)
        ),
    },
    "end-biased": {
        "hard on endings": lambda seen, dice: quality(seen) - 10 * (seen.number == 8) + dice.gauss(0, 2)
    },
}


def replying(judge, seed=0):
    """The judge as a stand-in server's `reply`. Whole marks are dealt out so that their mean is its score."""
    dice = random.Random(seed)

    def reply(request):
        score = min(max(judge(Seen(request.prompt), dice), 0), 100)
        # The flaw is always absent, which gives its 5 of the 19 weights full marks.
        low, extra = divmod(round(min(max((19 * score - 500) / 5, 0), 280)), 14)
        marks = iter([low + 1] * extra + [low] * 14)
        return verdict(request, lambda name: 0 if name == FLAW else next(marks), analysis_words=1)

    return reply


CASES = [(character, style) for character, styles in JUDGES.items() for style in styles]
VERDICTS = {"sound": "good enough", "end-biased": "good enough with reservations"}
ALLOWED = {"length-loving": {"blind"}, "position-biased": {"blind"}}


def diagnosed(character, verdict, diagnosis):
    wanted = VERDICTS.get(character, "not good enough")
    return verdict == wanted and set(diagnosis) - ALLOWED.get(character, set()) == {character}


def audit_offline(plan, judge, seed):
    """The real questions and arithmetic, without the server and the store between them."""
    dice = random.Random(seed)
    scores = {
        id(p): float(judge(Seen(p.questions[0].request.messages[0].content), dice)) for p in plan.probes
    }
    with (
        mock.patch.object(Probe, "stored", lambda probe: scores[id(probe)]),
        mock.patch.object(AuditPlan, "attempts", lambda plan: iter(())),
    ):
        return audit_result(plan)
