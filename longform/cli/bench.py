"""`longform bench`: run a single-turn benchmark, and judge it."""

import enum
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from longform.bench.options import BENCHMARKS, BenchOptions
from longform.cli.flags import DryRun, Format, FormatFlag, PlotsDir
from longform.cli.output import check_output, deliver, save_plot, show_result
from longform.errors import InputError

if TYPE_CHECKING:
    from longform.bench.benchmark import BenchVerdicts
    from longform.bench.result import BenchResult


BenchmarkName: Any = enum.StrEnum("BenchmarkName", {name: name for name in BENCHMARKS})  # type: ignore[misc]


def bench(
    name: Annotated[BenchmarkName, typer.Argument(case_sensitive=False, help="The benchmark.")],
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...", help="Its task files or their folder. Optional with --judgments."
        ),
    ] = None,
    *,
    options: BenchOptions,
    dry_run: DryRun = False,
    plots_dir: PlotsDir = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Run one of the field's benchmarks on its own task file. The same command resumes.

    Give the name alone to be told where its file is.
    """
    from longform.bench.files import check_options, exports, read_bench, read_judgments
    from longform.bench.result import result_of_verdicts
    from longform.bench.task import BenchTask
    from longform.bench.text import bench_summary
    from longform.cli.paying import pay
    from longform.store.disk import safe_name

    def show(found: "tuple[BenchResult, BenchVerdicts]") -> None:
        for path, text in () if dry_run else exports(found[1], options.export, options.export_responses):
            deliver(text, path)
        show_result(found[0], bench_summary, form)
        if found[0].curves and not dry_run:
            from longform.bench.plot import plot_results

            stem = found[0].run or safe_name(f"{name.value}_{found[0].test_model}")
            save_plot(partial(plot_results, [found[0]]), plots_dir / f"{stem}.png", form)

    paths = files or []
    check_options(name.value, paths, options)
    _check_exports(paths, options, ())
    if options.judgments:
        verdicts = read_judgments(name.value, paths, options)
        _check_exports(paths, options, verdicts.compared)
        show((result_of_verdicts(verdicts, options.length_margin), verdicts))
    else:
        given = read_bench(name.value, paths, options)
        _check_exports(paths, options, [baseline.model for baseline in given.baselines])
        pay(BenchTask(given, options), show, form, dry_run=dry_run)


def _check_exports(paths: Sequence[Path], options: BenchOptions, baselines: Collection[str]) -> None:
    """Refuse an export that would replace an input, or another export."""
    from longform.bench.files import pair_paths

    inputs = [*paths, options.responses, options.guides, *options.judgments, *options.baseline]
    taken = {path.resolve() for path in (*inputs, *options.subsets) if path}
    pairs = pair_paths(options.export, baselines).values() if options.export else ()
    for output in filter(None, (options.export, options.export_responses, *pairs)):
        check_output(output)
        if output.suffix.lower() == ".parquet":
            raise InputError(f"Exports are text, so {output} would be no Parquet file. Give another suffix.")
        if output.resolve() in taken or (output.exists() and output.resolve().parent in taken):
            raise InputError(f"This command already uses {output}. Export to another file.")
        taken.add(output.resolve())
