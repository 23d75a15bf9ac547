"""Reading named marks on any scale from a judge's reply: lenient on form, strict on content."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from longform.calls.json_in_text import QUOTES, json_values
from longform.files import column_key
from longform.judging.replies import Unreadable, json_fields

_NUMBER = r"[-+−]?(?:\d{1,4}(?:\.\d+)?|\.\d+)"
_MARK = re.compile(rf"[\s*\[]*({_NUMBER})[\s*\]]*(?:(?:/|out of)\s*({_NUMBER}))?[\s*.。分]*", re.IGNORECASE)
_LINE = re.compile(r"^([^:：\n]{1,130})[:：](.{1,400})$", re.MULTILINE)
_REMARK = re.compile(r"\s+[-–—(](?!\s*\d).*")
_NOT_GIVEN = ("none", "null", "na", "notapplicable", "")


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    step: float = 1
    """Of the marks that are asked for. One between two steps is read too."""

    @property
    def steps(self) -> list[float]:
        return [self.low + n * self.step for n in range(round((self.high - self.low) / self.step) + 1)]

    def mark(self, value: object) -> float | None:
        """Read 4, "4" or "4/5" as 4. Anything off the scale is no mark at all."""
        found = _MARK.fullmatch(str(value)[:100]) if isinstance(value, str | int | float) else None
        if not found or (found[2] and found[2] != f"{self.high:g}"):
            return None
        mark = float(found[1].replace("−", "-"))
        return mark if self.low <= mark <= self.high else None


def read_marks(
    reply: str, names: Sequence[str], scale: Scale, *, optional: bool = False, judged: str = ""
) -> dict[str, float]:
    """The marks in a JSON object, else on lines of `Name: mark`. Raises `Unreadable`.

    Other names are passed over, and so are marks copied from `judged`, the text that the judge was shown.
    """
    wanted, planted = {column_key(name): name for name in names}, column_key(judged) if "{" in judged else ""
    fields = [
        field
        for source, value in json_values(reply)
        if column_key(source) not in planted
        for field in json_fields(value)
        if field[0] in wanted
    ]
    given = defaultdict(list)
    for key, value in fields or _lines(reply, judged):
        if key in wanted and column_key(str(value)) not in _NOT_GIVEN:
            given[wanted[key]].append(value)
    marks = {}
    for name in filter(given.get, names):
        found = set(map(scale.mark, given[name]))
        if len(found) > 1 or (mark := found.pop()) is None:
            raise Unreadable(f"{name} is not one number from {scale.low:g} to {scale.high:g}")
        marks[name] = mark
    if not marks or (len(marks) < len(names) and not optional):
        raise Unreadable(f"no mark for {next(name for name in names if name not in marks)}")
    return marks


def _lines(reply: str, judged: str) -> Iterator[tuple[str, str]]:
    for found in _LINE.finditer(reply):
        value = _REMARK.sub("", found[2].strip(f" \r\t*,{QUOTES}"))
        if _MARK.fullmatch(value[:100]) and found[0].strip() not in judged:
            yield column_key(found[1]), value
