"""`longform bench`: run a single-turn benchmark, and judge it."""

import enum
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from longform.bench.options import BENCHMARKS, BenchOptions
from longform.cli.flags import DryRun, Format, FormatFlag, PlotsDir
from longform.cli.output import check_output, deliver, save_plot, show_result, warnings_seen, without_warned
from longform.errors import InputError, LongformError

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

    def show(found: "tuple[BenchResult, BenchVerdicts]", warned: Collection[str] = ()) -> None:
        for path, text in () if dry_run else exports(found[1], options.export, options.export_responses):
            deliver(text, path)
        show_result(found[0], lambda result: bench_summary(without_warned(result, warned)), form)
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
        result = result_of_verdicts(verdicts, options.length_margin)
        show((result, verdicts))
        if not _has_figures(result, verdicts):
            raise LongformError("None of these judgments gives a score.")
    else:
        given = read_bench(name.value, paths, options)
        _check_exports(paths, options, [baseline.model for baseline in given.baselines])
        with warnings_seen() as warned:
            pay(BenchTask(given, options), partial(show, warned=warned), form, dry_run=dry_run)


def _has_figures(result: "BenchResult", verdicts: "BenchVerdicts") -> bool:
    """Some tasks' scores, pairs or ratings are of use even where there is no overall score."""
    figures = (one.score is not None for one in result.figures.values())
    pairs = (pair for compared in verdicts.compared.values() for pair in compared.values())
    return bool(result.tasks.scored or result.ratings or any(figures) or any(pairs))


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
