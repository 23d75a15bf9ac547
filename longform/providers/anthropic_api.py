"""Anthropic's messages and message batches."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote

from longform.messages import Reply, Request
from longform.providers import wire
from longform.providers.base import BatchListing, ProviderError
from longform.providers.quirks import tables
from longform.providers.remote import RemoteProvider
from longform.providers.settings import RequestBody, marked_messages
from longform.providers.streamed import MessageStream

_BATCHES = "/messages/batches"


class AnthropicProvider(RemoteProvider):
    path = "/messages"
    streamed = MessageStream

    def _sdk_client(self, **options: Any) -> Any:
        from anthropic import AsyncAnthropic

        return AsyncAnthropic(open_telemetry=False, **options)

    def _payload(self, body: RequestBody) -> dict[str, Any]:
        messages = marked_messages(body.request, body.cache)
        payload = {"model": self.model.name, **body.fields}
        system = [message["content"] for message in messages if message["role"] == "system"]
        if len(system) == 1:
            payload["system"] = system[0]
        elif system:
            parts = ([{"type": "text", "text": part}] if isinstance(part, str) else part for part in system)
            payload["system"] = [block for blocks in parts for block in blocks]
        payload["messages"] = [message for message in messages if message["role"] != "system"]
        return payload

    def _headers(self, bodies: list[RequestBody]) -> dict[str, str]:
        older = tables()["anthropic_version"]
        samples = any(name in body.fields for body in bodies for name in older["samplers"])
        return (
            {"anthropic-version": older["header"]} if samples or self._endpoint.dialect != "anthropic" else {}
        )

    async def submit_batch(self, requests: Mapping[str, Request], tag: str) -> str:
        """Submit a batch. Anthropic keeps no tag, so a lost one is known by its time, size and custom ids."""
        await self.open()
        bodies = {name: self._settings.body_for(request, stream=False) for name, request in requests.items()}
        payload = {
            "requests": [{"custom_id": name, "params": self._payload(body)} for name, body in bodies.items()]
        }
        with self._batch_errors():
            created = await self._fetch(
                "POST", _BATCHES, payload, headers=self._headers(list(bodies.values()))
            )
            return str(wire.decode(created)["id"])

    async def list_batches(self, since: float) -> list[BatchListing]:
        return await self._batches_since(since, _BATCHES, "after_id", _listing)

    async def batch_results(self, batch_id: str) -> dict[str, Reply | ProviderError] | None:
        path, headers = f"{_BATCHES}/{quote(batch_id, safe='')}", self._headers([])
        with self._batch_errors():
            if wire.decode(await self._fetch("GET", path, headers=headers))["processing_status"] != "ended":
                return None
            # Not the batch's `results_url`: the key goes only to the address that the user gave.
            items = await self._json_lines(f"{path}/results")
            return {item["custom_id"]: self._outcome(item["result"]) for item in items}

    def _outcome(self, result: dict[str, Any]) -> Reply | ProviderError:
        if result["type"] == "succeeded":
            return self._batch_outcome(result["message"], 200)
        if result["type"] == "errored":
            return self._batch_outcome(result["error"], None)
        ending = "expired" if result["type"] == "expired" else "was cancelled"
        return ProviderError("transient", f"The batch {ending} before this request ran.")


def _listing(batch: dict[str, Any]) -> BatchListing:
    created = datetime.fromisoformat(batch["created_at"]).timestamp()
    return BatchListing(batch["id"], created, sum((batch.get("request_counts") or {}).values()) or None, None)
