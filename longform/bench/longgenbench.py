"""LongGenBench: numbered blocks, some of which must hold a given thing (mozhu621/LongGenBench)."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np

from longform.bench.asking import Asker, BenchWording
from longform.bench.benchmark import Aggregates, Benchmark, BenchVerdicts, JudgedTask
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
)
from longform.bench.marks import Scale
from longform.bench.rows import BenchRow, json_list, label_key, text_id
from longform.calls.models import first_failure
from longform.calls.question import Unanswered
from longform.display.wording import counted, listed
from longform.errors import InputError
from longform.judging.judge import object_schema
from longform.judging.replies import Unreadable
from longform.messages import Choice, Sampler
from longform.stats.bootstrap import Floats
from longform.story import Failure, Premise
from longform.templates import fence, fill, placeholders

KINDS = ("once", "range", "periodic")
SEPARATOR = "#*#"
MOST_BLOCKS = 10_000
SHORT_BLOCKS = 100
"""A task with more is from the 32K file."""
TENTHS = range(1, 11)
_PERCENT = (0.0, 100.0)
_FINISHED = re.compile(r"\*\*\* ?finished", re.IGNORECASE)
_ANSWER = re.compile(
    r"\W{0,20}(?:answer\W{1,9})?(yes|no)(?: *(?:[^\w /-]|- |$)| (?:it|the|this|there)\b)", re.IGNORECASE
)


class Wording(BenchWording):
    question: Annotated[str, placeholders("answer", required=["block", "item"])]
    answer: str
    json_answer: str


class LongGenBench(Benchmark):
    title = "LongGenBench"
    bounds = _PERCENT
    score_name = "Completion × STIC-2"
    unit = "%"
    finding = "It scores {score}, which is the share of blocks written times the share of checks met"
    measures = {
        key: Measure(label=label, low=0, high=100, unit="%")
        for key, label in {
            "completion": "Completion: blocks written",
            "stic_1": "STIC-1: checks met, in written blocks",
            "stic_2": "STIC-2: checks met, of all",
        }.items()
    }
    headings = {"type": "Blocks written, %", "check": "Checks met (STIC-1), %"}
    source = "Dataset/Dataset_short.json or Dataset_long.json from github.com/mozhu621/LongGenBench"
    usual_tasks = 400
    sampler = Sampler(temperature=0.95, top_p=0.95)
    judgments_hold_tasks = True
    wording = Wording

    def task(self, row: BenchRow) -> Premise:
        if (number := row.count("number")) > MOST_BLOCKS:
            raise row.error(f"it asks for more than the limit of {MOST_BLOCKS:,} blocks")
        checks = {kind: _by_block(row, f"checks_{kind}") for kind in KINDS}
        details = {"number": number, "prefix": row.label("prefix"), "checks": checks}
        text, kind = row.text("prompt", "input"), row.text("type").strip()
        return Premise(id=text_id(text), text=text, category=kind, details=details)

    def id_of(self, row: BenchRow) -> str:
        return text_id(row.text("input", "prompt"))

    def token_limit(self, tasks: Sequence[Premise]) -> int:
        return 32_000 if any(task.details["number"] > SHORT_BLOCKS for task in tasks) else 16_000

    def words_asked(self, task: Premise) -> int:
        return 22_000 if task.details["number"] > SHORT_BLOCKS else 11_000

    def filler(self, task: Premise, text: str) -> str:
        numbers = range(1, task.details["number"] + 1)
        body = text[: len(text) // len(numbers)]
        return "".join(f"{SEPARATOR} {task.category} {number}: {body}" for number in numbers)

    def reply(self, task: Premise, text: str) -> str:
        """The prompt ends with the first block's heading. A chat model may repeat it, or go on from it."""
        text = _FINISHED.split(text, maxsplit=1)[0]
        if 1 in _blocks(task, text):
            return text
        return f"{task.details['prefix']} {text}"

    async def judge(self, asker: Asker[Wording], task: Premise, response: str) -> JudgedTask:
        found = await _ask_checks(asker, task, response)
        if failure := first_failure(found.values()):
            raise Unanswered(failure)
        return _judged(task, response, {name: [mark] for name, mark in _answered(found).items()})

    async def marks_so_far(self, asker: Asker[Wording], task: Premise, response: str) -> dict[str, float]:
        """Each check is a call of its own, so one that fails does not void the others."""
        return _answered(await _ask_checks(asker, task, response))

    def response(self, row: BenchRow, task: Premise) -> str | None:
        """Blocks count as they are stored: their author has put back the first heading, or chosen not to."""
        blocks = row.require("output_blocks")
        if blocks is not None and not (isinstance(blocks, list) and all(isinstance(b, str) for b in blocks)):
            raise row.error("'output_blocks' should be a list of texts")
        return None if blocks is None else SEPARATOR.join(blocks)

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        task = task if task.text else self.task(row)
        if (response := self.response(row, task)) is None:
            return JudgedTask(task, missing="writer: no response")
        if not row.has(*(f"results_{kind}" for kind in KINDS)):
            return JudgedTask(task, response=response)
        given, blocks = {kind: _by_block(row, f"results_{kind}") for kind in KINDS}, _blocks(task, response)
        checks, marks = [check for check in _checks(task) if check[1] in blocks], {}
        for kind, number, _ in checks:
            said = label_key(given[kind].get(str(number), ""))
            if (mark := Scale(0, 1).mark({"yes": 1, "no": 0}.get(said, said))) is not None:
                marks[f"{kind} {number}"] = [mark]
        if len(marks) < len(checks):
            return JudgedTask(task, None, "judge: unreadable", marks, response)
        return _judged(task, response, marks)

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        written = {one.task.id: _blocks(one.task, one.response) for one in items if one.response is not None}

        def within(task: Premise, number: int, tenth: int | None) -> bool:
            return tenth in (None, min(10, max(1, -(-10 * number // task.details["number"]))))

        def completion(tenth: int | None = None) -> Values:
            def share(task: Premise) -> list[float]:
                wanted = [n for n in range(1, task.details["number"] + 1) if within(task, n, tenth)]
                return [100 * len(written[task.id].keys() & wanted) / len(wanted)] if wanted else []

            return {one.task.id: share(one.task) if one.task.id in written else [] for one in items}

        def checked(value: Callable[[JudgedTask, str, int], list[float]], tenth: int | None) -> Values:
            return {
                one.task.id: [
                    mark
                    for kind, number, _ in _checks(one.task)
                    if one.task.id in written and within(one.task, number, tenth)
                    for mark in value(one, kind, number)
                ]
                for one in items
            }

        def met(tenth: int | None = None, kinds: Sequence[str] = KINDS) -> Values:
            def marks(one: JudgedTask, kind: str, number: int) -> list[float]:
                return [100 * mark for mark in one.marks.get(f"{kind} {number}", ()) if kind in kinds]

            return checked(marks, tenth)

        def stic_2(tenth: int | None = None) -> list[Values]:
            """Its factors. A check with no verdict is left out of one, so it does not count as unmet."""
            reached = checked(lambda one, kind, number: [100.0 * (number in written[one.task.id])], tenth)
            return [reached, met(tenth)] if any(map(any, reached.values())) else [reached]

        def of_scored(figure: Figure) -> Figure:
            scored = sum(item.score is not None for item in items)
            return figure.model_copy(update={"scored": scored})

        product = partial(combined, combine=_product, bounds=_PERCENT)
        lines = {
            "completion": {10.0 * n: pooled_mean(completion(n), _PERCENT) for n in TENTHS},
            "STIC-1": {10.0 * n: pooled_mean(met(n), _PERCENT) for n in TENTHS},
            "STIC-2": {10.0 * n: product(stic_2(n)) for n in TENTHS},
        }
        curve = Curve(
            title="blocks written and checks met, along the text",
            x_label="Place among the blocks asked for (%, by tenths)",
            y_label="% of blocks or checks",
            lines={name: line(figures) for name, figures in lines.items()},
            y_max=100,
        )
        types = grouped(completion(), (item.task for item in items), lambda task: [task.category])
        headless = sum(1 not in blocks and 2 in blocks for blocks in written.values())
        notes = []
        if headless:
            notes.append(
                f"Block 1 counts as unwritten in {counted(headless, 'response')} without its heading."
            )
        if partly := sum(item.score is None and bool(item.marks) for item in items):
            notes.append(
                f"A task that lacks a check's verdict is missing, but its others count: {partly:,} here."
            )
        return Aggregates(
            of_scored(product([completion(), *stic_2()])),
            {
                "type": each(types, _PERCENT),
                "check": each({kind: met(kinds=[kind]) for kind in KINDS}, _PERCENT),
            },
            note=" ".join(notes),
            figures={
                "completion": pooled_mean(completion(), _PERCENT),
                "stic_1": of_scored(pooled_mean(met(), _PERCENT)),
                "stic_2": of_scored(product(stic_2())),
            },
            curves=[curve] if written else [],
        )

    def totals(self, rows: Sequence[BenchRow], model: str) -> tuple[str | None, Aggregates] | None:
        """The authors' `static.csv` has a row of counts for each run."""
        if not rows[0].has("Total Checks"):
            return None
        runs = {row.text("Filename").removesuffix(".json"): row for row in rows}
        names = [name for name in runs if label_key(name) == label_key(model.removesuffix(".json"))]
        names = names or [name for name in runs if label_key(model) in label_key(name)]
        if len(names) != 1:
            raise InputError(f"Name one of these runs with --test-model: {listed(names or list(runs), 30)}.")
        row = runs[names[0]]
        every, judged, yes = row.count("Total Checks"), row.number("Total Results"), row.number("Total Yes")
        if not (0 <= yes <= judged <= every and 0 <= (completion := row.number("CR")) <= 100):
            raise row.error("its counts cannot be those of one run")

        def figure(score: float | None) -> Figure:
            return Figure(score=score, ci=None, scored=0, total=0)

        scores = {"completion": completion, "stic_1": 100 * yes / judged if judged else None}
        figures = {key: figure(one) for key, one in (scores | {"stic_2": 100 * yes / every}).items()}
        note = "These come from a table of counts, which gives no intervals."
        return names[0], Aggregates(figure(completion * yes / every), {}, note=note, figures=figures)

    def export_responses(self, verdicts: BenchVerdicts) -> str:
        return json_list(_record(item) for item in verdicts.items if item.response is not None)

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        """A check with no verdict has no result. A split panel's result is its share of yes."""

        def results(item: JudgedTask) -> Iterator[tuple[str, dict[str, object]]]:
            marks = [(name.partition(" "), own[0]) for name, own in item.marks.items()]
            for kind in KINDS if item.score is not None or marks else ():
                yield f"results_{kind}", {n: _said(mark) for (k, _, n), mark in marks if k == kind}

        return json_list(
            _record(one) | dict(results(one)) for one in verdicts.items if one.response is not None
        )


def _product(percentages: Floats) -> float:
    return float(100 * np.prod(percentages / 100))


def _by_block(row: BenchRow, name: str) -> dict[str, str]:
    given = (row.require(name) if name.startswith("checks") else row.get(name)) or {}
    if not isinstance(given, dict) or not all(re.fullmatch(r"\d{1,9}", key.strip()) for key in given):
        raise row.error(f"{name!r} should be an object with block numbers as its keys")
    return {str(int(key)): str(value) for key, value in given.items() if value is not None}


def _checks(task: Premise) -> list[tuple[str, int, str]]:
    """Each check's kind, block and item."""
    return [(kind, int(n), item) for kind, own in task.details["checks"].items() for n, item in own.items()]


def _blocks(task: Premise, response: str) -> dict[int, str]:
    """A piece is the block that it first names, unless an earlier piece is."""
    heading, blocks = re.compile(rf"{re.escape(task.category)} (\d{{1,9}})"), dict[int, str]()
    for piece in response.split(SEPARATOR):
        if found := heading.search(piece):
            blocks.setdefault(int(found[1]), piece)
    return blocks


async def _ask_checks(asker: Asker[Wording], task: Premise, response: str) -> dict[str, float | Failure]:
    """For each check whose block was written: 1 if it is met, 0 if not, or why that is not known."""
    wording, blocks = asker.wording, _blocks(task, response)
    answer = wording.json_answer if asker.method.judge.structured else wording.answer

    async def holds(number: int, item: str) -> float:
        values = {"block": fence("block", blocks[number].strip()), "item": fence("item", item)}
        found, _ = await asker.ask(
            fill(wording.question, values | {"answer": answer}),
            _read_answer,
            usual_tokens=5,
            schema=object_schema({"answer": {"type": "string", "enum": ["yes", "no"]}}),
            form=(Choice("", ("yes", "no")),),
        )
        return found

    checks = [check for check in _checks(task) if check[1] in blocks]
    asked = list(dict.fromkeys((number, item) for _, number, item in checks))
    met = dict(zip(asked, await asker.models.each(holds(*one) for one in asked), strict=True))
    return {f"{kind} {number}": met[number, item] for kind, number, item in checks}


def _answered(found: dict[str, float | Failure]) -> dict[str, float]:
    return {name: mark for name, mark in found.items() if not isinstance(mark, Failure)}


def _read_answer(reply: str) -> float:
    """A reply that opens with yes or no, or else ends with a line that does."""
    lines = reply.strip().splitlines()
    found = (_ANSWER.match(text) for text in (reply.strip(), *lines[-1:]))
    if len(said := {one[1].lower() for one in found if one}) != 1:
        raise Unreadable("it is neither yes nor no")
    return float(said == {"yes"})


def _said(mark: float) -> object:
    return {1.0: "yes", 0.0: "no"}.get(mark, mark)


def _judged(task: Premise, response: str, marks: dict[str, list[float]]) -> JudgedTask:
    """A task's own score is its STIC-2."""
    score = 100 * sum(own[0] for own in marks.values()) / max(1, len(_checks(task)))
    said = json.dumps({name: _said(own[0]) for name, own in marks.items()})
    return JudgedTask(task, score, "", marks, response, len(response), {"judgment": said})


def _record(item: JudgedTask) -> dict[str, Any]:
    task, response = item.task, item.response or ""
    return {
        "input": task.text,
        **{f"checks_{kind}": own for kind, own in task.details["checks"].items()},
        "type": task.category,
        "number": task.details["number"],
        "output_blocks": response.split(SEPARATOR),
        "word_count": len(response.split()),
    }


BENCHMARK = LongGenBench()
