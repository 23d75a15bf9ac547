"""What a user should hear before any money is spent."""

import logging

from longform.calls.job import Job
from longform.providers import prices
from longform.providers.families import kinship_warnings
from longform.stories.plan import Plan
from longform.stories.remaining import PLANNING_TOKENS, TOKENS_PER_WORD_ASKED
from longform.writing.conversation import pipeline_of

log = logging.getLogger(__name__)

PROMPT_TOKENS = 240
"""About what one turn's instructions take."""


def warn_beforehand(job: Job, plan: Plan, *, writing: bool) -> None:
    if job.tally.calls.total:
        for warning in kinship_warnings(plan.run.writer, (judge.config.model for judge in plan.judges)):
            job.warn_once(warning)
    pipeline, writer = pipeline_of(plan.run), plan.writer
    if not (writing and writer and pipeline):
        return
    turns = len(pipeline.planning) + pipeline.chapters
    if writer.batched:
        job.warn_once(
            f"--batch all takes one round for each of the {turns} turns and one for judging. "
            "A round usually takes under an hour, and may take 24."
        )
    chapter = TOKENS_PER_WORD_ASKED * (pipeline.chapter_words or 1000)
    replies = [PLANNING_TOKENS] * len(pipeline.planning) + [chapter] * pipeline.chapters
    needed = sum(min(reply, plan.limits.max_tokens) + PROMPT_TOKENS for reply in replies)
    window = prices.context_window(writer.model, writer.url)
    if window and window < min(needed, plan.limits.context_tokens or needed):
        job.warn_once(
            f"A story needs about {round(needed, -2):,.0f} tokens, and {writer.model.name} has a window of "
            f"{window:,}. Add --context-tokens {window} to keep the plan and the latest chapters that fit."
        )


def note_reuse(plan: Plan) -> None:
    """Why a command makes no call, in case the user expected some."""
    judging = plan.judging
    if judging.name not in {stored.name for stored in plan.folder.judgings()}:
        log.info("Weighing the stored verdicts again as %s, which needs no call.", judging.name)
        return
    advice = ""
    if plan.writer and plan.writer.model.provider == "endpoint":
        advice = " If the server now holds other weights, add --run-id NAME."
    elif not plan.writer and not plan.options.rubric:
        advice = f" It keeps its own copy of {judging.rubric_name}; give --rubric FILE to use your edits."
    log.info(
        "Nothing is left to do: reusing %s, begun %s.%s", plan.folder.name, plan.run.created[:10], advice
    )
