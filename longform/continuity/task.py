"""The paid part of `longform check`: choosing its judge, forecasting it, and asking what is not stored."""

import asyncio
import logging
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from longform.calls.job import Job, Unanswered
from longform.calls.ledger import ModelConfig
from longform.calls.question import Answer, Question, identity, stored_answer
from longform.continuity.check import (
    CHECKS,
    STORY_KINDS,
    Check,
    bundled_check_wording,
    choose_check,
    overhead,
    questions,
    stored_checks,
)
from longform.continuity.claims import Claim
from longform.continuity.findings import can_be_checked
from longform.continuity.options import CheckOptions
from longform.errors import InputError
from longform.judging.window import require_room
from longform.messages import Usage
from longform.providers import prices
from longform.providers.routing import billing_provider
from longform.providers.tokens import count_tokens
from longform.store.folder import RunFolder
from longform.stories.callers import make_ready, open_callers
from longform.stories.judges import judge_seats, last_window, latest_judgings
from longform.stories.remaining import Estimate, total_estimate
from longform.writing.conversation import load_stories

log = logging.getLogger(__name__)

REPLY_TOKENS = 400
"""Not measured: room for about three findings."""
Questions = list[Question[list[Claim]]]


@dataclass(frozen=True)
class CheckPlan:
    folder: RunFolder
    options: CheckOptions
    config: ModelConfig
    check: Check

    def unanswered(self) -> Iterator[Questions]:
        """Story by story."""
        for story in filter(can_be_checked, load_stories(self.folder, self.folder.run())):
            asked = questions(self.check, story, self.options.judge_max_tokens)
            yield [q for q in asked if not isinstance(stored_answer(self.folder, q), Answer)]


def plan_check(folder: RunFolder, options: CheckOptions) -> CheckPlan:
    """With no judge named, the latest check is continued; failing that, the run's own judge is used."""
    run = folder.run()
    if run.kind not in STORY_KINDS:
        raise InputError(
            f"{folder.name} holds answers to {run.kind}, which are not stories. Name another run."
        )
    checks = [] if options.judge_model else stored_checks(folder)
    latest = max(reversed(checks), key=lambda check: _has_begun(folder, check), default=None)
    judgings = [] if options.judge_model or latest else latest_judgings(folder, run)
    earlier = latest or next((j for j in judgings if j.judge.provider != "imported"), None)
    config, *others = judge_seats(
        options, batched=bool(options.batch), usual=earlier.judge if earlier else None
    )
    if others:
        raise InputError("A check has one judge. Run it once for each --judge-model; all are kept.")
    sampler, structured = options.judge_sampler, options.judge_json
    if earlier and not (options.judge_extra or options.judge_reasoning_effort or options.judge_json):
        sampler, structured = earlier.sampler, earlier.structured
    # This judge's own checks come first, so that a later judging's window does not cut a checked text anew.
    own = [check for check in stored_checks(folder) if identity(check.judge) == identity(config.model)]
    window = options.judge_context_tokens or last_window(own or folder.judgings(), config.model)
    wanted = Check(
        judge=config.model,
        instructions=latest.instructions if latest else bundled_check_wording(),
        sampler=sampler,
        structured=structured,
        window=window or prices.context_window(config.model, config.url),
    )
    if wanted.window:
        require_room(wanted.window, overhead(wanted.instructions))
    return CheckPlan(folder, options, config, choose_check(folder, wanted))


def _has_begun(folder: RunFolder, check: Check) -> bool:
    """A check with a misspelt judge is not the one to continue."""
    stories = filter(can_be_checked, load_stories(folder, folder.run()))
    asked = (question for story in stories for question in questions(check, story))
    return any(isinstance(stored_answer(folder, question), Answer) for question in asked)


def estimate_check(plan: CheckPlan) -> Estimate:
    """The first question about a text writes it to the cache, and the others read it."""
    config = plan.config
    seen = [
        attempt.reply.usage.output
        for attempt in plan.folder.all_attempts()
        if attempt.key.step.startswith("check-") and attempt.model == config.model
        if attempt.reply and attempt.reply.usage and not attempt.failure
    ]
    output = min(int(statistics.mean(seen or [REPLY_TOKENS])), plan.options.judge_max_tokens)
    caches = plan.options.cache and (
        billing_provider(config.model, config.url) or "/messages" in (config.url or "")
    )
    counted: dict[str, int] = {}
    usages = []
    for request in (question.request for story in plan.unanswered() for question in story):
        text, end = request.messages[0].content, request.cache_breaks[0]
        first = request.cache_group not in counted
        if first:
            counted[request.cache_group] = count_tokens(text[:end])
        shared = counted[request.cache_group]
        cached = shared if caches and shared >= prices.cache_minimum(config.model) else 0
        total = shared + count_tokens(text[end:]) + 4
        usages.append(
            Usage(input=total, output=output, cache_write=cached * first, cache_read=cached * (not first))
        )
    return total_estimate(plan.folder.name, {config: usages} if usages else {})


async def perform_check(job: Job, folder: RunFolder, options: CheckOptions) -> tuple[Check, bool]:
    """Returns the check, and whether it has every reply."""
    try:
        async with folder.lock(job.check):
            plan = plan_check(folder, options)
            return plan.check, await _carry_out(job, plan)
    except Unanswered:  # Stopped while waiting for the lock or for a batch.
        return plan_check(folder, options).check, False


async def _carry_out(job: Job, plan: CheckPlan) -> bool:
    async with open_callers(job, plan.folder, [plan.config], plan.options) as (caller,):
        stories = list(plan.unanswered())
        todo = [story for story in stories if story]
        await make_ready([caller] if todo else [])
        if plan.check not in stored_checks(plan.folder):
            plan.folder.save_document(CHECKS, plan.check.name, plan.check)
        if stories and not todo:
            log.info("Nothing is left to do: reusing the check begun %s.", plan.check.created[:10])
        job.tally.calls.total += sum(map(len, todo))
        job.tally["stories"].total += len(stories)
        job.tally["stories"].done += len(stories) - len(todo)
        # A few texts at a time keeps their caches warm, and lets a budget end on whole stories.
        at_once = max(1, caller.threads // 2)
        desks = asyncio.Semaphore(
            sum(map(len, todo)) if plan.config.batched else 1 if job.budget else at_once
        )

        async def ask_about_text(asked: Questions) -> bool:
            async with desks:
                return all(await job.gather(map(caller.ask, asked)))

        async def ask_about_story(asked: Questions) -> bool:
            texts = groupby(asked, key=lambda question: question.request.cache_group)
            done = all(await job.gather([ask_about_text(list(group)) for _, group in texts]))
            job.tally["stories"].done += done
            return done

        return all(await job.gather(map(ask_about_story, todo)))
