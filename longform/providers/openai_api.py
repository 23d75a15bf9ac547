"""OpenAI's chat completions, which OpenRouter, vLLM, llama.cpp and Ollama also speak, and its batches."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from longform.messages import Reply, Request
from longform.providers import wire
from longform.providers.base import BatchListing, ProviderError
from longform.providers.remote import RemoteProvider
from longform.providers.settings import RequestBody, marked_messages
from longform.providers.streamed import ChatStream

MAX_BYTES = 200_000_000
_URL = "/v1/chat/completions"
_TAG = "longform"


class ChatProvider(RemoteProvider):
    path = "/chat/completions"
    streamed = ChatStream

    def _sdk_client(self, **options: Any) -> Any:
        from openai import AsyncOpenAI

        return AsyncOpenAI(**options)

    def _payload(self, body: RequestBody) -> dict[str, Any]:
        return {
            "model": self.model.name,
            **body.fields,
            "messages": marked_messages(body.request, body.cache),
        }


class OpenAIProvider(ChatProvider):
    async def submit_batch(self, requests: Mapping[str, Request], tag: str) -> str:
        bodies = (
            (name, self._payload(self._settings.body_for(one, stream=False)))
            for name, one in requests.items()
        )
        lines = b"".join(
            wire.encode({"custom_id": name, "method": "POST", "url": _URL, "body": body}) + b"\n"
            for name, body in bodies
        )
        if len(lines) > MAX_BYTES:
            raise ProviderError("rejected", "A batch holds 200 MB at most. Run fewer stories at once.")
        order = {
            "input_file_id": await self._upload(lines),
            "endpoint": _URL,
            "completion_window": "24h",
            "metadata": {_TAG: tag},
        }
        with self._batch_errors():
            return str(wire.decode(await self._fetch("POST", "/batches", order))["id"])

    async def _upload(self, lines: bytes) -> str:
        try:
            with self._batch_errors():
                upload = await self._fetch(
                    "POST",
                    "/files",
                    {"purpose": "batch"},
                    headers={"Content-Type": "multipart/form-data"},
                    files=[("file", ("requests.jsonl", lines, "application/jsonl"))],
                )
                return str(wire.decode(upload)["id"])
        except ProviderError as error:
            error.maybe_billed = False  # No batch has been ordered yet.
            raise

    async def list_batches(self, since: float) -> list[BatchListing]:
        return await self._batches_since(since, "/batches", "after", _listing)

    async def batch_results(self, batch_id: str) -> dict[str, Reply | ProviderError] | None:
        outcomes: dict[str, Reply | ProviderError] = {}
        with self._batch_errors():
            batch = wire.decode(await self._fetch("GET", f"/batches/{quote(batch_id, safe='')}"))
            if batch["status"] == "failed":
                return await self._failed_whole(batch)
            if batch["status"] not in ("completed", "expired", "cancelled"):
                return None
            for name in ("error_file_id", "output_file_id"):
                for item in await self._read_file(batch.get(name)):
                    response = item.get("response") or {}
                    outcomes[item["custom_id"]] = self._batch_outcome(
                        response.get("body") or item.get("error"), response.get("status_code")
                    )
        return outcomes

    async def _failed_whole(self, batch: dict[str, Any]) -> dict[str, Reply | ProviderError]:
        """A batch that failed validation ran nothing, and gives one reason for all of its items."""
        reasons = (batch.get("errors") or {}).get("data") or [{"message": "the batch failed"}]
        error = self._batch_outcome(reasons[0], None)
        return {item["custom_id"]: error for item in await self._read_file(batch.get("input_file_id"))}

    async def _read_file(self, file_id: str | None) -> list[Any]:
        return await self._json_lines(f"/files/{quote(file_id, safe='')}/content") if file_id else []


def _listing(batch: dict[str, Any]) -> BatchListing:
    size = (batch.get("request_counts") or {}).get("total") or None  # Zero until it has been validated.
    return BatchListing(
        batch["id"], float(batch["created_at"]), size, (batch.get("metadata") or {}).get(_TAG)
    )
