"""A question, and finding its answer in the store. Nothing here touches the network."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

from longform.calls.config import role_flag
from longform.errors import flag
from longform.hashing import digest
from longform.messages import ModelId, Reply, Request, Sampler
from longform.providers.endings import LOOPED
from longform.providers.tokens import estimate_tokens
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.records import Attempt, Key, Role
from longform.story import Failure

T = TypeVar("T", covariant=True)


class Invalid(Exception):
    """A reply arrived and cannot be used."""

    def __init__(self, kind: str, message: str, *, tries: int = 3) -> None:
        super().__init__(message)
        self.failure = Failure(kind, message)
        self.tries = tries
        """How many paid tries the question is worth in one command."""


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
    known_input: int = 0
    """A closer bound, from the last turn's own counts. It holds where those are known to be exact."""
    pipeline_role: str | None = None
    about: str = ""
    """What a warning calls its subject, if it is filed under a digest and not a story's id."""

    @property
    def place(self) -> str:
        return f"{self.about or f'story {self.key.story}'}, {self.key.step}"

    def blank_attempt(self, model: ModelId) -> Attempt:
        """The record of a try at this question by `model`, before its reply."""
        return Attempt(
            key=self.key,
            role=self.role,
            model=model,
            follows=self.follows,
            omitted_turns=self.omitted_turns,
            pipeline_role=self.pipeline_role,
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
        why = f" ({reply.native_stop:.80})" if reply.native_stop not in (None, "stop", "refusal") else ""
        raise Invalid("refusal", f"The model refused, or a content filter stopped it{why}.", tries=1)
    if reply.stop == "unknown" and not attempt.waived:
        word = (reply.native_stop or "")[:80]
        raise Invalid(
            "unknown ending",
            f"The reply ended with the unknown reason {word!r}, so it may be incomplete. "
            f"If that is this server's normal end, add {flag('allow_finish_reason', word)}.",
            tries=1,
        )
    if not reply.text.strip():
        if reply.native_stop == LOOPED:
            raise Invalid("no answer", "The model fell into a loop before any answer began.", tries=1)
        if reply.stop == "length" or reply.reasoning:
            cause = "The token limit was reached" if reply.stop == "length" else "The reasoning ended"
            limit, effort = (role_flag(attempt.role, name) for name in ("max_tokens", "reasoning_effort"))
            raise Invalid("no answer", f"{cause} before any answer began. See {limit} and {effort}.", tries=1)
        raise Invalid("empty", "The reply was empty.")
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


def would_fail_again(folder: RunFolder, question: Question[T], failure: Failure) -> bool:
    """Whether to expect `failure`, which is the question's last, from asking it once more as it stands."""
    if failure.kind not in ("overflow", "cut off", "no answer"):
        return False
    own = [one for one in folder.attempts(question.key) if one.model.identity == question.model.identity]
    if failure.kind == "overflow":  # Only a server of one's own can be given a larger window.
        paid = any(one.reply and one.reply.stop == "length" for one in own)
        return paid and question.role == "judge" and question.model.provider != "endpoint"
    # A writer that samples may well be briefer next time. A verdict's length hardly varies.
    if question.role == "writer" and not question.request.sampler.is_repeatable:
        return False
    limits = (attempt.limit or 0 for attempt in own if not attempt.failure)
    return question.request.max_tokens <= max(limits, default=0)


class Unanswered(Exception):
    """A question has no answer for now."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


def shared_prefixes(request: Request) -> Iterator[tuple[str, str]]:
    """For each cache break: a name for the prompt up to there, and the text since the break before."""
    name = ""
    for start, end in pairwise((0, *request.cache_breaks)):
        added = request.messages[-1].content[start:end]
        yield (name := digest(name, added)), added


def input_estimate(request: Request) -> int:
    return sum(estimate_tokens(message.content) + 4 for message in request.messages)
