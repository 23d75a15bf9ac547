"""Comparing two judgings over many runs: how the scores and the ranks moved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from math import comb
from statistics import fmean

from longform.calls.served import conflicts
from longform.display.wording import counted, listed, number
from longform.errors import InputError
from longform.stats.degradation import CHANGE_BOUNDS
from longform.stats.difference import Difference, paired_difference
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Judging
from longform.stories.judged import JudgedRun, JudgedStory, load_judged
from longform.stories.leaderboard import ALONE, rank
from longform.stories.notes import NO_CONCLUSION, NO_SIGNAL, SAME_STORIES
from longform.stories.rejudging.changes import Change, changes_between
from longform.stories.rejudging.chapters import ChapterMoves, chapter_moves, scored_by_both, together
from longform.stories.rejudging.choice import Pair, choose_pairs
from longform.stories.rejudging.result import JudgingComparison, JudgingSide, Placing, RunMove, Swap
from longform.stories.result import RunResult
from longform.stories.scores import Scores, on_common_criteria, scores_of
from longform.stories.summary import summarise
from slop.parallel import Processes


@dataclass(frozen=True)
class _Measured:
    """What is kept of one run, so that only one run's text is held at a time."""

    result: RunResult
    a: Scores
    b: Scores
    narrowed: bool
    changes: list[Change]
    chapters: ChapterMoves


def compare_judgings(folders: Sequence[RunFolder], names: Sequence[str], jobs: int = 1) -> JudgingComparison:
    pairs, left_out = choose_pairs(folders, names)
    runs = []
    for pair, measured in zip(pairs, Processes(jobs)(_measure, pairs), strict=True):
        if measured:
            runs.append(measured)
        else:
            left_out[pair.folder.name] = "no story is scored by both judgings"
    if not runs:
        raise InputError("No story is scored by both judgings. `longform list` shows how far each has got.")
    moves, no_signal = _moves(runs), any(run.a.no_signal or run.b.no_signal for run in runs)
    swaps = list(_swaps(moves, runs))
    return JudgingComparison(
        a=_side(pairs[0].a),
        b=_side(pairs[0].b),
        verdict=NO_CONCLUSION if no_signal else _verdict(moves, swaps),
        # Guides, windows and samples belong to a run, so one run may not show every change.
        changes=list({(one.kind, one.what, one.text): one for run in runs for one in run.changes}.values()),
        runs=sorted(moves, key=lambda move: (move.b.rank is None, move.b.rank, -move.b.score)),
        swaps=swaps,
        chapters=together(run.chapters for run in runs),
        left_out=left_out,
        no_signal=no_signal,
        warnings=[*[NO_SIGNAL] * no_signal, *_warnings(runs, left_out)],
    )


def _measure(pair: Pair) -> _Measured | None:
    a, b = load_judged(pair.folder, pair.a.name), load_judged(pair.folder, pair.b.name)
    both = {one.story.id for one, _ in scored_by_both(a, b)}
    if not both:
        return None

    def scores(judged: JudgedRun) -> Scores:
        stories = [one if one.story.id in both else JudgedStory(one.story) for one in judged.stories]
        return scores_of(replace(judged, stories=stories))

    narrowed = len(both) < max(len(a.scored), len(b.scored))
    found = changes_between(a, b)
    return _Measured(summarise(a), scores(a), scores(b), narrowed, found, chapter_moves(a, b))


def _side(judging: Judging) -> JudgingSide:
    return JudgingSide(
        judging=judging.name,
        judge_model=short_name(judging.judge),
        rubric=judging.rubric_name,
        rubric_hash=judging.rubric_hash,
    )


def _moves(runs: Sequence[_Measured]) -> list[RunMove]:
    """Both rankings are of the same runs, or a run would seem to move because another had dropped out."""
    field = dict(enumerate(runs))
    reasons: dict[int, str | None] = {}
    while True:
        boards = [
            dict(zip(field, rank(entries).results, strict=True))
            for entries in (
                ((r.result, r.a) for r in field.values()),
                ((r.result, r.b) for r in field.values()),
            )
        ]
        out = {at: one.unranked_reason for board in boards for at, one in board.items() if not one.rank}
        if not out:
            break
        reasons |= out
        field = {at: run for at, run in field.items() if at not in out}
    return [
        RunMove(
            run=run.a.run,
            test_model=run.result.test_model,
            stories=len(run.a.scores),
            total=run.a.total,
            a=_placing(run.a, boards[0].get(at)),
            b=_placing(run.b, boards[1].get(at)),
            score=_difference(run.a, run.b),
            unranked_reason=None if at in field else reasons[at] or ALONE,
        )
        for at, run in enumerate(runs)
    ]


def _placing(scores: Scores, ranked: RunResult | None) -> Placing:
    assert scores.judging
    return Placing(
        judging=scores.judging.name,
        score=fmean(scores.scores),
        rank=ranked.rank if ranked else None,
        rank_range=ranked.rank_range if ranked else None,
        ranked_score=ranked.ranked.score if ranked and ranked.ranked else None,
    )


def _difference(a: Scores, b: Scores) -> Difference:
    return paired_difference(a.by_premise(a.scores), b.by_premise(b.scores), CHANGE_BOUNDS)


def _swaps(moves: Sequence[RunMove], runs: Sequence[_Measured]) -> Iterator[Swap]:
    def clearly_above(high: Scores, low: Scores) -> bool:
        gap = _difference(*on_common_criteria([high, low]))
        return gap.significant and (gap.difference or 0) > 0

    ranked = [(m.a.rank, m.b.rank, run) for m, run in zip(moves, runs, strict=True) if m.a.rank and m.b.rank]
    for (one_a, one_b, one), (other_a, other_b, other) in permutations(ranked, 2):
        if one_a < other_a and one_b > other_b:
            clear = clearly_above(one.a, other.a) and clearly_above(other.b, one.b)
            yield Swap(higher_in_a=one.a.run, higher_in_b=other.a.run, clear=clear)


def _verdict(moves: Sequence[RunMove], swaps: Sequence[Swap]) -> str:
    return " ".join(filter(None, [_scores_in_words(moves), _ranks_in_words(moves, swaps), SAME_STORIES]))


def _scores_in_words(moves: Sequence[RunMove]) -> str:
    gaps = [move.score.difference or 0.0 for move in moves]
    if number(max(map(abs, gaps))) == "0.0":
        return "A and B give every run the same score."
    high, low, sign = ("A", "B", 1) if fmean(gaps) >= 0 else ("B", "A", -1)
    lead = f"Over {counted(len(moves), 'run')}, {high} scores {abs(fmean(gaps)):.1f} points higher than {low}"
    ends = (pick(sign * gap for gap in gaps) for pick in (min, max))
    least, most = (f"{abs(end):.1f} {'lower' if end < 0 else 'higher'}" for end in ends)
    return f"{lead}." if least == most else f"{lead} on average (from {least} to {most})."


def _ranks_in_words(moves: Sequence[RunMove], swaps: Sequence[Swap]) -> str:
    steps = [abs(move.a.rank - move.b.rank) for move in moves if move.a.rank and move.b.rank]
    if not any(steps):
        return "No rank changes." if steps else ""
    moved = f"{sum(map(bool, steps))} of {len(steps)} ranks change, by up to {counted(max(steps), 'place')}."
    if not swaps:
        return moved
    clear = sum(swap.clear for swap in swaps)
    return (
        f"{moved} The order is reversed in {len(swaps)} of {counted(comb(len(steps), 2), 'pair')} of runs; "
        f"in {clear or 'none'} of those is the gap more than noise under both judgings."
    )


def _warnings(runs: Sequence[_Measured], left_out: dict[str, str]) -> Iterator[str]:
    for reason in dict.fromkeys(left_out.values()):
        names = [run for run, why in left_out.items() if why == reason]
        yield f"Left out, because {reason}: {listed(names)}."
    if narrowed := [run.a.run for run in runs if run.narrowed]:
        yield f"Stories that only one of the judgings scored are left out, in {listed(narrowed)}."
    for label, side in ("A", [run.a for run in runs]), ("B", [run.b for run in runs]):
        if mixed := conflicts(frozenset(fact for run in side for fact in run.served)):
            yield f"{label}'s verdicts are not one judge's: the server served {'; '.join(mixed)}."
    if not any(conflicts(run.a.served) or conflicts(run.b.served) for run in runs):
        between = dict.fromkeys(how for run in runs for how in conflicts(run.a.served | run.b.served))
        yield from (f"A and B differ in their judge too: the server served {how}." for how in between)
