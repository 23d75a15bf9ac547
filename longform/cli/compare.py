"""`longform compare`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longform.cli.flags import DryRun, Format, FormatFlag
from longform.cli.output import show_result
from longform.cli.reports import processes_for
from longform.cli.shell import say
from longform.errors import InputError, flag
from longform.pairwise.options import PairwiseOptions

if TYPE_CHECKING:
    from longform.store.folder import RunFolder


def compare(
    runs: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN...",
            help="Two runs; one, many or a folder of runs, to compare two judgings; with --pairwise, a run "
            "and its baselines.",
        ),
    ],
    options: PairwiseOptions,
    judging: Annotated[
        list[str] | None,
        typer.Option(metavar="<str>", help="Once: the judging of both sides. Twice: A's, then B's."),
    ] = None,
    each_run: Annotated[
        bool,
        typer.Option(
            "--each-run",
            help="Compare the two judgings in each run. Implied by a folder, or by three or more runs.",
        ),
    ] = False,
    pairwise: Annotated[
        bool, typer.Option("--pairwise", help="Pay a judge to read the stories side by side, in both orders.")
    ] = False,
    dry_run: DryRun = False,
    form: FormatFlag = Format.text,
) -> None:
    """Say whether the difference between two runs, or two judgings, is real.

    This uses stored scores and is free. Two judgings over many runs show what changed in the rubric, and how
    ranks, scores and chapters moved. With --pairwise a judge compares the stories themselves, and three or
    more runs get ratings.
    """
    from longform.store.locate import all_runs, find_run, find_runs, is_run

    runs_dir, judgings = options.runs_dir, judging or []
    if pairwise:
        from longform.bench.benchmark import benchmark_named
        from longform.bench.board_text import contest_text
        from longform.bench.contest import ContestTask
        from longform.cli.paying import pay
        from longform.pairwise.task import PairwiseTask
        from longform.pairwise.text import pairwise_text

        if judgings or each_run:
            given = flag("judging" if judgings else "each_run")
            raise InputError(f"--pairwise makes its own verdicts, so it takes no {given}. See --judge-model.")
        folders = [find_run(run, runs_dir) for run in runs]
        if any(one.run().is_benchmark and benchmark_named(one.run().kind).has_margins for one in folders):
            show = partial(show_result, text=contest_text, form=form)
            pay(ContestTask(folders, options), show, form, dry_run=dry_run)
        else:
            task = PairwiseTask(folders, options)
            pay(task, partial(show_result, text=pairwise_text, form=form), form, dry_run=dry_run)
        return
    # The retry settings may come from the environment, so their presence shows no intent.
    unused = options.model_fields_set - {"runs_dir", "max_retries", "retry_delay", "request_timeout"}
    if flags := sorted(unused | ({"dry_run"} if dry_run else set())):
        raise InputError(f"{flag(flags[0])} applies only with --pairwise. Add that, or drop it.")
    is_folder = any(not is_run(run, runs_dir) and all_runs(Path(run)) for run in runs)
    if each_run or is_folder or (len(runs) > 2 and judgings):
        _judgings(find_runs(runs, runs_dir), judgings, form)
    else:
        folders = [find_run(run, runs_dir) for run in runs]
        two_sides = _benchmarks if all(one.run().is_benchmark for one in folders) else _two_sides
        two_sides(folders, judgings, form)


def _benchmarks(folders: list["RunFolder"], judgings: list[str], form: Format) -> None:
    from longform.bench.comparison import compare_benchmarks, comparison_text

    found = compare_benchmarks(folders, judgings)
    for warning in found.warnings:
        say(f"Warning: {warning}")
    show_result(found, comparison_text, form)


def _two_sides(folders: list["RunFolder"], judgings: list[str], form: Format) -> None:
    from longform.stories import comparison
    from longform.stories.comparison_text import comparison_text

    found = comparison.compare(folders, judgings)
    for warning in found.warnings:
        say(f"Warning: {warning}")
    if not (found.same_run or found.same_terms) and len(set(judgings)) == 2:
        say("To compare these two judgings in both runs, add --each-run.")
    show_result(found, comparison_text, form)


def _judgings(folders: list["RunFolder"], judgings: list[str], form: Format) -> None:
    from longform.stories.rejudging.over_runs import compare_judgings
    from longform.stories.rejudging.text import judgings_text

    found = compare_judgings(folders, judgings, processes_for(len(folders)))
    for warning in found.warnings:
        say(f"Warning: {warning}")
    show_result(found, judgings_text, form)
