"""`longform.score` and `longform.ascore`."""

from collections.abc import Iterable
from typing import Unpack

from longform.calls.own_loop import await_for, wait_for
from longform.errors import options_as_keys
from longform.training.score_input import Prompt, premises_of, texts_of
from longform.training.score_options import ScoreKeywords, score_options
from longform.training.score_task import ScoreTask, TextScore


def score(
    texts: Iterable[str],
    *,
    premise: str | None = None,
    prompts: Iterable[Prompt] | None = None,
    **options: Unpack[ScoreKeywords],
) -> list[TextScore]:
    """Judge each text as one chapter. A verdict that is stored is not paid for again, by any process.

    The judge is shown `premise`, or each text's own of `prompts`. A verdict that failed, or that the budget
    did not cover, has no `score`, and `missing` says why. Raises `InputError` for a wrong option, and
    `LongformError` when the judge cannot be used at all.
    """
    task = _task(texts, premise, prompts, options)
    return wait_for(task.job, task.scores)


async def ascore(
    texts: Iterable[str],
    *,
    premise: str | None = None,
    prompts: Iterable[Prompt] | None = None,
    **options: Unpack[ScoreKeywords],
) -> list[TextScore]:
    """`score`, to be awaited. If it is cancelled, the calls in flight are saved first."""
    task = _task(texts, premise, prompts, options)
    return await await_for(task.job, task.scores)


@options_as_keys()
def _task(
    texts: Iterable[str], premise: str | None, prompts: Iterable[Prompt] | None, options: ScoreKeywords
) -> ScoreTask:
    listed = texts_of(texts)
    return ScoreTask(listed, premises_of(len(listed), premise, prompts), score_options(options))
