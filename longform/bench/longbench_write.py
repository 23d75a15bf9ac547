"""LongBench-Write: how near a response comes to the length asked, and how good it is (THUDM/LongWriter)."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from longform.bench.asking import Asker, BenchWording
from longform.bench.benchmark import Aggregates, BenchVerdicts, JudgedTask
from longform.bench.figures import (
    Figure,
    Measure,
    Values,
    each,
    grouped,
    macro,
    pooled_mean,
    without_false_certainty,
)
from longform.bench.longwriter import LongWriter, longwriter_words, loop_caution
from longform.bench.marks import Scale
from longform.bench.rows import BenchRow, json_lines, plain_number, read_rows
from longform.story import Premise
from longform.templates import placeholders

SCALE = Scale(1, 5)
DIMENSIONS = ("Relevance", "Accuracy", "Coherence", "Clarity", "Breadth and Depth", "Reading Experience")
BANDS = {0: "under 500", 500: "500 to 1,999", 2000: "2,000 to 3,999", 4000: "4,000 or more"}
"""The paper's groups, by the fewest words asked in each."""


class Wording(BenchWording):
    question: Annotated[str, placeholders("premise", required=["text", "form"])]


class LongBenchWrite(LongWriter):
    title = "LongBench-Write"
    bounds = (0.0, 100.0)
    measures = {
        "length_score": Measure(label="Length score", low=0, high=100),
        "quality_score": Measure(label="Quality score", low=0, high=100),
    }
    finding = "It scores {score}, the mean of a score for keeping to the length asked and one for quality"
    source = "evaluation/longbench_write.jsonl from github.com/THUDM/LongWriter"
    usual_tasks = 60
    wording = Wording

    def rows(self, path: Path) -> list[BenchRow]:
        """A file of judge results ends with a line of totals."""
        if rows := [row for row in read_rows(path) if row.has("prompt") or not row.has("total")]:
            return rows
        raise read_rows(path)[0].error("it has only totals, and no task")

    async def judge(self, asker: Asker[Wording], task: Premise, response: str) -> JudgedTask:
        marks, reply = await asker.marks(asker.wording.question, DIMENSIONS, SCALE, usual_tokens=400)
        return _scored(task, response, marks, reply)

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        """Read a verdict. A record without one still has a length."""
        task, response = task if task.text else self.task(row), self.response(row, task)
        if response is None:
            return JudgedTask(task, missing="writer: no response")
        scores = BenchRow(row.place, given if isinstance(given := row.get("scores"), dict) else {})
        marks = {name: mark for name in DIMENSIONS if (mark := SCALE.mark(scores.get(name))) is not None}
        if len(marks) < len(DIMENSIONS):
            why = "not judged" if given is None else "judge: unreadable"
            return JudgedTask(task, missing=why, response=response)
        return _scored(task, response, marks, scores.label("Analysis"))

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        bounds, tasks = self.bounds, sorted((item.task for item in items), key=self.words_asked)
        length = {i.task.id: [] if i.response is None else [_length(i.task, i.response)] for i in items}
        quality = _quality(items, DIMENSIONS)

        def band(task: Premise) -> list[str]:
            return [list(BANDS.values())[bisect_right(list(BANDS), self.words_asked(task)) - 1]]

        def overall(lengths: Values) -> Figure:
            """It counts the tasks that have both scores."""
            qualities = {task: quality[task] for task in lengths}
            found = macro([(1, lengths), (1, qualities)], bounds)
            return found.model_copy(update={"scored": sum(map(bool, qualities.values()))})

        def by(names: Callable[[Premise], list[str]]) -> dict[str, Figure]:
            return {
                name: without_false_certainty(overall(own))
                for name, own in grouped(length, tasks, names).items()
            }

        unjudged = sum(item.response is not None and item.score is None for item in items)
        note = f"Responses without a verdict count for length and not for quality: {unjudged:,} here."
        return Aggregates(
            overall(length),
            {
                "words_asked": by(band),
                "length_by_words_asked": each(grouped(length, tasks, band), bounds),
                "quality_by_words_asked": each(grouped(quality, tasks, band), bounds),
                "dimension": each({name: _quality(items, [name]) for name in DIMENSIONS}, bounds),
                "type": by(lambda task: [task.category]),
            },
            note=note if unjudged else "",
            caution=loop_caution(items, "the length score"),
            figures={
                "length_score": pooled_mean(length, bounds),
                "quality_score": pooled_mean(quality, bounds),
            },
        )

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        """A response with no verdict has no `scores`. It is kept, since it counts for length."""

        def scores(item: JudgedTask) -> dict[str, Any]:
            if item.score is None:
                return {}
            marks = {name: plain_number(item.marks[name][0]) for name in DIMENSIONS}
            return {"scores": {"Analysis": item.comments["judgment"], **marks}}

        return json_lines(
            self.record(one) | scores(one) for one in verdicts.items if one.response is not None
        )


def length_score(asked: int, written: int) -> float:
    """100 at the length asked, and 0 from four times it or from a third of it."""
    if written > asked:
        return 100 * max(0, 1 - (written / asked - 1) / 3)
    return 100 * max(0, 1 - (asked / written - 1) / 2) if written else 0


def _length(task: Premise, response: str) -> float:
    return length_score(task.details["length"], longwriter_words(response))


def _points(marks: Sequence[float]) -> float:
    return 25 * (fmean(marks) - 1)


def _quality(items: Sequence[JudgedTask], names: Sequence[str]) -> Values:
    return {item.task.id: [_points(own)] if (own := item.marks_for(names)) else [] for item in items}


def _scored(task: Premise, response: str, marks: dict[str, float], analysis: str) -> JudgedTask:
    score = (_length(task, response) + _points(list(marks.values()))) / 2
    listed = {name: [mark] for name, mark in marks.items()}
    return JudgedTask(task, score, "", listed, response, len(response), {"judgment": analysis})


BENCHMARK = LongBenchWrite()
