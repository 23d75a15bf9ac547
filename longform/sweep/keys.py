"""Keys for a sweep's endpoints. The file names a variable; the key itself stays in the environment."""

import os
from collections.abc import Sequence
from urllib.parse import urlsplit

from longform.calls.ledger import Seat
from longform.errors import InputError
from longform.providers.endpoint import ROUTING, VENDORS, vendor_at
from longform.sweep.file import Entry


def check_key(seat: Seat) -> None:
    variable = seat.key_variable
    if not (variable and seat.model.provider == "endpoint" and seat.url):
        return
    for name, vendor in VENDORS.items():
        if variable in vendor.key_variables and vendor_at(seat.url) != name:
            raise InputError(f"{variable} goes only to {name}. Name another variable in test_key_env.")
    if not os.environ.get(variable, "").strip():
        raise InputError(f"test_key_env names {variable}, which is not set. Set it, or put it in .env.")


def check_keys_apart(writers: Sequence[Seat]) -> None:
    """No host gets a key that may be another's, and no vendor bills its usual key in place of a named one."""
    served = [seat for seat in writers if seat.model.provider == "endpoint"]
    hosts = sorted({urlsplit(seat.url or "").hostname or "" for seat in served if not seat.key_variable})
    if len(hosts) > 1 and os.environ.get("TEST_API_KEY", "").strip():
        raise InputError(
            f"TEST_API_KEY would be sent to both {hosts[0]} and {hosts[1]}. Name each one's variable in "
            'test_key_env and unset it, or if they do share it, write test_key_env = "TEST_API_KEY".'
        )
    used = {None, *(seat.key_variable for seat in served)}
    for seat in writers:
        if seat.model.provider in VENDORS and seat.key_variable not in used:
            usual = VENDORS[seat.model.provider].key_variables
            if seat.key_variable not in usual:
                raise InputError(
                    f"test_key_env names {seat.key_variable}, but {seat.model.name} would be paid for with "
                    f"{usual[0]}. Remove test_key_env, or give a test_url and the model without a prefix."
                )


def for_worker(entry: Entry) -> dict[str, str | None]:
    """What another machine needs in order to route the entry's calls as this one would."""
    if_set = [name for name in (entry.test_key_env, "HF_TOKEN") if name and name in os.environ]
    return {name: os.environ.get(name) for name in (*ROUTING, *if_set)}
