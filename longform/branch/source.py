"""A run that is branched from, which is only ever read, and the folder that its branches go to."""

import contextlib
import functools
import logging
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from longform.branch.record import KIND, Branching
from longform.errors import LongformError
from longform.store.branches import WholeReplies, branches_of
from longform.store.folder import RunFolder
from longform.store.locate import all_runs
from longform.stories.commands import run_id_in, runs_dir_of
from longform.story import Story
from longform.writing.conversation import load_stories
from longform.writing.run_language import language_of_run

log = logging.getLogger(__name__)


class Source:
    def __init__(self, folder: RunFolder, store: RunFolder | None = None) -> None:
        self.folder = folder
        self.name = folder.name
        self.run = folder.run()
        self.store = store or branches_of(folder)
        self.answers = (self.store, WholeReplies(folder.path))
        """Where an answer is looked for. A verdict or summary that the run has is not bought again."""

    @functools.cached_property
    def stories(self) -> dict[str, Story]:
        return {story.id: story for story in load_stories(self.folder, self.run)}

    @property
    def chapters(self) -> int:
        """How many chapters its longest story is meant to have."""
        return max((story.expected_chapters for story in self.stories.values()), default=0)

    @property
    def run_id(self) -> str | None:
        """The `--run-id` that the run was made with."""
        return run_id_in(self.run.folder or self.folder.path.resolve().name, self.run.writer)

    @functools.cached_property
    def siblings(self) -> list["Source"]:
        """The other runs of stories in its language and folder. One that cannot be opened is left out."""
        found, own = [], self.folder.path.resolve()
        for folder in all_runs(self.runs_dir):
            with contextlib.suppress(LongformError, OSError):
                if folder.path.resolve() == own or (other := Source(folder)).run.is_benchmark:
                    continue
                if self._shares_language(other):
                    found.append(other)
        return found

    def _shares_language(self, other: "Source") -> bool:
        if self.run.language == other.run.language:  # Most often neither states one, and no story is read.
            return True
        return len({language_of_run(one.run, one.stories.values()) for one in (self, other)}) == 1

    @property
    def runs_dir(self) -> Path:
        return runs_dir_of(self.folder)

    def branchings(self) -> list[Branching]:
        """Oldest first."""
        return sorted(self.store.documents(KIND, Branching), key=lambda one: one.created)


@contextlib.contextmanager
def passing_over(run: Source) -> Iterator[None]:
    """Leave out a run that cannot be read, so that it does not fail a command about another."""
    try:
        yield
    except (LongformError, OSError, ValidationError) as error:
        why = "a record has unexpected fields" if isinstance(error, ValidationError) else error
        log.warning("%s is left out of the diagnosis: %s", run.name, why)
