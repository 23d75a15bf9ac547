"""A gate's result, as `--format json` prints it. Fields may be added, and never removed or renamed."""

from typing import Literal

from longform.messages import Record
from longform.stats.bootstrap import Interval
from longform.stories.result import StoryCounts

Status = Literal["pass", "fail", "undecided"]
Finding = Literal[
    "loss_ruled_out",
    "same_stories",
    "loss_shown",
    "loss_not_ruled_out",
    "within_limit",
    "beyond_limit",
    "too_few",
    "unchecked",
    "no_signal",
    "no_width",
]
STATUS: dict[Finding, Status] = {
    "loss_ruled_out": "pass",
    "same_stories": "pass",
    "within_limit": "pass",
    "loss_shown": "fail",
    "loss_not_ruled_out": "fail",
    "beyond_limit": "fail",
}
"""Any other finding leaves a check undecided."""


class Check(Record):
    check: Literal["baseline", "min_score", "max_defects"]
    limit: float
    """As given: the margin, the least score or the greatest share."""
    status: Status = "undecided"
    finding: Finding = "too_few"
    value: float | None = None
    """The run less the baseline, the score, or the share of written chapters with a defect."""
    ci: Interval | None = None
    level: float | None = None
    """`ci` is a 1 − `level` interval."""
    premises: int | None = None
    worst_case: float | None = None
    """What is held against the limit once all that is missing counts against the run."""
    reason: str = ""
    commands: list[str] = []

    def found(self, finding: Finding, reason: str, *commands: str | None) -> "Check":
        status = STATUS.get(finding, "undecided")
        given = list(filter(None, commands))
        return self.model_copy(
            update={"status": status, "finding": finding, "reason": reason, "commands": given}
        )


class GatedRun(Record):
    run: str
    step: int | None
    tags: dict[str, str]
    judging: str | None
    judge_model: str | None
    rubric: str | None
    stories: StoryCounts


class Gate(Record):
    status: Status
    passed: bool
    run: GatedRun
    baseline: GatedRun | None
    checks: list[Check]
    notes: list[str]
