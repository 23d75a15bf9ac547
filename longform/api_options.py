"""The options of `longform.run` and `longform.judge` as typed keywords. A test holds them to options.py."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict


class JudgeKeywords(TypedDict, total=False):
    judge_model: str | Sequence[str]
    judge_url: str | None
    judge_price: str | None
    judge_max_tokens: int
    judge_context_tokens: int | None
    judge_reasoning_effort: str | None
    judge_extra: dict[str, Any]
    judge_json: bool
    method: Literal["rubric", "criteria", "checklist", "reference"] | None
    reference: str | Path | None
    guides: str | Path | None
    rubric: str | Path | None
    redo_judging: bool
    skip_chapter_judging: bool
    skip_final_judging: bool
    runs_dir: str | Path
    threads: int
    budget: float | None
    batch: Literal["judge", "all"] | None
    cache: bool
    max_retries: int
    retry_delay: float
    request_timeout: float


class RunKeywords(JudgeKeywords, total=False):
    test_url: str | None
    test_price: str | None
    run_id: str | None
    reasoning_effort: str | None
    extra: dict[str, Any]
    prompts: str | Path | None
    limit: int | None
    iterations: int
    pipeline: str | Path
    chapters: int | None
    chapter_words: int | None
    max_tokens: int
    context_tokens: int | None
    temperature: float
    min_p: float
    top_p: float | None
    top_k: int | None
    repetition_penalty: float | None
    no_repeat_ngram_size: int | None
    seed: int | None
    skip_generation: bool
    data_dir: str | Path | None
    runs_file: str | Path | None
    save_interval: int | None
