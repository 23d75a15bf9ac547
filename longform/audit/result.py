"""An audit's result, from stored verdicts alone."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from longform.audit import measures, probes
from longform.audit.across import ACROSS
from longform.audit.damage import DAMAGE
from longform.audit.findings import (
    AcrossChapters,
    AgreementResult,
    AuditResult,
    Findings,
    Separation,
    VerdictCounts,
    conclude,
)
from longform.audit.measures import FEWEST_GROUPS, LENGTH, POSITION, UNREADABLE, VersionScores
from longform.audit.probes import EARLY, FIRST, LAST, LATE, ORIGINAL, AuditPlan, is_unreadable, rated_parts
from longform.audit.ratings import Ratings
from longform.audit.sampling import Place
from longform.calls.served import mixed_judge_notes, served_in
from longform.calls.spend import spend
from longform.display.wording import counted
from longform.providers.families import kinship_warnings
from longform.stats.agreement import agreement
from longform.store.locate import short_name


def audit_result(plan: AuditPlan) -> AuditResult:
    stored, judging = _StoredVerdicts(plan), plan.runs[0].plan.judging
    rows = [stored.within_chapter(pick.place) for pick in plan.picks]
    scores = [score for row in rows for score in row.scores.values()]
    repeatability = measures.repeatability(rows)
    p = measures.ERRATIC_BIAS_P if repeatability.status == "fail" else measures.BIAS_P
    findings = Findings(
        verdicts=stored.counts(),
        score_range=(min(scores), max(scores)) if scores else None,
        sensitivity=measures.sensitivity(rows),
        damage=[measures.sensitivity(rows, kind) for kind in DAMAGE],
        position_bias=measures.bias(rows, EARLY, LATE, POSITION, p, either_way=True),
        end_bias=measures.bias(rows, FIRST, LAST, POSITION, p, either_way=True),
        length_bias=measures.bias(rows, ORIGINAL, "padded", LENGTH, p, either_way=False),
        repeatability=repeatability,
        separation=stored.separation() if len(plan.runs) > 1 else None,
        agreement=[one for ratings in plan.ratings for one in stored.agreement(ratings)],
        across_chapters=stored.across_chapters() if plan.across_chapters else None,
    )
    spent = spend(plan.own_attempts(), [plan.runs[0].config])
    mixed = mixed_judge_notes(served_in(attempt for _, attempt in plan.attempts()))
    return AuditResult(
        **dict(findings),
        **dict(conclude(findings)),
        judge_model=short_name(judging.judge),
        rubric=judging.rubric_name,
        rubric_hash=judging.rubric_hash,
        runs=[audited.folder.name for audited in plan.runs],
        sample=len(rows),
        premises=len({pick.place.premise for pick in plan.picks}),
        cost_usd=spent.total,
        maybe_billed_usd=spent.maybe,
        notes=[*mixed, *stored.notes(), *spent.notes],
    )


class _StoredVerdicts:
    def __init__(self, plan: AuditPlan) -> None:
        self._plan = plan
        outcomes = [(probe, probe.stored()) for probe in plan.probes]
        self._outcomes = [(probe, found) for probe, found in outcomes if not probes.is_left_out(found)]
        premises = {key for audited in plan.runs for key in audited.premises.values()}
        self._by_premise = len(premises) >= FEWEST_GROUPS
        self.scores: dict[Place, dict[str, float]] = defaultdict(dict)
        for probe, outcome in self._outcomes:
            if isinstance(outcome, float):
                self.scores[probe.place][probe.version] = outcome

    def group(self, place: Place) -> str:
        """What is resampled. One book has one premise, so there it has to be the chapter."""
        if self._by_premise:
            return place.premise
        return f"{place.premise} {place.run.stories[place.story].iteration} {place.chapter}"

    def within_chapter(self, place: Place) -> VersionScores:
        scores = {version: score for version, score in self.scores[place].items() if version not in ACROSS}
        return VersionScores(self.group(place), scores)

    def across_chapters(self) -> AcrossChapters | None:
        rows = []
        for place in (pick.place for pick in self._plan.picks):
            if ORIGINAL in (scores := self.scores[place]):
                unseen = (probe.version for probe in probes.damaged_across(place) if probes.is_unseen(probe))
                rows.append(
                    VersionScores(self.group(place), scores | dict.fromkeys(unseen, scores[ORIGINAL]))
                )
        overall = measures.sensitivity(rows, among=ACROSS)
        if not overall.pairs:
            return None
        return AcrossChapters(
            story_so_far=self._plan.runs[0].reads_so_far,
            sensitivity=overall,
            damage=[measures.sensitivity(rows, kind) for kind in ACROSS],
        )

    def counts(self) -> VerdictCounts:
        replied = [
            (p, found) for p, found in self._outcomes if isinstance(found, float) or is_unreadable(found)
        ]
        unreadable = [is_unreadable(found) for _, found in replied]
        groups = [self.group(probe.place) for probe, _ in replied]
        share = measures.share_figure(unreadable, groups)
        missing = len(self._plan.unanswered())
        given_up = bool(replied) and all(unreadable) and not missing
        replies = Counter(
            (id(p), attempt.key)
            for p, attempt in self._plan.attempts()
            if attempt.reply and not attempt.failure
        )
        retried = {probe for (probe, _), count in replies.items() if count > 1}
        return VerdictCounts(
            scored=len(replied) - sum(unreadable),
            total=len(self._outcomes),
            unreadable=sum(unreadable),
            missing=missing,
            retried=sum(isinstance(found, float) and id(p) in retried for p, found in replied),
            unreadable_share=share,
            status="fail" if given_up else UNREADABLE.grade(share, len(set(groups))),
        )

    def separation(self) -> Separation:
        runs, slots = self._plan.runs, []
        for peers in dict.fromkeys(pick.peers for pick in self._plan.picks):
            found = {p.run: self.scores[p][ORIGINAL] for p in peers if ORIGINAL in self.scores[p]}
            slots.append((peers[0].premise, [found.get(audited, math.nan) for audited in runs]))
        return measures.separation([audited.folder.name for audited in runs], slots)

    def agreement(self, ratings: Ratings) -> Iterator[AgreementResult]:
        """Agreement with ratings, over every rated place that this judge has scored, sampled or not."""
        judge = short_name(self._plan.runs[0].config.model)
        levels: dict[str, list[Place]] = defaultdict(list)
        for place in ratings.scores:
            levels["stories" if place.chapter is None else "chapters"].append(place)
        for level, places in sorted(levels.items()) or [("chapters", [])]:
            ours = {place: score for place in places if (score := _score(place)) is not None}
            pairs = [(score, ratings.scores[place]) for place, score in ours.items()]
            groups = [self.group(place) for place in ours]
            found = agreement((judge, ratings.name), level, pairs, groups, same_scale=ratings.same_scale)
            yield measures.graded_agreement(found, len(set(groups)))

    def notes(self) -> Iterator[str]:
        plan = self._plan
        if not self._by_premise:
            yield (
                f"With under {FEWEST_GROUPS} premises, the intervals resample chapters. They speak for these "
                "stories, and for no others."
            )
        if len(plan.picks) < plan.options.sample:
            yield f"The runs have only {len(plan.picks)} chapters to sample."
        if not (plan.across_chapters or plan.options.across_chapters):
            yield "As in its earlier audits, no damage spans chapters. --across-chapters yes adds it."
        if not plan.runs[0].reads_so_far and any(probe.version in ACROSS for probe in plan.probes):
            yield (
                "This rubric shows the judge no earlier chapter, so damage across chapters is left out of "
                "the conclusion. --rubric reader shows it the story so far."
            )
        if left_out := len(plan.probes) - len(self._outcomes):
            yield f"The judge did not retell {counted(left_out, 'scene')} in new words, which are left out."
        for ratings in plan.ratings:
            yield from ratings.notes
        yield from kinship(plan)


def kinship(plan: AuditPlan) -> list[str]:
    found = (kinship_warnings(audited.plan.run.writer, [audited.config.model]) for audited in plan.runs)
    return list(dict.fromkeys(warning for warnings in found for warning in warnings))


def _score(place: Place) -> float | None:
    """A chapter's score; or a story's, weighed as in a report, if it has every verdict."""
    found = {part.chapter: probes.original(part).stored() for part in rated_parts(place)}
    scores = {part: score for part, score in found.items() if isinstance(score, float)}
    return place.run.method.story_score(scores) if len(scores) == len(found) else None
