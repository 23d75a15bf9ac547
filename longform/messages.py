"""What is asked of a model and what comes back, in terms that no provider owns."""

import functools
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from longform.hidden_keys import hide


class Record(BaseModel):
    """Base of everything stored or read from a file: a misspelt field is an error."""

    # A validator is built at its first use, which keeps start-up short.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Hashed(Record):
    """A record whose dump is hashed or stored, and so must not change when the record gains a field.

    An optional field is left out of the dump while it has its default, unless `format_1` names it.
    """

    format_1: ClassVar[str] = ""
    """The optional fields that format 1 always wrote, between spaces. Never add to it."""

    @model_serializer(mode="wrap")
    def _without_later_defaults(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        data: dict[str, Any] = dump(self)
        for name, default in _later_defaults(type(self)).items():
            if getattr(self, name) == default:
                data.pop(name, None)
        return data


@functools.cache
def _later_defaults(model: type[Hashed]) -> dict[str, Any]:
    return {
        name: one.get_default(call_default_factory=True)
        for name, one in model.model_fields.items()
        if not one.is_required() and name not in model.format_1.split()
    }


class Message(Hashed):
    role: Literal["system", "user", "assistant"]
    content: str


class Sampler(Hashed):
    """How to sample. `None` leaves a setting to the server."""

    format_1 = (
        "temperature min_p top_p top_k repetition_penalty no_repeat_ngram_size seed reasoning_effort extra"
    )

    temperature: float | None = None
    min_p: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    repetition_penalty: float | None = None
    no_repeat_ngram_size: int | None = None
    seed: int | None = None
    reasoning_effort: str | None = None
    extra: dict[str, Any] = {}

    @property
    def without_keys(self) -> "Sampler":
        """What is stored and compared. Format 1 stored a key that was among the extra fields."""
        return self.model_copy(update={"extra": hide(self.extra)}) if self.extra else self

    @property
    def is_repeatable(self) -> bool:
        """Whether the same request should get the same reply."""
        return self.temperature == 0 or self.seed is not None


class ModelId(Record):
    """Which model answers. It holds no address and no key, so it is safe to store and share."""

    provider: str
    """`anthropic`, `openai`, `openrouter`, `hf`, `endpoint` (the role's own URL) or `imported`."""
    name: str
    fingerprint: str | None = None
    """Of the weights, for `hf`."""

    @property
    def identity(self) -> str:
        """What the model's calls are filed under. Weights are the same wherever their folder is moved."""
        return self.fingerprint or f"{self.provider}:{self.name}"


@dataclass(frozen=True)
class Choice:
    """One part of a constrained reply: `prefix` is written for the model, which then picks an option."""

    prefix: str
    options: tuple[str, ...] = ()
    """Empty means a short stretch of free text on one line, without double quotes or backslashes."""


@dataclass(frozen=True)
class Request:
    """A request to a model. `messages`, `sampler` and `schema` say what is asked, and the rest only how."""

    messages: tuple[Message, ...]
    sampler: Sampler = field(default_factory=Sampler)
    schema: dict[str, Any] | None = None
    """Ask the server for JSON of this shape."""
    max_tokens: int = 16_000
    form: tuple[Choice, ...] = ()
    """The reply's layout, for providers that can force one token by token (`hf`). Others ignore it."""
    cache: Literal["none", "conversation", "ending", "prefix"] = "none"
    """`conversation`: the next request extends this one. `ending`: a conversation's last request.
    `prefix`: others share its start."""
    cache_breaks: tuple[int, ...] = ()
    """For `prefix`: offsets in the last message at which shared parts end, widest sharing first."""
    cache_group: str = ""
    """The same for requests that share a prefix."""
    cache_hour: bool = False
    """Keep the cache entry for an hour, where that is a choice."""


class Usage(Record):
    """Token counts. `input` includes cache reads and writes, and `output` includes reasoning."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_hour: int = 0
    """The part of `cache_write` that is kept for an hour."""
    reasoning: int = 0
    estimated: bool = False
    """The server did not give these counts."""


Stop = Literal["end", "length", "refusal", "broken", "unknown"]


class Reply(Hashed):
    format_1 = "reasoning raw stop native_stop served_model server sent dropped usage billed_usd"

    text: str
    """The answer alone."""
    reasoning: str = ""
    raw: str | None = None
    """The content as sent, when it differs from `text`."""
    stop: Stop = "end"
    """`broken`: the reply ended before it was done. `unknown`: we do not know what `native_stop` means."""
    native_stop: str | None = None
    served_model: str | None = None
    server: str | None = None
    """The serving program, where it gives itself away, such as `ollama`."""
    weights: str | None = None
    """A digest of what a self-hosted server said that it had loaded."""
    counts_lost: bool = False
    """The server gives token counts and they did not arrive, so any hidden reasoning went uncounted."""
    window: int | None = None
    """The context window that a self-hosted server said that it had."""
    sent: dict[str, Any] = {}
    """The request's settings as they really left, without the messages."""
    dropped: tuple[str, ...] = ()
    """Settings that were asked for and that this model or server does not take."""
    usage: Usage | None = None
    billed_usd: float | None = None
    """What the server itself said that the call cost."""
