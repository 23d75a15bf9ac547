"""An explanation for the terminal, in one screen."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from longform import slop_lists
from longform.defects.kinds import NAMES
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, dollars, number, short_sparkline, shortened, with_rubric
from longform.explain.drift_text import drift_rows
from longform.explain.findings import Complaints, DefectSummary, Example, Explanation
from longform.stats.stretches import MOST_CHAPTERS
from longform.stories.defect_counts import MILD
from longform.stories.defect_text import unchecked

MOST_BARS = 60
MOST_CASES = 2
QUOTE, REASON, TWO_LINES = 80, 95, 185
"""The characters that are shown of a quotation, at least of a reason, and of an entry. The JSON has more."""


def explanation_text(found: Explanation) -> Iterator[Block]:
    judged = f", judged by {with_rubric(found.judge_model, found.rubric)}" if found.judge_model else ""
    yield terminal.heading(f"{found.run}{judged}")
    curve = found.score_change and len(found.chapters) <= MOST_BARS
    yield found.summary + (f" {short_sparkline(found.chapters, MOST_CHAPTERS)}" if curve else "")
    part = "third" if found.compared == "thirds" else "chapter"
    title = f"What changes in the average story, from the first {part} to the last (95% intervals)"
    yield from _section(title, drift_rows(found))
    shares = ", and the share of early chapters, then of late ones, that have each" if found.defects else ""
    yield from _section(f"Defects{shares}", _defects(found))
    examples = [*map(_example, found.worst), *(_example(one, drop=True) for one in found.drops)]
    yield from _section("Worst chapters" + " and largest drops" * bool(found.drops), chain(*examples))
    if found.complaints:
        yield from _complaints(found.complaints, found.cost_usd)
    reasons = [line for cause in found.causes for line in (cause.summary, *cause.notes)]
    yield from _points("Why, from its branches", reasons)
    yield from _points("What to try next", found.next_steps)
    if any(one.name == "slop" and (one.drifts or one.large) for one in found.measures):
        yield slop_lists.named(found.slop_lists)
    yield from (f"Note: {note}" for note in found.notes)


def _points(title: str, points: Sequence[str]) -> Iterator[Block]:
    if points:
        yield from ("", terminal.heading(title))
    for point in points:
        for place, part in enumerate(terminal.with_commands(point)):
            yield terminal.facts([("" if place else "-", part)]) if isinstance(part, str) else part


def _section(title: str, rows: Iterable[tuple[str, str]]) -> Iterator[Block]:
    if listed := list(rows):
        yield from ("", terminal.heading(title), terminal.facts(listed))


def _labelled(label: str, lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    return (("" if at else label, line) for at, line in enumerate(lines))


def _defects(found: Explanation) -> Iterator[tuple[str, str]]:
    for place, one in enumerate(found.defects):
        count = f"{one.chapters} of {counted(one.checked, 'chapter')}"
        if one.kind == MILD:
            mean = f"; the mean is {found.mean_words:,.0f} {found.length_unit}" if found.mean_words else ""
            yield NAMES[one.kind], f"{count}{mean}, for {number(found.target_words, ',')} asked"
            continue
        thirds = "" if one.early is None or one.late is None else f"; {one.early:.0%}, then {one.late:.0%}"
        yield NAMES[one.kind], count + thirds + (_case(one) if place < MOST_CASES else "")
    if not found.defects and len(found.defects_unchecked) < len(NAMES):
        yield "none found", ""
    if found.defects_unchecked:
        yield "not checked", unchecked(found.defects_unchecked.items())


def _when(early: float | None, late: float | None) -> str:
    if early is None or late is None:
        return ""
    return f"; {early:.0%} in the first third, {late:.0%} in the last"


def _case(defect: DefectSummary) -> str:
    scored = "" if defect.score is None else f", scored {defect.score:.0f}"
    if (marks := number(defect.before_penalties, ".0f")) != number(defect.score, ".0f"):
        scored += f" ({marks} before penalties)"
    quote = defect.quote.text if defect.quote else ""
    quote = f"…{quote[-QUOTE // 2 :]}" if defect.kind == "cut_off" else shortened(quote, 2 * QUOTE // 3)
    shown = f": “{quote}”" if defect.quote else ""
    return f". Story {defect.story}, chapter {defect.chapter}{scored}: {defect.detail}{shown}"


def _example(one: Example, *, drop: bool = False) -> Iterator[tuple[str, str]]:
    score = f"dropped from {number(one.previous, '.0f')} to" if drop else "scored"
    line = f"Chapter {one.chapter} {score} {one.score:.0f}{_penalties(one, drop)}"
    line += f" ({', '.join(NAMES[kind] for kind in one.defects)})." if one.defects else "."
    reason = shortened(one.reason, max(TWO_LINES - len(line) - 20, REASON))
    return _labelled(f"story {one.story}", [line + f" The judge: {reason}" * bool(reason), _passage(one)])


def _penalties(one: Example, drop: bool) -> str:
    factors = "".join(f", × {factor:.2f} for {name}" for name, factor in one.penalties.items())
    if drop and (factors or one.previous != one.previous_before_penalties):
        given = f"{number(one.previous_before_penalties, '.0f')} and then {one.before_penalties:.0f}"
        return f": the judge gave {given}{factors}"
    return f": the judge gave {one.before_penalties:.0f}{factors}" if factors else ""


def _passage(one: Example) -> str:
    """A quotation that the reason does not hold comes with what it is an example of."""
    quote = f"“{shortened(one.quote.text, QUOTE - 10)}”"
    if one.quote_reason is None:
        return f"{NAMES[one.quote_defect].capitalize() if one.quote_defect else 'Opens'}: {quote}"
    if one.reason.startswith(one.quote_reason):
        return f"It quotes: {quote}"
    if len(one.quote_reason) <= TWO_LINES - 20:
        return f"And: {one.quote_reason}"
    at = one.quote_reason.find(one.quote.text[:20])
    lead = one.quote_reason[:at].rstrip(' "“') if at > QUOTE // 2 else one.quote_reason
    return f"And: {shortened(lead, QUOTE + 10)} {quote}"


def _complaints(found: Complaints, cost: float | None) -> Iterator[Block]:
    rows: list[tuple[str, str]] = []
    for one in found.recurring:
        case = max(one.mentions, key=lambda mention: mention.quote is not None)
        lines = (
            f"{one.name}, in {counted(one.stories, 'story', 'stories')}{_when(one.early, one.late)}",
            f"story {case.story}, chapter {case.chapter}: {shortened(case.said, TWO_LINES - 40)}",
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
    named = f"named from {counted(found.named_from, 'analysis', 'analyses')}; cost: {dollars(cost)}"
    return _section(f"The judge's complaints, as grouped by {found.model} ({named})", rows)
