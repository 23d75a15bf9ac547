"""A head-to-head comparison's finding in plain words, and what could make it mislead."""

from collections import Counter
from collections.abc import Iterator, Sequence

from longform.analysis.ratings import neighbours
from longform.analysis.reward import TOP
from longform.judging.pairwise_matches import ENOUGH, Contest, Match
from longform.results.pairwise_models import PairwiseResult, Reward

MANY_FLIPS = 0.4
LONGER = 1.2
SWEEP = 99.0

_ADVICE = {
    "overflow": "Stories are never cut to fit: use a judge with a larger window, or compare chapters only "
    "with --skip-final-judging.",
    "truncated": "The server dropped part of the text. Raise its context window.",
    "unreadable": "Repeat the command to ask again, or try --judge-json.",
    "cut off": "Raise --judge-max-tokens.",
}


def leader(found: Reward, a: str, b: str) -> str | None:
    if found.ci is None or _too_few(found) or found.ci[0] <= 0 <= found.ci[1]:
        return None
    return a if found.ci[0] > 0 else b


def _too_few(found: Reward) -> bool:
    return found.stories.scored < ENOUGH * found.stories.total


def verdict(found: PairwiseResult) -> str:
    if found.no_signal:
        return "No verdict: a judge this small carries no signal."
    several = len(found.baselines) > 1
    thin = next((match for match in found.baselines if _too_few(match)), None)
    if thin or found.reward is None:
        match = thin or found.baselines[0]
        return (
            f"No verdict: {match.stories.scored} of {match.stories.total} story pairs"
            f"{f' against {match.b}' * several} are fully judged, and it takes three quarters."
        )
    other = f"the {len(found.baselines)} baselines on average" if several else found.baselines[0].b
    reward = f"{found.run}'s reward against {other} is {found.reward:+.1f}"
    if found.ci is None:
        return f"Inconclusive: {reward}, but telling that from noise takes at least two premises."
    low, high = found.ci
    if winner := leader(found, found.run, other):
        loser = other if winner == found.run else found.run
        return (
            f"The judge prefers {winner} to {loser}, by more than noise explains: "
            f"{found.run}'s reward is {found.reward:+.1f} (95% interval {low:+.1f} to {high:+.1f})."
        )
    return f"Inconclusive: {reward}, but could truly be from {low:+.1f} to {high:+.1f}."


def notes(found: PairwiseResult, contest: Contest, matches: Sequence[Match]) -> Iterator[str]:
    yield from _missing(found)
    yield from _pairing(contest)
    yield from _biases(found, contest)
    if any(one.ci and abs(one.reward or 0) == TOP for one in (found, found.whole_story, *found.chapters)):
        yield "A reward of ±100 has no spread to resample, so its interval is a wider, worst-case bound."
    rated = [row.run for row in found.ratings if row.rank]
    met = {frozenset((match.a, match.b)) for match in matches}
    if strangers := [f"{a} and {b}" for a, b in neighbours(rated) if frozenset((a, b)) not in met]:
        yield f"These neighbours in rank never met, so their order is inferred: {'; '.join(strangers)}."
    results = [match for match in (*found.baselines, *found.neighbours) if {match.a, match.b} <= {*rated}]
    for place in range(1, len(rated)):
        across = [match for match in results if (match.a in rated[:place]) != (match.b in rated[:place])]
        if all(abs(match.reward) > SWEEP for match in across if match.reward is not None):
            yield "A clean sweep shows which run is ahead, but not by how much, so that gap is arbitrary."
            break


def _missing(found: PairwiseResult) -> Iterator[str]:
    for kind, count in Counter(gap.kind for gap in found.missing).most_common():
        whole = sum(gap.chapter is None for gap in found.missing if gap.kind == kind)
        parts = [(whole, "whole-story"), (count - whole, "chapter")]
        what = " and ".join(f"{n:,} {name} pair{'s' * (n > 1)}" for n, name in parts if n)
        yield f"Left out for want of a verdict ({kind}): {what}. {_ADVICE.get(kind, '')}".strip()


def _pairing(contest: Contest) -> Iterator[str]:
    slots, entrants = contest.slots, contest.entrants.values()
    if not (contest.whole and contest.chapters):
        yield f"Only {'whole stories' if contest.whole else 'chapters'} were compared."
    for entrant in entrants:
        if unfinished := len(slots) - contest.finished(entrant.name):
            yield f"{entrant.name} left {unfinished} of {len(slots)} stories unfinished, which do not count."
    stories = {entrant.name: len(entrant.run.premises) * entrant.run.iterations for entrant in entrants}
    if spare := [f"{count - len(slots)} of {name}" for name, count in stories.items() if count > len(slots)]:
        yield f"Stories whose premise and iteration not every run has are left out: {', '.join(spare)}."
    if any(len({entrant.stories[slot].expected_chapters for entrant in entrants}) > 1 for slot in slots):
        yield "The stories differ in their number of chapters. Chapters meet by number, as far as both go."
    elif len({str(entrant.run.pipeline) for entrant in entrants}) > 1:
        yield "The runs were written with different pipelines, so this compares those as well as the models."


def _biases(found: PairwiseResult, contest: Contest) -> Iterator[str]:
    if (found.order.flip_rate or 0) >= MANY_FLIPS:
        yield (
            "The order often flipped the verdict. Judging both orders cancels that bias, but pulls rewards "
            "towards zero: the runs are close, or this judge cannot tell them apart."
        )
    for match in found.baselines:
        if match.winner and match.characters and found.length_margin is None:
            own, other = match.characters if match.winner == match.a else match.characters[::-1]
            if own > LONGER * other:
                yield (
                    f"Against {match.b if match.winner == match.a else match.a}, {match.winner} also wrote "
                    f"{own / other - 1:.0%} more. Judges favour length: try --length-margin 500, for free."
                )
                break
    judge = found.judge_model.rpartition("/")[2].lower()
    for entrant in contest.entrants.values():
        if entrant.run.writer.name.rpartition("/")[2].lower() == judge:
            yield f"The judge also wrote {entrant.name}, and models tend to prefer their own writing."
