"""`--help`, with commands and flags grouped by job and the common ones first."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from typer.core import TyperCommand, TyperGroup

COMMON = "chapter test_model judge_model limit rubric budget dry_run output form runs_dir"
"""These come first, and then a command's own flags, which are those in no group."""
FLAG_GROUPS = {
    "What is written": "prompts iterations chapters chapter_words language skip_generation",
    "The writer": "test_url test_price max_tokens context_tokens reasoning_effort extra",
    "Sampling": "temperature min_p top_p top_k repetition_penalty no_repeat_ngram_size seed",
    "Pipelines": "pipeline role role_price max_calls allow_changed_pipeline",
    "The judge": "judge_url judge_price judge_max_tokens judge_context_tokens judge_reasoning_effort "
    "judge_extra judge_json",
    "How it is judged": "method reference guides redo_judging skip_chapter_judging skip_final_judging",
    "Speed and cost": "threads batch cache",
    "When calls fail": "max_retries retry_delay request_timeout retry_failed allow_truncation "
    "allow_finish_reason",
    "Labels and results": "run_id step tag slop_lists plots_dir",
    "EQ-Bench's own flags": "data_dir runs_file save_interval",
    "Help": "verbosity debug help",
}


def grouped(parameters: Sequence[Any]) -> Iterator[tuple[str, list[Any]]]:
    """A command's parameters under their headings."""
    flags = {one.name: one for one in parameters if one.param_type_name == "option"}

    def take(names: str) -> list[Any]:
        return [flags.pop(name) for name in names.split() if name in flags]

    common, rest = take(COMMON), {heading: take(names) for heading, names in FLAG_GROUPS.items()}
    arguments = [one for one in parameters if one.param_type_name == "argument"]
    groups = {"Arguments": arguments, "Options": [*common, *flags.values()], **rest}
    return ((heading, own) for heading, own in groups.items() if own)


def _placeholder(argument: Any) -> str:
    """As in `RUN...` or `[STORY]`. Typer would add braces and the Python type."""
    name = (argument.metavar or argument.name).strip("[].").upper() + "..." * (argument.nargs != 1)
    return str(name if argument.required else f"[{name}]")


def _row(parameter: Any, ctx: Any) -> tuple[str, str] | None:
    row: tuple[str, str] | None = parameter.get_help_record(ctx)
    if row is None or parameter.param_type_name == "option":
        return row
    choices = re.search(r"[\w-]+(?:\|[\w-]+)+", row[0])
    one_of = f" One of {choices[0].replace('|', ', ')}." if choices else ""
    return _placeholder(parameter), parameter.help + one_of


class GroupedFlags(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (one for one in self.get_params(ctx) if one.param_type_name == "argument")
        return ["[OPTIONS]", *map(_placeholder, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for heading, parameters in grouped(self.get_params(ctx)):
            with formatter.section(heading):
                formatter.write_dl([row for one in parameters if (row := _row(one, ctx))])


class GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        commands: dict[str, Any] = dict(self.commands)
        width = max(map(len, commands))
        for name, command in commands.items():
            row = name.ljust(width), command.get_short_help_str(limit=200)
            groups.setdefault(command.rich_help_panel, []).append(row)
        for heading, rows in groups.items():
            with formatter.section(heading):
                formatter.write_dl(rows)
