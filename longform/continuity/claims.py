"""Reading what a judge claims. Only an explicit empty list means that it found nothing."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from longform.calls.question import Invalid
from longform.files import column_key, tidy_json
from longform.judging.quotes import Quote
from longform.judging.replies import JSON_OPENING, find_json
from longform.messages import Reply

_LISTS = ("findings", "errors", "contradictions", "issues")
_NO_QUOTE = ("", "na", "none", "null")
_QUOTES = (
    (("quote", "exactquote", "quotation"), ("chapter", "location")),
    (
        ("conflictswith", "contradictionpair", "conflictingquote"),
        ("conflictingchapter", "contradictionlocation"),
    ),
)


@dataclass(frozen=True)
class Claim:
    subtype: str
    """Empty if the judge named none that we know."""
    quotes: tuple[Quote, ...]
    explanation: str

    @property
    def whole(self) -> bool:
        return bool(self.subtype and self.quotes)


def read_claims(reply: Reply, subtypes: Sequence[str], story: str = "") -> list[Claim]:
    """`story` is what was checked: an answer that it spells out itself is not taken from amid other text."""
    if reply.stop == "length":
        raise Invalid(
            "cut off", "The findings were cut off at the token limit. See --judge-max-tokens.", tries=1
        )
    text = re.sub(r"\A\s*```\w*|```\s*\Z", "", reply.text).strip()
    lists: list[list[Any]] = [[]] if text == "[]" else []
    for value, source in _json_values(text):
        items = _items(value, subtypes)
        if items is not None and (len(source) >= len(text) or source not in story):
            lists.append(items)
    if not lists:
        raise Invalid("unreadable", "The reply holds no list of findings. Try --judge-json.")
    # A judge may repeat the form, or the empty answer, before or after its real one.
    filled = [[_claim(item, subtypes) for item in items] for items in lists if items]
    usable = [claims for claims in filled if any(claim.whole for claim in claims)]
    if filled and not usable:
        raise Invalid("unreadable", "None of the findings has a known subtype and a quotation.")
    return [claim for claims in usable for claim in claims]


def _json_values(text: str, tidied: bool = False) -> Iterator[tuple[Any, str]]:
    """Each JSON value with its source. Broken JSON raises `Invalid`, since its findings would be lost."""
    for start, end, value in find_json(text, JSON_OPENING, json.JSONDecoder(strict=False).raw_decode, 1):
        if value is not None:
            yield value, text[start:end]
        elif tidied:
            raise Invalid("unreadable", "The findings are not valid JSON. Try --judge-json.")
        else:
            yield from _json_values(tidy_json(text[start:]), tidied=True)


def _items(value: Any, subtypes: Sequence[str]) -> list[Any] | None:
    """Our form, a bare list or finding, or ConStory's lists by subtype."""
    if isinstance(value, list):
        return value
    fields = {column_key(key): item for key, item in value.items()}
    if "quote" in fields:
        return [value]
    lists = {key: item for key, item in fields.items() if isinstance(item, list)}
    if not any(key in _LISTS or _subtype(key, subtypes) for key in lists):
        return None
    return [
        {"subtype": key} | item if isinstance(item, dict) else item
        for key, items in lists.items()
        for item in items
        if key in _LISTS or isinstance(item, dict) or _subtype(key, subtypes)
    ]


def _claim(item: Any, subtypes: Sequence[str]) -> Claim:
    fields = {column_key(key): value for key, value in item.items()} if isinstance(item, dict) else {}

    def first(*names: str) -> str:
        return next((str(fields[name]) for name in names if fields.get(name)), "").strip()

    quotes = []
    for names, places in _QUOTES:
        number = re.search(r"\d{1,5}", first(*places))
        if column_key(text := first(*names)) not in _NO_QUOTE:
            quotes.append(Quote(text, int(number[0]) if number else None))
    named = (_subtype(first(name), subtypes) for name in ("subtype", "type", "errorcategory"))
    return Claim(next(filter(None, named), ""), tuple(quotes), first("explanation", "context", "reason"))


def _subtype(name: str, subtypes: Sequence[str]) -> str:
    """In any letter case, and in the singular too."""
    known = {column_key(subtype): subtype for subtype in subtypes}
    close = difflib.get_close_matches(column_key(name[:100]), known, n=1, cutoff=0.87)
    return known[close[0]] if close else ""
