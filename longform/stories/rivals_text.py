"""How runs were written, as cells to set beside their scores."""

from collections.abc import Mapping

from rich.table import Table

from longform.display import terminal
from longform.display.wording import MISSING, dollars
from longform.languages import unit_in
from longform.stories.result import Writing
from longform.stories.rivals import chapter_count, pipeline_name

UNKNOWN = "unknown"
KEY = (
    "Length is chapters × their mean words (characters in Chinese and Japanese). Calls and Writing are for "
    "each finished story, with a share of any that failed, and without the judging."
)


def length(writing: Writing) -> str:
    if writing.mean_words is None:
        return MISSING
    return f"{chapter_count(writing)} × {writing.mean_words:,.0f}"


def calls(writing: Writing) -> str:
    each = writing.calls_per_story
    return UNKNOWN if each is None else f"{each:,.1f}".removesuffix(".0")


def in_a_line(writing: Writing) -> str:
    took = f"{calls(writing)} calls and {dollars(writing.cost_per_story_usd)} to write a story"
    if writing.calls is None:
        took = "calls and cost unknown"
    elif writing.cost_usd is None:
        took = f"{calls(writing)} calls to write a story, cost unknown"
    return f"{writing.pipeline}, {length(writing)} {unit_in(writing.language)}; {took}"


def writing_cells(writing: Writing, among: list[Writing]) -> dict[str, str]:
    return {
        "Pipeline": pipeline_name(writing, among),
        "Length": length(writing),
        "Calls": calls(writing),
        "Writing": dollars(writing.cost_per_story_usd),
    }


def writing_table(runs: Mapping[str, Writing]) -> Table:
    rows = [{"": name} | writing_cells(one, list(runs.values())) for name, one in runs.items()]
    return terminal.table(list(rows[0]), (list(row.values()) for row in rows), left=(0, 1))
