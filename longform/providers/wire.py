"""Bytes on the wire. The SDKs' own typed requests and chunks would cost most of a run's CPU time."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import httpx2
from pydantic_core import PydanticSerializationError, to_json

from longform.providers.endings import OVERRAN
from longform.providers.faults import ServerError, read_error
from longform.providers.streamed import StreamedReply
from longform.providers.watch import Watch

CHARACTERS_PER_TOKEN = 8
"""Twice what prose has. A reply with more than this for each token of its limit has ignored the limit."""
SPARE_CHARACTERS = 2_000
UNCOUNTED_REASONING = 256_000
"""Characters. Some servers leave reasoning out of the limit."""
SPARE_BYTES = 2**20
_DECODER = json.JSONDecoder(strict=False)


class TooLarge(Exception):
    """More bytes came than a reply within its token limit could take, and no text could be read from them."""


def encode(body: Any) -> bytes:
    """JSON in UTF-8. Servers refuse a lone surrogate even when escaped, so it goes as U+FFFD."""
    try:
        return to_json(body)  # Several times faster on a long conversation.
    except PydanticSerializationError:
        text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").encode()


def decode(data: bytes) -> Any:
    """Parsed JSON, or else the text."""
    text = data.decode(errors="replace").removeprefix("\ufeff")
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return text


async def read_reply(
    response: httpx2.Response, streamed: StreamedReply, on_start: Callable[[], None], watch: Watch, limit: int
) -> None:
    """Read a reply from server-sent events or from one JSON body, whichever the server chose to send.

    `limit` is the reply's token limit. We hang up on a server that goes far past it.
    """
    chunks = response.aiter_bytes()
    most = CHARACTERS_PER_TOKEN * limit + SPARE_CHARACTERS
    other: list[bytes] = []
    written = unread = 0
    announced = False

    def overran() -> bool:
        too_long = streamed.answer_length > most or streamed.reasoning_length > most + UNCOUNTED_REASONING
        return too_long and streamed.ending is None

    rest, ended = bytearray(), False
    while not ended:
        chunk = await anext(chunks, b"")
        ended = not chunk
        for line in _lines(rest, chunk or b"\n"):
            if not line:
                continue
            if streamed.answer_length > most and overran():
                break
            if line.startswith(b"data:"):
                _add_event(streamed, line[5:].strip())
            elif line.startswith(b"error:"):  # Older llama.cpp.
                raise read_error(decode(line[6:]))
            elif (
                not streamed.begun
                and line.strip()
                and not line.startswith((b":", b"event:", b"id:", b"retry:"))
            ):
                other.append(line)
            if streamed.begun and not announced:
                announced = True
                on_start()
        before, written = written, streamed.answer_length + streamed.reasoning_length
        watch.heard(written + len(other))
        if streamed.closed:
            await _drain(chunks)
            break
        if overran():
            streamed.cut_off(OVERRAN)
            break
        unread = 0 if written > before and streamed.ending is None else unread + len(chunk)
        if unread > SPARE_BYTES + 8 * most:
            raise TooLarge
    if streamed.begun:
        return
    body = decode(b"\n".join(other))
    if isinstance(body, dict):
        streamed.add(body)
        streamed.closed = True
    if not streamed.begun:
        said = read_error(body)
        raise said if said.message else ServerError(200, "a response with no reply in it")
    on_start()


def _add_event(streamed: StreamedReply, data: bytes) -> None:
    if data == b"[DONE]":
        streamed.closed = True
    elif data:
        event = decode(data)
        if not isinstance(event, dict):
            raise ServerError(200, "a stream that broke off or was garbled")
        streamed.add(event)


async def read_failure(response: httpx2.Response) -> None:
    """Raise an error response as a `ServerError`. The SDKs would read its body however long it is."""
    if response.is_success:
        return
    body = b""
    with suppress(httpx2.HTTPError):
        async for chunk in response.aiter_bytes():
            if len(body := body + chunk) > SPARE_BYTES:
                break
    raise read_error(decode(body), response.status_code, response.headers)


def _lines(rest: bytearray, chunk: bytes) -> list[bytes]:
    """The lines that a chunk completes, leaving the last one's start in `rest`.

    Only a newline ends one: prose may hold other breaks.
    """
    rest += chunk
    if b"\n" not in chunk:
        return []
    *lines, rest[:] = bytes(rest).split(b"\n")
    return lines


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """Read to the end so that the connection can be reused, unless the server holds it open."""
    with suppress(Exception):  # The reply is already whole.
        async with asyncio.timeout(0.5):
            async for _ in chunks:
                pass
