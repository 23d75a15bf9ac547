"""A head-to-head comparison's figures, from its matches."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import numpy as np

from longform.calls.models import NOT_ASKED, first_failure
from longform.calls.served import mixed_judge_notes, served_in
from longform.calls.spend import spend
from longform.pairwise.matches import Match, Pairing, StoryVerdicts, chapters_of, pair_reward, part_reward
from longform.pairwise.notes import finding, reading_notes
from longform.pairwise.pairs import listed_pairs
from longform.pairwise.result import (
    ChapterReward,
    Gap,
    MatchResult,
    OrderEffect,
    PairwiseResult,
    Rating,
    Reward,
    Rewards,
    ScoredCount,
    leader,
)
from longform.providers.families import too_small_to_judge
from longform.stats.ratings import connected, ratings
from longform.stats.reward import OUTCOMES, mixed_reward
from longform.store.folder import RunFolder
from longform.stories.judged import ENOUGH_SCORED, load_several
from longform.stories.result import Writing
from longform.stories.rivals import writing_differences, writing_of
from longform.stories.scores import differences, on_common_criteria, scores_of
from longform.stories.spending import spending


def score_order(folders: Sequence[RunFolder], names: Sequence[str]) -> list[str]:
    """The runs by their existing scores, best first; nothing unless all were judged alike."""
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
    notes = [*mixed, *reading_notes(found, pairing, matches), *spent.notes]
    return found.model_copy(update={"verdict": finding(found), "notes": notes})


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
        rank = None if rating is None else 1 + sum(other > rating + 1e-3 for other, _ in found.values())
        rows.append(
            Rating(
                run=name,
                rank=rank,
                rating=rating,
                ci=ci,
                opponents=len({(game.a, game.b) for game in games if name in (game.a, game.b)}),
                stories=ScoredCount(scored=judged[name], total=paired[name]),
                unranked_reason=reason(name) if rating is None else None,
            )
        )
    return sorted(rows, key=lambda row: row.rank or len(rows) + 1)
