"""The list of commands."""

import atexit
import contextlib
import functools
import gc
import io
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
from longform.cli.shell import command, load_dotenv

app = typer.Typer(
    help="Measure how well a language model writes a long story, and where it falls apart.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["--help", "-h"]},
)

COMMANDS: dict[str, Callable[..., None]] = {
    "run": run.run,
    "doctor": run.doctor,
    "demo": run.demo,
    "judge": run.judge,
    "report": reports.report,
    "view": view.view,
    "ratings": view.ratings,
    "explain": explain.explain,
    "plot": reports.plot,
    "compare": compare.compare,
    "gate": gate.gate,
    "list": judgings.list_runs,
    "pin": judgings.pin,
    "show": reports.show,
    "import": files.import_files,
    "export": files.export,
    "bench": bench.bench,
    "branch": branch.branch,
    "check": checks.check,
    "audit": checks.audit,
    "agreement": agreement.agreement,
    "sweep": sweep.sweep,
    "copy": copying.copy,
}
SHOW_SLOP = ("demo", "report", "explain", "plot", "compare", "show", "view")
"""`run`, `judge` and `sweep` do too, and have `--slop-lists` among their own options."""
for name, function in COMMANDS.items():
    app.command(name)(command(function, shows_slop=name in SHOW_SLOP))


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
