"""A judge: a model and how it is asked. Every command chooses one here, and builds its requests here."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, TypeVar

from longform.calls.config import ModelConfig
from longform.calls.question import Question, key_for
from longform.errors import InputError, flag
from longform.hashing import digest
from longform.messages import Choice, Message, ModelId, Reply, Request, Sampler
from longform.options import DEFAULT_JUDGE, JUDGE_MAX_TOKENS, JudgeCallOptions
from longform.providers import prices, routing
from longform.providers.families import canonical_name

T = TypeVar("T")

COLD = Sampler(temperature=0)
TEXT = {"type": "string"}


class JudgeRecord(Protocol):
    """A stored record that names a judge, such as a judging or a continuity check."""

    @property
    def judge(self) -> ModelId: ...
    @property
    def sampler(self) -> Sampler: ...
    @property
    def structured(self) -> bool: ...
    @property
    def window(self) -> int | None: ...


@dataclass(frozen=True)
class JudgeSetup:
    """What must be equal for two judges' scores to be compared.

    The route to the model is no part of it, nor is whether the reply comes as JSON.
    """

    model: str
    settings: str
    imported: bool
    """It was asked by another program, in words that we do not know."""
    window: int | None


@dataclass(frozen=True)
class Judge:
    model: ModelId
    sampler: Sampler = COLD
    structured: bool = False
    """It is asked for schema-constrained JSON."""
    window: int | None = None
    """Its context window in tokens, if a text may have to be divided to fit."""
    max_tokens: int = JUDGE_MAX_TOKENS

    @classmethod
    def of(cls, record: JudgeRecord, max_tokens: int = JUDGE_MAX_TOKENS) -> Self:
        return cls(record.judge, record.sampler, record.structured, record.window, max_tokens)

    @property
    def fields(self) -> dict[str, Any]:
        """The fields of a `JudgeRecord`."""
        return {
            "judge": self.model,
            "sampler": self.sampler,
            "structured": self.structured,
            "window": self.window,
        }

    @property
    def setup(self) -> JudgeSetup:
        settings = json.dumps(self.sampler.without_keys.model_dump(exclude_defaults=True), sort_keys=True)
        return JudgeSetup(
            canonical_name(self.model), settings, self.model.provider == "imported", self.window
        )

    def asks_like(self, other: "Judge") -> bool:
        """Whether the two share their stored calls: one setup, by one route, in one form of reply."""
        ours, theirs = (
            (one.model.identity, one.sampler.without_keys, one.structured, one.window)
            for one in (self, other)
        )
        return ours == theirs

    def question(
        self,
        prompt: str,
        read: Callable[[Reply], T],
        *,
        story: str,
        step: str,
        usual_tokens: int,
        schema: dict[str, Any] | None = None,
        form: tuple[Choice, ...] = (),
        sample: int = 1,
        cache_breaks: tuple[int, ...] = (),
        cache_group: int = -1,
        counted_as: str = "verdicts",
    ) -> Question[T]:
        """Build a question, filed under `story`, `step` and `sample`.

        `schema` is sent if this judge is asked for JSON, and `form` if we choose its tokens ourselves.
        `cache_breaks` are where shared starts of the prompt end. The one at `cache_group` routes the request.
        """
        request = Request(
            messages=(Message(role="user", content=prompt),),
            sampler=self.sampler,
            schema=schema if self.structured else None,
            max_tokens=self.max_tokens,
            form=form if self.model.provider == "hf" else (),
            cache="prefix" if cache_breaks else "none",
            cache_breaks=cache_breaks,
            cache_group=digest(prompt[: cache_breaks[cache_group]]) if cache_breaks else "",
        )
        key = key_for(self.model, request, story, step, sample)
        return Question("judge", self.model, key, request, read, usual_tokens, (step,), counted_as=counted_as)


def choose_judges(
    options: JudgeCallOptions,
    usual: Sequence[Judge] = (),
    *,
    batched: bool = False,
    sampler: Sampler = COLD,
) -> list[tuple[ModelConfig, Judge]]:
    """The judges that the options name; else the `usual` ones, from earlier work; else the default.

    `sampler` belongs to the work at hand. A usual judge adds only what its user gave it: effort, extra
    fields and JSON. Its address never comes from the run.
    """
    url = routing.role_url("judge", options.judge_url)
    flags = Sampler(reasoning_effort=options.judge_reasoning_effort, extra=options.judge_extra).without_keys
    wanted = [] if options.judge_model else [one for one in usual if one.model.provider != "imported"]
    wanted = [replace(one, model=_reachable(one.model, url)) for one in wanted] or [
        Judge(routing.identify(name, url), flags, options.judge_json)
        for name in options.judge_model or [DEFAULT_JUDGE]
    ]
    chosen = {}
    for one in wanted:
        given, structured = (
            (flags, options.judge_json) if options.says_how_to_ask else (one.sampler, one.structured)
        )
        added = given.model_dump(include={"reasoning_effort", "extra"}, exclude_defaults=True)
        config = ModelConfig("judge", one.model, url, options.judge_price, batched, extra=options.judge_extra)
        own = sampler.model_copy(update=added)
        chosen[config] = Judge(one.model, own, structured, max_tokens=options.judge_max_tokens)
    return list(chosen.items())


def choose_judge(
    options: JudgeCallOptions, usual: Sequence[Judge], what: str, *, batched: bool, sampler: Sampler = COLD
) -> tuple[ModelConfig, Judge]:
    """Choose one judge, as `choose_judges` does. Of a usual panel, it takes the first."""
    first = [one for one in usual if one.model.provider != "imported"][:1]
    chosen, *others = choose_judges(options, first, batched=batched, sampler=sampler)
    if others:
        raise InputError(f"{what} takes one {flag('judge_model')}. Run it once for each judge; all are kept.")
    return chosen


def _reachable(model: ModelId, url: str | None) -> ModelId:
    if model.provider == "endpoint" and url is None:
        raise InputError(
            f"The run's judge, {model.name}, was on its own endpoint. Give it with {flag('judge_url')}."
        )
    return routing.identify(f"hf:{model.name}", url) if model.provider == "hf" else model


def choose_window(
    options: JudgeCallOptions,
    config: ModelConfig,
    earlier: Sequence[JudgeRecord] = (),
    *,
    look_up: bool = True,
) -> int | None:
    """The judge's context window: as given; else as it last used; else, with `look_up`, as published.

    Reusing the last one keeps the same splits, so stored verdicts still match.
    """
    used = (one.window for one in reversed(earlier) if one.judge.identity == config.model.identity)
    window = options.judge_context_tokens or next(filter(None, used), None)
    return window or (prices.context_window(config.model, config.url) if look_up else None)


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }
