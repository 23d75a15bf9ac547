"""Several benchmark runs: ranked where they can be, and never summed into one score."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from longform.bench.benchmark import benchmark_named
from longform.bench.contest import Contest, ContestResult
from longform.bench.differences import rank_ranges
from longform.bench.result import BenchResult, bench_result, stored_verdicts, with_mean_rank
from longform.calls.served import Served, conflicts
from longform.hashing import digest
from longform.judging.judgings import comparison_key
from longform.messages import Record
from longform.stats.bootstrap import ROUNDING
from longform.store.folder import RunFolder
from longform.stories.judged import ENOUGH_SCORED, JudgedRun, load_judged


class Standings(Record):
    """The runs of one benchmark that have the same tasks, judged in the same way."""

    benchmark: str
    title: str
    judge_model: str | None
    tasks: int
    results: list[BenchResult]
    """Best first. Those without a rank come last."""
    ratings: ContestResult | None = None
    """From `compare --pairwise`, over all the benchmark's runs. Only its first table has them."""
    notes: list[str] = []


class BenchBoard(Record):
    results: list[BenchResult]
    """In the order given."""
    tables: list[Standings]

    def by_model(self) -> dict[str, list[BenchResult]]:
        found = defaultdict(list)
        for result in self.results:
            found[result.test_model or ""].append(result)
        return dict(found)


def bench_board(folders: Sequence[RunFolder], judging: str | None = None) -> BenchBoard:
    return board_of(load_judged(folder, judging) for folder in folders)


def board_of(runs: Iterable[JudgedRun]) -> BenchBoard:
    results: list[BenchResult] = []
    rank_values: list[dict[str, float]] = []
    alike: dict[Hashable, list[tuple[int, Served]]] = defaultdict(list)
    folders: dict[str, list[RunFolder]] = defaultdict(list)
    for place, judged in enumerate(runs):
        folders[judged.run.kind].append(judged.folder)
        verdicts = stored_verdicts(judged)
        results.append(bench_result(judged, verdicts))
        rank_values.append(benchmark_named(judged.run.kind).rank_values(verdicts.items))
        tasks = frozenset(task_keys(judged).items())
        key = (judged.run.kind, judged.judging and comparison_key(judged.judging), tasks)
        alike[key].append((place, judged.served))
    tables: list[Standings] = []
    for group in alike.values():
        places, served = zip(*group, strict=True)
        mixed = conflicts(frozenset().union(*served)) if len(group) > 1 else []
        for place in () if mixed else places:
            rivals = [rank_values[other] for other in places if other != place]
            results[place] = with_mean_rank(results[place], rank_values[place], rivals)
        order = [] if mixed else _ranked(results, places)
        shown = [results[place] for place in (*order, *(one for one in places if one not in order))]
        notes = [f"These are not ranked, since the judge was not one model: {one}." for one in mixed]
        tables.append(
            Standings(
                benchmark=shown[0].benchmark,
                title=shown[0].title,
                judge_model=shown[0].judge_model,
                tasks=shown[0].tasks.total,
                results=shown,
                ratings=_ratings(shown[0].benchmark, folders.pop(shown[0].benchmark, [])),
                notes=notes,
            )
        )
    return BenchBoard(results=results, tables=tables)


def task_keys(judged: JudgedRun) -> dict[str, str]:
    """By task id, a digest of what was asked and what it was judged against. Some files reuse ids."""
    return {
        one.story.premise.id: digest(one.story.premise.key, judged.guide(one)[:1]) for one in judged.stories
    }


def _ranked(results: list[BenchResult], places: Sequence[int]) -> list[int]:
    """Give a rank to those of these results that have enough verdicts. Returns their places, best first."""
    sign = 1 if results[places[0]].lower_is_better else -1
    entries = sorted(
        (sign * one.score, place, formula)
        for place in places
        if (one := results[place]).score is not None
        and one.tasks.scored >= ENOUGH_SCORED * one.tasks.total
        and (formula := one.figures["score"].formula)
    )
    if len(entries) > 1:
        for (key, place, _), span in zip(entries, rank_ranges([one for *_, one in entries]), strict=True):
            rank = 1 + sum(other < key - ROUNDING for other, *_ in entries)
            results[place] = results[place].model_copy(update={"rank": rank, "rank_range": span})
    return [place for _, place, _ in entries]


def _ratings(benchmark: str, folders: Sequence[RunFolder]) -> ContestResult | None:
    distinct = len({folder.name for folder in folders}) == len(folders) > 1
    if not (distinct and benchmark_named(benchmark).has_margins):
        return None
    contest = Contest(folders)
    return contest.result(judges) if (judges := contest.latest()) else None
