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


def test_arguments_are_named_without_their_python_types(lf):
    shown = lf("bench", "--help").out
    assert "[OPTIONS] NAME [FILE...]\n" in shown
    assert "One of writingbench, wildbench" in " ".join(shown.split())
    assert "list[" not in shown


def test_no_flag_is_shown_with_its_python_type(lf):
    assert [name for name in COMMANDS if "list[" in lf(name, "--help").out] == []


def test_help_gives_the_defaults_that_a_command_really_has():
    def said(command, flag):
        return next(one.help for one in PARAMETERS[command] if one.name == flag)

    for flag in "judge_model", "rubric":
        assert "the run's latest" in said("judge", flag) and "latest" not in said("run", flag)
    assert said("explain", "judging") == said("report", "judging")
