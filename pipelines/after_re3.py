"""After Re3 (yangkevin2/emnlp22-re3-story-generation): plan, draft, rerank and edit.

Departures: a passage is a chapter, and the outline grows past three points for a long story. There are three
candidates, not ten, and a critic's marks stand in for the trained rerankers. First person is not penalised.
One call checks a chapter against the table of attributes, and one rewrite mends all that it finds. The last
chapter is the ending, with no passages added for it.
"""

import functools
import math
import tomllib
from pathlib import Path

from pydantic import BaseModel, Field

from longform import OpenStory

PROMPTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

CANDIDATES = 3
CHAPTERS_A_POINT = 4


class Character(BaseModel):
    name: str
    description: str


class Marks(BaseModel):
    reason: str
    fits_the_point: int = Field(ge=1, le=10)
    follows_the_text: int = Field(ge=1, le=10)


class Attribute(BaseModel):
    character: str
    attribute: str
    value: str


class Check(BaseModel):
    contradictions: str
    consistent: bool
    attributes: list[Attribute]


async def write(story: OpenStory) -> None:
    setting, cast, points = await plan(story)
    point_of = [n * len(points) // story.chapters for n in range(story.chapters)]
    table: dict[str, str] = {}
    summary = previous = ""
    for n, point in enumerate(point_of, 1):
        aim = PROMPTS["aim"].format(
            point=points[point],
            part=point_of[:n].count(point),
            parts=point_of.count(point),
            place=PROMPTS["place"]["last" if n == story.chapters else "middle"],
        )
        prompt = PROMPTS["draft"].format(
            premise=story.premise,
            setting=setting,
            cast="\n".join(story.relevant(f"{points[point]} {previous}", cast, 4) or cast),
            earlier="\n".join(points[:point]) or PROMPTS["nothing"],
            summary=summary or PROMPTS["nothing"],
            previous=previous or PROMPTS["nothing"],
            aim=aim,
            n=n,
            chapters=story.chapters,
            words=story.chapter_words,
        )
        rank = functools.partial(rerank, story, n, aim, previous)
        draft = await story.best_of(f"draft-{n}", prompt, CANDIDATES, rank)
        previous = await edit(story, n, draft, table)
        story.add_chapter(previous)
        if n < story.chapters:
            prompt = PROMPTS["summary"].format(summary=summary or PROMPTS["nothing"], chapter=previous)
            summary = await story.ask(f"summary-{n}", prompt, role="editor", words=250)


async def plan(story: OpenStory) -> tuple[str, list[str], list[str]]:
    """The setting, a line for each character, and the outline's points."""
    count = min(story.chapters, max(3, math.ceil(story.chapters / CHAPTERS_A_POINT)))

    class Outline(BaseModel):
        points: list[str] = Field(min_length=count, max_length=count)

    task = PROMPTS["task"].format(premise=story.premise, words=story.chapters * story.chapter_words)
    setting = await story.ask("setting", PROMPTS["setting"].format(task=task), role="planner", words=200)
    prompt = PROMPTS["cast"].format(task=task, setting=setting)
    people = await story.ask_for(
        "cast", prompt, list[Character], role="planner", words=300, tries=2, default=[]
    )
    cast = [f"{one.name}: {one.description}" for one in people]
    prompt = PROMPTS["outline"].format(task=task, setting=setting, cast="\n".join(cast), count=count)
    empty = Outline.model_construct(points=[])
    outline = await story.ask_for(
        "outline", prompt, Outline, role="planner", words=100 * count, tries=2, default=empty
    )
    story.set_plan("\n\n".join([setting, *outline.points]), "\n".join(cast))
    return setting, cast, outline.points or [PROMPTS["no_point"]] * count


async def rerank(story: OpenStory, n: int, aim: str, previous: str, draft: str) -> float:
    """The critic's marks, less up to 20 for runs of five words that have been used already."""
    prompt = PROMPTS["marks"].format(previous=previous or PROMPTS["nothing"], aim=aim, draft=draft)
    lowest = Marks(reason="", fits_the_point=1, follows_the_text=1)
    marks = await story.ask_for(f"marks-{n}", prompt, Marks, role="critic", words=60, tries=1, default=lowest)
    runs = runs_in(draft)
    repeated = len(runs) - len(set(runs) - set(runs_in(previous)))
    return marks.fits_the_point + marks.follows_the_text - 20 * repeated / max(1, len(runs))


def runs_in(text: str) -> list[tuple[str, ...]]:
    words = text.lower().split()
    return [tuple(words[start : start + 5]) for start in range(len(words) - 4)]


async def edit(story: OpenStory, n: int, draft: str, table: dict[str, str]) -> str:
    """The chapter, rewritten if it contradicts the table. What it establishes goes into the table."""
    facts = "\n".join(f"{key}: {value}" for key, value in table.items()) or PROMPTS["nothing"]
    unchecked = Check(contradictions="", consistent=True, attributes=[])
    prompt = PROMPTS["check"].format(facts=facts, draft=draft)
    check = await story.ask_for(
        f"check-{n}", prompt, Check, role="editor", words=200, tries=2, default=unchecked
    )
    for one in check.attributes:
        key = f"{one.character}, {one.attribute.lower()}"
        if check.consistent or key not in table:
            table[key] = one.value
    if check.consistent:
        return draft
    prompt = PROMPTS["mend"].format(
        facts=facts, draft=draft, contradictions=check.contradictions, words=story.chapter_words
    )
    return await story.ask(f"mend-{n}", prompt, role="editor")
