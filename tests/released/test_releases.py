"""What each release offered still holds. Its file was recorded from it: mend the code, never that file.

A version records its own file just before it is released:

    RECORD_RELEASE=1.1 .venv/bin/pytest -m "" tests/released
"""

import json
import os
from importlib import metadata
from pathlib import Path

import pytest

from tests.released import surface

HERE = Path(__file__).parent


def releases(section, now):
    """A section of each release that has it. While recording, `now` is first written as the new one's."""
    if version := os.environ.get("RECORD_RELEASE"):
        assert metadata.version("longform") == f"{version}.0", "An earlier release's record is frozen."
        path = HERE / f"release-{version}.json"
        record = json.loads(path.read_bytes()) if path.exists() else {}
        path.write_text(json.dumps(record | {section: now}, indent=0) + "\n", "utf-8")
    records = {path.stem: json.loads(path.read_bytes()) for path in sorted(HERE.glob("release-*.json"))}
    found = {name: record[section] for name, record in records.items() if section in record}
    assert found, f"No release has {section}."
    return found.items()


def check_commands(section, now):
    for release, commands in releases(section, now):
        for command, was in commands.items():
            assert set(was["fields"]) - set(now[command]["fields"]) == set(), (release, command)
            assert now[command] | {"fields": None} == was | {"fields": None}, (release, command)


def check_kept(section, now):
    now = list(dict.fromkeys(now))
    for release, was in releases(section, now):
        assert set(was) - set(now) == set(), release


def test_commands_send_the_same_requests_under_the_same_keys_and_keep_their_json_fields(lf, api, no_plots):
    surface.prepare(lf, api)
    # A new audit asks more than it did. One that version 1.0 began does not, as test_format_1.py shows.
    now = {
        command: surface.observe(lf, api, command + " --across-chapters no" * command.startswith("audit"))
        for command in surface.PAYING + surface.FREE
    }
    check_commands("commands", now)


@pytest.mark.slow
def test_so_does_what_1_1_added(lf, api, no_plots, monkeypatch):
    monkeypatch.setattr("longform.trend.plot.plot_trend", lambda found, path: None)
    monkeypatch.setattr("longform.bench.plot.plot_results", lambda results, path: None)
    surface.prepare_for_1_1(api)
    check_commands("commands new in 1.1", {one: surface.observe(lf, api, one) for one in surface.NEW_IN_1_1})
    check_kept("for trainers", surface.for_trainers(lf, api))


def test_every_flag_keeps_its_default_and_its_choices():
    check_kept("flags", surface.flags())


def test_every_public_name_keeps_its_parameters_and_fields():
    check_kept("names", surface.names())


@pytest.mark.slow
def test_the_app_keeps_its_routes():
    check_kept("routes", surface.routes())


@pytest.mark.slow
def test_bundled_rubrics_and_pipelines_keep_their_hashes():
    check_kept("hashes", surface.hashes())
