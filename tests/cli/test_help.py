import re

import typer

from longform.cli.app import COMMANDS, app
from longform.cli.help import COMMON, FLAG_GROUPS

PARAMETERS = {name: command.params for name, command in typer.main.get_command(app).commands.items()}


def test_commands_are_listed_by_job_with_whole_sentences(lf):
    shown = lf("--help").out
    assert re.findall(r"^  ([a-z]+)  ", shown, re.MULTILINE) == list(COMMANDS)
    assert "Measure a model:\n  run " in shown and "..." not in shown.partition("\n")[2]


def test_every_flag_is_shown_once_and_the_common_ones_first(lf):
    shown = lf("run", "--help").out
    flags = re.findall(r"^  (--[\w-]+)", shown, re.MULTILINE)
    assert sorted(flags) == sorted(one.opts[0] for one in PARAMETERS["run"])
    assert flags[:2] == ["--test-model", "--judge-model"]
    assert re.search(r"Sampling:\n  --temperature", shown)


def test_the_groups_name_only_flags_that_exist():
    named = " ".join([COMMON, *FLAG_GROUPS.values()]).split()
    assert len(named) == len(set(named))
    assert set(named) - {one.name for own in PARAMETERS.values() for one in own} == {"help"}
