"""Fitting a conversation into a small context window."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from longform.errors import InputError, flag
from longform.messages import Message
from longform.providers.tokens import count_tokens
from longform.writing.pipeline import Pipeline

MARGIN = 1.15
"""The model's own tokeniser and chat template may need more tokens than we count."""


@dataclass
class Exchange:
    prompt: Message
    reply: Message

    @functools.cached_property
    def tokens(self) -> int:
        return _tokens(self.prompt.content) + _tokens(self.reply.content)


def fit_window(
    exchanges: Sequence[Exchange], prompt: str, premise: str, pipeline: Pipeline, window: int
) -> tuple[list[Exchange], str, int]:
    """The exchanges to keep, the prompt to send, and the tokens left for the reply.

    The premise and the plan always stay. Then come the latest chapters, and then the rest of the planning.
    """
    for_reply = min(max(int(1.6 * (pipeline.chapter_words or 1000)), window // 8), window // 2)
    used = _tokens(prompt) + _tokens(pipeline.system)
    everything = used + sum(exchange.tokens for exchange in exchanges)
    if everything + for_reply <= window:
        return list(exchanges), prompt, window - everything

    names = [turn.name for turn in pipeline.planning][: len(exchanges)]
    plan = [i for i, name in enumerate(names) if name in (pipeline.plan_from, pipeline.profiles_from)]
    keep = set(plan)
    used += _tokens(premise) + sum(exchanges[i].tokens for i in plan)
    if window - used < for_reply // 2:
        raise InputError(
            f"{flag('context_tokens')} {window:,} cannot hold the premise, the plan and "
            "a reply: this story needs "
            f"about {used + for_reply:,}. Raise it, or try {flag('pipeline')} direct."
        )
    for index in reversed(range(len(exchanges))):
        if index not in keep:
            if used + exchanges[index].tokens + for_reply > window:
                break
            keep.add(index)
            used += exchanges[index].tokens

    kept = [exchanges[index] for index in sorted(keep)]
    if not any(premise in text for text in (prompt, *(exchange.prompt.content for exchange in kept))):
        if kept:
            opening = Message(role="user", content=f"{premise}\n\n{kept[0].prompt.content}")
            kept[0] = Exchange(opening, kept[0].reply)
        else:
            prompt = f"{premise}\n\n{prompt}"
    return kept, prompt, window - used


def _tokens(text: str) -> int:
    return int(MARGIN * count_tokens(text)) + 4
