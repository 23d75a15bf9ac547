"""The options of `longform branch`."""

from pathlib import Path
from typing import Any

from pydantic import field_validator

from longform.options import (
    CallOptions,
    JudgeCallOptions,
    MethodName,
    extra_fields,
    option,
)


class BranchOptions(CallOptions, JudgeCallOptions):
    chapter: tuple[int, ...] = option((), "The chapter to write again. Repeat it for several.")
    samples: int = option(4, "Candidates for each chapter of each story.", ge=1, le=1000)
    story: tuple[str, ...] = option(
        (), "Only this story, by its id, premise id or title. Repeat it for several."
    )
    limit: int | None = option(None, "Only the first N premises.", ge=1)

    test_model: str | None = option(None, "The model that writes. Default: the run's own.", min_length=1)
    test_url: str | None = option(None, "The writer's own endpoint. Also TEST_API_URL.")
    test_price: str | None = option(None, "The writer's price: dollars per million tokens, as IN,OUT.")
    run_id: str | None = option(None, "Keeps models of one name apart: the id of the writer's own run.")
    max_tokens: int | None = option(None, "The most tokens in one reply. Default: the original's.", ge=1)
    context_tokens: int | None = option(
        None, "Fit this window by keeping the plan and the latest chapters.", ge=256
    )
    temperature: float | None = option(None, "Sampling temperature.", ge=0)
    min_p: float | None = option(None, "Minimum token probability, relative to the likeliest.", ge=0, le=1)
    top_p: float | None = option(None, "Nucleus sampling.", gt=0, le=1)
    top_k: int | None = option(None, "Sample from the K likeliest tokens.")
    repetition_penalty: float | None = option(None, "Penalty on tokens already used.", gt=0)
    no_repeat_ngram_size: int | None = option(None, "Ban repeats of this many tokens (hf: only).", ge=1)
    seed: int | None = option(None, "Sampling seed, from which each candidate gets its own.")
    reasoning_effort: str | None = option(None, "Reasoning effort, such as low or high.")
    extra: dict[str, Any] = option({}, "Extra request fields, as a JSON object.")

    judge_model: tuple[str, ...] = option((), "The judge; several make a panel. Default: the run's own.")
    method: MethodName | None = option(None, "How to judge. Default: as the run was.")
    rubric: str | None = option(None, "A bundled rubric's name or a TOML file. Default: the run's.")
    reference: str | None = option(None, "For --method reference: the run whose stories are pinned at 8.")
    guides: Path | None = option(None, "For --method criteria or checklist: a file of your own.")
    budget: float | None = option(None, "Cap what all this run's branches cost, in US dollars.", ge=0)

    _parse_extra = field_validator("extra", mode="before")(extra_fields)
