"""Finds JSON in a judge's reply, and reads verdicts of 1-10 from it: lenient on form, strict on content."""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from longform.calls.question import Invalid
from longform.errors import flag
from longform.files import column_key, tidy_json
from longform.messages import Reply
from longform.providers.endings import LOOPED

T = TypeVar("T")

LOWEST, HIGHEST = 1, 10
_MOST_TRIES = 60  # openings, and endings for each; keeps a reply full of brackets quick
_SCORE = re.compile(r"[\s*\[]*(\d{1,2}(?:\.\d+)?)[\s*\]]*(?:分|/\s*10|out of 10)?[\s*.。]*", re.IGNORECASE)
_QUOTES = "\"'“”‘’"
JSON_OPENING = re.compile(r'\{\s*"|\[\s*\{')
_ANY_OPENING = re.compile(rf"\{{(?=\s*[{_QUOTES}])|\[(?=\s*[{{\"'])")
_OVERALL = ("overall", "overallscore", "finalscore", "综合得分", "综合评分")
"""A judge may use any of these for another, though only as a key: in prose they mean many things."""


class Unreadable(Exception):
    """The reply holds no verdict that can be trusted."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass(frozen=True)
class Reading:
    scores: dict[str, float]
    fields: dict[str, Any]
    """All of the verdict's fields, by `column_key`. Empty if only its scores could be made out."""


def reply_reader(read: Callable[[str], T], what: str = "verdict") -> Callable[[Reply], T]:
    """A question's `read`, from one that takes text and raises `Unreadable`."""

    def checked(reply: Reply) -> T:
        if reply.stop == "length":
            why = f"was cut off at the token limit. See {flag('judge_max_tokens')}"
            if reply.native_stop == LOOPED:
                why = "fell into a loop, and the server broke it off. Try another judge"
            raise Invalid("cut off", f"The {what} {why}.", tries=1)
        try:
            return read(reply.text)
        except Unreadable as error:
            raise Invalid("unreadable", f"The {what} cannot be read: {error.reason}.") from error

    return checked


def as_score(value: object) -> float | None:
    """Read 7, "7", "7/10" or "7分" as 7. Anything off the scale is no score at all."""
    found = _SCORE.fullmatch(str(value)) if isinstance(value, str | int | float) else None
    return float(found[1]) if found and LOWEST <= float(found[1]) <= HIGHEST else None


def read_verdict(reply: str, main: str, others: Sequence[str] = (), judged: str = "") -> Reading:
    """The score called `main`, and those of `others` that can be read. Raises `Unreadable`.

    Pass what the judge was shown as `judged`: a verdict copied from it is never taken for the judge's own.
    """
    planted = column_key(judged) if "{" in judged else ""
    wanted, own = column_key(main), []
    for source, value in json_values(reply):
        pairs = list(_pairs(value))
        if wanted in _OVERALL and wanted not in dict(pairs):
            pairs = [(wanted if key in _OVERALL else key, item) for key, item in pairs]
        if wanted in dict(pairs) and column_key(source) not in planted:
            own += pairs
    if not own:
        # Unescaped quotation marks in a reason spoil many an object whose score is plain to see.
        blocks = [block for block in re.findall(r"[{｛][^{}｛｝]*[}｝]", reply) if _loose(block, main)]
        region = "\n".join(blocks) if others and blocks else reply
        given = {name: _loose(region, name) for name in (main, *others)}
        given[main] = [value for value in given[main] if value not in _loose(judged, main)]
    else:
        given = {name: [v for key, v in own if key == column_key(name)] for name in (main, *others)}
    if not given[main]:
        raise Unreadable(f"the judge gave no {main} of its own")
    scores = {main: _agreed(main, given[main])}
    for name in filter(given.get, others):
        # Losing the verdict over a dimension's 0 or N/A would drop the worst answers from the mean.
        with contextlib.suppress(Unreadable):
            scores[name] = _agreed(name, given[name])
    return Reading(scores, dict(own))


def find_json(
    text: str, opening: re.Pattern[str], parse: Callable[[str, int], tuple[Any, int]], most_broken: int
) -> Iterator[tuple[int, int, Any]]:
    """The start, end and value of each outermost JSON value that begins at `opening`.

    `parse` is like `JSONDecoder.raw_decode`. Where it fails, the value is `None`. A failed try can cost a
    pass over the text, so the search ends after `most_broken` of them.
    """
    position = broken = 0
    while broken < most_broken and (found := opening.search(text, position)):
        try:
            value, position = parse(text, found.start())
        except (ValueError, RecursionError):
            value, position, broken = None, found.start() + 1, broken + 1
        yield found.start(), position, value


def json_values(text: str) -> Iterator[tuple[str, Any]]:
    """Each outermost object or list in a text, with its source. Python's spelling of them is taken too."""
    found = find_json(text, _ANY_OPENING, _parse_loosely, 5 * _MOST_TRIES)
    return ((text[start:end], value) for start, end, value in found if value is not None)


def _parse_loosely(text: str, start: int) -> tuple[Any, int]:
    rest = text[start:]
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_keeping_repeats)
    with contextlib.suppress(ValueError, RecursionError):
        return decoder.raw_decode(text, start)
    for closing in islice(re.finditer("}" if rest[0] == "{" else "]", rest), _MOST_TRIES):
        source = rest[: closing.end()]
        if source.count(rest[0]) > source.count(closing[0]):
            continue
        with contextlib.suppress(ValueError, RecursionError):
            return decoder.decode(tidy_json(source)), start + len(source)
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return _python_value(source), start + len(source)
    raise ValueError("no JSON value begins here")


def _python_value(source: str) -> Any:
    with warnings.catch_warnings(action="ignore"):  # A stray backslash is no news.
        node = ast.parse(source, mode="eval").body
    if not isinstance(node, ast.Dict):
        return ast.literal_eval(node)
    keys = [str(ast.literal_eval(key)) for key in node.keys if key]
    return _keeping_repeats(list(zip(keys, map(ast.literal_eval, node.values), strict=True)))


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build an object in which a repeated key gets a space added, so two scores are seen to disagree."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        while key in found:
            key += " "
        found[key] = value
    return found


def _pairs(value: Any) -> Iterator[tuple[str, Any]]:
    """Fields at any depth. `{"Clarity": {"score": 7}}` gives Clarity 7."""
    if isinstance(value, list):
        for item in value:
            yield from _pairs(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield column_key(str(key)), item.get("score", item) if isinstance(item, dict) else item
            if isinstance(item, dict):
                yield from _pairs(item)


def _loose(text: str, name: str) -> list[str]:
    """What follows the name, where it is a quoted key or opens a line or a field."""
    label = rf"(?:^|[{{｛,，{_QUOTES}])[ \t*#-]{{0,9}}{re.escape(name)}[\\{_QUOTES}*]{{0,4}} ?[:：]"
    value = rf"[\s\\{_QUOTES}*]{{0,9}}([-\[]*\d[^,，;；}}｝\n\\{_QUOTES}]{{0,40}})"
    return [found.strip() for found in re.findall(label + value, text, re.IGNORECASE | re.MULTILINE)]


def _agreed(name: str, values: Sequence[object]) -> float:
    scores = []
    for value in values:
        if (score := as_score(value)) is None:
            raise Unreadable(f"{name} is {value!r:.40}, not a number from {LOWEST} to {HIGHEST}")
        scores.append(score)
    if len(set(scores)) > 1:
        raise Unreadable(f"{name} has different values, {min(scores):g} and {max(scores):g}")
    return scores[0]
