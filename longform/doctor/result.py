"""What `longform doctor` found, as `--format json` prints it and as text."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, dollars, with_maybe_billed
from longform.messages import Record

Status = Literal["ok", "warning", "failed", "unknown"]


class Finding(Record):
    role: str
    """`writer`, `judge`, or `run` for what concerns both."""
    model: str | None
    check: str
    status: Status
    detail: str


class Diagnosis(Record):
    ok: bool
    """No check failed."""
    findings: list[Finding]
    calls: int
    cost_usd: float | None
    """Of the doctor's own calls."""
    maybe_billed_usd: float | None


def diagnosis_text(found: Diagnosis) -> Iterator[Block]:
    yield from (terminal.heading(_answer(found)), "")
    for (role, model), group in groupby(found.findings, key=lambda one: (one.role, one.model)):
        yield terminal.heading(f"The {role} {model}" if model else "The run")
        rows = (
            (f"{'FAILED' if one.status == 'failed' else one.status:7}  {one.check}", one.detail)
            for one in group
        )
        yield from (terminal.facts((f"{label:23}", detail) for label, detail in rows), "")
    cost = "at an unknown price" if found.cost_usd is None else f"for {dollars(found.cost_usd)}"
    yield with_maybe_billed(f"This took {counted(found.calls, 'call')}, {cost}", found.maybe_billed_usd) + "."


def _answer(found: Diagnosis) -> str:
    if failed := [f"{one.check} ({one.role})" for one in found.findings if one.status == "failed"]:
        return f"This run would not work as it stands. What failed: {', '.join(failed)}."
    if unsure := sum(one.status != "ok" for one in found.findings):
        rows = counted(unsure, "row")
        return f"Nothing that was checked would stop this run, but read the {rows} not marked ok."
    return "Every check passed, so this run should work."
