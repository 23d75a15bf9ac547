"""Keys among a request's extra fields. They are sent, and never stored or shown."""

import re
from collections.abc import Iterator
from typing import Any

HIDDEN = "[hidden]"

_NAME = re.compile(
    r"(api|access|auth|secret|private|subscription|session|bearer|hf)[_-]?(key|token)"
    r"|^(key|token)$|secret|password|authori[sz]ation|credential",
    re.IGNORECASE,
)
_SHAPE = re.compile(r"(sk-|sk_|gsk_|hf_|xai-|AIza)[\w.-]{12,}|Bearer \S+")


def hide(value: Any, name: str = "") -> Any:
    """A copy of JSON data with `HIDDEN` in place of each key."""
    if isinstance(value, dict):
        return {field: hide(item, str(field)) for field, item in value.items()}
    if isinstance(value, list):
        return [hide(item, name) for item in value]
    return HIDDEN if isinstance(value, str) and (_NAME.search(name) or _SHAPE.fullmatch(value)) else value


def keys_in(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for field, item in value.items():
            yield from keys_in(item, str(field))
    elif isinstance(value, list):
        for item in value:
            yield from keys_in(item, name)
    elif hide(value, name) == HIDDEN:
        yield value
