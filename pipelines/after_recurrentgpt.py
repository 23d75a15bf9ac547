"""After RecurrentGPT (aiwaves-cn/RecurrentGPT): no outline, only a memory and a plan for the next step.

A writer drafts, an editor doubles the draft, a planner rewrites the summary and offers three plans, a chooser
picks one and the editor revises it. Prompts do not grow with the story. No code or prompt is the source's.

Departures: a passage is a chapter. The summary and plans have a call of their own, made from the edited text.
Earlier passages are found by their words, not by embedding. Every call is told how much story is left, and
the last chapter ends it. Every role has the run's temperature, and an unreadable reply is not tried for ever.
"""

import random
import tomllib
from pathlib import Path

from pydantic import BaseModel, Field

from longform import OpenStory

PROMPTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

NEWCOMER_CHANCE = 0.1


class Memory(BaseModel):
    summary: str
    plans: list[str] = Field(min_length=3, max_length=3)


class Choice(BaseModel):
    reason: str
    plan: int = Field(ge=1, le=3)


async def write(story: OpenStory) -> None:
    task = PROMPTS["task"].format(premise=story.premise, chapters=story.chapters, words=story.chapter_words)
    prompt = PROMPTS["opening"].format(task=task, place=place(story, 1))
    plan = await story.ask("opening", prompt, role="planner", words=200)
    summary = previous = PROMPTS["nothing"]
    passages: list[str] = []
    half = max(1, story.chapter_words // 2)

    for n in range(1, story.chapters + 1):
        view = PROMPTS["view"].format(
            task=task,
            summary=summary,
            recalled="\n\n".join(story.relevant(plan, passages, 2)) or PROMPTS["nothing"],
            previous=previous,
            plan=plan,
            place=place(story, n),
        )
        draft = await story.ask(f"draft-{n}", PROMPTS["draft"].format(view=view, words=half), words=half)
        prompt = PROMPTS["extend"].format(view=view, draft=draft, words=story.chapter_words)
        chapter = await story.ask(f"extend-{n}", prompt, role="editor")
        story.add_chapter(chapter)
        if n > 1:
            passages.append(previous)
        previous = chapter
        if n < story.chapters:
            summary, plan = await next_step(story, n + 1, task, summary, chapter)


async def next_step(story: OpenStory, n: int, task: str, summary: str, previous: str) -> tuple[str, str]:
    """The new summary, and the plan of chapter `n`."""
    view = PROMPTS["looking_ahead"].format(
        task=task, summary=summary, previous=previous, place=place(story, n)
    )
    # Seeded, so that a resumed story asks what it asked before.
    newcomer = n < story.chapters and random.Random(f"{story.id}-{n}").random() < NEWCOMER_CHANCE
    prompt = PROMPTS["memory"].format(view=view, newcomer=PROMPTS["newcomer"] if newcomer else "")
    unchanged = Memory.model_construct(summary=summary, plans=[])
    memory = await story.ask_for(
        f"memory-{n}", prompt, Memory, role="planner", words=500, tries=2, default=unchanged
    )
    plan = PROMPTS["no_plan"]
    if memory.plans:
        plans = "\n".join(f"{number}. {one}" for number, one in enumerate(memory.plans, 1))
        prompt, first = PROMPTS["choose"].format(view=view, plans=plans), Choice(reason="", plan=1)
        choice = await story.ask_for(
            f"choose-{n}", prompt, Choice, role="chooser", words=50, tries=2, default=first
        )
        plan = memory.plans[choice.plan - 1]
    prompt = PROMPTS["revise"].format(view=view, plan=plan)
    return memory.summary, await story.ask(f"revise-{n}", prompt, role="editor", words=120)


def place(story: OpenStory, n: int) -> str:
    return str(PROMPTS["place"]["last" if n == story.chapters else "middle"].format(n=n, of=story.chapters))
