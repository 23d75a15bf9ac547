"""Numbers and findings in words, the same in every kind of report."""

import re
import statistics
from collections.abc import Iterable, Sequence

from longform.analysis.bootstrap import Interval
from longform.analysis.degradation import Degradation
from longform.judging.method import Verdict
from longform.results.models import RunResult

BARS = "▁▂▃▄▅▆▇█"
MISSING = "–"
# Control characters, bidirectional overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal or break an encoder."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def number(value: float | None, form: str = ".1f", unit: str = "") -> str:
    if value is None:
        return MISSING
    shown = format(value, form)
    return (shown if shown.strip("+-0.") else shown.lstrip("+-")) + unit


def interval(ci: Interval | None, form: str = ".1f") -> str:
    return f"{number(ci[0], form)} to {number(ci[1], form)}" if ci else MISSING


def with_interval(value: float | None, ci: Interval | None, form: str = ".1f") -> str:
    return f"{number(value, form)} ({interval(ci, form)})" if ci else number(value, form)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def run_cost(result: RunResult) -> str:
    """Where only the writer's or only the judges' price is known, that is a floor."""
    if result.cost_usd is not None:
        return dollars(result.cost_usd)
    known = result.cost.judge_usd or result.cost.writer_usd
    return f"over {dollars(known)}" if known else MISSING


def penalty_sum(verdict: Verdict) -> str:
    """Why a score is below what its marks are worth; empty if it is not."""
    factors = (f" × {f:.{2 if f < 0.99 else 3}f} for {cause}" for cause, f in verdict.penalties.items())
    return number(verdict.before_penalties) + "".join(factors) if verdict.penalties else ""


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def sparkline(scores: Iterable[float | None]) -> str:
    """Always on 0-100, so that noise does not look like collapse."""
    return "".join("·" if s is None else BARS[min(int(s / 100 * len(BARS)), len(BARS) - 1)] for s in scores)


def shape(result: RunResult) -> str:
    return shape_name(result.degradation, [chapter.score for chapter in result.chapters], result.no_signal)


def shape_name(fall: Degradation, chapters: Sequence[float | None], no_signal: bool = False) -> str:
    """A drop comes with its size, since a small one can be as clear as a large one."""
    if no_signal:
        return "no shape is named"
    if fall.shape == "undetermined":
        return "shape undetermined"
    if fall.cliff_chapter:
        return f"{_drop(fall, chapters, fall.cliff_chapter)}cliff at chapter {fall.cliff_chapter}"
    if fall.shape == "final-collapse":
        return f"{_drop(fall, chapters, len(chapters))}{fall.shape}"
    return fall.shape


def _drop(fall: Degradation, chapters: Sequence[float | None], at: int) -> str:
    """The level before chapter `at`, less the level from there on."""
    before, after = ([s for s in side if s is not None] for side in (chapters[: at - 1], chapters[at - 1 :]))
    size = statistics.fmean(before) - statistics.fmean(after) if before and after else 0
    # With stories of unequal length, chapter means can show a drop that no story has.
    if not 0 < size <= (fall.best_to_worst or 0) + 0.5:
        return ""
    return f"{size:.{0 if size >= 1 else 1}f}-point "
