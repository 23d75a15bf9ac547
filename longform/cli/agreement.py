"""`longform agreement`."""

from pathlib import Path
from typing import Annotated

import typer

from longform.cli.flags import Format, FormatFlag, JudgingName, RunNames, RunsDir
from longform.cli.output import show_result
from longform.cli.shell import WORK_MISSING, say


def agreement(
    runs: RunNames,
    ratings: Annotated[
        Path | None,
        typer.Option(help="A CSV of story, rating, and maybe run, chapter and rater. Default: the rounds."),
    ] = None,
    round_name: Annotated[str | None, typer.Option("--round", help="Use this rating round alone.")] = None,
    fit_rubric: Annotated[
        Path | None, typer.Option(help="Fit the rubric's weights to the ratings, and write this TOML file.")
    ] = None,
    epsilon: Annotated[
        float,
        typer.Option(help="The judge's allowance in the alternative-annotator test. Use 0.2 for experts."),
    ] = 0.1,
    judging: JudgingName = None,
    runs_dir: RunsDir = Path("runs"),
    form: FormatFlag = Format.text,
) -> None:
    """Say how far the judge agrees with people's ratings. This uses stored verdicts and is free."""
    from longform.agreement.measure import measure
    from longform.agreement.text import agreement_text
    from longform.store.locate import find_runs

    result = measure(
        find_runs(runs, runs_dir),
        ratings=ratings,
        round_name=round_name,
        judging=judging,
        epsilon=epsilon,
        rubric_file=fit_rubric,
    )
    show_result(result, agreement_text, form)
    if fit_rubric and not result.fitted_rubric:
        say(f"{fit_rubric} was not written: {result.not_measured['fitted_rubric']}.")
        raise typer.Exit(WORK_MISSING)
