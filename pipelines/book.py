"""A book of 50,000 words or more, written through a window of 16,000 tokens.

It follows no one source. The book is split into parts, and those into smaller ones, until each is a chapter.
A part is planned when the writing reaches it. Once it is written, its summary takes the place of its plan,
so a prompt holds at most ten entries for each level. What summaries lose is found again in a table of facts
and in the chapters' own passages. Replies are read as lines, not JSON, so any model can give them.

A prompt that is too long loses a quarter of each view in CUT_ORDER, round after round, until it fits, and a
note names what was cut. Facts and passages are found by their words, not their meaning. No chapter is asked
for at over twice its length, so a model that writes 55% of what it is asked still passes 50,000 words. A book
that ends over a tenth short has a note. 200 chapters take 448 calls, and 500 take 1,110.
"""

import math
import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping
from itertools import islice, pairwise
from pathlib import Path

from longform import OpenStory

PROMPTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

CHAPTERS = 50
CHAPTER_WORDS = 1100  # A tenth more than 50,000 words need.
CONTEXT_TOKENS = 16_000

MOST_PARTS = 10
MOST_ROWS = 12
MOST_THREADS = 20
CATCH_UP = 3  # A shortfall is spread over this many chapters.
CUT_ORDER = ("ahead", "threads", "so_far", "cast", "bible", "previous", "premise", "passages", "rows", "text")
CUT_FROM_THE_START = ("so_far", "previous")

WORD = re.compile(r"[\u3040-\u9fff]|[^\W_][^\s\u3040-\u9fff]*")
NAME_WORD = re.compile(r"[\u3040-\u9fff]|\b(?!(?:the|a|an|of|and|s)\b)[^\W\u3040-\u9fff]+")
NUMBER = re.compile(
    r"(?im)^[#* ]*(?:chapter |part )?\d+[.):][* ]*(?:chapters? [\d–-]+(?: to \d+)?[:.|* —–-]*)?"
)
ROW = re.compile(r"(?im)^[-* ]*(fact|open|closed)\**:\**([^|\n]+)\|?(.*)$")
PASSAGE = re.compile(r"(?s).{1,900}\Z|.{450,900}\n|.{450,900}[.!?]\s|.{900}")

Values = Mapping[str, object]


async def write(story: OpenStory) -> None:
    book = Book(story)
    bible = await story.ask("bible", book.prompt("bible", 450), role="planner", words=450)
    book.views["bible"] = book.clip(bible, 450)
    cast = await story.ask("cast", book.prompt("cast", 450), role="planner", words=450)
    book.views["cast"] = book.clip(cast, 450)
    await book.write_part(range(1, story.chapters + 1), PROMPTS["whole"], so_far="", ahead="")


class Book:
    def __init__(self, story: OpenStory) -> None:
        self.story = story
        self.views = {"premise": story.premise}
        self.table = Table()
        self.passages: list[str] = []  # It only grows, so `story.relevant` indexes each passage once.
        self.unfiled: list[str] = []  # The previous chapter's, which is in view anyway.
        self.written = 0

    async def write_part(self, span: range, plan: str, so_far: str, ahead: str) -> str:
        """Plan and write these chapters, and return their summary."""
        story, parts, last = self.story, split(span), span[-1] == self.story.chapters
        name, words = f"{span[0]}-{span[-1]}", 70 if len(parts) == len(span) else 120
        values = {
            "span": label(span),
            "count": len(parts),
            "each": words,
            "entries": "\n".join(f"{n}. {label(part)}" for n, part in enumerate(parts, 1)),
            "place": PROMPTS["plan_place"]["last" if last else "middle"],
        }
        prompt = self.prompt("plan", words * len(parts), self.recall(plan, so_far, ahead), values)
        reply = await story.ask(f"plan-{name}", prompt, role="planner", words=words * len(parts))
        plans = [self.clip(one, words) for one in self.numbered(reply, len(parts))]
        entries = [f"{label(part)}: {one}\n" for part, one in zip(parts, plans, strict=True)]
        if len(span) == story.chapters:
            story.set_plan(f"{self.views['bible']}\n\n{''.join(entries)}", self.views["cast"])

        done = ""
        for n, part in enumerate(parts):
            write_it = self.write_chapter if len(part) == 1 else self.write_part
            summary = await write_it(part, plans[n], so_far + done, "".join(entries[n + 1 :]) + ahead)
            done += f"{label(part)}: {summary}\n"
        if last:
            return ""
        prompt = self.prompt("condense", 200, {"text": done})
        return self.clip(await story.ask(f"condense-{name}", prompt, role="recorder", words=200), 200)

    async def write_chapter(self, span: range, plan: str, so_far: str, ahead: str) -> str:
        """Write one chapter, file what it establishes, and return its summary."""
        story, n, usual = self.story, span[0], self.story.chapter_words
        left = story.chapters - n + 1
        shortfall = max(0, usual * (n - 1) - self.written)
        words = usual + min(usual, shortfall // min(left, CATCH_UP))
        place = ("only" if n == 1 else "last") if left == 1 else ("first" if n == 1 else "middle")
        values = {"n": n, "place": PROMPTS["place"][place]}
        prompt = self.prompt("chapter", words, self.recall(plan, so_far, ahead), values)
        text = await story.ask(f"chapter-{n}", prompt, words=words)
        title, bar, _ = plan.partition("|")
        story.add_chapter(text, title.strip(' *"') if bar and len(title) < 80 else "")
        self.written += len(WORD.findall(text))
        if left == 1:
            if self.written < 0.9 * usual * n:
                story.note("The book is more than a tenth short, even with longer chapters asked for.")
            return ""

        self.views["previous"] = text[-24 * usual :]
        if len(text) > 24 * usual:
            story.note("A chapter was over four times the usual length, so the next saw only its end.")
        self.passages += self.unfiled
        self.unfiled = [f"[Chapter {n}] {one.strip()}" for one in PASSAGE.findall(text)]
        views = {"rows": self.table.named_in(text), "threads": self.table.open_threads(), "text": text}
        prompt = self.prompt("record", 250, views, {"n": n})
        record = await story.ask(f"record-{n}", prompt, role="recorder", words=250)
        if not (rows := ROW.findall(record)):
            story.note("A chapter's record had no rows for the table, so all of it served as the summary.")
        if len(rows) > 2 * MOST_ROWS:
            story.note(f"A chapter's record had over {2 * MOST_ROWS} rows, and the rest were left out.")
        for kind, name, fact in rows[: 2 * MOST_ROWS]:
            self.table.add(kind.lower(), self.clip(name, 8), f"{self.clip(fact, 25)} (chapter {n})")
        return self.clip(" ".join(ROW.sub("", record).split()), 100)

    def recall(self, plan: str, so_far: str, ahead: str) -> dict[str, str]:
        """The views that depend on what is about to be written."""
        if len(self.table.threads) > MOST_THREADS:
            self.story.note(f"Over {MOST_THREADS} threads were open, so the oldest and newest were shown.")
        return {
            "text": plan,
            "so_far": so_far,
            "ahead": ahead,
            "rows": self.table.named_in(plan),
            "threads": self.table.open_threads(),
            "passages": "\n\n".join(self.story.relevant(plan, self.passages, 3)),
        }

    def prompt(
        self, name: str, words: int, views: dict[str, str] | None = None, values: Values | None = None
    ) -> str:
        """Fill in a template. Until it fits, each view in turn loses a quarter."""
        template: str = PROMPTS[name]
        shown = {key: text for key, text in (self.views | (views or {})).items() if f"{{{key}}}" in template}
        sizes = {"chapters": self.story.chapters, "chapter_words": self.story.chapter_words, "words": words}
        for key in CUT_ORDER * 40:
            filled = {one: shown.get(one, "").strip() or PROMPTS["nothing"] for one in CUT_ORDER}
            prompt = template.format_map({**filled, **sizes, **(values or {})})
            if self.story.fits(prompt, words):
                break
            if text := shown.get(key):
                keep = len(text) * 3 // 4
                shown[key] = text[len(text) - keep :] if key in CUT_FROM_THE_START else text[:keep]
                self.story.note(f"To fit the window, a {name} prompt lost some of its view `{key}`.")
        return prompt  # If even the bare instruction is too long, `ask` fails the story and sends nothing.

    def clip(self, text: str, words: int) -> str:
        """At most about twice the words that were asked for."""
        if len(text := text.strip()) > 12 * words:
            self.story.note("A plan or a record was over twice the length asked for, and its end was cut.")
        return text[: 12 * words]

    def numbered(self, reply: str, count: int) -> list[str]:
        """The entries of a numbered list, or else the reply in equal shares."""
        entries = [" ".join(one.split()) for one in NUMBER.split(reply)[1:] if one.strip()]
        if len(entries) == count:
            return entries
        self.story.note("A plan did not have the entries asked for, so its text was shared out evenly.")
        sentences = re.split(r"(?<=[.!?])\s+", " ".join(entries) or reply)
        pieces = sentences if len(sentences) >= count else reply.split()
        cuts = (len(pieces) * n // count for n in range(count + 1))
        return [" ".join(pieces[start:end]) for start, end in pairwise(cuts)]


class Table:
    """What is known of each person, thing and thread. Looking up a name never reads the whole table."""

    def __init__(self) -> None:
        self.facts: dict[str, list[str]] = {}
        self.threads: dict[str, str] = {}
        self.names_with: dict[str, list[str]] = defaultdict(list)

    def add(self, kind: str, name: str, fact: str) -> None:
        key = " ".join(NAME_WORD.findall(name.casefold()))
        if key not in self.facts:
            self.facts[key] = [f"{name}:"]
            for word in key.split():
                self.names_with[word].append(key)
        self.facts[key].append(f"Settled: {fact}" if kind == "closed" else fact)
        if kind == "open":
            self.threads[key] = f"{name}: {fact}"
        elif kind == "closed":
            self.threads.pop(key, None)

    def named_in(self, text: str) -> str:
        """The rows whose names are most fully in the text, each with its first facts and its latest."""
        words = dict.fromkeys(NAME_WORD.findall(text.casefold()))
        near = (key for word in words for key in ends(self.names_with.get(word, []), 10))
        share = {key: sum(word in words for word in key.split()) / len(key.split()) for key in near}
        best = sorted((key for key in share if share[key] > 0.3), key=lambda key: -share[key])
        return "\n".join(" ".join(ends(self.facts[key], 3)) for key in best[:MOST_ROWS])

    def open_threads(self) -> str:
        half = MOST_THREADS // 2
        keys = [*islice(self.threads, half), *reversed(list(islice(reversed(self.threads), half)))]
        return "\n".join(self.threads[key] for key in dict.fromkeys(keys))


def ends(items: list[str], each: int) -> list[str]:
    return items if len(items) <= 2 * each else items[:each] + items[-each:]


def split(span: range) -> list[range]:
    """Up to ten chapters, one by one. More than that, in three to ten equal parts."""
    size = 1
    while size * MOST_PARTS < len(span):
        size *= MOST_PARTS
    count = len(span) if size == 1 else max(3, math.ceil(len(span) / size))
    return [span[start:end] for start, end in pairwise(len(span) * n // count for n in range(count + 1))]


def label(span: range) -> str:
    return f"Chapter {span[0]}" if len(span) == 1 else f"Chapters {span[0]} to {span[-1]}"
