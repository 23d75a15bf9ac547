from pathlib import Path

from longform.cli.flags import DryRun, Format, FormatFlag, PlotsDir, RunName
from longform.options import JudgeOptions


def judge(
    run: RunName,
    options: JudgeOptions,
    dry_run: DryRun = False,
    plots_dir: PlotsDir = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Judge stored stories again, or fill gaps.

    The judge and the rubric default to those of the run's latest judging. Earlier judgings are kept.
    """
    from longform.cli.paying import carry_out_and_report
    from longform.store.locate import find_run
    from longform.stories.commands import judge_task

    carry_out_and_report(
        judge_task(find_run(run, options.runs_dir), options), form, plots_dir, dry_run=dry_run
    )
