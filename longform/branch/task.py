"""Paying for candidates and their verdicts."""

import logging
from collections.abc import Collection, Sequence
from functools import partial

from longform.branch.choices import check_chapters, choose_sampler, choose_stories, choose_writer
from longform.branch.fork import Fork, obstacle
from longform.branch.judges import Judges
from longform.branch.options import BranchOptions
from longform.branch.record import KIND, Branching, bundled_turns
from longform.branch.result import BranchResult, branch_result
from longform.branch.source import Source
from longform.calls.config import ModelConfig
from longform.calls.job import Job
from longform.calls.models import Models, Unit, first_failure, outcome
from longform.calls.question import Answer, Unanswered
from longform.calls.runner import Runner
from longform.calls.task import Task
from longform.errors import InputError, flag
from longform.judging.method import Guides
from longform.options import JudgeOptions
from longform.providers.families import kinship_warnings
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.stories.judged import require_stories
from longform.stories.plan import plan_judging
from longform.story import Failure, Story

log = logging.getLogger(__name__)


class BranchTask(Task[BranchResult]):
    """`longform branch`. A unit is one story at all its chapters, since a diagnosis needs early and late."""

    options: BranchOptions

    def __init__(self, folder: RunFolder, options: BranchOptions) -> None:
        self._source = source = Source(folder)
        require_stories(folder.name, source.run)
        super().__init__(source.store.name, [source.store], options)

    async def perform(self, job: Job) -> bool:
        """The run is locked too, or a command that is judging it could buy the same verdicts."""
        try:
            async with self._source.folder.lock(job.check):
                self._source = Source(self._source.folder, self._source.store)
                return await super().perform(job)
        except Unanswered:
            self.plan()
            return False

    def plan(self) -> list[ModelConfig]:
        source, options = self._source, self.options
        stories, chapters = choose_stories(source, options), sorted(set(options.chapter))
        check_chapters(source, stories, chapters)
        self._writer = choose_writer(source, options)
        self._sampler = choose_sampler(source, self._writer.model, options)
        self._judging = plan_judging(source.folder, JudgeOptions.among(options))
        self._guides = self._guides_to_buy(stories)
        self._places: dict[str, list[int]] = {}
        self._left_out: dict[str, list[str]] = {}
        for story in stories:
            for chapter in chapters:
                if why := obstacle(story, chapter) or self._unjudgeable(story):
                    self._left_out.setdefault(f"at chapter {chapter}, since {why}", []).append(story.id)
                else:
                    self._places.setdefault(story.id, []).append(chapter)
        if not self._places:
            raise InputError(f"No candidate could be scored: {self._unjudgeable(stories[0])}.")
        self._branching = self._wanted()
        return [*self._judging.configs, self._writer]

    def _guides_to_buy(self, stories: Sequence[Story]) -> Guides:
        """The derived guides that are lacking. The branches pay, so that the run's cost stays as it is."""
        plan = self._judging
        if not plan.guides.unpaid:
            return Guides()
        lacking = {
            one.premise.id: one.premise for one in stories if one.premise.id not in plan.guides.by_premise
        }
        return plan.methods[0].find_guides(self._source.store, list(lacking.values()), plan.options, None)

    def _unjudgeable(self, story: Story) -> str | None:
        method = self._judging.methods[0]
        derivable = self._judging.guides.unpaid and story.premise.text.strip()
        if method.lacks_guide(story.premise) and not derivable:
            return f"its premise has no {method.judging.method}"
        return None

    def _wanted(self) -> Branching:
        """What this command asks for. Earlier branches' turns are kept, or their calls would not be found."""
        source, plan = self._source, self._judging
        turns = next((one.turns for one in source.branchings() if one.turns), None)
        judgings = (
            one.model_copy(update={"name": "", "created": "", "guides": self._guides.by_premise | one.guides})
            for one in (method.judging for method in plan.methods)
        )
        return Branching(
            created=now(),
            writer=self._writer.model,
            run_id=self.options.run_id,
            sampler=self._sampler,
            turns=None if source.run.has_turns else turns or bundled_turns(),
            judgings=tuple(sorted(judgings, key=lambda judging: judging.judge.identity)),
            limit=self.options.limit,
            samples={name: dict.fromkeys(own, self.options.samples) for name, own in self._places.items()},
        )

    async def work(self, runner: Runner) -> bool:
        source = self._source
        for why, names in self._left_out.items():
            more = f" and {len(names) - 10} more" if names[10:] else ""
            runner.job.warn_once(f"Story {', '.join(names[:10])}{more} cannot be branched {why}.")
        if self._guides.unpaid:
            await runner.make_ready([*self._judging.configs, self._writer])
        if await self._guides.complete(runner):
            self._branching = self._wanted()
        judges = Judges(source, self._branching.judgings, self.options.judge_max_tokens)
        units = []
        for name, chapters in self._places.items():
            if judges.can_judge(story := source.stories[name]):
                forks = [Fork(source, self._branching, story, chapter) for chapter in chapters]
                work, first = partial(self._story, forks, judges), partial(self._write_all, forks)
                units.append(Unit(source.store, work, first, source.answers))
        done = await runner.do(units, "stories", partial(self._begin, runner.job))
        return done and len(units) == len(self._places)

    def _begin(self, job: Job, busy: Collection[ModelConfig]) -> None:
        store, wanted = self._source.store, self._branching
        earlier = store.document(KIND, wanted.name, Branching)
        store.save_document(KIND, wanted.name, wanted.after(earlier) if earlier else wanted)
        self._guides.save()
        if busy:
            for warning in kinship_warnings(wanted.writer, (one.judge for one in wanted.judgings)):
                job.warn_once(warning)
        elif not job.stopped:
            served = wanted.writer.provider == "endpoint"
            advice = f" If the server now holds other weights, add {flag('run_id')} NAME." if served else ""
            log.info("Nothing is left to do: reusing the stored candidates.%s", advice)

    async def _story(self, forks: Sequence[Fork], judges: Judges, models: Models) -> None:
        await models.gather(self._chapter(fork, judges, models) for fork in forks)

    async def _chapter(self, fork: Fork, judges: Judges, models: Models) -> None:
        written = await self._write(fork, models)
        stories = [fork.with_chapter(one) for one in written if isinstance(one, Answer)]
        stories += [fork.story] if stories else []  # The original is judged only to be compared with.
        judged = await models.each(judges.verdict(models, story, fork.chapter) for story in stories)
        if failure := first_failure([*written, *judged]):
            raise Unanswered(failure)

    async def _write_all(self, forks: Sequence[Fork], models: Models) -> None:
        await models.each(self._write(fork, models) for fork in forks)

    async def _write(self, fork: Fork, models: Models) -> list[Answer[str] | Failure]:
        """The first candidate goes alone, so that the others find its prompt cached."""
        options, samples = self.options, range(1, self.options.samples + 1)
        cached = options.samples > 1 and not self._writer.batched
        write = partial(
            fork.write,
            models,
            max_tokens=options.max_tokens,
            context_tokens=options.context_tokens,
            cached=cached,
        )
        async with models.slot("writer"):
            first = [await outcome(write(1))] if cached else []
            return [*first, *await models.each(map(write, samples[len(first) :]))]

    def result(self) -> BranchResult:
        return branch_result(self._source, self._branching, [*self._judging.configs, self._writer])
