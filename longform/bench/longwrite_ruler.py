"""LongWrite-Ruler: words written against words asked, and the model's ceiling (THUDM/LongWriter)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from longform.bench.asking import Asker
from longform.bench.benchmark import Aggregates, Benchmark, BenchVerdicts, JudgedTask, task_scores
from longform.bench.figures import (
    Curve,
    Figure,
    Measure,
    Point,
    combined,
    each,
    grouped,
    line,
    without_false_certainty,
)
from longform.bench.rows import BenchRow, json_lines, plain_number, text_id
from longform.bench.words import longwriter_words
from longform.messages import Sampler
from longform.story import Premise

NEARLY = 0.8
"""A model that writes this share of the most that is asked has not shown its ceiling."""


class Ruler(Benchmark):
    title = "LongWrite-Ruler"
    bounds = (0.0, math.inf)
    score_name = "Ceiling"
    unit = "words"
    measures = {"longest": Measure(label="Longest response", low=0, high=None, unit="words")}
    headings = {"words_asked": "Words"}
    source = "evaluation/longwrite_ruler.jsonl from github.com/THUDM/LongWriter"
    sampler = Sampler(temperature=0.5)
    max_tokens = 32_768
    judgments_hold_tasks = True
    has_judge = False

    def task(self, row: BenchRow) -> Premise:
        details = {"length": row.count("length")}
        return Premise(
            id=self.id_of(row), text=row.text("prompt"), category=row.label("type"), details=details
        )

    def id_of(self, row: BenchRow) -> str:
        return text_id(row.text("prompt"))

    def words_asked(self, task: Premise) -> int:
        return int(task.details["length"])

    async def judge(self, asker: Asker[Any], task: Premise, response: str) -> JudgedTask:
        return _measured(task, response)

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        """Its results are its responses. Their words are counted afresh."""
        response = self.response(row, task := self.task(row))
        return (
            JudgedTask(task, missing="writer: no response") if response is None else _measured(task, response)
        )

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        words, tasks = task_scores(items), sorted((item.task for item in items), key=self.words_asked)
        groups = grouped(words, tasks, lambda task: [str(self.words_asked(task))])
        by_length = each(groups, self.bounds)
        answered = {asked: values for asked, values in groups.items() if any(values.values())}
        ceiling = combined(list(answered.values()), np.max, self.bounds, fixed_sizes=True)
        dots = [Point(x=self.words_asked(one.task), y=one.score) for one in items if one.score is not None]
        counts = {"scored": len(dots), "total": len(items)}
        curve = Curve(
            title="words written against words asked",
            x_label="Words asked",
            y_label="Words written",
            lines={"mean": line({int(asked): figure for asked, figure in by_length.items()})},
            dots=dots,
            diagonal=True,
        )
        note, most = "", max(map(int, answered), default=0)
        if ceiling.score is not None and ceiling.score >= NEARLY * most:
            note = f"No more than {most:,} words were asked for and answered, so the ceiling may be higher."
        return Aggregates(
            without_false_certainty(ceiling.model_copy(update=counts)),
            {"words_asked": by_length},
            note=note,
            figures={"longest": Figure(score=max((d.y or 0 for d in dots), default=None), ci=None, **counts)},
            curves=[curve] if dots else [],
        )

    def export_responses(self, verdicts: BenchVerdicts) -> str:
        return json_lines(
            {
                "prompt": item.task.text,
                "type": item.task.category,
                "length": self.words_asked(item.task),
                "response_length": plain_number(item.score),
                "response": item.response,
            }
            for item in verdicts.items
            if item.score is not None
        )

    export_judgments = export_responses


def _measured(task: Premise, response: str) -> JudgedTask:
    words = longwriter_words(response)
    comments = {"judgment": f"{words:,} words were written, and {task.details['length']:,} asked for."}
    return JudgedTask(task, words, response=response, length=len(response), comments=comments)


BENCHMARK = Ruler()
