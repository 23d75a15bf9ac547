"""ConStory-Bench's prompts, through our continuity check (Picrew/ConStory-Bench)."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic import model_validator

from longform.bench.asking import Asker, BenchWording, bundled_wording
from longform.bench.benchmark import (
    CAUTION_SHARE,
    Aggregates,
    Benchmark,
    BenchVerdicts,
    JudgedTask,
    task_scores,
)
from longform.bench.figures import (
    Curve,
    Figure,
    Measure,
    Values,
    combined,
    each,
    grouped,
    line,
    pooled_mean,
    without_false_certainty,
)
from longform.bench.rows import BenchRow, as_given, label_key
from longform.calls.models import first_failure
from longform.calls.question import Unanswered
from longform.continuity.check import Check, CheckWording, bundled_check_wording, check_story
from longform.continuity.findings import PER, verify
from longform.display.wording import counted
from longform.messages import Message, Sampler
from longform.stats.bootstrap import Floats
from longform.story import Failure, Premise
from slop.language import is_unspaced, length

UNIT = "per 10,000 words"
TENTHS = range(1, 11)
SHORT_WORDS = 4_000
"""Half of the least that is asked for."""
QUOTE_START = 50
"""A quotation that is not in the story is looked for by so many of its first characters."""
Findings = Mapping[str, Sequence[Mapping[str, Any]]]
"""By subtype, in the benchmark's form."""


class Wording(BenchWording):
    system: str
    check: CheckWording

    @model_validator(mode="before")
    @classmethod
    def _with_our_check(cls, given: Any) -> Any:
        """What the file leaves out is as in `longform check`. A judging stores it all."""
        own = given.get("check", {})
        if not isinstance(own, dict) or own.keys() >= CheckWording.model_fields.keys():
            return given
        return given | {"check": bundled_check_wording().model_dump() | own}


class ConStory(Benchmark):
    title = "ConStory-Bench"
    bounds = (0.0, math.inf)
    score_name = "Error density (CED)"
    unit = UNIT
    finding = "Its stories have continuity errors at a rate of {score}, counting each kind once a story"
    lower_is_better = True
    measures = {
        "findings_density": Measure(label="Single findings", low=0, high=None, unit=UNIT),
        "grr": Measure(label="GRR: mean rank by words ÷ (1 + errors)", low=1, high=None),
    }
    mean_rank = "grr"
    headings = {
        **dict.fromkeys(["category", "task_type", "language"], f"Errors {UNIT}"),
        "position": "% of the story",
    }
    source = "prompts.parquet from the data set jayden8888/ConStory-Bench, or its columns as CSV or JSONL"
    usual_tasks = 2_000
    sampler = Sampler(temperature=0.7)
    max_tokens = 16_384
    model_fields = ("model_name",)
    judgments_hold_tasks = True
    exports_panels = False
    wording = Wording

    def task(self, row: BenchRow) -> Premise:
        return _described(row).model_copy(
            update={"text": row.text("prompt"), "history": (Message(role="system", content=_ours().system),)}
        )

    def words_asked(self, task: Premise) -> int:
        return 9_000

    def response(self, row: BenchRow, task: Premise) -> str | None:
        """The story's column has a different name in some models' files."""
        names = ["generated_story", *(name for name in row.fields if name.endswith("story")), "response"]
        story = row.optional_text(next(filter(row.has, names), names[0]))
        return story if story and _words(story) and not row.label("generation_error") else None

    async def judge(self, asker: Asker[Wording], task: Premise, response: str) -> JudgedTask:
        if not _words(response):
            raise Unanswered(Failure("no words", "The story has no words to count its errors against."))
        wording, judge = asker.wording.check, asker.method.judge
        check = Check(instructions=wording, **judge.fields)
        asked = await check_story(
            check, asker.story, asker.models, judge.max_tokens, asker.method.judging.sample
        )
        if failure := first_failure(asked):
            raise Unanswered(failure)
        claims = [claim for one in asked if not isinstance(one, Failure) for claim in one]
        findings: dict[str, list[dict[str, Any]]] = {subtype: [] for subtype in wording.category_of}
        for one in verify(claims, asker.story, wording.category_of)[0]:
            *earlier, last = (passage.quote for passage in one.passages)
            quotes = {"exact_quote": last, "contradiction_pair": "".join(earlier)}
            findings[one.subtype].append(quotes | {"error_category": one.subtype, "context": one.explanation})
        return _judged(task, response, findings, wording.category_of)

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        """Read a verdict. The benchmark takes a cell that failed, or cannot be read, for "no errors"."""
        category_of, task = _ours().check.category_of, task if task.text else _described(row)
        cells = {subtype: row.require(f"{category}_{subtype}") for subtype, category in category_of.items()}
        if (story := self.response(row, task)) is None:
            return JudgedTask(task, missing="writer: no response")
        findings = {subtype: found for subtype, cell in cells.items() if (found := _cell(cell)) is not None}
        if len(findings) < len(cells) or label_key(row.label("evaluation_status")).startswith(
            ("err", "fail")
        ):
            return JudgedTask(task, missing="judge: unreadable", response=story)
        return _judged(task, story, findings, category_of)

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        densities, tasks = task_scores(items), [item.task for item in items]
        scored = [item for item in items if item.score is not None]

        def marks(name: str) -> Values:
            return {item.task.id: item.marks_for([name]) for item in items}

        def ratio(name: str, of: str, scale: float, top: float = math.inf) -> Figure:
            """Both are pooled over the stories."""
            if not any(item.marks[of][0] for item in scored):
                return Figure(score=None, ci=None, scored=len(scored), total=len(items))
            found = combined([marks(name), marks(of)], partial(_ratio, scale), (0, top))
            return without_false_certainty(found)

        categories = [name for name in scored[0].marks if name.startswith("category ")] if scored else []
        found = {
            item.task.id: [PER * count / item.marks["words"][0] for count in item.marks_for(["findings"])]
            for item in items
        }
        curve = Curve(
            title="where errors fall",
            x_label="Place in the story (%, by tenths)",
            y_label="% of the findings",
            lines={"findings": line({10 * n: ratio(f"tenth {n}", "placed", 100, 100) for n in TENTHS})},
        )
        notes = ["The categories pool all the stories' words, so they need not add up to the whole."]
        if lost := sum(item.marks["findings"][0] - item.marks["placed"][0] for item in scored):
            notes.append(
                f"Counted, though the quotation is not in the story: {counted(round(lost), 'finding')}."
            )
        short = sum(item.marks["words"][0] < SHORT_WORDS for item in scored)
        caution = (
            f"Under {SHORT_WORDS:,} words, which is half the length asked: {short:,} of the {len(scored):,} "
            "stories. A short story has less to contradict."
        )
        return Aggregates(
            pooled_mean(densities, self.bounds),
            {
                "category": {
                    name.removeprefix("category "): ratio(name, "words", PER) for name in categories
                },
                "task_type": each(grouped(densities, tasks, lambda task: [task.category]), self.bounds),
                "language": each(
                    grouped(densities, tasks, lambda t: [t.details.get("language", "")]), self.bounds
                ),
                "position": {
                    "mean place of an error": ratio("places", "placed", 100, 100),
                    "mean gap to what it contradicts": ratio("gaps", "paired", 100, 100),
                },
            },
            note=" ".join(notes) if scored else "",
            caution=caution if short > CAUTION_SHARE * len(scored) else "",
            figures={"findings_density": pooled_mean(found, self.bounds)},
            curves=[curve] if any(point.y for point in curve.lines["findings"]) else [],
        )

    def rank_values(self, items: Iterable[JudgedTask]) -> dict[str, float]:
        def words_per_error(marks: Mapping[str, Sequence[float]]) -> float:
            errors = sum(own[0] for name, own in marks.items() if name.startswith("category "))
            return marks["words"][0] / (1 + errors)

        return {item.task.id: words_per_error(item.marks) for item in items if item.score is not None}

    def export_responses(self, verdicts: BenchVerdicts) -> list[dict[str, Any]]:
        return [_record(item, verdicts.model) for item in verdicts.items if item.response is not None]

    def export_judgments(self, verdicts: BenchVerdicts) -> list[dict[str, Any]]:
        return [
            _record(item, verdicts.model)
            | {name: cell for name, cell in item.comments.items() if name != "judgment"}
            | {"evaluation_status": "completed"}
            for item in verdicts.items
            if item.score is not None
        ]


def _ours() -> Wording:
    return bundled_wording("constory", Wording)


def _described(row: BenchRow) -> Premise:
    details = {"language": row.label("language")}
    return Premise(
        id=row.id("id"), text=row.label("prompt"), category=row.label("task_type"), details=details
    )


def _words(story: str) -> int:
    """As published, but for scripts without spaces, where that would count paragraphs."""
    return length(story) if is_unspaced(story) else len(story.split())


def _ratio(scale: float, means: Floats) -> float:
    return float(scale * means[0] / means[1])


def _cell(cell: object) -> list[dict[str, Any]] | None:
    """A subtype's findings, or `None` if they cannot be read."""
    try:
        found = json.loads(cell, strict=False) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        return None
    if isinstance(found, list) and all(isinstance(one, dict) and "exact_quote" in one for one in found):
        return found
    return None


def _place(quote: object, story: str) -> float | None:
    """From 0 to 1. `story` has its white space collapsed."""
    wanted = " ".join(quote.split()) if isinstance(quote, str) else ""
    offsets: Iterable[int] = map(story.find, (wanted, wanted[:QUOTE_START]))
    return next((offset / len(story) for offset in offsets if offset >= 0), None) if wanted else None


def _judged(task: Premise, story: str, findings: Findings, category_of: Mapping[str, str]) -> JudgedTask:
    """As in the benchmark's code, an error is a subtype that has any finding."""
    names = [f"category {name}" for name in category_of.values()] + [f"tenth {n}" for n in TENTHS]
    marks = dict.fromkeys([*names, "findings", "placed", "places", "paired", "gaps"], 0.0)
    text, lines = " ".join(story.split()), []
    for subtype, own in findings.items():
        marks[f"category {category_of[subtype]}"] += bool(own)
        for finding in own:
            lines.append(f"{subtype}: “{finding['exact_quote']}” {finding.get('context') or ''}")
            place, other = (_place(finding.get(key), text) for key in ("exact_quote", "contradiction_pair"))
            added = {"findings": 1.0}
            if place is not None:
                added |= {"placed": 1, "places": place, f"tenth {int(10 * place) + 1}": 1}
                added |= {} if other is None else {"paired": 1, "gaps": abs(place - other)}
            marks |= {name: marks[name] + amount for name, amount in added.items()}
    marks["words"] = _words(story)
    cells = {
        f"{category_of[name]}_{name}": json.dumps(own, ensure_ascii=False) for name, own in findings.items()
    }
    return JudgedTask(
        task,
        PER * sum(map(bool, findings.values())) / marks["words"],
        marks={name: [mark] for name, mark in marks.items()},
        response=story,
        length=len(story),
        comments=cells | {"judgment": "\n".join(lines) or "No error was found."},
    )


def _record(item: JudgedTask, model: str | None) -> dict[str, Any]:
    return {
        "id": as_given(item.task.id),
        "language": item.task.details.get("language"),
        "task_type": item.task.category,
        "prompt": item.task.text,
        "model_name": model,
        "generated_story": item.response,
    }


BENCHMARK = ConStory()
