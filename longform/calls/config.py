"""A model in a role, with the address, key and price that the user's options give it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from longform.errors import InputError, flag
from longform.messages import ModelId
from longform.options import WriterCallOptions
from longform.providers import prices, routing
from longform.providers.routing import FlagPrefix
from longform.store.records import Role


@dataclass(frozen=True)
class ModelConfig:
    role: Role
    model: ModelId
    url: str | None = None
    given_price: str | None = None
    batched: bool = False
    key_variable: str | None = None
    """The variable that holds the key for `url`, if not the role's usual one."""
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """The extra request fields as the user gave them. A stored sampler has its keys hidden."""

    @property
    def prefix(self) -> FlagPrefix:
        """The word that this role's flags and variables begin with."""
        return "test" if self.role == "writer" else "judge"

    @property
    def in_process(self) -> bool:
        return self.model.provider == "hf"

    @property
    def caches(self) -> bool:
        """Whether its server is one that we ask to cache prompts, or that caches them unasked."""
        return bool(routing.billing_provider(self.model, self.url)) or "/messages" in (self.url or "")

    @property
    def half_price(self) -> bool:
        """Whether its calls go to a batch API that is known to halve the price."""
        return self.batched and routing.billing_provider(self.model, self.url) in ("anthropic", "openai")

    @functools.cached_property
    def price(self) -> prices.Price | None:
        if not self.given_price:
            return prices.find_price(self.model, self.url)
        try:
            return prices.parse_price(self.given_price)
        except InputError as error:
            raise InputError(f"{flag(self.prefix + '_price')}: {error}") from None

    def own_flag(self, option: str) -> str:
        return role_flag(self.role, option)


def role_flag(role: Role, option: str) -> str:
    """A role's flag for one of the writer's options, such as `max_tokens`."""
    return flag(option if role == "writer" else f"judge_{option}")


def writer_config(options: WriterCallOptions, *, batched: bool = False) -> ModelConfig:
    url = routing.role_url("test", options.test_url)
    model = routing.identify(options.test_model, url)
    return ModelConfig("writer", model, url, options.test_price, batched, extra=options.extra)


def config_for(configs: Sequence[ModelConfig], role: Role, model: ModelId) -> ModelConfig:
    """The one of a task's configs that answers for this model."""
    return next(one for one in configs if one.role == role and one.model.identity == model.identity)
