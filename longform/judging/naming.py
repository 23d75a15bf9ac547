"""A judging's name, which says its judge and its rubric in every run, and finding a judging by it."""

from collections.abc import Iterable, Sequence

from longform.bundled_files import RUBRICS
from longform.display.wording import listed
from longform.errors import InputError
from longform.judging.method import METHOD_WORDING, load_wording
from longform.store.disk import free_name, safe_name
from longform.store.locate import short_name
from longform.store.records import Judging


def new_name(judging: Judging, stored: Sequence[Judging]) -> str:
    """JUDGE_RUBRIC, with the rubric's hash unless it is a bundled one. A further one ends in _2, _3 …"""
    name = _plain_name(judging)
    # Version 1.0 may have given the bundled rubric's name to an edited copy.
    others = (one.name.lower() for one in stored if one.rubric_hash != judging.rubric_hash)
    if not _is_bundled(judging) or name.lower() in others:
        name = full_name(judging)
    return free_name(name, (one.name for one in stored))


def full_name(judging: Judging) -> str:
    """The name with the rubric's hash. A judging answers to it, whatever it is stored as."""
    return safe_name(f"{_plain_name(judging)}_{judging.rubric_hash}")


def _plain_name(judging: Judging) -> str:
    return safe_name(f"{short_name(judging.judge)}_{judging.rubric_name}")


def _is_bundled(judging: Judging) -> bool:
    for path in (*RUBRICS.glob("*.toml"), *METHOD_WORDING.glob("*.toml")):
        if path.stem == judging.rubric_name != "pairwise":  # That wording belongs to no judging.
            method, rubric = load_wording(str(path))
            ours = Judging(judge=judging.judge, method=method, rubric=rubric)
            return ours.rubric_hash == judging.rubric_hash
    return False


def fitting(judgings: Sequence[Judging], name: str) -> list[Judging]:
    """Those with this name; else this name with or without the hash; else this rubric or end of a name."""
    folded = name.casefold()

    def spellings(one: Judging) -> tuple[str, str]:
        return one.name.casefold(), one.name.replace(f"_{one.rubric_hash}", "").casefold()

    return (
        [one for one in judgings if one.name == name]
        or [one for one in judgings if folded in (*spellings(one), full_name(one).casefold())]
        or [
            one
            for one in judgings
            if folded in (one.rubric_name.casefold(), one.rubric_hash)
            or any(spelling.endswith(folded) for spelling in spellings(one))
        ]
    )


def named(run: str, judgings: Sequence[Judging], name: str) -> Judging:
    """The one judging of a run that fits a name."""
    found = fitting(judgings, name)
    if len(found) == 1:
        return found[0]
    names = ", ".join(one.name for one in found or judgings) or "none"
    if found:
        raise InputError(f"Several judgings of {run} fit {name}. Name one of: {names}.")
    raise InputError(f"Run {run} has no judging {name}. It has: {names}.")


def require_one_rubric(name: str, found: Iterable[tuple[str, Judging]]) -> None:
    """Refuse a name that stands for different rubrics in different runs."""
    meanings: dict[str, list[tuple[str, Judging]]] = {}
    for run, judging in found:
        meanings.setdefault(judging.rubric_hash, []).append((run, judging))
    if len(meanings) > 1:
        lines = (
            f"  {full_name(runs[0][1])} in {listed([run for run, _ in runs])}" for runs in meanings.values()
        )
        raise InputError(
            f"{name} stands for {len(meanings)} different rubrics in these runs:\n"
            + "\n".join(lines)
            + "\nGive one of those names, which mean the same in every run. `longform judge RUN... --rubric "
            "FILE` adds a rubric to the runs that lack it."
        )
