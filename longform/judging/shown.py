"""Changing which of a run's judgings is shown when none is named. Both need the run's lock."""

from longform.store.disk import now
from longform.store.folder import RunFolder


def make_latest(folder: RunFolder, name: str) -> None:
    """Put a stored judging after the run's others. Nothing is written if it is there already."""
    judgings, shown = folder.judgings(), folder.shown()
    if judgings and judgings[-1].name != name:
        # The run may come from a machine whose clock is ahead.
        time = max(now(), shown.recency(judgings[-1])[0])
        others = (one for one in shown.returned_to if one[0] != name)
        folder.save_shown(shown.model_copy(update={"returned_to": (*others, (name, time))}))


def set_pin(folder: RunFolder, name: str | None) -> None:
    shown = folder.shown()
    if shown.pinned != name:
        folder.save_shown(shown.model_copy(update={"pinned": name}))
