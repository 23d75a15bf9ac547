"""Reads verdicts of 1-10 from a judge's reply: lenient on form, strict on content."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from longform.calls.json_in_text import QUOTES, json_values
from longform.calls.question import Invalid
from longform.errors import flag
from longform.files import column_key
from longform.messages import Reply
from longform.providers.endings import LOOPED

T = TypeVar("T")

LOWEST, HIGHEST = 1, 10
_SCORE = re.compile(r"[\s*\[]*(\d{1,2}(?:\.\d+)?)[\s*\]]*(?:分|/\s*10|out of 10)?[\s*.。]*", re.IGNORECASE)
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
        pairs = list(json_fields(value))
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


def json_fields(value: Any) -> Iterator[tuple[str, Any]]:
    """Fields at any depth. `{"Clarity": {"score": 7}}` gives Clarity 7."""
    if isinstance(value, list):
        for item in value:
            yield from json_fields(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield column_key(str(key)), item.get("score", item) if isinstance(item, dict) else item
            if isinstance(item, dict):
                yield from json_fields(item)


def _loose(text: str, name: str) -> list[str]:
    """What follows the name, where it is a quoted key or opens a line or a field."""
    label = rf"(?:^|[{{｛,，{QUOTES}])[ \t*#-]{{0,9}}{re.escape(name)}[\\{QUOTES}*]{{0,4}} ?[:：]"
    value = rf"[\s\\{QUOTES}*]{{0,9}}([-\[]*\d[^,，;；}}｝\n\\{QUOTES}]{{0,40}})"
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
