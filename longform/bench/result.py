"""Everything that is reported of one model on one benchmark."""

from collections import Counter
from collections.abc import Collection, Sequence

from longform.bench.baselines import BASELINE_RECORDS, Baseline, stored_duel
from longform.bench.figures import FIGURES, is_whole
from longform.bench.rewards import rewards
from longform.bench.verdicts import BenchResult, BenchVerdicts, JudgedTask, TaskCounts
from longform.judging.guided import MARK_TO_SCORE
from longform.judging.instructions import BENCHMARKS, load_wording
from longform.judging.registry import method_for
from longform.pairwise.matches import ENOUGH_SCORED
from longform.store.locate import short_name
from longform.stories.judged import JudgedRun, JudgedStory
from longform.stories.measures import mean
from longform.stories.notes import NO_SIGNAL, carries_no_signal, no_width
from longform.stories.spending import spending

OWN_WORDING = "The judge's instructions are not the benchmark's own words, so this is no leaderboard entry."


def is_benchmark(judged: JudgedRun) -> bool:
    return judged.run.kind in BENCHMARKS


def sheet_result(sheet: BenchVerdicts, margin: int | None = None) -> BenchResult:
    figures, items = FIGURES[sheet.benchmark](sheet.items), sheet.items
    scored = [item for item in items if item.score is not None]
    notes = [*sheet.notes, *filter(None, [figures.note])]
    if 0 < len(scored) < ENOUGH_SCORED * len(items):
        notes.append("Under three quarters of the tasks are scored, and those that fail are often the worst.")
    for baseline, duels in sheet.duels.items():
        if sum(map(bool, duels.values())) < ENOUGH_SCORED * len(duels):
            notes.append(f"Under three quarters of the pairs with {baseline} have a verdict.")
    parts = [figure for group in figures.breakdown.values() for figure in group.values()]
    notes += no_width(figure.ci for figure in (figures.overall, *parts))
    return BenchResult(
        benchmark=sheet.benchmark,
        test_model=sheet.model,
        score=figures.overall.score,
        ci=figures.overall.ci,
        tasks=TaskCounts(
            scored=len(scored),
            total=len(items),
            missing=Counter(item.missing for item in items if item.score is None),
        ),
        mean_score=mean(item.score for item in scored),
        task_macro=figures.task_macro,
        average_length=mean(item.length for item in scored if is_whole(item)),
        breakdown=figures.breakdown,
        rewards=rewards(sheet, margin),
        notes=notes,
    )


def bench_result(
    judged: JudgedRun, sheet: BenchVerdicts | None = None, margin: int | None = None
) -> BenchResult:
    """Of a stored run. Without a `sheet`, that is all its tasks and baselines."""
    result = sheet_result(sheet or run_sheet(judged), margin)
    judging, spent = judged.judging, spending(judged.folder)
    notes = [*([NO_SIGNAL] if carries_no_signal(judging) else []), *result.notes]
    if cut_off := sum(chapter.cut_off for one in judged.stories for chapter in one.story.chapters):
        notes.append(f"{cut_off} responses were cut off at the token limit, and are judged as they stand.")
    for (role, model), settings in spent.dropped.items():
        if settings:
            notes.append(
                f"Not sent, because the {role} {model} does not take it: {', '.join(sorted(settings))}."
            )
    if judging:
        bundled = judging.model_copy(update={"rubric": load_wording(judged.run.kind).model_dump()})
        edited = bundled.rubric_hash != judging.rubric_hash
        notes.append(
            f"The judge's instructions are edited: {judging.rubric_name}." if edited else OWN_WORDING
        )
    return result.model_copy(
        update={
            "run": judged.folder.name,
            "judge_model": short_name(judging.judge) if judging else None,
            "judging": judging.name if judging else None,
            "cost_usd": spent.total,
            "notes": notes,
        }
    )


def overall_score(judged: JudgedRun) -> float | None:
    """On the leaderboard's scale, which a mean of the run's story scores is not."""
    return FIGURES[judged.run.kind](_items(judged, judged.stories)).overall.score


def run_sheet(
    judged: JudgedRun, only: Collection[str] | None = None, baselines: Sequence[Baseline] | None = None
) -> BenchVerdicts:
    """`only` are task ids. The baselines default to those that this judge has compared the run with."""
    judging = judged.judging
    stories = [one for one in judged.stories if only is None or one.story.premise.id in only]
    if baselines is None:
        stored = judged.folder.documents(BASELINE_RECORDS, Baseline)
        baselines = [one for one in stored if judging and one.judge.asks_like(judging)]
    guides = judging.guides if judging else {}
    duels = {
        baseline.name: {
            story.premise.id: stored_duel(judged.folder, baseline, story, guides.get(story.premise.id, []))
            for story in (one.story for one in stories)
        }
        for baseline in baselines
    }
    return BenchVerdicts(judged.run.kind, short_name(judged.run.writer), _items(judged, stories), duels)


def _items(judged: JudgedRun, stories: Sequence[JudgedStory]) -> list[JudgedTask]:
    judging = (judged.members or [judged])[0].judging
    # AlignBench's results hold what the judge was asked.
    method = method_for(judging, judged.run) if judging and judging.method == "reference" else None
    items = []
    for one in stories:
        story, verdict = one.story, one.verdicts.get(1)
        response = story.chapters[0].text if story.chapters else None
        length = None if response is None else len(response)
        if verdict is None:
            items.append(JudgedTask(story.premise, missing=_cause(one), response=response, length=length))
            continue
        comments = {"judgment": verdict.text} | verdict.comments
        if method:
            comments["judge_prompt"] = method.questions(story, 1)[0].request.messages[-1].content
        marks = {name: [mark] for name in verdict.criteria if (mark := verdict.marks[name]) is not None}
        items.append(
            JudgedTask(story.premise, verdict.score / MARK_TO_SCORE, "", marks, response, length, comments)
        )
    return items


def _cause(one: JudgedStory) -> str:
    if failure := one.story.failure:
        return f"writer: {failure.kind}"
    if failure := one.failures.get(1):
        return f"judge: {failure.kind}"
    return "not judged" if one.story.complete else "not answered"
