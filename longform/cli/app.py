"""The list of commands."""

import atexit
import contextlib
import functools
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from longform.cli import (
    agreement,
    bench,
    branch,
    checks,
    compare,
    copying,
    explain,
    files,
    gate,
    judgings,
    reports,
    run,
    sweep,
    view,
)
from longform.cli.help import GroupedCommands, GroupedFlags
from longform.cli.shell import command, load_dotenv

app = typer.Typer(
    cls=GroupedCommands,
    epilog="Start with `longform run --test-model MODEL --dry-run`, which prints the cost and calls nothing.",
    help="Measure how well a language model writes a long story, and where it falls apart.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)

JOBS: dict[str, dict[str, Callable[..., None]]] = {
    "Measure a model": {
        "run": run.run,
        "doctor": run.doctor,
        "demo": run.demo,
        "judge": run.judge,
        "sweep": sweep.sweep,
        "bench": bench.bench,
    },
    "Read the results": {
        "report": reports.report,
        "view": view.view,
        "compare": compare.compare,
        "show": reports.show,
        "plot": reports.plot,
        "list": judgings.list_runs,
        "gate": gate.gate,
    },
    "Find out why": {"explain": explain.explain, "check": checks.check, "branch": branch.branch},
    "Check the judge": {"audit": checks.audit, "agreement": agreement.agreement, "ratings": view.ratings},
    "Files": {
        "import": files.import_files,
        "export": files.export,
        "copy": copying.copy,
        "pin": judgings.pin,
    },
}
COMMANDS = {name: function for commands in JOBS.values() for name, function in commands.items()}
SHOW_SLOP = ("demo", "report", "explain", "plot", "compare", "show", "view")
"""`run`, `judge` and `sweep` do too, and have `--slop-lists` among their own options."""
for job, commands in JOBS.items():
    for name, function in commands.items():
        add = app.command(name, cls=GroupedFlags, rich_help_panel=job)
        add(command(function, shows_slop=name in SHOW_SLOP))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"longform {version('longform')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    load_dotenv()


@functools.cache
def _commands() -> Callable[..., object]:
    """Typer would read every command's flags again at each call."""
    return typer.main.get_command(app)


def main() -> None:
    # The SDKs define thousands of classes, and sweeping them again and again slows start-up and exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Read when numpy loads. Each of its threads otherwise spins for a tenth of a second before it sleeps.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            with contextlib.suppress(OSError):
                stream.reconfigure(errors="replace")
    arguments = sys.argv[1:]
    if arguments[:1] == ["--debug"]:
        arguments = [*arguments[1:], "--debug"]
    # EQ-Bench's script has no commands, so flags on their own mean `run`.
    if arguments and arguments[0].startswith("--") and arguments[0] not in ("--help", "--version"):
        arguments.insert(0, "run")
    _commands()(arguments, prog_name="longform")
