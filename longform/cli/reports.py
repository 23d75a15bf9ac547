"""The commands that show stored results: `report`, `plot` and `show`."""

import enum
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longform.cli.flags import Format, FormatFlag, JudgingName, PlotsDir, RunName, RunNames, RunsDir
from longform.cli.output import Output, check_output, chosen_format, deliver
from longform.cli.shell import say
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
    baseline: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Say which runs are better or worse than this one, which is added."),
    ] = None,
) -> None:
    """Show stored results. Several runs make a leaderboard."""
    form = chosen_format(form, output, ReportFormat.text)
    check_output(output)
    folders, base = _with_baseline(runs, baseline, runs_dir)
    if base is None and form is not ReportFormat.html and any(one.run().is_benchmark for one in folders):
        _print_benchmarks(folders, judging, form, output)
    elif form is ReportFormat.html:
        if output is None and sys.stdout.isatty():
            raise InputError("A terminal cannot show HTML. Add --output report.html.")
        from longform.web.page import write_html

        deliver(write_html(folders, judging, None, processes_for(len(folders)), base), output)
    elif form is ReportFormat.csv:
        from longform.stories.rows import BASELINE_COLUMNS, COLUMNS, csv_text, rows

        columns = COLUMNS if base is None else (*COLUMNS, *BASELINE_COLUMNS)
        deliver(csv_text(rows(folders, judging, base), columns, for_excel=bool(output)), output)
    else:
        from longform.stories.leaderboard import leaderboard

        _print(leaderboard(folders, judging, processes_for(len(folders)), base), form, output)


def _with_baseline(
    runs: list[str], baseline: str | None, runs_dir: Path
) -> tuple[list["RunFolder"], int | None]:
    """The runs, and the baseline's place among them. It comes last unless it is one of those named."""
    from longform.store.locate import find_run, find_runs

    if baseline is None:
        return find_runs(runs, runs_dir), None
    path = find_run(baseline, runs_dir).path.resolve()
    folders = find_runs([*runs, baseline], runs_dir)
    if len(folders) < 2:
        raise InputError(f"{folders[0].name} is the baseline. Name at least one other run to set against it.")
    return folders, [folder.path.resolve() for folder in folders].index(path)


def _print_benchmarks(
    folders: list["RunFolder"], judging: str | None, form: ReportFormat, output: Path | None
) -> None:
    """Benchmark runs, after the leaderboard of any runs of stories among them."""
    from longform.bench import board_text as benchmarks
    from longform.bench.board import bench_board
    from longform.display import terminal
    from longform.stories.leaderboard import leaderboard
    from longform.stories.leaderboard_text import board_text
    from longform.stories.markdown import markdown
    from longform.stories.rows import csv_text

    others = [folder for folder in folders if not folder.run().is_benchmark]
    if others and form is ReportFormat.csv:
        raise InputError(
            "Runs of stories and of benchmarks have different columns. Report them apart as CSV."
        )
    board = bench_board([folder for folder in folders if folder not in others], judging)
    stories = leaderboard(others, judging, processes_for(len(others))) if others else None
    if form is ReportFormat.json:
        text = terminal.as_json([*(stories.results if stories else ()), *board.results]) + "\n"
    elif form is ReportFormat.csv:
        text = csv_text(benchmarks.board_rows(board), benchmarks.COLUMNS, for_excel=bool(output))
    elif form is ReportFormat.markdown:
        text = (f"{markdown(stories)}\n" if stories else "") + benchmarks.board_markdown(board)
    else:
        first = [*board_text(stories, terminal.UNWRAPPED), ""] if stories else []
        text = terminal.plain(*first, *benchmarks.board_text(board))
    deliver(text, output)


def processes_for(runs: int) -> int:
    from slop.parallel import usable_cores

    return max(1, min(usable_cores(), MOST_PROCESSES, runs // RUNS_WORTH_A_PROCESS))


def _print(board: "Leaderboard", form: ReportFormat, output: Path | None) -> None:
    from longform.display import terminal
    from longform.stories.leaderboard_text import board_text
    from longform.stories.markdown import markdown

    if form is ReportFormat.json:
        deliver(terminal.as_json(board.results) + "\n", output)
    elif form is ReportFormat.markdown:
        deliver(markdown(board), output)
    else:
        width = terminal.UNWRAPPED if output else terminal.console().width
        parts = board_text(board, width)
        if output:
            deliver(terminal.plain(*parts), output)
        else:
            terminal.show(*parts)


def plot(
    runs: RunNames,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .png, .svg or .pdf file.")] = None,
    trend: Annotated[
        bool, typer.Option("--trend", help="Draw score, change, slop and defects over the runs' steps.")
    ] = False,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="<str>",
            help="With --trend: a line for each value of this tag alone; none joins all the runs.",
        ),
    ] = None,
    judging: JudgingName = None,
    runs_dir: RunsDir = Path("runs"),
    plots_dir: PlotsDir = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Draw the score by chapter. Up to six runs are overlaid, and more get a panel each."""
    from longform.display import terminal
    from longform.store.locate import find_runs
    from longform.stories.judged import load_several
    from longform.stories.plot import check_suffix, curve_of_run, plot_curves

    folders = find_runs(runs, runs_dir)
    if trend:
        _plot_trend(folders, judging, by or [], output or plots_dir / "trend.png", form)
        return
    if by:
        raise InputError("--by applies only with --trend. Add that, or drop it.")
    path = output or plots_dir / f"{folders[0].name if len(folders) == 1 else 'overlay'}.png"
    check_suffix(path)
    if all(folder.run().is_benchmark for folder in folders):
        from longform.bench.board import bench_board
        from longform.bench.plot import plot_results

        plot_results(bench_board(folders, judging).results, path)
    else:
        plot_curves([curve_of_run(judged) for judged in load_several(folders, judging)], path)
    terminal.show(terminal.as_json({"plot": path}) if form is Format.json else str(path))


def _plot_trend(
    folders: list["RunFolder"], judging: str | None, by: list[str], path: Path, form: Format
) -> None:
    from longform.display import terminal
    from longform.stories.plot import check_suffix
    from longform.trend.figures import trend
    from longform.trend.plot import plot_trend
    from longform.trend.text import gap_notes

    check_suffix(path)
    found = trend(folders, judging, by)
    plot_trend(found, path)
    for warning in found.warnings:
        say(f"Warning: {warning}")
    for note in (*found.notes, *gap_notes(found)):
        say(f"Note: {note}")
    terminal.show(terminal.as_json({"plot": path, **dict(found)}) if form is Format.json else str(path))


def show(
    run: RunName,
    story: Annotated[str | None, typer.Argument(help="A story's id, such as 3 or 3.2, or its title.")] = None,
    chapter: Annotated[int | None, typer.Option(min=1, help="Show this chapter alone.")] = None,
    planning: Annotated[bool, typer.Option("--planning", help="Show the planning turns too.")] = False,
    judging: JudgingName = None,
    runs_dir: RunsDir = Path("runs"),
    form: FormatFlag = Format.text,
) -> None:
    """List a run's stories, or read one with its verdicts."""
    from longform.display import terminal
    from longform.store.locate import find_run
    from longform.stories import story_text
    from longform.stories.judged import load_judged

    judged = load_judged(find_run(run, runs_dir), judging)
    if story is None:
        results = story_text.listed(judged, judged.stories)
        if form is Format.json:
            print(terminal.as_json(results))
        else:
            terminal.show(*story_text.story_list(judged, results))
        return
    found = judged.find(story)
    if form is Format.json:
        print(terminal.as_json(story_text.story_data(judged, found, chapter)))
    else:
        terminal.show(*story_text.story_pages(judged, found, chapter, planning))
