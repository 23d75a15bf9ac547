"""What remains of a sweep, for `--dry-run`."""

from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from longform.display import terminal
from longform.display.wording import counted, dollars
from longform.stories.remaining import Estimate


def remaining_text(estimates: Sequence[Estimate], budget_left: float | None) -> Iterator[str | Text | Table]:
    rows = [_row(one.run, [one]) for one in estimates]
    yield terminal.heading(f"What remains of {counted(len(rows), 'run')} (modelled; nothing was called)")
    headings = ["Run", "Calls", "Tokens in", "Tokens out", "Cost", "If nothing is cached"]
    yield terminal.table(headings, [*rows, _row("total", estimates)])
    yield "Replies are taken to be as long as each run's so far, or else of usual length with no reasoning."
    if any(one.tokens_counted_by != "tiktoken" for one in estimates):
        yield "Token counts are estimated from length, because tiktoken's table could not be loaded."
    if any(one.cost_usd is None for one in estimates):
        yield "Give an unknown price with test_price or judge_price."
    if budget_left is not None:
        yield f"The budget has {dollars(max(0, budget_left))} left."


def _row(name: str, estimates: Sequence[Estimate]) -> list[str]:
    counts = zip(*((one.calls, one.input_tokens, one.output_tokens) for one in estimates), strict=True)
    costs = zip(*((one.cost_usd, one.uncached_cost_usd) for one in estimates), strict=True)
    return [
        name,
        *(f"{sum(column):,}" for column in counts),
        *(dollars(None if None in column else sum(column)) for column in costs),
    ]
