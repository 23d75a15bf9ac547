"""Creative Writing v3: its rubric score (EQ-bench/creative-writing-bench). Its ratings are not made here."""

import contextlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from longform import files
from longform.bench.asking import Asker, BenchWording, bundled_wording
from longform.bench.benchmark import Aggregates, Benchmark, BenchVerdicts, JudgedTask, task_scores
from longform.bench.figures import each, piece_id, pooled_mean, prompt_of
from longform.bench.marks import Scale, read_marks
from longform.bench.rows import BenchRow, label_key, plain_number, read_json, read_rows
from longform.display.wording import criterion_name
from longform.errors import InputError
from longform.judging.replies import Unreadable
from longform.messages import Sampler
from longform.story import Premise
from longform.templates import placeholders

SCALE = Scale(0, 20)
ITERATIONS = 3
SEED = "<SEED>"
INVERTED = " (inverted)"
"""Ends the name of a flaw's second mark, which is turned round. So a verdict says what its flaws were."""
_SCORES_HEADING = re.compile(r"^[ \t*#]*\[Scores\]", re.IGNORECASE | re.MULTILINE)


class Wording(BenchWording):
    question: Annotated[str, placeholders("premise", required=["text", "criteria", "flaws", "form"])]
    criteria: tuple[str, ...] = Field(min_length=1)
    flaws: tuple[str, ...]

    @model_validator(mode="after")
    def _flaws_are_criteria(self) -> Self:
        if strays := [name for name in self.flaws if name not in self.criteria]:
            raise ValueError(f"the flaw {strays[0]!r} is not among the criteria. Add it, or remove it")
        return self


class CreativeWriting(Benchmark):
    title = "Creative Writing v3"
    bounds = (0.0, 100.0)
    score_name = "Rubric score"
    source = "data/creative_writing_prompts_v3.json from github.com/EQ-bench/creative-writing-bench"
    usual_tasks = 32 * ITERATIONS
    sampler = Sampler(temperature=0.7, min_p=0.1)
    max_tokens = 4_000
    shortest = 500
    model_fields = ("test_model",)
    exports_panels = False
    wording = Wording

    def group_label(self, name: str) -> str:
        return criterion_name(name.removesuffix(INVERTED), flaw=name.endswith(INVERTED))

    def rows(self, path: Path) -> list[BenchRow]:
        """A row for each piece: of the prompts, of a runs file, or of flat records."""
        pieces = [piece for row in _entries(path) for piece in _pieces(row)]
        if not pieces:
            raise InputError(f"{path} holds no pieces. Check that it is the right file.")
        return pieces

    def id_of(self, row: BenchRow) -> str:
        return piece_id(row.id("prompt_id", "id"), row.count("iteration", "iteration_index"))

    def task(self, row: BenchRow) -> Premise:
        prompt, modifier = row.text("writing_prompt", "base_prompt"), row.label("modifier")
        if SEED in prompt and not modifier:
            raise row.error(f"its prompt has {SEED}, and it has no 'seed_modifiers' to put there")
        return Premise(
            id=self.id_of(row),
            text=prompt.replace(SEED, modifier),
            title=row.label("title"),
            category=row.label("category"),
            details={"base_prompt": prompt, "modifier": modifier},
        )

    async def judge(self, asker: Asker[Wording], task: Premise, response: str) -> JudgedTask:
        wording = asker.wording
        criteria, flaws = "\n".join(wording.criteria), ", ".join(wording.flaws)
        marks, reply = await asker.marks(
            wording.question,
            wording.criteria,
            SCALE,
            optional=True,
            usual_tokens=800,
            criteria=criteria,
            flaws=flaws,
        )
        return _scored(task, response, marks, reply, wording)

    def response(self, row: BenchRow, task: Premise) -> str | None:
        text = row.optional_text("response" if row.has("response") else "model_response")
        return text if text and len(text.strip()) >= self.shortest and not self.mismatch(row, task) else None

    def mismatch(self, row: BenchRow, task: Premise) -> str:
        for name, what in ("base_prompt", "prompt"), ("modifier", "seed modifier"):
            given, own = row.label(name), task.details.get(name)
            if given and own and files.column_key(given) != files.column_key(own):
                return f"its {what} is not the task's. Give the prompts that it was made from."
        return ""

    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask:
        if not task.text and row.get("base_prompt"):
            task = self.task(row)
        if row.get("generation_failed") is True:
            return JudgedTask(task, missing="writer: failed")
        row.require("judge_scores", "raw_judge_text")
        if self.mismatch(row, task):
            return JudgedTask(task, missing="judged for another prompt")
        given, reply = row.get("judge_scores"), row.label("raw_judge_text")
        response = text if isinstance(text := row.get("model_response", "response"), str) else None
        with contextlib.suppress(Unreadable):
            return _scored(task, response, _known_marks(given, reply), reply, _published())
        return JudgedTask(task, missing="judge: unreadable" if given or reply else "not judged")

    def aggregate(self, items: Sequence[JudgedTask]) -> Aggregates:
        names = dict.fromkeys(name for item in items for name in item.marks)
        criteria = {
            name: {item.task.id: item.marks_for([name], 100 / SCALE.high) for item in items}
            for name in names
            if name + INVERTED not in names
        }
        usual = len(_published().criteria)
        thin = sum(2 * len(_as_given(item)) < usual for item in items if item.score is not None)
        note = f"Verdicts that mark under half of the criteria count in full: {thin:,} here."
        return Aggregates(
            pooled_mean(task_scores(items), self.bounds),
            {"criterion": each(criteria, self.bounds)},
            note=note if thin else "",
        )

    def export_responses(self, verdicts: BenchVerdicts) -> str:
        return _runs_file(verdicts, [item for item in verdicts.items if item.response is not None], False)

    def export_judgments(self, verdicts: BenchVerdicts) -> str:
        return _runs_file(verdicts, [item for item in verdicts.items if item.score is not None], True)


def _published() -> Wording:
    return bundled_wording("creative-writing", Wording)


def _entries(path: Path) -> list[BenchRow]:
    """Its own files are one object, by prompt or by run."""
    values = [] if files.kind_of(path) in (".csv", ".tsv", ".parquet") else list(read_json(path).values())
    whole = values[0] if len(values) == 1 else None
    if isinstance(whole, dict) and whole and all(isinstance(one, dict) for one in whole.values()):
        return [BenchRow(f"{path}, entry {key}", {"id": key} | one) for key, one in whole.items()]
    return read_rows(path)


def _pieces(row: BenchRow) -> Iterator[BenchRow]:
    def table(value: object) -> dict[str, Any]:
        if not isinstance(value := value or {}, dict):
            raise row.error(f"{value!r:.40} is not a JSON object")
        return value

    if row.has("creative_tasks"):
        blank = dict.fromkeys(["model_response", "judge_scores"]) | {"test_model": row.get("test_model")}
        for iteration, tasks in table(row.get("creative_tasks")).items():
            for prompt, task in table(tasks).items():
                for modifier, result in table(table(task).get("results_by_modifier")).items():
                    place = {"prompt_id": prompt, "iteration": iteration, "modifier": modifier}
                    fields = blank | task | table(result) | place
                    yield BenchRow(f"{row.place}, iteration {iteration}, prompt {prompt}", fields)
    elif row.has("writing_prompt") and not row.has("iteration"):
        modifiers = row.get("seed_modifiers") or [""]
        if not (isinstance(modifiers, list) and all(isinstance(one, str) for one in modifiers)):
            raise row.error("'seed_modifiers' should be a list of texts")
        fields = {name: row.get(name) for name in row.fields}
        for at in range(ITERATIONS):
            yield BenchRow(
                row.place, fields | {"iteration": at + 1, "modifier": modifiers[at % len(modifiers)]}
            )
    else:
        yield row


def _known_marks(given: object, reply: str) -> dict[str, float]:
    """The marks under the criteria's own names. The benchmark takes any other name for a merit."""
    names, lines = _published().criteria, _SCORES_HEADING.split(reply)[-1].splitlines()
    keys = set(map(label_key, names))

    def known(name: str) -> bool:
        return label_key(name.replace("’", "'").strip(" \t*-•#")) in keys

    if isinstance(given, dict) and given:
        scores = {name: mark for name, mark in given.items() if known(name)}
        return read_marks(json.dumps(scores), names, SCALE, optional=True)
    lines = [line for line in lines if known(line.partition(":")[0])]
    return read_marks("\n".join(lines), names, SCALE, optional=True)


def _scored(
    task: Premise, response: str | None, marks: dict[str, float], reply: str, wording: Wording
) -> JudgedTask:
    turned = {name + INVERTED: SCALE.high - mark for name, mark in marks.items() if name in wording.flaws}
    merits = [mark for name, mark in marks.items() if name not in wording.flaws]
    score = 100 / SCALE.high * fmean([*merits, *turned.values()])
    listed = {name: [mark] for name, mark in (marks | turned).items()}
    length = None if response is None else len(response)
    return JudgedTask(task, score, "", listed, response, length, {"judgment": reply})


def _as_given(item: JudgedTask) -> dict[str, float]:
    return {name: own[0] for name, own in item.marks.items() if not name.endswith(INVERTED)}


def _runs_file(verdicts: BenchVerdicts, items: Sequence[JudgedTask], judged: bool) -> str:
    tasks: dict[str, dict[str, Any]] = defaultdict(dict)
    for item in items:
        prompt, iteration = prompt_of(item.task.id), item.task.id.rpartition("~")[2]
        result: dict[str, Any] = {"model_response": item.response, "generation_failed": False}
        if judged:
            result["judge_scores"] = {name: plain_number(mark) for name, mark in _as_given(item).items()}
            result["raw_judge_text"] = item.comments["judgment"]
        modifier = item.task.details.get("modifier", "")
        tasks[iteration][prompt] = {
            "prompt_id": prompt,
            "base_prompt": item.task.details.get("base_prompt"),
            "seed_modifiers": [modifier],
            "iteration_index": int(iteration),
            "test_model": verdicts.model,
            "judge_model": None,
            "status": "completed" if judged else "generated",
            "results_by_modifier": {modifier: result},
        }
    run = {"test_model": verdicts.model, "creative_tasks": tasks}
    return json.dumps({f"longform_{verdicts.model}": run}, ensure_ascii=False, indent=2) + "\n"


BENCHMARK = CreativeWriting()
