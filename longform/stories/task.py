"""Writing and judging stories, each chapter being judged while the next is written."""

import logging
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Collection, Coroutine, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

from longform.calls.config import ModelConfig, writer_config
from longform.calls.forecast import Estimate
from longform.calls.job import Job
from longform.calls.models import NOT_ASKED, Models, Unit, outcome
from longform.calls.question import Unanswered
from longform.calls.runner import Runner
from longform.calls.task import Task
from longform.display.wording import counted, shortened
from longform.errors import flag
from longform.judging.shown import make_latest
from longform.options import JudgeOptions, RunOptions
from longform.providers import prices
from longform.store.folder import RunFolder
from longform.store.locate import folder_for
from longform.stories.from_branches import take_over
from longform.stories.judged import JudgedRun, load_made
from longform.stories.more_stories import finishing_command
from longform.stories.plan import RunPlan, plan_judging, plan_run
from longform.stories.resuming import renamed_from
from longform.story import Failure, Premise, Story, story_id
from longform.writing.conversation import begin_conversation, story_tokens, usual_tokens
from longform.writing.functions.choice import ChosenFunction, choose_function
from longform.writing.functions.load import Write
from longform.writing.functions.roles import kinship_notes
from longform.writing.premises import english_warning, limit_warning

log = logging.getLogger(__name__)

R = TypeVar("R", covariant=True)
SHOWN_PREMISES = 12


class StoryWork(Task[R]):
    """Writes what its runs lack and judges it. A unit is one story with its verdicts."""

    options: JudgeOptions

    def __init__(self, folders: Sequence[RunFolder], options: JudgeOptions) -> None:
        super().__init__(folders[0].name if len(folders) == 1 else f"{len(folders)} runs", folders, options)
        self.plans: list[RunPlan] = []

    @abstractmethod
    def plan_run(self, folder: RunFolder) -> RunPlan: ...

    def plan(self) -> list[ModelConfig]:
        self.plans = [self.plan_run(folder) for folder in self.folders]
        self._redo_if_finished()
        return list(dict.fromkeys(config for plan in self.plans for config in plan.configs))

    def _redo_if_finished(self) -> None:
        """Start afresh for --redo-judging. Until every run and judge is done, repeating it only resumes."""
        if self.options.redo_judging and all(plan.is_finished() for plan in self.plans):
            for plan in self.plans:
                plan.choose_judgings(redo=True)

    async def work(self, runner: Runner) -> bool:
        for plan in self.plans:
            if plan.writer and (other := renamed_from(plan.folder, plan.run)):
                runner.job.warn_once(
                    f"{other.path} looks like this run under another name, so its calls would be paid for "
                    f"again. To go on with it, stop now and rename it to {plan.folder.name}."
                )
        # Guides come first, since the judging that a command continues depends on them.
        changed = False
        for plan in self.plans:
            if plan.guides.unpaid:
                await runner.make_ready(plan.wanted if plan.is_written() else plan.configs)
            changed |= await plan.guides.complete(runner)
        if changed:
            for plan in self.plans:
                plan.choose_judgings()
            self._redo_if_finished()
        if self.options.redo_judging and any(plan.is_finished() for plan in self.plans):
            log.info("Some runs lack verdicts, so %s only fills their gaps this time.", flag("redo_judging"))
        return await self.do_stories(runner)

    async def do_stories(self, runner: Runner) -> bool:
        """Write and judge the stories that the plans now name."""
        shared = [await take_over(plan, runner) for plan in self.plans]
        units = [
            Unit(plan.folder, partial(self._story, plan, *one), partial(_write, plan, *one), folders)
            for plan, folders in zip(self.plans, shared, strict=True)
            for one in plan.story_ids()
        ]
        counted_as = "tasks" if self.plans[0].run.is_benchmark else "stories"
        return await runner.do(units, counted_as, partial(self.begin, runner.job))

    def estimate(self) -> Estimate | list[Estimate]:
        found = super().estimate()
        if isinstance(found, Estimate) and found.calls:
            for warning in dict.fromkeys(w for plan in self.plans for w in plan.window_warnings(plan.wanted)):
                log.warning("%s", warning)
        return found

    def begin(self, job: Job, busy: Collection[ModelConfig]) -> None:
        """Say what the user should know before paying, and save the runs' records."""
        for plan in self.plans:
            _warn(job, plan, busy)
            if not busy and not job.stopped:
                _note_reuse(plan)
            save_plan(plan)

    def further_work(self, models: Models, story: Story) -> Iterable[Coroutine[Any, Any, object]]:
        """What else is asked about a finished story, beside its verdicts."""
        return ()

    async def _story(self, plan: RunPlan, premise: Premise, iteration: int, models: Models) -> None:
        started: dict[object, Awaitable[object]] = {}

        def judge(story: Story) -> None:
            for method in plan.methods:
                for part in plan.parts(method, story):
                    if (method, part) not in started:
                        started[method, part] = models.start(method.verdict_in_turn(models, story, part))

        try:
            story = await _write(plan, premise, iteration, models, judge)
            judge(story)
            started.update(enumerate(map(models.start, self.further_work(models, story))))
        finally:
            judged = await outcome(models.gather(started.values()))
        if isinstance(judged, Failure):
            raise Unanswered(judged)

    def judged(self) -> Iterator[JudgedRun]:
        """Each run under this command's judging, one at a time."""
        for folder, plan in zip(self.folders, self.plans, strict=True):
            judged = load_made(folder, plan.judging.name)
            in_reach = {story_id(*one) for one in plan.story_ids()} if plan.writer else set()
            left = sum(not one.story.complete and one.story.id not in in_reach for one in judged.stories)
            if left and plan.run.pipeline and not plan.run.is_benchmark:
                log.warning(
                    "%d of %s's stories are unwritten, and this command does not write them.%s",
                    *(left, folder.name, f" This does:\n{own}" if (own := finishing_command(judged)) else ""),
                )
            yield judged


class JudgeTask(StoryWork[Iterator[JudgedRun]]):
    """`longform judge`."""

    def plan_run(self, folder: RunFolder) -> RunPlan:
        return plan_judging(folder, self.options)

    def result(self) -> Iterator[JudgedRun]:
        return self.judged()


class RunTask(JudgeTask):
    """`longform run`.

    `key_variable` holds the key for the writer's own endpoint, if not the usual one. `write` is a pipeline
    that a program gave, in place of the one that the options name.
    """

    options: RunOptions

    def __init__(
        self, options: RunOptions, key_variable: str | None = None, write: Write | None = None
    ) -> None:
        self._write = write
        writer = writer_config(options, batched=options.batch == "all")
        self.writer = replace(writer, key_variable=key_variable)
        self.folder = folder_for(options.runs_dir, writer.model, options.run_id)
        super().__init__([self.folder], options)

    @cached_property
    def function(self) -> ChosenFunction | None:
        """The pipeline, if it is in Python and has stories to write. Nothing else runs its file."""
        return (
            None if self.options.skip_generation else choose_function(self.options, self.writer, self._write)
        )

    def plan_run(self, folder: RunFolder) -> RunPlan:
        return plan_run(folder, self.writer, self.options, function=self.function)

    async def work(self, runner: Runner) -> bool:
        for warning in filter(None, [self.too_few_premises(), self._english_premises()]):
            runner.job.warn_once(warning)
        return await super().work(runner)

    def _english_premises(self) -> str | None:
        plan = self.plans[0]
        return english_warning(plan.run.premises, plan.run.language) if plan.writer else None

    def too_few_premises(self) -> str | None:
        plan, options = self.plans[0], self.options
        return limit_warning(options.limit, len(plan.premises), options.prompts) if plan.writer else None

    def estimate(self) -> Estimate | list[Estimate]:
        found = super().estimate()
        if self.options.prompts:
            premises = self.plans[0].premises
            starts = (f"  {shortened(one.text, 70)}" for one in premises[:SHOWN_PREMISES])
            log.info(
                "%s from %s:\n%s", counted(len(premises), "premise"), self.options.prompts, "\n".join(starts)
            )
        return found


async def _write(
    plan: RunPlan,
    premise: Premise,
    iteration: int,
    models: Models,
    after_turn: Callable[[Story], None] = lambda story: None,
) -> Story:
    """The finished story. Without a writer, one that is unfinished could not count, so it is not judged."""
    if plan.function:
        async with models.slot("writer"):
            return await plan.function.write(models, premise, iteration, after_turn)
    if plan.writer and plan.pipeline:
        async with models.slot("writer"):
            conversation = begin_conversation(plan.folder, plan.run, plan.pipeline, premise, iteration)
            return await conversation.write(models, plan.limits, after_turn)
    story = plan.story(premise, iteration)
    if not story.complete:
        raise Unanswered(story.failure or NOT_ASKED)
    return story


def save_plan(plan: RunPlan) -> None:
    folder = plan.folder
    if not folder.exists() or folder.run() != plan.run:
        folder.save_run(plan.run)
    for text in plan.given.values():
        folder.save_given_text(text)
    plan.guides.save()
    stored = folder.judgings()
    for judging in [*(method.judging for method in plan.methods), *([plan.panel] if plan.panel else [])]:
        if judging not in stored:
            folder.save_judging(judging)
    make_latest(folder, plan.judging.name)


def _warn(job: Job, plan: RunPlan, busy: Collection[ModelConfig]) -> None:
    for remark in plan.guides.remarks:
        log.info("%s", remark)
    if lacking := [premise.id for premise in plan.premises if plan.methods[0].lacks_guide(premise)]:
        shown = ", ".join(lacking[:10]) + (f" and {len(lacking) - 10} more" if len(lacking) > 10 else "")
        job.warn_once(f"Premises with no {plan.judging.method} cannot be scored: {shown}.")
    for warning in kinship_notes(plan.run, [judge.model for judge in plan.wanted]) if busy else ():
        job.warn_once(warning)
    if plan.function and plan.writer in busy and plan.options.batch == "all":
        job.warn_once(_batch_rounds("each call that waits for another's reply"))
    for warning in plan.window_warnings(busy):
        job.warn_once(warning)
    if not (plan.writer and plan.pipeline and plan.writer in busy):
        return
    replies, model = usual_tokens(plan.pipeline), plan.writer.model
    if plan.writer.batched:
        job.warn_once(_batch_rounds(f"each of the {len(replies)} turns and one for judging"))
    needed = story_tokens(plan.pipeline, plan.limits.max_tokens)
    window = prices.context_window(model, plan.writer.url)
    if window and window < min(needed, plan.limits.context_tokens or needed):
        job.warn_once(
            f"A story needs about {round(needed, -2):,.0f} tokens, and {model.name} has a window of "
            f"{window:,}. Add {flag('context_tokens')} {window} to keep the plan and the "
            "latest chapters that fit."
        )


def _batch_rounds(what: str) -> str:
    return (
        f"{flag('batch')} all takes one round for {what}. A round usually takes under an hour, and may "
        "take 24."
    )


def _note_reuse(plan: RunPlan) -> None:
    """Say why a command makes no call, in case the user expected some."""
    judging = plan.judging
    if all(map(plan.methods[0].lacks_guide, plan.premises)):
        return
    if judging.name not in (names := {stored.name for stored in plan.folder.judgings()}):
        if names:
            log.info("Weighing the stored verdicts again as %s, which needs no call.", judging.name)
        return
    advice = ""
    if plan.writer and plan.writer.model.provider == "endpoint":
        advice = f" If the server now holds other weights, add {flag('run_id')} NAME."
    elif not plan.writer and not plan.options.rubric:
        advice = (
            f" It keeps its own copy of {judging.rubric_name}; give {flag('rubric')} FILE to use your edits."
        )
    log.info(
        "Nothing is left to do: reusing %s, begun %s.%s", plan.folder.name, plan.run.created[:10], advice
    )
