"""The figures of a head-to-head comparison, from its stored verdicts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import numpy as np

from longform.analysis.ratings import connected, ratings
from longform.analysis.reward import OUTCOMES, mixed_reward
from longform.judging.instructions import BENCHMARKS
from longform.judging.pairwise_matches import (
    ENOUGH,
    Contest,
    Match,
    Pair,
    chapters_of,
    distinct_attempts,
    pair_reward,
    part_reward,
)
from longform.results.judged import load_several
from longform.results.notes import carries_no_signal
from longform.results.pairwise_models import (
    ChapterReward,
    Gap,
    Judged,
    MatchResult,
    Order,
    PairwiseResult,
    Rating,
    Reward,
    Rewards,
)
from longform.results.pairwise_words import leader, notes, verdict
from longform.results.scores import differences, scores_of
from longform.store.folder import RunFolder
from longform.store.records import Judging
from longform.story import Failure


def score_order(folders: Sequence[RunFolder], names: Sequence[str]) -> list[str]:
    """The runs by their existing scores, best first; nothing unless all were scored on the same terms."""
    if any(folder.run().kind in BENCHMARKS for folder in folders):
        return []
    runs = [scores_of(judged) for judged in load_several(folders)]
    if not all(run.scores for run in runs) or any(differences(runs[0], run) for run in runs):
        return []
    return [name for _, name in sorted(zip((-fmean(run.scores) for run in runs), names, strict=True))]


def summarise_contest(contest: Contest, matches: Sequence[Match], margin: int | None) -> PairwiseResult:
    """`matches` begins with the first run's, one for each baseline."""
    margin = None if margin == -1 else margin
    baselines = len(contest.entrants) - 1
    no_signal = carries_no_signal(Judging(judge=contest.judge.model, rubric={}))
    results = [_match(contest, match, margin, no_signal) for match in matches]
    outcomes = [outcome for match in matches for bout in match.bouts() for outcome in bout.outcomes]
    costs = [attempt.cost_usd for attempt in distinct_attempts(matches)]
    found = PairwiseResult(
        **dict(_rewards(contest, matches[:baselines], margin)),
        run=matches[0].a,
        judge_model=contest.judge.model.name,
        length_margin=margin,
        verdict="",
        no_signal=no_signal,
        baselines=results[:baselines],
        neighbours=results[baselines:],
        ratings=_ratings(contest, matches, margin, no_signal) if baselines > 1 else [],
        order=_order(matches),
        verdicts=Judged(scored=sum(isinstance(outcome, int) for outcome in outcomes), total=len(outcomes)),
        missing=[gap for match in matches for gap in _gaps(contest, match)],
        notes=[],
        cost_usd=None if None in costs else sum(cost or 0.0 for cost in costs),
    )
    return found.model_copy(update={"verdict": verdict(found), "notes": list(notes(found, contest, matches))})


def _rewards(contest: Contest, matches: Sequence[Match], margin: int | None) -> Rewards:
    slots = contest.slots

    def over(value: Callable[[Pair], float | None]) -> Reward:
        rows = [
            [value(match.pairs[slot]) if slot in match.pairs else None for match in matches] for slot in slots
        ]
        table = np.array(rows, float)
        reward, ci = mixed_reward(table, [premise for premise, _ in slots])
        return Reward(reward=reward, ci=ci, stories=Judged(scored=np.isfinite(table).sum(), total=table.size))

    def chapter(number: int) -> ChapterReward:
        return ChapterReward(chapter=number, **dict(over(lambda pair: part_reward(pair, [number], margin))))

    numbers = {part for match in matches for pair in match.pairs.values() for part in pair if part}
    return Rewards(
        **dict(over(lambda pair: pair_reward(pair, margin))),
        whole_story=over(lambda pair: part_reward(pair, [None], margin)),
        all_chapters=over(lambda pair: part_reward(pair, chapters_of(pair), margin)),
        chapters=[chapter(number) for number in sorted(numbers)],
    )


def _match(contest: Contest, match: Match, margin: int | None, no_signal: bool) -> MatchResult:
    def characters(name: str) -> int:
        stories = (contest.entrants[name].stories[slot] for slot in match.pairs)
        return round(fmean(sum(len(chapter.text) for chapter in story.chapters) for story in stories))

    rewards = _rewards(contest, [match], margin)
    counts = Counter(one for bout in match.bouts() for one in bout.verdicts(margin))
    return MatchResult(
        **dict(rewards),
        a=match.a,
        b=match.b,
        winner=None if no_signal else leader(rewards, match.a, match.b),
        outcomes={name: counts[outcome] for name, outcome in OUTCOMES.items()},
        characters=(characters(match.a), characters(match.b)) if match.pairs else None,
        order=_order([match]),
    )


def _order(matches: Sequence[Match]) -> Order:
    judged = [verdicts for match in matches for bout in match.bouts() if (verdicts := bout.verdicts())]
    first, second = np.sign(np.array(judged, int).reshape(-1, 2)).T
    flipped, decided = int((first != second).sum()), int(abs(first).sum() + abs(second).sum())
    return Order(
        pairs=len(judged),
        flipped=flipped,
        reversed=int((first * second < 0).sum()),
        flip_rate=flipped / len(judged) if judged else None,
        first_shown_wins=float((first > 0).sum() + (second < 0).sum()) / decided if decided else None,
    )


def _gaps(contest: Contest, match: Match) -> Iterator[Gap]:
    for slot, pair in match.pairs.items():
        for part, bout in pair.items():
            if not bout.verdicts():
                failures = (outcome for outcome in bout.outcomes if isinstance(outcome, Failure))
                why = next(failures, Failure("not asked", "The judge has not been asked yet."))
                story = contest.entrants[match.a].stories[slot].id
                yield Gap(a=match.a, b=match.b, story=story, chapter=part, kind=why.kind, message=why.message)


def _ratings(contest: Contest, matches: Sequence[Match], margin: int | None, no_signal: bool) -> list[Rating]:
    contenders = contest.contenders()
    matches = [match for match in matches if {match.a, match.b} <= {*contenders}]
    games = [game for match in matches for game in match.games(margin)]
    judged = Counter(name for game in games for name in (game.a, game.b))
    paired = Counter(name for match in matches for name in [match.a, match.b] * len(match.pairs))
    enough = [name for name in contenders if judged[name] >= ENOUGH * paired[name]]
    rated = connected(enough, [game for game in games if {game.a, game.b} <= {*enough}])
    games = [game for game in games if {game.a, game.b} <= {*rated}]
    found = ratings(rated, games) if games and not no_signal else {}

    def reason(name: str) -> str:
        if no_signal:
            return "the judge is too small"
        if name not in contenders:
            return f"it finished only {contest.finished(name)} of {len(contest.slots)} stories"
        if name not in enough:
            return "under three quarters of its story pairs are judged"
        return "no judged match links it to a rated run"

    rows = []
    for name in contest.entrants:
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
                stories=Judged(scored=judged[name], total=paired[name]),
                unranked_reason=reason(name) if rating is None else None,
            )
        )
    return sorted(rows, key=lambda row: row.rank or len(rows) + 1)
