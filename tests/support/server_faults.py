"""The ways in which the stand-in server can fail, worded as real servers word them."""

import random
from dataclasses import dataclass, field

from tests.support.server_protocols import tokens

PASSING = (
    "429", "500", "502", "503", "529", "402_temporary",
    "drop", "drop_midway", "stall", "early_end", "error_in_stream", "error_in_200", "html", "blank", "empty",
)  # fmt: skip
"""Faults that a second attempt cures. `stall` lasts until the client's timeout, so set a short one."""
LASTING = ("401", "402", "quota", "unknown_model", "overflow", "moderation")
MIDWAY = ("drop_midway", "stall", "early_end", "error_in_stream")
"""These strike after half of a streamed reply, and are billed for that half."""
UNHEARD = ("billed_hang", "billed_drop", "billed_504", "trickle", "flood")
"""The whole reply is billed, and its end never comes. The last two repeat its first event for ever."""
# Besides: `hang` never answers, `pings` sends only keep-alives, and `refusal` and `length` end a reply so.

PAGE = "<!DOCTYPE html><html><head><title>Bad gateway</title></head><body>Try later</body></html>"


@dataclass
class Error:
    """Any HTTP error. A `body` is sent as it is; otherwise one is built in the protocol's shape."""

    status: int
    message: str = ""
    type: str = "invalid_request_error"
    fields: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    body: object = None

    def body_for(self, protocol):
        if self.body is not None:
            return self.body
        error = {"error": {"type": self.type, "message": self.message, **self.fields}}
        return {"type": "error", **error} if protocol == "anthropic" else error


def error_named(name, request, retry_after):
    """The HTTP error that a fault's name stands for, or `None` for a fault of another kind."""
    wait = {"Retry-After": str(retry_after)}
    key = request.headers.get("authorization", "").removeprefix("Bearer ")
    in_flight = {"code": 402, "metadata": {"limit_source": "openrouter_in_flight_budget"}}
    quota = Error(429, "You exceeded your current quota.", "insufficient_quota")
    if request.protocol == "anthropic":
        reached = {"error_code": "enforced_spend_limit_reached"}
        quota = Error(429, "Your organization has reached its limit.", "rate_limit_error", reached)
    if name == "overflow":
        return overflow(request, tokens(request.text) // 2)
    return {
        "429": Error(429, "Rate limit reached.", "rate_limit_error", headers=wait),
        "500": Error(500, "Internal server error.", "api_error"),
        "502": Error(502, body=PAGE),
        "503": Error(503, "Service unavailable.", "api_error"),
        "529": Error(529, "Overloaded", "overloaded_error"),
        "402_temporary": Error(402, "Requests in flight exceed your credits.", "", in_flight, wait),
        "error_in_200": Error(200, "Provider returned error", "api_error", {"code": 502}),
        "html": Error(200, body=PAGE),
        "blank": Error(200, body=""),
        "401": Error(401, f"Incorrect API key provided: {key}", "authentication_error"),
        "402": Error(402, "Insufficient credits.", "billing_error"),
        "quota": quota,
        "unknown_model": Error(404, f"model: {request.model}", "not_found_error"),
        "moderation": Error(400, "Your prompt was flagged.", fields={"code": "invalid_prompt"}),
    }.get(name)


def overflow(request, window, counts_output=False):
    size, output = tokens(request.text), request.max_tokens if counts_output else 0
    if size + (output or 0) <= window:
        return None
    if request.protocol == "anthropic":
        return Error(400, f"prompt is too long: {size} tokens > {window} maximum")
    start = f"This model's maximum context length is {window} tokens. However,"
    if output:
        parts = f"({size} in the messages, {output} in the completion)"
        return Error(400, f"{start} you requested {size + output} tokens {parts}.")
    code = {"code": "context_length_exceeded"}
    return Error(400, f"{start} your messages resulted in {size} tokens.", fields=code)


def invalid(request, refuses):
    """What a real provider would answer 400 to, and the fields that this server was told to refuse."""
    blocks = [block for _, blocks in request.turns for block in blocks]
    present = {*request.body, *(name for block in blocks for name in block)}
    for name in refuses:
        if name in present:
            return Error(400, f"Unsupported parameter: '{name}' is not supported.", fields={"param": name})
    if request.protocol != "anthropic":
        return None
    if request.headers.get("anthropic-version") != "2023-06-01":
        for name in {"temperature", "top_p", "top_k"} & present:
            return Error(400, f"{name}: Extra inputs are not permitted")
    if sum("cache_control" in block for block in blocks) > 4:
        return Error(400, "A maximum of 4 blocks with cache_control may be provided.")
    if any(not block["text"].strip() for block in blocks):
        return Error(400, "messages: text content blocks must contain non-whitespace text")
    if not request.max_tokens:
        return Error(400, "max_tokens: Field required")
    return None


def at_random(rate, names=PASSING, seed=0):
    """A `Server.fault` hook that fails this share of the requests."""
    dice = random.Random(seed)
    return lambda request: dice.choice(names) if dice.random() < rate else None
