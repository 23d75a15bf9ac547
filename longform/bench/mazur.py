"""Lech Mazur's story benchmark: short stories with ten required elements (lechmazur/writing)."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from longform import files
from longform.bench.asking import Asker, BenchWording, bundled_wording
from longform.bench.benchmark import Aggregates, Benchmark, BenchVerdicts, JudgedTask, task_scores
from longform.bench.figures import Figure, Measure, Values, each, pooled_mean
from longform.bench.marks import Scale
from longform.bench.rows import BenchRow, as_given, json_lines, plain_number, read_rows, text_id
from longform.calls.question import Invalid
from longform.errors import InputError
from longform.messages import Sampler
from longform.stats.margins import Fit, Margin, Ratings, rated
from longform.story import Premise
from longform.templates import fence, fill, placeholders

ELEMENTS = (
    *("Character", "Object", "Core Concept", "Attribute", "Action"),
    *("Method", "Setting", "Timeframe", "Motivation", "Tone"),
)
FEWEST_WORDS, MOST_WORDS = 600, 800
CRAFT_WEIGHT, ELEMENT_WEIGHT = 0.075, 0.04
PUBLISHED_SIGMA = 1.50126700954137
"""Of the table of 23 August 2026."""
MOST_MODELS = 500
MARKS, MARGINS = Scale(0, 10, 0.1), Scale(-10, 10, 0.5)
_ELEMENT = re.compile(rf"^[ *-]{{0,4}}({'|'.join(ELEMENTS)})\**:\**(.+)$", re.IGNORECASE | re.MULTILINE)
_STORY = re.compile(r"<story>(.*?)(?:</story>|\Z)", re.IGNORECASE | re.DOTALL)
_COUNT = re.compile(r" ?\[\d[\d,]{0,6}(?: words)?\]")


class Wording(BenchWording):
    brief: Annotated[str, placeholders("min_count", "max_count", required=["elements"])]
    question: Annotated[str, placeholders(required=["elements", "craft", "text", "form"])]
    pair: Annotated[str, placeholders("craft", required=["elements", "story_a", "story_b", "form"])]
    craft: dict[str, str]


class Mazur(Benchmark):
    title = "Mazur's story benchmark"
    bounds = (0.0, 10.0)
    score_name = "Story score"
    measures = {
        "element_score": Measure(label="Elements woven in", low=0, high=10),
        "craft_score": Measure(label="Craft", low=0, high=10),
    }
    source = "the folder prompts_wc from github.com/lechmazur/writing"
    usual_tasks = 400
    sampler = Sampler()
    suffixes = (".txt", *Benchmark.suffixes)
    wording = Wording
    has_margins = True

    def rows(self, path: Path) -> list[BenchRow]:
        """A text file is the prompt or story whose number ends its name, or lists of elements alone."""
        if files.kind_of(path) != ".txt":
            return read_rows(path)
        text = files.read_text(path).strip()
        lists = re.split(r"\n\s*\n", text)
        if len(lists) > 1 and all(len(_elements(one)) == len(ELEMENTS) for one in lists):
            return [BenchRow(f"{path}, list {n}", {"prompt": one}) for n, one in enumerate(lists, 1)]
        number = re.search(r"(\d{1,9})\.txt", path.name, re.IGNORECASE)
        return [BenchRow(str(path), {"id": number and int(number[1]), "prompt": text, "response": text})]

    def id_of(self, row: BenchRow) -> str:
        return text_id(row.text("prompt")) if row.get("id") is None else row.id("id")

    def task(self, row: BenchRow) -> Premise:
        text = row.text("prompt")
        given = _elements(text)
        if lacking := [name for name in ELEMENTS if name not in given]:
            raise row.error(f"it has no line that begins with '{lacking[0]}:'")
        required = {name: value for name, value in given.items() if value.lower() != "none"}
        if not required:
            raise row.error("it requires no element")
        if not _ELEMENT.sub("", text).strip():
            text = fill(bundled_wording("mazur", Wording).brief, {"elements": _listed(required)})
        text = fill(text, {"min_count": FEWEST_WORDS, "max_count": MOST_WORDS})
        return Premise(id=self.id_of(row), text=text, details={"elements": required})

    def words_asked(self, task: Premise) -> int:
        return 900  # With the running counts.

    def reply(self, task: Premise, text: str) -> str:
        if not _fits(story := _story(text)):
            words = f"{len(story.split()):,} words, and not {FEWEST_WORDS} to {MOST_WORDS}"
            raise Invalid("wrong length", f"The story has {words}.")
        return story

    def response(self, row: BenchRow, task: Premise) -> str | None:
        return _story(row.optional_text("response") or "") or None

    async def judge(self, asker: Asker[Wording], task: Premise, response: str) -> JudgedTask:
        wording, elements = asker.wording, task.details["elements"]
        marks, reply = await asker.marks(
            wording.question, [*wording.craft, *elements], MARKS, **_guidance(wording, task)
        )
        own = {name: [mark] for name, mark in marks.items()}
        return JudgedTask(task, story_score(marks), "", own, response, len(response), {"judgment": reply})

    async def margin(self, asker: Asker[Wording], task: Premise, first: str, second: str) -> float:
        marks, _ = await asker.marks(
            asker.wording.pair,
            ["signed_margin"],
            MARGINS,
            judged=f"{first}\n{second}",
            story_a=fence("story_a", first),
            story_b=fence("story_b", second),
            **_guidance(asker.wording, task),
        )
        return marks["signed_margin"]

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        """Read a record of our own export, since the benchmark has published no single verdicts."""
        scores = given if isinstance(given := row.require("scores"), dict) else {}
        marks = {name: mark for name, one in scores.items() if (mark := MARKS.mark(one)) is not None}
        if len(marks) < sum(one is not None for one in scores.values()):
            return JudgedTask(task, missing="judge: unreadable")
        craft = len(bundled_wording("mazur", Wording).craft) if row.get("score") is None else 1
        if len(marks.keys() - {*ELEMENTS}) < craft or task.details.get("elements", {}).keys() - marks.keys():
            return JudgedTask(task, missing="judge: criteria missing")
        # A panel's score is the mean of its judges', which its mean marks do not give.
        score = story_score(marks) if row.get("score") is None else MARKS.mark(row.get("score"))
        return JudgedTask(task, score, "judge: unreadable", {name: [mark] for name, mark in marks.items()})

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        marked = dict.fromkeys(name for item in items for name in item.marks)
        craft, elements = [n for n in marked if n not in ELEMENTS], [n for n in ELEMENTS if n in marked]

        def mean_of(names: Sequence[str]) -> Figure:
            own = {item.task.id: item.marks_for(names) for item in items}
            return pooled_mean({task: marks and [fmean(marks)] for task, marks in own.items()}, self.bounds)

        def asked(name: str) -> Values:
            wanted = (
                one for one in items if name in one.marks or name in one.task.details.get("elements", ())
            )
            return {item.task.id: item.marks_for([name]) for item in (items if name in craft else wanted)}

        unfit = sum(not _fits(item.response) for item in items if item.response is not None)
        note = f"Stories that are not of {FEWEST_WORDS} to {MOST_WORDS} words count in full: {unfit:,} here."
        return Aggregates(
            pooled_mean(task_scores(items), self.bounds),
            {
                "element": each({name: asked(name) for name in elements}, self.bounds),
                "craft": each({name: asked(name) for name in craft}, self.bounds),
            },
            note=note if unfit else "",
            figures={"element_score": mean_of(elements), "craft_score": mean_of(craft)},
        )

    def totals(self, rows: Sequence[BenchRow], model: str) -> tuple[str | None, Aggregates] | None:
        """Ratings from `head_to_head.csv`. Models never on its left keep those of a `leaderboard.csv`."""
        if not rows[0].has("llm_left", "thurstone_rating"):
            return None
        published = {row.text("llm"): row.number("thurstone_rating") for row in rows if row.has("llm")}
        pairings: dict[frozenset[str], Margin] = {}
        for row in (row for row in rows if not row.has("llm")):
            left, right = row.text("llm_left"), row.text("llm_right")
            margin = Margin(left, right, row.number("mean_signed_margin_left"), row.count("story_pairs"))
            if left == right or abs(margin.margin) > MARGINS.high:
                raise row.error("it should have two models, and a margin from -10 to 10")
            pairings.setdefault(frozenset((left, right)), margin)
        if len({*published}.union(*pairings)) > MOST_MODELS:
            raise InputError(f"These judgments name more than the limit of {MOST_MODELS} models.")
        fitted, margins = {row.label("llm_left") for row in rows}, list(pairings.values())
        fixed = {name: rating for name, rating in published.items() if name not in fitted}
        if not (ratings := rated(Fit(margins, fixed), margins, PUBLISHED_SIGMA)):
            raise InputError("These pairings do not link every model to the others, so they give no ratings.")
        note = (
            f"A table of totals gives no intervals. Win chances use the published σ, {PUBLISHED_SIGMA:.3f}."
        )
        if fixed:
            note += f" {len(fixed):,} of the ratings are as given, and not fitted."
        none = Figure(score=None, ci=None, scored=0, total=0)
        return None, Aggregates(none, {}, note=note, ratings=Ratings(ratings=ratings, sigma=PUBLISHED_SIGMA))

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        return json_lines(
            {
                "id": as_given(item.task.id),
                "model": verdicts.model,
                "scores": {name: plain_number(marks[0]) for name, marks in item.marks.items()},
                "score": item.score,
            }
            for item in verdicts.items
            if item.score is not None
        )


def story_score(marks: Mapping[str, float]) -> float:
    """A weighted power mean, in which a weak side costs more than a strong one gains."""
    weights = [ELEMENT_WEIGHT if name in ELEMENTS else CRAFT_WEIGHT for name in marks]
    return min(fmean([math.sqrt(mark) for mark in marks.values()], weights) ** 2, MARKS.high)


def _elements(prompt: str) -> dict[str, str]:
    """They end the prompt, so a later line wins."""
    return {name.title(): value.strip() for name, value in _ELEMENT.findall(prompt)}


def _listed(entries: Mapping[str, str]) -> str:
    return "\n".join(f"{name}: {text}" for name, text in entries.items())


def _guidance(wording: Wording, task: Premise) -> dict[str, Any]:
    return {"elements": fence("elements", _listed(task.details["elements"])), "craft": _listed(wording.craft)}


def _story(reply: str) -> str:
    """The story, without its tags and its running word counts."""
    return _COUNT.sub("", max(_STORY.findall(reply), key=len, default=reply)).strip()


def _fits(story: str) -> bool:
    return FEWEST_WORDS <= len(story.split()) <= MOST_WORDS


BENCHMARK = Mazur()
