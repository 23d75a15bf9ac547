"""Why a model's stories fall off, from the branches that are stored. Nothing here writes or calls."""

from typing import Literal

from longform.messages import Record
from longform.stats.bootstrap import Interval
from longform.store.folder import RunFolder


class Fall(Record):
    points: float
    ci: Interval | None
    premises: int


class Cause(Record):
    model: str
    cause: Literal["history", "length", "both", "neither", "unclear"]
    summary: str
    own_run: str | None = None
    sound_run: str | None = None
    early_chapter: int | None = None
    late_chapter: int | None = None
    own_fall: Fall | None = None
    sound_fall: Fall | None = None
    difference: Fall | None = None


def causes(folder: RunFolder) -> list[Cause]:
    """The run's own model first, then each other model that was branched from it. Empty without branches."""
    return []
