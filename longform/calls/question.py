"""A question, and finding its answer in the store. Nothing here touches the network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from longform.hashing import digest
from longform.messages import ModelId, Reply, Request, Sampler
from longform.providers.tokens import estimate_tokens
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.records import Attempt, Key, Role
from longform.story import Failure

T = TypeVar("T", covariant=True)


class Invalid(Exception):
    """A reply arrived and cannot be used."""

    def __init__(self, kind: str, message: str, *, tries: int | None = 3) -> None:
        super().__init__(message)
        self.failure = Failure(kind, message)
        self.tries = tries
        """How many paid tries the question is worth in one command; `None` for as many as a fault gets."""


@dataclass(frozen=True)
class Question(Generic[T]):
    """A request, whom it is for, where its reply is filed, and how that is read."""

    role: Role
    model: ModelId
    key: Key
    request: Request
    read: Callable[[Reply], T]
    """Turns a reply into a value or raises `Invalid`. It is run again whenever the reply is loaded."""
    usual_tokens: int
    """The length that a forecast gives the reply, if the run has no examples."""
    like: tuple[str, ...]
    """The steps whose stored replies are such examples."""
    filler: Callable[[int], T] | None = None
    """Makes a value of so many tokens for a forecast. Only needed if later questions are built on it."""
    counted_as: str = ""
    """What the progress line counts it among, such as `chapters`."""
    follows: str | None = None
    omitted_turns: int = 0
    least_input: int = 0
    """A server that counts fewer input tokens than this has silently dropped some."""

    def blank_attempt(self, model: ModelId) -> Attempt:
        """The record of a try at this question by `model`, before its reply."""
        return Attempt(
            key=self.key,
            role=self.role,
            model=model,
            follows=self.follows,
            omitted_turns=self.omitted_turns,
            time=now(),
        )


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T
    reply: Reply
    attempt: Attempt


def settings_digest(model: ModelId, sampler: Sampler) -> str:
    # Leaving out defaults lets a later version add a setting without orphaning stored calls.
    return digest(model.identity, sampler.model_dump(exclude_defaults=True))


def key_for(model: ModelId, request: Request, story: str, step: str, sample: int = 1) -> Key:
    """File a request under what it asks. Cache markers, token limits and transport are no part of that."""
    turns = (part for message in request.messages for part in (message.role, message.content))
    asked = digest(settings_digest(model, request.sampler), request.schema, *turns)
    return Key(story=story, step=step, asked=asked, sample=sample)


def answer_from(attempt: Attempt, read: Callable[[Reply], T]) -> Answer[T]:
    """Raises `Invalid` unless this attempt answers the question."""
    reply = attempt.reply
    if attempt.failure or reply is None:
        failure = attempt.failure or Failure("empty", "Nothing was stored of the reply.")
        raise Invalid(failure.kind, failure.message, tries=1)
    if reply.stop == "refusal":
        raise Invalid("refusal", "The model refused.", tries=1)
    if not reply.text.strip():
        if reply.stop == "length":
            raise Invalid("no answer", "The token limit was reached before any answer began.", tries=1)
        raise Invalid("empty", "The reply was empty.", tries=None)
    return Answer(read(reply), reply, attempt)


def stored_answer(folder: RunFolder, question: Question[T]) -> Answer[T] | Failure | None:
    """The first valid attempt; failing that, why the last one failed; or `None` if it was never asked."""
    failure = None
    for attempt in folder.attempts(question.key):
        try:
            return answer_from(attempt, question.read)
        except Invalid as invalid:
            failure = invalid.failure
    return failure


class Unanswered(Exception):
    """A question has no answer for now. The same command asks it again."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def input_estimate(request: Request) -> int:
    return sum(estimate_tokens(message.content) + 4 for message in request.messages)
