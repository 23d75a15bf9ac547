"""What the two HTTP adapters share: one attempt, and turning a failure into advice."""

import asyncio
import ssl
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any
from urllib.parse import quote

import httpx2
from socksio import SOCKSError

from longform.errors import flag
from longform.hidden_keys import hide, keys_in
from longform.messages import ModelId, Reply, Request
from longform.providers import hosting, wire
from longform.providers.base import BatchListing, ProviderError
from longform.providers.client import new_client
from longform.providers.endings import LOOPED, OVERRAN, filled_the_window
from longform.providers.faults import (
    MESSAGES,
    OPTION_FOR,
    ServerError,
    blames_key_or_model,
    classify,
    read_error,
)
from longform.providers.quirks import quirks_of
from longform.providers.routing import Endpoint
from longform.providers.settings import RequestBody, Settings, refused_requirement
from longform.providers.streamed import StreamedReply
from longform.providers.watch import Overdue, Stalled, Watch

CALLS_PER_CLIENT = 32
"""A client looks through all its connections at each request, so many calls are spread over several."""
PROBE_SECONDS = 5.0
PAGE_TRIES = 3
"""llama-server hangs up after a stream, so the next request may go out on a dead connection."""
MOST_LOOK_UPS = 3
"""Of a server whose free pages have never answered."""
_ANSWER_LOST = (200, 504, 524)
"""Statuses after which the work may have been done: a success that cannot be read, or a gateway's timeout."""


class RemoteProvider(ABC):
    path: str
    streamed: type[StreamedReply]

    def __init__(self, model: ModelId, endpoint: Endpoint, timeout: float) -> None:
        self.model = model
        self.address = endpoint.base_url
        self._endpoint = endpoint
        self._timeout = timeout
        self._settings = Settings(quirks_of(model.name, endpoint.dialect), endpoint.speaks_anthropic)
        self._clients: list[Any] = []
        self._places: list[Any] = []
        """Each client, once for every further call that it has room for."""
        self._opening = asyncio.Lock()
        self._key_works = False
        self._gives_counts = not endpoint.dialect.endswith("compatible")
        self._pages_answer = False
        self._look_ups = 0
        self._hosting: hosting.Hosting | None = None

    async def complete(self, request: Request, on_start: Callable[[], None]) -> Reply:
        await self.open()
        body = self._settings.body_for(request, stream=True)
        streamed = self.streamed()
        try:
            await self._receive(body, streamed, on_start)
        except Exception as raised:
            if (problem := _problem(raised)) is None:
                raise
            if streamed.begun and isinstance(problem, ServerError) and "token repeat limit" in problem.text:
                streamed.cut_off(LOOPED)
            # Once the server has said why it stopped, the text is whole and paid for, whatever follows.
            if streamed.stop == "broken":
                if not isinstance(problem, ServerError):
                    self._hosting = None  # It may come back with other weights.
                raise self._broken(problem, body, streamed, body) from None
        self._key_works = True
        reply = await self._with_hosting(streamed.reply(body))
        if reply.usage and not reply.usage.estimated:
            self._gives_counts = True
        elif self._gives_counts or not streamed.closed:
            reply = reply.model_copy(update={"counts_lost": True})
        if _filled_the_window(reply, body):
            raise self._window_full(reply)
        return reply

    def _window_full(self, reply: Reply) -> ProviderError:
        message = MESSAGES["window"].format(name=self.model.name, said="it was full before the reply ended")
        return ProviderError("overflow", message, partial=reply, option=OPTION_FOR["window"])

    async def _receive(
        self, body: RequestBody, streamed: StreamedReply, on_start: Callable[[], None]
    ) -> None:
        async with (
            self._client_with_room() as client,
            (watch := Watch(self._endpoint.host, self._timeout)).watching(),
        ):
            unlimited = httpx2.Timeout(None, connect=client.timeout.connect)
            payload, headers = self._payload(body), self._headers([body])
            url = self.address + self.path  # The SDKs are slow to join these.
            response = await _send(client, "POST", url, payload, headers, timeout=unlimited)
            try:
                await wire.read_reply(response, streamed, on_start, watch, body.limit)
            finally:
                await response.aclose()
        if streamed.ending is None and streamed.aborted_for_looping:
            streamed.cut_off(LOOPED)
        _require_an_end(streamed)

    def _broken(
        self, problem: Exception, settings: RequestBody, streamed: StreamedReply, body: RequestBody | None
    ) -> ProviderError:
        """The error, with what had come of the reply."""
        error = self._error(problem, settings)
        if streamed.begun:
            error.partial = streamed.reply(body)
            error.maybe_billed = not error.partial.usage or error.partial.usage.estimated
        return error

    async def _with_hosting(self, reply: Reply) -> Reply:
        """Add what a self-hosted server says of its model."""
        if not (reply.server or self._endpoint.dialect.endswith("compatible")):
            return reply
        known = self._hosting
        if known is None or (known.may_change and (self._pages_answer or self._look_ups < MOST_LOOK_UPS)):
            self._look_ups += 1
            found = await hosting.look_up(self._page, self.model.name, reply.server)
            # Ollama may already have unloaded the model, to make room for the next call's.
            self._hosting = known = known if known and not (found.weights or found.window) else found
        facts = {"server": reply.server or known.server, "weights": known.weights, "window": known.window}
        return reply.model_copy(update=facts)

    async def _page(self, path: str) -> Any:
        """A free page. Nothing that goes wrong here may cost the reply that is waiting to be saved."""
        url = self.address.removesuffix("/v1") + path
        for _ in range(PAGE_TRIES):
            try:
                async with asyncio.timeout(PROBE_SECONDS):
                    page = wire.decode(await self._fetch("GET", url, headers=self._headers([])))
            except Exception as raised:
                if isinstance(_problem(raised), httpx2.RemoteProtocolError | httpx2.NetworkError):
                    continue
                return None
            self._pages_answer = True
            return page
        return None

    async def probe(self) -> None:
        """Try a free page. Many servers lack it or guard it differently, so only a plain answer counts."""
        model_page = f"/models/{quote(self.model.name, safe='')}"
        pages = {"anthropic": model_page, "openai": model_page, "openrouter": "/key"}
        await self.open()
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                await self._fetch(
                    "GET", pages.get(self._endpoint.dialect, "/models"), headers=self._headers([])
                )
        except Exception as raised:
            problem = _problem(raised)
            if isinstance(problem, httpx2.ConnectError) or (
                isinstance(problem, ServerError) and blames_key_or_model(problem, self.model.name)
            ):
                raise self._error(problem, None) from None

    def settings_for(self, request: Request) -> tuple[dict[str, object], tuple[str, ...]]:
        body = self._settings.body_for(request, stream=False)
        return hide(body.fields), body.dropped

    async def open(self) -> None:
        """Load the SDK, which takes a second, while other calls go on. The first call does this by itself."""
        async with self._opening:
            if not self._clients:
                await self._add_client()

    async def close(self) -> None:
        clients, self._clients, self._places = self._clients, [], []
        self._opening = asyncio.Lock()
        for client in clients:
            await client.close()

    async def _add_client(self) -> None:
        client = await asyncio.to_thread(new_client, self._sdk_client, self._endpoint, self._timeout)
        self._clients.append(client)
        self._places += [client] * CALLS_PER_CLIENT

    @asynccontextmanager
    async def _client_with_room(self) -> AsyncIterator[Any]:
        async with self._opening:
            if not self._places:
                await self._add_client()
        client = (places := self._places).pop()
        try:
            yield client
        finally:
            places.append(client)

    @abstractmethod
    def _sdk_client(self, **options: Any) -> Any: ...

    @abstractmethod
    def _payload(self, body: RequestBody) -> dict[str, Any]: ...

    def _headers(self, bodies: list[RequestBody]) -> dict[str, str]:
        return {}

    async def _fetch(self, method: str, path: str, body: Any = None, **options: Any) -> bytes:
        await self.open()
        response = await _send(self._clients[0], method, path, body, **options)
        try:
            return await response.aread()
        finally:
            await response.aclose()

    async def _batches_since(
        self, since: float, path: str, cursor: str, listing: Callable[[Any], BatchListing]
    ) -> list[BatchListing]:
        """Read a list that comes a page at a time, newest first, and is dated in whole seconds."""
        found: list[BatchListing] = []
        params: dict[str, Any] = {"limit": 100}
        with self._batch_errors():
            while True:
                page = wire.decode(await self._fetch("GET", path, params=params, headers=self._headers([])))
                recent = [batch for batch in map(listing, page["data"]) if batch.created >= int(since)]
                found += recent
                if not page.get("has_more") or not recent or len(recent) < len(page["data"]):
                    return found
                params[cursor] = recent[-1].id

    async def _json_lines(self, path: str) -> list[Any]:
        content = await self._fetch("GET", path, headers=self._headers([]))
        return [wire.decode(line) for line in content.split(b"\n") if line.strip()]

    @contextmanager
    def _batch_errors(self) -> Iterator[None]:
        """Turn failures of a batch API, or of reading its answer, into `ProviderError`."""
        try:
            yield
        except (KeyError, TypeError, ValueError, AttributeError):
            message = "The batch API's answer could not be read."
            raise ProviderError("transient", message, cause="no batches", maybe_billed=True) from None
        except Exception as raised:
            if (problem := _problem(raised)) is None:
                raise
            if isinstance(problem, ServerError) and problem.status in (404, 405, 501):
                raise ProviderError(
                    "fatal",
                    f"{self._endpoint.host} has no batch API, or no longer holds this batch "
                    f"(HTTP {problem.status}).",
                    cause="no batches",
                ) from None
            error = self._error(problem, self._settings.batch_body())
            # A proxy's 502 does not say whether the provider took the order.
            error.maybe_billed |= isinstance(problem, ServerError) and problem.status == 502
            raise error from None

    def _batch_outcome(self, body: Any, status: int | None) -> Reply | ProviderError:
        """One item of a batch's results, read as a direct reply or error would be."""
        streamed = self.streamed()
        try:
            if status != 200:
                raise read_error(body, status)
            streamed.add(body)
            _require_an_end(streamed)
        except ServerError as failure:
            error = self._broken(failure, self._settings.batch_body(), streamed, None)
            error.maybe_billed &= streamed.begun  # An item that failed is not billed.
            return error
        reply = streamed.reply()
        return self._window_full(reply) if filled_the_window(reply.native_stop) else reply

    def _error(self, problem: Exception, body: RequestBody | None) -> ProviderError:
        name, endpoint = self.model.name, self._endpoint
        if not isinstance(problem, ServerError):
            return self._connection_error(problem)
        fault, cause = classify(problem, key_works=self._key_works)
        said = (
            endpoint.redact(problem.message, *keys_in(body.fields if body else {}))[:300].rstrip(". ")
            or "no explanation"
        )
        said = said if problem.status == 200 else f"HTTP {problem.status}: {said}"
        change = None
        if body and fault == "overflow":
            change = self._settings.make_room(problem, body)
        elif body and (
            cause == "request" or (cause in ("server", "address") and "supported" in problem.text)
        ):
            change = self._settings.give_up(problem, body)
            if not change and (needed := refused_requirement(f"{problem.param} {problem.text}", body)):
                return ProviderError("fatal", f"{name} refuses {needed} ({said}). Run without it.")
        if change:
            return ProviderError("setting", f"{name} refused a setting, so {change} ({said}).")
        message = MESSAGES[cause].format(name=name, said=said, host=endpoint.host, key=endpoint.key_advice())
        return ProviderError(
            fault,
            message,
            retry_after=problem.retry_after,
            option=OPTION_FOR.get(cause),
            cause=cause,
            maybe_billed=fault == "transient" and problem.status in _ANSWER_LOST,
        )

    def _connection_error(self, problem: Exception) -> ProviderError:
        detail = self._endpoint.redact(str(problem)).rstrip(".") or type(problem).__name__
        if isinstance(problem, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError | SOCKSError):
            advice = "Check the URL, any proxy, and that the server is running."
            return ProviderError("unreachable", f"Cannot reach {self._endpoint.host} ({detail}). {advice}")
        name, timeout = self.model.name, flag("request_timeout")
        if isinstance(problem, Overdue):
            message = (
                f"{name} was still writing, very slowly, at its deadline. Raise {timeout} to wait longer."
            )
            return ProviderError("too slow", message, maybe_billed=True)
        if isinstance(problem, wire.TooLarge):
            message = f"{name} sent far more data than a reply within its token limit could hold."
            return ProviderError("rejected", message, maybe_billed=True)
        message = f"The connection to {name} dropped ({detail})."
        if isinstance(problem, httpx2.TimeoutException | Stalled):
            message = f"{name} wrote nothing for {self._timeout:g} s. See {timeout}."
        return ProviderError("transient", message, maybe_billed=True)


async def _send(
    client: Any, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None, **sdk: Any
) -> httpx2.Response:
    """A successful response, unread. `_problem` makes sense of what it raises."""
    options = {
        "headers": {"X-Stainless-Raw-Response": "stream", **(headers or {})},
        "params": sdk.pop("params", {}),
        "timeout": sdk.pop("timeout", client.timeout),
    }
    if "files" in sdk:
        sdk["body"] = body
    elif body is not None:
        sdk["content"] = wire.encode(body)
    call = client.post if method == "POST" else client.get
    raw = await call(path, cast_to=object, options=options, **sdk)
    response: httpx2.Response = raw.http_response
    return response


def _require_an_end(streamed: StreamedReply) -> None:
    if streamed.stop == "broken":
        why = f", with the reason {streamed.ending!r:.60}" if streamed.ending else ", with no finish reason"
        raise ServerError(200, f"a reply that broke off{why}")


def _filled_the_window(reply: Reply, body: RequestBody) -> bool:
    """Whether the window cut the reply off. Unlike one at its token limit, it must be asked for again."""
    if reply.stop != "length" or reply.native_stop in (LOOPED, OVERRAN) or not reply.usage:
        return False
    used = reply.usage.input + reply.usage.output
    is_full = reply.usage.output < body.limit and abs(used - (reply.window or 0)) <= 2
    return body.fitted or is_full or filled_the_window(reply.native_stop)


def _problem(error: Exception) -> Exception | None:
    """The server's or the network's failure, out of the SDKs' wrappers. `None` for anything else."""
    known = (ServerError, httpx2.HTTPError, ssl.SSLError, SOCKSError, Stalled, Overdue, wire.TooLarge)
    return next((cause for cause in (error, error.__cause__) if isinstance(cause, known)), None)
