"""The slop lists in use. One choice holds for a whole command or call, so no result can mix two."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from longform.errors import InputError, flag
from longform.hashing import digest

if TYPE_CHECKING:
    from slop import Lists

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class OtherLists:
    name: str
    lists: "Lists"


_in_use: ContextVar[OtherLists | None] = ContextVar("slop_lists", default=None)


def in_use() -> OtherLists | None:
    """The choice, for `using` to put in force elsewhere. `None` is the bundled lists."""
    return _in_use.get()


def chosen() -> "Lists | None":
    """The lists to hand to `slop`'s functions."""
    return other.lists if (other := in_use()) else None


def name() -> str:
    """What a result calls its lists. The part in brackets changes with their entries and ranges."""
    from slop import load_lists

    return other.name if (other := in_use()) else f"bundled ({load_lists().scale.version})"


def named(lists: str) -> str:
    return f"Slop lists: {lists}."


@contextlib.contextmanager
def using(choice: OtherLists | str | Path | None) -> Iterator[None]:
    """Measure with the lists in a folder, which are read at once. `None` is the bundled ones."""
    token = _in_use.set(_read(Path(choice).expanduser()) if isinstance(choice, str | Path) else choice)
    try:
        yield
    finally:
        _in_use.reset(token)


def carried(work: Callable[[Task], Result]) -> Callable[[Task], Result]:
    """`work` with the present choice, which another process or thread would not know."""
    return partial(_with_lists, in_use(), work)


def _with_lists(choice: OtherLists | None, work: Callable[[Task], Result], task: Task) -> Result:
    with using(choice):
        return work(task)


def _read(folder: Path) -> OtherLists:
    from slop import SlopError, load_lists

    try:
        lists = load_lists(folder)
    except SlopError as error:
        raise InputError(f"{flag('slop_lists')}: {error}") from None
    # A manifest's version would not show that a list was edited, and the published lists have none.
    contents = digest(sorted(lists.words), sorted(lists.trigrams), repr(lists.scale))
    return OtherLists(f"{folder.resolve().name}/ ({contents[:8]})", lists)
