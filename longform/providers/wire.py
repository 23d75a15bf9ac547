"""Bytes on the wire. The SDKs' own typed requests and chunks would cost most of a run's CPU time."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import httpx2

from longform.providers.faults import ServerError, read_error
from longform.providers.streamed import StreamedReply

KEEP_ALIVE_PATIENCE = 3
"""Keep-alives without content may mean hidden reasoning, so they get this many times the timeout."""
MAX_REPLY_BYTES = 128 * 2**20


def encode(body: Any) -> bytes:
    """JSON in UTF-8. Servers refuse a lone surrogate even when escaped, so it goes as U+FFFD."""
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    try:
        return text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace").encode()


def decode(data: bytes) -> Any:
    """Parsed JSON, or else the text."""
    text = data.decode(errors="replace").removeprefix("\ufeff")
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text


async def read_reply(
    response: httpx2.Response, streamed: StreamedReply, on_start: Callable[[], None], timeout: float
) -> None:
    """Read a reply from server-sent events or from one JSON body, whichever the server chose to send."""
    chunks = response.aiter_bytes()
    other: list[bytes] = []
    pieces, last_progress = 0, time.monotonic()
    announced = False
    async for lines in _lines(chunks):
        for line in lines:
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
        if streamed.closed:
            await _drain(chunks)
            break
        if streamed.pieces + len(other) > pieces:
            pieces, last_progress = streamed.pieces + len(other), time.monotonic()
        elif time.monotonic() - last_progress > timeout * KEEP_ALIVE_PATIENCE:
            raise httpx2.ReadTimeout("only keep-alives")
    if streamed.begun:
        return
    body = decode(b"\n".join(other))
    if isinstance(body, dict):
        streamed.add(body)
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


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[list[bytes]]:
    """The lines that each chunk completes. Only a newline ends one: prose may hold other line breaks."""
    rest, size = bytearray(), 0
    async for chunk in chunks:
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise ServerError(200, f"a reply of more than {MAX_REPLY_BYTES >> 20} MB")
        rest += chunk
        lines: list[bytes] = []
        if b"\n" in chunk:
            *lines, last = bytes(rest).split(b"\n")
            rest = bytearray(last)
        yield lines
    yield [bytes(rest)]


async def _drain(chunks: AsyncIterator[bytes]) -> None:
    """Read to the end so that the connection can be reused, unless the server holds it open."""
    with suppress(Exception):  # The reply is already whole.
        async with asyncio.timeout(0.5):
            async for _ in chunks:
                pass
