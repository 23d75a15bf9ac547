"""Errors meant for the user: each names its cause and the next step."""

import contextlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import Any


class LongformError(Exception):
    """The work failed. The command exits with status 1."""


class InputError(LongformError):
    """A flag or a file is wrong. The command exits with status 2."""


class MissingKey(InputError):
    """A model's provider needs a key that is not set."""


_AS_KEYS = ContextVar("as_keys", default=False)


def flag(option: str, text: str = "") -> str:
    """Spell an option as the user does: `--run-id A` on the command line, `run_id = "A"` elsewhere."""
    if _AS_KEYS.get():
        return f'{option} = "{text}"' if text else option
    return f"{shell_flag(option)} {text}".rstrip()


def shell_flag(option: str) -> str:
    """An option in a command that is to be pasted into a shell, whoever is told of it."""
    return f"--{option.replace('_', '-')}"


@contextlib.contextmanager
def options_as_keys() -> Iterator[None]:
    """Within this, messages name options as a sweep file's keys, which are also Python's keywords."""
    token = _AS_KEYS.set(True)
    try:
        yield
    finally:
        _AS_KEYS.reset(token)


def reason_of(fault: Mapping[str, Any]) -> str:
    """Return what one of Pydantic's validation faults says, without its label."""
    return str(fault["msg"]).removeprefix("Value error, ")
