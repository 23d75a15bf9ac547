"""Pipelines in Python for the tests, and a short way to run one."""

import textwrap
from pathlib import Path

import longform

TINY = {"judge_model": "judge", "limit": 1, "chapters": 2, "chapter_words": 40}

APP = """
import asyncio

STYLE = "plainly"


def chapter_prompt(story, n, plan):
    return f"{plan}\\nWrite chapter {n} {STYLE}, in {story.chapter_words} words."


async def write(story):
    plan = await story.ask("plan", f"Outline {story.chapters} chapters of: {story.premise}")
    story.set_plan(plan)
    for n in range(1, story.chapters + 1):
        prompt = chapter_prompt(story, n, plan)
        drafts = await asyncio.gather(*(story.ask(f"draft-{n}-{k}", prompt) for k in "ab"))
        story.add_chapter(await story.ask(f"edit-{n}", f"Write 40 words from:\\n{drafts}", role="editor"))
"""
CALLS = 7
"""Those that `APP` makes for a story of two chapters."""


def save(source=APP, name="app.py"):
    Path(name).write_text(textwrap.dedent(source), encoding="utf-8")
    return f"{name}:write"


def run(pipeline, model="writer", **options):
    return longform.run(model, pipeline=pipeline, **TINY | options)


def text(story, n):
    return f"Chapter {n} of story {story.id} tells how the ferryman lost his ledger."
