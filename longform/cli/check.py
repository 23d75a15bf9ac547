from typing import Annotated

import typer

from longform.cli.flags import DryRun, Format, FormatFlag, RunName
from longform.continuity.options import CheckOptions


def check(
    run: RunName,
    options: CheckOptions,
    names_only: Annotated[
        bool, typer.Option("--names-only", help="Look only for drifting names, with no model and no key.")
    ] = False,
    dry_run: DryRun = False,
    form: FormatFlag = Format.text,
) -> None:
    """Find continuity errors, each with its quotations, and names that drift.

    The judge defaults to that of the run's latest check, or else of its latest judging.
    """
    from longform.calls.job import Job
    from longform.cli.paying import end, run_job, show_estimate
    from longform.continuity.result import summarise_continuity
    from longform.continuity.task import estimate_check, perform_check, plan_check
    from longform.continuity.text import continuity_summary
    from longform.display import terminal
    from longform.errors import InputError
    from longform.store.locate import find_run
    from longform.stories.remaining import total_estimate

    folder = find_run(run, options.runs_dir)
    if dry_run:
        forecast = (
            total_estimate(folder.name, {}) if names_only else estimate_check(plan_check(folder, options))
        )
        show_estimate(forecast, form)
        return
    job, made, complete = Job(), None, True
    if not names_only:
        try:
            made, complete = run_job(job, lambda: perform_check(job, folder, options))
        except InputError as error:
            if "API_KEY" not in str(error):
                raise
            raise InputError(f"{error} `--names-only` needs no key.") from error
        if job.stopped and job.stopped[0] != "budget" and not complete:
            end(job, complete=False)
    result = summarise_continuity(folder, made)
    if form is Format.json:
        print(terminal.as_json(result))
    else:
        terminal.show(*continuity_summary(result))
    end(job, complete=complete)
