"""`longform run`, `doctor`, `demo` and `judge`."""

import importlib
import tempfile
import threading
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longform.cli.flags import DryRun, Format, FormatFlag, PlotsDir, RunNames, RunsDir
from longform.cli.output import save_plot, show_result, warnings_seen, without_warned
from longform.options import DEFAULT_JUDGE, JudgeOptions, MethodName, RunOptions, option

if TYPE_CHECKING:
    from longform.stories.judged import JudgedRun
    from longform.stories.task import JudgeTask

DEMO_MODEL = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
_FOR_THE_SUMMARY = (
    "longform.stories.leaderboard_text",
    "longform.bench.text",
    "longform.stories.plot",
    "matplotlib.backends.backend_agg",
)


def run(
    context: typer.Context,
    options: RunOptions,
    dry_run: DryRun = False,
    plots_dir: PlotsDir = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Write, judge, summarise and plot. The same command resumes."""
    _write_and_judge(_as_chosen(options, context), form, plots_dir, dry_run=dry_run)


def doctor(
    context: typer.Context,
    options: RunOptions,
    dry_run: DryRun = False,
    plots_dir: Annotated[Path, typer.Option(hidden=True)] = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Check, for a cent or two, whether `run` would work with these flags.

    It makes one small real call to each model, and says what to change. Nothing is stored.
    """
    from longform.cli.paying import pay
    from longform.doctor.result import diagnosis_text
    from longform.doctor.task import DoctorTask

    with tempfile.TemporaryDirectory() as scratch:
        task = DoctorTask(_as_chosen(options, context), Path(scratch))
        pay(task, partial(show_result, text=diagnosis_text, form=form), form, dry_run=dry_run)


def _as_chosen(options: RunOptions, context: typer.Context) -> RunOptions:
    """A data folder has its own token limit, so ours must count as chosen even when it is the default."""
    source = context.get_parameter_source("max_tokens")
    if source and source.name == "COMMANDLINE":
        return options.model_copy(update={"max_tokens": options.max_tokens})
    return options


def demo(
    runs_dir: RunsDir = Path("runs"), plots_dir: PlotsDir = Path("plots"), form: FormatFlag = Format.text
) -> None:
    """A small real run on an in-process model, with no key."""
    options = RunOptions(
        test_model=DEMO_MODEL,
        judge_model=(DEMO_MODEL,),
        run_id="demo",
        runs_dir=runs_dir,
        limit=2,
        chapter_words=60,
        max_tokens=90,
        judge_max_tokens=150,
        seed=1,
        # Without these two, so small a model copies its earlier chapters.
        repetition_penalty=1.1,
        no_repeat_ngram_size=8,
    )
    _write_and_judge(options, form, plots_dir, dry_run=False)


class _JudgeFlags(JudgeOptions):
    """The same options, with help that gives this command's own defaults."""

    judge_model: tuple[str, ...] = option(
        (), f"The judge; several make a panel. Default: the run's latest, else {DEFAULT_JUDGE}."
    )
    method: MethodName | None = option(
        None, "How to judge. Default: as the run was last judged, else rubric."
    )
    rubric: str | None = option(
        None, "A bundled rubric's name or a TOML file. Default: the run's latest, else longform."
    )


def judge(
    runs: RunNames,
    options: _JudgeFlags,
    dry_run: DryRun = False,
    plots_dir: PlotsDir = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Judge stored stories again, or fill gaps. Several runs share one forecast and one budget.

    Earlier judgings are kept.
    """
    from longform.store.locate import find_runs, is_run
    from longform.stories.task import JudgeTask

    task = JudgeTask(find_runs(runs, options.runs_dir), options)
    several = len(runs) > 1 or not is_run(runs[0], options.runs_dir)
    _pay(task, form, plots_dir, dry_run=dry_run, several=several)


def _write_and_judge(options: RunOptions, form: Format, plots_dir: Path, *, dry_run: bool) -> None:
    from longform.runs import run_task

    _pay(run_task(options), form, plots_dir, dry_run=dry_run, several=False)


def _pay(task: "JudgeTask", form: Format, plots_dir: Path, *, dry_run: bool, several: bool) -> None:
    from longform.cli.paying import pay

    preloading = threading.Timer(5.0, _preload)

    def show(judged: Iterable["JudgedRun"]) -> None:
        preloading.cancel()
        preloading.join()
        _show(judged, form, plots_dir, several, warned)

    preloading.start()
    try:
        with warnings_seen() as warned:
            pay(task, show, form, dry_run=dry_run)
    finally:
        preloading.cancel()
        preloading.join()


def _preload() -> None:
    """Load what the summary and the plot need while the calls are out, rather than after them."""
    from longform.stories.preload import preload

    preload()
    for name in _FOR_THE_SUMMARY:
        importlib.import_module(name)


def _show(
    judged: Iterable["JudgedRun"], form: Format, plots_dir: Path, several: bool, warned: Collection[str]
) -> None:
    """Print the results as `report` would, without the notes `warned` of, and plot each run of stories."""
    from longform.bench.result import bench_result
    from longform.bench.text import bench_summary
    from longform.display import terminal
    from longform.stories.leaderboard import entry, rank
    from longform.stories.leaderboard_text import board_text
    from longform.stories.plot import curve_of_run, plot_curves

    entries, curves, benchmarks = [], [], []
    for one in judged:
        if one.run.is_benchmark:
            benchmarks.append(bench_result(one))
        else:
            entries.append(entry(one))
            curves.append(curve_of_run(one))
    board = rank(entries)
    if form is Format.json:
        results = [*board.results, *benchmarks]
        print(terminal.as_json(results if several else results[0]))
    else:
        board = replace(board, results=[without_warned(result, warned) for result in board.results])
        texts = [board_text(board, terminal.console().width)] if entries else []
        texts += (bench_summary(without_warned(result, warned)) for result in benchmarks)
        terminal.show(*[part for text in texts for part in ("", *text)][1:])
    for curve in curves:
        if curve.figures.score is not None:
            save_plot(partial(plot_curves, [curve]), plots_dir / f"{curve.name}.png", form)
