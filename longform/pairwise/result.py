"""A head-to-head comparison's figures, its finding in words, and what could make it mislead.

The records are what `--format json` prints. A value that cannot be computed is `null`.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import numpy as np

from longform.calls.models import NOT_ASKED, first_failure
from longform.calls.served import mixed_judge_notes, served_in
from longform.calls.spend import spend
from longform.messages import Record
from longform.pairwise.matches import Match, Pairing, StoryVerdicts, chapters_of, pair_reward, part_reward
from longform.pairwise.pairs import Pair, listed_pairs
from longform.providers.families import canonical_name, too_small_to_judge
from longform.stats.bootstrap import Interval
from longform.stats.ratings import connected, neighbours, ratings
from longform.stats.reward import OUTCOMES, TOP, mixed_reward
from longform.store.folder import RunFolder
from longform.stories.judged import ENOUGH_SCORED, load_several
from longform.stories.notes import trimmed_note
from longform.stories.result import Writing
from longform.stories.rivals import unlike, writing_differences, writing_of
from longform.stories.scores import differences, on_common_criteria, scores_of
from longform.stories.spending import spending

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


class ScoredCount(Record):
    scored: int
    total: int


class Reward(Record):
    reward: float | None
    """From -100 to 100. Above zero, the first run is preferred."""
    ci: Interval | None
    stories: ScoredCount
    """Story pairs with every verdict that this figure needs, in both orders."""


class ChapterReward(Reward):
    chapter: int


class Rewards(Reward):
    """The overall reward, in which the whole story weighs as much as the chapters together, and its parts."""

    whole_story: Reward
    all_chapters: Reward
    chapters: list[ChapterReward]


class OrderEffect(Record):
    """How the order of showing swayed the judge, before any length margin."""

    pairs: int
    """Stories and chapters judged in both orders."""
    flipped: int
    """The two orders did not agree on A, B or a tie."""
    reversed: int
    """Of those, each order named a different winner."""
    flip_rate: float | None
    first_shown_wins: float | None
    """The share of verdicts other than ties that went to the text shown first."""


class MatchResult(Rewards):
    a: str
    b: str
    winner: str | None
    """Named only if the interval leaves out zero and three quarters of the stories were judged."""
    outcomes: dict[str, int]
    """The verdicts that count, from A's side, after the length margin."""
    characters: tuple[int, int] | None
    """The mean length of A's stories, and of B's."""
    order: OrderEffect
    pairs: list[Pair] = []


class Rating(Record):
    run: str
    rank: int | None = None
    rating: float | None = None
    ci: Interval | None = None
    opponents: int
    stories: ScoredCount
    unranked_reason: str | None = None


class Gap(Record):
    """A story or chapter that lacks a verdict in one order or both."""

    a: str
    b: str
    story: str
    chapter: int | None
    kind: str
    message: str


class PairwiseResult(Rewards):
    """A comparison's result. The rewards are the first run's, averaged over the baselines."""

    run: str
    judge_model: str
    length_margin: int | None
    verdict: str
    no_signal: bool
    baselines: list[MatchResult]
    neighbours: list[MatchResult]
    """Matches among the baselines, played for the ratings."""
    ratings: list[Rating]
    """Best first. Empty for two runs."""
    order: OrderEffect
    verdicts: ScoredCount
    missing: list[Gap]
    notes: list[str]
    writing: dict[str, Writing] = {}
    """By run: what wrote its stories, and what that took. Empty for a benchmark."""
    writing_differences: list[str] = []
    cost_usd: float | None
    maybe_billed_usd: float | None = 0.0
    """The most that may have been billed besides."""


def score_order(folders: Sequence[RunFolder], names: Sequence[str]) -> list[str]:
    """The runs by their existing scores, best first; nothing unless all were scored on the same terms."""
    if any(folder.run().is_benchmark for folder in folders):
        return []
    runs = [scores_of(judged) for judged in load_several(folders)]
    if not all(run.scores for run in runs) or any(differences(runs[0], run) for run in runs):
        return []
    runs = on_common_criteria(runs)
    return [name for _, name in sorted(zip((-fmean(run.scores) for run in runs), names, strict=True))]


def summarise_matches(pairing: Pairing, matches: Sequence[Match], margin: int | None) -> PairwiseResult:
    """A comparison's result. `matches` begins with the first run's, one for each baseline."""
    margin = None if margin == -1 else margin
    baselines = len(pairing.sides) - 1
    no_signal = too_small_to_judge(pairing.judge.model)
    results = [_match(pairing, match, margin, no_signal) for match in matches]
    outcomes = [outcome for match in matches for both in match.parts() for outcome in both.outcomes]
    attempts = list(pairing.attempts(matches))
    spent = spend(attempts)
    written = _writing(pairing)
    found = PairwiseResult(
        **dict(_rewards(pairing, matches[:baselines], margin)),
        run=matches[0].a,
        judge_model=pairing.judge.model.name,
        length_margin=margin,
        verdict="",
        no_signal=no_signal,
        baselines=results[:baselines],
        neighbours=results[baselines:],
        ratings=_ratings(pairing, matches, margin, no_signal) if baselines > 1 else [],
        order=_order(matches),
        verdicts=ScoredCount(
            scored=sum(isinstance(outcome, int) for outcome in outcomes), total=len(outcomes)
        ),
        missing=[gap for match in matches for gap in _gaps(pairing, match)],
        notes=[],
        writing=written,
        writing_differences=writing_differences(written),
        cost_usd=spent.total,
        maybe_billed_usd=spent.maybe,
    )
    mixed = mixed_judge_notes(served_in(attempts))
    notes = [*mixed, *_notes(found, pairing, matches), *spent.notes]
    return found.model_copy(update={"verdict": _finding(found), "notes": notes})


def _writing(pairing: Pairing) -> dict[str, Writing]:
    if any(side.run.is_benchmark for side in pairing.sides.values()):
        return {}
    return {
        name: writing_of(side.folder, side.run, side.all_stories, spending(side.folder).cost)
        for name, side in pairing.sides.items()
    }


def _rewards(pairing: Pairing, matches: Sequence[Match], margin: int | None) -> Rewards:
    keys = pairing.keys

    def over(value: Callable[[StoryVerdicts], float | None]) -> Reward:
        rows = [
            [value(match.pairs[key]) if key in match.pairs else None for match in matches] for key in keys
        ]
        table = np.array(rows, float)
        reward, ci = mixed_reward(table, [premise for premise, _ in keys])
        return Reward(
            reward=reward, ci=ci, stories=ScoredCount(scored=np.isfinite(table).sum(), total=table.size)
        )

    def chapter(number: int) -> ChapterReward:
        return ChapterReward(chapter=number, **dict(over(lambda pair: part_reward(pair, [number], margin))))

    numbers = {part for match in matches for pair in match.pairs.values() for part in pair if part}
    return Rewards(
        **dict(over(lambda pair: pair_reward(pair, margin))),
        whole_story=over(lambda pair: part_reward(pair, [None], margin)),
        all_chapters=over(lambda pair: part_reward(pair, chapters_of(pair), margin)),
        chapters=[chapter(number) for number in sorted(numbers)],
    )


def _match(pairing: Pairing, match: Match, margin: int | None, no_signal: bool) -> MatchResult:
    def characters(name: str) -> int:
        stories = (pairing.sides[name].stories[key] for key in match.pairs)
        return round(fmean(sum(len(chapter.text) for chapter in story.chapters) for story in stories))

    rewards = _rewards(pairing, [match], margin)
    counts = Counter(one for both in match.parts() for one in both.verdicts(margin))
    return MatchResult(
        **dict(rewards),
        a=match.a,
        b=match.b,
        winner=None if no_signal else leader(rewards, match.a, match.b),
        outcomes={name: counts[outcome] for name, outcome in OUTCOMES.items()},
        characters=(characters(match.a), characters(match.b)) if match.pairs else None,
        order=_order([match]),
        pairs=listed_pairs(pairing, match, margin),
    )


def _order(matches: Sequence[Match]) -> OrderEffect:
    judged = [verdicts for match in matches for both in match.parts() if (verdicts := both.verdicts())]
    first, second = np.sign(np.array(judged, int).reshape(-1, 2)).T
    flipped, decided = int((first != second).sum()), int(abs(first).sum() + abs(second).sum())
    return OrderEffect(
        pairs=len(judged),
        flipped=flipped,
        reversed=int((first * second < 0).sum()),
        flip_rate=flipped / len(judged) if judged else None,
        first_shown_wins=float((first > 0).sum() + (second < 0).sum()) / decided if decided else None,
    )


def _gaps(pairing: Pairing, match: Match) -> Iterator[Gap]:
    for key, pair in match.pairs.items():
        for part, both in pair.items():
            if not both.verdicts():
                why = first_failure(both.outcomes) or NOT_ASKED
                story = pairing.sides[match.a].stories[key].id
                yield Gap(a=match.a, b=match.b, story=story, chapter=part, kind=why.kind, message=why.message)


def _ratings(pairing: Pairing, matches: Sequence[Match], margin: int | None, no_signal: bool) -> list[Rating]:
    contenders = pairing.contenders()
    matches = [match for match in matches if {match.a, match.b} <= {*contenders}]
    games = [game for match in matches for game in match.games(margin)]
    judged = Counter(name for game in games for name in (game.a, game.b))
    paired = Counter(name for match in matches for name in [match.a, match.b] * len(match.pairs))
    enough = [name for name in contenders if judged[name] >= ENOUGH_SCORED * paired[name]]
    rated = connected(enough, [game for game in games if {game.a, game.b} <= {*enough}])
    games = [game for game in games if {game.a, game.b} <= {*rated}]
    found = ratings(rated, games) if games and not no_signal else {}

    def reason(name: str) -> str:
        if no_signal:
            return "the judge is too small"
        if name not in contenders:
            return f"it finished only {pairing.finished(name)} of {len(pairing.keys)} stories"
        if name not in enough:
            return "under three quarters of its story pairs are judged"
        return "no judged match links it to a rated run"

    rows = []
    for name in pairing.sides:
        rating, ci = found.get(name, (None, None))
        rows.append(
            Rating(
                run=name,
                rank=None
                if rating is None
                else 1 + sum(other > rating + 1e-3 for other, _ in found.values()),
                rating=rating,
                ci=ci,
                opponents=len({(game.a, game.b) for game in games if name in (game.a, game.b)}),
                stories=ScoredCount(scored=judged[name], total=paired[name]),
                unranked_reason=reason(name) if rating is None else None,
            )
        )
    return sorted(rows, key=lambda row: row.rank or len(rows) + 1)


def leader(found: Reward, a: str, b: str) -> str | None:
    if found.ci is None or _too_few(found) or found.ci[0] <= 0 <= found.ci[1]:
        return None
    return a if found.ci[0] > 0 else b


def _too_few(found: Reward) -> bool:
    return found.stories.scored < ENOUGH_SCORED * found.stories.total


def _finding(found: PairwiseResult) -> str:
    if found.no_signal:
        return "No conclusion: a judge this small carries no signal."
    several = len(found.baselines) > 1
    thin = next((match for match in found.baselines if _too_few(match)), None)
    if thin or found.reward is None:
        match = thin or found.baselines[0]
        return (
            f"No conclusion: {match.stories.scored} of {match.stories.total} story pairs"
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


def _notes(found: PairwiseResult, pairing: Pairing, matches: Sequence[Match]) -> Iterator[str]:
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
        what = " and ".join(f"{n:,} {name} pair{'s' * (n > 1)}" for n, name in parts if n)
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
