"""Runs to report on."""

import asyncio
import json
import re
from html import unescape
from pathlib import Path

from longform.messages import ModelId
from longform.store.folder import RunFolder
from longform.store.records import GivenChapter, GivenText, Run
from longform.story import Premise
from tests.support.server import is_judging, prose, verdict

HOSTILE = '</script><img src=x onerror="window.hit=1"><!--<script> {{ 7*7 }} &amp; \ud83d'
REFRAIN = prose(60, seed=99).replace("\n\n", " ")
OPENING = (
    "# The *Wet* Ledger\r\n\r\n"
    "😀😀 𠮷 She was *very **sure** indeed*, and the lamp flickered.\r\n\r\n"
    "* * *\r\n\r\n"
    f"2*3*4, snake_case_name, a lone * and \\*this\\* stay, as do [a link](x.html) and {HOSTILE}.\r\n\r\n"
    f"{REFRAIN}\n\n{'x' * 400}"
)


def given(name, stories, model=None, runs_dir="runs"):
    """A run of stories written elsewhere, from each one's title and chapters."""
    premises = [Premise(id=str(n), text=f"Write {title}", title=title) for n, title in enumerate(stories, 1)]
    writer = ModelId(provider="imported", name=model or name)
    folder = RunFolder(Path(runs_dir, name))

    async def save():
        async with folder.lock():
            folder.save_run(Run(created="2025-01-01", writer=writer, pipeline=None, premises=tuple(premises)))
            for premise, texts in zip(premises, stories.values(), strict=True):
                chapters = tuple(GivenChapter(text=t, title=f"Part {n}") for n, t in enumerate(texts, 1))
                folder.save_given_text(
                    GivenText(
                        story=f"{premise.id}.1", chapters=chapters, expected_chapters=len(texts), plan=HOSTILE
                    )
                )

    asyncio.run(save())
    return folder


def awkward(name="odd"):
    """Markup, hostile text and a loop; a novel of twenty chapters; and a story in Chinese."""
    return given(
        name,
        {
            HOSTILE: [OPENING, f"{prose(900, 1)}\n\n😀 {REFRAIN}\n\n{prose(300, 2)}"],
            "Novel": [prose(80, seed) for seed in range(10, 30)],
            "渡口": ["第一章 渡口\n" + "她把**旧账本**放在桌上，望着河水。\n" * 20, "船夫没有回答。" * 40],
        },
        model=HOSTILE,
    )


def report(lf, *runs):
    lf("report", *runs, "--output", "report.html")
    return Path("report.html").read_text(encoding="utf-8")


def habitual(name, model=None, seed=0, words=700):
    """Two stories of three chapters with a pet word, and a pet phrase whose first wording is its rarest."""
    habit = "The kettle shimmered, and her voice barely above a whisper. "

    def chapter(n):
        rare = "Her voice was barely a whisper. " * (n % 3 == 0)
        return f"😀 {rare}{prose(words, seed + n)}\n\n{habit * 2}Number {n} is {name}’s."

    return given(name, {"One": [*map(chapter, range(3))], "Two": [*map(chapter, range(3, 6))]}, model)


def marking(request):
    """A judge who thinks least of the chapter that ends "Number 4", and more of the run named `good`."""
    last = request.prompt.rpartition("Number ")[2]
    poor = last.startswith("4") + ("good" not in last[:20]) + last.startswith("2") / 2
    marks = dict.fromkeys(("Compelling Plot", "Narrative Coherence"), 18 - round(6 * poor))
    return verdict(request, lambda name: marks.get(name, 10)) if is_judging(request) else None


def stories_in(page):
    return [
        json.loads(text) for text in re.findall(r'<script type="application/json"[^>]*>(.*?)</script>', page)
    ]


def words_in(page):
    """The page's text, without its markup, styles and scripts."""
    bare = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(unescape(bare).split())
