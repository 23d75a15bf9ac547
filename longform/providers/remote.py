"""What the two HTTP adapters share: the client, one attempt, and turning a failure into advice."""

import asyncio
import os
import ssl
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from urllib.parse import quote, urlsplit

import httpx2

from longform.messages import ModelId, Reply, Request
from longform.providers import wire
from longform.providers.base import ProviderError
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

CONNECT_SECONDS = 10.0
PROBE_SECONDS = 5.0
_IMPORTING = threading.Lock()


class RemoteProvider(ABC):
    path: str
    streamed: type[StreamedReply]

    def __init__(self, model: ModelId, endpoint: Endpoint, timeout: float) -> None:
        self.model = model
        self.address = endpoint.base_url
        self._endpoint = endpoint
        self._timeout = timeout
        self._settings = Settings(quirks_of(model.name, endpoint.dialect), endpoint.speaks_anthropic)
        self._client: Any = None
        self._opening = asyncio.Lock()

    async def complete(self, request: Request, on_start: Callable[[], None]) -> Reply:
        await self.open()
        body = self._settings.body_for(request, stream=True)
        streamed = self.streamed()
        try:
            response = await self._send("POST", self.path, self._payload(body), self._headers([body]))
            try:
                await wire.read_reply(response, streamed, on_start, self._timeout)
            finally:
                await response.aclose()
            if streamed.stop == "broken":
                raise ServerError(200, "a reply that ended before it was finished")
        except Exception as raised:
            if (problem := _problem(raised)) is None:
                raise
            # Once the server has said why it stopped, the text is whole and paid for, whatever follows.
            if streamed.stop == "broken":
                error = self._error(problem, body)
                error.partial = streamed.reply(body) if streamed.begun else None
                raise error from None
        return streamed.reply(body)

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
        return body.fields, body.dropped

    async def open(self) -> None:
        """Load the SDK, which takes a second, while other calls go on. The first call does this by itself."""
        if self._client is None:
            async with self._opening:
                if self._client is None:
                    self._client = await asyncio.to_thread(self._new_client)

    async def close(self) -> None:
        client, self._client = self._client, None
        self._opening = asyncio.Lock()
        if client is not None:
            await client.close()

    @abstractmethod
    def _sdk_client(self, **options: Any) -> Any: ...

    @abstractmethod
    def _payload(self, body: RequestBody) -> dict[str, Any]: ...

    def _headers(self, bodies: list[RequestBody]) -> dict[str, str]:
        return {}

    def _new_client(self) -> Any:
        endpoint = self._endpoint
        credentials = endpoint.credentials()
        unwanted = ["authorization", "x-api-key", *_ambient_headers(endpoint)]

        async def identify(request: httpx2.Request) -> None:
            """Have the last word on credentials: the SDKs add whatever they find in the environment."""
            for name in unwanted:
                request.headers.pop(name, None)
            request.headers.update(credentials)

        timeout = httpx2.Timeout(self._timeout, connect=min(CONNECT_SECONDS, self._timeout), pool=None)
        with _IMPORTING:
            http = httpx2.AsyncClient(
                timeout=timeout,
                # Idle connections are let go just before the five seconds after which many servers do.
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=4),
                verify=_certificates(),
                follow_redirects=False,  # A redirect could carry the key or the story elsewhere.
                trust_env=urlsplit(self.address).hostname not in ("localhost", "127.0.0.1", "::1"),
                event_hooks={"request": [identify]},
            )
            return self._sdk_client(
                api_key="set-by-identify",
                base_url=self.address,
                default_query=dict(endpoint.query),
                max_retries=0,
                timeout=timeout,
                http_client=http,
            )

    async def _send(
        self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None, **sdk: Any
    ) -> httpx2.Response:
        """A successful response, unread. `_problem` makes sense of what it raises."""
        await self.open()
        options = {
            "headers": {"X-Stainless-Raw-Response": "stream", **(headers or {})},
            "params": sdk.pop("params", {}),
            "timeout": self._client.timeout,
        }
        if "files" in sdk:
            sdk["body"] = body
        elif body is not None:
            sdk["content"] = wire.encode(body)
        call = self._client.post if method == "POST" else self._client.get
        raw = await call(path, cast_to=object, options=options, **sdk)
        response: httpx2.Response = raw.http_response
        return response

    async def _fetch(self, method: str, path: str, body: Any = None, **options: Any) -> bytes:
        response = await self._send(method, path, body, **options)
        try:
            return await response.aread()
        finally:
            await response.aclose()

    @contextmanager
    def _batch_errors(self) -> Iterator[None]:
        """Turn failures of a batch API, or of reading its answer, into `ProviderError`."""
        try:
            yield
        except (KeyError, TypeError, ValueError, AttributeError):
            raise ProviderError("transient", "The batch API's answer could not be read.") from None
        except Exception as raised:
            if (problem := _problem(raised)) is None:
                raise
            if isinstance(problem, ServerError) and problem.status in (404, 405, 501):
                raise ProviderError(
                    "fatal",
                    f"{self._endpoint.host} has no batch API, or no longer holds this batch "
                    f"(HTTP {problem.status}).",
                ) from None
            raise self._error(problem, self._settings.batch_body()) from None

    def _batch_outcome(self, body: Any, status: int | None) -> Reply | ProviderError:
        """One item of a batch's results, read as a direct reply or error would be."""
        streamed = self.streamed()
        try:
            if status != 200:
                raise read_error(body, status)
            streamed.add(body)
            if streamed.stop == "broken":
                raise ServerError(200, "a reply that ended before it was finished")
        except ServerError as failure:
            error = self._error(failure, self._settings.batch_body())
            error.partial = streamed.reply() if streamed.begun else None
            return error
        return streamed.reply()

    def _error(self, problem: Exception, body: RequestBody | None) -> ProviderError:
        name, endpoint = self.model.name, self._endpoint
        if not isinstance(problem, ServerError):
            return self._connection_error(problem)
        fault, cause = classify(problem)
        said = endpoint.redact(problem.message)[:300].rstrip(". ") or "no explanation"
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
        return ProviderError(fault, message, retry_after=problem.retry_after, option=OPTION_FOR.get(cause))

    def _connection_error(self, problem: Exception) -> ProviderError:
        detail = self._endpoint.redact(str(problem)).rstrip(".") or type(problem).__name__
        if isinstance(problem, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            advice = "Check the URL and that the server is running."
            return ProviderError("unreachable", f"Cannot reach {self._endpoint.host} ({detail}). {advice}")
        if isinstance(problem, httpx2.TimeoutException):
            return ProviderError(
                "transient", f"{self.model.name} wrote nothing for {self._timeout:g} seconds."
            )
        return ProviderError("transient", f"The connection to {self.model.name} dropped ({detail}).")


@cache
def _certificates() -> ssl.SSLContext:
    """The certificates, loaded once, since that is most of the cost of a client."""
    return httpx2.create_ssl_context()


def _problem(error: Exception) -> Exception | None:
    """The server's or the network's failure, out of the SDKs' wrappers. `None` for anything else."""
    response = getattr(error, "response", None)
    if isinstance(response, httpx2.Response):
        try:
            body = wire.decode(response.content)
        except httpx2.ResponseNotRead:
            body = ""
        return read_error(body, response.status_code, response.headers)
    known = (ServerError, httpx2.HTTPError, ssl.SSLError)
    return next((cause for cause in (error, error.__cause__) if isinstance(cause, known)), None)


def _ambient_headers(endpoint: Endpoint) -> list[str]:
    """Headers that an SDK takes from the environment, and that are meant for its own vendor alone."""
    vendor = "anthropic" if endpoint.speaks_anthropic else "openai"
    if endpoint.provider == vendor:
        return []
    lines = os.environ.get(f"{vendor.upper()}_CUSTOM_HEADERS", "").split("\n")
    names = {line.partition(":")[0].strip().lower() for line in lines if ":" in line}
    return ["openai-organization", "openai-project", *(names - {"content-type", "anthropic-version"})]
