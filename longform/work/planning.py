"""From options to a plan. Nothing here writes or calls."""

from typing import Any

from longform.calls.ledger import Seat
from longform.errors import InputError
from longform.judging.rubric import load_rubric
from longform.messages import ModelId
from longform.options import JudgeOptions, RunOptions, WriterCallOptions
from longform.providers import routing
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.records import Run
from longform.work.judges import add_judges, latest_judgings
from longform.work.plan import Plan
from longform.work.resume import continue_run
from longform.writing.conversation import Limits
from longform.writing.pipeline import load_pipeline
from longform.writing.premises import load_premises


def writer_seat(options: WriterCallOptions, *, batched: bool = False) -> Seat:
    url = routing.role_url("test", options.test_url)
    return Seat("writer", routing.identify(options.test_model, url), url, options.test_price, batched)


def wanted_run(options: RunOptions, writer: ModelId) -> Run:
    sizes = {"chapters": options.chapters, "chapter_words": options.chapter_words}
    pipeline = load_pipeline(options.pipeline).model_copy(update={k: v for k, v in sizes.items() if v})
    return Run(
        created=now(),
        writer=writer,
        sampler=options.sampler,
        pipeline=pipeline.model_dump(),
        premises=tuple(load_premises(options.prompts)[: options.limit]),
        iterations=options.iterations,
        token_limits=(options.max_tokens,),
    )


def plan_run(
    folder: RunFolder,
    writer: Seat,
    options: RunOptions,
    wanted: Run | None = None,
    rubric: dict[str, Any] | None = None,
) -> Plan:
    """`wanted` and `rubric` are for turns and instructions that do not come from the options."""
    if options.skip_generation:
        if not folder.exists():
            raise InputError(f"--skip-generation needs stored stories, and {folder.path} has none.")
        return plan_judging(folder, options, limit=options.limit, rubric=rubric)
    run, premises = continue_run(folder, wanted or wanted_run(options, writer.model))
    limits = Limits(options.max_tokens, options.context_tokens)
    return add_judges(
        Plan(folder, run, options, premises, options.iterations, [], writer, limits), [], rubric
    )


def plan_judging(
    folder: RunFolder,
    options: JudgeOptions,
    *,
    limit: int | None = None,
    rubric: dict[str, Any] | None = None,
) -> Plan:
    """What the options leave unsaid is taken from the run's latest judging, so that gaps get filled."""
    run = folder.run()
    plan = Plan(folder, run, options, list(run.premises[:limit]), run.iterations, [])
    latest = latest_judgings(folder, run)
    if (
        not rubric
        and latest
        and latest[0].judge.provider == "imported"
        and options.method in (None, "rubric")
    ):
        # Its instructions are unknown, so the same criteria are asked in our words.
        rubric = load_rubric(latest[0].rubric_name).model_dump()
    return add_judges(plan, latest, rubric)
