"""Says what is wrong with a TOML file in its author's terms: the line, the key and the fix."""

import contextlib
import re
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from longform.errors import reason_of
from longform.templates import suggest

KeyPath = tuple[str | int, ...]

_STRING_OR_COMMENT = re.compile(
    r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\#[^\n]*''', re.DOTALL
)
_TABLE = re.compile(r"\s*(\[\[?)([^\[\],=]+)\]\]?\s*$")
_KEY = re.compile(r"""([\w\s"'.-]+)=""")
_SHOWN = 5
_SLIPS = {
    r"[“”‘’]": 'Put text in straight quotes ("), not curly ones.',
    r"=\s*(?i:true|false)\b": "Write true and false in lower case.",
    r"=\s*\d+,\d": "Write numbers with a decimal point and no commas.",
    r"^\s*\w+\s*:": "Write key = value.",
    r"=\s*[^\W\d]": 'Put text in quotes (").',
}


def syntax_advice(error: Exception, text: str) -> str:
    """The fix for the usual slips, judged by the line that the parser stopped at."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.rstrip().split("\n")[: int(number[1]) if number else None][-1]
    code = _STRING_OR_COMMENT.sub('""', line[:1000])
    return next((advice for slip, advice in _SLIPS.items() if re.search(slip, code)), "Correct it there.")


def explain(error: ValidationError, model: type[BaseModel], text: str, path: Path) -> str:
    lines = key_lines(text)
    faults = error.errors()
    # A misspelt key is also a missing one, and a list with a bad item is also too short: say each once.
    misspelt_in = {fault["loc"][:-1] for fault in faults if fault["type"] == "extra_forbidden"}
    parents = {fault["loc"][:size] for fault in faults for size in range(len(fault["loc"]))}
    messages = []
    for fault in faults:
        place, kind = fault["loc"], fault["type"]
        if (kind == "missing" and place[:-1] in misspelt_in) or place in parents:
            continue
        key = next((part for part in reversed(place) if isinstance(part, str) and part != "[key]"), "")
        if kind == "extra_forbidden" and len(place) > 1 and key in _keys_at(model, ()):
            problem = f"unknown key {key!r} in this table. Move it to the top, above the first [table]."
        elif kind == "extra_forbidden":
            problem = f"unknown key {key!r}. {suggest(key, _keys_at(model, place[:-1]))}"
        elif kind == "missing":
            problem = f"the key {key!r} is missing. Add it."
        elif kind in ("tuple_type", "list_type") and isinstance(fault["input"], dict):
            problem = f"{key} is a list. Head each item with [[{key}]], in double brackets."
        elif kind == "value_error":
            problem = (f"{key}: " if key else "") + reason_of(fault)
        else:
            wanted = re.sub(r"^\w+ should", "it should", fault["msg"]).replace("valid tuple", "list")
            problem = f"{key} is {fault['input']!r:.60}, but {wanted}"
        line = next((lines[place[:size]] for size in range(len(place), 0, -1) if place[:size] in lines), None)
        where = f"{path}, line {line}" if line else path
        messages.append(f"{where}: {problem}{'' if problem.endswith(('.', '?')) else '.'}")
    more = [f"There are {len(messages) - _SHOWN} more faults."] if len(messages) > _SHOWN else []
    return "\n".join(messages[:_SHOWN] + more)


def mend(error: ValidationError, data: dict[str, Any]) -> bool:
    """Correct slips with one meaning, a number in quotes or a choice in capitals. Say if there were any."""
    mended = False
    for fault in error.errors():
        given = fault["input"]
        if not isinstance(given, str):
            continue
        choice = given.strip().lower()
        value: float | str
        if fault["type"] == "float_type" and re.fullmatch(r"-?\d+(\.\d+)?", choice):
            value = float(choice)
        elif fault["type"] in ("literal_error", "enum") and repr(choice) in fault["msg"]:
            value = choice
        else:
            continue
        with contextlib.suppress(LookupError, TypeError):  # A union's place is not a path into the data.
            *parents, key = fault["loc"]
            table: Any = data
            for parent in parents:
                table = table[parent]
            if table[key] == given != value:
                table[key], mended = value, True
    return mended


def key_lines(text: str) -> dict[KeyPath, int]:
    """The line of each table and key in valid TOML, which the standard parser does not keep."""
    lines: dict[KeyPath, int] = {}
    last_item: dict[KeyPath, int] = {}
    table: KeyPath = ()
    for number, line in enumerate(_STRING_OR_COMMENT.sub(_blank, text).split("\n"), 1):
        if header := _TABLE.match(line):
            *parents, name = _parts(header[2])
            table = ()
            for parent in parents:
                table += (parent,)
                table += (last_item[table],) if table in last_item else ()
            table += (name,)
            if header[1] == "[[":
                last_item[table] = last_item.get(table, -1) + 1
                table += (last_item[table],)
            place = table
        elif key := _KEY.match(line):
            place = (*table, *_parts(key[1]))
        else:
            continue
        for size in range(1, len(place) + 1):
            lines.setdefault(place[:size], number)
    return lines


def dotted_keys(text: str) -> list[str]:
    """Whatever may be a dotted key or table name, in TOML that has not been parsed yet."""
    code = _STRING_OR_COMMENT.sub("x", text)
    runs = re.finditer(r"([\w \t.-]++)([=\]])?", code)
    # A float is no key, and the parser reads a key to its end before it finds that nothing follows.
    return [run[1] for run in runs if run[1].count(".") > (not run[2])]


def outside_strings(text: str, old: str, new: str) -> str:
    """Replace `old` wherever it is part of the TOML's syntax."""
    if old not in text:
        return text
    pattern = re.compile(f"{_STRING_OR_COMMENT.pattern}|{re.escape(old)}", re.DOTALL)
    return pattern.sub(lambda found: new if found[0] == old else found[0], text)


def _blank(found: re.Match[str]) -> str:
    """Drop comments and long strings, whose content could pass for keys. Quoted keys stay."""
    hidden = found[0].startswith(("#", '"""', "'''"))
    return "\n" * found[0].count("\n") if hidden else found[0]


def _parts(dotted: str) -> list[str]:
    return [part.strip().strip("\"'") for part in dotted.split(".")]


def _keys_at(model: type[BaseModel], place: KeyPath) -> list[str]:
    for part in place:
        if isinstance(part, str) and part in model.model_fields:
            model = _model_in(model.model_fields[part].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if arguments := get_args(annotation):
        return next(filter(None, map(_model_in, arguments)), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None
