"""A reply as it arrives: stream events or one whole message, in either protocol, as plain dicts."""

from abc import ABC, abstractmethod
from typing import Any

from longform.hidden_keys import hide
from longform.messages import Reply, Stop, Usage
from longform.providers.endings import ends_in_a_loop, stop_for
from longform.providers.faults import ServerError, read_error
from longform.providers.quirks import tables
from longform.providers.reasoning import split_reasoning
from longform.providers.settings import RequestBody
from longform.providers.tokens import estimate_tokens


class StreamedReply(ABC):
    def __init__(self) -> None:
        self.begun = False
        self.closed = False
        """The stream's last event has come."""
        self.answer_length = self.reasoning_length = 0
        """In characters."""
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._finish: str | None = None
        self._native_stop: str | None = None
        self._refused = False
        self._ends_every_event = False
        """Some gateways give a finish reason with each piece, so only the stream's end shows it whole."""
        self._cut: str | None = None
        self._model: str | None = None
        self._server = ""
        self._usage: dict[str, Any] = {}

    def add(self, event: Any) -> None:
        """Take one event or whole message. Raises `ServerError` for an error, or for what is no reply."""
        try:
            if event.get("error") or event.get("object") == "error":
                self._usage = event.get("usage") or self._usage
                raise read_error(event)
            self._add(event)
        except (AttributeError, TypeError, KeyError, IndexError):
            raise ServerError(200, "something that is not a chat reply") from None

    @property
    def stop(self) -> Stop:
        if self._cut:
            return "length"
        if self._finish is None or self.ending is None:
            return "broken"
        return "refusal" if self._refused else stop_for(self._finish, self._native_stop)

    @property
    def ending(self) -> str | None:
        """The word for why the reply ended, once it has."""
        if self._ends_every_event and not self.closed:
            return self._cut
        return self._cut or self._native_stop or self._finish

    @property
    def aborted_for_looping(self) -> bool:
        """Whether a stream that simply ended did so because Ollama saw one token repeat."""
        return self._server == "ollama" and ends_in_a_loop("".join(self._text or self._reasoning))

    def cut_off(self, why: str) -> None:
        """End a reply that the server will not end, as if it had reached its token limit."""
        self._cut = why

    def reply(self, body: RequestBody | None = None) -> Reply:
        """What has come so far. A batch's results come without their request body."""
        content = _join(self._text)
        text, inline = split_reasoning(content)
        apart = _join(self._reasoning)
        cost = self._usage.get("cost")
        return Reply(
            text=text,
            reasoning="\n\n".join(filter(None, (apart, inline))),
            raw=None if content == text else content,
            stop=self.stop,
            native_stop=self.ending,
            server=self._server or None,
            served_model=self._model if isinstance(self._model, str) else None,
            sent=hide(body.fields) if body else {},
            dropped=(*body.dropped, *self._ignored(body, text)) if body else (),
            usage=self._usage_or_estimate(body, apart + content),
            billed_usd=cost + self._upstream_cost() if isinstance(cost, int | float) and cost >= 0 else None,
        )

    def _ignored(self, body: RequestBody, text: str) -> list[str]:
        """Settings that were sent and accepted, to no effect."""
        ignored = [name for name in tables()["ignored"].get(self._server, ()) if name in body.fields]
        written = text.strip() and self.stop in ("end", "length")
        if body.request.schema is not None and written and not text.lstrip().startswith(("{", "[")):
            ignored.append("schema")
        return ignored

    def _usage_or_estimate(self, body: RequestBody | None, written: str) -> Usage:
        usage = self._counted()
        guesses: dict[str, Any] = {}
        if not usage.input:
            messages = body.request.messages if body else ()
            guesses["input"] = sum(estimate_tokens(message.content) for message in messages)
        if self._cut or self.ending is None or (written and not usage.output):
            guesses["output"] = max(usage.output, estimate_tokens(written))
        return usage.model_copy(update={**guesses, "estimated": True}) if guesses else usage

    def _upstream_cost(self) -> float:
        """What the vendor billed. With the user's own vendor key, OpenRouter's `cost` is only its fee."""
        details = self._usage.get("cost_details") if self._usage.get("is_byok") else None
        cost = details.get("upstream_inference_cost") if isinstance(details, dict) else None
        return cost if isinstance(cost, int | float) else 0.0

    def _count(self, *path: str) -> int:
        value = value_at(self._usage, *path)
        return int(value) if isinstance(value, int | float) and 0 < value < 1e12 else 0

    def _add_content(self, content: Any) -> None:
        if content and isinstance(content, str):
            self._add_text(content)
            return
        for block in content or ():
            kind = block.get("type", "text")
            if kind in ("text", "text_delta") and block.get("text"):
                self._add_text(_plain(block["text"]))
            elif kind in ("thinking", "thinking_delta") and block.get("thinking"):
                self._add_reasoning(_plain(block["thinking"]))

    def _add_text(self, text: str) -> None:
        self._text.append(text)
        self.answer_length += len(text)

    def _add_reasoning(self, text: str) -> None:
        self._reasoning.append(text)
        self.reasoning_length += len(text) or 1  # Encrypted reasoning is progress too.

    @abstractmethod
    def _add(self, event: dict[str, Any]) -> None: ...

    @abstractmethod
    def _counted(self) -> Usage: ...


class ChatStream(StreamedReply):
    """OpenAI's chat completions."""

    def _add(self, event: dict[str, Any]) -> None:
        if event.get("usage"):
            self._usage = {**event["usage"]}
        if "timings" in event:
            self._server = "llama.cpp"
        if not event.get("choices"):
            return
        if not self.begun:
            self.begun = True
            self._model = event.get("model")
            if event.get("system_fingerprint") == "fp_ollama":
                self._server = "ollama"
        choice = event["choices"][0]
        if choice.get("index"):  # A server that writes several replies at once interleaves them.
            choice = next((one for one in event["choices"] if not one.get("index")), {})
        part = choice.get("delta") or choice.get("message") or {}
        if self._finish is not None and part.get("content") and stop_for(self._finish) in ("end", "unknown"):
            self._finish, self._native_stop, self._ends_every_event = None, None, True
        self._add_content(part.get("content"))
        if thought := part.get("reasoning") or part.get("reasoning_content") or part.get("reasoning_details"):
            self._add_reasoning(_plain(thought))
        if part.get("refusal"):
            self._refused = True
            self._add_text(_plain(part["refusal"]))
        if choice.get("error"):
            raise read_error(choice)
        if choice.get("finish_reason") not in (None, "", "null"):
            # Some gateways add a last chunk that says `stop`, whatever came before it.
            if self._finish is None or stop_for(self._finish, self._native_stop) == "end":
                self._finish = str(choice["finish_reason"])
                self._native_stop = str(choice.get("native_finish_reason") or self._finish)
        elif "message" in choice and "delta" not in choice:
            self._finish = ""  # A whole message is finished even if it does not say why.

    def _counted(self) -> Usage:
        prompt, reasoning = (
            self._count("prompt_tokens"),
            self._count("completion_tokens_details", "reasoning_tokens"),
        )
        return Usage(
            input=prompt,
            # Some servers bill reasoning in the total but leave it out of the completion.
            output=max(
                self._count("completion_tokens"), self._count("total_tokens") - prompt if prompt else 0
            ),
            cache_read=self._count("prompt_tokens_details", "cached_tokens")
            or self._count("prompt_cache_hit_tokens"),
            cache_write=self._count("prompt_tokens_details", "cache_write_tokens"),
            reasoning=reasoning,
        )


class MessageStream(StreamedReply):
    """Anthropic's messages."""

    def _add(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind == "content_block_delta":
            self.begun = True
            self._add_content([event["delta"]])
        elif kind == "content_block_start":
            self._add_content([event["content_block"]])
        elif kind == "message_delta":
            self._add_ending(event["delta"], event.get("usage"))
        elif kind == "message_stop":
            self.closed = True
        elif kind == "message_start":
            self._add_message(event["message"])
        elif kind == "message" or (kind is None and "content" in event):
            self._add_message(event)
            self._finish = self._finish or ""

    def _add_message(self, message: dict[str, Any]) -> None:
        self.begun = True
        self._model = message.get("model")
        self._add_content(message.get("content"))
        self._add_ending(message, message.get("usage"))

    def _add_ending(self, part: dict[str, Any], usage: dict[str, Any] | None) -> None:
        if part.get("stop_reason"):
            self._finish = str(part["stop_reason"])
        self._usage |= {name: value for name, value in (usage or {}).items() if value is not None}

    def _counted(self) -> Usage:
        read, write = self._count("cache_read_input_tokens"), self._count("cache_creation_input_tokens")
        return Usage(
            input=self._count("input_tokens") + read + write,
            output=self._count("output_tokens"),
            cache_read=read,
            cache_write=write,
            cache_write_hour=self._count("cache_creation", "ephemeral_1h_input_tokens"),
            reasoning=self._count("output_tokens_details", "thinking_tokens"),
        )


def value_at(value: Any, *path: str) -> Any:
    """What a server's JSON holds under these names, or `None` if it has another shape."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _plain(value: Any) -> str:
    """Text that some servers give as a string and others as a list of parts."""
    if isinstance(value, list):
        return "".join(_plain(part.get("text") or part.get("summary")) for part in value)
    return value if isinstance(value, str) else ""


def _join(pieces: list[str]) -> str:
    """Join streamed pieces, mending a surrogate pair that was split between two events."""
    return "".join(pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")
