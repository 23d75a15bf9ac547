"""Premises in plain text or Markdown: one to a line, to a wrapped paragraph, or to a list item."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from longform.errors import InputError

LIST_MARK = re.compile(r"^(?:[-*+•]|\d{1,3}[.)])\s+")
NARROWEST_WRAP = 30
"""Bytes, so that it is about the same width on screen in any script."""

_HEADING = re.compile(r"#+(\s|$)")
_RULE = re.compile(r"[-=*_~\s]+$")
_TITLE = re.compile(r"(\*\*|__)(.+?)\1(?:\s*[:.–—-]\s*|(?<=[:.]..)\s*|$)")
_SENTENCE_END = re.compile(r"[.!?…。！？][\"'”’»)\]*_」』]*$")
_UNSPACED = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef])\n(?=[\u3000-\u9fff\uff00-\uffef])")


@dataclass(frozen=True)
class Typed:
    line: int
    text: str
    title: str = ""


@dataclass(frozen=True)
class _Line:
    number: int
    text: str
    indent: int
    spaced: bool
    """A blank line, a heading or a rule comes before it."""
    section: int


def read_typed(text: str, path: Path) -> list[Typed]:
    lines = list(_lines(text))
    items = [line for line in lines if LIST_MARK.match(line.text)]
    groups = _items(lines, min(line.indent for line in items), path) if items else _unlisted(lines, path)
    return list(_titled(groups))


def _lines(text: str) -> Iterator[_Line]:
    spaced, section = True, 0
    rows = text.split("\n")
    for number, (row, below) in enumerate(pairwise([*rows, ""]), 1):
        line = row.strip().removeprefix("> ").strip()
        if _HEADING.match(line) or _RULE.match(line) or re.fullmatch(r"={3,}", below.strip()):
            spaced, section = True, section + 1
        elif line in ("", ">"):
            spaced = True
        else:
            yield _Line(number, line, len(row.expandtabs()) - len(row.expandtabs().lstrip()), spaced, section)
            spaced = False


def _items(lines: Sequence[_Line], margin: int, path: Path) -> list[list[_Line]]:
    """Each outermost item of a list, with the lines that go on from it."""
    groups: list[list[_Line]] = []
    outside = []
    for line in lines:
        if LIST_MARK.match(line.text) and line.indent <= margin + 1:
            groups.append([line])
        elif (
            groups
            and line.section == groups[-1][0].section
            and (line.indent > margin or not line.spaced or _is_title(groups[-1]))
        ):
            groups[-1].append(line)
        else:
            outside.append(line)
    # A short line, or one that leads in with a colon, is the list's title.
    for line in outside:
        if not line.text.endswith(":") and (_SENTENCE_END.search(line.text) or len(line.text) > 60):
            raise InputError(
                f"{path}, line {line.number}: this is outside the list, and may or may not be a premise. "
                "Make it an item, or put # before it."
            )
    return groups


def _is_title(group: Sequence[_Line]) -> bool:
    return len(group) == 1 and bool(_TITLE.fullmatch(LIST_MARK.sub("", group[0].text)))


def _unlisted(lines: Sequence[_Line], path: Path) -> list[list[_Line]]:
    blocks: list[list[_Line]] = []
    for line in lines:
        if line.spaced:
            blocks.append([])
        blocks[-1].append(line)
    width = max((len(line.text) for line in lines), default=0)
    if not any(_is_wrapped(block, width) for block in blocks):
        return [[line] for line in lines]
    if len(blocks) > 1:
        return blocks
    # With no blank line, only a short line shows where a premise ends.
    groups = [[lines[0]]]
    for line, following in pairwise(lines):
        if not _SENTENCE_END.search(line.text):
            groups[-1].append(following)
        elif _is_full(line, following, width):
            raise InputError(
                f"{path}, line {following.number}: the lines are wrapped, so this may begin a premise or go "
                "on with one. Put a blank line between premises, or each on one line."
            )
        else:
            groups.append([following])
    return groups


def _is_wrapped(block: Sequence[_Line], width: int) -> bool:
    """Whether a sentence runs on from one of its lines to the next."""
    capitalised, punctuated = not block[0].text[0].islower(), _SENTENCE_END.search(block[-1].text)
    return any(
        len(line.text.encode()) >= NARROWEST_WRAP
        and not _SENTENCE_END.search(line.text)
        and (
            (capitalised and punctuated and following.text[0].islower())
            or line.text.endswith((",", "，"))
            or (punctuated and _is_full(line, following, width) and width <= 132)
        )
        for line, following in pairwise(block)
    )


def _is_full(line: _Line, following: _Line, width: int) -> bool:
    word = following.text.split()[0]
    return len(line.text) + 1 + (len(word) if word.isascii() else min(len(word), 8)) > width


def _titled(groups: Sequence[Sequence[_Line]]) -> Iterator[Typed]:
    """Join each group's lines. Bold words that open it, or that stand alone above it, are its title."""
    waiting = ""
    for group in groups:
        text = "\n".join(line.text for line in group)
        text = LIST_MARK.sub("", text, count=1)
        first, _, rest = text.partition("\n")
        title = waiting
        if found := _TITLE.match(first):
            title, text = found[2].strip(" :."), f"{first[found.end() :]}\n{rest}".strip()
        if not text and LIST_MARK.match(group[0].text):  # A list of bold premises has no titles.
            title, text = "", found[2] if found else ""
        waiting = "" if text else title
        if text:
            yield Typed(group[0].number, _UNSPACED.sub("", text).replace("\n", " "), title)
