"""Which two judgings of each run are compared, and which runs lack one."""

from collections.abc import Sequence
from dataclasses import dataclass

from longform.display.wording import listed
from longform.errors import InputError
from longform.judging.judgings import comparison_key
from longform.judging.naming import fitting, named, require_one_rubric
from longform.store.folder import RunFolder
from longform.store.records import Judging


@dataclass(frozen=True)
class Pair:
    folder: RunFolder
    a: Judging
    b: Judging


def choose_pairs(folders: Sequence[RunFolder], names: Sequence[str]) -> tuple[list[Pair], dict[str, str]]:
    """The runs that have both judgings; and, by name, why each of the others is left out."""
    held = [(folder, folder.judgings()) for folder in folders if not folder.run().is_benchmark]
    stored = listed(list(dict.fromkeys(one.name for _, own in held for one in own)), 12) or "no judging"
    if len(names) != 2:
        raise InputError(
            f"Give --judging twice, to compare two judgings over these runs. They hold {stored}."
        )
    pairs, left_out = [], {one.name: "it is a benchmark's run" for one in folders if one.run().is_benchmark}
    for folder, judgings in held:
        if lacking := [name for name in names if not fitting(judgings, name)]:
            left_out[folder.name] = f"it has no judging {' or '.join(lacking)}"
        else:
            pairs.append(Pair(folder, *(named(folder.name, judgings, name) for name in names)))
    if not pairs:
        raise InputError(f"No run of stories here has both {names[0]} and {names[1]}. They hold {stored}.")
    if same := next((pair for pair in pairs if pair.a == pair.b), None):
        raise InputError(f"In {same.folder.name}, both names mean {same.a.name}. Name two judgings.")
    _require_one_meaning(names[0], [(pair.folder.name, pair.a) for pair in pairs])
    _require_one_meaning(names[1], [(pair.folder.name, pair.b) for pair in pairs])
    return pairs, left_out


def _require_one_meaning(name: str, found: Sequence[tuple[str, Judging]]) -> None:
    require_one_rubric(name, found)
    run, first = found[0]
    for other, judging in found:
        if comparison_key(judging) != comparison_key(first):
            raise InputError(
                f"{name} stands for different judges, or judge settings, in {run} ({first.name}) and {other} "
                f"({judging.name}). Give a judging's whole name, or compare those runs apart."
            )
