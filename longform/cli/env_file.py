"""Reading `.env`. Other programs share the file, so what is odd in it is a warning, never an error."""

import difflib
import io
import re
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from longform.files import MB, read_text, without_code_fence
from longform.providers.routing import ROUTING

OURS = (*ROUTING, "NUM_CHAPTERS", "MAX_RETRIES", "RETRY_DELAY", "REQUEST_TIMEOUT", "LOG_VERBOSITY")
_WINDOWS_PREFIX = re.compile(r"^[ \t]*(?:set[ \t]+|\$env:)(?=\w+[ \t]*=)", re.IGNORECASE | re.MULTILINE)
_CURLY_VALUE = re.compile(r"^([\w \t]+=[ \t]*)[“”‘’]([^“”‘’'\n]*)[“”‘’]", re.MULTILINE)


def read_env(path: Path) -> tuple[dict[str, str], list[str]]:
    """The variables that have a value, and warnings. A warning never quotes a line, which may hold a key."""
    text = without_code_fence(read_text(path, MB))
    text = _CURLY_VALUE.sub(r"\1'\2'", _WINDOWS_PREFIX.sub("", text))
    readable, lines, warnings = [], {}, []
    for binding in parse_stream(io.StringIO(text)):
        source = binding.original.string
        line = binding.original.line + source[: -len(source.lstrip())].count("\n")
        if binding.error or (binding.key and binding.value is None):
            warnings.append(f"{path}, line {line} was ignored. Write it as NAME=value.")
        elif binding.key:
            readable.append(source)
            lines[binding.key] = line
    found = dotenv_values(stream=io.StringIO("".join(readable)))
    values = {name: value for name, value in found.items() if value}
    for name in values:
        if (meant := _meant(name)) and meant not in values:
            warnings.append(f"{path}, line {lines[name]}: {name} is not read. Did you mean {meant}?")
    return values, warnings


def _meant(name: str) -> str | None:
    """The variable of ours that `name` is a slip for. One that only adds words to ours is someone else's."""
    if name in OURS or any(name.startswith(f"{ours}_") or name.endswith(f"_{ours}") for ours in OURS):
        return None
    return next(iter(difflib.get_close_matches(name.upper(), OURS, n=1, cutoff=0.9)), None)
