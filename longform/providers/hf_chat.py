"""Turn messages into a checkpoint's tokens, and its tokens back into text."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import TemplateError

from longform.messages import Message, Request
from longform.providers.base import ProviderError
from longform.providers.hf_cache import shared_length

ENDS_FREE_TEXT = re.compile(r'["\\\x00-\x1f\x85\u2028\u2029]')


@dataclass(frozen=True)
class ChatPrompt:
    tokens: list[int]
    stem: int
    """How many of the tokens later requests are expected to repeat."""
    thinking: bool
    """The template has opened a reasoning block, so the reply starts inside it."""
    sent: dict[str, Any]
    dropped: tuple[str, ...]


class Chat:
    def __init__(self, tokenizer: Any, stop_tokens: set[int]) -> None:
        self._tokenizer = tokenizer
        self._template: str = tokenizer.get_chat_template()
        special = {i: t.content for i, t in tokenizer.added_tokens_decoder.items() if t.special}
        self.stop_tokens = stop_tokens
        self.control_tokens = stop_tokens | set(special)
        markers = sorted((text for text in special.values() if len(text) > 1), key=len, reverse=True)
        self._markers = re.compile("|".join(map(re.escape, markers)) or "(?!)")

    @functools.cached_property
    def enders(self) -> list[int]:
        """The tokens that end a form's free text: line breaks, quotes, and the template's own."""
        pieces = self._tokenizer.batch_decode([[token] for token in range(len(self._tokenizer))])
        return sorted(
            self.control_tokens | {i for i, piece in enumerate(pieces) if ENDS_FREE_TEXT.search(piece)}
        )

    def prompt(self, request: Request) -> ChatPrompt:
        variables, dropped = self._variables(request)
        sent: dict[str, Any] = {"chat_template_kwargs": variables} if variables else {}
        messages = list(request.messages)
        if len(messages) > 1 and messages[0].role == "system" and not self._takes_system(variables):
            joined = Message(role="user", content=f"{messages[0].content}\n\n{messages[1].content}")
            messages = [joined, *messages[2:]]
            sent["system_as_user"] = True
        try:
            text = self._render(messages, variables, reply=True)
            if request.cache == "prefix" and request.cache_breaks:
                shared = messages[-1].content.removesuffix(
                    request.messages[-1].content[request.cache_breaks[-1] :]
                )
                messages[-1] = Message(role=messages[-1].role, content=shared)
            repeated = self._render(messages, variables, reply=False)
        except (TemplateError, TypeError, ValueError) as error:
            raise ProviderError(
                "fatal", f"The chat template failed ({error}). Check it and its arguments."
            ) from error
        thinking = text.rstrip().endswith("<think>")
        if thinking and request.form:
            text, thinking = text + "\n</think>\n\n", False
        tokens = self._encode(text)
        stem = shared_length(tokens[:-1], self._encode(repeated))
        # The last shared token may merge with whatever follows it in another request.
        return ChatPrompt(tokens, max(0, stem - 1), thinking, sent, dropped)

    def continuation(self, text: str) -> list[int]:
        """Tokens for text in mid-reply. Encoded alone, it would get a leading space from SentencePiece."""
        for anchor in ("\n", "a", "0"):
            before, after = self._encode(anchor), self._encode(anchor + self._as_text(text))
            if after[: len(before)] == before:
                return after[len(before) :]
        return self._encode(self._as_text(text))

    def decode(self, tokens: Sequence[int]) -> str:
        """Turn tokens into text. Special ones are kept, since some of them mark reasoning."""
        return str(self._tokenizer.decode(list(tokens), clean_up_tokenization_spaces=False))

    def without_markers(self, text: str) -> str:
        return self._markers.sub("", text)

    def _variables(self, request: Request) -> tuple[dict[str, Any], tuple[str, ...]]:
        """The template's arguments, and the settings that nothing here can apply."""
        extra = dict(request.sampler.extra)
        asked = extra.pop("chat_template_kwargs", {})
        if not isinstance(asked, dict):
            raise ProviderError("fatal", 'Give chat_template_kwargs as an object: {"enable_thinking": false}')
        dropped = [*extra, *(f"chat_template_kwargs.{name}" for name in asked if not self._reads(name))]
        implied: dict[str, Any] = {"enable_thinking": False} if request.form else {}
        if request.sampler.reasoning_effort is not None:
            implied["reasoning_effort"] = request.sampler.reasoning_effort
            if not self._reads("reasoning_effort"):
                dropped.append("reasoning_effort")
        if request.schema is not None and not request.form:
            dropped.append("schema")
        return {name: value for name, value in (implied | asked).items() if self._reads(name)}, tuple(dropped)

    def _reads(self, variable: str) -> bool:
        return bool(re.search(rf"\b{re.escape(variable)}\b", self._template))

    def _takes_system(self, variables: dict[str, Any]) -> bool:
        """Whether the template takes a system message. Some refuse one, and some drop it in silence."""
        probe = [Message(role="system", content="probe-1"), Message(role="user", content="probe-2")]
        try:
            return "probe-1" in self._render(probe, variables, reply=True)
        except (TemplateError, TypeError, ValueError):
            return False

    def _render(self, messages: Sequence[Message], variables: dict[str, Any], *, reply: bool) -> str:
        turns = [{"role": message.role, "content": self._as_text(message.content)} for message in messages]
        return str(
            self._tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=reply, **variables
            )
        )

    def _as_text(self, text: str) -> str:
        """Break up special tokens, so that a story cannot end its own turn, and replace lone surrogates."""
        text = text.encode(errors="replace").decode()
        return self._markers.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", text)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))
