"""Everything that is reported of one model on one benchmark."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from longform.bench.asking import Asker
from longform.bench.baselines import KIND, Baseline, compare_with
from longform.bench.benchmark import (
    Aggregates,
    BaselineRewards,
    Benchmark,
    BenchVerdicts,
    Breakdown,
    JudgedTask,
    ResponsePair,
    benchmark_named,
)
from longform.bench.figures import Curve, Figure, Measure, pooled_mean, without_false_certainty
from longform.calls.models import Stored, read
from longform.display.wording import counted
from longform.judging.guided import MARK_TO_SCORE
from longform.judging.judge import Judge
from longform.judging.method import load_wording
from longform.messages import Record
from longform.stats.bootstrap import Interval
from longform.stats.margins import Ratings
from longform.store.locate import short_name
from longform.stories.judged import ENOUGH_SCORED, JudgedRun, JudgedStory
from longform.stories.measures import mean
from longform.stories.notes import NO_SIGNAL, call_notes, carries_no_signal, dropped_notes, no_width
from longform.stories.result import JudgeSettings
from longform.stories.spending import spending
from longform.stories.summary import judge_settings
from longform.story import Failure, Story

FEW_SCORED = "Under three quarters of the tasks are scored, and those that fail are often the worst."
OWN_WORDING = "The judge's instructions are not the benchmark's own words, so this is no leaderboard entry."


class TaskCounts(Record):
    scored: int
    total: int
    missing: dict[str, int]
    """By cause."""


class Headline(Figure, Measure):
    """A figure that leads a result, with its name and scale."""


class BenchResult(Record):
    benchmark: str
    title: str
    run: str | None = None
    test_model: str | None
    judge_model: str | None = None
    judge_settings: JudgeSettings | None = None
    judging: str | None = None
    score: float | None
    """The overall figure on the leaderboard's scale; for WildBench, the plain WB-Score."""
    ci: Interval | None
    lower_is_better: bool
    figures: dict[str, Headline]
    """`score` first. Each one's value is also a field of its own in JSON."""
    tasks: TaskCounts
    mean_score: float | None
    """The mean over tasks, if the judge gave each 1-10."""
    task_macro: Figure | None = None
    average_length: float | None
    """In characters, without empty or truncated responses."""
    breakdown: Breakdown
    curves: list[Curve] = []
    rewards: BaselineRewards | None = None
    ratings: Ratings | None = None
    rank: int | None = None
    """Among the runs reported with it that have the same tasks and judging."""
    rank_range: tuple[int, int] | None = None
    """The best and worst place that noise leaves open."""
    cost_usd: float | None = None
    maybe_billed_usd: float | None = 0.0
    """The most that may have been billed besides."""
    no_calls: bool = Field(default=False, exclude=True, repr=False)
    """Why `cost_usd` is `None`, if it is not for want of a price."""
    notes: list[str]
    cautions: list[str] = []
    """Those of `notes` by which the score may flatter the model."""

    @property
    def no_signal(self) -> bool:
        return NO_SIGNAL in self.notes

    @model_serializer(mode="wrap")
    def _with_figures(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {**dump(self), **{key: one.score for key, one in self.figures.items()}}


def score_measure(benchmark: Benchmark) -> Measure:
    low, high = benchmark.bounds
    top = high if math.isfinite(high) else None
    return Measure(label=benchmark.score_name, low=low, high=top, unit=benchmark.unit)


def headlines(benchmark: Benchmark, found: Aggregates) -> dict[str, Headline]:
    measures, figures = {"score": score_measure(benchmark), **benchmark.measures}, {}
    for key, figure in ({"score": found.overall} | found.figures).items():
        figures[key] = Headline(**dict(measures[key]), **dict(figure))
        if figure.formula:
            figures[key].made_by(figure.formula)
    return figures


def result_of_verdicts(verdicts: BenchVerdicts, margin: int | None = None) -> BenchResult:
    benchmark, items = benchmark_named(verdicts.benchmark), verdicts.items
    figures = verdicts.totals or benchmark.aggregate(items)
    scored = [item for item in items if item.score is not None]
    cautions = [figures.caution] if figures.caution else []
    if 0 < len(scored) < ENOUGH_SCORED * len(items):
        cautions.append(FEW_SCORED)
    notes = [*verdicts.notes, *filter(None, [figures.note]), *cautions]
    for baseline, compared in verdicts.compared.items():
        if sum(map(bool, compared.values())) < ENOUGH_SCORED * len(compared):
            notes.append(f"Under three quarters of the pairs with {baseline} have a verdict.")
    parts = [figure for group in figures.breakdown.values() for figure in group.values()]
    notes += no_width(figure.ci for figure in (figures.overall, *figures.figures.values(), *parts))
    result = BenchResult(
        benchmark=verdicts.benchmark,
        title=benchmark.title,
        test_model=verdicts.model,
        score=figures.overall.score,
        ci=figures.overall.ci,
        lower_is_better=benchmark.lower_is_better,
        figures=headlines(benchmark, figures),
        tasks=TaskCounts(
            scored=len(scored),
            total=len(items),
            missing=Counter(item.missing for item in items if item.score is None),
        ),
        mean_score=None if _has_own_scale(benchmark) else mean(item.score for item in scored),
        task_macro=figures.task_macro,
        average_length=mean(item.length for item in scored if item.is_whole),
        breakdown=figures.breakdown,
        curves=figures.curves,
        rewards=benchmark.rewards(verdicts, margin),
        ratings=figures.ratings,
        notes=notes,
        cautions=cautions,
    )
    return with_mean_rank(result, benchmark.rank_values(items), verdicts.rivals)


def with_mean_rank(
    result: BenchResult, own: Mapping[str, float], rivals: Sequence[Mapping[str, float]]
) -> BenchResult:
    """Add its mean rank by `Benchmark.rank_values`. Ties share the best, and a lone model has none."""
    benchmark, pool = benchmark_named(result.benchmark), len(rivals) + 1
    if not (benchmark.mean_rank and rivals):
        return result
    met = {task: [rival[task] for rival in rivals if task in rival] for task in own}
    ranks = {task: [1.0 + sum(one > own[task] for one in met[task])] for task in own if met[task]}
    found = without_false_certainty(pooled_mean(ranks, (1, pool)))
    measure = benchmark.measures[benchmark.mean_rank]
    figure = Headline(**dict(measure), **dict(found))
    figure = figure.model_copy(update={"high": pool, "total": result.tasks.total})
    note = f"{measure.label.partition(':')[0]} is a rank among {pool} models, and changes with that pool."
    return result.model_copy(
        update={"figures": result.figures | {benchmark.mean_rank: figure}, "notes": [*result.notes, note]}
    )


def _has_own_scale(benchmark: Benchmark) -> bool:
    return type(benchmark).judge is not Benchmark.judge


def bench_result(
    judged: JudgedRun, verdicts: BenchVerdicts | None = None, margin: int | None = None
) -> BenchResult:
    """The result of a stored run. Without `verdicts`, it covers all the run's tasks and baselines."""
    verdicts, benchmark = verdicts or stored_verdicts(judged), benchmark_named(judged.run.kind)
    result, spent = result_of_verdicts(verdicts, margin), spending(judged.folder)
    judging = judged.judging if benchmark.has_judge else None
    notes = [*([NO_SIGNAL] if carries_no_signal(judging) else []), *result.notes]
    # The command that leaves tasks out says so in the verdicts' notes. A stored run does not know why.
    if result.tasks.total < benchmark.usual_tasks and not verdicts.notes:
        notes.append(
            f"This is a run of {counted(result.tasks.total, 'task')}, where {benchmark.title} has at least "
            f"{benchmark.usual_tasks:,}."
        )
    notes += cut_off_notes(judged)
    notes += [*call_notes(judged, spent), *dropped_notes(spent), *filter(None, [judged.choice_note])]
    if judging:
        bundled = judging.model_copy(update={"rubric": load_wording(judged.run.kind)[1]})
        edited = bundled.rubric_hash != judging.rubric_hash
        notes.append(
            f"The judge's instructions are edited: {judging.rubric_name}." if edited else OWN_WORDING
        )
    return result.model_copy(
        update={
            "run": judged.folder.name,
            "judge_model": short_name(judging.judge) if judging else None,
            "judging": judging.name if judging else None,
            "judge_settings": judge_settings(judged) if judging else None,
            "cost_usd": spent.total,
            "no_calls": spent.total is None and not spent.cost.calls,
            "maybe_billed_usd": spent.cost.maybe_billed_usd,
            "notes": notes,
        }
    )


def cut_off_notes(judged: JudgedRun) -> list[str]:
    if not (cut_off := sum(chapter.cut_off for one in judged.stories for chapter in one.story.chapters)):
        return []
    taken = "judged" if benchmark_named(judged.run.kind).has_judge else "counted"
    return [f"Responses that were cut off at the token limit are {taken} as they stand: {cut_off:,} here."]


def overall_score(judged: JudgedRun) -> float | None:
    """The score on the benchmark's own scale, which a mean of the run's story scores is not."""
    return benchmark_named(judged.run.kind).aggregate(_items(judged, judged.stories)).overall.score


def stored_verdicts(
    judged: JudgedRun, only: Collection[str] | None = None, baselines: Sequence[Baseline] | None = None
) -> BenchVerdicts:
    """Gather a run's verdicts on the tasks in `only`, by default with every baseline of this judge."""
    judging = judged.judging
    stories = [one for one in judged.stories if only is None or one.story.premise.id in only]
    if baselines is None:
        stored = judged.folder.documents(KIND, Baseline)
        baselines = [one for one in stored if judging and one.judge.judge().asks_like(Judge.of(judging))]
    guides = judging.guides if judging else {}

    def stored_pair(baseline: Baseline, story: Story) -> ResponsePair | None:
        if not story.complete:
            return None
        found = read(compare_with(baseline, story, guides.get(story.premise.id, []), Stored(judged.folder)))
        return None if isinstance(found, Failure) else found

    compared = {
        baseline.name: {one.story.premise.id: stored_pair(baseline, one.story) for one in stories}
        for baseline in baselines
    }
    return BenchVerdicts(judged.run.kind, short_name(judged.run.writer), _items(judged, stories), compared)


def _items(judged: JudgedRun, stories: Sequence[JudgedStory]) -> list[JudgedTask]:
    benchmark = benchmark_named(judged.run.kind)
    views = [{one.story.id: one for one in view.stories} for view in judged.members]
    items = []
    for one in stories:
        story, verdict = one.story, one.verdicts.get(1)
        response = story.chapters[0].text if story.chapters else None
        length = None if response is None else len(response)
        if verdict is None:
            marks = _marks_so_far(judged, story)
            items.append(JudgedTask(story.premise, None, _cause(one), marks, response, length))
            continue
        comments = {"judgment": verdict.text} | verdict.comments
        if _has_own_scale(benchmark):
            # One judge of a panel may give a mark that another leaves out.
            given = [view[story.id].verdicts[1].marks for view in views] or [verdict.marks]
            names = dict.fromkeys(name for own in given for name in own)
            marks = {n: [fmean(mark for own in given if (mark := own.get(n)) is not None)] for n in names}
            items.append(JudgedTask(story.premise, verdict.score, "", marks, response, length, comments))
            continue
        if benchmark.judgments_hold_tasks:
            comments["judge_prompt"] = judged.method.questions(story, 1)[0].request.messages[-1].content
        marks = {name: [mark] for name in verdict.criteria if (mark := verdict.marks[name]) is not None}
        items.append(
            JudgedTask(story.premise, verdict.score / MARK_TO_SCORE, "", marks, response, length, comments)
        )
    return items


def _marks_so_far(judged: JudgedRun, story: Story) -> dict[str, list[float]]:
    """Those that every judge has given."""
    benchmark = benchmark_named(judged.run.kind)
    if not (story.complete and judged.judging and _has_own_scale(benchmark)):
        return {}
    given = []
    for view in judged.members or [judged]:
        wording = benchmark.wording.model_validate(view.method.judging.rubric)
        asker = Asker(wording, view.method, Stored(judged.folder), story)
        found = read(benchmark.marks_so_far(asker, story.premise, story.chapters[0].text))
        given.append({} if isinstance(found, Failure) else found)
    return {n: [fmean(own[n] for own in given)] for n in given[0] if all(n in own for own in given)}


def _cause(one: JudgedStory) -> str:
    if failure := one.story.failure:
        return f"writer: {failure.kind}"
    if failure := one.failures.get(1):
        return f"judge: {failure.kind}"
    return "not judged" if one.story.complete else "not answered"
