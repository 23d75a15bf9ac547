"""Pinning the judging that reports show, and removing the pin."""

from collections.abc import Sequence

from longform.errors import InputError
from longform.judging.shown import set_pin
from longform.messages import Record
from longform.store.folder import RunFolder
from longform.stories.judged import load_judged, load_several, named_in_each


class Pin(Record):
    run: str
    judging: str | None
    """The one that a report of this run now shows."""
    pinned: bool
    scored: int
    total: int


async def pin_runs(folders: Sequence[RunFolder], judging: str | None, *, clear: bool) -> list[Pin]:
    """Pin the named judging, or the one that a report of these runs shows. If a run lacks it, none is."""
    for folder in folders:
        folder.run()  # One in a newer format is refused.
    names: Sequence[str | None] = [None] * len(folders) if clear else _to_pin(folders, judging)
    for folder, name in zip(folders, names, strict=True):
        if folder.shown().pinned != name or folder.damaged:
            async with folder.lock():
                set_pin(folder, name)
    return [_pin_of(folder) for folder in folders]


def _to_pin(folders: Sequence[RunFolder], judging: str | None) -> list[str]:
    if judging is not None:
        return [one.name for one in named_in_each(folders, judging)]
    stories = [folder for folder in folders if not folder.run().is_benchmark]
    shown = {folder: judged.judging for folder, judged in zip(stories, load_several(stories), strict=True)}
    names = []
    for folder in folders:
        if not (found := shown.get(folder) or load_judged(folder).judging):
            raise InputError(f"Run {folder.name} has no judging to pin. `longform judge` adds one.")
        names.append(found.name)
    return names


def _pin_of(folder: RunFolder) -> Pin:
    judged = load_judged(folder)
    return Pin(
        run=folder.name,
        judging=judged.judging.name if judged.judging else None,
        pinned=folder.shown().pinned is not None,
        scored=len(judged.scored),
        total=len(judged.stories),
    )
