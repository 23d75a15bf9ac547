"""What a plot shows of a run, which needs none of the slow text measures."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from longform.stats.bootstrap import Interval, column_intervals
from longform.store.locate import short_name
from longform.stories.judged import JudgedRun
from longform.stories.result import Figures, RunResult
from longform.stories.scores import scores_of

Series = Sequence[float | None]


@dataclass(frozen=True)
class RunCurve:
    name: str
    judged_by: str | None
    terms: Hashable
    """Equal for runs whose levels can be compared."""
    premises: frozenset[str]
    total: int
    no_signal: bool
    figures: Figures
    intervals: Sequence[Interval | None]
    stories: Sequence[Series]
    judges: Sequence[tuple[str, Series]]
    """A panel's members."""
    guides: Mapping[str, str] = field(default_factory=dict)
    """By premise, a digest of the criteria, checklist or reference that it was judged against."""
    passed_over: str | None = None
    trimmed: bool = False
    """Some turns were written without earlier ones, to fit a window."""


def curve_of_run(judged: JudgedRun) -> RunCurve:
    scores, judging = scores_of(judged), judged.judging
    joint = {story.story.id for story in judged.scored}
    judges = []
    for member in judged.members:
        assert member.judging
        shared = [story for story in member.stories if story.story.id in joint]
        view = JudgedRun(member.folder, member.run, member.judging, shared)
        judges.append((short_name(member.judging.judge), scores_of(view).figures().chapters))
    return RunCurve(
        name=scores.run,
        judged_by=f"{short_name(judging.judge)} with {judging.rubric_name}" if judging else None,
        terms=scores.basis,
        premises=frozenset(map("".join, scores.terms)),
        total=scores.total,
        no_signal=scores.no_signal,
        figures=scores.figures(),
        intervals=column_intervals(scores.chapters, scores.premises),
        stories=[[None if math.isnan(v) else v for v in row] for row in scores.chapters.tolist()],
        judges=judges,
        guides=dict(scores.terms),
        passed_over=judged.passed_over,
        trimmed=scores.trimmed_turns > 0,
    )


def curve_of_result(result: RunResult) -> RunCurve:
    scored = [story for story in result.story_results if story.score is not None]
    premises = frozenset(story.premise_key for story in scored)
    return RunCurve(
        name=result.run,
        judged_by=f"{result.judge_model} with {result.rubric}" if result.judging else None,
        terms=(result.judge_model, result.rubric_hash, result.pipeline),
        premises=premises,
        total=result.stories.total,
        no_signal=result.no_signal,
        figures=Figures(
            score=result.score,
            ci=result.ci,
            premises=len(premises),
            stories=len(scored),
            chapters=[chapter.score for chapter in result.chapters],
            degradation=result.degradation,
        ),
        intervals=[chapter.ci for chapter in result.chapters],
        stories=[[chapter.score for chapter in story.chapters] for story in scored],
        judges=[(judge.judge_model, judge.chapters) for judge in result.panel],
    )
