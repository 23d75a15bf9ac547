"""`longform explain`."""

from functools import partial

from longform.cli.flags import DryRun, Format, FormatFlag, RunName
from longform.cli.output import show_result
from longform.explain.options import ExplainOptions


def explain(
    run: RunName, options: ExplainOptions, dry_run: DryRun = False, form: FormatFlag = Format.text
) -> None:
    """Say where a run's stories fall apart and why, with the passages.

    It is free. Only --ask calls a model, and the flags for calls and the judge are for that.
    """
    from longform.cli.paying import pay
    from longform.explain.task import ExplainTask
    from longform.explain.text import explanation_text
    from longform.store.locate import find_run

    task = ExplainTask(find_run(run, options.runs_dir), options)
    pay(task, partial(show_result, text=explanation_text, form=form), form, dry_run=dry_run)
