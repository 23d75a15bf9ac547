"""After DOC (facebookresearch/doc-storygen-v2): grow a detailed outline, then hold each passage to its leaf.

Departures: the tree is as deep as the chapters need, and its leaves are a chapter's scenes. A node's children
come from one call, and a scene is one passage. There are three candidates, not eight, and the chances that a
critic states stand in for the model's own. The last scene is the ending, with no leaf added for it.
"""

import functools
import math
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel, Field, field_validator

from longform import OpenStory

PROMPTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

CANDIDATES = 3
SCENE_WORDS = 500


class Character(BaseModel):
    name: str
    description: str


class Event(BaseModel):
    event: str
    scene: str
    cast: list[str]


class Answers(BaseModel):
    reason: str
    event_happens: int = Field(ge=0, le=100)
    follows_the_text: int = Field(ge=0, le=100)
    is_only_story: int = Field(ge=0, le=100)


@dataclass
class Node:
    chapters: range
    label: str
    text: str = ""
    ends_story: bool = True
    is_scene: bool = False
    children: list["Node"] = field(default_factory=list)


async def write(story: OpenStory) -> None:
    task = PROMPTS["task"].format(premise=story.premise, chapters=story.chapters, words=story.chapter_words)
    setting = await story.ask("setting", PROMPTS["setting"].format(task=task), role="planner", words=200)
    prompt = PROMPTS["cast"].format(task=task, setting=setting)
    people = await story.ask_for(
        "cast", prompt, list[Character], role="planner", words=350, tries=2, default=[]
    )
    cast = [f"{one.name}: {one.description}" for one in people]

    root = Node(range(1, story.chapters + 1), "The whole story")
    notes = PROMPTS["notes"].format(task=task, setting=setting, cast="\n".join(cast))
    queue, events = [root], list[str]()
    for node in queue:  # It grows as it is read, so the outline grows breadth first.
        await expand(story, notes, root, node, events)
        queue += [child for child in node.children if not child.is_scene]
    chapters = sorted((node for node in queue if len(node.chapters) == 1), key=lambda node: node.chapters[0])
    planned = root.children if story.chapters == 1 else chapters
    outline = [f"{one.label}: {one.text}" for one in planned if one.text != PROMPTS["no_event"]]
    story.set_plan("\n\n".join([setting, *outline]), "\n".join(cast))

    summary = previous = ""
    for n, chapter in enumerate(chapters, 1):
        passages, words = [], max(1, story.chapter_words // len(chapter.children))
        for number, scene in enumerate(chapter.children, 1):
            aim = f"{scene.text}\n\n{PROMPTS['place']['last' if scene.ends_story else 'middle']}"
            prompt = PROMPTS["draft"].format(
                premise=story.premise,
                setting=setting,
                cast="\n".join(story.relevant(scene.text, cast, 4) or cast),
                outline="\n".join(lines(root, n, upto=scene)),
                summary=summary or PROMPTS["nothing"],
                previous=previous or PROMPTS["nothing"],
                aim=aim,
                words=words,
            )
            rank = functools.partial(rerank, story, f"answers-{n}-{number}", aim, previous)
            previous = await story.best_of(f"scene-{n}-{number}", prompt, CANDIDATES, rank, words=words)
            passages.append(previous)
        story.add_chapter(text := "\n\n".join(passages))
        if n < story.chapters:
            prompt = PROMPTS["summary"].format(chapter=text)
            summary = await story.ask(f"summary-{n}", prompt, role="planner", words=120)


async def expand(story: OpenStory, notes: str, root: Node, node: Node, events: list[str]) -> None:
    """Give a node its children: scenes for a chapter, and else two to five runs of chapters."""
    span = node.chapters
    if len(span) == 1:
        count = min(4, max(2, story.chapter_words // SCENE_WORDS))
        node.children = [Node(span, f"Scene {n + 1}", is_scene=True) for n in range(count)]
    else:
        count = len(span) if len(span) <= 5 else min(5, max(3, math.ceil(len(span) / 4)))
        runs = (span[start:end] for start, end in pairwise(len(span) * n // count for n in range(count + 1)))
        node.children = [
            Node(run, f"Chapters {run[0]} to {run[-1]}" if len(run) > 1 else f"Chapter {run[0]}")
            for run in runs
        ]

    class Children(BaseModel):
        events: list[Event] = Field(min_length=count, max_length=count)

        @field_validator("events")
        @classmethod
        def are_new(cls, new: list[Event]) -> list[Event]:
            for n, one in enumerate(new):
                if any(alike(one.event, other) for other in [*events, *(e.event for e in new[:n])]):
                    raise ValueError(f"event {n + 1} is nearly a copy of another in the outline")
            return new

    prompt = PROMPTS["expand"].format(
        notes=notes,
        outline="\n".join(lines(root, span[0])),
        label=node.label,
        text=node.text,
        entries=", ".join(child.label for child in node.children),
        count=count,
        place=PROMPTS["plan_place"]["last" if node.ends_story else "middle"],
    )
    step, empty = f"outline-{span[0]}-{span[-1]}", Children.model_construct(events=[])
    reply = await story.ask_for(
        step, prompt, Children, role="planner", words=80 * count, tries=2, default=empty
    )
    events += [one.event for one in reply.events]
    texts = [f"{one.event} (Where: {one.scene} Who: {', '.join(one.cast)})" for one in reply.events]
    for child, text in zip(node.children, texts or [PROMPTS["no_event"]] * count, strict=True):
        child.text, child.ends_story = text, node.ends_story and child is node.children[-1]


def lines(node: Node, chapter: int, upto: Node | None = None, indent: str = "") -> Iterator[str]:
    """The outline, open around `chapter` and shrunk to a line a branch elsewhere. It stops at `upto`."""
    for child in filter(lambda child: child.text, node.children):
        if upto and (child is upto or child.chapters[0] > chapter):
            return
        yield f"{indent}{child.label}: {child.text}"
        if chapter in child.chapters or (not upto and chapter - 1 in child.chapters):
            yield from lines(child, chapter, upto, indent + "  ")


def alike(one: str, other: str) -> bool:
    ours, theirs = set(one.lower().split()), set(other.lower().split())
    return len(ours & theirs) > 0.8 * len(ours | theirs)


async def rerank(story: OpenStory, step: str, aim: str, previous: str, draft: str) -> float:
    prompt = PROMPTS["answers"].format(previous=previous or PROMPTS["nothing"], aim=aim, draft=draft)
    no = Answers(reason="", event_happens=0, follows_the_text=0, is_only_story=0)
    answers = await story.ask_for(step, prompt, Answers, role="critic", words=60, tries=1, default=no)
    return answers.event_happens * answers.follows_the_text * answers.is_only_story
