"""Paying for an audit's missing verdicts, and filing its record."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable, Sequence

from longform.audit.findings import AuditRecord, AuditResult, SampledChapter
from longform.audit.options import AuditOptions
from longform.audit.plan import AuditPlan, plan_audit
from longform.audit.probes import Probe
from longform.audit.result import audit_result, kinship
from longform.audit.sampling import AuditedRun
from longform.calls.budget import LocalBudget
from longform.calls.job import Job
from longform.calls.question import Answer, stored_answer
from longform.hashing import digest
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.stories.callers import make_ready, open_callers
from longform.stories.judged import terms
from longform.stories.remaining import Estimate


async def perform_audit(
    job: Job, folders: Sequence[RunFolder], options: AuditOptions, announce: Callable[[Estimate], None]
) -> AuditResult:
    """`announce` hears the cost of what is left before any of it is asked."""
    distinct = {folder.path.resolve(): folder for folder in folders}
    async with contextlib.AsyncExitStack() as locks:
        for path in sorted(distinct):  # In one order, so that two audits cannot wait for each other.
            await locks.enter_async_context(distinct[path].lock(job.check))
        plan = plan_audit(list(distinct.values()), options)
        if left := plan.unanswered():
            for warning in kinship(plan):
                job.warn_once(warning)
            announce(plan.estimate(left))
            await _ask_all(job, plan, left)
        result = audit_result(plan)
        _save(plan, result)
        return result


async def _ask_all(job: Job, plan: AuditPlan, left: Sequence[Probe]) -> None:
    if plan.options.budget is not None:
        job.budget = LocalBudget(plan.options.budget, plan.spent() or 0.0)
    by_run: dict[AuditedRun, list[Probe]] = defaultdict(list)
    for probe in left:
        by_run[probe.place.subject].append(probe)
    job.tally.calls.total += _calls(left)
    _save(plan, None)
    if plan.options.batch:
        await job.gather(_ask_run(job, subject, probes) for subject, probes in by_run.items())
        return
    # One run at a time, so that a local judge is in memory once.
    for index, (subject, probes) in enumerate(by_run.items()):
        if job.stopped or (index == 1 and not plan.unanswered()):
            break
        await job.gather([_ask_run(job, subject, probes)])


async def _ask_run(job: Job, subject: AuditedRun, probes: Sequence[Probe]) -> None:
    by_story: dict[str, list[Probe]] = defaultdict(list)
    for probe in probes:
        by_story[probe.place.story].append(probe)
    expected = _calls(probes)
    async with open_callers(job, subject.folder, [subject.config], subject.plan.options) as (caller,):
        job.tally.calls.total -= expected - _calls(probes)  # An open batch may have answered some.
        await make_ready([caller])
        # Few stories at a time, so that each one's cached plan is still there for its last question.
        desks = asyncio.Semaphore(len(by_story) if subject.config.batched else caller.threads)

        async def ask(probes: Sequence[Probe]) -> None:
            async with desks:
                await job.gather(caller.ask(question) for probe in probes for question in probe.questions)

        await job.gather(map(ask, by_story.values()))


def _calls(probes: Sequence[Probe]) -> int:
    found = (stored_answer(probe.place.subject.folder, q) for probe in probes for q in probe.questions)
    return sum(not isinstance(answer, Answer) for answer in found)


def _save(plan: AuditPlan, result: AuditResult | None) -> None:
    chapters = [
        SampledChapter(run=place.subject.folder.name, story=place.story, chapter=place.chapter or 0)
        for place in (pick.place for pick in plan.picks)
    ]
    compared = [ratings.name for ratings in plan.ratings]
    for subject in plan.subjects:
        judging = subject.plan.judging.model_copy(update={"name": "", "created": ""})
        code = digest(terms(judging), judging.structured, [c.model_dump() for c in chapters], compared)[:8]
        name = f"{short_name(judging.judge)}_{judging.rubric_name}_{code}"
        subject.folder.save_document(
            "audits", name, AuditRecord(judging=judging, chapters=chapters, result=result)
        )
