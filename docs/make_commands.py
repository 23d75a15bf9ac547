"""Print the command reference. `make docs` saves it as commands.md, and a test keeps that current."""

import enum
from typing import Any

import typer

from longform.cli.app import app as longform
from longform.cli.help import FLAG_GROUPS, grouped
from slop.cli import app as slop


def flag_row(parameter: Any) -> str:
    is_option = parameter.param_type_name == "option"
    name = (
        " / ".join([*parameter.opts, *parameter.secondary_opts])
        if is_option
        else parameter.metavar or parameter.name.upper()
    )
    kind = parameter.type_descriptor.annotation
    if isinstance(kind, enum.EnumType):
        name += " " + "\\|".join(choice.value for choice in kind)
    notes = [getattr(parameter, "help", None) or ""]
    if parameter.required and is_option:
        notes.append("Required.")
    elif parameter.default not in (None, "", (), []) and not isinstance(parameter.default, bool):
        notes.append(f"Default: {parameter.default}.")
    if parameter.envvar:
        notes.append(f"Also {parameter.envvar}.")
    return f"| `{name}` | {' '.join(notes).strip()} |"


def reference() -> str:
    lines = ["# Commands", "", "Generated from the commands' own help by `make docs`."]
    for program, app in (("longform", longform), ("slop", slop)):
        group: Any = typer.main.get_command(app)
        for name, command in group.commands.items():
            lines += ["", f"## {program} {name}", "", command.help, "", "| | |", "|---|---|"]
            for heading, parameters in grouped(command.params):
                lines += [f"| **{heading}** | |"] * (heading in FLAG_GROUPS)
                lines += [flag_row(parameter) for parameter in parameters if not parameter.hidden]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(reference(), end="")
