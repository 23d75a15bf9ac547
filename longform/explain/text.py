"""An explanation for the terminal, in one screen."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from longform.defects.kinds import NAMES
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, dollars, interval, number, sparkline
from longform.explain.findings import Change, Complaints, DefectSummary, Example, Explanation
from longform.stories.defect_counts import MILD
from longform.stories.defect_text import unchecked

MOST_CRITERIA = 3
MOST_BARS = 60
MOST_CASES = 3
QUOTE, REASON = 80, 170
"""The characters that are shown of each. The JSON has more."""
_QUOTE_LABELS = {"judge": "Faulted", "defect": "Defect", "opening": "Opens"}


def explanation_text(found: Explanation) -> Iterator[Block]:
    judged = f", judged by {found.judge_model} with the {found.rubric} rubric" if found.judge_model else ""
    yield terminal.heading(f"{found.run}{judged}")
    curve = found.score_change and len(found.chapters) <= MOST_BARS
    yield found.summary + (f" {sparkline(found.chapters)}" if curve else "")
    part = "third" if found.compared == "thirds" else "chapter"
    yield from _section(f"What changes from the first {part} to the last (95% intervals)", _drift(found))
    yield from _section("Defects", _defects(found))
    yield from _section("Worst chapters", (row for one in found.worst for row in _example(one)))
    yield from _section("Largest drops", (row for one in found.drops for row in _example(one, drop=True)))
    if found.complaints:
        yield from _complaints(found.complaints, found.cost_usd)
    reasons = (line for cause in found.causes for line in (cause.summary, *cause.notes))
    yield from _section("Why, from its branches", (("-", line) for line in reasons))
    yield from _section("What to try next", (("-", step) for step in found.next_steps))
    if found.notes:
        yield from ("", *(f"Note: {note}" for note in found.notes))


def _section(title: str, rows: Iterable[tuple[str, str]]) -> Iterator[Block]:
    if listed := list(rows):
        yield from ("", terminal.heading(title), terminal.facts(listed))


def _labelled(label: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    return (("" if at else label, line) for at, line in enumerate(lines))


def _drift(found: Explanation) -> Iterator[tuple[str, str]]:
    drifting = [one for one in found.criteria if one.drifts]
    for label, sign in ("Worse", -1), ("Better", 1):
        if moved := sorted(
            (one for one in drifting if sign * one.change > 0), key=lambda one: -abs(one.change)
        ):
            more = f"; and {len(moved) - MOST_CRITERIA} more criteria" if len(moved) > MOST_CRITERIA else ""
            yield label, "; ".join(f"{one.name} by {_size(one)}" for one in moved[:MOST_CRITERIA]) + more
    if _tested(found.criteria) and not drifting:
        yield "Criteria", "none changes by more than chance"
    yield from _labelled("Text", (_measure(one) for one in found.measures if one.drifts))
    if _tested(found.measures) and not any(one.drifts for one in found.measures):
        yield "Text", "no measure changes by more than chance"
    if found.weakest:
        marks = (f"{'avoiding ' * one.flaw}{one.criterion} {one.score:.0f}" for one in found.weakest)
        yield "Weakest", f"throughout, of 100: {', '.join(marks)}"


def _tested(changes: Sequence[Change]) -> bool:
    return any(one.p is not None for one in changes)


def _size(change: Change) -> str:
    assert change.ci
    low, high = sorted(map(abs, change.ci))
    return f"{abs(change.change):,.0f} ({interval((low, high), ',.0f')})"


def _measure(change: Change) -> str:
    unit = change.unit if change.unit == "%" else f" {change.unit}"
    way = "up" if change.change > 0 else "down"
    ends = f"from {change.start:,.0f} to {change.end:,.0f}{unit}{' in a typical story' * change.geometric}"
    return f"{change.name}: {ends}, {way} {_size(change)}"


def _defects(found: Explanation) -> Iterator[tuple[str, str]]:
    for place, one in enumerate(found.defects):
        count = f"{one.chapters} of {counted(one.checked, 'chapter')}"
        if one.kind == MILD:
            mean = f"; the mean is {found.mean_words:,.0f} words" if found.mean_words else ""
            yield NAMES[one.kind], f"{count}{mean}, for {number(found.target_words, ',')} asked"
            continue
        yield NAMES[one.kind], count + _when(one.early, one.late)
        if place < MOST_CASES:
            yield "", _case(one)
    if not found.defects and len(found.defects_unchecked) < len(NAMES):
        yield "none found", ""
    if found.defects_unchecked:
        yield "not checked", unchecked(found.defects_unchecked.items())


def _when(early: float | None, late: float | None) -> str:
    if early is None or late is None:
        return ""
    return f"; {early:.0%} in the first third, {late:.0%} in the last"


def _case(defect: DefectSummary) -> str:
    scored = "" if defect.score is None else f", scored {number(defect.score, '.0f')}"
    quote = defect.quote.text if defect.quote else ""
    quote = f"…{quote[-QUOTE // 2 :]}" if defect.kind == "cut_off" else _short(quote, 2 * QUOTE // 3)
    return f"story {defect.story}, chapter {defect.chapter}{scored}: {defect.detail}" + f": “{quote}”" * bool(
        defect.quote
    )


def _example(one: Example, *, drop: bool = False) -> Iterator[tuple[str, str]]:
    score = f"from {number(one.previous, '.0f')} to {one.score:.0f}" if drop else f"scored {one.score:.0f}"
    defects = f" ({', '.join(NAMES[kind] for kind in one.defects)})" if one.defects else ""
    reason = f" The judge: {_short(one.reason, REASON)}" if one.reason else ""
    lines = (
        f"{score}{defects}.{reason}",
        f"{_QUOTE_LABELS[one.quote_from]}: “{_short(one.quote.text, QUOTE)}”",
    )
    return _labelled(f"story {one.story}, chapter {one.chapter}", lines)


def _complaints(found: Complaints, cost: float | None) -> Iterator[Block]:
    rows: list[tuple[str, str]] = []
    for one in found.recurring:
        case = max(one.mentions, key=lambda mention: mention.quote is not None)
        lines = (
            f"{one.name}, in {counted(one.stories, 'story', 'stories')}{_when(one.early, one.late)}",
            f"story {case.story}, chapter {case.chapter}: {_short(case.said, REASON)}",
        )
        rows += _labelled(f"{one.chapters} of {found.analyses}", lines)
    if found.analyses and not rows:
        rows.append(("none found", ""))
    if found.unverified:
        rows.append(
            ("not counted", f"{counted(found.unverified, 'mention')} that the analyses do not bear out")
        )
    if found.missing:
        rows.append(
            ("not read", f"{counted(found.missing, 'analysis', 'analyses')}; --ask goes on with them")
        )
    return _section(f"The judge's complaints, as grouped by {found.model} (cost: {dollars(cost)})", rows)


def _short(text: str, most: int) -> str:
    """Cut between words, if there are spaces to cut at."""
    cut = textwrap.shorten(text, most, placeholder="…")
    return cut if len(cut) > most / 2 or len(text) <= most else f"{text[:most]}…"
