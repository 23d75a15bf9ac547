"""Anthropic's and OpenAI's batch APIs, for the stand-in server."""

import asyncio
import json
import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from aiohttp import web

from tests.support.server_faults import Error
from tests.support.server_protocols import tokens, whole


@dataclass
class Batch:
    id: str
    protocol: str
    headers: dict
    items: dict
    """Request bodies by custom id."""
    order: dict
    created: float
    results: list | None = None
    failure: dict | None = None
    """Set it to have OpenAI's validation fail the whole batch."""
    unlisted: int = 0

    @property
    def tokens(self):
        return sum(tokens(json.dumps(body["messages"])) for body in self.items.values())


class Batches:
    """Items go through the server's `reply` and `fault` hooks, where `expired` is one more fault."""

    def __init__(self, server):
        self.submitted = []
        self.enabled = True
        """If not, the batch paths answer 404."""
        self.held = False
        """Batches stay in progress while this is set."""
        self.seconds = 0
        """How far each batch moves the cache's clock before it runs."""
        self.cache = "holds"
        """Items read what earlier items wrote (`holds`), earlier batches (`between`), or none (`misses`)."""
        self.submit_fault = lambda batch: None
        """May return an `Error` (refused), `drop` or `hang` (accepted, unanswered), or `vanish` (neither)."""
        self.page_size = 100
        self.list_lag = 0
        """How many lists leave out a new batch."""
        self.queue_limit = None
        """The most tokens that may wait in OpenAI's batches at once."""
        self._server = server
        self._files = {}

    def hold(self):
        self.held = True

    def release(self):
        self.held = False

    def routes(self):
        routes = [web.post("/v1/files", self._upload), web.get("/v1/files/{id}/content", self._download)]
        for path in ("/v1/batches", "/v1/messages/batches"):
            routes += [web.post(path, self._create), web.get(path, self._list)]
            routes.append(web.get(path + "/{id}", self._retrieve))
        return [*routes, web.get("/v1/messages/batches/{id}/results", self._download)]

    async def _upload(self, http):
        self._check(http)
        form = await http.post()
        if form["purpose"] != "batch":
            raise web.HTTPBadRequest(text="purpose must be batch")
        name = f"file-{len(self._files)}"
        with form["file"].file as file:
            self._files[name] = file.read()
        return web.json_response({"id": name, "object": "file"})

    async def _download(self, http):
        self._check(http)
        if http.match_info["id"] not in self._files:
            raise web.HTTPNotFound
        return web.Response(body=self._files[http.match_info["id"]])

    async def _create(self, http):
        protocol, order = self._check(http), await http.json()
        if protocol == "anthropic":
            items = [(item["custom_id"], item["params"]) for item in order.pop("requests")]
        else:
            lines = map(json.loads, self._files[order["input_file_id"]].splitlines())
            items = [(line["custom_id"], line["body"]) for line in lines]
        if len(dict(items)) < len(items) or not all(re.fullmatch(r"[\w-]{1,64}", name) for name, _ in items):
            raise web.HTTPBadRequest(text="custom_id must be unique, and 1 to 64 letters, digits, _ or -")
        if any(body.get("stream") for _, body in items):
            raise web.HTTPBadRequest(text="a batch cannot be streamed")
        headers = {name.lower(): value for name, value in http.headers.items()}
        batch = Batch(f"batch_{len(self.submitted)}", protocol, headers, dict(items), order, time.time())
        fault = self.submit_fault(batch)
        if isinstance(fault, Error):
            return web.json_response(fault.body_for(protocol), status=fault.status, headers=fault.headers)
        waiting = sum(other.tokens for other in self.submitted if other.results is None and not other.failure)
        if self.queue_limit and waiting + batch.tokens > self.queue_limit:
            said = (
                f"Enqueued token limit reached for this model. Limit: {self.queue_limit:,} enqueued tokens."
            )
            batch.failure = {"code": "token_limit_exceeded", "message": said}
        batch.unlisted = self.list_lag
        self.submitted.append(batch)
        if fault == "vanish":
            self.submitted.pop()
        if fault == "hang":
            await asyncio.Event().wait()
        if fault in ("drop", "vanish"):
            http.transport.abort()
        return web.json_response(self._describe(batch))

    async def _list(self, http):
        protocol = self._check(http)
        newest = [batch for batch in reversed(self.submitted) if batch.protocol == protocol]
        for batch in newest:
            batch.unlisted -= 1
        newest = [batch for batch in newest if batch.unlisted < 0]
        if after := http.query.get("after_id" if protocol == "anthropic" else "after"):
            newest = newest[[batch.id for batch in newest].index(after) + 1 :]
        page = [self._describe(batch) for batch in newest[: self.page_size]]
        return web.json_response({"data": page, "has_more": len(newest) > len(page)})

    async def _retrieve(self, http):
        self._check(http)
        batch = next((batch for batch in self.submitted if batch.id == http.match_info["id"]), None)
        if batch is None:
            raise web.HTTPNotFound
        if batch.results is None and not self.held and not batch.failure:
            self._run(batch)
        return web.json_response(self._describe(batch))

    def _check(self, http):
        if not self.enabled:
            raise web.HTTPNotFound
        if not self._server.accepts_key(http.headers):
            raise web.HTTPUnauthorized(text="invalid api key")
        return "anthropic" if "/messages/" in http.path else "openai"

    def _run(self, batch):
        server, batch.results, written = self._server, [], []
        server.bill.clock.advance(self.seconds)
        for name, body in batch.items.items():
            request = server.receive(f"/batches/{batch.id}", batch.headers, body, batch.protocol, batch.id)
            error = server.error_for(request)
            if request.fault == "expired":
                status, reply = None, None
            elif error or request.fault not in (None, "empty", "refusal", "length"):
                if not error or error.status == 200 or isinstance(error.body, str):
                    error = Error(500, "Internal server error.", "api_error")
                status, reply = error.status, error.body_for(batch.protocol)
            else:
                counts, prefixes = server.bill.look_up(request, readable=self.cache != "misses")
                written += prefixes
                server.bill.keep(prefixes if self.cache == "holds" else [])
                status, reply = 200, whole(request, server.answer(request, counts), counts)
            batch.results.insert(0, (status, _result(batch.protocol, name, status, reply)))  # Not in order.
        server.bill.keep(written)
        self._files[batch.id] = _lines(line for _, line in batch.results)
        self._files[f"{batch.id}-output"] = _lines(line for status, line in batch.results if status == 200)
        self._files[f"{batch.id}-errors"] = _lines(line for status, line in batch.results if status != 200)

    def _describe(self, batch):
        ended, size = batch.results is not None, len(batch.items)
        good = sum(status == 200 for status, _ in batch.results or ())
        expired = sum(status is None for status, _ in batch.results or ())
        if batch.protocol == "anthropic":
            counts = {"succeeded": good, "errored": size - good - expired, "expired": expired}
            return {
                "id": batch.id,
                "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat().replace("+00:00", "Z"),
                "processing_status": "ended" if ended else "in_progress",
                "request_counts": counts if ended else {"processing": size},
            }
        named = batch.order | {"id": batch.id, "created_at": int(batch.created)}
        if batch.failure:
            return named | {"status": "failed", "errors": {"data": [batch.failure]}}
        return named | {
            "status": "expired" if expired else "completed" if ended else "in_progress",
            "request_counts": {"total": size, "completed": good, "failed": size - good if ended else 0},
            "output_file_id": f"{batch.id}-output" if good else None,
            "error_file_id": f"{batch.id}-errors" if ended and good < size else None,
        }


def _result(protocol, name, status, body):
    if protocol == "anthropic":
        outcome = (
            {"type": "succeeded", "message": body} if status == 200 else {"type": "errored", "error": body}
        )
        return {"custom_id": name, "result": outcome if status else {"type": "expired"}}
    if status is None:
        error = {"code": "batch_expired", "message": "The completion window expired before this request ran."}
        return {"custom_id": name, "response": None, "error": error}
    return {"custom_id": name, "response": {"status_code": status, "body": body}, "error": None}


def _lines(items):
    return "".join(json.dumps(item) + "\n" for item in items).encode()
