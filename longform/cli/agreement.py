"""`longform agreement`."""

from functools import partial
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
        typer.Option(
            help="A CSV with columns story and rating, and optionally run, chapter and rater. "
            "Default: the ratings given in `longform view`."
        ),
    ] = None,
    round_name: Annotated[str | None, typer.Option("--round", help="Use this rating round alone.")] = None,
    fit_rubric: Annotated[
        Path | None, typer.Option(help="Fit the rubric's weights to the ratings, and write this TOML file.")
    ] = None,
    epsilon: Annotated[
        float,
        typer.Option(
            help="How far the judge may trail a reader in the alternative-annotator test, as a share of the "
            "texts. Use 0.2 if the readers are experts."
        ),
    ] = 0.1,
    judging: JudgingName = None,
    runs_dir: RunsDir = Path("runs"),
    form: FormatFlag = Format.text,
) -> None:
    """Say how far the judge agrees with people's ratings. This uses stored verdicts and is free."""
    from longform.agreement.measure import measure
    from longform.agreement.text import agreement_text
    from longform.store.locate import find_runs
    from longform.stories.commands import command_in, runs_dir_of

    folders = find_runs(runs, runs_dir)
    result = measure(
        folders,
        ratings=ratings,
        round_name=round_name,
        judging=judging,
        epsilon=epsilon,
        rubric_file=fit_rubric,
    )
    view_command = command_in(runs_dir_of(folders[0]), "view")
    show_result(result, partial(agreement_text, view_command=view_command), form)
    if fit_rubric and not result.fitted_rubric:
        say(f"{fit_rubric} was not written: {result.not_measured['fitted_rubric']}.")
        raise typer.Exit(WORK_MISSING)
