"""Which judge compares some runs, which of them meet, and what that should cost. Nothing here calls."""

import asyncio
import contextlib
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from longform.calls.budget import LocalBudget
from longform.calls.caller import Caller
from longform.calls.job import Job
from longform.calls.ledger import ModelConfig
from longform.errors import InputError
from longform.hashing import digest
from longform.judging.method import Part
from longform.messages import Record, Usage
from longform.pairwise.judge import PairJudge, bundled_pair_wording
from longform.pairwise.matches import ComparedRun, Match, Pairing, StoryKey, common_stories, distinct_attempts
from longform.pairwise.options import PairwiseOptions
from longform.providers import prices
from longform.providers.tokens import count_tokens
from longform.stats.ratings import most_rounds, neighbours, ranked
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.records import Key
from longform.stories.callers import make_ready, open_callers
from longform.stories.judges import judge_seats, latest_judgings
from longform.stories.remaining import Estimate, total_estimate

KIND = "comparisons"
VERDICT_TOKENS = 350
"""For the 250 words that are asked for at most."""

Meeting = tuple[str, str]


class PairwiseRecord(Record):
    """`pairwise/comparisons/NAME.json`, in each of its runs. Its verdicts are ordinary calls."""

    used: str
    runs: tuple[str, ...]
    judge: PairJudge
    rounds: tuple[tuple[str, ...], ...] = ()
    """The order of rank that each round paired neighbours by. A resume plays the same ones."""

    @property
    def name(self) -> str:
        return digest(self.runs, self.judge.model_dump(exclude_defaults=True))


@dataclass
class Schedule:
    """The first run meets all the others; then neighbours in rank meet, until the order holds still."""

    pairing: Pairing
    config: ModelConfig
    record: PairwiseRecord
    seeds: Sequence[str]
    """The runs in order of their rubric scores, or nothing if they have none in common."""

    def opening(self) -> list[Meeting]:
        first, *baselines = self.pairing.sides
        return [(first, baseline) for baseline in baselines]

    def order(self, number: int, played: Sequence[Match]) -> tuple[str, ...]:
        """The ranking for a round. The length margin plays no part, so that changing it costs no call."""
        if number < len(self.record.rounds):
            return self.record.rounds[number]
        contenders = self.pairing.contenders()
        names = [name for name in self.seeds or sorted(contenders) if name in contenders]
        if not names or (self.seeds and number == 0):
            return tuple(names)
        return tuple(ranked(names, [g for m in played if {m.a, m.b} <= {*names} for g in m.games()]))

    @property
    def rounds(self) -> int:
        return most_rounds(len(self.pairing.sides))

    def foreseen(self) -> tuple[list[Match], int]:
        """The matches known in advance, with a guess at the first round; and the most calls beyond them."""
        pairing, stored = self.pairing, len(self.record.rounds)
        matches = [pairing.match(*meeting) for meeting in self.opening()]
        for number in range(self.rounds):
            new = unplayed(self.order(number, matches), matches)
            if number >= max(1, stored) and (new or any(match.to_ask for match in matches)):
                runs = len(pairing.sides)
                more = min((self.rounds - number) * (runs - 1), math.comb(runs, 2) - len(matches))
                return matches, more * 2 * max(len(match.parts()) for match in matches)
            matches += [pairing.match(*meeting) for meeting in new]
        return matches, 0

    def estimate(self, matches: Sequence[Match]) -> Estimate:
        pairing, left = self.pairing, set().union(*(match.to_ask for match in matches))
        seen = [a.reply.usage.output for a in distinct_attempts(matches) if a.reply and a.reply.usage]
        output, usages = min(round(fmean(seen or [VERDICT_TOKENS])), pairing.max_tokens), []
        for match in (match for match in matches if match.to_ask):
            for slot, part in pairing.parts(match.a, match.b):
                for question in pairing.questions(match.a, match.b, slot, part):
                    if question.key in left:
                        left.remove(question.key)
                        tokens = count_tokens(question.request.messages[0].content)
                        usages.append(Usage(input=tokens, output=output))
        first, *others = pairing.sides
        against = others[0] if len(others) == 1 else f"{len(others)} baselines"
        return total_estimate(f"{first} against {against}", {self.config: usages})


def forewarning(matches: Sequence[Match], more: int) -> str:
    calls = len(set().union(*(match.to_ask for match in matches)))
    text = f"This takes {calls:,} judge call{'s' * (calls != 1)}."
    if more:
        text = f"This takes about {calls:,} judge calls, and at most {more:,} more if the ranking changes."
    if too_long := sum(match.too_long for match in matches):
        text += f" Another {too_long:,} would not fit the judge's window, and will not be made."
    return text


def unplayed(order: Sequence[str], played: Sequence[Match]) -> list[Meeting]:
    met = {frozenset((match.a, match.b)) for match in played}
    return [meeting for meeting in neighbours(order) if frozenset(meeting) not in met]


def plan_schedule(sides: dict[str, ComparedRun], options: PairwiseOptions, seeds: Sequence[str]) -> Schedule:
    if options.skip_chapter_judging and options.skip_final_judging:
        raise InputError("--skip-chapter-judging with --skip-final-judging leaves nothing to compare.")
    slots, runs = common_stories(list(sides.values())), tuple(sorted(sides))
    stored = [record for side in sides.values() for record in side.store.documents(KIND, PairwiseRecord)]
    stored = [record for record in stored if len({*record.runs} & {*runs}) > 1]
    stored.sort(key=lambda record: (record.runs == runs, record.used), reverse=True)
    config, judge = _choose_judge(next(iter(sides.values())), options, stored[0].judge if stored else None)
    rounds = max((r.rounds for r in stored if (r.runs, r.judge) == (runs, judge)), key=len, default=())
    pairing = Pairing(
        sides,
        slots,
        judge,
        chapters=not options.skip_chapter_judging,
        whole=not options.skip_final_judging,
        max_tokens=options.judge_max_tokens,
        window=options.judge_context_tokens or prices.context_window(config.model, config.url),
    )
    return Schedule(pairing, config, PairwiseRecord(used=now(), runs=runs, judge=judge, rounds=rounds), seeds)


def _choose_judge(
    first: ComparedRun, options: PairwiseOptions, earlier: PairJudge | None
) -> tuple[ModelConfig, PairJudge]:
    """With no judge named, an earlier comparison is carried on as it was asked, instructions and all."""
    sampler, structured, instructions = options.judge_sampler, options.judge_json, bundled_pair_wording()
    precedent = None
    if earlier and not options.judge_model:
        precedent, instructions = (earlier.model, earlier.sampler, earlier.structured), earlier.instructions
    elif not options.judge_model:
        judgings = latest_judgings(RunFolder(first.store.path.parent), first.run)
        ours = [(j.judge, j.sampler, j.structured) for j in judgings if j.judge.provider != "imported"]
        precedent = ours[0] if ours else None
    if precedent and not (options.judge_extra or options.judge_reasoning_effort or options.judge_json):
        # A method may sample its judge warmly. A comparison never does, so naming the same judge is free.
        added = {"reasoning_effort": precedent[1].reasoning_effort, "extra": precedent[1].extra}
        sampler, structured = sampler.model_copy(update=added), precedent[2]
    config, *others = judge_seats(
        options, batched=bool(options.batch), usual=precedent[0] if precedent else None
    )
    if others:
        raise InputError("--pairwise takes one --judge-model. Run it once for each judge.")
    return config, PairJudge(
        model=config.model, sampler=sampler, structured=structured, instructions=instructions
    )


log = logging.getLogger(__name__)


async def play(
    job: Job, sides: dict[str, ComparedRun], options: PairwiseOptions, seeds: Sequence[str] = ()
) -> tuple[Pairing, list[Match]]:
    """Ask what is missing, and give every match as it then stands: the first run's come first."""
    plan_schedule(sides, options, seeds)  # Bad input should leave nothing behind.
    async with contextlib.AsyncExitStack() as stack:
        # In one order for everyone, or `compare A B` and `compare B A` could each wait for the other.
        for side in sorted(sides.values(), key=lambda side: side.store.path.resolve()):
            await stack.enter_async_context(side.store.lock(job.check))
        schedule = plan_schedule(sides, options, seeds)
        # The budget is this comparison's, not one folder's, so it is set once open batches are collected.
        uncapped = options.model_copy(update={"budget": None})
        callers = {}
        for name, side in sides.items():
            opened = open_callers(job, side.store, [schedule.config], uncapped)
            (callers[name],) = await stack.enter_async_context(opened)
        if options.budget is not None:
            job.budget = LocalBudget(options.budget)
        return schedule.pairing, await _Tournament(job, schedule, callers).play()


class _Tournament:
    def __init__(self, job: Job, schedule: Schedule, callers: dict[str, Caller]) -> None:
        self._job = job
        self._schedule = schedule
        self._contest = schedule.pairing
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
        job, pairing, record = self._job, self._contest, self._schedule.record
        matches = [self._foreseen.get(meeting) or pairing.match(*meeting) for meeting in meetings]
        await self._charge(matches)
        wanted = set() if job.stopped else set().union(*(match.to_ask for match in matches))
        if wanted:
            await self._connect()
        for side in pairing.sides.values():
            side.store.save_document(KIND, record.name, record)
        if wanted:
            job.tally.calls.total += len(wanted)
            await self._ask([match for match in matches if match.to_ask])
        self._played += [pairing.match(m.a, m.b) if wanted and m.to_ask else m for m in matches]

    async def _connect(self) -> None:
        """The folders share one connection, and what it learns of the settings that the judge refuses."""
        first, *others = self._callers.values()
        await make_ready([first])
        for caller in others:
            vars(caller).setdefault("provider", first.provider)

    async def _charge(self, matches: Sequence[Match]) -> None:
        """Count against the budget what earlier commands paid for these matches."""
        price, spent = self._schedule.config.price, 0.0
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
        pairing, config = self._contest, self._schedule.config
        place = {slot: index for index, slot in enumerate(pairing.slots)}
        parts = [(match, slot, part) for match in matches for slot, part in pairing.parts(match.a, match.b)]
        parts.sort(key=lambda both: place[both[1]])
        # A question holds two whole texts, so it is built only when its turn is near.
        room = asyncio.Semaphore(len(parts) if config.batched else self._callers[matches[0].a].threads)
        asked: set[Key] = set()

        async def judge(match: Match, slot: StoryKey, part: Part) -> None:
            async with room:
                self._job.check()
                calls = []
                for question in pairing.questions(match.a, match.b, slot, part):
                    # Stored answers go through the caller too: they show it that the judge can be read.
                    if question.key not in asked and not pairing.overflow(question):
                        asked.add(question.key)
                        calls.append(self._callers[pairing.holder(question, match.a)[0]].ask(question))
                await self._job.gather(calls)

        await self._job.gather(judge(*both) for both in parts)
