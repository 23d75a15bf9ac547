"""A comparison for the terminal."""

from collections.abc import Iterator

from rich.table import Table

from longform import slop_lists
from longform.defects.kinds import NAMES
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import (
    counted,
    criterion_name,
    dollars,
    interval,
    number,
    short_sparkline,
    with_rubric,
)
from longform.languages import unit_in
from longform.stats.difference import Difference
from longform.stories import rivals_text
from longform.stories.change_text import change_cell, change_interval, shape_name
from longform.stories.commands import blanks_in
from longform.stories.comparison_measures import MeasureDifference
from longform.stories.comparison_result import Comparison, Side
from longform.stories.defect_text import kind_count
from longform.stories.looks import confidence
from longform.stories.rejudging.text import changes_text, chapters_text
from longform.stories.run_text import MOST_BARS

MOST_CRITERIA = 3
MEASURES_KEY = (
    "Slop, repeats and defects: lower is better. Slop and repeats within are means of stories, where "
    "`report` pools all words. Repeats across: per 1,000 words of the whole run."
)


def comparison_text(found: Comparison) -> Iterator[Block]:
    yield terminal.heading(found.verdict)
    if found.commands:
        yield from ("", f"To write more, paying only for what is new{blanks_in(found.commands)}:")
        yield from (line for one in found.commands for line in terminal.with_commands(f"`{one}`"))
    yield ""
    yield terminal.facts([*_side("A", found.a, found), *_side("B", found.b, found)])
    if found.changes is not None:
        yield from changes_text(found.changes)
    yield ""
    if found.writing_differences:
        yield from (*_writing(found), "")
    a, b = found.a.compared, found.b.compared
    rows = [
        _row("Score, common criteria" if found.left_out else "Score, 0–100", a.score, b.score, found.score),
        [
            "Change, last chapter − first",
            change_cell(a.degradation.first_to_last),
            change_cell(b.degradation.first_to_last),
            change_cell(found.first_to_last.difference),
            interval(change_interval(found.first_to_last.ci), "+.1f"),
        ],
        _row("Trend, points a chapter", a.degradation.slope, b.degradation.slope, found.slope, "+.2f"),
    ]
    if plain := found.score_without_metaphor:
        rows.insert(1, _row("Without metaphor", a.score_without_metaphor, b.score_without_metaphor, plain))
    measures = _measures(found)
    rows += [
        _row(name, one.a, one.b, one, form) for name, one, form in measures if (one.a, one.b) != (None, None)
    ]
    basis = f"Paired on {counted(found.score.premises, 'premise')}" if found.paired else "UNPAIRED"
    yield terminal.table([basis, "A", "B", "A − B", f"{confidence(found.level)} interval"], rows)
    yield from (one.note for _, one, _ in measures if one.note)
    if found.measures:
        yield f"{MEASURES_KEY} {slop_lists.named(found.measures.slop_lists)}"
    yield _defects(found)
    yield from _criteria(found)
    if found.chapters:
        yield from chapters_text(found.chapters, name_runs=False)


def _measures(found: Comparison) -> list[tuple[str, MeasureDifference, str]]:
    """Each with its name and its form."""
    if not (measures := found.measures):
        return []
    cost = measures.writing_usd_per_story
    cheap = 0 < max(cost.a or 0, cost.b or 0) < 0.1
    return [
        (f"{unit_in(found.a.writing.language).title()} a chapter", measures.words, ",.0f"),
        ("Slop, 0–100", measures.slop, ".1f"),
        ("Repeats within, %", measures.repetition, ".1f"),
        ("Defective chapters, %", measures.defects, ".1f"),
        ("Repeats across", measures.repetition_across_stories, ".1f"),
        ("Writing, $ a story", cost, ".4f" if cheap else ".2f"),
    ]


def _writing(found: Comparison) -> Iterator[Block]:
    a, b = found.a, found.b
    yield rivals_text.writing_table({"A": a.writing, "B": b.writing})
    yield rivals_text.KEY
    yield f"All the judging in each run cost: {dollars(a.judge_usd)} (A); {dollars(b.judge_usd)} (B)."
    yield from found.writing_differences


def _defects(found: Comparison) -> str:
    """The kinds that a side has, or was not wholly checked for. Two judgings of one run share a count."""
    sides = [found.a] if found.same_run else [found.a, found.b]
    kinds = [
        f"{name} {' v '.join(kind_count(kind, one.defects, one.defect_coverage) for one in sides)}"
        for kind, name in NAMES.items()
        if any(one.defects[kind] or kind in one.defect_coverage.unchecked for one in sides)
    ]
    if not kinds:
        return "No defect was found in any chapter."
    return f"Defects in all written chapters{', A v B' * (not found.same_run)}: {'; '.join(kinds)}."


def _side(label: str, side: Side, found: Comparison) -> Iterator[tuple[str, str]]:
    yield label, f"{side.run}, judged by {with_rubric(side.judge_model, side.rubric)}"
    own = f"{number(side.score)} on its {side.stories.scored}/{side.stories.total} scored stories"
    own = f"own score {own}, with all its criteria" if side.compared.left_out else own
    if len(chapters := side.compared.chapters) > 1:
        shape = shape_name(side.compared.degradation, chapters, found.no_signal)
        own += f"  {short_sparkline(chapters, MOST_BARS)}  {shape}"
    yield "", own
    if not (found.same_run or found.writing_differences):
        judging = f"; {dollars(side.judge_usd)} for all judging" * (side.judge_usd is not None)
        yield "", rivals_text.in_a_line(side.writing) + judging


def _row(
    name: str, a: float | None, b: float | None, change: Difference | MeasureDifference, form: str = ".1f"
) -> list[str]:
    signed = f"+{form.lstrip('+')}"
    return [
        name,
        number(a, form),
        number(b, form),
        number(change.difference, signed),
        interval(change.ci, signed),
    ]


def _criteria(found: Comparison) -> Iterator[str | Table]:
    tested = [change for change in found.criteria if change.p is not None]
    if not tested:
        return
    moved = [change for change in tested if change.significant]
    largest = f" The {MOST_CRITERIA} largest follow; --format json has all." * (len(moved) > MOST_CRITERIA)
    yield ""
    yield (
        f"{len(moved) or 'None'} of {counted(len(tested), 'criterion', 'criteria')} moved by more than noise "
        f"explains, corrected for their number.{largest}"
    )
    if moved:
        rows = (
            [
                criterion_name(change.criterion, change.flaw),
                "A" if (change.difference or 0) > 0 else "B",
                number(change.difference, "+.1f"),
                interval(change.ci, "+.1f"),
            ]
            for change in moved[:MOST_CRITERIA]
        )
        yield terminal.table(["Criterion", "Better", "A − B", f"{confidence(found.level)} interval"], rows)
