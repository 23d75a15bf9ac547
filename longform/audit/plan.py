"""What an audit asks, and what is left of it. Nothing here writes or calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from longform.audit import probes
from longform.audit.options import AuditOptions
from longform.audit.probes import ORIGINAL, Probe, is_unreadable
from longform.audit.ratings import Ratings, read_ratings, stored_ratings
from longform.audit.sampling import AuditedRun, Place, SampledPlace, audited_runs, sample
from longform.options import JudgeOptions
from longform.store.folder import RunFolder
from longform.store.records import Attempt

ENOUGH_UNREADABLE = 12
"""With this many, and no verdict that can be read, the audit has its answer."""


@dataclass(frozen=True)
class AuditPlan:
    options: AuditOptions
    subjects: list[AuditedRun]
    picks: list[SampledPlace]
    ratings: list[Ratings]
    probes: list[Probe]

    def unanswered(self) -> list[Probe]:
        """The probes still to ask. An unreadable verdict is a finding, so it is not paid for again."""
        found = [(probe, probe.stored()) for probe in self.probes]
        unreadable = sum(is_unreadable(outcome) for _, outcome in found)
        if unreadable >= ENOUGH_UNREADABLE and not any(isinstance(outcome, float) for _, outcome in found):
            return []
        return [p for p, outcome in found if not isinstance(outcome, float) and not is_unreadable(outcome)]

    def attempts(self) -> Iterator[tuple[Probe, Attempt]]:
        for probe in self.probes:
            for question in probe.questions:
                for attempt in probe.place.subject.folder.attempts(question.key):
                    yield probe, attempt

    def own_attempts(self) -> Iterator[Attempt]:
        """The calls for these questions, apart from those that a stored judging asks anyway."""
        judged = {s: s.plan.judging.name in {j.name for j in s.folder.judgings()} for s in self.subjects}
        return (
            a for probe, a in self.attempts() if probe.version != ORIGINAL or not judged[probe.place.subject]
        )


def plan_audit(folders: Sequence[RunFolder], options: AuditOptions) -> AuditPlan:
    subjects = audited_runs(folders, JudgeOptions.among(options))
    picks = sample(subjects, options.sample)
    places = [peer for pick in picks for peer in pick.peers]
    ratings = [stored_ratings(subjects, options.against)] if options.against else []
    if options.ratings:
        ratings.append(read_ratings(subjects, options.ratings))
        places += [part for place in ratings[-1].scores for part in rated_parts(place)]
    asked = [probes.original(place) for place in dict.fromkeys(places)]
    asked += [probe for pick in picks for probe in probes.altered(pick.place)]
    return AuditPlan(options, subjects, picks, ratings, asked)


def rated_parts(place: Place) -> list[Place]:
    """The verdicts that stand against a rating: a story's score needs all of its own."""
    if place.chapter is not None:
        return [place]
    subject = place.subject
    wanted = subject.method.parts(subject.stories[place.story])
    return [Place(subject, place.story, part) for part in wanted]
