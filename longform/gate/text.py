"""A gate's result as Markdown for a pull request. Names stay text."""

import re
from collections.abc import Iterator

from longform.display.wording import MISSING, counted, interval, number, printable, with_rubric
from longform.gate.limits import beside
from longform.gate.result import Check, Gate, GatedRun
from longform.stories.commands import blanks_in
from longform.stories.labels import labels_in_words
from longform.stories.looks import confidence
from longform.stories.markdown import escaped

OUTCOMES = {"pass": "passed", "fail": "failed", "undecided": "undecided"}
NAMES = {"baseline": "Against the baseline", "min_score": "Score", "max_defects": "Chapters with a defect"}


def headline(gate: Gate) -> str:
    return f"Gate {OUTCOMES[gate.status]}: {gate.run.run}"


def gate_markdown(gate: Gate) -> str:
    return "\n\n".join(_blocks(gate)) + "\n"


def _blocks(gate: Gate) -> Iterator[str]:
    yield f"## {escaped(headline(gate))}"
    rows = [("Check", "Result", "Measured", "Needed"), (":--",) * 4, *map(_row, gate.checks)]
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
    yield from (f"**{NAMES[check.check]}.** {escaped(check.reason)}" for check in gate.checks)
    if commands := list(dict.fromkeys(one for check in gate.checks for one in check.commands)):
        code = printable("\n".join(commands))
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
        yield escaped(f"To get what is missing, paying only for what is new{blanks_in(commands)}:")
        yield f"{fence}sh\n{code}\n{fence}"
    sides = [("Run (A)", gate.run), ("Baseline (B)", gate.baseline)] if gate.baseline else [("Run", gate.run)]
    lines = [f"{label}: {_side(side)}" for label, side in sides] + [f"Note: {note}" for note in gate.notes]
    yield "\n".join(f"- {escaped(line)}" for line in lines)


def _row(check: Check) -> tuple[str, str, str, str]:
    needed = {
        "baseline": f"interval above {number(-check.limit, 'g')}",
        "min_score": f"at least {check.limit:g}",
        "max_defects": f"at most {100 * check.limit:g}%",
    }
    outcome = OUTCOMES[check.status]
    shown = outcome if check.status == "pass" else f"**{outcome}**"
    return NAMES[check.check], shown, _measured(check), needed[check.check]


def _measured(check: Check) -> str:
    if check.value is None:
        return MISSING
    if check.check == "max_defects":
        return f"{beside(100 * check.value, 100 * check.limit)}%"
    form = "+.1f" if check.check == "baseline" else ".1f"
    if check.check == "baseline":
        value = number(check.value, form, " points")
    else:
        value = f"{beside(check.value, check.limit)} of 100"
    if check.ci and check.level:
        value += f" ({confidence(check.level)} interval {interval(check.ci, form)})"
    return f"{value} on {counted(check.premises or 0, 'premise')}"


def _side(side: GatedRun) -> str:
    labels = labels_in_words(side.step, side.tags)
    judged = f"judged by {with_rubric(side.judge_model, side.rubric)}" if side.judging else "not judged"
    scored = f"{side.stories.scored}/{side.stories.total} stories scored"
    return f"{side.run}{f' ({labels})' * bool(labels)}, {judged}, {scored}."
