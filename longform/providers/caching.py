"""Messages as they are sent, with the marks that ask for their start to be cached."""

from typing import Any

from longform.messages import Request

MAX_BREAKPOINTS = 4


def marked_messages(request: Request, style: str) -> list[dict[str, Any]]:
    """Content stays a plain string except where a mark needs blocks, which join up to the same text."""
    messages: list[dict[str, Any]] = [{"role": m.role, "content": m.content} for m in request.messages]
    mark = _mark(request, style)
    if mark is None:
        return messages
    if request.cache == "conversation":
        target, breaks = messages[-1], [len(messages[-1]["content"])]
    elif request.cache == "ending" and len(messages) > 2:
        # Read what the turn before wrote, and pay to write nothing more.
        target, breaks = messages[-3], [len(messages[-3]["content"])]
    elif request.cache_breaks or len(messages) == 1:
        target, breaks = messages[-1], sorted(request.cache_breaks)[:MAX_BREAKPOINTS]
    else:
        target, breaks = messages[-2], [len(messages[-2]["content"])]
    target["content"] = _blocks(target["content"], breaks, mark)
    return messages


def _mark(request: Request, style: str) -> dict[str, Any] | None:
    if style == "cache_control" and request.cache != "none":
        return {"cache_control": {"type": "ephemeral", **({"ttl": "1h"} if request.cache_hour else {})}}
    if style == "breakpoint" and request.cache == "prefix":
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    return None


def _blocks(text: str, breaks: list[int], mark: dict[str, Any]) -> str | list[dict[str, Any]]:
    """Cut at the breaks. A blank block would be refused, so blank stretches join a neighbour."""
    blocks, start = [], 0
    for end in breaks:
        if not text[end:].strip():
            end = len(text)
        if text[start:end].strip():
            blocks.append({"type": "text", "text": text[start:end], **mark})
            start = end
    if not blocks:
        return text
    return [*blocks, {"type": "text", "text": text[start:]}] if text[start:] else blocks
