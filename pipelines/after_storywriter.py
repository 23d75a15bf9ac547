"""After StoryWriter (THU-KEG/StoryWriter), with the table of items and states from SCORE (arXiv 2503.23512).

Events are proposed and validated, split in three, and dealt into chapters. A writer takes one sub-event a
turn, and a critic rewrites what strays. An item that was lost or destroyed may not come back unexplained.

Departures: a rejected outline is replaced, not added to. Each event is split by its own call, and chapters
get equal shares of the order chosen. History is condensed by the chapter, and every role has the run's
temperature. SCORE only finds errors, where this asks for one rewrite; its sentiment and search are left out.
"""

import asyncio
import math
import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from longform import OpenStory

PROMPTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

ROUNDS = 3


class Event(BaseModel):
    setting: str
    characters: str
    action: str
    conflict: str
    twist: str


class SubEvents(BaseModel):
    sub_events: list[str] = Field(min_length=3, max_length=3)


class Order(BaseModel):
    order: list[int]


class Verdict(BaseModel):
    problems: str
    accepted: bool


class Item(BaseModel):
    name: str
    state: Literal["active", "lost", "destroyed"]
    how_it_came_back: str = ""


class Items(BaseModel):
    items: list[Item]


async def write(story: OpenStory) -> None:
    task = PROMPTS["task"].format(premise=story.premise, chapters=story.chapters, words=story.chapter_words)
    cast = await story.ask("cast", PROMPTS["cast"].format(task=task), role="planner", words=350)
    notes = PROMPTS["notes"].format(task=task, cast=cast)
    chapters = await deal(story, notes, await outline(story, notes))
    planned = ([one for one in chapter if one != PROMPTS["no_event"]] for chapter in chapters)
    plan = "\n".join(f"Chapter {n}: {' '.join(one)}" for n, one in enumerate(planned, 1) if one)
    story.set_plan(plan, cast)

    table: dict[str, str] = {}
    condensed, recent = "", list[str]()
    for n, sub_events in enumerate(chapters, 1):
        passages, words = list[str](), max(1, story.chapter_words // len(sub_events))
        for turn, sub_event in enumerate(sub_events, 1):
            last = (n, turn) == (story.chapters, len(sub_events))
            view = PROMPTS["view"].format(
                notes=notes,
                plan=plan or PROMPTS["nothing"],
                condensed=condensed or PROMPTS["nothing"],
                items=shown(table),
                recent="\n\n".join([*recent, *passages][-2:]) or PROMPTS["nothing"],
                n=n,
                sub_event=sub_event,
                place=PROMPTS["place"]["last" if last else "middle"],
            )
            passages.append(await write_passage(story, f"{n}-{turn}", view, words))
        draft = "\n\n".join(passages)
        story.add_chapter(text := await track_items(story, n, draft, table))
        recent = passages if text == draft else [text]
        if n < story.chapters:
            words = max(30, story.chapter_words // 10)
            prompt = PROMPTS["condense"].format(chapter=text, words=words)
            summary = await story.ask(f"condense-{n}", prompt, role="recorder", words=words)
            condensed += f"Chapter {n}: {summary}\n"


async def outline(story: OpenStory, notes: str) -> list[str]:
    """Events that the critic accepts: enough to give each chapter about two sub-events."""
    count = math.ceil(2 * story.chapters / 3)

    class Events(BaseModel):
        events: list[Event] = Field(min_length=count, max_length=count)

    events, again, empty = [PROMPTS["no_event"]] * count, "", Events.model_construct(events=[])
    for n in range(1, ROUNDS + 1):
        prompt = PROMPTS["events"].format(notes=notes, count=count, again=again)
        reply = await story.ask_for(
            f"events-{n}", prompt, Events, role="planner", words=90 * count, tries=2, default=empty
        )
        if not reply.events:
            return events
        events = [PROMPTS["event"].format_map(one.model_dump()) for one in reply.events]
        prompt = PROMPTS["validate"].format(notes=notes, events=numbered(events))
        verdict = await criticise(story, f"validate-{n}", prompt)
        if verdict.accepted:
            return events
        again = PROMPTS["again"].format(events=numbered(events), problems=verdict.problems)
    story.note(f"The critic accepted none of {ROUNDS} outlines, so the last was kept.")
    return events


async def deal(story: OpenStory, notes: str, events: list[str]) -> list[list[str]]:
    """Each chapter's sub-events, in the order of telling."""

    async def split(n: int) -> list[str]:
        prompt = PROMPTS["split"].format(notes=notes, events=numbered(events), n=n)
        unsplit = SubEvents(sub_events=[events[n - 1], PROMPTS["no_event"], PROMPTS["no_event"]])
        reply = await story.ask_for(
            f"split-{n}", prompt, SubEvents, role="planner", words=150, tries=2, default=unsplit
        )
        return reply.sub_events

    parts = [one for three in await asyncio.gather(*map(split, range(1, len(events) + 1))) for one in three]
    as_it_happens = Order(order=list(range(1, len(parts) + 1)))
    prompt = PROMPTS["order"].format(notes=notes, sub_events=numbered(parts), count=len(parts))
    reply = await story.ask_for(
        "order", prompt, Order, role="planner", words=2 * len(parts), tries=2, default=as_it_happens
    )
    if sorted(reply.order) != as_it_happens.order or reply.order[-1] != len(parts):
        story.note("The order of telling lost, repeated or misplaced a sub-event, so they go as they happen.")
        reply = as_it_happens
    chapters: list[list[str]] = [[] for _ in range(story.chapters)]
    for place, number in enumerate(reply.order):
        chapters[place * story.chapters // len(parts)].append(parts[number - 1])
    return chapters


async def write_passage(story: OpenStory, name: str, view: str, words: int) -> str:
    draft = await story.ask(f"passage-{name}", PROMPTS["passage"].format(view=view, words=words), words=words)
    verdict = await criticise(story, f"review-{name}", PROMPTS["review"].format(view=view, draft=draft))
    if verdict.accepted:
        return draft
    prompt = PROMPTS["rewrite"].format(view=view, draft=draft, problems=verdict.problems, words=words)
    return await story.ask(f"rewrite-{name}", prompt, role="critic", words=words)


async def criticise(story: OpenStory, step: str, prompt: str) -> Verdict:
    unread = Verdict(problems="", accepted=True)
    return await story.ask_for(step, prompt, Verdict, role="critic", words=60, tries=1, default=unread)


async def track_items(story: OpenStory, n: int, text: str, table: dict[str, str]) -> str:
    """The chapter, rewritten once if an item comes back unexplained. The table takes its items' states."""
    for step in ("items", "items-again"):
        prompt = PROMPTS["items"].format(items=shown(table), chapter=text)
        found = await story.ask_for(
            f"{step}-{n}", prompt, Items, role="recorder", words=100, tries=2, default=Items(items=[])
        )
        items = {one.name.strip().lower().removeprefix("the "): one for one in found.items}
        back = {
            name: table[name]
            for name, one in items.items()
            if one.state == "active" != table.get(name, "active") and not one.how_it_came_back.strip()
        }
        if not back:
            break
        if step == "items":
            prompt = PROMPTS["mend"].format(chapter=text, items=shown(back), words=story.chapter_words)
            text = await story.ask(f"mend-{n}", prompt, role="critic")
    else:
        story.note(f"Even after a rewrite, chapter {n} brings back without explanation: {', '.join(back)}.")
    table.update({name: one.state for name, one in items.items()})
    return text


def shown(table: dict[str, str]) -> str:
    return "\n".join(f"{name}: {state}" for name, state in table.items()) or str(PROMPTS["nothing"])


def numbered(texts: list[str]) -> str:
    return "\n".join(f"{n}. {text}" for n, text in enumerate(texts, 1))
