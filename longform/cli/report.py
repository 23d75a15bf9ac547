import enum
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longform.cli.flags import JudgingName, RunNames, RunsDir
from longform.cli.output import Output, check_output, chosen_format, deliver
from longform.errors import InputError

if TYPE_CHECKING:
    from longform.store.folder import RunFolder
    from longform.stories.leaderboard import Leaderboard

RUNS_WORTH_A_PROCESS = 4
MOST_PROCESSES = 8


class ReportFormat(enum.StrEnum):
    text = "text"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    html = "html"


def report(
    runs: RunNames,
    output: Output = None,
    judging: JudgingName = None,
    runs_dir: RunsDir = Path("runs"),
    form: Annotated[
        ReportFormat | None,
        typer.Option("--format", case_sensitive=False, help="Default: by --output's suffix, else text."),
    ] = None,
) -> None:
    """Show stored results. Several runs make a leaderboard."""
    from longform.store.locate import find_runs

    form = chosen_format(form, output, ReportFormat.text)
    check_output(output)
    folders = find_runs(runs, runs_dir)
    if form in (ReportFormat.text, ReportFormat.json) and _all_benchmarks(folders):
        _print_benchmarks(folders, judging, form, output)
    elif form is ReportFormat.html:
        if output is None and sys.stdout.isatty():
            raise InputError("A terminal cannot show HTML. Add --output report.html.")
        from longform.web.page import write_html

        deliver(write_html(folders, judging, None, _processes(len(folders))), output)
    elif form is ReportFormat.csv:
        from longform.stories.rows import csv_text, for_excel, rows

        text = csv_text(rows(folders, judging))
        deliver(for_excel(text) if output else text, output)
    else:
        from longform.stories.leaderboard import leaderboard

        _print(leaderboard(folders, judging, _processes(len(folders))), form, output)


def _all_benchmarks(folders: list["RunFolder"]) -> bool:
    from longform.judging.instructions import BENCHMARKS

    return all(folder.run().kind in BENCHMARKS for folder in folders)


def _print_benchmarks(
    folders: list["RunFolder"], judging: str | None, form: ReportFormat, output: Path | None
) -> None:
    from longform.bench.result import bench_result
    from longform.bench.text import bench_summary
    from longform.display import terminal
    from longform.stories.judged import load_judged

    results = [bench_result(load_judged(folder, judging)) for folder in folders]
    if form is ReportFormat.json:
        deliver(terminal.as_json(results) + "\n", output)
    else:
        deliver(
            terminal.plain(*(part for result in results for part in [*bench_summary(result), ""])), output
        )


def _processes(runs: int) -> int:
    from slop.parallel import usable_cores

    return max(1, min(usable_cores(), MOST_PROCESSES, runs // RUNS_WORTH_A_PROCESS))


def _print(board: "Leaderboard", form: ReportFormat, output: Path | None) -> None:
    from longform.display import terminal
    from longform.stories.leaderboard_text import leaderboard_text
    from longform.stories.markdown import markdown
    from longform.stories.run_text import run_summary

    if form is ReportFormat.json:
        deliver(terminal.as_json(board.results) + "\n", output)
    elif form is ReportFormat.markdown:
        deliver(markdown(board), output)
    else:
        width = terminal.UNWRAPPED if output else terminal.console().width
        parts = leaderboard_text(board, width) if len(board.results) > 1 else run_summary(board.results[0])
        if output:
            deliver(terminal.plain(*parts), output)
        else:
            terminal.show(*parts)
