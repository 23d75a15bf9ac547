"""Paying for a head-to-head comparison, a round at a time."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence

from longform.calls.budget import LocalBudget
from longform.calls.caller import Caller
from longform.calls.job import Job
from longform.judging.method import Part
from longform.judging.pairwise_matches import Contest, Entrant, Match, Slot, distinct_attempts
from longform.store.records import Key
from longform.work.callers import make_ready, open_callers
from longform.work.pairwise_options import PairwiseOptions
from longform.work.pairwise_plan import KIND, Meeting, Schedule, forewarning, plan_schedule, unplayed

log = logging.getLogger(__name__)


async def play(
    job: Job, entrants: dict[str, Entrant], options: PairwiseOptions, seeds: Sequence[str] = ()
) -> tuple[Contest, list[Match]]:
    """Ask what is missing, and give every match as it then stands: the first run's come first."""
    plan_schedule(entrants, options, seeds)  # Bad input should leave nothing behind.
    async with contextlib.AsyncExitStack() as stack:
        # In one order for everyone, or `compare A B` and `compare B A` could each wait for the other.
        for entrant in sorted(entrants.values(), key=lambda entrant: entrant.store.path.resolve()):
            await stack.enter_async_context(entrant.store.lock(job.check))
        schedule = plan_schedule(entrants, options, seeds)
        # The budget is this comparison's, not one folder's, so it is set once open batches are collected.
        uncapped = options.model_copy(update={"budget": None})
        callers = {}
        for name, entrant in entrants.items():
            opened = open_callers(job, entrant.store, [schedule.seat], uncapped)
            (callers[name],) = await stack.enter_async_context(opened)
        if options.budget is not None:
            job.budget = LocalBudget(options.budget)
        return schedule.contest, await _Tournament(job, schedule, callers).play()


class _Tournament:
    def __init__(self, job: Job, schedule: Schedule, callers: dict[str, Caller]) -> None:
        self._job = job
        self._schedule = schedule
        self._contest = schedule.contest
        self._callers = callers
        self._played: list[Match] = []
        self._foreseen: dict[Meeting, Match] = {}
        self._charged: set[Key] = set()

    async def play(self) -> list[Match]:
        schedule = self._schedule
        foreseen, more = schedule.foreseen()
        log.info("%s", forewarning(foreseen, more))
        await self._charge(foreseen)
        self._foreseen = {(match.a, match.b): match for match in foreseen}
        await self._round(schedule.opening())
        for number in range(schedule.rounds):
            order = schedule.order(number, self._played)
            meetings = unplayed(order, self._played)
            if number >= len(schedule.record.rounds):
                # A judge that could finish no story pair is not paid for more of them.
                if self._job.stopped or not any(match.games() for match in self._played):
                    break
                if number and not meetings:
                    break
                rounds = (*schedule.record.rounds, order)
                schedule.record = schedule.record.model_copy(update={"rounds": rounds})
            await self._round(meetings)
        return self._played

    async def _round(self, meetings: Sequence[Meeting]) -> None:
        job, contest, record = self._job, self._contest, self._schedule.record
        matches = [self._foreseen.get(meeting) or contest.match(*meeting) for meeting in meetings]
        await self._charge(matches)
        wanted = set() if job.stopped else set().union(*(match.to_ask for match in matches))
        if wanted:
            await self._connect()
        for entrant in contest.entrants.values():
            entrant.store.save_document(KIND, record.name, record)
        if wanted:
            job.tally.calls.total += len(wanted)
            await self._ask([match for match in matches if match.to_ask])
        self._played += [contest.match(m.a, m.b) if wanted and m.to_ask else m for m in matches]

    async def _connect(self) -> None:
        """The folders share one connection, and what it learns of the settings that the judge refuses."""
        first, *others = self._callers.values()
        await make_ready([first])
        for caller in others:
            vars(caller).setdefault("provider", first.provider)

    async def _charge(self, matches: Sequence[Match]) -> None:
        """Count against the budget what earlier commands paid for these matches."""
        price, spent = self._schedule.seat.price, 0.0
        attempts = [attempt for attempt in distinct_attempts(matches) if attempt.key not in self._charged]
        self._charged.update((attempt.key for attempt in attempts), *(match.to_ask for match in matches))
        for attempt in attempts:
            if attempt.cost_usd is not None:
                spent += attempt.cost_usd
            elif price and attempt.reply and attempt.reply.usage:
                spent += price.cost(attempt.reply.usage, attempt.batch is not None)
        if self._job.budget:
            await self._job.budget.settle(0.0, spent)

    async def _ask(self, matches: Sequence[Match]) -> None:
        """Premise by premise, so that a budget that runs out leaves whole pairs against every baseline."""
        contest, seat = self._contest, self._schedule.seat
        place = {slot: index for index, slot in enumerate(contest.slots)}
        bouts = [(match, slot, part) for match in matches for slot, part in contest.parts(match.a, match.b)]
        bouts.sort(key=lambda bout: place[bout[1]])
        # A question holds two whole texts, so it is built only when its turn is near.
        room = asyncio.Semaphore(len(bouts) if seat.batched else self._callers[matches[0].a].threads)
        asked: set[Key] = set()

        async def judge(match: Match, slot: Slot, part: Part) -> None:
            async with room:
                self._job.check()
                calls = []
                for question in contest.questions(match.a, match.b, slot, part):
                    # Stored answers go through the caller too: they show it that the judge can be read.
                    if question.key not in asked and not contest.overflow(question):
                        asked.add(question.key)
                        calls.append(self._callers[contest.holder(question, match.a)[0]].ask(question))
                await self._job.gather(calls)

        await self._job.gather(judge(*bout) for bout in bouts)
