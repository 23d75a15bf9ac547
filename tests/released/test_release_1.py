"""What 1.0 offered still holds. `release-1.json` was recorded from it: mend the code, never that file."""

import json
from pathlib import Path

from tests.released import surface

RELEASED = json.loads(Path(__file__).with_name("release-1.json").read_text("utf-8"))


def test_commands_send_the_same_requests_under_the_same_keys_and_keep_their_json_fields(lf, api, no_plots):
    surface.prepare(lf, api)
    for command, was in RELEASED["commands"].items():
        # A new audit asks more than it did. One that version 1.0 began does not, as test_format_1.py shows.
        now = surface.observe(lf, api, command + " --across-chapters no" * command.startswith("audit"))
        assert set(was["fields"]) - set(now["fields"]) == set(), command
        assert now | {"fields": None} == was | {"fields": None}, command


def test_every_flag_keeps_its_default_and_its_choices():
    assert set(RELEASED["flags"]) - set(surface.flags()) == set()


def test_every_public_name_keeps_its_parameters_and_fields():
    assert set(RELEASED["names"]) - set(surface.names()) == set()
