import logging
from pathlib import Path
from typing import Any

from longform.cli.flags import Format, FormatFlag, RunsDir
from longform.errors import LongformError

log = logging.getLogger(__name__)


def list_runs(runs_dir: RunsDir = Path("runs"), form: FormatFlag = Format.text) -> None:
    """List the stored runs and their judgings."""
    from longform.display import terminal
    from longform.display.wording import number
    from longform.store.locate import all_runs
    from longform.stories.overview import overview

    runs: list[dict[str, Any]] = []
    for folder in all_runs(runs_dir):
        try:
            runs.append(overview(folder))
        except LongformError as error:
            log.warning("%s", error)
    if form is Format.json:
        print(terminal.as_json(runs))
    elif not runs:
        terminal.show(f"There are no runs in {runs_dir}. Start one with `longform run` or `longform demo`.")
    else:
        rows = []
        for run in runs:
            start = [run["run"], run["created"][:10], f"{run['written']}/{run['total']}"]
            for index, one in enumerate(run["judgings"]):
                scored = f"{one['scored']}/{run['total']}"
                rows.append(
                    [*(["", "", ""] if index else start), one["judging"], number(one["score"]), scored]
                )
            if not run["judgings"]:
                rows.append([*start, "not judged", "", ""])
        terminal.show(
            terminal.table(["Run", "Begun", "Written", "Judging", "Score", "Scored"], rows, left=(0, 1, 3))
        )
