"""Two judgings of the same stories, for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import MISSING, counted, interval, listed, number, with_rubric
from longform.stories.rejudging.changes import Change
from longform.stories.rejudging.chapters import ChapterMoves
from longform.stories.rejudging.result import JudgingComparison, Placing, RunMove

MOST_OF_A_KIND = 8
MOST_SWAPS = 5


def judgings_text(found: JudgingComparison) -> Iterator[Block]:
    yield from (terminal.heading(found.verdict), "")
    sides = ("A", found.a), ("B", found.b)
    yield terminal.facts(
        (label, f"{s.judging}: {with_rubric(s.judge_model, s.rubric)}") for label, s in sides
    )
    yield from changes_text(found.changes)
    yield ""
    headings = ["Run", "Rank in A", "Rank in B", "", "A", "B", "A − B", "95% interval", "Stories"]
    yield terminal.table(headings, map(_row, found.runs), left=(0, 3))
    if any(not _in_order([getattr(move, side) for move in found.runs]) for side in "ab"):
        yield (
            "Ranks are the leaderboard's, which allows for the premises and criteria that a run lacks. "
            "Scores are each run's own."
        )
    yield from (f"{m.run} is not ranked: {m.unranked_reason}." for m in found.runs if m.unranked_reason)
    if clear := [f"{swap.higher_in_b} passes {swap.higher_in_a}" for swap in found.swaps if swap.clear]:
        yield f"Reversed in B by more than noise, each pair tested alone: {listed(clear, MOST_SWAPS)}."
    yield from chapters_text(found.chapters, name_runs=True)


def _row(move: RunMove) -> list[str]:
    rise = (move.a.rank or 0) - (move.b.rank or 0)
    return [
        move.run,
        str(move.a.rank or MISSING),
        str(move.b.rank or MISSING),
        f"{'up' if rise > 0 else 'down'} {abs(rise)}" if rise else "",
        number(move.a.score),
        number(move.b.score),
        number(move.score.difference, "+.1f"),
        interval(move.score.ci, "+.1f"),
        f"{move.stories}/{move.total}",
    ]


def _in_order(placings: Sequence[Placing]) -> bool:
    ranked = sorted((one.rank, -one.score) for one in placings if one.rank)
    return all(above[1] <= below[1] for above, below in pairwise(ranked))


def changes_text(changes: Sequence[Change]) -> Iterator[Block]:
    yield ""
    if not changes:
        yield "The judge and the rubric are the same."
        return
    rows = []
    for kind, group in groupby(changes, key=lambda change: change.kind):
        own = list(group)
        shown = own if len(own) <= MOST_OF_A_KIND + 1 else own[:MOST_OF_A_KIND]
        rows += [[kind.capitalize() * (not place), one.what, one.text] for place, one in enumerate(shown)]
        if more := len(own) - len(shown):
            rows.append(["", f"and {more} more", "--format json has them all"])
    yield terminal.table(["Changed", "", "A → B"], rows, left=(0, 1, 2))


def chapters_text(moves: ChapterMoves, *, name_runs: bool) -> Iterator[Block]:
    if not moves.compared:
        return
    afresh = moves.compared - moves.same_replies
    why = "Both weigh the same replies, so the judge's noise plays no part."
    if afresh:
        which = f"{afresh:,} were" if moves.same_replies else "They were"
        why = f"{which} judged afresh, so the largest moves are partly the judge's noise."
    yield ""
    if not moves.moved:
        yield f"None of {counted(moves.compared, 'chapter')} moved."
        return
    yield f"{moves.moved:,} of {counted(moves.compared, 'chapter')} moved. {why}"
    rows = (
        [
            f"{one.run}, " * name_runs + f"story {one.story}, chapter {one.chapter}",
            number(one.a),
            number(one.b),
            number(one.difference, "+.1f"),
            one.cause or "",
        ]
        for one in moves.most
    )
    cause = "Mainly" * any(one.cause for one in moves.most)
    yield terminal.table(["Moved most", "A", "B", "A − B", cause], rows, left=(0, 4))
    yield "To read them, with B's verdict:"
    yield from (line for one in moves.most for line in terminal.with_commands(f"`{one.command}`"))
