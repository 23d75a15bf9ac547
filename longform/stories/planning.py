"""From options to a plan. Nothing here writes or calls."""

from typing import Any

from longform.calls.ledger import ModelConfig
from longform.errors import InputError
from longform.judging.rubric import load_rubric
from longform.messages import ModelId
from longform.options import JudgeOptions, RunOptions, WriterCallOptions
from longform.providers import routing
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.records import Judging, Run
from longform.stories.judges import add_judges, latest_judgings
from longform.stories.plan import Plan
from longform.stories.resume import continue_run
from longform.writing.conversation import Limits
from longform.writing.pipeline import load_pipeline
from longform.writing.premises import load_premises

EQBENCH_RUBRICS = ("eqbench", "eqbench-v1.1")


def writer_config(options: WriterCallOptions, *, batched: bool = False) -> ModelConfig:
    url = routing.role_url("test", options.test_url)
    return ModelConfig("writer", routing.identify(options.test_model, url), url, options.test_price, batched)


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
    writer: ModelConfig,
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
    latest = latest_judgings(folder, run)
    if latest and not rubric and (rubric := _eqbench_rubric(latest[0], options)):
        options = options.model_copy(update={"rubric": None})
    return add_judges(
        Plan(folder, run, options, list(run.premises[:limit]), run.iterations, []), latest, rubric
    )


def _eqbench_rubric(latest: Judging, options: JudgeOptions) -> dict[str, Any] | None:
    """The rubric that follows a judging made under EQ-Bench's instructions."""
    if (
        options.method not in (None, "rubric")
        or options.reference
        or latest.rubric_name not in EQBENCH_RUBRICS
    ):
        return None
    if latest.judge.provider == "imported":
        # The instructions are unknown, so the same criteria are asked in our words.
        return None if options.rubric else load_rubric(latest.rubric_name).model_dump()
    if options.rubric in EQBENCH_RUBRICS and not latest.rubric["instructions"]:
        # They came from a data folder. The versions differ only in arithmetic, so no call is needed.
        return latest.rubric | load_rubric(options.rubric).model_dump(include={"name", "structure_penalty"})
    return None
