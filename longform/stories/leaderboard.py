"""Ranking the runs that can fairly be ranked, and saying why the others cannot."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar

from longform.calls.served import Served, conflicts
from longform.display.wording import counted, distinct_names, listed
from longform.store.cache import derived_from_all
from longform.store.folder import RunFolder
from longform.stories.baseline import OTHER_GUIDES, versus_baseline
from longform.stories.judged import JudgedRun, loader
from longform.stories.kept import kept_entries, load_options
from longform.stories.leaderboard_scores import on_useful_premises, places, ranked_figures
from longform.stories.notes import JUDGE_AFRESH
from longform.stories.result import RunResult, Writing
from longform.stories.reweighing import left_out_note
from longform.stories.rivals import unlike, writing_differences
from longform.stories.scores import Scores, differences, on_common_criteria, scores_of
from longform.stories.summary import summarise

T = TypeVar("T")
Named = TypeVar("Named", RunResult, Scores)
Premises = frozenset[tuple[str, str]]
ResultAndScores = tuple[RunResult, Scores]

LEAST_SHARED = 0.75
"""A run with a smaller share of the field's premises is left out, unless it has `ENOUGH_SHARED` of them."""
ENOUGH_SHARED = 9
"""Three quarters of the default twelve, so that such a run is ranked beside runs of sixty."""
ALONE = "no other run can be ranked against it"
UNEQUAL_PREMISES = (
    "Repetition across stories grows with the number of premises, so it is shown only for the runs with the "
    "commonest number."
)


@dataclass(frozen=True)
class Leaderboard:
    results: list[RunResult]
    """In the order given. Of several runs, each has either a `rank` or an `unranked_reason`."""
    notes: list[str]
    advice: str = ""
    """What to run if the best two cannot be told apart."""

    @property
    def ranked(self) -> list[RunResult]:
        """The ranked runs, best first. Show each one's `ranked` score beside its rank, not its own."""
        return sorted((result for result in self.results if result.rank), key=lambda r: r.rank or 0)

    @property
    def unranked(self) -> list[RunResult]:
        return [result for result in self.results if not result.rank]

    @property
    def left_out(self) -> list[str]:
        """The criteria that the ranked scores are without."""
        return next((result.ranked.left_out for result in self.results if result.ranked), [])

    @property
    def own_scores_differ(self) -> bool:
        """Whether some ranked score is adjusted, or rests on fewer stories or criteria than its run's own."""
        return bool(self.left_out) or any(
            r.ranked and (r.ranked.adjustment or r.ranked.stories != r.stories.scored) for r in self.results
        )

    @property
    def writings(self) -> dict[str, Writing]:
        return _by_name((*self.ranked, *self.unranked), lambda result: result.writing)

    @property
    def has_rivals(self) -> bool:
        """Whether its runs differ in pipeline, roles or length, and not just in model or settings."""
        return bool(writing_differences(self.writings, settings=False))

    @property
    def falls_differ(self) -> bool:
        """Whether its stories differ so in their chapters that a fall is not one measure for them all."""
        return unlike(result.writing.chapters for result in self.results)

    def across_stories(self, result: RunResult) -> float | None:
        """A run's repetition across stories, if it has the commonest number of premises."""
        counts = Counter(r.repetition.premises for r in self.results if r.repetition.premises > 1)
        usual = max(counts, key=lambda count: (counts[count], count), default=0)
        return result.repetition.across_stories if result.repetition.premises == usual else None


def leaderboard(
    folders: Sequence[RunFolder], judging: str | None = None, jobs: int = 1, baseline: int | None = None
) -> Leaderboard:
    """Load and rank runs. Each of the `jobs` processes holds only one run's text at a time."""
    load = loader(folders, judging)
    options = ["leaderboard", baseline, [load_options(load, folder) for folder in folders]]
    return derived_from_all(
        folders, options, Leaderboard, lambda: rank(kept_entries(load, folders, jobs), baseline)
    )


def entry(judged: JudgedRun) -> ResultAndScores:
    scores = scores_of(judged)
    return summarise(judged, scores), scores


def rank(entries: Iterable[ResultAndScores], baseline: int | None = None) -> Leaderboard:
    """`baseline` is the place among the entries of a run to test the others against."""
    pairs = list(entries)
    results, runs = [result for result, _ in pairs], [scores for _, scores in pairs]
    if len(pairs) < 2:
        return Leaderboard(results, [])
    if baseline is not None:
        standings = zip(results, versus_baseline(runs, baseline), strict=True)
        results = [result.model_copy(update={"baseline": standing}) for result, standing in standings]
    field, common = _field(runs)
    shared = on_common_criteria(on_useful_premises([runs[index] for index in field]))
    written = writing_differences(_by_name([results[index] for index in field], lambda one: one.writing))
    figures = ranked_figures(shared)
    for index, own, (place, reach) in zip(field, figures, places(shared, figures), strict=True):
        results[index] = results[index].model_copy(
            update={"rank": place, "rank_range": reach, "ranked": own, "writing_differences": written}
        )
    eligible = [run for run in runs if not run.unfit]
    served = frozenset(fact for member in field for fact in runs[member].served)
    # The field's judging is that of a run that was judged in parts, if it has one.
    host = max((runs[i] for i in field), key=lambda run: any(j.window for j in run.judges), default=None)
    for index, run in enumerate(runs):
        if results[index].rank is None:
            others = [replace(host, served=served)] if host else [o for o in eligible if o is not run]
            reason = run.unfit or _apart(run, others, common)
            results[index] = results[index].model_copy(update={"unranked_reason": reason})
    # A run that mixes judges by itself has this advice among its own notes.
    mixed = conflicts(fact for run in runs if not conflicts(run.served) for fact in run.served)
    uneven = left_out_note(
        _by_name(shared, lambda run: run.marks), shared[0].left_out if shared else (), "Ranked scores"
    )
    notes = [*uneven, *_notes(results), *[JUDGE_AFRESH] * bool(mixed)]
    return Leaderboard(results, notes, _advice(results, runs))


def _advice(results: Sequence[RunResult], runs: Sequence[Scores]) -> str:
    best = sorted((one.rank, index) for index, one in enumerate(results) if one.rank)[:2]
    if len(best) < 2 or results[best[0][1]].rank_range == (1, 1):
        return ""
    command = " ".join(["longform compare", *(runs[index].argument for _, index in best)])
    return f"First place is not certain. To test the best two, and see what would settle it: `{command}`."


def _by_name(runs: Sequence[Named], value: Callable[[Named], T]) -> dict[str, T]:
    return dict(zip(distinct_names(run.run for run in runs), map(value, runs), strict=True))


def _apart(run: Scores, others: Sequence[Scores], common: Premises) -> str:
    """Why a sound run is not in the field; or, when there is no field, how it differs from its nearest."""
    if not others:
        return ALONE
    nearest = min(others, key=lambda other: len(differences(run, other)))
    if found := differences(run, nearest):
        return f"different {' and '.join(found)}"
    wanted = common or nearest.premise_guides
    held = len(run.premise_guides & wanted)
    if len(set(run.premises) & {premise for premise, _ in wanted}) > held:
        return OTHER_GUIDES
    if not (held and common):
        return f"no premise in common with the {'ranked' if common else 'other'} runs"
    return f"too few premises in common with the rest ({held} of {len(common)}); it takes {_enough(common)}"


def _field(runs: Sequence[Scores]) -> tuple[list[int], Premises]:
    """The largest set of runs that can be ranked together, and the premises that each has enough of."""
    sound = {index: run for index, run in enumerate(runs) if not run.unfit}
    groups: dict[Hashable, dict[int, Scores]] = {
        basis: {index: run for index, run in sound.items() if run.beside(host).basis == basis}
        for basis, host in {run.basis: run for run in sound.values()}.items()
    }
    fields = (
        _sharing(_one_judge(group, served))
        for group in groups.values()
        for served in dict.fromkeys(run.served for run in group.values())
    )
    return max(fields, key=lambda found: (len(found[0]), len(found[1])), default=([], frozenset()))


def _one_judge(group: dict[int, Scores], served: Served) -> dict[int, Premises]:
    """The runs whose judge, as far as its server said, may have been the one that was `served`."""
    found = {}
    for index, run in group.items():
        if not conflicts(served | run.served):
            found[index], served = run.premise_guides, served | run.served
    return found


def _sharing(group: dict[int, Premises]) -> tuple[list[int], Premises]:
    kinds = Counter(group.values())
    base = _base(kinds, kinds) or _base(kinds, dict.fromkeys(a & b for a, b in combinations(kinds, 2)))
    if not base:
        return [], base
    # Some run has all of the base, so every holder is linked to the others through that one.
    holders = _holders(kinds, base)
    return [index for index, own in group.items() if own in holders], base


def _base(kinds: Counter[Premises], candidates: Iterable[Premises]) -> Premises:
    """The set of premises that puts the most stories to use, among those that two runs have enough of."""
    used = {}
    for base in candidates:
        holders = _holders(kinds, base)
        if sum(kinds[kind] for kind in holders) > 1:
            held = Counter(premise for kind in holders for premise in [*kind & base] * kinds[kind])
            used[base] = sum(count for count in held.values() if count > 1)
    return max(used, key=lambda base: (used[base], -len(base), sorted(base)), default=frozenset())


def _holders(kinds: Iterable[Premises], base: Premises) -> list[Premises]:
    return [kind for kind in kinds if len(kind & base) >= _enough(base)]


def _enough(base: Premises) -> int:
    return min(math.ceil(LEAST_SHARED * len(base)), ENOUGH_SHARED)


def _fit_notes(results: Sequence[RunResult]) -> list[str]:
    ranked = [(result, result.ranked) for result in results if result.ranked]
    notes = []
    if moved := [f"{result.run} ({own.adjustment:+.1f})" for result, own in ranked if own.adjustment]:
        gaps = any(result.stories.scored < result.stories.total for result, _ in ranked)
        notes.append(
            f"Scores are adjusted to the {counted(ranked[0][1].usual_premises, 'premise')} that most runs "
            f"were given, by these points: {listed(moved, 8)}."
            + " If a run's missing stories were its worst, its score is too high."
            * gaps
        )
    spare = [(result.run, result.stories.scored - own.stories) for result, own in ranked]
    if alone := [f"{run} ({counted(count, 'story', 'stories')})" for run, count in spare if count]:
        notes.append(
            "A premise that no other ranked run has cannot tell runs apart, so it counts only in its "
            f"run's own score: {listed(alone, 8)}."
        )
    return notes


def _notes(results: Sequence[RunResult]) -> list[str]:
    notes = _fit_notes(results)
    if unlike(result.writing.chapters for result in results):
        notes.append(
            "The stories differ in their number of chapters. A change over few is not the same measure as "
            "one over many, and a longer story has more to repeat, so compare those only at like lengths."
        )
    if len({r.repetition.premises for r in results if r.repetition.across_stories is not None}) > 1:
        notes.append(UNEQUAL_PREMISES)
    return notes
