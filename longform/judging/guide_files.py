"""Files of guides: the user's own, and the one in which derived guides are kept for every run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from longform import files
from longform.errors import InputError
from longform.judging.guided import brief_of, text_key
from longform.story import Premise

Guide = list[Any]
"""A premise's criteria, or its checklist's questions."""
_TEXT_KEYS = ("premise", "text", "query", "prompt", "writingprompt")
_ID_KEYS = ("id", "index", "premiseid")
_LIST_KEYS = ("criteria", "checklist", "questions")


def as_id(value: object) -> str:
    """An id as text, so that 23, 23.0 and "23" are one."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def read_entries(path: Path) -> list[Any]:
    """Read the entries of JSON, JSONL or TOML; or, for one checklist, plain lines."""
    text = files.read_text(path)
    suffix = path.suffix.lower()
    if suffix in (".txt", ".md"):
        lines = [line.strip() for line in text.split("\n")]
        return [{"checklist": [line.lstrip("-*• ") for line in lines if line and not line.startswith("#")]}]
    data: Any
    if suffix == ".toml":
        data = files.parse_toml(text, path)
    else:
        values = list(files.json_by_line(text, path).values())
        data = values[0] if len(values) == 1 else values
    if isinstance(data, dict):
        if isinstance(data.get("guides"), list):
            return list(data["guides"])
        if any(files.column_key(key) in _LIST_KEYS for key in data):
            return [data]
        return [{"id": key, "premise": key, "criteria": items} for key, items in data.items()]
    if not isinstance(data, list):
        raise InputError(f"{path} holds a single value. It should hold a list of guides.")
    bare = data and not any(_field(entry, (*_LIST_KEYS, *_TEXT_KEYS, *_ID_KEYS)) for entry in data)
    return [{"criteria": data}] if bare else data


def read_guides(
    path: Path, key: str, tidy: Callable[[object], Guide], premises: Sequence[Premise]
) -> dict[str, Guide]:
    """Read the guides filed under `key`, by premise id. `tidy` checks each, and may raise `ValueError`.

    An entry names its premise by text or by id. One that names none is for all others.
    """
    found: dict[tuple[str, str], Guide] = {}
    for number, entry in enumerate(read_entries(path), 1):
        text, name = _field(entry, _TEXT_KEYS), _field(entry, _ID_KEYS)
        try:
            guide = tidy(_field(entry, (key, *_LIST_KEYS)))
        except ValueError as error:
            raise InputError(f"{path}, entry {number}: {error}. Correct it there.") from None
        # Ids are only positions in some files, so one that comes with a text says nothing more.
        labels = [("text", text_key(str(text)))] if text else []
        if name is not None and text in (None, "", name):
            labels.append(("id", as_id(name)))
        for label in labels or [("any", "")]:
            if found.setdefault(label, guide) != guide:
                raise InputError(f"{path}, entry {number}: its premise already has an entry. Remove one.")
    guides = {}
    for premise in premises:
        labels = [("text", text_key(brief_of(premise))), ("id", premise.id), ("any", "")]
        if matches := [found[label] for label in labels if label in found]:
            guides[premise.id] = matches[0]
    return guides


def _field(entry: object, names: Sequence[str]) -> Any:
    given = {files.column_key(key): value for key, value in entry.items()} if isinstance(entry, dict) else {}
    return next((given[name] for name in names if name in given), None)
