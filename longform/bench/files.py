"""A benchmark's files: the work that they ask for, the verdicts that they hold, and exports."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from longform.bench import pair_files
from longform.bench.benchmark import (
    BENCH_OPTIONS,
    Benchmark,
    BenchVerdicts,
    Export,
    JudgedTask,
    benchmark_named,
)
from longform.bench.figures import prompt_of
from longform.bench.options import BenchOptions
from longform.bench.pair_files import export_pairs
from longform.bench.rows import BenchRow, by_id, files_in, json_lines, label_key, only_model
from longform.display.wording import listed
from longform.errors import InputError, flag
from longform.files import kind_of
from longform.providers.reasoning import split_reasoning
from longform.store.disk import safe_name
from longform.stories.rows import csv_text
from longform.story import Premise

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Responses:
    model: str
    texts: Mapping[str, str]
    """By task id."""


@dataclass(frozen=True)
class BenchFiles:
    """The tasks, responses and baselines that the user's files hold."""

    name: str
    tasks: Sequence[Premise]
    responses: Responses | None = None
    baselines: Sequence[Responses] = ()
    notes: Sequence[str] = ()


def check_options(name: str, paths: Sequence[Path], options: BenchOptions) -> None:
    """Refuse an option that would be ignored."""
    benchmark, given = benchmark_named(name), options.model_fields_set
    if not paths and (benchmark.judgments_need_tasks or not options.judgments):
        raise InputError(f"Give the task file: {benchmark.source}.")
    if not given & {"test_model", "responses", "judgments"}:
        raise InputError("Give --test-model, or the model's --responses, or existing --judgments.")
    for_calls = {"responses", "baseline", "rubric", "guides", "redo_judging", "export_responses"}
    clashes = {
        f"for {name}": set(BENCH_OPTIONS) - set(benchmark.options),
        "without a --baseline": set() if options.baseline or options.judgments else {"length_margin"},
        "with --responses": {"max_tokens", "reasoning_effort", "extra"} if options.responses else set(),
        "with --judgments, which calls no model": for_calls if options.judgments else set(),
    }
    for reason, unused in clashes.items():
        if useless := sorted(given & unused):
            raise InputError(f"{flag(useless[0])} has no use {reason}. Leave it out.")
    if options.baseline and len(set(options.judge_model)) > 1:
        raise InputError("--baseline takes one judge, not a panel. Give --judge-model once.")
    if options.export and len(set(options.judge_model)) > 1 and not benchmark.exports_panels:
        raise InputError(f"--export for {name} holds one judge's verdicts. Give --judge-model once.")
    if options.judge_model and not benchmark.has_judge:
        log.info("%s has no judge, so none is asked.", benchmark.title)


def read_bench(name: str, paths: Path | Sequence[Path], options: BenchOptions) -> BenchFiles:
    benchmark, paths = benchmark_named(name), [paths] if isinstance(paths, Path) else paths
    every = _tasks(benchmark, paths)
    tasks = benchmark.with_details(_first(every, options.limit), paths[0], options)
    responses = None
    if options.responses:
        responses = _responses(benchmark, options.responses, every, tasks, options.test_model)
    baselines = [_responses(benchmark, one, every, tasks) for one in dict.fromkeys(options.baseline)]
    names = [baseline.model for baseline in baselines]
    if twice := next((model for model in names if names.count(model) > 1), None):
        raise InputError(f"Two of the baselines are named {twice}. Leave one out, or change its 'generator'.")
    notes = _limited(len(tasks), len(every))
    return BenchFiles(name, tasks, responses, baselines, notes)


def read_judgments(name: str, paths: Sequence[Path], options: BenchOptions) -> BenchVerdicts:
    """Read the benchmark's own judge results. The task file is mostly optional: it adds the breakdown."""
    benchmark = benchmark_named(name)
    known, path = _tasks(benchmark, paths), listed([str(one) for one in paths])
    files = {one: benchmark.rows(one) for one in files_in(options.judgments, benchmark.suffixes)}
    given_rows = [row for own in files.values() for row in own]
    rows = _of_model(benchmark, given_rows, options.test_model)
    if totals := benchmark.totals(rows, options.test_model):
        if options.export or options.limit:
            raise InputError("These judgments are totals, so they have no tasks to --export or --limit.")
        return BenchVerdicts(name, totals[0], [], totals=totals[1])
    aliases = _aliases(known)
    ids = [aliases[given].id if (given := benchmark.id_of(row)) in aliases else given for row in rows]
    extra = [Premise(id=task, text="") for task in dict.fromkeys(ids) if task not in aliases]
    if known and len(extra) == len(set(ids)):
        raise InputError(f"None of the judgments is for a task in {path}. Check that the files go together.")
    every = [*known, *([] if benchmark.judgments_need_tasks else extra)]
    wanted = benchmark.with_details(_first(every, options.limit), paths[0] if paths else None, options)
    tasks = {task.id: task for task in wanted}
    pairs = {row for row in rows if benchmark.is_pair(row)}
    kept = [(row, task) for row, task in zip(rows, ids, strict=True) if task in tasks]
    read = [(row, benchmark.judgment(row, tasks[task])) for row, task in kept if row not in pairs]
    scored = by_id(((row, one.task.id, None if one.score is None else one) for row, one in read), "verdict")
    unscored = {task.id: JudgedTask(task) for task in tasks.values()} | {
        item.task.id: item for _, item in read
    }
    model = only_model([row for row, _ in read], *benchmark.model_fields)
    compared = {}
    if pairs:
        with_pairs = {one: found for one, own in files.items() if (found := [r for r in own if r in pairs])}
        model = pair_files.tested_model(with_pairs, model or options.test_model)
        played = [(row, task) for row, task in kept if row in pairs]
        by_baseline = pair_files.read_pairs([row for row, _ in played], [t for _, t in played], model)
        compared = {
            baseline: {task: own.get(task) for task in tasks} for baseline, own in by_baseline.items()
        }
    items = [scored.get(task) or item for task, item in unscored.items()]
    mismatch = _mismatch(benchmark, ((row, item.task) for row, item in read if not scored[item.task.id]))
    if mismatch and benchmark.aggregate(items).overall.score is None:
        raise InputError(mismatch)
    notes = _limited(len(tasks), len(every))
    if benchmark.judgments_need_tasks and extra:
        notes.append(f"Judged tasks that are not in {path} are left out: {len(extra):,} here.")
    elif not benchmark.judgments_hold_tasks and not known:
        notes.append("Give the task file too, for any breakdown that needs it and to count unjudged tasks.")
    elif not benchmark.judgments_hold_tasks and (strays := sum(task.id in tasks for task in extra)):
        notes.append(f"Judged tasks that are not in {path} count overall, and in no group: {strays:,} here.")
    model = options.test_model or model or _stem(options.judgments[0])
    return BenchVerdicts(name, model, items, compared, notes, rivals=_rivals(benchmark, given_rows, rows))


def _rivals(
    benchmark: Benchmark, every: Sequence[BenchRow], own: Sequence[BenchRow]
) -> list[dict[str, float]]:
    """The `rank_values` of the other models in the same files."""
    by_model: dict[str, dict[str, float]] = defaultdict(dict)
    tested = set(own)
    for row in every if benchmark.mean_rank else ():
        if row not in tested:
            item = benchmark.judgment(row, Premise(id=benchmark.id_of(row), text=""))
            by_model[label_key(row.label(*benchmark.model_fields))] |= benchmark.rank_values([item])
    return list(by_model.values())


def _mismatch(benchmark: Benchmark, records: Iterable[tuple[BenchRow, Premise]]) -> str:
    """What is wrong with the first record that answers another prompt than its task's, if any does."""
    for row, task in records:
        if cause := benchmark.mismatch(row, task):
            return f"{row.place} does not answer task {task.id}: {cause}"
    return ""


def _limited(used: int, every: int) -> list[str]:
    if used == every:
        return []
    return [f"These are only the first {used:,} of {every:,} tasks, which need not be like the rest."]


def _first(tasks: list[Premise], limit: int | None) -> list[Premise]:
    """The tasks of the first so many prompts."""
    prompts = set(list(dict.fromkeys(prompt_of(task.id) for task in tasks))[:limit])
    return [task for task in tasks if prompt_of(task.id) in prompts]


def _rows(benchmark: Benchmark, paths: Iterable[Path]) -> list[BenchRow]:
    return [row for path in files_in(paths, benchmark.suffixes) for row in benchmark.rows(path)]


def _of_model(benchmark: Benchmark, rows: list[BenchRow], model: str) -> list[BenchRow]:
    """Of a file that holds several models, the records of the one that is named."""
    names = {row: row.label(*benchmark.model_fields) for row in rows if not benchmark.is_pair(row)}
    if len(models := {label_key(name): name for name in names.values() if name}) < 2:
        return rows
    if label_key(model) not in models:
        try:
            only_model(list(names), *benchmark.model_fields)
        except InputError as error:
            raise InputError(
                f"{error} Or name one with --test-model: {listed([*models.values()], 8)}."
            ) from None
    return [row for row in rows if row not in names or label_key(names[row]) == label_key(model)]


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _tasks(benchmark: Benchmark, paths: Sequence[Path]) -> list[Premise]:
    rows = _rows(benchmark, paths)
    tasks = [benchmark.task(row) for row in rows]
    by_id(((row, task.id, task) for row, task in zip(rows, tasks, strict=True)), "record")
    return list({task.id: task for task in tasks}.values())


def _aliases(tasks: Sequence[Premise]) -> Mapping[str, Premise]:
    return {task.details.get("alias", task.id): task for task in tasks} | {task.id: task for task in tasks}


def _responses(
    benchmark: Benchmark, path: Path, every: Sequence[Premise], wanted: Sequence[Premise], model: str = ""
) -> Responses:
    rows, tasks = _of_model(benchmark, _rows(benchmark, [path]), model), _aliases(every)
    matched = [(row, task) for row in rows if (task := tasks.get(benchmark.id_of(row)))]
    found = by_id(((row, task.id, benchmark.response(row, task)) for row, task in matched), "response")
    given = {task.id: text for task in wanted if (text := found.get(task.id)) is not None}
    answers = {task: split_reasoning(text)[0] for task, text in given.items()}
    # Reasoning that never ends in an answer is no response.
    texts = {task: answer for task, answer in answers.items() if answer or not given[task]}
    if reasoned := sum(answers[task] != text for task, text in given.items()):
        log.info("%s: the judge is not shown the reasoning in %d of the responses.", path, reasoned)
    if not texts:
        raise InputError(
            _mismatch(benchmark, matched)
            or f"{path} has no response to any of these tasks. Check that the files go together."
        )
    if strays := len(rows) - len(matched):
        log.warning("%s has %d responses to tasks that are not in the task file.", path, strays)
    if len(texts) < len(wanted):
        log.warning("%s has no response to %d of the %d tasks.", path, len(wanted) - len(texts), len(wanted))
    return Responses(only_model(rows, *benchmark.model_fields) or path.stem, texts)


def exports(
    verdicts: BenchVerdicts, judgments: Path | None, responses: Path | None
) -> Iterator[tuple[Path, str]]:
    """Each file to write. Pairwise results go beside the scores, in a file for each baseline."""
    form = benchmark_named(verdicts.benchmark)
    if responses:
        yield responses, _as_file(form.export_responses(verdicts), responses)
    if judgments:
        yield judgments, _as_file(form.export_judgments(verdicts), judgments)
        for baseline, path in pair_paths(judgments, verdicts.compared).items():
            yield path, export_pairs(verdicts.model or "model", baseline, verdicts.compared[baseline])


def _as_file(export: Export, path: Path) -> str:
    if isinstance(export, str):
        return export
    return csv_text(export, list(export[0])) if export and kind_of(path) == ".csv" else json_lines(export)


def pair_paths(judgments: Path, baselines: Collection[str]) -> dict[str, Path]:
    """Name each baseline's file: by its name without the vendor, unless two would then share one."""
    names = [safe_name(baseline.rpartition("/")[2]) for baseline in baselines]
    if len({name.lower() for name in names}) < len(names):
        names = [f"{name}.{number}" for number, name in enumerate(names, 1)]
    paths = (judgments.with_name(f"{judgments.stem}.vs.{name}.json") for name in names)
    return dict(zip(baselines, paths, strict=True))
