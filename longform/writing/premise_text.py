"""Premises in plain text or Markdown: one to a line, to a wrapped paragraph, or to a list item."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from longform.errors import InputError

_LIST_MARK = re.compile(r"^(?:[-*+•]|\d{1,3}[.)])\s+")
NARROWEST_WRAP = 30
"""Bytes, so that it is about the same width on screen in any script."""
WIDEST_WRAP = 132

_HEADING = re.compile(r"#+(\s|$)")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ -] .*\n)*)+---\n")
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
    if table := next((line for line in lines if re.fullmatch(r"[|: -]*-\s*:?\|[|: -]*", line.text)), None):
        raise InputError(
            f"{path}, line {table.number}: a table is read only as CSV. Save it so, or as a list."
        )
    items = [line for line in lines if _LIST_MARK.match(line.text)]
    groups = _items(lines, min(line.indent for line in items), path) if items else _unlisted(lines, path)
    return list(_titled(groups))


def read_by_line(text: str) -> list[Typed]:
    """How version 1.0 read such a file, for the runs that it began."""
    lines = ((number, row.strip()) for number, row in enumerate(text.split("\n"), 1))
    return [
        Typed(number, line)
        for number, line in lines
        if line and not (_HEADING.match(line) or _RULE.match(line))
    ]


def _lines(text: str) -> Iterator[_Line]:
    spaced, section = True, 0
    rows = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n")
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
    width = max(len(line.text) for line in lines)
    wrapped = _has_run_on(lines, width)
    for line in lines:
        item = groups[-1] if groups and line.section == groups[-1][0].section else None
        if _LIST_MARK.match(line.text) and line.indent <= margin + 1:
            groups.append([line])
        elif item and _LIST_MARK.match(line.text) and _is_label(item[0]) and not _is_title(item[:1]):
            raise InputError(
                f"{path}, line {line.number}: this nested item may be a premise, or part of one. "
                "Put # before the line above it if that is a heading, or join the two."
            )
        elif item and (line.indent > margin or _is_title(item) or (wrapped and not line.spaced)):
            item.append(line)
        elif not (line.text.endswith(":") or _is_the_files_title(line, lines[0])):
            raise InputError(
                f"{path}, line {line.number}: this is outside the list, and may or may not be a premise. "
                "Make it an item, indent it under one, or put # before it."
            )
    return groups


def _is_the_files_title(line: _Line, first: _Line) -> bool:
    return line is first and not line.section and _is_label(line)


def _is_label(line: _Line) -> bool:
    return len(line.text) <= 60 and not _SENTENCE_END.search(line.text)


def _is_title(group: Sequence[_Line]) -> bool:
    return len(group) == 1 and bool(_TITLE.fullmatch(_LIST_MARK.sub("", group[0].text)))


def _unlisted(lines: Sequence[_Line], path: Path) -> list[list[_Line]]:
    blocks: list[list[_Line]] = []
    for line in lines:
        if line.spaced:
            blocks.append([])
        blocks[-1].append(line)
    width = max((len(line.text) for line in lines), default=0)
    wrapped = any(_has_run_on(block, width) for block in blocks)
    if len(blocks) > 1 and all(
        _has_plain_title(block, width) and (wrapped or len(block) == 2) for block in blocks
    ):
        return [[replace(block[0], text=f"**{block[0].text}**"), *block[1:]] for block in blocks]
    joints = [pair for block in blocks for pair in pairwise(block)]
    # A sentence may also run on into a name. That shows only if every line that is followed is full.
    all_full = bool(joints) and all(_is_broken_off(*pair, width) for pair in joints)
    all_full = (
        all_full and all(_SENTENCE_END.search(block[-1].text) for block in blocks) and width <= WIDEST_WRAP
    )
    if not wrapped:
        if not all_full:
            return [[line] for line in lines]
        if len(joints) == 1:
            raise _two_readings(path, joints[0][1])
    if len(blocks) > 1:
        return blocks
    # With no blank line, only a short line shows where a premise ends.
    groups = [[lines[0]]]
    for line, following in pairwise(lines):
        if not _SENTENCE_END.search(line.text):
            groups[-1].append(following)
        elif _is_full(line, following, width):
            raise _two_readings(path, following)
        else:
            groups.append([following])
    return groups


def _has_plain_title(block: Sequence[_Line], width: int) -> bool:
    """Whether it is a short line with no full stop, and then sentences."""
    first, *rest = block
    if not (rest and _is_label(first) and _SENTENCE_END.search(rest[-1].text)) or _TITLE.match(first.text):
        return False
    return not _is_broken_off(first, rest[0], int(0.7 * width))


def _two_readings(path: Path, line: _Line) -> InputError:
    return InputError(
        f"{path}, line {line.number}: the lines seem to be wrapped, so this may begin a premise or go on "
        "with one. Put each premise on one line, with blank lines between."
    )


def _has_run_on(lines: Sequence[_Line], width: int) -> bool:
    """Whether a sentence plainly runs on from one line to the next."""
    # Where nothing has a capital, only a full stop at the end shows that sentences are meant.
    in_sentences = lines[0].text[0].isupper() or bool(
        not lines[0].text[0].islower()
        and (_SENTENCE_END.search(lines[-1].text) or _LIST_MARK.match(lines[0].text))
    )
    return in_sentences and any(
        _is_broken_off(line, following, int(0.7 * width))
        and following.text[0].isalpha()
        and not (following.text[0].isupper() or following.spaced)
        for line, following in pairwise(lines)
    )


def _is_broken_off(line: _Line, following: _Line, width: int) -> bool:
    is_long = len(line.text.encode()) >= NARROWEST_WRAP and _is_full(line, following, width)
    return is_long and not _SENTENCE_END.search(line.text)


def _is_full(line: _Line, following: _Line, width: int) -> bool:
    word = following.text.split()[0]
    return len(line.text) + 1 + (len(word) if word.isascii() else min(len(word), 8)) > width


def _titled(groups: Sequence[Sequence[_Line]]) -> Iterator[Typed]:
    """Join each group's lines. Bold words that open it, or that stand alone above it, are its title."""
    waiting = ""
    for group in groups:
        text = "\n".join(line.text for line in group)
        text = _LIST_MARK.sub("", text, count=1)
        first, _, rest = text.partition("\n")
        title = waiting
        if found := _TITLE.match(first):
            title, text = found[2].strip(" :."), f"{first[found.end() :]}\n{rest}".strip()
        if not text and _LIST_MARK.match(group[0].text):  # A list of bold premises has no titles.
            title, text = "", found[2] if found else ""
        waiting = "" if text else title
        if text:
            yield Typed(group[0].number, _UNSPACED.sub("", text).replace("\n", " "), title)
