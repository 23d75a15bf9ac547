"""`longform branch`."""

from functools import partial
from typing import Annotated

import typer

from longform.branch.options import BranchOptions
from longform.cli.flags import DryRun, Format, FormatFlag, RunName
from longform.cli.output import show_result


def branch(
    run: RunName,
    options: BranchOptions,
    show: Annotated[
        bool, typer.Option("--show", help="Print the stored candidates with their verdicts; call nothing.")
    ] = False,
    dry_run: DryRun = False,
    form: FormatFlag = Format.text,
) -> None:
    """Write a chapter again from a stored story's own history, and judge the candidates.

    A model that holds its level when it continues a sound story, and drops on its own, is dragged down by its
    earlier text. The run's own model samples as the run did, and any other as in `longform run`. The run's
    score and cost never change.
    """
    from longform.branch.result import stored_results
    from longform.branch.task import BranchTask
    from longform.branch.text import branch_pages, branch_summary
    from longform.cli.paying import pay
    from longform.store.locate import find_run

    folder = find_run(run, options.runs_dir)
    if show:
        show_result(stored_results(folder, options), branch_pages, form)
    else:
        task = BranchTask(folder, options)
        pay(task, partial(show_result, text=branch_summary, form=form), form, dry_run=dry_run)
