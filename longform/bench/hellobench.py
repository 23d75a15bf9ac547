"""HelloBench: weighted checklists for long writing of five kinds (Quehry/HelloBench)."""

import contextlib
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Annotated, Any

from pydantic import PositiveFloat

from longform.bench.asking import Asker, BenchWording, bundled_wording
from longform.bench.benchmark import Aggregates, Benchmark, BenchVerdicts, JudgedTask, task_scores
from longform.bench.figures import each, grouped, macro, pooled_mean
from longform.bench.marks import Scale
from longform.bench.rows import BenchRow, as_given, json_lines, label_key
from longform.display.wording import listed
from longform.errors import InputError
from longform.files import column_key
from longform.messages import Sampler
from longform.story import Premise
from longform.templates import placeholders

SCALE = Scale(0, 1, 0.25)
LONGEST_WORDS, LONGEST_TOKENS = 16_000, 24_000
"""The most that a length-constrained file asks for, and the token limit that was published for it."""
_AT_LEAST = re.compile(r"no shorter than (\d{3,6}) words")


class Wording(BenchWording):
    question: Annotated[str, placeholders("premise", required=["text", "checklist", "form"])]
    weights: dict[str, dict[str, tuple[PositiveFloat, ...]]]
    """By kind of task and category: a weight for each question."""

    def place(self, category: str) -> tuple[str, tuple[float, ...]]:
        """A category's kind of task and its weights, or neither."""
        found = (
            (kind, weights)
            for kind, own in self.weights.items()
            for name, weights in own.items()
            if label_key(name) == label_key(category)
        )
        return next(found, ("", ()))


class HelloBench(Benchmark):
    title = "HelloBench"
    bounds = (-300.0, 100.0)
    source = "the folder data/main_data, or a file of it, from github.com/Quehry/HelloBench"
    usual_tasks = 77
    sampler = Sampler(temperature=0.8)
    max_tokens = 16_384
    judgments_need_tasks = True
    wording = Wording
    finding = "It scores {score}, where 0 is three quarters of the checklist met"

    def task(self, row: BenchRow) -> Premise:
        category, questions = row.text("category").strip(), _listed(row.require("checklists"))
        kind, weights = _published().place(category)
        if not weights:
            raise row.error(f"HelloBench has no weights for the category {category!r:.40}")
        if len(questions) != len(weights) or not all(isinstance(one, str) and one for one in questions):
            raise row.error(f"'checklists' should list {len(weights)} questions, one for each weight")
        details = {"kind": kind, "checklist": questions}
        return Premise(id=self.id_of(row), text=row.text("instruction"), category=category, details=details)

    def words_asked(self, task: Premise) -> int:
        return _least_words(task.text) or super().words_asked(task)

    def token_limit(self, tasks: Sequence[Premise]) -> int:
        longest = max(_least_words(task.text) for task in tasks)
        return LONGEST_TOKENS if longest >= LONGEST_WORDS else self.max_tokens

    async def judge(self, asker: Asker[Wording], task: Premise, response: str) -> JudgedTask:
        names, weights = _names(task), asker.wording.place(task.category)[1]
        if len(weights) != len(names):
            raise InputError(
                f"{asker.wording.name} needs {len(names)} weights for {task.category}. Add them."
            )
        checklist = "\n".join(map("{}: {}".format, names, task.details["checklist"]))
        marks, reply = await asker.marks(asker.wording.question, names, SCALE, checklist=checklist)
        return replace(_scored(task, response, marks, weights), comments={"judgment": reply})

    def response(self, row: BenchRow, task: Premise) -> str | None:
        return None if self.mismatch(row, task) else row.optional_text("response")

    def mismatch(self, row: BenchRow, task: Premise) -> str:
        """The length-constrained files have other instructions under the same ids."""
        given = row.label("instruction") or task.text
        if column_key(given) == column_key(task.text):
            return ""
        asked = [
            f"at least {n:,} words" if (n := _least_words(t)) else "no length" for t in (given, task.text)
        ]
        if asked[0] == asked[1]:
            return "its instruction is not the task's. Give the task file that it was made from."
        return (
            f"its instruction asks for {asked[0]}, and the task's for {asked[1]}. HelloBench's length "
            "variants share their ids, so give the task file of the same variant."
        )

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        entries, names = _in_order(_listed(row.require("checklist_wise_evaluation"))), _names(task)
        if self.mismatch(row, task):
            return JudgedTask(task, missing="judged for another instruction")
        response = row.optional_text("response") if row.has("response") else None
        given = [SCALE.mark(entry.get("evaluation_score")) for entry in entries]
        marks = {name: mark for name, mark in zip(names, given, strict=False) if mark is not None}
        if not len(given) == len(marks) == len(names):
            return JudgedTask(task, missing="judge: unreadable", response=response)
        reasons = {name: str(entry.get("reason") or "") for name, entry in zip(names, entries, strict=True)}
        return replace(_scored(task, response, marks, _published().place(task.category)[1]), comments=reasons)

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        scores, tasks, bounds = task_scores(items), [item.task for item in items], self.bounds
        kinds = grouped(scores, tasks, lambda task: [task.details["kind"]])
        overall = pooled_mean(scores, bounds)
        if len(kinds) > 1:
            overall = macro([(1, values) for values in kinds.values()], bounds, fixed_sizes=True)
        notes = []
        if kinds and (absent := [self.group_label(k) for k in _published().weights if k not in kinds]):
            notes.append(
                f"HelloBench's overall score is over five kinds of task. This lacks {listed(absent)}."
            )
        if unscored := [self.group_label(k) for k, values in kinds.items() if not any(values.values())]:
            notes.append(f"There is no score without a verdict in {listed(unscored)}.")
        if len(least := {_least_words(task.text) for task in tasks}) == 1 and (words := least.pop()):
            notes.append(f"These tasks ask for at least {words:,} words, so compare only with that variant.")
        categories = grouped(scores, tasks, lambda task: [task.category])
        breakdown = {"task": each(kinds, bounds), "category": each(categories, bounds)}
        return Aggregates(overall, breakdown, note=" ".join(notes))

    def export_responses(self, verdicts: BenchVerdicts) -> str:
        return json_lines(_answered(item) for item in verdicts.items if item.response is not None)

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        def evaluation(item: JudgedTask) -> list[dict[str, Any]]:
            return [
                {
                    "checklist_id": number,
                    "reason": item.comments.get(name, item.comments.get("judgment")),
                    "evaluation_score": item.marks[name][0],
                }
                for number, name in enumerate(_names(item.task))
            ]

        scored = (item for item in verdicts.items if item.score is not None)
        return json_lines(
            _answered(item) | {"checklist_wise_evaluation": evaluation(item)} for item in scored
        )


def _published() -> Wording:
    return bundled_wording("hellobench", Wording)


def _names(task: Premise) -> list[str]:
    return [f"Question {number}" for number in range(1, len(task.details["checklist"]) + 1)]


def _least_words(instruction: str) -> int:
    return int(found[1]) if (found := _AT_LEAST.search(instruction)) else 0


def _listed(value: object) -> list[Any]:
    """A list, which a table holds as JSON."""
    with contextlib.suppress(ValueError, RecursionError):
        value = json.loads(value) if isinstance(value, str) else value
    return value if isinstance(value, list) else []


def _in_order(given: Sequence[Any]) -> list[dict[str, Any]]:
    """By `checklist_id`, where those number the questions. Otherwise as given."""
    entries = [one if isinstance(one, dict) else {"evaluation_score": one} for one in given]
    by_number = {str(entry.get("checklist_id")): entry for entry in entries}
    for first in (0, 1):
        if by_number.keys() == set(numbers := [str(first + at) for at in range(len(entries))]):
            return [by_number[number] for number in numbers]
    return entries


def _scored(
    task: Premise, response: str | None, marks: dict[str, float], weights: Sequence[float]
) -> JudgedTask:
    """HelloEval: the weighted marks out of 100, stretched so that 75 is 0."""
    points = 100 * fmean([marks[name] for name in _names(task)], weights)
    length = None if response is None else len(response)
    return JudgedTask(task, (points - 75) * 4, "", {n: [m] for n, m in marks.items()}, response, length)


def _answered(item: JudgedTask) -> dict[str, Any]:
    return {"id": as_given(item.task.id), "instruction": item.task.text, "response": item.response}


BENCHMARK = HelloBench()
