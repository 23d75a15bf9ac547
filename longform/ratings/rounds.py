"""Starting a round, and adding readers to it."""

import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from longform.display.wording import counted
from longform.errors import InputError
from longform.ratings.chapters import Candidate, candidates
from longform.ratings.draw import deal, deck
from longform.ratings.folder import RoundFolder, all_rounds, folder_for
from longform.ratings.records import Item, Kind, Reader, Round
from longform.store.disk import now
from longform.store.folder import RunFolder

MOST_RUNS, MOST_READERS, MOST_ITEMS, LONGEST_NAME = 50, 200, 500, 80


def start_round(
    runs_dir: Path,
    name: str,
    kind: Kind,
    folders: Sequence[RunFolder],
    readers: Sequence[str],
    each: int,
    shared: int,
) -> RoundFolder:
    """Each reader gets `each` items, or all that there are, and `shared` of those go to every reader.

    A reader whose name is empty gets a number.
    """
    _check_name("The round's name", name)
    _check_readers(readers, [])
    folder = folder_for(runs_dir, name)
    taken = {one.round().name.casefold() for one in all_rounds(runs_dir)}
    if name.casefold() in taken or folder.path.exists():
        raise InputError(f"There is already a round named {name}.")
    fewest = 2 if kind == "pairs" else 1
    if not fewest <= len(folders) <= MOST_RUNS:
        raise InputError(f"Choose from {fewest} to {MOST_RUNS} runs for a round of {kind}.")
    if not 1 <= each <= MOST_ITEMS:
        raise InputError(f"Give each reader from 1 to {MOST_ITEMS} items.")
    if not 0 <= shared <= each:
        raise InputError(
            f"Each reader has {counted(each, 'item')}, so from 0 to {each} can go to every reader."
        )
    found, seed = candidates(folders), secrets.token_hex(8)
    cards = deck(kind, found, seed)
    drawn = {source.run for item in cards for source in item}
    if alone := [run for run in found if run not in drawn]:
        raise InputError(
            f"A pair is two chapters written to one premise, and {alone[0]} shares no premise with the "
            "other runs. Leave it out, or have single chapters rated."
        )
    round_ = Round(
        name=name,
        created=now(),
        kind=kind,
        runs=tuple(found),
        each=min(each, len(cards)),
        shared=tuple(cards[:shared]),
        seed=seed,
    )
    _save_texts(folder, found, round_.shared)
    folder.save_round(round_)
    _add(folder, found, readers)
    return folder


def add_readers(folder: RoundFolder, runs: Mapping[str, RunFolder], names: Sequence[str]) -> None:
    """`runs` are those of the runs folder, by name."""
    _check_readers(names, folder.readers())
    wanted = folder.round().runs
    if gone := [run for run in wanted if run not in runs]:
        raise InputError(f"{gone[0]} is no longer in the runs folder, so no more items can be drawn.")
    _add(folder, candidates([runs[run] for run in wanted]), names)


def set_closed(folder: RoundFolder, closed: bool) -> None:
    folder.save_round(folder.round().model_copy(update={"closed": closed}))


def _add(folder: RoundFolder, found: Mapping[str, Sequence[Candidate]], names: Sequence[str]) -> None:
    round_, readers = folder.round(), folder.readers()
    cards = deck(round_.kind, found, round_.seed)
    for name in names:
        number = readers[-1].number + 1 if readers else 1
        items = deal(round_, cards, readers)
        _save_texts(folder, found, items)
        readers.append(Reader(name=name, number=number, token=secrets.token_urlsafe(18), items=items))
        folder.save_reader(readers[-1])


def _save_texts(folder: RoundFolder, found: Mapping[str, Sequence[Candidate]], items: Sequence[Item]) -> None:
    """A round keeps its own copies, so that what was rated stays known whatever happens to the runs."""
    wanted = {source.shown for item in items for source in item}
    for one in (one for own in found.values() for one in own if one.source.shown in wanted):
        folder.save_shown(one.source, one.shown)


def _check_readers(names: Sequence[str], earlier: Sequence[Reader]) -> None:
    if not names or len(names) + len(earlier) > MOST_READERS:
        raise InputError(f"Give the readers' names, or their number. A round has at most {MOST_READERS}.")
    taken = {reader.name.casefold() for reader in earlier}
    for name in filter(None, names):
        _check_name("A reader's name", name)
        if name.casefold() in taken:
            raise InputError(f"The round already has a reader named {name}.")
        taken.add(name.casefold())


def _check_name(what: str, name: str) -> None:
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise InputError(f"{what} must be one line of 1 to {LONGEST_NAME} characters.")
