from pathlib import Path

import typer

from longform.cli.flags import DryRun, Format, FormatFlag, PlotsDir
from longform.options import RunOptions


def run(
    context: typer.Context,
    options: RunOptions,
    dry_run: DryRun = False,
    plots_dir: PlotsDir = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Write, judge, summarise and plot. The same command resumes."""
    from longform.cli.paying import carry_out_and_report
    from longform.eqbench.drop_in import run_task

    # A data folder has its own token limit, so ours must count as chosen even when it is the default.
    source = context.get_parameter_source("max_tokens")
    if source and source.name == "COMMANDLINE":
        options = options.model_copy(update={"max_tokens": options.max_tokens})
    carry_out_and_report(run_task(options), form, plots_dir, dry_run=dry_run)
