"""Ask a model a question: free if it is stored; otherwise fetched, saved, and only then checked."""

import asyncio
import contextlib
import dataclasses
import functools
import logging
import time
import weakref
from collections.abc import AsyncIterator, Callable
from typing import TypeVar

from longform.calls.batcher import Batcher
from longform.calls.job import Job, Unanswered
from longform.calls.ledger import Ledger, ModelConfig
from longform.calls.limiter import CallOutcome
from longform.calls.question import Answer, Invalid, Question, answer_from, stored_answer
from longform.calls.retry import Health, RetryPolicy
from longform.calls.truncation import silent_truncation
from longform.errors import InputError
from longform.hashing import digest
from longform.messages import Reply, Request
from longform.options import CallOptions
from longform.providers import routing
from longform.providers.base import BatchProvider, Provider, ProviderError
from longform.store.disk import now
from longform.store.folder import RunFolder
from longform.store.records import Attempt, Key
from longform.story import Failure

log = logging.getLogger(__name__)
T = TypeVar("T")

MOST_ADAPTATIONS = 12


class Caller:
    """One model's calls for one run, whose folder the caller's owner has locked."""

    def __init__(self, job: Job, folder: RunFolder, config: ModelConfig, options: CallOptions) -> None:
        self.job = job
        self.folder = folder
        self.config = config
        self.threads = 1 if config.model.provider == "hf" else options.threads
        self.replied = asyncio.Event()
        """Set once the model has replied, which proves its key, name and quota."""
        self.clearance: asyncio.Task[None] | None = None
        """A check that must end before this model is asked anything beyond its first calls."""
        self._options = options
        self._retry = RetryPolicy(options.max_retries, options.retry_delay)
        self._ledger = Ledger(job, folder, config)
        self._health = Health(job, config, self._retry)
        self._asking: weakref.WeakValueDictionary[Key, asyncio.Lock] = weakref.WeakValueDictionary()
        self._warm: dict[str, asyncio.Event] = {}

    @functools.cached_property
    def provider(self) -> Provider:
        config, timeout = self.config, self._options.request_timeout
        return routing.connect(config.model, config.flag, config.url, timeout, config.key_variable)

    @functools.cached_property
    def batcher(self) -> Batcher:
        if not isinstance(self.provider, BatchProvider):
            raise InputError(
                f"--batch needs Anthropic's or OpenAI's batch API, which the {self.config.role} "
                f"{self.config.model.name} does not have."
            )
        return Batcher(self.job, self.folder, self.provider, self._ledger, self._retry)

    async def close(self) -> None:
        if self.clearance:
            self.clearance.cancel()
        if "provider" in vars(self):
            await self.provider.close()

    async def ask(self, question: Question[T]) -> Answer[T]:
        """Raises `Unanswered` when the tries run out or the job stops."""
        async with self._asking.setdefault(question.key, asyncio.Lock()):
            answer = stored_answer(self.folder, question)
            if not isinstance(answer, Answer):
                try:
                    answer = await self._until_valid(question)
                except Unanswered as error:
                    if error.failure.kind != "stopped":
                        self._health.failed(error.failure, before=answer is not None)
                        self._note_failure(question, error.failure)
                    raise
                self.job.tally.calls.done += 1
            self._health.answered = True
            return answer

    async def _until_valid(self, question: Question[T]) -> Answer[T]:
        faults = invalid = adaptations = 0
        while True:
            try:
                return answer_from(await self._fetch(question), question.read)
            except Invalid as error:
                invalid += 1
                if invalid >= (error.tries or self._retry.retries + 1):
                    raise Unanswered(error.failure) from error
                log.debug("Asking %s %s again: %s", question.key.story, question.key.step, error)
                if error.tries is None:
                    await self.job.sleep(self._retry.delay(invalid))
            except ProviderError as error:
                if error.fault == "setting" and adaptations < MOST_ADAPTATIONS:
                    adaptations += 1
                    continue
                faults += 1
                if not self._health.worth_retrying(error, faults):
                    failure = Failure(error.fault, self.config.in_own_flags(str(error)))
                    await self._ledger.file(self._blank(question), None, failure)
                    raise Unanswered(failure) from error
                log.debug("Retrying %s %s: %s", question.key.story, question.key.step, error)
                await self.job.sleep(self._retry.delay(faults, error.retry_after))

    def _note_failure(self, question: Question[T], failure: Failure) -> None:
        self.job.tally.calls.total -= 1
        self.job.warn_once(
            f"The {self.config.role} failed at story {question.key.story}, {question.key.step} "
            f"({failure.kind}): {failure.message}",
            topic=f"{self.config.role} {failure.kind}",
        )

    async def _fetch(self, question: Question[T]) -> Attempt:
        """One paid attempt, saved."""
        if self.clearance and self.replied.is_set():
            await asyncio.shield(self.clearance)
        request = question.request
        if not self._options.cache:
            request = dataclasses.replace(request, cache="none", cache_breaks=())
        if self.config.batched:
            # A round can outlast the five minutes for which a cache entry is otherwise kept.
            request = dataclasses.replace(request, cache_hour=request.cache in ("conversation", "ending"))
            async with self._reserving(request) as paid:
                paid.append(await self.batcher.fetch(self._blank(question), request))
                return paid[0]
        async with self._leading(request) as on_start, self._place(), self._reserving(request) as paid:
            blank, began = self._blank(question), time.monotonic()
            reply: Reply | None
            error = None
            try:
                reply = await self.provider.complete(request, on_start)
            except ProviderError as caught:
                if caught.partial is None:
                    raise
                reply, error = caught.partial, caught
            if error is None and reply.stop == "broken":
                error = ProviderError("transient", "The reply ended early.")
            failure = (
                Failure(error.fault, str(error)) if error else silent_truncation(self.config, question, reply)
            )
            blank = blank.model_copy(update={"seconds": round(time.monotonic() - began, 3)})
            paid.append(await self._ledger.file(blank, reply, failure, request))
            if error:
                raise error
            self.replied.set()
            return paid[0]

    @contextlib.asynccontextmanager
    async def _reserving(self, request: Request) -> AsyncIterator[list[Attempt]]:
        """Holds part of the budget, and swaps it for the cost of the attempt that is put in the list."""
        self._health.check()
        reserved = await self._ledger.reserve(request)
        paid: list[Attempt] = []
        try:
            self._health.check()
            yield paid
        finally:
            await self._ledger.settle(reserved, paid[0] if paid else None)

    @contextlib.asynccontextmanager
    async def _place(self) -> AsyncIterator[None]:
        self._health.check()
        limiter = self.job.limiter(f"{self.config.role} {self.provider.address}", self.threads)
        ticket = await limiter.acquire()
        outcome: CallOutcome = "other"
        try:
            yield
            outcome = "answered"
        except ProviderError as error:
            outcome = "throttled" if error.fault == "throttled" else "other"
            if error.fault == "fatal":
                self._health.stop(str(error))  # Before the place is given to another call.
            raise
        finally:
            await limiter.release(ticket, outcome)

    @contextlib.asynccontextmanager
    async def _leading(self, request: Request) -> AsyncIterator[Callable[[], None]]:
        """A prefix is cached once its first reply begins, so one request leads and the rest then follow."""
        led: list[asyncio.Event] = []

        def on_start() -> None:
            for event in led:
                event.set()

        try:
            for end in request.cache_breaks:
                prefix = digest(request.messages[-1].content[:end])
                if prefix in self._warm:
                    await self._warm[prefix].wait()
                else:
                    led.append(self._warm.setdefault(prefix, asyncio.Event()))
            yield on_start
        finally:
            on_start()

    def _blank(self, question: Question[T]) -> Attempt:
        return Attempt(
            key=question.key,
            role=self.config.role,
            model=self.config.model,
            follows=question.follows,
            omitted_turns=question.omitted_turns,
            time=now(),
        )
