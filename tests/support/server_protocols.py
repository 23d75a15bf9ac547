"""What the stand-in server receives and answers, and how each protocol spells it."""

import json
import math
from dataclasses import dataclass, field
from functools import cached_property


def tokens(text):
    return math.ceil(len(text) / 4)


@dataclass
class Answer:
    text: str
    reasoning: str = ""
    stop: str = "end"
    """`end`, `length`, `refusal`, or a protocol's own word."""
    reasoning_field: str = "reasoning_content"
    model: str | None = None
    """The model to claim, if not the one asked for."""
    usage: bool = True
    """Whether to report token counts."""
    cost: float | None = None
    """Reported as OpenRouter does."""
    input: int | None = None
    """The input tokens to report, if not all of them."""
    fields: dict = field(default_factory=dict)
    """Added to every message or chunk."""


@dataclass
class Received:
    path: str
    headers: dict
    """With lower-case names."""
    body: dict
    protocol: str
    """`openai` or `anthropic`."""
    number: int = 0
    """Its place among all the requests, from 0."""
    batch: str | None = None
    fault: object = None
    answer: Answer | None = None
    """Set once the server has begun to answer, which is when it bills."""

    @property
    def model(self):
        return self.body.get("model", "")

    @property
    def max_tokens(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")

    @property
    def schema(self):
        wrapper = self.body.get("response_format", {}).get("json_schema")
        return (wrapper or self.body.get("output_config", {}).get("format", {})).get("schema")

    @cached_property
    def turns(self):
        """`(role, blocks)` for each message, with Anthropic's system prompt first."""
        system = [{"role": "system", "content": self.body["system"]}] if self.body.get("system") else []
        return [
            (m["role"], [{"text": m["content"]}] if isinstance(m["content"], str) else m["content"])
            for m in system + self.body["messages"]
        ]

    @cached_property
    def messages(self):
        """`{"role", "content"}` in plain text, the same whatever the protocol and cache marks."""
        return [{"role": role, "content": "".join(b["text"] for b in blocks)} for role, blocks in self.turns]

    @property
    def prompt(self):
        """The last message."""
        return self.messages[-1]["content"]

    @property
    def text(self):
        """All the messages."""
        return "\n\n".join(message["content"] for message in self.messages)


_STOPS = {
    "openai": {"end": "stop", "refusal": "content_filter"},
    "anthropic": {"end": "end_turn", "length": "max_tokens"},
}


def whole(request, answer, counts):
    """The body of a reply that is not streamed."""
    stop = _STOPS[request.protocol].get(answer.stop, answer.stop)
    body = {"id": f"reply-{request.number}", "model": answer.model or request.model, **answer.fields}
    if answer.usage:
        body["usage"] = _usage(request, answer, counts)
    if request.protocol == "anthropic":
        thinking = [{"type": "thinking", "thinking": answer.reasoning, "signature": "-"}]
        content = (thinking if answer.reasoning else []) + [{"type": "text", "text": answer.text}]
        return body | {"type": "message", "role": "assistant", "content": content, "stop_reason": stop}
    message = {"role": "assistant", "content": answer.text}
    if answer.reasoning:
        message[answer.reasoning_field] = answer.reasoning
    choice = {"index": 0, "message": message, "finish_reason": stop}
    return body | {"object": "chat.completion", "created": 0, "choices": [choice]}


def stream(request, answer, counts, size):
    """The same reply as three lists of events: its opening, its content and its ending."""
    body = whole(request, answer, counts)
    spell = _anthropic_events if request.protocol == "anthropic" else _openai_events
    return spell(
        request, answer, body, lambda text: [text[at : at + size] for at in range(0, len(text), size)]
    )


def event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def _openai_events(request, answer, body, pieces):
    usage, finish = body.pop("usage", None), body.pop("choices")[0]["finish_reason"]
    body["object"] = "chat.completion.chunk"

    def chunk(delta, finish=None):
        return event(body | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

    content = [chunk({answer.reasoning_field: piece}) for piece in pieces(answer.reasoning)]
    content += [chunk({"content": piece}) for piece in pieces(answer.text)]
    ending = [chunk({}, finish)]
    if usage and request.body.get("stream_options", {}).get("include_usage"):
        ending.append(event(body | {"choices": [], "usage": usage}))
    return [chunk({"role": "assistant", "content": ""})], content, [*ending, b"data: [DONE]\n\n"]


def _anthropic_events(request, answer, body, pieces):
    usage = body.get("usage", {})
    opening = body | {"content": [], "stop_reason": None, "usage": usage and usage | {"output_tokens": 1}}
    content = []
    for index, block in enumerate(body["content"]):
        kind = block["type"]
        content.append({"type": "content_block_start", "index": index, "content_block": block | {kind: ""}})
        for piece in pieces(block[kind]):
            delta = {"type": f"{kind}_delta", kind: piece}
            content.append({"type": "content_block_delta", "index": index, "delta": delta})
        content.append({"type": "content_block_stop", "index": index})
    final = {name: count for name, count in usage.items() if name.startswith("output")}
    ending = {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, "usage": final}
    return (
        [event({"type": "message_start", "message": opening}), event({"type": "ping"})],
        [event(item) for item in content],
        [event(ending), event({"type": "message_stop"})],
    )


def _usage(request, answer, counts):
    written = counts.write + counts.write_hour
    if request.protocol == "anthropic":
        return {
            "input_tokens": counts.input - counts.read - written,
            "cache_read_input_tokens": counts.read,
            "cache_creation_input_tokens": written,
            "cache_creation": {
                "ephemeral_5m_input_tokens": counts.write,
                "ephemeral_1h_input_tokens": counts.write_hour,
            },
            "output_tokens": counts.output,
            "output_tokens_details": {"thinking_tokens": tokens(answer.reasoning)},
        }
    return {
        "prompt_tokens": counts.input,
        "completion_tokens": counts.output,
        "total_tokens": counts.input + counts.output,
        "prompt_tokens_details": {"cached_tokens": counts.read, "cache_write_tokens": written},
        "completion_tokens_details": {"reasoning_tokens": tokens(answer.reasoning)},
    } | ({} if answer.cost is None else {"cost": answer.cost})
