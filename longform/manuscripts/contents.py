"""Finding the lines that a typed contents list names."""

import bisect
import re
from collections import defaultdict
from collections.abc import Sequence

from longform.manuscripts.document import Entry, Line
from longform.manuscripts.heading_words import any_of
from longform.manuscripts.headings import classify, undecorated
from longform.manuscripts.numerals import folded

_HEADING = re.compile(rf"\W*{any_of('contents')}\W*", re.IGNORECASE)
_LINK = re.compile(r"\]\([^()]*\)")
_PAGE = re.compile(r"(?<![\s.…·])[\s.…·]+\d{1,4}$")
_COUNT = re.compile(r"^(?:\d{1,3}|[IVXL]{1,7})[.)、]?\s+")
_LONGEST = 100
_WITHIN = 500  # lines of the start


def typed_contents(lines: Sequence[Line]) -> list[Entry]:
    """The entries under a line such as `Contents`, near the start."""
    heads = (
        at for at, line in enumerate(lines[:_WITHIN]) if len(line.text) < 40 and _HEADING.fullmatch(line.text)
    )
    labels: list[str] = []
    for at in range(next(heads, len(lines)) + 1, len(lines)):
        text = lines[at].text
        if len(text) > _LONGEST or (labels and text and _key(text) in _keys(labels[0])):
            # Headings that say `Chapter` need no list to be found.
            said = any((h := classify(Line(label, 1))) and h.kind == "chapter" for label in labels)
            return [] if said else pointed_to([(label, 1) for label in labels], lines, at)
        if any(map(str.isalnum, text)):
            labels.append(text)
    return []


def pointed_to(labels: Sequence[tuple[str, int]], lines: Sequence[Line], start: int = 0) -> list[Entry]:
    """An entry for each label and depth, in order. None at all, if a chapter's label is on no line."""
    places: dict[str, list[int]] = defaultdict(list)
    for at in range(start, len(lines) if labels else 0):
        if 0 < len(lines[at].text) <= _LONGEST:
            places[_key(lines[at].text)].append(at)
    entries: list[Entry] = []
    for label, depth in labels:
        later = (places[key][bisect.bisect_left(places[key], start) :][:1] for key in _keys(label) if key)
        if found := [at for first in later for at in first]:
            entries.append(Entry(min(found), undecorated(lines[min(found)].text), depth))
            start = min(found) + 1
        elif not ((heading := classify(Line(_PAGE.sub("", label)))) and heading.kind == "matter"):
            return []
    return entries


def _key(text: str) -> str:
    return folded(_COUNT.sub("", undecorated(_LINK.sub("", text))))


def _keys(label: str) -> set[str]:
    """A number at its end may be its page's, or its own."""
    return {_key(label), _key(_PAGE.sub("", label))}
