"""The command that passes or fails a run: `gate`."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from longform.cli.flags import JudgingName, RunName, RunsDir
from longform.cli.output import deliver
from longform.cli.shell import WORK_MISSING, say

NOT_PASSED = 4


class GateFormat(enum.StrEnum):
    markdown = "markdown"
    text = "text"
    json = "json"


def gate(
    run: RunName,
    baseline: Annotated[str | None, typer.Option(help="The run that this one must not fall behind.")] = None,
    margin: Annotated[
        float | None, typer.Option(help="With --baseline: a loss of more points must be ruled out.")
    ] = None,
    min_score: Annotated[float | None, typer.Option(help="The least score, on 0-100.")] = None,
    max_defects: Annotated[
        float | None, typer.Option(help="The greatest share of chapters with a defect, from 0 to 1.")
    ] = None,
    judging: JudgingName = None,
    runs_dir: RunsDir = Path("runs"),
    form: Annotated[
        GateFormat, typer.Option("--format", case_sensitive=False, help="Text is Markdown too.")
    ] = GateFormat.markdown,
) -> None:
    """Pass or fail a run, for CI. This uses stored scores and is free.

    The exit status is 0 on a pass, 4 on a failure, and 3 when there is too little to say.
    """
    from longform.display import terminal
    from longform.gate import decide, text
    from longform.store.locate import find_run

    found = decide.gate(
        find_run(run, runs_dir),
        None if baseline is None else find_run(baseline, runs_dir),
        margin=margin,
        min_score=min_score,
        max_defects=max_defects,
        judging=judging,
    )
    deliver(terminal.as_json(found) + "\n" if form is GateFormat.json else text.gate_markdown(found), None)
    if not found.passed:
        # A job's log should say why it stopped, even when the result went to a file.
        reason = next(check.reason for check in found.checks if check.status == found.status)
        say(f"{text.headline(found)}. {reason}")
        raise typer.Exit(NOT_PASSED if found.status == "fail" else WORK_MISSING)
