"""The options of commands that call models, declared once for flags, sweep files and Python."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from longform.errors import InputError, flag, reason_of
from longform.languages import checked_code
from longform.messages import Record, Sampler
from longform.templates import suggest

DEFAULT_JUDGE = "anthropic:claude-sonnet-4-6"
JUDGE_MAX_TOKENS = 8_000
USUAL_CHAPTERS, USUAL_WORDS = 8, 1_000
MOST_CHAPTERS = 1_000
MethodName = Literal["rubric", "criteria", "checklist", "reference"]
"""The judging methods. Each is the module of that name in `judging/methods/`."""
DEFAULT_METHOD = "rubric"
Options = TypeVar("Options", bound=BaseModel)


def option(default: Any, help: str, *, env: str | None = None, **limits: Any) -> Any:
    return Field(default, description=help, json_schema_extra={"env": env}, **limits)


def extra_fields(value: object) -> object:
    try:
        fields = json.loads(value) if isinstance(value, str) else value
    except ValueError as error:
        raise ValueError(f'it must be a JSON object such as {{"top_a": 0.2}} ({error})') from error
    if isinstance(fields, dict) and fields.get("n") not in (None, 1):
        raise ValueError(
            f"n = {fields['n']} would pay for replies that are never used. Leave it out; "
            f"{flag('iterations')} writes more stories"
        )
    return fields


def _one_or_many(value: object) -> object:
    return (value,) if isinstance(value, str) else value


class CallOptions(Record):
    """Calls and cost"""

    model_config = ConfigDict(allow_inf_nan=False)

    runs_dir: Path = option(Path("runs"), "The folder that holds runs.")
    threads: int = option(4, "Calls in flight for each of writer and judge.", ge=1)
    budget: float | None = option(None, "Cap the run's spend in US dollars, across resumes.", ge=0)
    batch: Literal["judge", "all"] | None = option(None, "Use the provider's half-price batch API.")
    cache: bool = option(True, "Ask the provider to cache prompts.")
    max_retries: int = option(7, "Retries of a call that fails.", env="MAX_RETRIES", ge=0)
    retry_delay: float = option(1.0, "Seconds before the first retry; it doubles.", env="RETRY_DELAY", ge=0)
    request_timeout: float = option(
        300.0, "Seconds of silence after which a call counts as stalled.", env="REQUEST_TIMEOUT", gt=0
    )
    retry_failed: bool = option(False, "Also ask again what should fail again, such as a cut-off verdict.")
    allow_truncation: bool = option(False, "Use replies from a server that read only part of the prompt.")
    allow_finish_reason: tuple[str, ...] = option((), "Take this unknown finish reason for a normal end.")

    _listed = field_validator("allow_finish_reason", mode="before")(_one_or_many)


class JudgeCallOptions(Record):
    """Judge"""

    model_config = ConfigDict(allow_inf_nan=False)

    judge_model: tuple[str, ...] = option((), f"The judge; several make a panel. Default: {DEFAULT_JUDGE}.")
    judge_url: str | None = option(None, "The judge's own endpoint. Also JUDGE_API_URL.")
    judge_price: str | None = option(None, "The judge's price: dollars per million tokens, as IN,OUT.")
    judge_max_tokens: int = option(JUDGE_MAX_TOKENS, "The most tokens in one of the judge's replies.", ge=1)
    judge_context_tokens: int | None = option(
        None, "The judge's window. A longer text is judged in parts, and the report says so.", ge=1024
    )
    judge_reasoning_effort: str | None = option(None, "The judge's reasoning effort, such as low or high.")
    judge_extra: dict[str, Any] = option({}, "Extra request fields for the judge, as a JSON object.")
    judge_json: bool = option(False, "Ask for schema-constrained JSON, for judges that lose the format.")

    _parse_judge_extra = field_validator("judge_extra", mode="before")(extra_fields)

    _listed_judges = field_validator("judge_model", mode="before")(_one_or_many)

    @field_validator("judge_model")
    @classmethod
    def _split_at_commas(cls, listed: tuple[str, ...]) -> tuple[str, ...]:
        """Split `a,b` into a panel, as EQ-Bench does, unless it names a checkpoint's folder."""
        names: list[str] = []
        for one in listed:
            is_folder = os.path.isdir(os.path.expanduser(one.partition("hf:")[2]))
            names += [one] if is_folder else filter(None, map(str.strip, one.split(",")))
        return tuple(names)

    @property
    def says_how_to_ask(self) -> bool:
        """Whether any option sets how the judge is asked, so that no earlier judge's settings apply."""
        return bool(self.judge_extra or self.judge_reasoning_effort or self.judge_json)


class JudgingOptions(Record):
    """Judging"""

    model_config = ConfigDict(allow_inf_nan=False)

    method: MethodName | None = option(None, "How to judge. Default: rubric.")
    reference: str | None = option(None, "For --method reference: the run whose stories are pinned at 8.")
    guides: Path | None = option(None, "For --method criteria or checklist: a file of your own.")
    rubric: str | None = option(None, "A bundled rubric's name or a TOML file. Default: longform.")
    redo_judging: bool = option(False, "Judge afresh if this judging is complete; earlier ones are kept.")
    skip_chapter_judging: bool = option(False, "Ask for no chapter verdicts this time.")
    skip_final_judging: bool = option(False, "Ask for no whole-story verdicts this time.")

    @property
    def named_method(self) -> str | None:
        return self.method or ("reference" if self.reference else None)


class WriterCallOptions(Record):
    """Writer"""

    model_config = ConfigDict(allow_inf_nan=False)

    test_model: str = option(
        ..., "The model that writes, such as openai:gpt-6.2-sol or hf:FOLDER.", min_length=1
    )
    test_url: str | None = option(None, "The writer's own endpoint. Also TEST_API_URL.")
    test_price: str | None = option(None, "The writer's price: dollars per million tokens, as IN,OUT.")
    run_id: str | None = option(None, "Keeps runs of one model apart: the folder becomes ID_MODEL.")
    reasoning_effort: str | None = option(None, "Reasoning effort, such as low or high.")
    extra: dict[str, Any] = option({}, "Extra request fields, as a JSON object.")

    _parse_extra = field_validator("extra", mode="before")(extra_fields)


class WritingOptions(Record):
    """Writing"""

    model_config = ConfigDict(allow_inf_nan=False)

    prompts: Path | None = option(
        None, "The premises: extended, for all 60; or your own TOML, JSON, JSONL, CSV or text file."
    )
    limit: int | None = option(None, "Use the first N premises.", ge=1)
    against: str | None = option(
        None, "Stop once it is known which is better, this or RUN. Takes RUN's judge and premises."
    )
    iterations: int = option(1, "Stories for each premise.", ge=1, le=10_000)
    pipeline: str = option("longform", "How to write: a bundled name, FILE.toml or FILE.py:FUNCTION.")
    role: tuple[str, ...] = option(
        (), "Give a role of a pipeline in Python its own model, as NAME=MODEL. Repeat it for several."
    )
    role_price: tuple[str, ...] = option((), "A role's price: dollars per million tokens, as NAME=IN,OUT.")
    max_calls: int | None = option(
        None, "The most calls that a pipeline in Python makes for a story. Default: 40 a chapter.", ge=1
    )
    allow_changed_pipeline: bool = option(False, "Resume with changed code or roles; finished stories stay.")
    chapters: int | None = option(
        None, "Chapters in a story. Default: 8.", env="NUM_CHAPTERS", ge=1, le=MOST_CHAPTERS
    )
    chapter_words: int | None = option(
        None, "Words asked for in a chapter; characters in Chinese and Japanese. Default: 1,000 words.", ge=1
    )
    language: str | None = option(None, "The language to write in, such as zh or de. Default: English.")
    max_tokens: int = option(16_000, "The most tokens in one reply, reasoning included.", ge=1)
    context_tokens: int | None = option(
        None, "Fit this window by keeping the plan and the latest chapters.", ge=256
    )
    temperature: float = option(0.7, "Sampling temperature.", ge=0)
    min_p: float = option(0.1, "Minimum token probability, relative to the likeliest.", ge=0, le=1)
    top_p: float | None = option(None, "Nucleus sampling.", gt=0, le=1)
    top_k: int | None = option(None, "Sample from the K likeliest tokens.")
    repetition_penalty: float | None = option(None, "Penalty on tokens already used.", gt=0)
    no_repeat_ngram_size: int | None = option(None, "Ban repeats of this many tokens (hf: only).", ge=1)
    seed: int | None = option(None, "Sampling seed; each further iteration adds one.")
    skip_generation: bool = option(False, "Make no writer call; judge the stories that are stored.")
    step: int | None = option(None, "Label the run with its checkpoint's training step.", ge=0)
    tag: tuple[str, ...] = option((), "Label the run, as KEY=VALUE. Repeat it for several.")

    _read_language = field_validator("language", mode="before")(checked_code)

    @field_validator("role", "role_price", "tag", mode="before")
    @classmethod
    def _as_pairs(cls, value: object) -> object:
        """Python and sweep files may give a table."""
        if isinstance(value, Mapping):
            return tuple(f"{name}={one}" for name, one in value.items())
        return _one_or_many(value)


class EqBenchOptions(Record):
    """EQ-Bench's own flags"""

    data_dir: Path | None = option(None, "Take premises, turns and rubric from an EQ-Bench data folder.")
    runs_file: Path | None = option(None, "Resume from this EQ-Bench runs file, and write back to it.")
    save_interval: int | None = option(None, "Accepted for EQ-Bench's sake; every call is saved at once.")


class SlopOptions(Record):
    """Slop"""

    slop_lists: Path | None = option(
        None, "Measure slop with the lists in this folder: from `slop derive`, or the published ones."
    )


class JudgeOptions(SlopOptions, CallOptions, JudgingOptions, JudgeCallOptions):
    """The options of `longform judge`."""

    @classmethod
    def among(cls, options: Record) -> Self:
        """Those of another command's options that `judge` has too."""
        return cls(**{name: value for name, value in options if name in cls.model_fields})


class RunOptions(EqBenchOptions, JudgeOptions, WritingOptions, WriterCallOptions):
    """The options of `longform run`."""

    @property
    def sampler(self) -> Sampler:
        return Sampler(**{name: getattr(self, name) for name in Sampler.model_fields}).without_keys


class CallKeywords(TypedDict, total=False):
    """The keywords of every Python function that asks a judge."""

    judge_model: str | Sequence[str]
    judge_url: str | None
    judge_price: str | None
    judge_max_tokens: int
    judge_context_tokens: int | None
    judge_reasoning_effort: str | None
    judge_extra: dict[str, Any]
    judge_json: bool
    rubric: str | Path | None
    runs_dir: str | Path
    threads: int
    budget: float | None
    cache: bool
    max_retries: int
    retry_delay: float
    request_timeout: float
    retry_failed: bool
    allow_truncation: bool
    allow_finish_reason: str | Sequence[str]


def options_with_environment(model: type[Options], given: Mapping[str, Any]) -> Options:
    """What is given wins over the environment. A path may stand for text."""
    given = {key: os.fspath(one) if isinstance(one, os.PathLike) else one for key, one in given.items()}
    variables = {
        name: variable
        for name, field in model.model_fields.items()
        if name not in given
        and isinstance(field.json_schema_extra, dict)
        and isinstance(variable := field.json_schema_extra.get("env"), str)
        and os.environ.get(variable)
    }
    try:
        return model(**{name: os.environ[variable] for name, variable in variables.items()}, **given)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]) if problem["loc"] else "options"
        if problem["type"] == "extra_forbidden":
            raise InputError(f"There is no option {name!r}. {suggest(name, model.model_fields)}") from None
        reason = reason_of(problem)
        raise InputError(f"{variables.get(name, name)}: {reason}.") from None
