"""From a benchmark's files to the work that they ask for, or to the verdicts that they already hold."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from longform.bench import alignbench, wildbench, wildbench_pairs, writingbench
from longform.bench.options import BenchOptions
from longform.bench.rows import BenchRow, by_id, only_model, read_rows
from longform.bench.task import Bench, Responses
from longform.bench.verdicts import BenchVerdicts, JudgedTask
from longform.errors import InputError
from longform.messages import Sampler
from longform.story import Premise

log = logging.getLogger(__name__)


class Format(Protocol):
    """What each benchmark's module provides."""

    SAMPLER: Sampler
    MAX_TOKENS: int

    @property
    def ID(self) -> tuple[str, ...]: ...
    @property
    def MODEL(self) -> tuple[str, ...]: ...
    def task(self, row: BenchRow) -> Premise: ...
    def response(self, row: BenchRow, task: Premise) -> str | None: ...
    def judgment(self, row: BenchRow, task: Premise) -> JudgedTask: ...
    def export_responses(self, sheet: BenchVerdicts) -> str: ...
    def export_judgments(self, sheet: BenchVerdicts) -> str: ...


FORMATS: dict[str, Format] = {"writingbench": writingbench, "wildbench": wildbench, "alignbench": alignbench}


def read_bench(name: str, path: Path, options: BenchOptions) -> Bench:
    form, every = FORMATS[name], _tasks(name, path)
    tasks = _in_subsets(name, every[: options.limit], path, options)
    responses = _responses(form, options.responses, every, tasks) if options.responses else None
    baselines = [_responses(form, one, every, tasks) for one in dict.fromkeys(options.baseline)]
    names = [baseline.model for baseline in baselines]
    if twice := next((model for model in names if names.count(model) > 1), None):
        raise InputError(f"Two of the baselines are named {twice}. Leave one out, or change its 'generator'.")
    notes = _limited(len(tasks), len(every))
    return Bench(name, tasks, form.SAMPLER, form.MAX_TOKENS, responses, baselines, notes)


def read_judgments(name: str, path: Path | None, options: BenchOptions) -> BenchVerdicts:
    """The task file is optional. It adds the breakdown, and shows which tasks have no verdict."""
    form, known = FORMATS[name], _tasks(name, path) if path else []
    files = {one: read_rows(one) for one in options.judgments}
    rows = [row for own in files.values() for row in own]
    aliases = _aliases(known)
    ids = [aliases[given].id if (given := row.id(*form.ID)) in aliases else given for row in rows]
    extra = [Premise(id=task, text="") for task in dict.fromkeys(ids) if task not in aliases]
    if known and len(extra) == len(set(ids)):
        raise InputError(f"None of the judgments is for a task in {path}. Check that the files go together.")
    tasks = {task.id: task for task in _in_subsets(name, [*known, *extra][: options.limit], path, options)}
    pairs = {row for row in rows if name == "wildbench" and wildbench_pairs.is_pair(row)}
    kept = [(row, task) for row, task in zip(rows, ids, strict=True) if task in tasks]
    read = [(row, form.judgment(row, tasks[task])) for row, task in kept if row not in pairs]
    scored = by_id(((row, item.task.id, item if item.score else None) for row, item in read), "verdict")
    unscored = {task.id: JudgedTask(task) for task in tasks.values()} | {
        item.task.id: item for _, item in read
    }
    model = only_model([row for row, _ in read], *form.MODEL)
    duels = {}
    if pairs:
        pair_files = {one: found for one, own in files.items() if (found := [r for r in own if r in pairs])}
        model = wildbench_pairs.tested_model(pair_files, model or options.test_model)
        played = [(row, task) for row, task in kept if row in pairs]
        found_duels = wildbench_pairs.read_duels([row for row, _ in played], [t for _, t in played], model)
        duels = {baseline: {task: own.get(task) for task in tasks} for baseline, own in found_duels.items()}
    items = [scored.get(task) or item for task, item in unscored.items()]
    notes = _limited(len(tasks), len(known) + len(extra))
    if name != "alignbench" and not known:
        notes.append("Give the task file too, for the breakdown and to count the tasks that have no verdict.")
    elif name != "alignbench" and (strays := sum(task.id in tasks for task in extra)):
        notes.append(f"{strays:,} judged tasks are not in {path}. They count overall, and in no group.")
    return BenchVerdicts(name, options.test_model or model or options.judgments[0].stem, items, duels, notes)


def _limited(used: int, every: int) -> list[str]:
    if used == every:
        return []
    return [f"These are only the first {used:,} of {every:,} tasks, which need not be like the rest."]


def _tasks(name: str, path: Path) -> list[Premise]:
    rows = read_rows(path)
    tasks = [FORMATS[name].task(row) for row in rows]
    by_id(((row, task.id, task) for row, task in zip(rows, tasks, strict=True)), "record")
    return list({task.id: task for task in tasks}.values())


def _in_subsets(name: str, tasks: list[Premise], path: Path | None, options: BenchOptions) -> list[Premise]:
    if name != "writingbench":
        return tasks
    return writingbench.with_subsets(tasks, writingbench.subset_files(options.subsets, path))


def _aliases(tasks: Sequence[Premise]) -> Mapping[str, Premise]:
    return {task.details.get("alias", task.id): task for task in tasks} | {task.id: task for task in tasks}


def _responses(form: Format, path: Path, every: Sequence[Premise], wanted: Sequence[Premise]) -> Responses:
    rows, tasks = read_rows(path), _aliases(every)
    matched = [(row, task) for row in rows if (task := tasks.get(row.id(*form.ID)))]
    found = by_id(((row, task.id, form.response(row, task)) for row, task in matched), "response")
    texts = {task.id: text for task in wanted if (text := found.get(task.id)) is not None}
    if not texts:
        raise InputError(f"{path} has no response to any of these tasks. Check that the files go together.")
    if strays := len(rows) - len(matched):
        log.warning("%s has %d responses to tasks that are not in the task file.", path, strays)
    if len(texts) < len(wanted):
        log.warning("%s has no response to %d of the %d tasks.", path, len(wanted) - len(texts), len(wanted))
    return Responses(only_model(rows, *form.MODEL) or path.stem, texts)
