import enum
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longform.bench.options import BenchOptions
from longform.cli.flags import DryRun, Format, FormatFlag
from longform.cli.output import check_output, deliver
from longform.errors import InputError

if TYPE_CHECKING:
    from longform.bench.verdicts import BenchResult, BenchVerdicts


class Benchmark(enum.StrEnum):
    writingbench = "writingbench"
    wildbench = "wildbench"
    alignbench = "alignbench"


SOURCES = {
    "writingbench": "benchmark_query/benchmark_all.jsonl from github.com/X-PLUG/WritingBench",
    "wildbench": "the v2 test split of the data set allenai/WildBench",
    "alignbench": "data/data_v1.1_release.jsonl from github.com/THUDM/AlignBench",
}


def bench(
    name: Annotated[Benchmark, typer.Argument(case_sensitive=False, help="The benchmark.")],
    file: Annotated[Path | None, typer.Argument(help="Its task file. Optional with --judgments.")] = None,
    *,
    options: BenchOptions,
    dry_run: DryRun = False,
    form: FormatFlag = Format.text,
) -> None:
    """Run WritingBench, WildBench or AlignBench on its own task file. The same command resumes.

    Get the file from github.com/X-PLUG/WritingBench, the data set allenai/WildBench (v2), or
    github.com/THUDM/AlignBench.
    """
    _check(name, file, options)
    _check_exports(file, options, ())
    from longform.bench.reading import read_bench, read_judgments
    from longform.bench.result import bench_result, run_sheet, sheet_result

    if options.judgments or file is None:
        sheet = read_judgments(name.value, file, options)
        _check_exports(file, options, sheet.duels)
        _deliver(sheet, sheet_result(sheet, options.length_margin), options, form, export=not dry_run)
        return

    from longform.bench.task import baselines_of, bench_task, estimate_bench, perform_bench
    from longform.calls.job import Job
    from longform.cli.paying import end, run_job, show_estimate
    from longform.stories.judged import load_judged

    wanted = read_bench(name.value, file, options)
    _check_exports(file, options, [baseline.model for baseline in wanted.baselines])
    task, job = bench_task(wanted, options), Job()
    if dry_run:
        show_estimate(estimate_bench(wanted, task.plan()), form)
        return
    outcome = run_job(job, lambda: perform_bench(job, wanted, task))
    if outcome.complete or not job.stopped or job.stopped[0] == "budget":
        judged = load_judged(task.folder, outcome.plan.judging.name)
        sheet = run_sheet(judged, {one.id for one in wanted.tasks}, baselines_of(wanted, outcome.plan))
        sheet = replace(sheet, notes=list(wanted.notes))
        _deliver(sheet, bench_result(judged, sheet, options.length_margin), options, form)
    end(job, complete=outcome.complete)


def _check(name: Benchmark, file: Path | None, options: BenchOptions) -> None:
    """Refuse a flag that would be ignored."""
    given = options.model_fields_set
    if file is None and not options.judgments:
        raise InputError(f"Give the task file: {SOURCES[name]}.")
    if not given & {"test_model", "responses", "judgments"}:
        raise InputError("Give --test-model, or the model's --responses, or existing --judgments.")
    for_calls = {"responses", "baseline", "rubric", "guides", "redo_judging", "export_responses"}
    clashes = {
        "with --judgments, which calls no model": for_calls if options.judgments else set(),
        "with --responses": {"max_tokens", "reasoning_effort", "extra"} if options.responses else set(),
        "without a --baseline": set() if options.baseline or options.judgments else {"length_margin"},
        f"for {name}": {
            "writingbench": {"baseline", "length_margin"},
            "wildbench": {"subsets"},
            "alignbench": {"baseline", "length_margin", "subsets", "guides"},
        }[name],
    }
    for reason, flags in reversed(clashes.items()):
        if useless := sorted(given & flags):
            raise InputError(f"--{useless[0].replace('_', '-')} has no use {reason}. Leave it out.")
    if options.baseline and len(set(options.judge_model)) > 1:
        raise InputError("--baseline takes one judge, not a panel. Give --judge-model once.")


def _check_exports(file: Path | None, options: BenchOptions, baselines: Collection[str]) -> None:
    """Refuse an export that would replace an input, or another export."""
    from longform.bench.exporting import pair_paths

    inputs = [file, options.responses, options.guides, *options.judgments, *options.baseline]
    taken = {path.resolve() for path in (*inputs, *options.subsets) if path}
    pairs = pair_paths(options.export, baselines).values() if options.export else ()
    for output in filter(None, (options.export, options.export_responses, *pairs)):
        check_output(output)
        if output.resolve() in taken:
            raise InputError(f"This command already uses {output}. Export to another file.")
        taken.add(output.resolve())


def _deliver(
    sheet: "BenchVerdicts", result: "BenchResult", options: BenchOptions, form: Format, *, export: bool = True
) -> None:
    from longform.bench.exporting import exports
    from longform.bench.text import bench_summary
    from longform.display import terminal

    if form is Format.json:
        print(terminal.as_json(result))
    else:
        terminal.show(*bench_summary(result))
    for path, text in exports(sheet, options.export, options.export_responses) if export else ():
        deliver(text, path)
