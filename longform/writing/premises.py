"""Reading premises from the kinds of file that people keep them in."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longform import files
from longform.bundled_files import PROMPTS
from longform.display.wording import counted
from longform.errors import InputError, flag
from longform.languages import language
from longform.store.folder import RunFolder
from longform.story import Premise
from longform.templates import suggest
from longform.toml_errors import key_lines
from longform.writing.premise_text import read_by_line, read_typed

_ALIASES = {
    "text": ("writing_prompt", "premise", "prompt", "premises", "prompts", "brief"),
    "id": ("prompt_id", "premise_id"),
    "title": ("name",),
    "category": ("genre",),
}
_LISTS = ("premises", "premise", "prompts", "prompt")

EXTENDED = "extended"
"""The name of all the bundled premises: the default ones, and then those of `MORE`."""
DEFAULT = PROMPTS / "premises.toml"
MORE = PROMPTS / "premises-extended.toml"

_Entry = tuple[str, Any, str]
"""Where it is in the file, what is there, and the id that it is filed under, if any."""


def names_extended(path: Path | None) -> bool:
    """Whether `path` stands for the bundled set. A user's own file of that name comes first."""
    return path is not None and path == Path(EXTENDED) and not path.is_file()


def extended_premises(code: str | None = None) -> list[Premise]:
    """Only the default ones are in any language but English."""
    return [*load_premises(code=code), *load_premises(MORE)]


def extended_text() -> str:
    """The extended set as one file, for the user to edit."""
    default, more = (path.read_text(encoding="utf-8").partition("[[premises]]") for path in (DEFAULT, MORE))
    header = "# The sixty extended premises. Only `text` reaches the writer and the judge.\n"
    return "\n".join([header, "".join(default[1:]), "".join(more[1:])])


def limit_warning(limit: int | None, held: int, path: Path | str | None) -> str | None:
    """What to say if `limit` asks for more than the `held` premises in `path`."""
    if not limit or limit <= held:
        return None
    bundled = len(extended_premises())
    more = f"{flag('prompts', EXTENDED)} has {bundled}, and " * (held < bundled)
    return (
        f"{flag('limit')} is {limit}, and {path or 'the default set'} holds only {counted(held, 'premise')}. "
        f"{more}{flag('iterations')} writes more stories for each."
    )


def english_warning(premises: Sequence[Premise], code: str | None) -> str | None:
    """What to say if the extended premises are used in a language that has default ones of its own."""
    if (own := language(code)).own_file(DEFAULT) == DEFAULT:
        return None
    extended = {one.text for one in load_premises(MORE)}
    if not (english := sum(one.text in extended for one in premises)):
        return None
    return (
        f"The run has {counted(english, 'premise')} in English, as only the first {len(load_premises())} "
        f"are in {own.name}. Every story is still asked for in {own.name}."
    )


def load_premises(
    path: Path | None = None, *, by_line: bool = False, code: str | None = None
) -> list[Premise]:
    """The premises in a file or a `run.json`, or the bundled ones. One without an id takes its position.

    `by_line` takes each line of plain text for a premise, as version 1.0 did. The bundled ones are in the
    language of `code`, where there are such.
    """
    if names_extended(path):
        return extended_premises(code)
    path = path or language(code).own_file(DEFAULT)
    if path.name == "run.json" and (path.parent / "calls").is_dir():
        return list(RunFolder(path.parent).run().premises)
    entries = _entries(path, by_line)
    if not entries:
        raise InputError(f"{path} holds no premises. Write one a line, or leave out {flag('prompts')}.")
    premises = []
    seen: dict[tuple[str, str], str] = {}
    for position, (place, value, key) in enumerate(entries, 1):
        try:
            premise = _premise(value, key or str(position))
        except ValueError as error:
            raise InputError(f"{path}, {place}: {error}") from None
        for field, content in ("id", premise.id), ("text", " ".join(premise.text.split())):
            if (field, content) in seen:
                advice = (
                    "Give each its own."
                    if field == "id"
                    else f"Remove one; {flag('iterations')} repeats them."
                )
                raise InputError(
                    f"{path}: {seen[field, content]} and {place} have the same {field}, "
                    f"{content[:60]!r}. {advice}"
                )
            seen[field, content] = place
        premises.append(premise)
    return premises


def _entries(path: Path, by_line: bool) -> list[_Entry]:
    suffix = files.kind_of(path)
    if suffix in (".csv", ".tsv"):
        rows = files.read_table(path, ["text"], ["id", "title", "category"], _ALIASES)
        return [(f"line {line}", row, "") for line, row in rows]
    if suffix in (".yaml", ".yml"):
        raise InputError(f"{path}: YAML is not read. Use TOML, JSON, JSONL, CSV or one premise a line.")
    text = files.without_code_fence(files.read_text(path))
    if suffix == ".toml":
        return _collection(files.parse_toml(text, path), path, key_lines(text))
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    first = lines[0][1] if lines else ""
    if suffix in (".json", ".jsonl", ".ndjson") or re.fullmatch(r'\{".*\}|[\[{]', first):
        values = files.json_by_line(text, path)
        if 0 in values or (len(values) == 1 and suffix not in (".jsonl", ".ndjson")):
            return _collection(next(iter(values.values())), path, {})
        return [(f"line {number}", value, "") for number, value in values.items()]
    typed = read_by_line(text) if by_line else read_typed(text, path)
    return [(f"line {one.line}", {"text": one.text, "title": one.title}, "") for one in typed]


def _collection(data: Any, path: Path, lines: dict[tuple[str | int, ...], int]) -> list[_Entry]:
    """A list, a mapping from ids, either of them under a key such as `premises`, or one premise."""
    under: tuple[str, ...] = ()
    if isinstance(data, dict):
        lists = [key for key, value in data.items() if isinstance(value, list)]
        tables = [key for key in data if key.lower() in _LISTS and isinstance(data[key], list | dict)]
        if len(tables) == 1 and lists in ([], tables):
            under, data = (tables[0],), data[tables[0]]
        elif lists and (stray := [key for key in lists if key not in tables[:1]]) and not _has("text", data):
            line = f", line {lines[stray[0],]}" if (stray[0],) in lines else ""
            raise InputError(f"{path}{line}: unknown key {stray[0]!r}. Put all premises under 'premises'.")
    if isinstance(data, dict) and any(_has(field, data) for field in _ALIASES):
        data = [data]  # Even without its text, or the title would be taken for a premise.
    if not isinstance(data, list | dict):
        raise InputError(f"{path} holds a single value. It should hold a list of premises.")
    entries = []
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        place = f"premise {key!r}" if isinstance(key, str) else f"premise {key + 1}"
        if (*under, key) in lines:
            place += f" (line {lines[*under, key]})"
        # In a typed file an unknown key is a typo. In an exported one it is a detail to keep.
        if files.kind_of(path) == ".toml" and isinstance(value, dict):
            known = {_key_for(field, value) for field in _ALIASES}
            if typo := next((name for name in value if name not in known), None):
                number = lines.get((*under, key, typo)) or lines.get((typo,))
                where = f"line {number}" if number else place
                raise InputError(f"{path}, {where}: unknown key {typo!r}. {suggest(typo, _ALIASES)}")
        entries.append((place, value, key.strip() if isinstance(key, str) else ""))
    return entries


def _key_for(field: str, entry: dict[str, Any]) -> str | None:
    keys = {files.column_key(key): key for key in entry}
    return next((keys[key] for key in map(files.column_key, (field, *_ALIASES[field])) if key in keys), None)


def _has(field: str, entry: dict[str, Any]) -> bool:
    key = _key_for(field, entry)
    return key is not None and isinstance(entry[key], str)


def _premise(value: Any, default_id: str) -> Premise:
    if not isinstance(value, str | dict):
        raise ValueError(f"{value!r:.40} is not a premise. Give its text, or an object with a 'text'.")
    rest = {"text": value} if isinstance(value, str) else dict(value)
    fields = {}
    for field in _ALIASES:
        key = _key_for(field, rest)
        content = None if key is None else rest.pop(key)
        if not isinstance(content, str | None if field == "text" else str | int | float | None):
            raise ValueError(f"{key} should be text, not {content!r:.40}.")
        fields[field] = "" if content is None else str(content)
    if not fields["text"].strip():
        if typo := files.misspelling(rest, ("text", *_ALIASES["text"])):
            raise ValueError(f"unknown key {typo[0]!r}. Did you mean {typo[1]}?")
        raise ValueError("the premise has no text. Put it under 'text', or remove the premise.")
    return Premise(
        id=fields["id"].strip() or default_id,
        # The reference harness sends its `writing_prompt` untrimmed, and we must send the same.
        text=fields["text"]
        if isinstance(value, dict) and "writing_prompt" in value
        else fields["text"].strip(),
        title=fields["title"].strip(),
        category=fields["category"].strip(),
        details=rest,
    )
