"""Rewrites scores given as JSON or as a table into `Name: score` lines, so that one reader serves all."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

IsName = Callable[[str], bool]

_JSON_START = re.compile(r'\{\s*"|\[\s*\{')
_JSON_TRIES = 20  # A failed try can cost a pass over the text.
_SCORE_KEY = re.compile(r"[\W_]*(?:score|rating|value|points|mark)s?(?:[\W_\d]|out of)*", re.I)
_SCORE_CELL = re.compile(r"[\W_]*(?:n/a[\W_]*|\d(?:[\W_\d]|out of)*)", re.I)


class _Pairs(list[tuple[str, object]]):
    """A JSON object that keeps repeated keys."""


def flatten_json(text: str, is_name: IsName) -> str:
    """Each JSON value that holds scores gives way to those scores. The analysis in it is dropped."""
    decoder = json.JSONDecoder(object_pairs_hook=_Pairs, strict=False, parse_int=str, parse_float=str)
    parts, done, position, failures = [], 0, 0, 0
    while failures < _JSON_TRIES and (start := _JSON_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
            lines = list(_json_scores(value, is_name))
        except (ValueError, RecursionError):
            position, failures = start.end(), failures + 1
            continue
        if lines:
            before = text[done : start.start()]
            mark = "> " if before.rpartition("\n")[2].lstrip().startswith(">") else ""
            parts += [before, *(f"\n{mark}{line}" for line in lines), "\n"]
            done = position
    return "".join(parts) + text[done:]


def _json_scores(value: object, is_name: IsName) -> Iterator[str]:
    if isinstance(value, _Pairs):
        named = [item for _, item in value if isinstance(item, str) and is_name(item)]
        if len(named) == 1:
            yield from _json_line(named[0], value)
        for key, item in value:
            if is_name(key):
                yield from _json_line(key, item)
            elif isinstance(item, str) and _SCORE_KEY.fullmatch(key):
                yield from _json_scores(item.split("\n"), is_name)
            else:
                yield from _json_scores(item, is_name)
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, str) and "\n" not in item and is_name(item.partition(":")[0]):
                yield item
            else:
                yield from _json_scores(item, is_name)


def _json_line(name: str, value: object) -> Iterator[str]:
    scores = (
        [item for key, item in value if _SCORE_KEY.fullmatch(key)] if isinstance(value, _Pairs) else [value]
    )
    for score in scores:
        if isinstance(score, str | None):
            yield " ".join(f"{name}: {'N/A' if score is None else score}".split())


def flatten_tables(lines: Iterable[str], is_name: IsName) -> Iterator[str]:
    """Criteria may run down a table or across it. Other lines pass unchanged."""
    header: list[str] = []
    for line in lines:
        cells = [cell.strip() for cell in re.split(r"[|\t│]", line.strip().lstrip("> ").strip("|│"))]
        if len(cells) < 2:
            header = header if re.fullmatch(r"[\W_]+", line) else []
            yield line
            continue
        mark = "> " if line.lstrip().startswith(">") else ""
        names = [cell for cell in cells if is_name(cell)]
        numbers = [cell for cell in cells if _SCORE_CELL.fullmatch(cell)]
        if len(names) == 1:
            rest = cells[cells.index(names[0]) + 1 :]
            headed = [pair for pair in zip(header, cells, strict=False) if _SCORE_KEY.fullmatch(pair[0])]
            if headed:
                yield from (f"{mark}{names[0]}{_scale(heading)}: {cell}" for heading, cell in headed)
            else:
                scores = [cell for cell in rest if _SCORE_CELL.fullmatch(cell)] or rest[:1]
                yield from (f"{mark}{names[0]}: {cell}" for cell in scores)
        elif len(names) > 1 and numbers:
            yield from (f"{mark}{a}: {b}" for a, b in pairwise(cells) if is_name(a))
        elif numbers and any(map(is_name, header[: len(cells)])):
            yield from (f"{mark}{name}: {cell}" for name, cell in zip(header, cells, strict=False))
        elif not header and (names or any(map(_SCORE_KEY.fullmatch, cells))):
            header = cells
        else:
            yield line


def _scale(heading: str) -> str:
    """What a column heading such as `Score (0-10)` says of the scale."""
    top = re.findall(r"\d+", heading)
    return f" (out of {top[-1]})" if top else ""
