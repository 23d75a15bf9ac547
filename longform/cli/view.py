"""`longform view` and `ratings`: the app, and what its readers said."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from longform.cli.flags import JudgingName, RunsDir
from longform.cli.output import Output, check_output, chosen_format, deliver
from longform.cli.shell import say
from longform.errors import InputError
from longform.stories.addresses import USUAL_HOST, USUAL_PORT


class RatingsFormat(enum.StrEnum):
    csv = "csv"
    json = "json"


def view(
    runs_dir: RunsDir = Path("runs"),
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 picks a free one.")] = USUAL_PORT,
    host: Annotated[
        str, typer.Option(help="Where to listen. 0.0.0.0 lets other machines in, by private links only.")
    ] = USUAL_HOST,
    public_url: Annotated[
        str | None, typer.Option(help="The address of your proxy or tunnel. Only private links then work.")
    ] = None,
    judging: JudgingName = None,
) -> None:
    """Read the runs in a browser, and have people rate them blind. This is free."""
    from longform.serve.app import serve

    def announce(address: str, is_shared: bool) -> None:
        print(address, flush=True)
        secret = " It opens everything, so send readers only their own links." * is_shared
        say(f"Open that address in a browser.{secret} Ctrl-C stops the app.")

    serve(runs_dir, judging, host, port, public_url, announce)


def ratings(
    round_name: Annotated[str | None, typer.Option("--round", help="One round. Default: all.")] = None,
    runs_dir: RunsDir = Path("runs"),
    output: Output = None,
    form: Annotated[
        RatingsFormat | None, typer.Option("--format", case_sensitive=False, help="Default: csv.")
    ] = None,
) -> None:
    """Export the ratings that readers gave in `longform view`."""
    from dataclasses import asdict

    from longform.display.terminal import as_json
    from longform.ratings.folder import all_rounds, find_round
    from longform.ratings.rows import rating_rows, ratings_csv

    form = chosen_format(form, output, RatingsFormat.csv)
    check_output(output)
    rounds = all_rounds(runs_dir) if round_name is None else [find_round(runs_dir, round_name)]
    if not rounds:
        raise InputError(f"There is no rating round in {runs_dir}. Start one in `longform view`.")
    rows = rating_rows(runs_dir, rounds)
    if form is RatingsFormat.json:
        deliver(as_json([asdict(row) for row in rows]) + "\n", output)
    else:
        deliver(ratings_csv(rows, for_excel=output is not None), output)
