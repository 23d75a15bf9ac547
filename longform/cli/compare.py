from pathlib import Path
from typing import Annotated

import typer

from longform.cli.flags import Format, FormatFlag, RunsDir
from longform.cli.shell import say


def compare(
    runs: Annotated[
        list[str], typer.Argument(metavar="A [B]", help="Two runs; or one, to compare two of its judgings.")
    ],
    judging: Annotated[
        list[str] | None, typer.Option(help="Once: the judging of both sides. Twice: A's, then B's.")
    ] = None,
    runs_dir: RunsDir = Path("runs"),
    form: FormatFlag = Format.text,
) -> None:
    """Say whether the difference between two runs, or two judgings, is real."""
    from longform.report import terminal
    from longform.report.comparison_text import comparison_text
    from longform.results import comparison
    from longform.store.locate import find_run

    found = comparison.compare([find_run(run, runs_dir) for run in runs], judging or ())
    for warning in found.warnings:
        say(f"Warning: {warning}")
    if form is Format.json:
        print(terminal.as_json(found))
    else:
        terminal.show(*comparison_text(found))
