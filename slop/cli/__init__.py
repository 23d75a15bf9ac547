"""The `slop` command. Each subcommand imports numpy only when it runs, so `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from slop.cli import derive, lint, score
from slop.cli.common import BAD_INPUT, FAILED, warn
from slop.errors import SlopError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (score.score, lint.lint, derive.derive):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"slop {version('longform')}")
        raise typer.Exit


@app.callback()
def options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    _debug: Annotated[bool, typer.Option("--debug", help="Show the traceback of an error.")] = False,
) -> None:
    """Measure the overused words, phrases and not-X-but-Y contrasts that mark machine-written prose."""


def main() -> None:
    # Sweeping the libraries' objects for garbage again and again slows start-up and exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Nothing here uses them, and they spin as they start.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    try:
        app(arguments, prog_name="slop")
    except Exception as error:
        if "--debug" in sys.argv:
            raise
        expected = isinstance(error, SlopError)
        warn(str(error) if expected else f"{type(error).__name__}: {error}. Add --debug for the traceback.")
        sys.exit(BAD_INPUT if expected else FAILED)
