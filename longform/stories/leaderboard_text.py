"""A leaderboard's cells and explanations, and their layout for the terminal."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.table import Table

from longform.defects.kinds import NAMES
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import MISSING, counted, interval, listed, number, short_sparkline, with_rubric
from longform.stories import baseline_text, change_text, defect_text, rivals_text
from longform.stories.leaderboard import UNEQUAL_PREMISES, Leaderboard
from longform.stories.metaphor import TERM
from longform.stories.notes import FEW_SCORED
from longform.stories.result import RunResult
from longform.stories.rivals import chapter_count, setting_differences
from longform.stories.run_text import WITHHELD, run_cost, run_summary, shape, slop_cell
from longform.stories.text_notes import for_any_run, withheld

Cells = dict[str, str]
WORDS = ("Run", "Chapters", "Shape", "Commonest", "Pipeline", "Conclusion")
"""The columns that are not numbers."""
MOST_BARS = 12
MEANINGS = {
    "Range": "the ranks that a run could truly hold (95%)",
    "No metaphor": f"the score without {TERM}",
    "Own score": "the plain mean of all a run's stories, which the later columns use too",
    "EQ-Bench score": "the same verdicts, by EQ-Bench's own arithmetic",
    "Chapters": "each chapter's score, on 0–100",
    "Change": change_text.MEANING,
    "EQ-Bench degr.": "Degradation by the formula of EQ-Bench's leaderboard; 0 is best",
    "Defects": defect_text.MEANING,
    "Slop": "stock phrasing on 0–100; lower is better",
    "Repeats within": "the share of a story that repeats its own earlier text",
    "Repeats across": "phrases shared between stories, per 1,000 words",
    "Cost": "a run's writing and all its judgings",
}
DISPENSABLE = (
    *("Off length", "Repeats across", "Commonest", "No metaphor", "EQ-Bench degr.", "Repeats within"),
    *("EQ-Bench score", "Cost", "Slop", "Shape", "Defects", "Change", "Own score"),
)
"""The least needed first. A narrow terminal keeps each that fits beside the more needed ones."""
NARROWEST_NAME = 24
WRITING_TITLE = "How they were written"


def board_title(board: Leaderboard) -> str:
    if not board.ranked:
        return "These runs cannot be ranked"
    first = board.ranked[0]
    assert first.ranked
    return (
        f"{len(board.ranked)} runs ranked on {counted(first.ranked.field_premises, 'premise')}, "
        f"judged by {with_rubric(first.judge_model, first.rubric)}"
    )


def board_answer(board: Leaderboard) -> str:
    """Who leads, and whether that is settled. Empty if no run is ranked."""
    if not board.ranked:
        return ""
    first, *others = board.ranked
    lead = f"{first.run} is first, with {number((first.ranked or first).score)} of 100"
    if not first.rank_range:
        return f"{lead}, but there are too few premises to tell that from noise."
    if close := [one.run for one in others if one.rank_range and one.rank_range[0] == 1]:
        return f"{lead}, but {listed(close)} could be too."
    return f"{lead}, {'by more than noise explains' if first.rank_range[1] == 1 else 'but may not be'}."


def ranked_rows(board: Leaderboard) -> list[Cells]:
    return _without_empty_columns([_cells(board, result) for result in board.ranked])


def unranked_rows(board: Leaderboard) -> list[Cells]:
    return _without_empty_columns([_cells(board, result) for result in board.unranked])


def writing_rows(board: Leaderboard) -> list[Cells]:
    """What wrote each run and what that took, beside its score. Empty if all were written alike."""
    if not board.has_rivals:
        return []
    among = [result.writing for result in board.results]
    rows = [
        {
            "Rank": number(result.rank, "d"),
            "Run": result.run,
            "Score": number((result.ranked or result).score),
        }
        | rivals_text.writing_cells(result.writing, among)
        for result in (*board.ranked, *board.unranked)
    ]
    # The ranks are needed only to show which scores have none.
    mixed = board.ranked and board.unranked
    return [{name: cell for name, cell in row.items() if mixed or name != "Rank"} for row in rows]


def writing_notes(board: Leaderboard) -> list[str]:
    """The differences in writing that no column shows."""
    return setting_differences(board.writings)


def reasons(board: Leaderboard) -> list[str]:
    return [f"{result.run}: {result.unranked_reason}." for result in board.unranked]


def key(board: Leaderboard, hidden: Collection[str] = ()) -> dict[str, str]:
    """The meaning of each column that is shown and is not plain from its heading."""
    rows = (*ranked_rows(board), *unranked_rows(board))
    cells = {(name, cell) for row in rows for name, cell in row.items() if name not in hidden}
    shown = {name for name, _ in cells}
    asides = {
        "Own score": "; it is on all the run's criteria" * bool(board.left_out),
        "EQ-Bench score": ", which counts partly judged stories"
        * any(result.reference_note for result in board.results),
        "Change": ", and “in 8” is the number of chapters" * board.falls_differ,
        "Slop": f"; lists: {board.results[0].slop.lists}",
        "Repeats across": ", for the runs with the commonest number of premises"
        * (UNEQUAL_PREMISES in board.notes),
    }
    found = {name: meaning + asides.get(name, "") for name, meaning in MEANINGS.items() if name in shown}
    if "Defects" in shown and (gaps := partly_checked(board.results)):
        found["Defects"] += f". {gaps.removesuffix('.')}"
    if any(cell == WITHHELD for _, cell in cells):
        found[WITHHELD] = "most of the text is loops or copies"
    return found


def board_notes(board: Leaderboard) -> list[str]:
    """The board's notes, then the runs' own: each said once, and only if the table and its key do not."""
    runs = defaultdict(list)
    for result in board.results:
        said = [result.reference_note, *withheld(result.repetition, slop_too=bool(result.slop.withheld))]
        if result.unranked_reason and not result.no_signal:
            said.append(FEW_SCORED)
        for note in result.notes:
            if note not in said:
                runs[for_any_run(note, result.test_model)].append(result.run)
    shared = [note for note in board.notes if note != UNEQUAL_PREMISES]
    own = [f"{_who(names, len(board.results))}: {note}" for note, names in runs.items()]
    return [*shared, *writing_notes(board), *filter(None, [_gaps(board.results)]), *own]


def partly_checked(results: Sequence[RunResult]) -> str:
    """Explain the mark on a count of defects."""
    runs = defaultdict(list)
    for result in results:
        if kinds := defect_text.partly_checked(result.defect_coverage):
            runs[", ".join(kinds)].append(result.run)
    which = "; ".join(
        f"{kinds} ({'every run' if len(names) == len(results) else ', '.join(names)})"
        for kinds, names in runs.items()
    )
    return which and f"Defects marked {defect_text.PARTLY} were not all checked in every chapter: {which}."


def defect_rows(board: Leaderboard) -> list[Cells]:
    """Each run's chapters with each kind of defect."""
    return [
        {"Run": result.run}
        | {
            name.capitalize(): defect_text.kind_count(kind, result.defects, result.defect_coverage)
            for kind, name in NAMES.items()
        }
        for result in (*board.ranked, *board.unranked)
    ]


def _gaps(results: Sequence[RunResult]) -> str:
    """Say whose failure each run's missing stories were."""
    gaps = {
        "failed in writing": {r.run: r.stories.writer_failed for r in results},
        "failed in judging": {r.run: r.stories.judge_failed for r in results},
        "still need writing or judging": {r.run: r.stories.unfinished for r in results if r.judging},
    }
    failed = {why: [f"{run} ({n})" for run, n in counts.items() if n] for why, counts in gaps.items()}
    return " ".join(f"Stories that {why}: {', '.join(runs)}." for why, runs in failed.items() if runs)


def _who(names: Sequence[str], runs: int) -> str:
    return "Every run" if len(names) == runs else ", ".join(names)


def _cells(board: Leaderboard, result: RunResult) -> Cells:
    shown = result.ranked or result
    fall, places = result.degradation, result.rank_range
    chapters = [chapter.score for chapter in result.chapters]
    span = f" in {chapter_count(result.writing)}" * (board.falls_differ and fall.first_to_last is not None)
    curve = shown.score is not None and len(chapters) > 1
    return {
        "Rank": number(result.rank, "d"),
        "Range": "–".join(map(str, dict.fromkeys(places))) if places else MISSING,
        "Run": result.run,
        "Score": number(shown.score),
        "95% interval": interval(shown.ci),
        "No metaphor": number(shown.score_without_metaphor),
        "Own score": number(result.score if result.ranked and board.own_scores_differ else None),
        "Scored": f"{result.stories.scored}/{result.stories.total}",
        "EQ-Bench score": number(result.reference_score),
        "Chapters": short_sparkline(chapters, MOST_BARS) if curve else MISSING,
        "Change": change_text.change_cell(fall.first_to_last) + span,
        "EQ-Bench degr.": number(fall.eqbench, ".3f"),
        "Shape": shape(result) if curve else MISSING,
        "Defects": defect_text.total(result.defect_coverage),
        "Commonest": defect_text.commonest(result.defects),
        "Off length": defect_text.kind_count("off_length", result.defects, result.defect_coverage),
        "Slop": slop_cell(result.style),
        "Repeats within": number(result.repetition.within_story, unit="%"),
        "Repeats across": WITHHELD if result.repetition.withheld else number(board.across_stories(result)),
        "Cost": run_cost(result),
    }


def _without_empty_columns(rows: list[Cells]) -> list[Cells]:
    used = {
        name for row in rows for name, cell in row.items() if cell not in (MISSING, defect_text.NOT_CHECKED)
    } | {"Run", "Score"}
    return [{name: cell for name, cell in row.items() if name in used} for row in rows]


def leaderboard_text(board: Leaderboard, width: int = terminal.UNWRAPPED) -> Iterator[Block]:
    ranked, unranked = ranked_rows(board), unranked_rows(board)
    # A score on fewer criteria needs the run's own beside it, even more than the curve.
    spare = (*DISPENSABLE[:-1], "Chapters") if board.left_out else DISPENSABLE
    hidden = dict.fromkeys([*_too_wide(ranked, width, spare), *_too_wide(unranked, width, spare)])
    yield terminal.heading(board_title(board))
    yield from filter(None, [board_answer(board)])
    if ranked:
        yield from ("", _table(ranked, list(hidden)))
    if unranked:
        yield from ("", terminal.heading("Not ranked, and each on its own stories"), "")
        yield _table(unranked, list(hidden))
        yield from ("", *reasons(board))
    if meanings := key(board, hidden):
        yield from ("", terminal.facts(meanings.items()))
    yield from _also_shown(hidden)
    if against := baseline_text.rows(board):
        unseen = _too_wide(against, width, baseline_text.DISPENSABLE)
        yield from ("", terminal.heading(baseline_text.title(board)), "", _table(against, unseen), "")
        yield from _also_shown(unseen)
        yield from baseline_text.notes(board)
    if written := writing_rows(board):
        yield from ("", terminal.heading(WRITING_TITLE), "", _table(written, ()), "", rivals_text.KEY)
    if notes := board_notes(board):
        yield from ("", *(f"Note: {note}" for note in notes))
    if board.advice:
        yield from ("", *terminal.with_commands(board.advice))


def _also_shown(hidden: Collection[str]) -> Iterator[str]:
    if hidden:
        yield f"A wider terminal, or --format markdown, also shows: {', '.join(hidden)}."


def _too_wide(rows: Sequence[Cells], width: int, spare: Sequence[str]) -> list[str]:
    if not rows:
        return []
    widths = {name: 2 + max(map(cell_len, [name, *(row[name] for row in rows)])) for name in rows[0]}
    widths["Run"] = min(widths["Run"], 2 + NARROWEST_NAME)
    room = width + 2 - sum(cells for name, cells in widths.items() if name not in spare)
    hidden = []
    for name in filter(widths.get, reversed(spare)):
        if widths[name] <= room:
            room -= widths[name]
        else:
            hidden.append(name)
    return hidden[::-1]


def _table(rows: Sequence[Cells], hidden: Sequence[str]) -> Table:
    names = [name for name in rows[0] if name not in hidden]
    left = [index for index, name in enumerate(names) if name in WORDS]
    grid = terminal.table(names, ([row[name] for name in names] for row in rows), left=left)
    for name, column in zip(names, grid.columns, strict=True):
        column.no_wrap = name not in ("Run", "Pipeline")
    return grid


def board_text(board: Leaderboard, width: int) -> Iterable[Block]:
    """A leaderboard of several runs, or the summary of one."""
    return run_summary(board.results[0]) if len(board.results) == 1 else leaderboard_text(board, width)
