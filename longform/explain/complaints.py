"""A model groups the judge's analyses: it names the recurring complaints, then finds each in every analysis.

The counting is ours. A mention counts only if the words that the model gives for it are in the analysis.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Any, TypeVar

from longform.bundled_files import PROMPTS, bundled_toml
from longform.calls.json_in_text import json_values
from longform.calls.models import Models
from longform.calls.question import Question
from longform.explain.findings import Mention
from longform.explain.reasons import quoted_passage
from longform.files import column_key
from longform.hashing import digest
from longform.judging import window
from longform.judging.analysis import analysis_of
from longform.judging.judge import TEXT, Judge, object_schema
from longform.judging.quotes import Quotations, Quote, as_stored_prompts_have_it
from longform.judging.replies import Unreadable, reply_reader
from longform.messages import ModelId, Record, Sampler
from longform.providers.tokens import estimate_tokens
from longform.stories.judged import JudgedRun
from longform.story import Chapter
from longform.templates import fence, fill
from longform.words import count_words

T = TypeVar("T")

KIND = "explanations"
STEP = "explain-"
MOST_COMPLAINTS = 8
SAMPLE_TOKENS = 24_000
"""The complaints are named from this much analysis, drawn from all the stories and chapters."""
GROUP_TOKENS = 6_000
FEWEST_WORDS_SAID = 3
OVERHEAD = 900  # tokens: the instructions and the complaints


class Asking(Record):
    """`explanations/NAME.json`: who was asked about a judging, and in what words."""

    name: str = ""
    created: str = ""
    judging: str
    judge: ModelId
    wording: dict[str, str]
    sampler: Sampler = Sampler()
    structured: bool = False
    window: int | None = None
    sample: tuple[str, ...] = ()
    """The analyses that the complaints are named from. Every call rests on them, so they never change."""


def bundled_wording() -> dict[str, str]:
    return dict(bundled_toml(PROMPTS / "complaints.toml"))


@dataclass(frozen=True)
class Analysis:
    story: str
    chapter: Chapter
    text: str


@dataclass(frozen=True)
class Found:
    """What one call found in a few analyses."""

    mentions: list[tuple[str, Mention]]
    """Each under its complaint's name."""
    unverified: int


class Grouping:
    def __init__(self, judged: JudgedRun, asking: Asking, judge: Judge) -> None:
        self._wording, self._judge = asking.wording, judge
        self._room = window.room_in(asking.window, OVERHEAD) if asking.window else SAMPLE_TOKENS
        most = min(self._room, GROUP_TOKENS)
        self.analyses = [
            Analysis(one.story.id, chapter, window.divide([Chapter(1, text)], most - 40)[0][0].text)
            for one in judged.scored
            for chapter in one.story.chapters
            if (text := as_stored_prompts_have_it(analysis_of(one.verdicts[chapter.number])))
        ]
        self.groups: list[list[Analysis]] = []
        """What one call reads. It is of one story, so another story's verdicts leave it as it is."""
        for _, of_story in groupby(self.analyses, key=lambda one: one.story):
            own = list(of_story)
            placed = zip(window.pack([self._size(one) for one in own], most), own, strict=True)
            self.groups += ([one for _, one in group] for _, group in groupby(placed, key=lambda p: p[0]))
        self.sample = asking.sample or self._draw()

    def _draw(self) -> tuple[str, ...]:
        drawn = sorted(self.analyses, key=lambda one: digest(one.story, one.chapter.number))
        fitting = sum(size <= min(self._room, SAMPLE_TOKENS) for size in accumulate(map(self._size, drawn)))
        return tuple(one.text for one in drawn[: max(fitting, 1)])

    async def name(self, models: Models) -> dict[str, str]:
        """The recurring complaints, each with its meaning."""
        values = {"analyses": self._shown(self.sample), "most": MOST_COMPLAINTS}

        def read(rows: Sequence[dict[str, Any]]) -> dict[str, str]:
            named = {str(row.get("name") or "").strip(): str(row.get("meaning") or "") for row in rows}
            return {name: named[name] for name in [*filter(column_key, named)][:MOST_COMPLAINTS]}

        question = self._question("name", values, "complaints", ("name", "meaning"), read, "", 400)
        return (await models.ask(replace(question, filler=lambda size: {"complaint": "word " * size}))).value

    async def find(self, models: Models, group: Sequence[Analysis]) -> Found:
        complaints = await models.once(STEP, lambda: self.name(models))
        if not complaints:
            return Found([], 0)
        listed = "\n".join(f"- {name}: {meaning}" for name, meaning in complaints.items())
        values = {"analyses": self._shown([one.text for one in group]), "complaints": listed}

        def read(rows: Sequence[dict[str, Any]]) -> Found:
            checked = list(_verified(rows, group, list(complaints)))
            once = {(name, mention.chapter): (name, mention) for name, mention in reversed(checked)}
            return Found(list(once.values()), len(rows) - len(checked))

        fields = ("analysis", "complaint", "words")
        question = self._question("find", values, "mentions", fields, read, group[0].story, 180 * len(group))
        return (await models.ask(question)).value

    def _question(
        self,
        stage: str,
        values: dict[str, Any],
        key: str,
        fields: Sequence[str],
        read: Callable[[Sequence[dict[str, Any]]], T],
        story: str,
        tokens: int,
    ) -> Question[T]:
        row = object_schema(dict.fromkeys(fields, TEXT))
        return self._judge.question(
            fill(self._wording[stage], values),
            reply_reader(lambda reply: read(_rows(reply, key)), "reply"),
            story=story or "all",
            step=STEP + stage,
            usual_tokens=tokens,
            schema=object_schema({key: {"type": "array", "items": row}}),
            counted_as="",
        )

    def _shown(self, analyses: Sequence[str]) -> str:
        values = ({"number": n, "text": fence("analysis", one)} for n, one in enumerate(analyses, 1))
        return "".join(fill(self._wording["analysis"], one) for one in values)

    def _size(self, analysis: Analysis) -> int:
        return estimate_tokens(self._shown([analysis.text]))


def _rows(reply: str, key: str) -> list[dict[str, Any]]:
    for _, value in reversed(list(json_values(reply))):
        rows = value.get(key) if isinstance(value, dict) else value
        if isinstance(rows, list) and all(isinstance(row, dict) for row in rows):
            return rows
    raise Unreadable(f'it has no JSON list of "{key}"')


def _verified(
    rows: Sequence[dict[str, Any]], group: Sequence[Analysis], names: Sequence[str]
) -> Iterator[tuple[str, Mention]]:
    known = {column_key(name): name for name in names}
    numbered = {str(number): analysis for number, analysis in enumerate(group, 1)}
    for row in rows:
        name = known.get(column_key(str(row.get("complaint"))))
        analysis = numbered.get("".join(filter(str.isdigit, str(row.get("analysis")))))
        words = str(row.get("words"))
        if not (name and analysis and count_words(words) >= FEWEST_WORDS_SAID):
            continue
        if said := Quotations([Chapter(1, analysis.text)]).find(Quote(words, None)):
            # The span may begin or end inside a quotation, so its marks are looked for on either side.
            around = analysis.text[max(said.start - 1, 0) : said.end + 2]
            quote = quoted_passage(around, Quotations([analysis.chapter]))
            words = " ".join(said.quote.split()) + '"' * (said.quote.count('"') % 2)
            yield (
                name,
                Mention(story=analysis.story, chapter=analysis.chapter.number, said=words, quote=quote),
            )
