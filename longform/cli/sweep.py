"""`longform sweep`: do the many runs that one file lists."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longform.cli.flags import DryRun, Format, FormatFlag, PlotsDir, options_from
from longform.cli.output import save_plot
from longform.cli.shell import log_each_message_once, say
from longform.errors import InputError, options_as_keys
from longform.options import CallOptions, SlopOptions
from longform.slop_lists import using

if TYPE_CHECKING:
    from longform.bench.board import BenchBoard
    from longform.bench.result import BenchResult
    from longform.stories.leaderboard import Leaderboard
    from longform.stories.result import RunResult
    from longform.sweep.prepare import PreparedRun
    from longform.sweep.task import Executor


def sweep(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A TOML file of runs.")],
    lists: SlopOptions,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Ray cluster: HOST:PORT or auto.")
    ] = None,
    budget: Annotated[
        float | None, typer.Option(help="Cap the whole sweep's spend in US dollars. Wins over the file.")
    ] = None,
    runs_dir: Annotated[
        Path | None, typer.Option(help="The folder that holds runs. Default: the file's runs_dir, else runs.")
    ] = None,
    dry_run: DryRun = False,
    plots_dir: PlotsDir = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Run many models or settings with one judge and one budget. The same command resumes.

    The file's keys are the options of `run`, with underscores. Top-level keys are shared, each [[runs]]
    table overrides them, and a [grid] table of lists gives every combination. The keys benchmark and tasks
    make a run answer that benchmark.
    """
    from longform.cli.paying import pay
    from longform.display import terminal
    from longform.display.wording import dollars
    from longform.stories.leaderboard_text import board_text
    from longform.sweep.file import read_sweep
    from longform.sweep.prepare import already_spent, check_ready
    from longform.sweep.task import SweepTask

    log_each_message_once()
    flags = {"budget": options_from(CallOptions, {"budget": budget}).budget, "runs_dir": runs_dir}
    wanted = read_sweep(file, {name: value for name, value in (*flags.items(), *lists) if value is not None})
    task = SweepTask(wanted)

    def show(boards: "tuple[Leaderboard, BenchBoard]") -> None:
        from longform.bench.board_text import board_text as benchmarks_text
        from longform.bench.plot import plot_results
        from longform.sweep.plot import plot_sweep

        board, benchmarks = boards
        results: list[RunResult | BenchResult] = [*board.results, *benchmarks.results]
        if form is Format.json:
            print(terminal.as_json(results))
        elif results:
            stories = [*board_text(board, terminal.console().width)] if board.results else []
            others = [*benchmarks_text(benchmarks)] if benchmarks.results else []
            terminal.show(*stories, *([""] if stories and others else []), *others)
        if any(result.curves for result in benchmarks.results):
            save_plot(
                partial(plot_results, benchmarks.results), plots_dir / f"{task.name}_benchmarks.png", form
            )
        if any(result.score is not None for result in board.results):
            save_plot(partial(plot_sweep, board.results, task.name), plots_dir / f"{task.name}.png", form)
        if absent := [run.name for run in task.runs if run.name not in {one.run for one in results}]:
            say(f"Not begun: {', '.join(absent)}.")

    with using(wanted.shared.slop_lists), contextlib.ExitStack() as stack:
        if not dry_run:
            with options_as_keys():
                check_ready(task.runs)
            if ray is not None:
                task.executor = stack.enter_context(_cluster(task.runs, ray))
        pay(task, show, form, dry_run=dry_run)
    if dry_run and form is Format.text and task.options.budget is not None:
        terminal.show(
            f"The budget has {dollars(max(0, task.options.budget - already_spent(task.runs)))} left."
        )


@contextlib.contextmanager
def _cluster(runs: list["PreparedRun"], address: str) -> Iterator["Executor"]:
    from slop.errors import SlopError
    from slop.parallel import connected

    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(connected(address))
        except SlopError as error:
            raise InputError(str(error)) from None
        from longform.sweep.ray_runner import on_cluster

        yield stack.enter_context(on_cluster(runs))
