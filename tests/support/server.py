"""A loopback stand-in for model providers, speaking OpenAI's protocol and Anthropic's.

    with Server() as server:
        server.reply = lambda request: Answer("Once.", stop="length")
        server.fault = lambda request: "429" if request.number == 0 else None
        ...  # call server.url, or server.url + "/v1/messages"
        assert server.requests[0].body["temperature"] == 0.7

`python -m tests.support.server` runs one in its own process and prints its URL. `GET /stats` has its counts.
"""

import argparse
import asyncio
import inspect
import json
import threading
from collections import Counter
from dataclasses import replace

from aiohttp import web

from tests.support.server_batches import Batches
from tests.support.server_billing import Bill
from tests.support.server_faults import (
    LASTING,
    MIDWAY,
    PASSING,
    UNHEARD,
    Error,
    at_random,
    error_named,
    invalid,
    overflow,
)
from tests.support.server_protocols import Answer, Received, event, stream, tokens, whole
from tests.support.server_replies import criteria_in, default_reply, is_judging, prose, verdict

__all__ = [
    "LASTING", "PASSING", "Answer", "Error", "Received", "Server",
    "at_random", "criteria_in", "default_reply", "is_judging", "prose", "verdict",
]  # fmt: skip

_OTHER_FAULTS = (None, "drop", "hang", "pings", "empty", "refusal", "length", "expired", *MIDWAY, *UNHEARD)


class Server:
    """Any attribute below may be given as a keyword, or changed while the server runs."""

    def __init__(self, port=0, **settings):
        self.reply = default_reply
        """Request to text or `Answer`. `None` falls back to the default."""
        self.fault = lambda request: None
        """Request to an `Error`, a name from `server_faults`, or `None`."""
        self.delay = 0.0
        """Seconds that a call takes, or a function of the request, which may be async."""
        self.start_share = 0.1
        """The part of the delay that passes before the reply starts."""
        self.chunk_size = 400
        """Characters in a streamed event."""
        self.streams = True
        """If not, a request to stream is answered in plain JSON."""
        self.key = None
        """If set, any other key gets a 401."""
        self.models = None
        """If set, any other model gets a 404."""
        self.refuses = ()
        """Request fields that get a 400."""
        self.window = None
        self.on_overflow = "error"
        """`error`; `count_output`, as vLLM does; or `truncate`, silently, as Ollama does."""
        self.obeys_limit = True
        self.pages = {}
        """JSON to serve, by path, such as Ollama's `/api/ps`."""
        self.page_drops = 0
        """How many requests for a page are hung up on first."""
        self.retry_after = 0
        self.keep_requests = True
        for name, value in settings.items():
            getattr(self, name)  # A misspelt setting is an error.
            setattr(self, name, value)

        self.requests = []
        self.probes = []
        """The paths of the free look-ups of a key or model, which are not among the `requests`."""
        self.calls = Counter()
        self.in_flight = Counter()
        self.peak = Counter()
        """Like `calls` and `in_flight`, by model."""
        self.bill = Bill()
        self.batches = Batches(self)
        self.url = None
        self._port = port
        self._hook_errors = []

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._hook_errors:  # A client would take a broken hook for a 500, and hide it by retrying.
            raise self._hook_errors[0]

    def requests_for(self, model):
        return [request for request in self.requests if request.model == model]

    def stats(self):
        bill = self.bill
        return {"calls": self.calls, "peak": self.peak, "bill": bill.total, "uncached": bill.uncached}

    def accepts_key(self, headers):
        return self.key in (None, headers.get("authorization", "").removeprefix("Bearer "))

    def receive(self, path, headers, body, protocol, batch=None):
        request = Received(path, headers, body, protocol, self.calls.total(), batch)
        self.calls[request.model] += 1
        if self.keep_requests:
            self.requests.append(request)
        return request

    def error_for(self, request):
        """Decide the request's fault, and return it if it is an HTTP error."""
        error = None if self.accepts_key(request.headers) else error_named("401", request, 0)
        if self.models is not None and request.model not in self.models:
            error = error or error_named("unknown_model", request, 0)
        error = error or invalid(request, self.refuses)
        if self.window and self.on_overflow != "truncate":
            error = error or overflow(request, self.window, self.on_overflow == "count_output")
        fault = error or self.fault(request)
        request.fault = fault = str(fault) if isinstance(fault, int) else fault
        if isinstance(fault, Error):
            return fault
        if fault in _OTHER_FAULTS:
            return None
        error = error_named(fault, request, self.retry_after)
        assert error, f"no such fault: {fault}"
        return error

    def answer(self, request, counts):
        """Write the reply and bill for it."""
        answer = self.reply(request)
        answer = default_reply(request) if answer is None else answer
        answer = Answer(answer) if isinstance(answer, str) else answer
        half = answer.text[: len(answer.text) // 2]
        if request.fault in ("empty", "refusal"):
            answer = Answer("", stop="end" if request.fault == "empty" else "refusal")
        elif request.fault in ("length", *MIDWAY):
            answer = replace(answer, text=half, stop="length")
        elif self.obeys_limit and request.max_tokens and tokens(answer.text) > request.max_tokens:
            answer = replace(answer, text=answer.text[: request.max_tokens * 4], stop="length")
        if self.window and self.on_overflow == "truncate":
            answer = replace(answer, fields={"system_fingerprint": "fp_ollama"})
            counts.input, counts.read = min(counts.input, self.window), 0
        if answer.input is not None:
            counts.input, counts.read = answer.input, 0
        counts.output = tokens(answer.text) + tokens(answer.reasoning)
        request.answer = answer
        self.bill.charge(request, counts)
        return answer

    async def _start(self):
        @web.middleware
        async def note_errors(http, handler):
            try:
                return await handler(http)
            except (web.HTTPException, ConnectionError):
                raise
            except Exception as error:
                self._hook_errors.append(error)
                raise

        async def stats(http):
            return web.json_response(self.stats())

        app = web.Application(client_max_size=2**28, middlewares=[note_errors])
        app.add_routes([web.post("/v1/chat/completions", self._chat), web.post("/v1/messages", self._chat)])
        app.add_routes([web.get("/stats", stats), *self.batches.routes()])
        app.add_routes(
            [web.get(path, self._probe) for path in ("/v1/key", "/v1/models", "/v1/models/{name}")]
        )
        app.add_routes([web.get(path, self._page) for path in ("/api/ps", "/props")])
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _stop(self):
        await self._runner.cleanup()
        await self._loop.shutdown_default_executor()

    async def _page(self, http):
        if self.page_drops:
            self.page_drops -= 1
            return await _cut(http, "drop")
        if http.path not in self.pages:
            raise web.HTTPNotFound
        return web.json_response(self.pages[http.path])

    async def _probe(self, http):
        if http.path in self.pages:
            return await self._page(http)
        self.probes.append(http.path)
        name = http.match_info.get("name")
        if not self.accepts_key(http.headers):
            error = Error(401, "Incorrect API key provided.", "authentication_error")
        elif name and self.models is not None and name not in self.models:
            error = Error(404, f"model: {name}", "not_found_error")
        else:
            return web.json_response({"id": name, "data": [{"id": model} for model in self.models or ()]})
        return web.json_response(error.body_for("openai"), status=error.status)

    async def _chat(self, http):
        protocol = "anthropic" if http.path.endswith("/messages") else "openai"
        headers = {name.lower(): value for name, value in http.headers.items()}
        request = self.receive(http.path_qs, headers, json.loads(await http.read()), protocol)
        self.in_flight[request.model] += 1
        self.peak[request.model] = max(self.peak[request.model], self.in_flight[request.model])
        try:
            return await self._respond(http, request)
        finally:
            self.in_flight[request.model] -= 1

    async def _respond(self, http, request):
        if error := self.error_for(request):
            body = error.body_for(request.protocol)
            text, kind = (
                (body, "text/html") if isinstance(body, str) else (json.dumps(body), "application/json")
            )
            return web.Response(status=error.status, headers=error.headers, text=text, content_type=kind)
        streaming = self.streams and request.body.get("stream")
        if request.fault in ("drop", "hang") or (request.fault in MIDWAY and not streaming):
            return await _cut(http, "stall" if request.fault in ("hang", "stall") else "drop")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        if request.fault == "pings":
            await response.prepare(http)
            while True:
                await response.write(b": still here\n\n")
                await asyncio.sleep(0.02)

        counts, prefixes = self.bill.look_up(request)
        delay = self.delay(request) if callable(self.delay) else self.delay
        delay = (await delay if inspect.isawaitable(delay) else delay) or 0
        await asyncio.sleep(delay * self.start_share)
        self.bill.keep(prefixes)
        answer = self.answer(request, counts)
        if request.fault in ("billed_hang", "billed_drop"):
            return await _cut(http, "stall" if request.fault == "billed_hang" else "drop")
        if request.fault == "billed_504":
            return web.Response(status=504, text="<title>Gateway time-out</title>", content_type="text/html")
        if streaming:
            opening, content, ending = stream(request, answer, counts, self.chunk_size)
            await response.prepare(http)
            await response.write(b"".join(opening))
        await asyncio.sleep(delay * (1 - self.start_share))
        if not streaming:
            return web.json_response(whole(request, answer, counts))
        while request.fault in ("trickle", "flood"):
            await response.write(content[1] if request.protocol == "anthropic" else content[0])
            await asyncio.sleep(0.02 if request.fault == "trickle" else 0)
        if request.fault not in MIDWAY:
            content += ending
        elif request.fault == "error_in_stream":
            content.append(
                event(Error(200, "Internal server error.", "api_error").body_for(request.protocol))
            )
        await response.write(b"".join(content))
        if request.fault in ("stall", "drop_midway"):
            await _cut(http, request.fault)
        return response


async def _cut(http, how):
    if how == "stall":
        await asyncio.Event().wait()  # Until the client hangs up.
    http.transport.close()
    return web.Response()


def main():
    parser = argparse.ArgumentParser(description="Serve stand-in models on loopback until stopped.")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0.0, help="seconds that a call takes")
    parser.add_argument("--chunk-size", type=int, default=400, help="characters in a streamed event")
    parser.add_argument("--fault-rate", type=float, default=0.0, help="the share of calls that fail")
    args = parser.parse_args()
    settings = {"delay": args.delay, "chunk_size": args.chunk_size, "fault": at_random(args.fault_rate)}
    with Server(args.port, keep_requests=False, **settings) as server:
        print(server.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
