"""Hooks that make the stand-in behave as particular servers do, by their source and their users' reports."""

import asyncio
from dataclasses import replace

from tests.support.server_faults import Error
from tests.support.server_protocols import Answer, tokens
from tests.support.server_replies import default_reply

OLLAMA = {"system_fingerprint": "fp_ollama"}
CROWDED = Error(500, "Context size has been exceeded.", "server_error")
REFUSALS = [
    Error(403, "The model declined.", "", {"metadata": {"error_type": "refusal"}}),
    Error(
        403,
        body={"code": "The caller does not have permission", "error": "Content violates usage guidelines"},
    ),
]


def as_ollama(server, window, reply=default_reply, *, states_window=True):
    """It drops whole messages from the front until the rest fit, and counts only what it read."""

    def answer(request):
        sizes = [tokens(message["content"]) for message in request.messages]
        while len(sizes) > 1 and sum(sizes) > window:
            del sizes[0]
        request.lost_messages = len(request.messages) - len(sizes)
        found = reply(request)
        return replace(found if isinstance(found, Answer) else Answer(found), fields=OLLAMA, input=sum(sizes))

    server.reply = answer
    loaded = [{"name": f"{name}:latest", "digest": "abc", "context_length": window} for name in ("writer",)]
    server.pages = {"/api/ps": {"models": loaded}} if states_window else {}


def one_at_a_time(seconds):
    """A `delay` hook under which calls wait their turn in silence. Set `start_share` to 1."""
    turn = asyncio.Lock()

    async def wait(request):
        async with turn:
            await asyncio.sleep(seconds)

    return wait


def vllm_overflow(request, window):
    size, output = tokens(request.text), request.max_tokens or 0
    if size + output <= window:
        return None
    if output > window:
        return Error(400, f"max_tokens={output} cannot be greater than max_model_len={window}.")
    allowed = window - output
    start = f"This model's maximum context length is {window} tokens. However, you requested {output} output"
    if len(request.text) > 16 * allowed:
        found = (
            f"{len(request.text)} characters (more than {16 * allowed} characters, "
            f"which is the upper bound for {allowed} input tokens)"
        )
    else:
        found = f"at least {allowed + 1} input tokens, for a total of at least {window + 1} tokens"
    return Error(400, f"{start} tokens and your prompt contains {found}.", "BadRequestError")


def as_vllm(server, window, reply=default_reply):
    """It counts unwritten output against the window. With no limit, it uses what is left."""

    def answer(request):
        text, room = reply(request), window - tokens(request.text)
        return Answer(text[: 4 * room], stop="length") if tokens(text) > room else text

    server.fault, server.reply = lambda request: vllm_overflow(request, window), answer
