import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longform.cli.flags import DryRun, Format, FormatFlag, PlotsDir, options_from
from longform.cli.shell import say
from longform.errors import InputError
from longform.options import CallOptions

if TYPE_CHECKING:
    from longform.stories.leaderboard import Leaderboard
    from longform.sweep.file import Sweep
    from longform.sweep.prepare import PreparedRun
    from longform.sweep.task import Executor


def sweep(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A TOML file of runs.")],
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
    table overrides them, and a [grid] table of lists gives every combination.
    """
    from longform.calls.job import Job
    from longform.cli.paying import end, run_job
    from longform.sweep.file import read_sweep
    from longform.sweep.prepare import check_ready, prepare
    from longform.sweep.task import run_sweep, standings

    flags = {"budget": options_from(CallOptions, {"budget": budget}).budget, "runs_dir": runs_dir}
    wanted = read_sweep(file, {name: value for name, value in flags.items() if value is not None})
    runs = prepare(wanted)
    if dry_run:
        _show_remaining(wanted, runs, form)
        return
    check_ready(runs)
    job = Job()
    with _runner(runs, ray) as runner:
        endings = run_job(job, lambda: run_sweep(job, wanted, runs, runner))
    complete = all(ending.complete for ending in endings)
    if job.stopped and job.stopped[0] != "budget" and not complete:
        end(job, complete=False)
    board = standings(runs, endings)
    _report(board, form, wanted.name, plots_dir / f"{wanted.name}.png")
    if absent := [run.name for run in runs if run.name not in {result.run for result in board.results}]:
        say(f"Not begun: {', '.join(absent)}.")
    if failures := [f"{r.name}: {e.failure}" for r, e in zip(runs, endings, strict=True) if e.failure]:
        also = [job.stopped[1]] if job.stopped else []
        job.stopped = ("fatal", "\n".join([f"{len(failures)} of {len(runs)} runs failed.", *failures, *also]))
    end(job, complete=complete)


@contextlib.contextmanager
def _runner(runs: list["PreparedRun"], address: str | None) -> Iterator["Executor"]:
    from longform.sweep.task import LocalExecutor
    from slop.cluster import connected
    from slop.errors import SlopError

    if address is None:
        yield LocalExecutor()
        return
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(connected(address))
        except SlopError as error:
            raise InputError(str(error)) from None
        from longform.sweep.ray_runner import on_cluster

        yield stack.enter_context(on_cluster(runs))


def _show_remaining(wanted: "Sweep", runs: list["PreparedRun"], form: Format) -> None:
    from longform.display import terminal
    from longform.stories.remaining import estimate
    from longform.sweep.prepare import already_spent
    from longform.sweep.text import remaining_text

    estimates, cap = [estimate(run.plan) for run in runs], wanted.shared.budget
    if form is Format.json:
        print(terminal.as_json(estimates))
    else:
        terminal.show(*remaining_text(estimates, None if cap is None else cap - already_spent(runs)))


def _report(board: "Leaderboard", form: Format, title: str, path: Path) -> None:
    from longform.display import terminal
    from longform.stories.leaderboard_text import leaderboard_text
    from longform.stories.run_text import run_summary

    if form is Format.json:
        print(terminal.as_json(board.results))
    elif len(board.results) > 1:
        terminal.show(*leaderboard_text(board, terminal.console().width))
    elif board.results:
        terminal.show(*run_summary(board.results[0]))
    if any(result.score is not None for result in board.results):
        from longform.sweep.plot import plot_sweep

        try:
            plot_sweep(board.results, title, path)
        except OSError as error:
            say(f"Warning: the plot could not be saved as {path}: {error.strerror}. See --plots-dir.")
        else:
            print(f"Plot: {path}", file=sys.stderr if form is Format.json else sys.stdout)
