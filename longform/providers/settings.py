"""A request's body: its settings, how they change when a server refuses one, and its marks for caching.

A refused sampler, reasoning effort or cache mark is dropped and reported. A refused token limit is renamed or
lowered. An --extra field and the schema of --judge-json are never dropped. The writer's last message is
marked for caching, and the judge's prompt after the rubric and after the plan. Marks change no word.
"""

import hashlib
import re
from dataclasses import dataclass, replace
from typing import Any

from longform.messages import Request
from longform.providers.base import ProviderError
from longform.providers.faults import ServerError
from longform.providers.quirks import Quirks, tables
from longform.providers.tokens import estimate_tokens

USEFUL_OUTPUT = 1024
"""With less room than this, a reply would be paid for and cut off."""

_SAMPLERS = ("temperature", "min_p", "top_p", "top_k", "repetition_penalty", "no_repeat_ngram_size", "seed")
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
# What can be given up, and how errors name it. When an error names several, the earliest here goes.
_OPTIONAL = {
    "stream_options": r"stream_options|include_usage",
    "cache": r"cache_control|prompt_cache_\w+|prompt caching",
    "plugins": r"plugins?",
    "min_p": r"min[_-]?p",
    "repetition_penalty": r"repetition[_ ]?penalty",
    "top_k": r"top[_-]?k",
    "top_p": r"top[_-]?p",
    "seed": r"seed",
    "temperature": r"temperature",
    "reasoning_effort": r"reasoning[_.]?effort|effort|thinking|budget_tokens|reasoning(?! models?)",
    "stream": r"stream|streaming",
}
_SCHEMA = r"response_format|json_schema|output_config|output format|structured outputs?|schema"
_UNKNOWN_FIELD = re.compile(
    r"unsupported|not (yet )?supported|unknown|unrecogni|unexpected|not permitted|extra"
)
_TOO_LARGE = re.compile(r"too (large|big|high)|greater|less than|at most|maximum|exceed|range|between|[<>]")
_WINDOW = re.compile(r"(?:context length (?:is only|is|of)|must be <=|\d \+ \d+ >) (\d+)")
_INPUT = re.compile(
    r"(\d+) (?:in the messages|in your prompt|of text input|input tokens"
    r"|tokens from the input|`inputs`|\+ \d+ >)"
)
_STOPPED_COUNTING = re.compile(r"(at least|upper bound for) -?\d+ input tokens")
"""vLLM's wordings, whose number is what the limit leaves for the prompt and not the prompt's size."""
MAX_BREAKPOINTS = 4


@dataclass(frozen=True)
class RequestBody:
    """One request's settings."""

    fields: dict[str, Any]
    dropped: tuple[str, ...]
    optional: frozenset[str]
    """What it uses that could be given up."""
    cache: str
    """How to mark its messages: a `cache` value of the quirks."""
    request: Request
    limit: int
    """The token limit. It is not among the `fields` if the server is left to use the rest of its window."""
    fitted: bool
    """The window, and not the user, sets the limit."""


class Settings:
    """Starts from a model's quirks and remembers what its server has refused since."""

    def __init__(self, quirks: Quirks, anthropic: bool) -> None:
        self._quirks = quirks
        self._anthropic = anthropic
        self._refused = set(quirks.refuses)
        self._output_limit = quirks.output_limit
        self._fitted: dict[int, int | None] = {}
        """Lower limits for single conversations, by their hash. `None` leaves it to the server."""
        self._first_batched: RequestBody | None = None

    def body_for(self, request: Request, stream: bool) -> RequestBody:
        sampler, extra = request.sampler, request.sampler.extra
        for name in ("model", "messages", *_LIMIT_FIELDS):
            if name in extra:
                raise ProviderError(
                    "fatal", f"{name!r} cannot be an extra request field. Use its own option."
                )
        limit = min(request.max_tokens, self._output_limit or request.max_tokens)
        room = self._fitted.get(hash(request.messages), limit) if self._fitted else limit
        fitted, limit = room is None or room < limit, min(limit, room or limit)

        asked = {name: value for name in _SAMPLERS if (value := getattr(sampler, name)) is not None}
        effort = {} if "reasoning_effort" in self._refused else self._effort(sampler.reasoning_effort, limit)
        barred = set(self._refused)
        if {**effort, **extra}.get("thinking") not in (None, {"type": "disabled"}) and self._anthropic:
            barred |= {"temperature", "top_k"}  # Claude takes neither while it thinks.
        if self._quirks.exclusive and self._quirks.exclusive[0] in asked.keys() - barred:
            barred.add(self._quirks.exclusive[1])
        wanted = asked | self._quirks.fields
        if stream and "stream" not in barred and extra.get("stream", True):
            wanted["stream"] = True
            if not self._anthropic:
                wanted["stream_options"] = {"include_usage": True}
        fields = {name: value for name, value in wanted.items() if name not in barred}
        optional = set(fields) | ({"reasoning_effort"} if effort else set())
        dropped = [name for name in asked if name in barred]
        if sampler.reasoning_effort and not effort:
            dropped.append("reasoning_effort")

        cache = "none" if "cache" in barred else self._quirks.cache
        cache_fields = _cache_fields(request, cache)
        if cache_fields or (cache != "none" and request.cache != "none"):
            optional.add("cache")
        if "cache" in barred and request.cache != "none":
            dropped.append("cache")
        if room is not None:
            fields[self._limit_field()] = limit
        for more in (effort, cache_fields, self._schema(request.schema), extra):
            for name, value in more.items():
                both_tables = isinstance(value, dict) and name == "output_config" and name in fields
                fields[name] = fields[name] | value if both_tables else value
        kept_out = tuple(name for name in dropped if name not in extra)
        body = RequestBody(
            fields, kept_out, frozenset(optional - extra.keys()), cache, request, limit, fitted
        )
        if not stream and self._first_batched is None:
            self._first_batched = body
        return body

    def batch_body(self) -> RequestBody:
        """Stands for any batch item, whose result does not say what was sent."""
        body = self._first_batched or self.body_for(Request(()), stream=False)
        optional = _OPTIONAL.keys() - {"stream", "stream_options"} - body.request.sampler.extra.keys()
        return replace(body, optional=frozenset(optional), request=replace(body.request, messages=()))

    def give_up(self, failure: ServerError, body: RequestBody) -> str | None:
        """Change the setting that the failure names, and say how. `None` if there is none to change."""
        for text in (failure.param.lower(), failure.text):
            for name, pattern in _OPTIONAL.items():
                if name in body.optional and re.search(rf"\b({pattern})\b", text):
                    self._refused.add(name)
                    return f"{name} is now left out"
            if re.search(r"\bmax_(completion_|output_|new_)?tokens\b", text):
                return self._change_limit(failure.text, body)
            if refused_requirement(text, body):
                return None
        return None

    def make_room(self, failure: ServerError, body: RequestBody) -> str | None:
        """Lower this request's limit, if it overflows only because unwritten output is counted."""
        text, sent = re.sub(r"(?<=\d),(?=\d{3})", "", failure.text), body.limit
        window, counted = _WINDOW.search(text), _INPUT.search(text)
        has_limit = not body.fields.keys().isdisjoint(_LIMIT_FIELDS)
        if not (window and has_limit and body.request.messages and re.search(rf"\b{sent}\b", text)):
            return None
        if _STOPPED_COUNTING.search(text):
            # A gateway might send the next try to a host with a larger window, and no limit at all.
            if not (self._anthropic or failure.relayed):
                # Without a limit vLLM uses what is left of the window, which is less than we asked for.
                self._fitted[hash(body.request.messages)] = None
                return "its reply may now take the rest of the window"
            counted = None
        size = int(window[1])
        if counted and int(counted[1]) + sent != size + 1:
            room = size - int(counted[1]) - 16
        else:
            # The prompt's true size is not given, so it has to be felt for.
            guess = sum(estimate_tokens(message.content) for message in body.request.messages)
            room = max(USEFUL_OUTPUT, min(size - int(guess * 1.15), sent * 2 // 3))
        if not USEFUL_OUTPUT <= room < sent:
            return None
        self._fitted[hash(body.request.messages)] = room
        return f"its output limit is now {room:,} tokens, to fit the window"

    def _limit_field(self) -> str:
        return next(name for name in (self._quirks.limit_field, *_LIMIT_FIELDS) if name not in self._refused)

    def _change_limit(self, text: str, body: RequestBody) -> str | None:
        name, other = _LIMIT_FIELDS if "max_tokens" in body.fields else reversed(_LIMIT_FIELDS)
        sent = body.limit
        numbers = [int(digits.replace(",", "")) for digits in re.findall(r"\b\d+(?:,\d{3})*\b", text)]
        allowed = max((number for number in numbers if 512 <= number < sent), default=None)
        if allowed is None and _UNKNOWN_FIELD.search(text):
            if self._anthropic or other in self._refused:
                return None
            self._refused.add(name)
            return f"{other} is now sent in place of {name}"
        if allowed is None and (sent // 2 < USEFUL_OUTPUT or not _TOO_LARGE.search(text)):
            return None
        self._output_limit = min(allowed or sent // 2, self._output_limit or sent)
        return f"the output limit is now {self._output_limit:,} tokens"

    def _effort(self, effort: str | None, limit: int) -> dict[str, Any]:
        style = self._quirks.effort
        if not effort:
            return {}
        if style == "reasoning_effort":
            return {"reasoning_effort": effort}
        if style == "reasoning":
            return {"reasoning": {"effort": effort}}
        if effort == "none":
            return {"thinking": {"type": "disabled"}}
        if style == "adaptive":
            level = tables()["claude_effort"].get(effort, effort)
            return {"thinking": {"type": "adaptive"}, "output_config": {"effort": level}}
        budget = min(tables()["claude_budget"].get(effort, 0), limit * 3 // 4)
        return {"thinking": {"type": "enabled", "budget_tokens": budget}} if budget >= 1024 else {}

    def _schema(self, schema: dict[str, Any] | None) -> dict[str, Any]:
        if schema is None:
            return {}
        if self._anthropic:
            from anthropic import transform_schema  # Rewrites the keywords that the API refuses.

            return {"output_config": {"format": {"type": "json_schema", "schema": transform_schema(schema)}}}
        named = {"name": "reply", "schema": schema, "strict": schema.get("additionalProperties") is False}
        return {"response_format": {"type": "json_schema", "json_schema": named}}


def refused_requirement(text: str, body: RequestBody) -> str | None:
    """What an error names that the user asked for outright, and so is never dropped."""
    for name in body.request.sampler.extra:
        if re.search(rf"\b{re.escape(name.lower())}\b(?! returned error)", text):
            return f"the extra request field {name!r}"
    if body.request.schema is not None and re.search(_SCHEMA, text):
        return "schema-constrained JSON"
    return None


def _cache_fields(request: Request, style: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if style in ("key", "breakpoint") and request.cache != "none":
        # Hashed, since the key has a length limit and a group's name may say something about the user.
        group = request.cache_group or request.messages[0].content[:1000]
        fields["prompt_cache_key"] = hashlib.sha256(group.encode(errors="replace")).hexdigest()[:32]
    if style == "breakpoint" and request.cache not in ("conversation", "ending"):
        fields["prompt_cache_options"] = {"mode": "explicit"}  # No surcharge on text that nobody will reread.
    return fields


def marked_messages(request: Request, style: str) -> list[dict[str, Any]]:
    """The messages with their cache marks. Content stays a string, except where a mark needs blocks."""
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
        target, breaks = messages[-1], sorted(request.cache_breaks)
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
    """Cut at the breaks. A blank block would be refused, so blank stretches join a neighbour.

    Where there are too many to mark, the widest shared and the latest are. The rest are still cut, since a
    cache entry is found only by the same blocks.
    """
    blocks: list[dict[str, Any]] = []
    start = 0
    for end in breaks:
        if not text[end:].strip():
            end = len(text)
        if text[start:end].strip():
            blocks.append({"type": "text", "text": text[start:end]})
            start = end
    if not blocks:
        return text
    for block in blocks[: MAX_BREAKPOINTS // 2] + blocks[-MAX_BREAKPOINTS // 2 :]:
        block.update(mark)
    return [*blocks, {"type": "text", "text": text[start:]}] if text[start:] else blocks
