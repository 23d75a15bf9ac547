"""A head-to-head comparison for the terminal."""

from collections.abc import Iterator, Sequence

from rich.table import Table

from longform.calls.models import NOT_ASKED
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, dollars, interval, number
from longform.pairwise.result import MatchResult, PairwiseResult, Rating, Reward, ScoredCount
from longform.stories import rivals_text

SIGNED = "+.1f"
GAPS_SHOWN = 5
KEY = "++ to --: verdicts from much better to much worse. Flips: pairs whose verdict turned on the order."


def pairwise_text(found: PairwiseResult) -> Iterator[Block]:
    yield terminal.heading(found.verdict)
    yield ""
    yield terminal.facts(_facts(found))
    yield ""
    against = found.baselines[0].b if len(found.baselines) == 1 else "the baselines' mean"
    yield f"{found.run} against {against}, from -100 (always much worse) to +100 (always much better):"
    parts: list[tuple[str, Reward]] = [("Overall", found)]
    if found.chapters:
        parts += [("Whole story", found.whole_story), ("All chapters", found.all_chapters)]
        parts += [(f"  Chapter {chapter.chapter}", chapter) for chapter in found.chapters]
    rows = ([name, *_figures(reward)] for name, reward in parts)
    yield terminal.table(["", "Reward", "95% interval", "Story pairs"], rows)
    yield ""
    yield _baselines(found.baselines)
    yield KEY
    if found.ratings:
        yield ""
        yield from _ratings(found.ratings)
    if found.writing_differences:
        yield ""
        yield rivals_text.writing_table(found.writing)
        yield from (rivals_text.KEY, *found.writing_differences)
    if found.notes:
        yield ""
        yield from (f"Note: {note}" for note in found.notes)
    failed = [gap for gap in found.missing if gap.kind != NOT_ASKED.kind]
    for gap in failed[:GAPS_SHOWN]:
        part = f"chapter {gap.chapter}" if gap.chapter else "whole story"
        yield f"Missing: {gap.a} against {gap.b}, story {gap.story}, {part} ({gap.kind})"
    if len(failed) > GAPS_SHOWN:
        yield f"--format json names the other {len(failed) - GAPS_SHOWN:,}."


def _facts(found: PairwiseResult) -> Iterator[tuple[str, str]]:
    order, margin = found.order, found.length_margin
    yield "Judge", f"{found.judge_model}, each pair in both orders"
    yield "Verdicts", f"{_share(found.verdicts)}, cost {dollars(found.cost_usd)}"
    if order.flip_rate is not None:
        flips = f"{order.flipped:,} of {counted(order.pairs, 'pair')} ({order.flip_rate:.0%})"
        yield "Order", f"flipped the verdict in {flips}, {order.reversed:,} of them to the other side"
    if order.first_shown_wins is not None:
        yield "", f"the text shown first took {order.first_shown_wins:.0%} of wins"
    yield "Length margin", "none" if margin is None else counted(margin, "character")


def _share(judged: ScoredCount) -> str:
    return f"{judged.scored:,}/{judged.total:,}"


def _figures(found: Reward) -> list[str]:
    return [number(found.reward, SIGNED), interval(found.ci, SIGNED), _share(found.stories)]


def _baselines(matches: Sequence[MatchResult]) -> Table:
    rows = (
        [
            match.b,
            *_figures(match),
            "/".join(map(str, match.outcomes.values())),
            number(match.order.flip_rate, ".0%"),
        ]
        for match in matches
    )
    return terminal.table(["Against", "Reward", "95% interval", "Pairs", "++/+/=/-/--", "Flips"], rows)


def _ratings(ratings: Sequence[Rating]) -> Iterator[str | Table]:
    if rated := [row for row in ratings if row.rank]:
        matches = sum(row.opponents for row in rated) // 2
        possible = len(ratings) * (len(ratings) - 1) // 2
        yield f"Bradley-Terry ratings (mean 1000), from {matches} of {possible} possible matches:"
        rows = (
            [
                str(row.rank),
                row.run,
                number(row.rating, ".0f"),
                interval(row.ci, ".0f"),
                str(row.opponents),
                _share(row.stories),
            ]
            for row in rated
        )
        yield terminal.table(["#", "Run", "Rating", "95% interval", "Opponents", "Pairs"], rows, left=(1,))
    yield from (f"Not rated: {row.run}, as {row.unranked_reason}." for row in ratings if not row.rank)
