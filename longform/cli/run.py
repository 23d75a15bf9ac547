from pathlib import Path

from longform.cli.flags import DryRun, Format, FormatFlag, PlotsDir
from longform.options import RunOptions


def run(
    options: RunOptions,
    dry_run: DryRun = False,
    plots_dir: PlotsDir = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Write, judge, summarise and plot. The same command resumes."""
    from longform.cli.paying import carry_out_and_report
    from longform.work.commands import run_task

    carry_out_and_report(run_task(options), form, plots_dir, dry_run=dry_run)
