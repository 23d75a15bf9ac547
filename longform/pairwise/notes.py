"""A head-to-head comparison's finding in words, and what could make it mislead."""

from collections import Counter
from collections.abc import Iterator, Sequence

from longform.display.wording import counted
from longform.pairwise.matches import Match, Pairing
from longform.pairwise.result import PairwiseResult, leader, too_few
from longform.providers.families import canonical_name
from longform.stats.ratings import neighbours
from longform.stats.reward import TOP
from longform.stories.notes import NO_CONCLUSION, trimmed_note
from longform.stories.rivals import unlike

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


def finding(found: PairwiseResult) -> str:
    if found.no_signal:
        return NO_CONCLUSION
    several = len(found.baselines) > 1
    thin = next((match for match in found.baselines if too_few(match)), None)
    if thin or found.reward is None:
        match = thin or found.baselines[0]
        return (
            f"No conclusion: {match.stories.scored} of {match.stories.total} story pairs"
            f"{f' against {match.b}' * several} are fully judged, and it takes three quarters."
        )
    other = f"the {len(found.baselines)} baselines on average" if several else found.baselines[0].b
    reward = f"{found.run}'s reward against {other} is {found.reward:+.1f} on a scale of ±100"
    if found.ci is None:
        return f"Inconclusive: {reward}, but telling that from noise takes at least two premises."
    low, high = found.ci
    if winner := leader(found, found.run, other):
        loser = other if winner == found.run else found.run
        return (
            f"The judge prefers {winner} to {loser}, by more than noise explains: "
            f"{found.run}'s reward is {found.reward:+.1f} on a scale of ±100 "
            f"(95% interval {low:+.1f} to {high:+.1f})."
        )
    return f"Inconclusive: {reward}, but could truly be from {low:+.1f} to {high:+.1f}."


def reading_notes(found: PairwiseResult, pairing: Pairing, matches: Sequence[Match]) -> Iterator[str]:
    yield from _missing(found)
    yield from _pairing(pairing)
    yield from _rivals(found, pairing)
    yield from _biases(found, pairing)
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
        what = " and ".join(counted(n, f"{name} pair") for n, name in parts if n)
        yield f"Left out for want of a verdict ({kind}): {what}. {_ADVICE.get(kind, '')}".strip()


def _pairing(pairing: Pairing) -> Iterator[str]:
    keys, sides = pairing.keys, pairing.sides.values()
    if not (pairing.whole and pairing.chapters):
        yield f"Only {'whole stories' if pairing.whole else 'chapters'} were compared."
    for side in sides:
        if unfinished := len(keys) - pairing.finished(side.name):
            yield f"{side.name} left {unfinished} of {len(keys)} stories unfinished, which do not count."
    stories = {side.name: len(side.run.premises) * side.run.iterations for side in sides}
    if spare := [f"{count - len(keys)} of {name}" for name, count in stories.items() if count > len(keys)]:
        yield f"Stories whose premise and iteration not every run has are left out: {', '.join(spare)}."
    for side in sides:
        if trimmed := sum(side.stories[key].trimmed_turns for key in keys):
            yield f"{side.name}: {trimmed_note(trimmed)}"


def _rivals(found: PairwiseResult, pairing: Pairing) -> Iterator[str]:
    sides = pairing.sides.values()
    counts = [{side.stories[key].expected_chapters for side in sides} for key in pairing.keys]
    if pairing.chapters and any(len(own) > 1 for own in counts):
        far = (
            " So one story's ending meets another's middle, and later chapters count only in the whole "
            "story. --skip-chapter-judging compares the whole stories alone."
        )
        yield (
            "The stories differ in their number of chapters. Chapters meet by number, as far as both go."
            + far * any(map(unlike, counts))
        )
    if found.writing_differences:
        yield "The runs were written differently, so this compares ways of writing, not just models."
    elif not found.writing and len({str(side.run.pipeline) for side in sides}) > 1:
        yield "The runs were written with different pipelines, so this compares those as well as the models."


def _biases(found: PairwiseResult, pairing: Pairing) -> Iterator[str]:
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
    for side in pairing.sides.values():
        if canonical_name(side.run.writer) == pairing.judge.setup.model:
            yield f"The judge also wrote {side.name}, and models tend to prefer their own writing."
