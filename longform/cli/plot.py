from pathlib import Path
from typing import Annotated

import typer

from longform.cli.flags import Format, FormatFlag, JudgingName, PlotsDir, RunNames, RunsDir


def plot(
    runs: RunNames,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .png, .svg or .pdf file.")] = None,
    judging: JudgingName = None,
    runs_dir: RunsDir = Path("runs"),
    plots_dir: PlotsDir = Path("plots"),
    form: FormatFlag = Format.text,
) -> None:
    """Draw the score by chapter. Up to six runs are overlaid, and more get a panel each."""
    from longform.display import terminal
    from longform.store.locate import find_runs
    from longform.stories.curves import curve_of_run
    from longform.stories.judged import load_several
    from longform.stories.plot import check_suffix, plot_curves

    folders = find_runs(runs, runs_dir)
    path = output or plots_dir / f"{folders[0].name if len(folders) == 1 else 'overlay'}.png"
    check_suffix(path)
    plot_curves([curve_of_run(judged) for judged in load_several(folders, judging)], path)
    terminal.show(terminal.as_json({"plot": path}) if form is Format.json else str(path))
