"""A run's `branches/` folder, and how the two read each other's answers."""

from collections.abc import Iterator

from longform.store.folder import RunFolder
from longform.store.records import Attempt, Key


def branches_of(run: RunFolder) -> RunFolder:
    folder = RunFolder(run.path / "branches")
    folder.name = f"the branches of {run.name}"
    return folder


class WholeReplies(RunFolder):
    """A folder without its failed calls, which `--allow-truncation` and its like would otherwise amend."""

    def attempts(self, key: Key) -> Iterator[Attempt]:
        for one in super().attempts(key):
            if one.reply and not one.failure and (one.reply.stop != "unknown" or one.waived):
                yield one
