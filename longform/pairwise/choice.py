"""Reads which of two texts a judge chose: lenient on form, strict on content. Nothing is guessed."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from longform.judging.replies import Unreadable, json_values

CHOICES = {"A++": 2, "A+": 1, "A=B": 0, "B+": -1, "B++": -2}

_LABEL = r"(?:my |the )?(final |overall )?(?:choice|verdict|decision|选择|结论)"
_KEY = re.compile(_LABEL, re.I)
_BEFORE_LABEL = r"(?:^[\W\d_]{0,12}|[.,] [*\"']{0,3}|[{,] ?[\"'])"
_LINE = re.compile(rf"{_BEFORE_LABEL}{_LABEL}[*_\"' ]{{0,6}}(?:(?:is\b:?|[:=|>–—-])(.*)|$)", re.I)
_MARK = re.compile(
    r"(?<![A-Z\d])(?:([AB]) ?(\+(?: ?\+)*)|A ?==? ?B|B ?==? ?A)(?![A-Z\d+]| [AB]\b(?! is))", re.I
)
_WORDS = re.compile(
    r"(?:story |chapter |response )?\b([AB]) is (much|slightly) better|\btie\b|neither is better", re.I
)
_HEDGE = re.compile(r"[\s*_`\"'\])]*(?:[?/]|or\b)", re.I)
_DRESS = " \t*_`\"'“”‘’[]()<>|:$"


def read_choice(text: str, judged: str = "") -> int:
    """From 2, for A much better, to -2. Raises `Unreadable` unless the reply makes one choice.

    Pass the compared texts as `judged`: a choice copied from them then gives way to the judge's own.
    A reply cut off inside `A++` looks whole, so the caller must check the stop reason.
    """
    stated = list(_statements(text))
    if not stated:
        last = _plain(text).strip().strip("`").strip().rpartition("\n")[2]
        bare = last.strip(_DRESS + ".")
        if not last.startswith(">") and _MARK.fullmatch(bare):
            return _value(bare)
        raise Unreadable("the reply makes no choice")
    *earlier, (final, said) = stated
    choice = _value(said)
    rivals = {_value_or_none(other) for _, other in earlier} - {choice, None}
    if rivals and not final and rivals - {_value_or_none(other) for _, other in _statements(judged)}:
        raise Unreadable("the reply makes two different choices")
    if _quotes_only(text, judged):
        raise Unreadable("the only choice in the reply is quoted, not the judge's own")
    return choice


def _quotes_only(text: str, judged: str) -> bool:
    """Whether the last choice stands in a sentence copied from the judged text."""
    line = next((line.strip() for line in reversed(text.split("\n")) if _LINE.search(_plain(line))), "")
    return len(line) > 40 and line.strip(_DRESS) in judged


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\\+", "+").replace("\r", "")


def _statements(text: str) -> Iterator[tuple[bool, str]]:
    """Whether each stated choice is called final, and its words. JSON strings are not looked into."""
    for source, value in json_values(text):
        before, _, text = text.partition(source)
        yield from _in_lines(before)
        if not before.rpartition("\n")[2].lstrip().startswith(">"):
            yield from _in_json(value)
    yield from _in_lines(text)


def _in_json(value: object) -> Iterator[tuple[bool, str]]:
    if isinstance(value, list):
        for item in value:
            yield from _in_json(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            label = _KEY.fullmatch(str(key).replace("_", " ").strip())
            if isinstance(item, dict):
                yield from _in_json(item)
            elif label:
                said = " or ".join(map(str, item)) if isinstance(item, list) else str(item)
                yield (label[1] or "").lower() == "final ", _plain(said)


def _in_lines(text: str) -> Iterator[tuple[bool, str]]:
    lines = [line for line in map(str.strip, _plain(text).split("\n")) if line.strip("`") and line[0] != ">"]
    for line, following in pairwise([*lines, ""]):
        for found in _LINE.finditer(line):
            said = (found[2] or "").strip(_DRESS) or following
            # "Choice: a hard one" is prose, but "Choice: C" is a choice, and a wrong one.
            if _opening(said) or (found[2] and " " not in said):
                yield (found[1] or "").lower() == "final ", said


def _opening(said: str) -> re.Match[str] | None:
    said = said.lstrip(_DRESS)
    return _MARK.match(said) or _WORDS.match(said)


def _value(said: str) -> int:
    first = _opening(said)
    if first and not _HEDGE.match(first.string, first.end()):
        # The rest of the line may explain the mark, but not contradict it.
        sentence = re.split(r"\. |[\"'],", first.string)[0]
        meanings = {_meaning(found) for pattern in (_MARK, _WORDS) for found in pattern.finditer(sentence)}
        if len(meanings) == 1 and (value := meanings.pop()) in CHOICES.values():
            return value
    raise Unreadable(f"{said[:40]!r} is not one of {', '.join(CHOICES)}")


def _value_or_none(said: str) -> int | None:
    try:
        return _value(said)
    except Unreadable:
        return None


def _meaning(found: re.Match[str]) -> int:
    if not found[1]:
        return 0
    steps = found[2].count("+") or (2 if found[2].lower() == "much" else 1)
    return steps if found[1].upper() == "A" else -steps
