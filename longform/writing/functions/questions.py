"""What a pipeline's function asks, as a `Question` that is stored and paid for like any other."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from longform.calls.question import Invalid, Question, key_for
from longform.hashing import digest
from longform.languages import language
from longform.messages import Message, Reply, Request, Sampler
from longform.providers.tokens import estimate_tokens
from longform.store.records import FunctionRecord, Run
from longform.story import Story
from longform.writing.conversation import MARGIN, ROOM_PER_WORD, reply_tokens
from longform.writing.functions.roles import role_label
from longform.writing.pipeline import Pipeline, load_pipeline

Prompt = str | Sequence[Mapping[str, str]]


@dataclass(frozen=True)
class Ask:
    step: str
    messages: tuple[Message, ...]
    role: str
    words: int
    temperature: float | None = None
    check: Callable[[str], object] | None = None
    """Raises `ValueError` for a reply that the story cannot go on with."""
    filler: Callable[[str], str] | None = None
    """Makes up a reply, around a tag that is its own, where prose would not do."""


def as_messages(prompt: Prompt) -> tuple[Message, ...]:
    if isinstance(prompt, str):
        prompt = [{"role": "user", "content": prompt}]
    try:
        messages = tuple(
            Message.model_validate({key: one[key] for key in ("role", "content")}) for one in prompt
        )
    except (TypeError, KeyError, ValueError):
        raise TypeError(
            'a prompt is text, or a list of {"role": "system", "user" or "assistant", "content": text}, '
            f"not {prompt!r:.80}"
        ) from None
    if not messages or messages[-1].role != "user" or not messages[-1].content.strip():
        raise ValueError("a prompt must end with a user's message that is not empty")
    return messages


def prompt_tokens(messages: Sequence[Message]) -> int:
    """Estimated, since what is built on this must come out the same on every machine."""
    return sum(int(MARGIN * estimate_tokens(message.content)) + 4 for message in messages)


def fits(messages: Sequence[Message], words: int, record: FunctionRecord) -> bool:
    window, room = record.context_tokens, ROOM_PER_WORD * language(record.language).tokens * words
    return not window or prompt_tokens(messages) + min(room, window / 2) <= window


def question_for(ask: Ask, story: Story, run: Run, record: FunctionRecord, max_tokens: int) -> Question[str]:
    model, step = record.roles.get(ask.role, run.writer), f"write-{ask.step}"
    sampler = _sampler(ask, story, run.sampler)
    if model.provider != run.writer.provider:  # They were written for another server, and may hold its key.
        sampler = sampler.model_copy(update={"extra": {}})
    request = Request(
        messages=ask.messages,
        sampler=sampler,
        max_tokens=max_tokens,
        cache="conversation" if any(one.role == "assistant" for one in ask.messages) else "none",
        cache_group=digest(story.id, story.premise.text),
    )
    if window := record.context_tokens:
        request = replace(request, max_tokens=max(1, min(max_tokens, window - prompt_tokens(ask.messages))))
    key = key_for(model, request, story.id, step)

    def filler(tokens: int) -> str:
        tag = digest(key.story, key.step, key.asked)
        return ask.filler(tag) if ask.filler else f"{tag}{' the' * tokens}"

    return Question(
        role="writer",
        model=model,
        key=key,
        request=request,
        read=functools.partial(_read, ask, record.language),
        usual_tokens=reply_tokens(ask.words, record.language),
        like=(),
        filler=filler,
        pipeline_role=role_label(ask.role),
    )


def _sampler(ask: Ask, story: Story, sampler: Sampler) -> Sampler:
    if ask.temperature is not None:
        sampler = sampler.model_copy(update={"temperature": float(ask.temperature)})
    if sampler.seed is None:
        return sampler
    # Under one seed, candidates for the same passage would all be alike.
    seed = (sampler.seed + story.iteration - 1 + int(digest(ask.step), 16)) % 2**31
    return sampler.model_copy(update={"seed": seed})


def _read(ask: Ask, code: str | None, reply: Reply) -> str:
    if _plain_turns(code).is_refusal(reply.text):
        raise Invalid("refusal", f"The model refused: {reply.text[:120]!r}", tries=1)
    try:
        if ask.check:
            ask.check(reply.text)
    except ValueError as error:
        raise Invalid("invalid JSON", f"The reply at {ask.step} cannot be read: {error}.", tries=1) from None
    return reply.text


@functools.cache
def _plain_turns(code: str | None) -> Pipeline:
    return load_pipeline("direct", code)
