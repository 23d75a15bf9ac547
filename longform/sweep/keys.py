"""Keys for a sweep's endpoints. The file names a variable; the key itself stays in the environment."""

import contextlib
import os
from collections.abc import Iterator, Mapping

from longform.calls.ledger import Seat
from longform.errors import InputError
from longform.providers.endpoint import VENDORS, vendor_at
from longform.sweep.file import Entry

WRITER_KEY = "TEST_API_KEY"
ROUTING = (
    *(f"{role}_API_{part}" for role in ("TEST", "JUDGE") for part in ("URL", "KEY")),
    *(name for vendor in VENDORS.values() for name in (*vendor.key_variables, *vendor.url_variables)),
)
"""The variables that decide where a call goes, and with which key."""


def check_key(entry: Entry, seat: Seat) -> None:
    variable = entry.test_key_env
    if not (variable and seat.role == "writer" and seat.model.provider == "endpoint" and seat.url):
        return
    for name, vendor in VENDORS.items():
        if variable in vendor.key_variables and vendor_at(seat.url) != name:
            raise InputError(f"{variable} goes only to {name}. Name another variable in test_key_env.")
    if not os.environ.get(variable, "").strip():
        raise InputError(f"test_key_env names {variable}, which is not set. Set it, or put it in .env.")


def writer_key(entry: Entry) -> contextlib.AbstractContextManager[None]:
    """While this lasts, a writer that connects gets the entry's key."""
    return using({WRITER_KEY: os.environ.get(entry.test_key_env)} if entry.test_key_env else {})


def for_worker(entry: Entry) -> dict[str, str | None]:
    """What another machine needs in order to route the entry's calls as this one would."""
    with writer_key(entry):
        variables = {name: os.environ.get(name) for name in ROUTING}
    return variables | {name: os.environ[name] for name in ("HF_TOKEN",) if name in os.environ}


@contextlib.contextmanager
def using(variables: Mapping[str, str | None]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in variables}
    _set(variables)
    try:
        yield
    finally:
        _set(before)


def _set(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
