"""The options of `longform.score` and `longform.reward`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from longform.errors import InputError
from longform.options import CallOptions, JudgeCallOptions, option, options_with_environment


class ScoreKeywords(TypedDict, total=False):
    judge_model: str | Sequence[str]
    judge_url: str | None
    judge_price: str | None
    judge_max_tokens: int
    judge_context_tokens: int | None
    judge_reasoning_effort: str | None
    judge_extra: dict[str, Any]
    judge_json: bool
    rubric: str | Path | None
    chapter_words: int | None
    runs_dir: str | Path
    run_id: str | None
    threads: int
    budget: float | None
    cache: bool
    max_retries: int
    retry_delay: float
    request_timeout: float
    retry_failed: bool
    allow_truncation: bool
    allow_finish_reason: str | Sequence[str]


class ScoreOptions(CallOptions, JudgeCallOptions):
    rubric: str | None = option(None, "A bundled rubric's name or a TOML file. Default: longform.")
    chapter_words: int | None = option(None, "The words that were asked for.", ge=1)
    run_id: str | None = option(None, "The name of the budget that the calls count against.")


def score_options(given: Mapping[str, object]) -> ScoreOptions:
    plain = {key: str(value) if isinstance(value, Path) else value for key, value in given.items()}
    options = options_with_environment(ScoreOptions, plain)
    if options.batch:
        raise InputError("Texts in memory are judged at once, never through a batch API. Leave out batch.")
    return options
