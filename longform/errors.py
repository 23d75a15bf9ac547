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


def flag(option: str) -> str:
    """An option's name as the user writes it: `--run-id` on the command line, `run_id` in a sweep file."""
    return option if _AS_KEYS.get() else f"--{option.replace('_', '-')}"


@contextlib.contextmanager
def options_as_keys() -> Iterator[None]:
    """Within this, messages name options as the keys of a sweep file."""
    token = _AS_KEYS.set(True)
    try:
        yield
    finally:
        _AS_KEYS.reset(token)


def reason_of(fault: Mapping[str, Any]) -> str:
    """Return what one of Pydantic's validation faults says, without its label."""
    return str(fault["msg"]).removeprefix("Value error, ")
