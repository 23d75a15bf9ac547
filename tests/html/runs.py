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
from tests.support.server import prose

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


def stories_in(page):
    return [
        json.loads(text) for text in re.findall(r'<script type="application/json"[^>]*>(.*?)</script>', page)
    ]


def words_in(page):
    """The page's text, without its markup, styles and scripts."""
    bare = re.sub(r"<(script|style)\b.*?</\1>|<[^>]*>", " ", page, flags=re.DOTALL)
    return " ".join(unescape(bare).split())
