"""Candidates beside their originals, as the command prints them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from longform.branch.candidates import Branch, Branches, Version, stored_branches
from longform.branch.cause import Cause, causes_in
from longform.branch.choices import choose_stories
from longform.branch.options import BranchOptions
from longform.branch.record import Branching
from longform.branch.source import Source
from longform.calls.config import ModelConfig
from longform.calls.models import NOT_ASKED
from longform.calls.served import conflicts, mixed_judge_notes
from longform.calls.spend import spend
from longform.defects.find import find_defects
from longform.defects.kinds import Kind
from longform.display.wording import counted
from longform.errors import InputError
from longform.judging.judgings import comparison_key
from longform.judging.method import Verdict
from longform.messages import Record
from longform.stats.bootstrap import SCORE_BOUNDS, Interval, has_no_width, mean_interval
from longform.stats.degradation import CHANGE_BOUNDS
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.stories.notes import NO_SIGNAL, carries_no_signal
from longform.story import Failure
from longform.words import count_words

FEWEST_SAMPLES = 4
"""The spread of fewer candidates is too unsure to give one story an interval."""


class Mean(Record):
    value: float
    ci: Interval | None


class ScoredText(Record):
    """An original or a candidate. What was not written, or not judged, has a `failure` and no score."""

    sample: int | None
    """`None` for the original."""
    score: float | None = None
    words: int | None = None
    defects: list[Kind] | None = None
    failure: str | None = None
    text: str | None = None
    verdict: str | None = None


class BranchedChapter(Record):
    story: str
    title: str
    chapter: int
    same_messages: bool
    """Whether every candidate was asked exactly what a stored call shows that the original was."""
    original: ScoredText
    candidates: list[ScoredText]
    mean: Mean | None
    """Its interval is over the candidates, and so holds for this story alone."""


class ChapterSummary(Record):
    """Over the stories that have a scored original and a scored candidate. Intervals are over premises."""

    chapter: int
    stories: int
    premises: int
    original: Mean | None
    candidates: Mean | None
    difference: Mean | None
    """The candidates less the original."""


class CandidateCounts(Record):
    total: int
    written: int
    scored: int


class BranchResult(Record):
    run: str
    test_model: str
    run_id: str | None
    sampler: dict[str, Any]
    judge_model: str
    rubric: str
    rebuilt: bool
    """Whether any history was rebuilt, because what its original was asked is not stored."""
    candidates: CandidateCounts
    chapters: list[ChapterSummary]
    branches: list[BranchedChapter]
    causes: list[Cause]
    cost_usd: float | None
    """Of all the run's branches, which is what a budget counts."""
    maybe_billed_usd: float | None
    notes: list[str]


def stored_results(folder: RunFolder, options: BranchOptions) -> list[BranchResult]:
    """Each stored branching, cut down to the writer, stories and chapters that the options name."""
    source, results = Source(folder), []
    stories = {story.id for story in choose_stories(source, options)}
    most = options.samples if "samples" in options.model_fields_set else None
    for branches in stored_branches(source):
        one, model = branches.branching, branches.branching.writer
        samples = {
            story: {k: min(n, most or n) for k, n in own.items() if k in (options.chapter or own)}
            for story, own in one.samples.items()
            if story in stories
        }
        named = options.test_model in (None, model.name, short_name(model), f"{model.provider}:{model.name}")
        if named and options.run_id in (None, one.run_id) and any(samples.values()):
            results.append(branch_result(source, one.model_copy(update={"samples": samples})))
    if not results:
        raise InputError(f"{folder.name} has no such candidates. Without --show, this command writes them.")
    return results


def branch_result(source: Source, branching: Branching, configs: Sequence[ModelConfig] = ()) -> BranchResult:
    branches = Branches(source, branching)
    every, spent = branches.all, spend(source.store.billable(), configs)
    written = sum(len(branch.candidates) for branch in every)
    return BranchResult(
        run=source.name,
        test_model=short_name(branching.writer),
        run_id=branching.run_id,
        sampler=branching.sampler.model_dump(exclude_defaults=True),
        judge_model=branching.judge_name,
        rubric=branching.judgings[0].rubric_name,
        rebuilt=any(branch.original.attempt is None for branch in every),
        candidates=CandidateCounts(
            total=written + sum(len(branch.unwritten) for branch in every),
            written=written,
            scored=sum(len(branch.scores) for branch in every),
        ),
        chapters=[_summary(every, chapter) for chapter in sorted({one.fork.chapter for one in every})],
        branches=list(map(_branched, every)),
        causes=causes_in(source, branching),
        cost_usd=spent.total,
        maybe_billed_usd=spent.maybe,
        notes=[*_notes(branches), *spent.notes],
    )


def _mean(values: Sequence[float], groups: Sequence[str], bounds: Interval = SCORE_BOUNDS) -> Mean | None:
    """Scores that tie give no interval, since one of no width would claim certainty."""
    if not values:
        return None
    ci = mean_interval(values, groups, bounds)
    return Mean(value=fmean(values), ci=None if has_no_width(ci) else ci)


def _summary(every: Sequence[Branch], chapter: int) -> ChapterSummary:
    rows = [
        (one.fork.story.premise_key, one.original.score, fmean(one.scores))
        for one in every
        if one.fork.chapter == chapter and one.scores and one.original.score is not None
    ]
    premises = [premise for premise, _, _ in rows]
    return ChapterSummary(
        chapter=chapter,
        stories=len(rows),
        premises=len(set(premises)),
        original=_mean([old for _, old, _ in rows], premises),
        candidates=_mean([new for _, _, new in rows], premises),
        difference=_mean([new - old for _, old, new in rows], premises, CHANGE_BOUNDS),
    )


def _branched(branch: Branch) -> BranchedChapter:
    fork, enough = branch.fork, len(branch.scores) >= FEWEST_SAMPLES
    candidates = [_scored(branch, one) for one in branch.candidates]
    candidates += [ScoredText(sample=n, failure=_why(why, "written")) for n, why in branch.unwritten.items()]
    return BranchedChapter(
        story=fork.story.id,
        title=fork.story.premise.title,
        chapter=fork.chapter,
        same_messages=bool(fork.original) and not _shortened(branch),
        original=_scored(branch, branch.original),
        candidates=sorted(candidates, key=lambda one: one.sample or 0),
        mean=_mean(branch.scores, [str(n) if enough else "" for n, _ in enumerate(branch.scores)]),
    )


def _scored(branch: Branch, one: Version) -> ScoredText:
    fork = branch.fork
    so_far = replace(one.story, chapters=one.story.chapters[: fork.chapter])
    return ScoredText(
        sample=one.sample or None,
        score=one.score,
        words=count_words(one.text),
        defects=[defect.kind for defect in find_defects(so_far, fork.target_words)[-1].found],
        failure=_why(one.verdict, "judged") if isinstance(one.verdict, Failure) else None,
        text=one.text,
        verdict=one.verdict.text if isinstance(one.verdict, Verdict) else None,
    )


def _why(failure: Failure, step: str) -> str:
    return f"not {step} yet" if failure == NOT_ASKED else f"not {step} ({failure.kind})"


def _shortened(branch: Branch) -> int:
    """How many candidates were shown less of the story than the original was."""
    usual = branch.fork.original.omitted_turns if branch.fork.original else 0
    return sum(one.attempt.omitted_turns > usual for one in branch.candidates if one.attempt)


def _notes(branches: Branches) -> Iterator[str]:
    every, judges = branches.all, branches.judges
    if any(map(carries_no_signal, judges.judgings)):
        yield NO_SIGNAL
    if any(branch.original.attempt is None for branch in every):
        yield (
            "These stories were written elsewhere, so the writer's messages were rebuilt from the stored "
            "text. The originals were not asked for in the same words."
        )
    if shortened := sum(map(_shortened, every)):
        yield f"To fit --context-tokens, earlier turns were left out for {counted(shortened, 'candidate')}."
    runs_keys = set(map(comparison_key, branches.source.folder.judgings()))
    if not runs_keys.issuperset(map(comparison_key, judges.judgings)):
        yield "The originals were judged here too, so their scores are not those of the run's own report."
    if abridged := sum(judges.abridged(one.story, b.fork.chapter) for b in every for one in b.candidates):
        yield (
            f"To fit its window, the judge read {counted(abridged, 'candidate')} in parts, or after "
            "summaries of the earliest chapters."
        )
    if twins := sum(len(b.candidates) - len({one.text for one in b.candidates}) for b in every):
        yield (
            f"Candidates that repeat another word for word, and share its verdict: {twins:,}. "
            "The server may not be sampling."
        )
    failures = Counter(gap.kind for branch in every for gap in branch.gaps if gap != NOT_ASKED)
    if failures:
        kinds = ", ".join(f"{count} {kind}" for kind, count in failures.most_common())
        yield f"Candidates that failed ({kinds}) are in no mean, and may well have been the worst."
    yield from mixed_judge_notes(frozenset(judges.reader.served))
    for how in conflicts(frozenset(branches.writer.served)):
        yield f"These candidates are not one model's: the server served {how}."
    yield from judges.methods[0].notes(judges.judgings[0])
