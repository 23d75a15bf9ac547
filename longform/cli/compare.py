from typing import Annotated

import typer

from longform.cli.flags import DryRun, Format, FormatFlag
from longform.cli.shell import say
from longform.errors import InputError
from longform.pairwise.options import PairwiseOptions


def compare(
    runs: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN...",
            help="Two runs; one, to compare two of its judgings; with --pairwise, a run and its baselines.",
        ),
    ],
    options: PairwiseOptions,
    judging: Annotated[
        list[str] | None, typer.Option(help="Once: the judging of both sides. Twice: A's, then B's.")
    ] = None,
    pairwise: Annotated[
        bool, typer.Option("--pairwise", help="Pay a judge to read the stories side by side, in both orders.")
    ] = False,
    dry_run: DryRun = False,
    form: FormatFlag = Format.text,
) -> None:
    """Say whether the difference between two runs, or two judgings, is real.

    This uses stored scores and is free. With --pairwise a judge compares the stories themselves, and three
    or more runs get ratings.
    """
    from longform.store.locate import find_run

    folders = [find_run(run, options.runs_dir) for run in runs]
    if pairwise:
        from longform.cli.pairwise import head_to_head

        if judging:
            raise InputError(
                "--pairwise makes its own verdicts, so it takes no --judging. See --judge-model."
            )
        head_to_head(folders, options, form, dry_run)
        return
    from longform.display import terminal
    from longform.stories import comparison
    from longform.stories.comparison_text import comparison_text

    # The retry settings may come from the environment, so their presence shows no intent.
    unused = options.model_fields_set - {"runs_dir", "max_retries", "retry_delay", "request_timeout"}
    if flags := sorted(unused | ({"dry_run"} if dry_run else set())):
        raise InputError(
            f"--{flags[0].replace('_', '-')} applies only with --pairwise. Add that, or drop it."
        )
    found = comparison.compare(folders, judging or ())
    for warning in found.warnings:
        say(f"Warning: {warning}")
    if form is Format.json:
        print(terminal.as_json(found))
    else:
        terminal.show(*comparison_text(found))
