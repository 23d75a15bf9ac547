"""What an audit asks, what is left of it, and what that costs. Nothing here writes or calls."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from longform.audit import probes
from longform.audit.options import AuditOptions
from longform.audit.probes import ORIGINAL, Probe, is_unreadable
from longform.audit.ratings import Ratings, read_ratings, stored_ratings
from longform.audit.sampling import AuditedRun, Place, SampledPlace, audited_runs, sample
from longform.calls.ledger import ModelConfig
from longform.calls.question import Answer, stored_answer
from longform.judging.method import parts
from longform.messages import Usage
from longform.providers.tokens import count_tokens
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.stories.remaining import VERDICT_TOKENS, Call, Estimate, Forecast, total_estimate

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
        """An unreadable verdict is a finding, so it is not paid for again."""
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

    def spent(self) -> float | None:
        """On these questions, apart from those that a stored judging asks anyway. `None` if unpriced."""
        judged = {s: s.plan.judging.name in {j.name for j in s.folder.judgings()} for s in self.subjects}
        total, price = 0.0, self.subjects[0].config.price
        for probe, attempt in self.attempts():
            usage = attempt.reply.usage if attempt.reply else None
            if usage is None or (probe.version == ORIGINAL and judged[probe.place.subject]):
                continue
            if attempt.cost_usd is not None:
                total += attempt.cost_usd
            elif price:
                total += price.cost(usage, attempt.batch is not None)
            else:
                return None
        return total

    def estimate(self, left: Sequence[Probe]) -> Estimate:
        replies = (attempt.reply for _, attempt in self.attempts() if not attempt.failure)
        seen = [reply.usage.output for reply in replies if reply and reply.usage and reply.text]
        output = min(int(statistics.mean(seen or [VERDICT_TOKENS])), self.options.judge_max_tokens)
        forecast = Forecast(self.subjects[0].plan, count_tokens)
        usages: dict[ModelConfig, list[Usage]] = defaultdict(list)
        for probe in left:
            subject = probe.place.subject
            for question in probe.questions:
                if not isinstance(stored_answer(subject.folder, question), Answer):
                    usages[subject.config].append(forecast.usage(Call(subject.config, question, output)))
        names = [subject.folder.name for subject in self.subjects]
        return total_estimate(f"the audit of {names[0] if len(names) == 1 else f'{len(names)} runs'}", usages)


def plan_audit(folders: Sequence[RunFolder], options: AuditOptions) -> AuditPlan:
    subjects = audited_runs(folders, options.for_judging())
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
    wanted = parts(subject.stories[place.story], subject.method.story_weight)
    return [Place(subject, place.story, part) for part in wanted]
