"""The one place that reads users' files. Every fault is an InputError that names the file."""

import copy
import csv
import difflib
import functools
import gzip
import io
import json
import re
import tomllib
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from longform.errors import InputError
from longform.templates import suggest
from longform.toml_errors import dotted_keys, explain, mend, outside_strings, syntax_advice
from slop.decoding import decode
from slop.errors import SlopError

MB = 1_000_000
LIMIT = 50 * MB
TOML_LIMIT = 5 * MB
MOST_COMPRESSION = 100
"""Prose packs to a third of its size and Word's XML to a twentieth."""
MOST_KEY_PARTS = 16
MOST_NESTED_TABLES = 20_000
_HEADER_WITHIN = 30  # rows
_UNCLOSED = "\0"
_JSON_SLIP = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|,(?=\s*[\]}])|\u00a0')

Model = TypeVar("Model", bound=BaseModel)


def read_bytes(path: Path, limit: int = LIMIT) -> bytes:
    """The file's content, unpacked if it is gzipped. `limit` bounds it both before and after."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            too_large = size > limit
            # A pipe has no size. For a file, asking for the limit would set that much memory aside.
            data = b"" if too_large else file.read((size or limit) + 1)
        if data.startswith(b"\x1f\x8b"):
            too_large = _unpacks_past(data, limit, path)
            data = b"" if too_large else gzip.decompress(data)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Get a fresh copy.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    if too_large or len(data) > limit:
        raise InputError(f"{path} holds more than the limit of {limit / MB:g} MB. Split it or shorten it.")
    return data


def _unpacks_past(packed: bytes, limit: int, path: Path) -> bool:
    """Measure without keeping anything, so that a bomb takes no memory."""
    size, stream = 0, gzip.GzipFile(fileobj=io.BytesIO(packed))
    while size <= limit and (piece := stream.read(MB)):
        size += len(piece)
        if limit >= size > max(LIMIT, MOST_COMPRESSION * len(packed)):
            raise InputError(
                f"{path} is compressed by more than the limit of {MOST_COMPRESSION} to 1. "
                "If it is the right file, unpack it first."
            )
    return size > limit


def read_text(path: Path, limit: int = LIMIT) -> str:
    """Text in whichever encoding it was saved, with `\\n` line ends."""
    try:
        return decode(read_bytes(path, limit))
    except SlopError as error:
        raise InputError(f"{path}: {error}") from None


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    """Parse JSON. A repeated key is an error, since one of its values would be lost in silence."""
    try:
        return json.loads(text, strict=False, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(
            f"{path}, line {line}, column {error.colno}: not valid JSON ({error.msg}). Correct it there."
        ) from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to read. Check that it is the right file.") from None
    except ValueError as error:
        place = f"{path}, line {first_line}" if "\n" not in text else path
        raise InputError(f"{place}: {error}.") from None


def json_by_line(text: str, path: Path) -> dict[int, Any]:
    """Each value of JSON Lines by its line, or the one value of plain JSON under 0, whatever the file's name.

    Comments, a code fence and trailing commas are taken as people type them.
    """
    lines = {number: line.strip().lstrip("\ufeff") for number, line in enumerate(text.split("\n"), 1)}
    lines = {
        n: line.rstrip(",") for n, line in lines.items() if line and not line.startswith(("#", "//", "```"))
    }
    first = next(iter(lines.values()), "{}")
    # A first record that is cut short is still told from an indented object by the records under it.
    is_record = first.startswith("{") and (first.endswith("}") or (first != "{" and "\n{" in text.strip()))

    def parsed(source: str, line: int = 1) -> Any:
        try:
            return parse_json(source, path, line)
        except InputError:
            return parse_json(tidy_json(source), path, line)

    if is_record or not first.startswith(("{", "[")):
        return {number: parsed(line, number) for number, line in lines.items()}
    return {0: parsed(text)}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found and found[key] != value:
            raise ValueError(f"the key {key!r} appears twice in one object. Rename or remove one")
        found[key] = value
    return found


def tidy_json(text: str) -> str:
    """JSON that was typed or pasted, without its code fence, `//` comments and trailing commas."""
    return _JSON_SLIP.sub(lambda found: found[1] or " ", without_code_fence(text))


def without_code_fence(text: str) -> str:
    """Remove a code fence around the text. Its lines stay, empty, so that line numbers hold."""
    fenced = re.fullmatch(r"(\s*)```\w* *(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    text = outside_strings(without_code_fence(text), "\u00a0", " ")
    # The parser's memory grows with the square of a key's parts, and by a kilobyte for each of them.
    dots = [key.count(".") for key in dotted_keys(text)]
    if max(dots, default=0) >= MOST_KEY_PARTS or sum(dots) > MOST_NESTED_TABLES:
        raise InputError(
            f"{path} has dotted keys past the limit of {MOST_KEY_PARTS} parts in one, or "
            f"{MOST_NESTED_TABLES:,} in all. Check that it is the right file."
        )
    try:
        return copy.deepcopy(_parsed(text))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. {syntax_advice(error, text)}") from None


@functools.lru_cache(maxsize=8)
def _parsed(text: str) -> dict[str, Any]:
    """A command reads its rubric each time that it plans, and for each run."""
    return tomllib.loads(text)


def read_toml(path: Path, model: type[Model], defaults: Mapping[str, Any] | None = None) -> Model:
    """The file as a `model`. `defaults` stand in for keys that it leaves out, also inside its tables."""
    text = read_text(path, TOML_LIMIT)
    data = parse_toml(text, path)
    for key, default in (defaults or {}).items():
        given = data.setdefault(key, default)
        if isinstance(given, dict) and isinstance(default, dict):
            data[key] = default | given
    while True:
        try:
            return model.model_validate(data, context={"toml": True})
        except ValidationError as error:
            if not mend(error, data):
                raise InputError(explain(error, model, text, path)) from None


def find_toml(name_or_path: str | Path, folder: Path, kind: str, also: Iterable[str] = ()) -> Path:
    """A bundled file in `folder` by its name, else the user's own. A wrong name is offered `also` too."""
    bundled = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    name = str(name_or_path)
    if isinstance(name_or_path, str) and name in bundled:
        return bundled[name]
    path = Path(name).expanduser()
    if path.exists() or path.suffix == ".toml" or len(path.parts) > 1:
        return path
    if name.lower() in bundled:
        return bundled[name.lower()]
    advice = suggest(name, [*bundled, *also])
    raise InputError(f"There is no {kind} named {name!r}. {advice} A file's path works too.")


def column_key(heading: str) -> str:
    """A heading's key, equal for `Writing Prompt`, `writing-prompt` and `writing_prompt`."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def misspelling(keys: Iterable[str], wanted: Sequence[str]) -> tuple[str, str] | None:
    """The first of `keys` that is nearly one of `wanted`, and that one."""
    for key in keys:
        if close := difflib.get_close_matches(key.strip().lower(), wanted, n=1, cutoff=0.75):
            return key, close[0]
    return None


def read_table(
    path: Path,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, Sequence[str]] | None = None,
    limit: int = LIMIT,
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and cells, under the names asked for. An absent optional cell is "".

    Takes any usual separator, title lines above the header, blank rows, and headings in any case or
    order. `aliases` gives a column's other headings, best first.
    """
    text = without_code_fence(read_text(path, limit))
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    headings = {name: [name, *(aliases or {}).get(name, ())] for name in (*columns, *optional)}
    found = [header for mark in ",;\t|" for header in _headers(text, mark, headings, columns)]
    if not found:
        line, cells = next(_rows(text, ","), (1, []))
        known = {column_key(one) for spellings in headings.values() for one in spellings}
        unknown = (
            cell for cell in re.split(r"[,;\t|]", ",".join(cells)[:1000]) if column_key(cell) not in known
        )
        typo = misspelling(unknown, [one for name in columns for one in headings[name]])
        advice = (
            f"Line {line} has {typo[0]!r}. Did you mean {typo[1]}?" if typo else "Add one above the data."
        )
        raise InputError(f"{path} has no header row naming {', '.join(columns)}. {advice}")
    mark, header_line, header, places = max(found, key=lambda one: (len(one[3]), len(one[2]), -one[1]))
    keys = [column_key(cell) for cell in header]
    for place in places.values():
        if keys.count(keys[place]) > 1:
            raise InputError(f"{path}, line {header_line}: two columns are {header[place]!r}. Rename one.")
    if len(header) == 1:
        mark = "\x1f"  # Nothing separates a single column, so its commas need no quotes.
    table = []
    for line, cells in _rows(text, mark):
        if line <= header_line or [column_key(cell) for cell in cells] == keys:
            continue
        if cells == [_UNCLOSED]:
            raise InputError(
                f'{path}, line {line}: a quotation mark (") is never closed. Close or double it.'
            )
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} headings. "
                f"Put text that contains {mark!r} in double quotes."
            )
        cells += [""] * (len(header) - len(cells))
        table.append(
            (line, {name: cells[places[name]].strip() if name in places else "" for name in headings})
        )
    return table


def _rows(text: str, mark: str) -> Iterator[tuple[int, list[str]]]:
    """Rows that are not blank. One whose quotation runs to the end of the file is `[_UNCLOSED]`."""
    source = io.StringIO(f"{text}\n{_UNCLOSED}")
    # A space after the separator is dropped only where it hides an opening quote.
    reader = csv.reader(source, delimiter=mark, skipinitialspace=f'{mark} "' in text)
    line = 1
    for cells in reader:
        if cells and cells[-1].endswith(_UNCLOSED):
            if cells != [_UNCLOSED]:
                yield line, [_UNCLOSED]
        elif any(cell.strip() for cell in cells):
            yield line, cells
        line = reader.line_num + 1


def _headers(
    text: str, mark: str, headings: Mapping[str, Sequence[str]], required: Sequence[str]
) -> Iterator[tuple[str, int, list[str], dict[str, int]]]:
    """Each early row that could be the header, with the place of each column in it."""
    for line, cells in islice(_rows(text, mark), _HEADER_WITHIN):
        keys = [column_key(cell) for cell in cells]
        places = {
            name: keys.index(key)
            for name, spellings in headings.items()
            for key in map(column_key, reversed(spellings))
            if key in keys
        }
        if places and all(name in places for name in required):
            yield mark, line, cells, places


def kind_of(path: Path) -> str:
    """Return a file's suffix in lower case, looking past `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
