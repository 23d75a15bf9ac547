"""The one method that a provider has, and the ways in which it can fail."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from longform.messages import ModelId, Reply, Request

Fault = Literal[
    "throttled",  # 429, 529 or a temporary 402: wait, and send fewer at once
    "transient",  # 5xx, a dropped or stalled connection, an error or a web page inside a 200
    "unreachable",  # no connection could be made
    "setting",  # a setting was refused; the provider has adapted, so ask again at once
    "overflow",  # the conversation does not fit the model's window
    "too slow",  # the reply went on past its deadline
    "rejected",  # this request will never be accepted, though others may be
    "fatal",  # a wrong key, an unknown model or no quota: no request will be accepted
]


class ProviderError(Exception):
    """A failed call. The message names the cause and the next step, and never holds a key."""

    def __init__(
        self,
        fault: Fault,
        message: str,
        *,
        retry_after: float | None = None,
        partial: Reply | None = None,
        option: str | None = None,
        cause: str = "",
        maybe_billed: bool = False,
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.cause = cause
        """A key of `faults.MESSAGES`, or `no batches`, if the cause is known."""
        self.maybe_billed = maybe_billed
        """The server may have done the work, though we never heard what it cost."""
        self.retry_after = retry_after
        self.option = option
        """The writer's name for an option that may help. The caller names its own role's."""
        self.partial = partial
        """What arrived of a reply that had begun, and so may be billed; its `stop` is `broken`."""


class Provider(Protocol):
    """Translates a request and classifies a failure. It never retries."""

    model: ModelId
    address: str
    """Providers with one address share one rate limit. Never stored."""

    async def complete(self, request: Request, on_start: Callable[[], None]) -> Reply:
        """Make one attempt. `on_start` is called when the reply begins, and so its prefix is cached."""

    async def close(self) -> None: ...


@runtime_checkable
class ProbedProvider(Provider, Protocol):
    async def open(self) -> None:
        """Load the SDK now rather than at the first call."""

    async def probe(self) -> None:
        """Raise if a free request shows that the key, the model or the address is wrong."""


@dataclass(frozen=True)
class BatchListing:
    """A batch that the account holds, as far as the provider's list tells."""

    id: str
    created: float
    size: int | None
    tag: str | None
    """The tag that it was submitted with, where the provider keeps one."""


@runtime_checkable
class BatchProvider(Provider, Protocol):
    """A provider with a half-price batch API. Every method may raise `ProviderError`."""

    async def submit_batch(self, requests: Mapping[str, Request], tag: str) -> str:
        """Submit requests under their custom ids, and return the batch's id."""

    async def list_batches(self, since: float) -> list[BatchListing]:
        """The batches created at or after this Unix time."""

    async def batch_results(self, batch_id: str) -> dict[str, Reply | ProviderError] | None:
        """Outcomes by custom id, or `None` while it runs. Expired items are `transient` errors or absent."""

    def settings_for(self, request: Request) -> tuple[dict[str, object], tuple[str, ...]]:
        """`Reply.sent` and `Reply.dropped` for this request, which a batch's results do not repeat."""
