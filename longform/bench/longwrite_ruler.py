"""LongWrite-Ruler: words written against words asked, and the model's ceiling (THUDM/LongWriter)."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from longform.bench.asking import Asker
from longform.bench.benchmark import Aggregates, BenchVerdicts, JudgedTask, task_scores
from longform.bench.figures import (
    Curve,
    Figure,
    Measure,
    Point,
    Values,
    combined,
    each,
    grouped,
    line,
    without_false_certainty,
)
from longform.bench.longwriter import LongWriter, longwriter_words, loop_caution, looped_words
from longform.bench.rows import BenchRow
from longform.story import Premise

NEARLY = 0.8
"""A model that writes this share of the most that is asked has not shown its ceiling."""


class Ruler(LongWriter):
    title = "LongWrite-Ruler"
    bounds = (0.0, math.inf)
    score_name = "Ceiling"
    unit = "words"
    finding = "Its ceiling is {score}: the most that it writes on average, at any of the lengths asked"
    measures = {
        "without_loops": Measure(label="Ceiling without loops", low=0, high=None, unit="words"),
        "longest": Measure(label="Longest response", low=0, high=None, unit="words"),
    }
    headings = {"words_asked": "Words written"}
    source = "evaluation/longwrite_ruler.jsonl from github.com/THUDM/LongWriter"
    usual_tasks = 48
    has_judge = False

    def group_label(self, name: str) -> str:
        return f"{int(name):,}"

    async def judge(self, asker: Asker[Any], task: Premise, response: str) -> JudgedTask:
        return _measured(task, response)

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        """Its results are its responses. Their words are counted afresh."""
        response = self.response(row, task := self.task(row))
        return (
            JudgedTask(task, missing="writer: no response") if response is None else _measured(task, response)
        )

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        tasks = sorted((item.task for item in items), key=self.words_asked)
        fresh = {
            one.task.id: [] if one.score is None else [one.score - looped_words(one.response or "")]
            for one in items
        }
        written, unlooped = (
            grouped(words, tasks, lambda task: [str(self.words_asked(task))])
            for words in (task_scores(items), fresh)
        )
        dots = [Point(x=self.words_asked(one.task), y=one.score) for one in items if one.score is not None]
        counts = {"scored": len(dots), "total": len(items)}

        def ceiling(groups: Mapping[str, Values]) -> Figure:
            answered = [values for values in groups.values() if any(values.values())]
            found = combined(answered, np.max, self.bounds, fixed_sizes=True)
            return without_false_certainty(found.model_copy(update=counts))

        means = {"mean": each(written, self.bounds)}
        if unlooped != written:
            means["without loops"] = each(unlooped, self.bounds)
        curve = Curve(
            title="words written against words asked",
            x_label="Words asked",
            y_label="Words written",
            lines={name: line({int(x): y for x, y in own.items()}) for name, own in means.items()},
            dots=dots,
            diagonal=True,
        )
        overall, note, most = ceiling(written), "", max((round(dot.x) for dot in dots), default=0)
        if overall.score is not None and overall.score >= NEARLY * most:
            note = f"No more than {most:,} words were asked for and answered, so the ceiling may be higher."
        return Aggregates(
            overall,
            {"words_asked": means["mean"]},
            note=note,
            caution=loop_caution([item for item in items if item.score is not None], "the ceiling"),
            figures={
                "without_loops": ceiling(unlooped),
                "longest": Figure(score=max((d.y or 0 for d in dots), default=None), ci=None, **counts),
            },
            curves=[curve] if dots else [],
        )

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        return self.export_responses(verdicts)


def _measured(task: Premise, response: str) -> JudgedTask:
    words = longwriter_words(response)
    comments = {"judgment": f"{words:,} words were written, and {task.details['length']:,} asked for."}
    return JudgedTask(task, words, response=response, length=len(response), comments=comments)


BENCHMARK = Ruler()
