"""What differs between two judgings: the judge, the criteria, their weights, the penalties and the words."""

import difflib
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, get_args

from longform.display.wording import counted, listed
from longform.judging.judge import Judge
from longform.judging.rubric import Criterion, Rubric
from longform.messages import Record
from longform.store.locate import short_name
from longform.store.records import Judging
from longform.stories.commands import judgings_of
from longform.stories.judged import JudgedRun

Kind = Literal["judge", "method", "criteria", "weights", "penalties", "wording", "guides"]
PENALTIES = ("structure_penalty", "length_penalty", "repeat_penalty")
WORDS_AROUND = 3
MOST_QUOTED = 70
"""The characters shown of each side of an edit."""


class Change(Record):
    kind: Kind
    what: str
    """A criterion's name and key, or a key of the rubric's file."""
    a: Any
    b: Any
    """The whole values. `None` where a side has none."""
    text: str
    """The step from A to B, in a line."""


def changes_between(a: JudgedRun, b: JudgedRun) -> list[Change]:
    """A judge's window counts only if it changed what the judge was shown."""

    def as_asked(judged: JudgedRun) -> list[Judging]:
        pairs = zip(judgings_of(judged), judged.judges, strict=True)
        return [judging.model_copy(update={"window": judge.window}) for judging, judge in pairs]

    return changes(as_asked(a), as_asked(b))


def changes(a: Sequence[Judging], b: Sequence[Judging]) -> list[Change]:
    """Each side is one judging, or a panel's members, which share a rubric."""
    found = [*_judges(a, b), *_rubrics(a[0], b[0]), *_guides(a[0], b[0])]
    return sorted(found, key=lambda change: get_args(Kind).index(change.kind))


def _judges(a: Sequence[Judging], b: Sequence[Judging]) -> Iterator[Change]:
    def described(side: Sequence[Judging]) -> dict[str, Any]:
        first = side[0]
        return {
            "model": " + ".join(short_name(one.judge) for one in side),
            "route": " + ".join(dict.fromkeys(one.judge.provider for one in side)),
            **first.sampler.without_keys.model_dump(exclude_defaults=True),
            "replies in JSON": first.structured,
            "window": first.window,
        }

    found = list(_differing("judge", described(a), described(b)))
    yield from found
    if found:
        return
    if [Judge.of(one).setup for one in a] != [Judge.of(one).setup for one in b]:
        yield Change(kind="judge", what="weights", a=None, b=None, text="another checkpoint of the same name")
    else:
        yield from _differing("judge", {"sample": a[0].sample}, {"sample": b[0].sample})


def _rubrics(a: Judging, b: Judging) -> Iterator[Change]:
    if a.method != b.method:
        yield _change("method", "method", a.method, b.method)
        return
    ours, theirs = dict(a.rubric), dict(b.rubric)
    if ours == theirs:
        return
    if a.has_fixed_rubric:
        one, other = Rubric.model_validate(ours), Rubric.model_validate(theirs)
        yield from _criteria(one.criteria, other.criteria)
        for name in PENALTIES:
            yield from _penalty(name, dict(getattr(one, name)), dict(getattr(other, name)))
        ours["story_so_far"], theirs["story_so_far"] = one.story_so_far, other.story_so_far
    yield from _differing("weights", *({"story_weight": side.get("story_weight")} for side in (ours, theirs)))
    # A sampler is told with the judge, and the wording of the story so far comes and goes with that key.
    told = {"name", "criteria", "story_weight", "sampler", *PENALTIES}
    told |= {"so_far_wording"} if ours.get("story_so_far") != theirs.get("story_so_far") else set()
    rest = (_flat({key: value for key, value in side.items() if key not in told}) for side in (ours, theirs))
    yield from _differing("wording", *rest)


def _criteria(a: Sequence[Criterion], b: Sequence[Criterion]) -> Iterator[Change]:
    ours, theirs = _by_name(a), _by_name(b)
    for name in ours | theirs:
        one, other = ours.get(name), theirs.get(name)
        if one and other:
            for key in Criterion.model_fields:
                kind: Kind = "weights" if key in ("weight", "exponent") else "criteria"
                values = (_flat({f"{name}: {key}": getattr(side, key)}) for side in (one, other))
                yield from _differing("wording" if key in ("description", "anchors") else kind, *values)
        elif only := one or other:
            text = f"{'removed' if one else 'added'}: a {only.direction} of weight {only.weight:g}"
            was, now = (side.model_dump(mode="json") if side else None for side in (one, other))
            yield Change(kind="criteria", what=name, a=was, b=now, text=text)
    before, after = [name for name in ours if name in theirs], [name for name in theirs if name in ours]
    if before != after:
        yield Change(kind="criteria", what="order", a=before, b=after, text="they are asked in another order")


def _by_name(criteria: Sequence[Criterion]) -> dict[str, Criterion]:
    """A name may be used twice: once for chapters, and once for the whole story."""
    names = [one.name for one in criteria]
    return {f"{one.name} ({one.scope})" if names.count(one.name) > 1 else one.name: one for one in criteria}


def _penalty(name: str, a: Mapping[str, Any], b: Mapping[str, Any]) -> Iterator[Change]:
    return _differing("penalties", _flat({name: a}), _flat({name: b}))


def _guides(a: Judging, b: Judging) -> Iterator[Change]:
    edited = [premise for premise, guide in a.guides.items() if b.guides.get(premise, guide) != guide]
    if edited and a.method == b.method:
        ours, theirs = ({premise: side.guides[premise] for premise in edited} for side in (a, b))
        text = f"differs for {counted(len(edited), 'premise')}: {listed(edited, 8)}"
        yield Change(kind="guides", what=a.method, a=ours, b=theirs, text=text)


def _flat(values: Mapping[Any, Any], path: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in values.items():
        found |= _flat(value, f"{path}{key}.") if isinstance(value, Mapping) else {f"{path}{key}": value}
    return found


def _differing(kind: Kind, a: Mapping[str, Any], b: Mapping[str, Any]) -> Iterator[Change]:
    return (_change(kind, key, a.get(key), b.get(key)) for key in {**a, **b} if a.get(key) != b.get(key))


def _change(kind: Kind, what: str, a: Any, b: Any) -> Change:
    is_prose = kind == "wording" and all(isinstance(side, str | None) for side in (a, b))
    text = _edit(a or "", b or "") if is_prose else f"{_value(a)} → {_value(b)}"
    return Change(kind=kind, what=what, a=a, b=b, text=text)


def _value(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or "none"
    return f"{value:.12g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def _edit(a: str, b: str) -> str:
    """The first edit, between the words around it."""
    old, new = a.split(), b.split()
    edits = list(difflib.SequenceMatcher(None, old, new).get_grouped_opcodes(WORDS_AROUND))
    if not edits:
        return "only white space differs"
    (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = edits[0][0], edits[0][-1]
    more = f", and {counted(len(edits) - 1, 'more edit')}" * (len(edits) > 1)
    return f"{_quoted(old, old_start, old_end)} → {_quoted(new, new_start, new_end)}{more}"


def _quoted(words: Sequence[str], start: int, end: int) -> str:
    text = " ".join(words[start:end])
    goes_on = end < len(words) or len(text) > MOST_QUOTED
    return f'"{"…" * (start > 0)}{text[:MOST_QUOTED]}{"…" * goes_on}"' if words else "none"
