"""An import of runs files, for the terminal."""

from collections.abc import Iterator, Sequence

from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, number
from longform.eqbench.importing import ImportedRun

HEADINGS = ("Run", "Status", "Score / 100", "EQ-Bench score / 100", "Stories scored", "Not scored")


def imported_text(runs: Sequence[ImportedRun]) -> Iterator[Block]:
    if changed := sum(run.status != "unchanged" for run in runs):
        yield f"Stored {counted(changed, 'run')}, at no cost. `longform report RUN` shows a run's results."
    else:
        yield "All of this is already stored. Nothing changed."
    yield from ("", terminal.table(HEADINGS, map(_cells, runs), left=(0, 1, 5)))
    if notes := [f"Note: {run.run}: {note}" for run in runs for note in run.notes]:
        yield from ("", *notes)


def _cells(run: ImportedRun) -> list[str]:
    stories = run.stories
    gaps = {
        "failed in writing": stories.writer_failed,
        "failed in judging": stories.judge_failed,
        "unfinished": stories.unfinished,
    }
    return [
        run.run,
        run.status,
        number(run.score),
        number(run.reference_score),
        f"{stories.scored}/{stories.total}",
        ", ".join(f"{count} {gap}" for gap, count in gaps.items() if count),
    ]
