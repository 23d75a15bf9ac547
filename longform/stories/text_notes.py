"""What loops and copied chapters mean for a run's numbers."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from longform.judging.rubric import reads_so_far
from longform.providers.families import last_part
from longform.store.folder import RunFolder
from longform.stories.commands import judgings_of
from longform.stories.judged import JudgedRun
from longform.stories.result import Repetition

UNSEEN_COPIES = (
    "Some chapters are copied from earlier ones. This judge marked each chapter alone, so it could not see "
    "that, and their scores may be too high. For a judge that has read the story so far, run"
)


def unseen_copies(judged: JudgedRun, copied: int | None) -> Iterator[str]:
    judgings = judgings_of(judged)
    if copied and judged.scored and not any(reads_so_far(judging.rubric) for judging in judgings):
        own_server = any(judging.judge.provider == "endpoint" for judging in judgings)
        yield _advice(run_argument(judged.folder), ", with the judge's URL set as before" * own_server)


def for_any_run(note: str, writer: str = "") -> str:
    """A run's note without its own name or its writer's, so that a leaderboard says it once for all runs."""
    if note.startswith(UNSEEN_COPIES):
        return _advice("RUN")
    if note.startswith(f"{writer} does not take "):
        return f"The writer{note.removeprefix(writer)}"
    return note.replace(f"the writer {last_part(writer)} are ", "the writer are ")


def for_terminal(note: str) -> str:
    """A note whose command begins a line, so that wrapping does not break it."""
    return note.replace(f"{UNSEEN_COPIES} ", f"{UNSEEN_COPIES}\n")


def _advice(run: str, more: str = "") -> str:
    return f"{UNSEEN_COPIES} `longform judge {run} --rubric reader`{more}."


def run_argument(folder: RunFolder) -> str:
    """The run as a command in this working directory must name it."""
    path = folder.path
    if path.name.startswith("-") or path.resolve() != Path("runs", path.name).resolve():
        return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))
    return shlex.quote(path.name)


def withheld(repetition: Repetition, *, slop_too: bool) -> Iterator[str]:
    if repetition.withheld:
        what = "Slop and repetition across stories are" if slop_too else "Repetition across stories is"
        yield f"{what} withheld, because {repetition.withheld}."
