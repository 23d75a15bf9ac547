"""An explanation, from what is stored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from longform.branch.cause import causes
from longform.branch.falls import LEVEL
from longform.calls.models import Stored, read
from longform.calls.served import mixed_judge_notes
from longform.calls.spend import spend
from longform.display.wording import interval, listed, number
from longform.explain.advice import next_steps
from longform.explain.complaints import STEP, Asking, Found, Grouping
from longform.explain.drift import FEWEST_SAMPLES, Drift, shares_by_third
from longform.explain.findings import Change, Complaint, Complaints, Explanation, Weakness
from longform.explain.passages import defect_summaries, worst_and_drops
from longform.judging.judge import Judge
from longform.stats.bootstrap import has_no_width
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Attempt
from longform.stories.change_text import moves
from longform.stories.judged import JudgedRun
from longform.stories.notes import FEW_SCORED, NO_SIGNAL, window_note
from longform.stories.result import RunResult
from longform.stories.summary import summarise

WEAKEST = 3


def explanation(judged: JudgedRun, asking: Asking | None) -> Explanation:
    result, why = summarise(judged), causes(judged.folder)
    found = own_findings(judged, result, asking)
    steps = next_steps(judged, result, found.score_change, found.criteria, why)
    return found.model_copy(update={"causes": why, "next_steps": list(steps)})


def own_findings(judged: JudgedRun, result: RunResult, asking: Asking | None) -> Explanation:
    """An explanation without its causes and next steps, which draw on the runs beside this one."""
    drift = Drift(judged)
    spent = spend(own_attempts(judged.folder) if asking else ())
    trusted = not result.no_signal
    score = drift.score() if trusted else None
    criteria = drift.criteria() if trusted else []
    worst, drops = worst_and_drops(judged, result) if trusted else ([], [])
    penalties = _penalties(judged)
    marks = drift.score(lambda verdict: verdict.marks_score) if trusted and penalties else None
    begun = any(one.verdicts for one in judged.stories)
    return Explanation(
        run=result.run,
        test_model=result.test_model,
        **{name: getattr(result, name) if begun else None for name in ("judge_model", "rubric", "judging")},
        summary=_summary(result, score, drift) + _penalty_share(score, marks, penalties),
        score=result.score,
        ci=result.ci,
        chapters=[chapter.score for chapter in result.chapters],
        compared="thirds" if drift.by_thirds else "chapters",
        resampled="chapters" if drift.by_chapter else "premises",
        score_change=score,
        change_before_penalties=marks,
        criteria=criteria,
        measures=drift.measures(result),
        weakest=_weakest(result) if trusted else [],
        defects=list(defect_summaries(judged, result)),
        mean_words=result.length.mean_words,
        target_words=judged.run.target_words,
        length_unit=result.length.unit,
        defects_unchecked=result.defect_coverage.unchecked,
        worst=worst,
        drops=drops,
        causes=[],
        complaints=_complaints(judged, asking) if asking else None,
        next_steps=[],
        cost_usd=spent.total,
        maybe_billed_usd=spent.maybe,
        notes=[*_notes(judged, result, drift), *spent.notes],
        slop_lists=result.slop.lists,
    )


def _summary(result: RunResult, score: Change | None, drift: Drift) -> str:
    if result.no_signal:
        return NO_SIGNAL
    if result.score is None:
        return "No story is scored, so only what the text itself shows is given."
    level = f"It scores {result.score:.1f} of 100" + (
        f" (95% interval {interval(result.ci)})" if result.ci else ""
    )
    if score is None:
        return f"{level}. Its stories have one chapter, so there is no change to measure."
    part = "third" if drift.by_thirds else "chapter"
    ends = f"from {score.start:.1f} in the first {part} to {score.end:.1f} in the last"
    if score.ci is None:
        return f"{level}, and goes {ends}. One premise cannot show whether that is more than chance."
    low, high = score.ci
    if not score.drifts and (score.samples < FEWEST_SAMPLES or (score.large and has_no_width(score.ci))):
        few = f"{score.samples} {'pairs of chapters' if drift.by_chapter else 'premises'} are too few"
        return f"{level}, and goes {ends}. {few} to show whether that is more than chance."
    if not score.drifts:
        steady = "holds its level" if max(-low, high) < LEVEL else "shows no clear change"
        change = f"{number(score.change, '+.1f')} points ({interval(score.ci, '+.1f')})"
        return f"{level}, and {steady}: {ends}, a change of {change}."
    cliff = result.degradation.cliff_chapter
    where = f" The sharpest drop comes at chapter {cliff}." if cliff and score.change < 0 else ""
    return f"{level}, and {moves(score.change, score.ci)}, {ends}.{where}"


def _penalties(judged: JudgedRun) -> list[str]:
    """What the scored stories are penalised for, the commonest first."""
    verdicts = (verdict for one in judged.scored for verdict in one.verdicts.values())
    return [name for name, _ in Counter(name for one in verdicts for name in one.penalties).most_common()]


def _penalty_share(score: Change | None, marks: Change | None, penalties: Sequence[str]) -> str:
    if not (score and marks):
        return ""
    start, end = marks.start - score.start, marks.end - score.end
    if max(start, end) < 0.05:
        return ""
    if score.change < 0 < end - start <= -score.change:
        share = f"make {end - start:.1f} points of that drop"
    else:
        share = f"take {start:.1f} points at the start and {end:.1f} at the end"
    alone = f"the judge's marks alone go from {marks.start:.1f} to {marks.end:.1f}"
    return f" Penalties for {listed(penalties)} {share}: {alone}."


def _weakest(result: RunResult) -> list[Weakness]:
    scored = [
        Weakness(criterion=one.criterion, flaw=one.flaw, score=one.score)
        for one in result.criteria
        if one.score is not None and any(mark is not None for mark in one.chapters)
    ]
    return sorted(scored, key=lambda one: one.score)[:WEAKEST] if len(scored) > WEAKEST else []


def _notes(judged: JudgedRun, result: RunResult, drift: Drift) -> Iterator[str]:
    if 0 < (counts := result.stories).scored < counts.total:
        few = f" {FEW_SCORED}" if FEW_SCORED in result.notes else ""
        yield f"The score and the criteria rest on {counts.scored} of {counts.total} stories.{few}"
    if drift.by_chapter:
        yield "With one premise, the intervals resample chapters. They speak for this story and no other."
    yield from mixed_judge_notes(judged.served)
    yield from filter(None, [window_note(judged)])


def own_attempts(folder: RunFolder) -> Iterator[Attempt]:
    return (attempt for attempt in folder.billable() if attempt.key.step.startswith(STEP))


def _complaints(judged: JudgedRun, asking: Asking) -> Complaints:
    grouping, models = Grouping(judged, asking, Judge.of(asking)), Stored(judged.folder)
    outcomes = [(group, read(grouping.find(models, group))) for group in grouping.groups]
    answered = [(group, found) for group, found in outcomes if isinstance(found, Found)]
    was_read = {(one.story, one.chapter.number) for group, _ in answered for one in group}
    names = read(grouping.name(models)) if answered else {}
    recurring = []
    for name, meaning in names.items() if isinstance(names, dict) else ():
        mentions = [mention for _, found in answered for named, mention in found.mentions if named == name]
        made = {(mention.story, mention.chapter) for mention in mentions}
        places = ([(one.story.id, c.number) for c in one.story.chapters] for one in judged.scored)
        early, late = shares_by_third([p in made if p in was_read else None for p in own] for own in places)
        if len(made) > 1:
            complaint = partial(Complaint, name=name, meaning=meaning, early=early, late=late)
            recurring.append(
                complaint(chapters=len(made), stories=len({s for s, _ in made}), mentions=mentions)
            )
    return Complaints(
        model=short_name(asking.judge),
        analyses=len(was_read),
        named_from=len(grouping.sample),
        missing=len(grouping.analyses) - len(was_read),
        unverified=sum(found.unverified for _, found in answered),
        recurring=sorted(recurring, key=lambda one: -one.chapters),
    )
