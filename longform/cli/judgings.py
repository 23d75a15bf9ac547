"""`longform list` and `pin`: what is stored, and which judging is shown."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from longform.cli.flags import Format, FormatFlag, RunNames, RunsDir
from longform.errors import InputError, LongformError

log = logging.getLogger(__name__)


def list_runs(runs_dir: RunsDir = Path("runs"), form: FormatFlag = Format.text) -> None:
    """List the stored runs and their judgings."""
    from longform.bench.text import scale_of
    from longform.display import terminal
    from longform.display.wording import number
    from longform.runs import overview
    from longform.store.locate import all_runs
    from longform.stories.labels import labels_in_words

    runs: list[dict[str, Any]] = []
    for folder in all_runs(runs_dir):
        try:
            runs.append(overview(folder))
        except LongformError as error:
            log.warning("%s", error)
        except (OSError, ValueError, LookupError, TypeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "a record has unexpected fields"
            log.warning("%s is damaged (%s), and is not listed.", folder.path, cause)
    if form is Format.json:
        print(terminal.as_json(runs))
    elif not runs:
        terminal.show(f"There are no runs in {runs_dir}. Start one with `longform run` or `longform demo`.")
    else:
        rows: list[list[str]] = []
        for run in runs:
            start = [run["run"], run["created"][:10], f"{run['written']}/{run['total']}"]
            first = len(rows)
            for index, one in enumerate(run["judgings"]):
                scored = f"{one['scored']}/{run['total']}"
                mark = (
                    "pinned"
                    if one["pinned"]
                    else "used in reports" * (one["shown"] and len(run["judgings"]) > 1)
                )
                rows.append(
                    [*(["", "", ""] if index else start), one["judging"], number(one["score"]), scored, mark]
                )
            if not run["judgings"]:
                rows.append([*start, "not judged", "", "", ""])
            rows[first] += [scale_of(run["kind"]), labels_in_words(run["step"], run["tags"])]
        scaled = any(scale_of(run["kind"]) for run in runs)
        labelled = any(run["step"] is not None or run["tags"] for run in runs)
        headings = ["Run", "Begun", "Written", "Judging", "Score", "Scored", ""]
        headings += ["Scale of the score", "Labels" * labelled]
        if not scaled:
            headings, *rows = ([*row[:7], *row[8:]] for row in (headings, *rows))
        terminal.show(terminal.table(headings, rows, left=(0, 1, 3, 6, 7, 8)))


def pin(
    runs: RunNames,
    judging: Annotated[
        str | None, typer.Option(help="The judging, or the end of its name. Default: the one now shown.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Remove the pin.")] = False,
    runs_dir: RunsDir = Path("runs"),
    form: FormatFlag = Format.text,
) -> None:
    """Keep reports on one judging, whatever is judged later. This is free."""
    import asyncio

    from longform.display import terminal
    from longform.store.locate import find_runs
    from longform.stories.pins import pin_runs

    if clear and judging is not None:
        raise InputError("--clear removes the pin, so it takes no --judging.")
    pins = asyncio.run(pin_runs(find_runs(runs, runs_dir), judging, clear=clear))
    if form is Format.json:
        print(terminal.as_json(pins))
    else:
        rows = (
            [one.run, one.judging or "not judged", f"{one.scored}/{one.total}", "not " * clear + "pinned"]
            for one in pins
        )
        terminal.show(terminal.table(["Run", "Reports show", "Scored", ""], rows, left=(0, 1, 3)))
