"""Records in a benchmark's file, with errors that say where they are."""

import contextlib
import io
import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from longform import files
from longform.errors import InputError
from longform.judging.guide_files import Guide, as_id
from longform.judging.guided import text_key

LIMIT = 200 * files.MB
"""WildBench's pairwise results hold two responses and a prompt for each task."""
T = TypeVar("T")


class BenchRow:
    """One record of a benchmark's file. Field names are matched whatever their case or separator."""

    def __init__(self, place: str, data: Any) -> None:
        self.place = place
        if not isinstance(data, dict):
            raise self.error(f"{data!r:.40} is not a JSON object")
        # pandas writes NaN for a value that is absent.
        self._data = {
            files.column_key(key): None if isinstance(value, float) and math.isnan(value) else value
            for key, value in data.items()
        }

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}: {problem}. Check that it is the right file for this benchmark.")

    @property
    def fields(self) -> list[str]:
        """Its fields' names, by `column_key`."""
        return list(self._data)

    def has(self, *names: str) -> bool:
        return any(files.column_key(name) in self._data for name in names)

    def get(self, *names: str) -> Any:
        """The first of these fields that is there and not null."""
        values = (self._data.get(files.column_key(name)) for name in names)
        return next((value for value in values if value is not None), None)

    def require(self, *names: str) -> Any:
        if not self.has(*names):
            raise self.error(f"it has no {names[0]!r}")
        return self.get(*names)

    def text(self, *names: str) -> str:
        value = self.require(*names)
        if isinstance(value, int | float) and not isinstance(value, bool):
            return str(value)
        if not isinstance(value, str) or not value.strip():
            raise self.error(f"{names[0]!r} should be text, not {value!r:.40}")
        return value

    def optional_text(self, name: str) -> str | None:
        """A field that must be there, and may be null or empty."""
        value = self.require(name)
        return value if value is None or isinstance(value, str) else self.text(name)

    def count(self, *names: str) -> int:
        """A whole number above 0."""
        value = self.require(*names)
        if not (found := re.fullmatch(r"0*([1-9]\d{0,8})(?:\.0+)?", str(value).strip(), re.ASCII)):
            raise self.error(f"{names[0]!r} should be a whole number above 0, not {value!r:.40}")
        return int(found[1])

    def number(self, *names: str) -> float:
        value = self.require(*names)
        with contextlib.suppress(ValueError):
            if math.isfinite(found := float(str(value))):
                return found
        raise self.error(f"{names[0]!r} should be a number, not {value!r:.40}")

    def label(self, *names: str) -> str:
        return str(self.get(*names) or "").strip()

    def id(self, *names: str) -> str:
        value = self.get(*names)
        return as_id(value if isinstance(value, float) else self.text(*names))

    def guide(self, tidy: Callable[[object], Guide], *names: str) -> Guide | None:
        try:
            return tidy(items) if (items := self.get(*names)) else None
        except ValueError as error:
            raise self.error(f"in {names[0]!r}, {error}") from None


def read_rows(path: Path) -> list[BenchRow]:
    """JSON Lines, a JSON list, CSV or Parquet, whatever the benchmark itself uses."""
    kind = files.kind_of(path)
    if kind == ".parquet":
        records = _numbered(_parquet(path))
    else:
        is_table = kind in (".csv", ".tsv") and not _text(path).lstrip().startswith(("{", "["))
        records = _table_records(path) if is_table else _json_records(path)
    if not records:
        raise InputError(f"{path} holds no records. Check that it is the right file.")
    return [BenchRow(f"{path}, {place}", record) for place, record in records]


def read_json(path: Path) -> dict[int, Any]:
    """Each value of JSON Lines by its line, or the one value of plain JSON."""
    return files.json_by_line(_text(path), path)


def files_in(paths: Iterable[Path], suffixes: Sequence[str]) -> list[Path]:
    """The files named, and those of these kinds in the folders named, with 2 before 10."""

    def in_order(path: Path) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name)

    found = []
    for path in paths:
        inside = [path]
        if path.is_dir():
            inside = [one for one in path.glob("[!.]*") if one.is_file() and files.kind_of(one) in suffixes]
        if not inside:
            raise InputError(f"{path} is a folder with no {' or '.join(suffixes)} file. Check the path.")
        found += sorted(inside, key=in_order)
    return list(dict.fromkeys(found))


def text_id(prompt: str) -> str:
    """An id for a task that has none, which stays the same whatever its place in a file."""
    return text_key(prompt)[:10]


def _text(path: Path) -> str:
    text = files.read_text(path, LIMIT)
    if text.startswith("version https://git-lfs"):
        raise InputError(f"{path} is only a Git LFS pointer. Fetch the file with `git lfs pull`.")
    return text


def _table_records(path: Path) -> list[tuple[str, Any]]:
    header = re.split(r"[,;\t]", _text(path).lstrip().partition("\n")[0][:10_000])
    names = list(dict.fromkeys(filter(None, map(files.column_key, header))))
    table = files.read_table(path, names[:1], names[1:], limit=LIMIT) if names else []
    return [(f"line {line}", {name: cell or None for name, cell in row.items()}) for line, row in table]


def _json_records(path: Path) -> list[tuple[str, Any]]:
    values = read_json(path)
    if len(values) != 1:
        return [(f"line {number}", value) for number, value in values.items()]
    (data,) = values.values()
    if isinstance(data, dict) and len(data) == 1:
        (data,) = data.values()
    return _numbered(data if isinstance(data, list) else [data])


def _numbered(records: Iterable[Any]) -> list[tuple[str, Any]]:
    return [(f"record {number}", record) for number, record in enumerate(records, 1)]


def _parquet(path: Path) -> list[Any]:
    data = files.read_bytes(path, LIMIT)
    try:
        import pyarrow.parquet  # type: ignore[import-untyped,import-not-found,unused-ignore]
    except ImportError:
        raise InputError(
            f"Reading {path} needs pyarrow. Run `pip install pyarrow`, or save it as JSONL."
        ) from None
    try:
        table = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        if sum(table.metadata.row_group(n).total_byte_size for n in range(table.num_row_groups)) > LIMIT:
            raise InputError(f"{path} unpacks to more than the limit of {LIMIT // files.MB} MB. Split it.")
        return list(table.read().to_pylist())
    except (ValueError, OSError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({error}). Get a fresh copy.") from None


def by_id(entries: Iterable[tuple[BenchRow, str, T | None]], what: str) -> dict[str, T | None]:
    """Index values by task. An equal or failed repeat is harmless; two that differ are an error."""
    found: dict[str, T | None] = {}
    for row, name, value in entries:
        if found.get(name) is None:
            found[name] = value
        elif value is not None and value != found[name]:
            raise InputError(f"{row.place}: task {name} already has a different {what}. Remove one of them.")
    return found


def only_model(rows: Sequence[BenchRow], *fields: str) -> str | None:
    named = [(row, name) for row in rows if (name := row.label(*fields))]
    first = named[0][1] if named else None
    for row, name in named:
        if first and label_key(name) != label_key(first):
            raise InputError(f"{row.place} is from {name}, and others from {first}. Give one model's.")
    return first


def as_given(name: str) -> int | str:
    """An id that was a number is written as one."""
    return int(name) if name.isascii() and name.isdecimal() and str(int(name)) == name else name


def plain_number(score: float) -> int | float:
    return round(score) if abs(score - round(score)) < 1e-9 else score


def json_lines(records: Iterable[Mapping[str, Any]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def json_list(records: Iterable[Mapping[str, Any]]) -> str:
    return json.dumps(list(records), ensure_ascii=False, indent=2) + "\n"


def label_key(label: str) -> str:
    """A key that is equal for a name however it was typed. `C#` and `C++` stay apart."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".。")
