"""The one judging that a training file rests on. Two judges could order one pair both ways."""

from collections.abc import Sequence
from dataclasses import dataclass

from longform.branch.judges import Judges, panel_key
from longform.branch.source import Source
from longform.calls.models import Stored
from longform.errors import InputError
from longform.judging.naming import fitting, full_name
from longform.messages import ModelId
from longform.store.locate import short_name
from longform.store.records import Judging
from longform.stories.judged import load_judged
from longform.stories.text_notes import run_argument


@dataclass(frozen=True)
class _Candidate:
    """A judging of the run or of its branches."""

    judging: Judging
    members: tuple[Judging, ...]
    """The judging itself, or a panel's members."""


def choose_judging(source: Source, name: str | None, *, pairs: bool) -> tuple[Judging, Judges, list[str]]:
    """The judging, what reads its verdicts, and the names of the others.

    Without a name it is the one that reports show. For `pairs` it is the branches' pinned or newest one.
    """
    own, branched = _of_run(source), [_of_branches(one.judgings) for one in reversed(source.branchings())]
    if own and own[0].judging.name == source.folder.shown().pinned:
        branched.sort(key=lambda one: panel_key(one.members) != panel_key(own[0].members))
    every = [*branched, *own] if pairs else [*own, *branched]
    if not every:
        run = run_argument(source.folder)
        raise InputError(f"{source.name} has no scores to choose by. Run `longform judge {run}` first.")
    chosen = every[0] if name is None else _named(source, every, name)
    alike = [one for one in every if panel_key(one.members) == panel_key(chosen.members)]
    judges = Judges(source, [_with_guides(member, alike) for member in chosen.members])
    # The run's verdicts come first, so that a chapter has the score that its report gives it.
    judges.reader = Stored(source.folder, source.store)
    others = dict.fromkeys(one.judging.name for one in every if one not in alike)
    return chosen.judging, judges, [other for other in others if other != chosen.judging.name]


def _of_run(source: Source) -> list[_Candidate]:
    """The one that reports show, and then the newest first."""
    stored = source.folder.judgings()[::-1]
    shown = load_judged(source.folder).judging if len(stored) > 1 else None
    candidates = [
        _Candidate(one, tuple(other for other in stored if other.name in (one.members or [one.name])))
        for one in sorted(stored, key=lambda one: one != shown)
    ]
    return [one for one in candidates if len(one.members) >= len(one.judging.members)]


def _of_branches(members: Sequence[Judging]) -> _Candidate:
    judging = members[0]
    if len(members) > 1:
        panel = ModelId(provider="panel", name="+".join(short_name(one.judge) for one in members))
        judging = judging.model_copy(update={"judge": panel, "name": ""})
    name = judging.name or full_name(judging).removesuffix(f"_{judging.rubric_hash}")
    return _Candidate(judging.model_copy(update={"name": name}), tuple(members))


def _named(source: Source, every: Sequence[_Candidate], name: str) -> _Candidate:
    judgings = [one.judging for one in every]
    found = fitting(judgings, name) or [one for one in judgings if short_name(one.judge) == name]
    if not found:
        names = ", ".join(dict.fromkeys(one.name for one in judgings))
        raise InputError(f"{source.name} and its branches have no judging {name}. They have: {names}.")
    return every[judgings.index(found[0])]


def _with_guides(judging: Judging, alike: Sequence[_Candidate]) -> Judging:
    """A branching keeps the guides of its own premises alone, so the others' are added."""
    guides = {key: guide for one in reversed(alike) for key, guide in one.members[0].guides.items()}
    return judging.model_copy(update={"guides": guides | judging.guides})
