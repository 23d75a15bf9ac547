"""Writing and judging the stories of a plan, each chapter being judged while the next is written."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from longform.calls.caller import Caller
from longform.calls.job import Job, Unanswered
from longform.calls.question import Answer, stored_answer
from longform.errors import InputError
from longform.judging.method import Part, Verdict, stored_verdict
from longform.stories.callers import make_ready, open_callers
from longform.stories.guides import derive_guides, keep_shared_guides
from longform.stories.judges import seat_judges
from longform.stories.plan import Judge, Plan
from longform.stories.remaining import Forecast
from longform.stories.warnings import note_reuse, warn_beforehand
from longform.story import Premise, Story
from longform.writing.conversation import load_conversation, pipeline_of

log = logging.getLogger(__name__)

UNPROVEN_STORIES = 12
"""No more stories than this are begun before the judge has replied once."""
CAUTION = 1.5
"""Under a budget, stories are assumed to cost this much more than forecast."""


@dataclass(frozen=True)
class _Todo:
    premise: Premise
    iteration: int
    turns: int
    verdicts: list[int]
    """Missing or still to come, for each judge."""


async def carry_out(job: Job, plan: Plan) -> bool:
    """Do what is left of a plan whose folder is locked. Returns whether nothing is left afterwards."""
    configs = [*(judge.config for judge in plan.judges), *([plan.writer] if plan.writer else [])]
    async with open_callers(job, plan.folder, configs, plan.options) as callers:
        if plan.underived:
            await _derive(job, plan, callers)
        for remark in plan.remarks:
            log.info("%s", remark)
        _warn_of_gaps(job, plan)
        stories = _Stories(job, plan, callers)
        todos = stories.survey()
        busy = [c for i, c in enumerate(stories.judges) if any(todo.verdicts[i] for todo in todos)]
        if stories.writer and any(todo.turns for todo in todos):
            busy.append(stories.writer)
        await make_ready(busy)
        warn_beforehand(job, plan, writing=stories.writer in busy)
        if not todos and stories.complete:
            note_reuse(plan)
        _save(plan)
        await (stories.in_rounds(todos) if plan.options.batch else stories.side_by_side(todos))
        return stories.complete and stories.finished == len(todos)


async def _derive(job: Job, plan: Plan, callers: Sequence[Caller]) -> None:
    """Guides come first, since the judging that a command continues depends on them."""
    if plan.unguided:
        pipeline = pipeline_of(plan.run)
        written = not plan.writer or all(plan.story(pipeline, *slot).complete for slot in plan.slots())
        await make_ready(callers[: len(plan.judges)] if written else callers)
    guides = await derive_guides(job, plan)
    plan.underived = []
    seat_judges(plan, [(judge.config, judge.judging) for judge in plan.judges], guides)


def _warn_of_gaps(job: Job, plan: Plan) -> None:
    judging = plan.judges[0].judging
    lacking = [premise.id for premise in plan.premises if premise.id not in judging.guides]
    if lacking and judging.method != "rubric":
        shown = ", ".join(lacking[:10]) + (f" and {len(lacking) - 10} more" if len(lacking) > 10 else "")
        job.warn_once(f"Premises with no {judging.method} cannot be scored: {shown}.")


def _save(plan: Plan) -> None:
    folder = plan.folder
    if not folder.exists() or folder.run() != plan.run:
        folder.save_run(plan.run)
    for text in plan.given.values():
        folder.save_given_text(text)
    keep_shared_guides(plan)
    stored = folder.judgings()
    for judging in [*(judge.judging for judge in plan.judges), *([plan.panel] if plan.panel else [])]:
        if judging not in stored:
            folder.save_judging(judging)


class _Stories:
    def __init__(self, job: Job, plan: Plan, callers: Sequence[Caller]) -> None:
        self.judges = callers[: len(plan.judges)]
        self.writer = callers[-1] if plan.writer else None
        self.complete = True
        """False if stories are unwritten and this command does not write."""
        self.finished = 0
        self._job = job
        self._plan = plan
        self._pipeline = pipeline_of(plan.run)
        self._stories = job.tally["tasks" if plan.is_benchmark else "stories"]
        self._chapters = job.tally["responses" if plan.is_benchmark else "chapters"]
        self._forecast = Forecast(plan) if job.budget else None

    def survey(self) -> list[_Todo]:
        """What each story still needs, those nearest their end first."""
        plan, tally, todos = self._plan, self._job.tally, []
        for premise, iteration in plan.slots():
            story = self._load(premise, iteration)
            self.complete &= story.complete or self.writer is not None
            turns = 0
            if self.writer and self._pipeline:
                turns = len(self._pipeline.planning) + story.expected_chapters
                turns -= len(story.planning) + len(story.chapters)
            todo = _Todo(premise, iteration, turns, [self._survey_verdicts(j, story) for j in plan.judges])
            tally.calls.total += turns + sum(
                n * judge.usual_calls(premise) for n, judge in zip(todo.verdicts, plan.judges, strict=True)
            )
            self._chapters.total += story.expected_chapters
            self._chapters.done += len(story.chapters)
            self._stories.total += 1
            if turns or any(todo.verdicts):
                todos.append(todo)
            else:
                self._stories.done += story.complete
        return sorted(todos, key=lambda todo: todo.turns)

    def _survey_verdicts(self, judge: Judge, story: Story) -> int:
        plan = self._plan
        wanted = plan.parts(judge, story)
        stored = sum(isinstance(stored_verdict(plan.folder, judge.method, story, p), Verdict) for p in wanted)
        total = len(wanted)
        if self.writer and not story.complete:
            total += 0 if plan.options.skip_chapter_judging else story.expected_chapters - len(story.chapters)
            total += bool(judge.method.story_weight) and not plan.options.skip_final_judging
        self._job.tally["verdicts"].total += total
        self._job.tally["verdicts"].done += stored
        return total - stored

    async def side_by_side(self, todos: Sequence[_Todo]) -> None:
        """Only as many stories are written at once as there are threads, which keeps their caches warm."""
        threads = (self.writer or self.judges[0]).threads
        desks = asyncio.Semaphore(threads)
        begun: list[asyncio.Task[object]] = []
        unfinished: dict[asyncio.Task[object], float] = {}
        replied = asyncio.create_task(self.judges[0].replied.wait())
        for todo in todos:
            await desks.acquire()
            cost = self._expected_cost(todo)
            while unfinished:
                most = 4 * threads if replied.done() or not any(todo.verdicts) else UNPROVEN_STORIES
                if len(unfinished) < most and await self._affordable([cost, *unfinished.values()]):
                    break
                signals = [*unfinished] if replied.done() else [*unfinished, replied]
                if unfinished:
                    await asyncio.wait(signals, return_when=asyncio.FIRST_COMPLETED)
            if self._job.stopped:
                break
            task: asyncio.Task[object] = asyncio.create_task(self._job.gather([self._story(todo, desks)]))
            begun.append(task)
            unfinished[task] = cost
            task.add_done_callback(unfinished.pop)
        replied.cancel()
        await self._job.gather(begun)

    async def _story(self, todo: _Todo, desks: asyncio.Semaphore) -> None:
        verdicts: dict[tuple[int, Part], asyncio.Task[bool]] = {}
        try:
            async for story in self._write(todo):
                for index, part in self._parts(story):
                    if (index, part) not in verdicts:
                        verdicts[index, part] = asyncio.create_task(self._judge(index, story, part))
        finally:
            desks.release()
            judged = await self._job.gather(verdicts.values())
        self._note_end(story, judged)

    async def in_rounds(self, todos: Sequence[_Todo]) -> None:
        """For batches: write every story that the budget should cover, then judge them all at once."""
        job = self._job
        desks = asyncio.Semaphore(
            self.writer.threads if self.writer and not self.writer.config.batched else len(todos)
        )

        async def write(todo: _Todo) -> Story:
            async with desks:
                return [story async for story in self._write(todo)][-1]

        async def judge(story: Story) -> None:
            self._note_end(story, await job.gather(self._judge(i, story, p) for i, p in self._parts(story)))

        left = list(todos)
        while left and not job.stopped:
            wave, costs = [left[0]], [self._expected_cost(left.pop(0))]
            while left and await self._affordable(costs := [*costs, self._expected_cost(left[0])]):
                wave.append(left.pop(0))
            if left:
                job.warn_once(
                    f"The budget may not cover everything, so {len(wave)} of {len(todos)} stories go first, "
                    "and the rest take further rounds. A larger --budget sends them together."
                )
            written = await job.gather(map(write, wave))
            await job.gather(judge(story) for story in written if story and story.complete)

    async def _write(self, todo: _Todo) -> AsyncIterator[Story]:
        """The story as stored, and again after each turn."""
        plan = self._plan
        if not (self.writer and self._pipeline):
            yield self._load(todo.premise, todo.iteration)
            return
        conversation = load_conversation(plan.folder, plan.run, self._pipeline, todo.premise, todo.iteration)
        yield conversation.story
        while conversation.turns_left:
            is_chapter = not conversation.in_planning
            try:
                answer = await self.writer.ask(conversation.question(plan.limits))
            except Unanswered:
                self._job.tally.calls.total -= conversation.turns_left - 1
                raise
            conversation.accept(answer)
            self._chapters.done += is_chapter
            if answer.reply.stop == "length":
                self._job.warn_once("A reply was cut off at the token limit and is kept. See --max-tokens.")
            yield conversation.story

    async def _judge(self, index: int, story: Story, part: Part) -> bool:
        plan = self._plan
        method = plan.judges[index].method
        if isinstance(stored_verdict(plan.folder, method, story, part), Verdict):
            return True
        questions = method.questions(story, part, plan.options.judge_max_tokens)
        unpaid = [one for one in questions if not isinstance(stored_answer(plan.folder, one), Answer)]
        self._job.tally.calls.total += len(unpaid) - plan.judges[index].usual_calls(story.premise)
        judged = bool(questions) and all(await self._job.gather(map(self.judges[index].ask, questions)))
        self._job.tally["verdicts"].done += judged
        return judged

    def _parts(self, story: Story) -> list[tuple[int, Part]]:
        judges = enumerate(self._plan.judges)
        return [(index, part) for index, judge in judges for part in self._plan.parts(judge, story)]

    def _load(self, premise: Premise, iteration: int) -> Story:
        return self._plan.story(self._pipeline, premise, iteration)

    def _note_end(self, story: Story, judged: Sequence[bool | None]) -> None:
        if story.complete and all(judged):
            self.finished += 1
            self._stories.done += 1
            if self._forecast and self.finished == 1:
                self._forecast = Forecast(self._plan)  # It now has this model's own reply sizes.

    def _expected_cost(self, todo: _Todo) -> float:
        try:
            return self._forecast.dollars(todo.premise, todo.iteration) if self._forecast else 0.0
        except InputError:  # Raised here it would abandon calls in flight. The real turn raises it safely.
            return 0.0

    async def _affordable(self, costs: Sequence[float]) -> bool:
        """A story is begun beside others only if the budget should see them all finished."""
        budget = self._job.budget
        return budget is None or CAUTION * sum(costs) <= await budget.left()
