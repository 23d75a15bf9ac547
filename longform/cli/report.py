from pathlib import Path

from longform.cli.flags import Format, FormatFlag, JudgingName, RunNames, RunsDir


def report(
    runs: RunNames,
    judging: JudgingName = None,
    runs_dir: RunsDir = Path("runs"),
    form: FormatFlag = Format.text,
) -> None:
    """Show stored results."""
    from longform.report import terminal
    from longform.report.run_text import run_summary
    from longform.results.judged import load_several
    from longform.results.summary import summarise
    from longform.store.locate import find_run

    results = [
        summarise(judged) for judged in load_several([find_run(run, runs_dir) for run in runs], judging)
    ]
    if form is Format.json:
        print(terminal.as_json(results))
    else:
        terminal.show(*(part for result in results for part in run_summary(result)))
