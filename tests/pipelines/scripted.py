"""Two models for the bundled pipelines, and a way to run a pipeline on them with no server or store."""

import asyncio
import json
import random
import re
import zlib
from functools import cache
from types import SimpleNamespace

from longform import OpenStory
from longform.writing.functions.load import load_function
from longform.writing.functions.questions import fits
from tests.support.server import prose

NAMES = [
    "after-agentwrite",
    "after-agents-room",
    "after-re3",
    "after-doc",
    "after-storywriter",
    "after-recurrentgpt",
    "book",
]
_ASKED = re.compile(r"\bWrite\b[^.]*?(\d+) words")


def words_asked(prompt):
    return int(asked[-1]) if (asked := _ASKED.findall(prompt)) else 200


def plain(prompt, share=1):
    """Prose, whatever was asked for."""
    return prose(share * words_asked(prompt), zlib.crc32(prompt.encode()))


def cooperative(prompt, sample=0):
    """A reply in the form asked for, which finds no fault with anything."""
    dice = random.Random(f"{sample}{prompt}")
    if schema := re.search(r"fit this JSON Schema:\n(.*)", prompt):
        if count := re.search(r"each number from 1 to (\d+) once", prompt):
            return json.dumps({"order": list(range(1, int(count[1]) + 1))})
        schema = json.loads(schema[1])
        return json.dumps(_value(schema, schema.get("$defs"), dice))
    if count := re.search(r"numbered lines alone, exactly (\d+)", prompt):
        each = words_asked(prompt) // int(count[1]) if "in all" in prompt else 60
        lines = (f"{n + 1}. Title {n + 1} | {line(each, dice)}" for n in range(int(count[1])))
        return "Here is the plan.\n\n" + "\n".join(lines)
    if "FACT:" in prompt:
        rows = (f"FACT: {dice.choice(['Ilse', 'Tomas', 'rope', 'mill'])} | {line(15, dice)}" for _ in "12345")
        return "\n".join([line(100, dice), *rows])
    return prose(words_asked(prompt), dice.random())


def line(words, dice):
    return " ".join(prose(words, dice.random()).split())


def _value(schema, definitions, dice):
    if "$ref" in schema:
        return _value(definitions[schema["$ref"].rpartition("/")[2]], definitions, dice)
    match schema["type"]:
        case "object":
            return {name: _value(one, definitions, dice) for name, one in schema["properties"].items()}
        case "array":
            return [_value(schema["items"], definitions, dice) for _ in range(schema.get("minItems", 2))]
        case "integer":
            return dice.randint(schema["minimum"], schema["maximum"])
        case "boolean":
            return True
    return schema["enum"][0] if "enum" in schema else f"{line(12, dice)} {dice.random()} {dice.random()}"


class Desk:
    """Stands where the harness does, behind a real `OpenStory`."""

    def __init__(self, model, script, chapters, chapter_words, window):
        self.story = SimpleNamespace(id="1.1", premise=SimpleNamespace(text="A {ferry} stops for good."))
        self.record = SimpleNamespace(
            chapters=chapters, chapter_words=chapter_words, context_tokens=window, language=None
        )
        self.model, self.script = model, script
        self.asks, self.prompts, self.replies = [], {}, {}
        self.chapters, self.titles, self.notes, self.plan, self.profiles = [], [], {}, "", ""

    async def ask(self, ask):
        assert fits(ask.messages, ask.words, self.record), f"{ask.step} passes the window"
        self.asks.append(ask)
        prompt = self.prompts[ask.step] = ask.messages[-1].content
        reply = self.script(ask.step, prompt)
        reply = self.model(prompt) if reply is None else reply
        self.replies[ask.step] = reply if isinstance(reply, str) else json.dumps(reply)
        return self.replies[ask.step]

    def set_plan(self, plan, profiles):
        assert not self.chapters
        self.plan, self.profiles = plan, profiles

    def add_chapter(self, text, title, of):
        self.chapters.append(text)
        self.titles.append(title)

    def note(self, text):
        self.notes[text] = None


_load = cache(load_function)


def written(name, model=cooperative, script=None, chapters=3, words=60, window=None):
    """`script` is replies by step, or a function of the step and the prompt. `model` gives the rest."""
    answer = script if callable(script) else lambda step, prompt: (script or {}).get(step)
    desk = Desk(model, answer, chapters, words, window)
    asyncio.run(_load(name).write(OpenStory(desk)))
    return desk
