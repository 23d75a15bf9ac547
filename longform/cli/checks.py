"""`longform check` and `longform audit`."""

from functools import partial

from longform.audit.options import AuditOptions
from longform.cli.flags import DryRun, Format, FormatFlag, RunName, RunNames
from longform.cli.output import show_result
from longform.continuity.options import CheckOptions


def check(
    run: RunName,
    options: CheckOptions,
    dry_run: DryRun = False,
    form: FormatFlag = Format.text,
) -> None:
    """Find continuity errors, each with its quotations, and names that drift.

    The judge defaults to that of the run's latest check, or else of its latest judging.
    """
    from longform.cli.paying import pay
    from longform.continuity.task import CheckTask
    from longform.continuity.text import continuity_summary
    from longform.store.locate import find_run

    task = CheckTask(find_run(run, options.runs_dir), options)
    pay(task, partial(show_result, text=continuity_summary, form=form), form, dry_run=dry_run)


def audit(
    runs: RunNames, options: AuditOptions, dry_run: DryRun = False, form: FormatFlag = Format.text
) -> None:
    """Find out whether a judge is good enough, with no human labels.

    It is shown sampled chapters as they are, damaged, and under other chapter numbers.
    """
    from longform.audit.task import AuditTask
    from longform.audit.text import audit_summary
    from longform.cli.paying import pay
    from longform.store.locate import find_run

    task = AuditTask([find_run(run, options.runs_dir) for run in runs], options)
    pay(task, partial(show_result, text=audit_summary, form=form), form, dry_run=dry_run)
