"""Everything that is reported of one judged run."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from longform.calls.served import served_names
from longform.defects.find import OFF_TARGET
from longform.languages import unit_in
from longform.stats.agreement import Agreement, agreement
from longform.stats.bootstrap import Floats, column_intervals, mean_interval
from longform.stats.degradation import criteria_changes
from longform.stats.stretches import by_stretch, stretches
from longform.store.locate import short_name
from longform.stories.defect_counts import defect_counts, defect_coverage
from longform.stories.eqbench_degradation import with_eqbench
from longform.stories.judged import JudgedRun, JudgedStory, require_stories
from longform.stories.looks import early_stop_note, latest_against
from longform.stories.measures import Measured, RunText, mean, pooled
from longform.stories.notes import no_width, notes
from longform.stories.reference_score import reference_score
from longform.stories.result import (
    ChapterResult,
    CriterionResult,
    FailureCount,
    JudgeResult,
    JudgeSettings,
    Length,
    RunResult,
    StoryCounts,
    StoryResult,
    StretchResult,
    TextMeasures,
)
from longform.stories.rivals import writing_of
from longform.stories.scores import Scores, chapter_matrix, column_means, scores_of
from longform.stories.spending import spending
from longform.stories.text_notes import unseen_copies, withheld
from slop.overuse import not_profiled


def summarise(judged: JudgedRun, scores: Scores | None = None) -> RunResult:
    """`scores` are the run's own, for a caller that has them already."""
    require_stories(judged.folder.name, judged.run)
    run, judging = judged.run, judged.judging
    scores = scores or scores_of(judged)
    figures, matrix, groups = scores.figures(), scores.chapters, scores.premises
    intervals, by_criterion = column_intervals(matrix, groups), criterion_matrices(judged)
    text, spent = RunText(judged.stories, run.target_words), spending(judged.folder)
    style = TextMeasures(**pooled(text.finished))
    theirs = reference_score(judged)
    difference = theirs.difference if theirs else None
    repetition, defects = text.repetition(), defect_counts(text.defects())
    by_number = defaultdict(list)
    for measured in text.finished:
        by_number[measured.shown.chapter].append(measured)
    chapters = [
        ChapterResult(
            chapter=number,
            score=score,
            ci=intervals[number - 1],
            stories=int(np.isfinite(matrix[:, number - 1]).sum()),
            **pooled(by_number[number]),
        )
        for number, score in enumerate(figures.chapters, 1)
    ]
    against = latest_against(judged)
    return RunResult(
        run=judged.folder.name,
        created=run.created,
        step=run.step,
        tags=run.tags,
        language=scores.language,
        test_model=short_name(run.writer),
        served_models=spent.served_models,
        judge_model=short_name(judging.judge) if judging else None,
        judge_settings=judge_settings(judged),
        method=judging.method if judging else None,
        rubric=judging.rubric_name if judging else None,
        judging=judging.name if judging else None,
        rubric_hash=judging.rubric_hash if judging else None,
        pipeline=(run.pipeline or {}).get("name"),
        score=figures.score,
        ci=figures.ci,
        score_without_metaphor=figures.score_without_metaphor,
        ci_without_metaphor=figures.ci_without_metaphor,
        reference_score=theirs.score if theirs else None,
        reference_note=difference,
        writing=writing_of(judged.folder, run, [one.story for one in judged.stories], spent.cost),
        stories=story_counts(judged),
        chapters=chapters,
        stretches=_stretches(matrix, groups, text.finished),
        degradation=with_eqbench(figures.degradation, judged),
        criteria=_criteria(judged, by_criterion),
        criteria_changes=[] if scores.no_signal else criteria_changes(by_criterion, groups),
        slop=text.slop(),
        slop_profile=text.profile(),
        not_profiled=not_profiled(scores.language),
        repetition=repetition,
        style=style,
        length=_length(judged, style.words, scores.language),
        defects=defects,
        defect_coverage=defect_coverage(text.defects()),
        cost_usd=spent.total,
        cost=spent.cost,
        failures=_failures(judged),
        panel=[_member(member) for member in judged.joint_members],
        panel_agreement=panel_agreement(judged),
        no_signal=scores.no_signal,
        against=against,
        notes=[
            *early_stop_note(against),
            *([difference] if difference else []),
            *notes(judged, spent, text),
            *unseen_copies(judged, defects["copied"]),
            *withheld(repetition, slop_too=bool(text.slop().withheld)),
            *no_width([figures.ci, *intervals, figures.degradation.first_to_last_ci]),
        ],
        story_results=[_story(one, text.by_story[one.story.id]) for one in judged.stories],
    )


def _stretches(chapters: Floats, groups: Sequence[str], measured: Sequence[Measured]) -> list[StretchResult]:
    spans = stretches(chapters.shape[1])
    matrix = by_stretch(chapters, spans)
    return [
        StretchResult(
            chapter=span[0],
            last=span[-1],
            score=score,
            ci=mean_interval(column, groups),
            stories=int(np.isfinite(column).sum()),
            **pooled([one for one in measured if one.shown.chapter in span]),
        )
        for span, column, score in zip(spans, matrix.T, column_means(matrix), strict=True)
    ]


def judge_settings(judged: JudgedRun) -> JudgeSettings | None:
    if not judged.judges:
        return None
    efforts = dict.fromkeys(filter(None, (judge.sampler.reasoning_effort for judge in judged.judges)))
    return JudgeSettings(
        reasoning_effort=" and ".join(efforts) or None,
        max_tokens=sorted(judged.token_limits),
        served_models=served_names(judged.served),
    )


def story_results(stories: Sequence[JudgedStory], target: int | None = None) -> list[StoryResult]:
    """`target` is the run's `target_words`, without which no chapter is off length."""
    text = RunText(stories, target)
    return [_story(story, text.by_story[story.story.id]) for story in stories]


def story_counts(judged: JudgedRun) -> StoryCounts:
    scored, total = len(judged.scored), len(judged.stories)
    writer = sum(bool(one.story.failure) for one in judged.stories)
    judge = sum(bool(one.failures) and not one.story.failure for one in judged.stories)
    unfinished = total - scored - writer - judge
    return StoryCounts(
        scored=scored, total=total, writer_failed=writer, judge_failed=judge, unfinished=unfinished
    )


def criterion_matrices(judged: JudgedRun) -> dict[str, Floats]:
    return {name: chapter_matrix(judged, name) for name in judged.criteria}


def _criteria(judged: JudgedRun, matrices: dict[str, Floats]) -> list[CriterionResult]:
    scored, flaws = judged.scored, judged.flaws
    return [
        CriterionResult(
            criterion=name,
            score=mean(mean(v.criteria.get(name) for v in story.verdicts.values()) for story in scored),
            chapters=column_means(matrix),
            whole_story=mean(s.verdicts[None].criteria.get(name) for s in scored if None in s.verdicts),
            flaw=name in flaws,
        )
        for name, matrix in matrices.items()
    ]


def _length(judged: JudgedRun, words: float | None, language: str) -> Length:
    target = judged.run.target_words
    return Length(
        mean_words=words,
        target_words=target,
        unit=unit_in(language),
        off_target=bool(target and words is not None and abs(words / target - 1) > OFF_TARGET),
        cut_off_chapters=sum(chapter.cut_off for one in judged.stories for chapter in one.story.chapters),
    )


def _failures(judged: JudgedRun) -> list[FailureCount]:
    found = [("writer", one.story.failure) for one in judged.stories if one.story.failure]
    found += [("judge", failure) for one in judged.stories for failure in one.failures.values()]
    examples = {(role, failure.kind): failure.message for role, failure in reversed(found)}
    counts = Counter((role, failure.kind) for role, failure in found)
    return [
        FailureCount(role=role, kind=kind, count=count, example=examples[role, kind])
        for (role, kind), count in counts.items()
    ]


def _member(member: JudgedRun) -> JudgeResult:
    assert member.judging
    scores = scores_of(member)
    return JudgeResult(
        judge_model=short_name(member.judging.judge),
        judging=member.judging.name,
        score=mean(scores.scores),
        ci=mean_interval(scores.scores, scores.premises),
        chapters=column_means(scores.chapters),
    )


def _story(judged: JudgedStory, measured: Sequence[Measured]) -> StoryResult:
    story = judged.story
    scores = {part: verdict.score for part, verdict in judged.verdicts.items()}
    failure = story.failure or next(iter(judged.failures.values()), None)
    role = "writer" if story.failure else "judge"
    return StoryResult(
        story=story.id,
        premise=story.premise.id,
        premise_key=judged.story.premise_key,
        title=story.premise.title,
        iteration=story.iteration,
        score=judged.score,
        whole_story_score=scores.get(None),
        failure=f"{role}: {failure.kind}" if failure else None,
        chapters=[m.shown.model_copy(update={"score": scores.get(m.shown.chapter)}) for m in measured],
        **pooled(measured),
    )


def panel_agreement(panel: JudgedRun) -> list[Agreement]:
    """How far each pair of a panel's judges agree, over the chapters of the stories that all scored."""
    groups = (
        [one.story.premise_key for one in panel.scored for _ in one.story.chapters] if panel.members else []
    )
    views = []
    for member in panel.joint_members if groups else ():
        verdicts = ((one.verdicts[c.number], c.number) for one in member.scored for c in one.story.chapters)
        views.append(
            (short_name(member.method.judge.model), [member.method.unpenalised(*one) for one in verdicts])
        )
    return [
        agreement((first, second), "chapters", list(zip(a, b, strict=True)), groups)
        for (first, a), (second, b) in itertools.combinations(views, 2)
    ]
