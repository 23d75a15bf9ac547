"""`longform run --against RUN`: a run that is bought a round at a time, with a look after each."""

import asyncio
import logging
from collections.abc import Collection

from longform.against.rival import (
    gaps,
    in_common,
    judged_alike,
    require_same_guides,
    require_same_language,
    usual_judgings,
    written_apart,
)
from longform.calls.config import ModelConfig
from longform.calls.forecast import Estimate, Forecast
from longform.calls.job import Job
from longform.calls.runner import DryRunner, Runner
from longform.display.wording import counted, dollars, number
from longform.errors import InputError, flag
from longform.hashing import digest
from longform.options import RunOptions
from longform.providers.tokens import count_tokens
from longform.stats.bootstrap import SEED
from longform.stats.looks import plan_looks, take_look
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.locate import find_run
from longform.stories.judged import JudgedRun, load_judged, require_stories
from longform.stories.looks import (
    KIND,
    NO_SAVING,
    WRITTEN_APART,
    LookPlan,
    look_plans,
    run_key,
    scored_premises,
)
from longform.stories.more_stories import failed_premises
from longform.stories.plan import RunPlan, plan_run, wanted_run
from longform.stories.resuming import holds_work
from longform.stories.task import RunTask, save_plan
from longform.writing.functions.load import Write
from longform.writing.premises import limit_warning

log = logging.getLogger(__name__)

REFUSED = "skip_generation skip_chapter_judging skip_final_judging redo_judging data_dir runs_file"


class RangeEstimate(Estimate):
    """The most that remains, if no look settles it; and the least, if the next one does."""

    least_calls: int
    least_cost_usd: float | None


class AgainstTask(RunTask):
    """The run's record names only the premises that have been reached, so an early stop leaves no gap."""

    def __init__(
        self, options: RunOptions, key_variable: str | None = None, write: Write | None = None
    ) -> None:
        if name := next((name for name in REFUSED.split() if getattr(options, name)), None):
            raise InputError(f"{flag('against')} cannot be used with {flag(name)}. Leave out one of them.")
        super().__init__(options, key_variable, write)
        self._rival_folder = find_run(str(options.against), options.runs_dir)
        require_stories(self._rival_folder.name, self._rival_folder.run())
        if self._rival_folder.path.resolve() == self.folder.path.resolve():
            raise InputError(
                f"This command would resume {self.folder.name} itself. Add {flag('run_id')} NAME to start a "
                "separate run."
            )

    def plan_run(self, folder: RunFolder) -> RunPlan:
        options, key = self.options, run_key(self._rival_folder.run())
        earlier = [one for one in look_plans(folder) if one.rival_key == key]
        known = {judging.name for judging in self._rival_folder.judgings()}
        pinned = next((one.rival_judging for one in reversed(earlier) if one.rival_judging in known), None)
        usual = load_judged(self._rival_folder, pinned)
        judgings = usual_judgings(usual, options)
        if judgings and judgings[0].window and not (options.judge_model or options.judge_context_tokens):
            options = options.model_copy(update={"judge_context_tokens": judgings[0].window})
        wanted = wanted_run(options, self.writer.model, folder, self.function)
        require_same_language(usual, wanted)
        offered = [premise for premise in usual.run.premises if premise.text]
        self._asked = list(wanted.premises) if options.prompts else offered[: options.limit]
        wanted = wanted.model_copy(update={"premises": tuple(self._asked)})
        plan = plan_run(folder, self.writer, options, wanted, function=self.function, usual=judgings)
        ours = [method.judging for method in plan.methods]
        self._rival = judged_alike(usual, ours)
        self._record = self._choose_looks(plan, self._rival, earlier)
        self._whole, self._premises = plan.run, {premise.key: premise for premise in plan.premises}
        require_same_guides(self._rival, ours, [self._premises[key] for key in self._record.premises])
        self._reached = {premise.key for premise in folder.run().premises} if self._has_begun() else set()
        self._reach(plan, 0, self._record.looks[-1].premises)
        stories = [plan.story(premise, 1) for premise in plan.premises]
        apart = written_apart(folder, plan.run, stories, self._rival)
        self._record = self._record.model_copy(update={"writing_differences": apart})
        return plan

    async def work(self, runner: Runner) -> bool:
        if apart := self._record.writing_differences:
            runner.job.warn_once(" ".join([*apart, WRITTEN_APART]))
        return await super().work(runner)

    def _has_begun(self) -> bool:
        return self.folder.exists() and holds_work(self.folder)

    def _choose_looks(self, plan: RunPlan, rival: JudgedRun, earlier: list[LookPlan]) -> LookPlan:
        """The stored plan for this command, or a new one. One that took the rival's premises keeps them."""
        assert rival.judging
        options, key = self.options, run_key(rival.run)
        asked = sorted(premise.key for premise in plan.premises) if options.prompts else options.limit
        name = digest(key, plan.judging.name, options.iterations, asked)
        if stored := next((one for one in earlier if one.name == name), None):
            return stored
        common = [premise.key for premise in in_common(rival, plan.premises, options)]
        # Stories that are paid for come first. Nothing in the order depends on a score.
        stories = (plan.story(premise, 1) for premise in plan.premises) if self._has_begun() else ()
        held = {story.premise_key for story in stories if story.complete or story.failure}.intersection(
            common
        )
        order = sorted(common, key=lambda premise: (premise not in held, digest(SEED, premise)))
        for one in earlier:
            if (one.judging, one.iterations, {*one.premises}) == (
                plan.judging.name,
                options.iterations,
                {*order},
            ):
                return one
        return LookPlan(
            name=name,
            created=now(),
            rival=rival.folder.name,
            rival_key=key,
            rival_judging=rival.judging.name,
            judging=plan.judging.name,
            iterations=options.iterations,
            premises=tuple(order),
            rival_failures=len(failed_premises(rival) & {premise.key for premise in plan.premises}),
            looks=plan_looks(len(order), len(held)),
        )

    def _reach(self, plan: RunPlan, start: int, end: int) -> None:
        """Narrow the plan to one stretch of the order, and the run's record to what has been reached."""
        order = self._record.premises
        plan.premises = [self._premises[key] for key in order[start:end]]
        reached = self._reached.union(order[:end])
        kept = tuple(premise for premise in self._whole.premises if premise.key in reached)
        plan.run = self._whole.model_copy(update={"premises": kept})

    def too_few_premises(self) -> str | None:
        options, asked, planned = self.options, len(self._asked), len(self._record.premises)
        if planned < asked:
            rival = self._record.rival
            return f"The looks were planned on the {planned} of {asked} premises that {rival} had scored."
        return limit_warning(options.limit, asked, options.prompts or self._rival_folder.name)

    def _taken(self) -> int:
        """How many looks stand. A last one that had gaps and no winner is taken again once they are tried."""
        record = self._record
        if record.is_over and not record.is_settled and record.findings[-1].scored < len(record.premises):
            return len(record.findings) - 1
        return len(record.looks) if record.is_over else len(record.findings)

    async def do_stories(self, runner: Runner) -> bool:
        plan, looks, taken = self.plans[0], self._record.looks, self._taken()
        if taken == len(looks):
            self._reach(plan, 0, self._record.findings[-1].premises)
            return await runner.do([], begin=lambda busy: self._begin_nothing(runner.job))
        if not runner.pays:
            return await super().do_stories(runner)
        start = 0
        for index, look in enumerate(looks[taken:], taken):
            self._reach(plan, start, look.premises)
            done = await super().do_stories(runner)
            self._reach(plan, 0, look.premises)
            if not done and runner.job.stopped:
                return False  # The gaps are not failures, so a look now would count what finished first.
            self._look(plan, index)
            if self._record.is_settled or runner.job.stopped:
                break
            start = look.premises
        return self._taken() == len(looks)

    def begin(self, job: Job, busy: Collection[ModelConfig]) -> None:
        if busy:
            super().begin(job, busy)
        else:
            save_plan(self.plans[0])
        self.folder.save_document(KIND, self._record.name, self._record)

    def _begin_nothing(self, job: Job) -> None:
        super().begin(job, ())

    def _look(self, plan: RunPlan, index: int) -> None:
        record = self._record
        ours = load_judged(self.folder, plan.judging.name)
        differences = gaps(ours, self._rival, record.premises, record.iterations)
        found = take_look(record.looks[index], differences, record.rival_failures / len(record.premises))
        stories = [one.story for one in ours.stories]
        changes = {
            "findings": (*record.findings[:index], found),
            "scored_premises": scored_premises(ours),
            "writing_differences": written_apart(self.folder, ours.run, stories, self._rival),
        }
        self._record = record.model_copy(update=changes)
        self.folder.save_document(KIND, record.name, self._record)
        if not self._record.is_over:
            log.info(
                "After %s the difference is %s points, which settles nothing. The next look is after %d.",
                *(counted(found.premises, "premise"), number(found.difference, "+.1f")),
                record.looks[index + 1].premises,
            )

    def estimate(self) -> Estimate | list[Estimate]:
        most = super().estimate()
        assert isinstance(most, Estimate)
        plan, looks, taken = self.plans[0], self._record.looks, self._taken()
        if taken >= len(looks) - 1:
            return RangeEstimate(**dict(most), least_calls=most.calls, least_cost_usd=most.cost_usd)
        self._reach(plan, 0, looks[taken].premises)
        runner = DryRunner(Forecast(plan.configs, self.options, count_tokens))
        asyncio.run(super().do_stories(runner))
        least = runner.forecast.estimate(self.name)
        cost = "" if least.cost_usd is None else f" and {dollars(least.cost_usd)}"
        note = (
            f"That is the most, for all {looks[-1].premises} premises. The least is "
            f"{counted(least.calls, 'call')}{cost}, if the look after {looks[taken].premises} settles it. "
            f"{NO_SAVING}"
        )
        most = most.model_copy(update={"notes": [*most.notes, note]})
        return RangeEstimate(**dict(most), least_calls=least.calls, least_cost_usd=least.cost_usd)
