"""Finding JSON in a model's reply, among prose and with the slips that models make."""

import ast
import contextlib
import json
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from longform.files import tidy_json

QUOTES = "\"'“”‘’"
JSON_OPENING = re.compile(r'\{\s*"|\[\s*\{')
_ANY_OPENING = re.compile(rf"\{{(?=\s*[{QUOTES}])|\[(?=\s*[{{\"'])")
_MOST_TRIES = 60  # openings, and endings for each; keeps a reply full of brackets quick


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
