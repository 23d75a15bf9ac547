"""`longform bench`: run a single-turn benchmark, and judge it."""

import enum
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from longform.bench.options import BENCHMARKS, BenchOptions
from longform.cli.flags import DryRun, Format, FormatFlag
from longform.cli.output import check_output, deliver, show_result
from longform.errors import InputError

if TYPE_CHECKING:
    from longform.bench.benchmark import BenchVerdicts
    from longform.bench.result import BenchResult


BenchmarkName: Any = enum.StrEnum("BenchmarkName", {name: name for name in BENCHMARKS})  # type: ignore[misc]


def bench(
    name: Annotated[BenchmarkName, typer.Argument(case_sensitive=False, help="The benchmark.")],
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
    from longform.bench.files import check_options, exports, read_bench, read_judgments
    from longform.bench.result import result_of_verdicts
    from longform.bench.task import BenchTask
    from longform.bench.text import bench_summary
    from longform.cli.paying import pay

    def show(found: "tuple[BenchResult, BenchVerdicts]") -> None:
        show_result(found[0], bench_summary, form)
        for path, text in () if dry_run else exports(found[1], options.export, options.export_responses):
            deliver(text, path)

    check_options(name.value, file, options)
    _check_exports(file, options, ())
    if options.judgments or file is None:
        verdicts = read_judgments(name.value, file, options)
        _check_exports(file, options, verdicts.compared)
        show((result_of_verdicts(verdicts, options.length_margin), verdicts))
    else:
        given = read_bench(name.value, file, options)
        _check_exports(file, options, [baseline.model for baseline in given.baselines])
        pay(BenchTask(given, options), show, form, dry_run=dry_run)


def _check_exports(file: Path | None, options: BenchOptions, baselines: Collection[str]) -> None:
    """Refuse an export that would replace an input, or another export."""
    from longform.bench.files import pair_paths

    inputs = [file, options.responses, options.guides, *options.judgments, *options.baseline]
    taken = {path.resolve() for path in (*inputs, *options.subsets) if path}
    pairs = pair_paths(options.export, baselines).values() if options.export else ()
    for output in filter(None, (options.export, options.export_responses, *pairs)):
        check_output(output)
        if output.resolve() in taken:
            raise InputError(f"This command already uses {output}. Export to another file.")
        taken.add(output.resolve())
