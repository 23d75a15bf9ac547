"""A benchmark as a run: each task is a premise, and its response a story of one chapter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from longform.bench.baselines import BASELINE_RECORDS, Baseline, duel_questions
from longform.bench.options import BenchOptions
from longform.calls.job import Job
from longform.calls.ledger import ModelConfig
from longform.calls.question import Answer, Question, stored_answer
from longform.errors import InputError
from longform.hashing import digest
from longform.messages import ModelId, Sampler
from longform.pairwise.judge import PairJudge, bundled_pair_wording
from longform.store.disk import now, unique_name
from longform.store.folder import RunFolder
from longform.store.locate import folder_for
from longform.store.records import GivenChapter, GivenText, Run
from longform.stories.callers import make_ready, open_callers
from longform.stories.commands import Outcome, Task, perform
from longform.stories.judges import add_judges
from longform.stories.plan import Plan
from longform.stories.planning import writer_config
from longform.stories.remaining import METHOD_TOKENS, Call, Estimate, estimate
from longform.stories.resume import continue_run, holds_work
from longform.story import Failure, Premise, story_id
from longform.writing.conversation import Limits, pipeline_of
from longform.writing.pipeline import Pipeline

NO_RESPONSE = Failure("no response", "The file of responses has none for this task.")
USUAL_RESPONSE_TOKENS = 800


@dataclass(frozen=True)
class Responses:
    model: str
    texts: Mapping[str, str]
    """By task id."""


@dataclass(frozen=True)
class Bench:
    """What a benchmark's files and published settings ask for."""

    name: str
    tasks: Sequence[Premise]
    sampler: Sampler
    max_tokens: int
    responses: Responses | None = None
    baselines: Sequence[Responses] = ()
    notes: Sequence[str] = ()


def bench_task(bench: Bench, options: BenchOptions) -> Task:
    if bench.responses:
        writer, model = None, ModelId(provider="imported", name=options.test_model or bench.responses.model)
    else:
        writer = writer_config(options, batched=options.batch == "all")
        model = writer.model
    folder = folder_for(options.runs_dir, model, "_".join(filter(None, [options.run_id, bench.name])))
    return Task(folder, lambda: _plan(folder, bench, model, writer, options))


def _plan(
    folder: RunFolder, bench: Bench, model: ModelId, writer: ModelConfig | None, options: BenchOptions
) -> Plan:
    own = {"reasoning_effort": options.reasoning_effort, "extra": options.extra}
    tasks = [
        task.model_copy(update={"sampler": task.sampler.model_copy(update=own)}) if task.sampler else task
        for task in bench.tasks
    ]
    one_turn = Pipeline(
        name=bench.name,
        chapters=1,
        chapter_words=None,
        first_chapter="{writing_prompt}",
        middle_chapter="",
        last_chapter="",
    )
    limits = Limits(options.max_tokens or bench.max_tokens)
    wanted = Run(
        created=now(),
        kind=bench.name,
        writer=model,
        sampler=bench.sampler.model_copy(update=own) if writer else Sampler(),
        pipeline=one_turn.model_dump() if writer else None,
        premises=(),
        token_limits=(limits.max_tokens,) if writer else (),
    )
    plan = Plan(folder, _continue(folder, wanted, tasks), options.judging, tasks, 1, [], writer, limits)
    if bench.responses:
        plan.given = _new_texts(folder, tasks, bench.responses)
    return add_judges(plan, [])


def _continue(folder: RunFolder, wanted: Run, tasks: Sequence[Premise]) -> Run:
    """Tasks are matched by id, since two with the same text are two tasks. Their details are refreshed."""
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
        if (was.text, was.history, was.sampler) != (task.text, task.history, task.sampler):
            raise _apart(folder, f"has another task under the id {task.id}")
        premises[task.id] = task
    return run.model_copy(update={"premises": tuple(premises.values())})


def _new_texts(folder: RunFolder, tasks: Sequence[Premise], responses: Responses) -> dict[str, GivenText]:
    texts = {}
    for task in tasks:
        name, text = story_id(task, 1), responses.texts.get(task.id)
        chapters = () if text is None else (GivenChapter(text=text),)
        stored = folder.given_text(name)
        if stored and stored.chapters and chapters and stored.chapters != chapters:
            raise _apart(folder, f"has another response to task {task.id}")
        if stored is None or (chapters and not stored.chapters):
            failure = None if chapters else NO_RESPONSE
            texts[name] = GivenText(story=name, chapters=chapters, expected_chapters=1, failure=failure)
    return texts


def _apart(folder: RunFolder, cause: str) -> InputError:
    return InputError(f"Run {folder.name} {cause}. Add --run-id NAME to start a separate run.")


def baselines_of(bench: Bench, plan: Plan) -> list[Baseline]:
    judging = plan.judges[0].judging
    judge = PairJudge(
        model=judging.judge,
        sampler=judging.sampler,
        structured=judging.structured,
        instructions=bundled_pair_wording(),
    )
    return [Baseline(name=one.model, judge=judge, responses=dict(one.texts)) for one in bench.baselines]


async def perform_bench(job: Job, bench: Bench, task: Task) -> Outcome:
    """Answer and score as any run does, and then compare with the baselines."""
    outcome = await perform(job, task)
    plan, baselines = outcome.plan, baselines_of(bench, outcome.plan)
    if not baselines or job.stopped:
        return Outcome(plan, outcome.complete and not baselines)
    folder = plan.folder
    async with (
        folder.lock(job.check),
        open_callers(job, folder, [plan.judges[0].config], plan.options) as callers,
    ):
        for baseline in baselines:
            name = unique_name(f"{baseline.name}_{plan.judging.name}")
            earlier = folder.document(BASELINE_RECORDS, name, Baseline)
            responses = (earlier.responses if earlier else {}) | baseline.responses
            folder.save_document(BASELINE_RECORDS, name, baseline.model_copy(update={"responses": responses}))
        if questions := list(_unasked(plan, baselines)):
            await make_ready(callers)
        job.tally.calls.total += len(questions)
        answers = await job.gather(map(callers[0].ask, questions))
    return Outcome(plan, outcome.complete and all(answers))


def estimate_bench(bench: Bench, plan: Plan) -> Estimate:
    questions = _unasked(plan, baselines_of(bench, plan), foresee=plan.writer is not None)
    return estimate(plan, (Call(plan.judges[0].config, one, METHOD_TOKENS["reference"]) for one in questions))


def _unasked(plan: Plan, baselines: Sequence[Baseline], *, foresee: bool = False) -> Iterator[Question[int]]:
    """Task by task, so that a budget that runs out leaves whole pairs against every baseline."""
    pipeline, guides = pipeline_of(plan.run), plan.judges[0].judging.guides
    for task in plan.premises if baselines else ():
        story = plan.story(pipeline, task, 1)
        # A pair that was judged without its checklist would be paid for again once that is derived.
        if not (story.complete or foresee) or not (task.id in guides or task in plan.underived):
            continue
        own = story.chapters[0].text if story.complete else digest(task.id) + " the" * USUAL_RESPONSE_TOKENS
        checklist, most = guides.get(task.id, []), plan.options.judge_max_tokens
        questions = {q.key: q for one in baselines for q in duel_questions(one, task, own, checklist, most)}
        yield from (q for q in questions.values() if not isinstance(stored_answer(plan.folder, q), Answer))
