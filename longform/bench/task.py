"""A benchmark as a run: each task is a premise, and its response a story of one chapter."""

from collections.abc import Collection, Coroutine, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from longform.bench.baselines import KIND, Baseline, compare_with
from longform.bench.benchmark import BenchVerdicts, benchmark_named
from longform.bench.files import BenchFiles, Responses
from longform.bench.options import BenchOptions
from longform.bench.result import BenchResult, bench_result, stored_verdicts
from longform.calls.config import ModelConfig, writer_config
from longform.calls.job import Job
from longform.calls.models import Models
from longform.errors import InputError
from longform.hidden_keys import hide
from longform.messages import ModelId, Sampler
from longform.options import JudgeOptions
from longform.pairwise.judge import PairJudging, bundled_pair_wording
from longform.providers.reasoning import split_reasoning
from longform.store.disk import now, unique_name
from longform.store.folder import RunFolder
from longform.store.locate import folder_for
from longform.store.records import GivenChapter, GivenText, Run
from longform.stories.plan import RunPlan
from longform.stories.resuming import continue_run, holds_work
from longform.stories.task import StoryWork
from longform.story import Failure, Premise, Story, story_id
from longform.writing.conversation import Limits
from longform.writing.pipeline import Pipeline

NO_RESPONSE = Failure("no response", "The file of responses has none for this task.")


class BenchTask(StoryWork[tuple[BenchResult, BenchVerdicts]]):
    """`longform bench`. A unit is one task: its response, its verdict, and its comparisons with baselines."""

    def __init__(self, given: BenchFiles, options: BenchOptions, key_variable: str | None = None) -> None:
        self._given, self._options = given, options
        self._writer = None
        if not given.responses:
            self._writer = replace(
                writer_config(options, batched=options.batch == "all"), key_variable=key_variable
            )
        name = options.test_model or (given.responses.model if given.responses else "")
        self._model = self._writer.model if self._writer else ModelId(provider="imported", name=name)
        self.folder = bench_folder(options.runs_dir, self._model, options.run_id, given.name)
        super().__init__([self.folder], JudgeOptions.among(options))

    def plan_run(self, folder: RunFolder) -> RunPlan:
        given, options, writer = self._given, self._options, self._writer
        benchmark = benchmark_named(given.name)
        own = {"reasoning_effort": options.reasoning_effort, "extra": hide(options.extra)}
        tasks = [
            task.model_copy(update={"sampler": task.sampler.model_copy(update=own)}) if task.sampler else task
            for task in given.tasks
        ]
        one_turn = Pipeline(
            name=given.name,
            chapters=1,
            chapter_words=None,
            first_chapter="{writing_prompt}",
            middle_chapter="",
            last_chapter="",
            min_chars=benchmark.shortest,
        )
        limits = Limits(options.max_tokens or benchmark.token_limit(tasks))
        wanted = Run(
            created=now(),
            folder=folder.name,
            kind=given.name,
            writer=self._model,
            sampler=benchmark.sampler.model_copy(update=own) if writer else Sampler(),
            pipeline=one_turn.model_dump() if writer else None,
            premises=(),
            token_limits=(limits.max_tokens,) if writer else (),
        )
        run = _continue(folder, wanted, tasks)
        held = {premise.id: premise for premise in run.premises}
        tasks = [held[task.id] for task in tasks]
        texts = _new_texts(folder, tasks, given.responses) if given.responses else {}
        plan = RunPlan(folder, run, self.options, tasks, 1, writer, limits, texts).add_judges()
        judging = PairJudging.by(plan.methods[0].judge, bundled_pair_wording())
        self._baselines = [
            Baseline(name=b.model, judge=judging, responses=dict(b.texts)) for b in given.baselines
        ]
        return plan

    def begin(self, job: Job, busy: Collection[ModelConfig]) -> None:
        super().begin(job, busy)
        folder = self.folders[0]
        for baseline in self._baselines:
            name = unique_name(f"{baseline.name}_{self.plans[0].judging.name}")
            earlier = folder.document(KIND, name, Baseline)
            responses = (earlier.responses if earlier else {}) | baseline.responses
            folder.save_document(KIND, name, baseline.model_copy(update={"responses": responses}))

    def further_work(self, models: Models, story: Story) -> Iterator[Coroutine[Any, Any, object]]:
        # A pair that was judged without its checklist would be paid for again once that is derived.
        if checklist := self.plans[0].judging.guides.get(story.premise.id):
            for baseline in self._baselines:
                yield compare_with(baseline, story, checklist, models, self.options.judge_max_tokens)

    def result(self) -> tuple[BenchResult, BenchVerdicts]:
        (judged,) = self.judged()
        verdicts = stored_verdicts(judged, {task.id for task in self._given.tasks}, self._baselines)
        verdicts = replace(verdicts, notes=list(self._given.notes))
        return bench_result(judged, verdicts, self._options.length_margin), verdicts


def bench_folder(runs_dir: Path, model: ModelId, run_id: str | None, benchmark: str | None) -> RunFolder:
    return folder_for(runs_dir, model, "_".join(filter(None, [run_id, benchmark])) or None)


def _continue(folder: RunFolder, wanted: Run, tasks: Sequence[Premise]) -> Run:
    """Add tasks to the stored run. They are matched by id, since two with one text are two tasks."""
    run = wanted
    if folder.exists() and holds_work(folder):
        run = folder.run()
        if run.pipeline and wanted.pipeline:
            run = continue_run(folder, wanted)[0]
        elif (run.kind, run.writer) != (wanted.kind, wanted.writer):
            raise _apart(folder, "holds responses from another source")
    premises = {premise.id: premise for premise in run.premises}
    for task in tasks:
        was = premises.get(task.id, task)
        sampler = was.sampler and was.sampler.without_keys
        if (was.text, was.history, sampler) != (task.text, task.history, task.sampler):
            raise _apart(folder, f"has another task under the id {task.id}")
        premises[task.id] = task.model_copy(update={"sampler": was.sampler})
    return run.model_copy(update={"premises": tuple(premises.values())})


def _new_texts(folder: RunFolder, tasks: Sequence[Premise], responses: Responses) -> dict[str, GivenText]:
    texts = {}
    for task in tasks:
        name, text = story_id(task, 1), responses.texts.get(task.id)
        chapters = () if text is None else (GivenChapter(text=text),)
        stored = folder.given_text(name)
        # Version 1.0 stored some responses with their reasoning. The report says so.
        if stored and stored.chapters and chapters and split_reasoning(stored.chapters[0].text)[0] != text:
            raise _apart(folder, f"has another response to task {task.id}")
        if stored is None or (chapters and not stored.chapters):
            failure = None if chapters else NO_RESPONSE
            texts[name] = GivenText(story=name, chapters=chapters, expected_chapters=1, failure=failure)
    return texts


def _apart(folder: RunFolder, cause: str) -> InputError:
    return InputError(f"Run {folder.name} {cause}. Add --run-id NAME to start a separate run.")
