"""Paying one model for an answer, which is fetched, saved, and only then read."""

import asyncio
import contextlib
import dataclasses
import functools
import logging
import time
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

from longform.calls.batcher import Batcher
from longform.calls.config import ModelConfig
from longform.calls.job import Job
from longform.calls.ledger import Ledger
from longform.calls.limiter import CallOutcome
from longform.calls.question import Answer, Invalid, Question, Unanswered, answer_from, input_estimate
from longform.calls.retry import Health, RetryPolicy
from longform.errors import InputError, flag
from longform.hashing import digest
from longform.messages import Reply, Request
from longform.options import CallOptions
from longform.providers import routing
from longform.providers.base import BatchProvider, Provider, ProviderError
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.story import Failure

log = logging.getLogger(__name__)
T = TypeVar("T")

MOST_ADAPTATIONS = 12
_USUAL_WINDOWS = {2**power - spare for power in range(11, 18) for spare in (0, 1)}


class Caller:
    """One model's connection, retries and limits, for one task."""

    def __init__(self, job: Job, config: ModelConfig, options: CallOptions) -> None:
        self.job = job
        self.config = config
        self.threads = 1 if config.in_process else options.threads
        self.replied = asyncio.Event()
        """Set once the model has replied, which proves its key, name and quota."""
        self.judge_probe: asyncio.Task[None] | None = None
        """A check of the judges, which must end before this model is asked anything past its first calls."""
        self._options = options
        self._retry = RetryPolicy(options.max_retries, options.retry_delay)
        self.health = Health(job, config, self._retry)
        self._ledgers: dict[RunFolder, Ledger] = {}
        self._batchers: dict[RunFolder, Batcher] = {}
        self._warm: dict[str, asyncio.Event] = {}

    @functools.cached_property
    def provider(self) -> Provider:
        config, timeout = self.config, self._options.request_timeout
        return routing.connect(config.model, config.prefix, config.url, timeout, config.key_variable)

    def check(self) -> None:
        """Raise `InputError` for whatever would stop this model's calls, while that is still free."""
        config = self.config
        if (self._options.budget is not None or config.given_price) and config.price is None:
            raise InputError(
                f"{flag('budget')} needs the price of {config.model.name}, which is unknown. Give it with "
                f"{flag(config.prefix + '_price', 'IN,OUT')} in dollars per million tokens "
                "(0,0 if it is free)."
            )
        _ = self._batch_provider if config.batched else self.provider

    @property
    def _batch_provider(self) -> BatchProvider:
        if not isinstance(self.provider, BatchProvider):
            raise InputError(
                f"The {self.config.role} {self.config.model.name} has no batch API. "
                f"{flag('batch')} needs Anthropic's or OpenAI's."
            )
        return self.provider

    def batcher(self, folder: RunFolder) -> Batcher:
        if folder not in self._batchers:
            ledger = self._ledger(folder)
            self._batchers[folder] = Batcher(self.job, folder, self._batch_provider, ledger, self._retry)
        return self._batchers[folder]

    def _ledger(self, folder: RunFolder) -> Ledger:
        if folder not in self._ledgers:
            self._ledgers[folder] = Ledger(self.job, folder, self.config)
        return self._ledgers[folder]

    async def close(self) -> None:
        if self.judge_probe:
            self.judge_probe.cancel()
        if "provider" in vars(self):
            await self.provider.close()

    async def ask(self, folder: RunFolder, question: Question[T], *, failed_before: bool) -> Answer[T]:
        """Pay for an answer, filed in a locked folder. Raises `Unanswered` if none can be had."""
        try:
            answer = await self._until_valid(folder, question)
        except Unanswered as error:
            if (failure := error.failure).kind != "stopped":
                self.health.failed(failure, before=failed_before)
                self.job.warn_once(
                    f"The {self.config.role} failed at story {question.key.story}, {question.key.step} "
                    f"({failure.kind}): {failure.message}",
                    topic=f"{self.config.role} {failure.kind}",
                )
            raise
        self.health.answered()
        return answer

    async def _until_valid(self, folder: RunFolder, question: Question[T]) -> Answer[T]:
        faults = invalid = adaptations = 0
        while True:
            try:
                return answer_from(await self._fetch(folder, question), question.read)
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
                if not self.health.worth_retrying(error, faults):
                    advice = f" See {self.config.own_flag(error.option)}." if error.option else ""
                    failure = Failure(error.fault, f"{error}{advice}")
                    await self._ledger(folder).file(question.blank_attempt(self.config.model), None, failure)
                    raise Unanswered(failure) from error
                log.debug("Retrying %s %s: %s", question.key.story, question.key.step, error)
                await self.job.sleep(self._retry.delay(faults, error.retry_after))

    async def _fetch(self, folder: RunFolder, question: Question[T]) -> Attempt:
        """Make one paid attempt, and save it."""
        if self.judge_probe and self.replied.is_set():
            await asyncio.shield(self.judge_probe)
        request, ledger = question.request, self._ledger(folder)
        if not self._options.cache:
            request = dataclasses.replace(request, cache="none", cache_breaks=())
        if self.config.batched:
            # A round can outlast the five minutes for which a cache entry is otherwise kept.
            request = dataclasses.replace(request, cache_hour=request.cache in ("conversation", "ending"))
            async with self._reserving(ledger, request) as paid:
                paid.append(
                    await self.batcher(folder).fetch(question.blank_attempt(self.config.model), request)
                )
                return paid[0]
        async with (
            self._leading(request) as on_start,
            self._in_flight(),
            self._reserving(ledger, request) as paid,
        ):
            blank, began = question.blank_attempt(self.config.model), time.monotonic()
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
            paid.append(await ledger.file(blank, reply, failure, request))
            if error:
                raise error
            self.replied.set()
            return paid[0]

    @contextlib.asynccontextmanager
    async def _reserving(self, ledger: Ledger, request: Request) -> AsyncIterator[list[Attempt]]:
        """Holds part of the budget, and swaps it for the cost of the attempt that is put in the list."""
        self.health.check()
        reserved = await ledger.reserve(request)
        paid: list[Attempt] = []
        try:
            self.health.check()
            yield paid
        finally:
            await ledger.settle(reserved, paid[0] if paid else None)

    @contextlib.asynccontextmanager
    async def _in_flight(self) -> AsyncIterator[None]:
        """Wait until the limiter allows one more call, and tell it how that call went."""
        self.health.check()
        limiter = self.job.limiter(self.config, self.provider.address, self.threads)
        ticket = await limiter.acquire()
        outcome: CallOutcome = "other"
        try:
            yield
            outcome = "answered"
        except ProviderError as error:
            outcome = "throttled" if error.fault == "throttled" else "other"
            if error.fault == "fatal":
                self.health.stop(str(error))  # Before the place is given to another call.
            raise
        finally:
            await limiter.release(ticket, outcome)

    @contextlib.asynccontextmanager
    async def _leading(self, request: Request) -> AsyncIterator[Callable[[], None]]:
        """Let one request with a shared prefix go first. The prefix is cached once its reply begins."""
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


def silent_truncation(config: ModelConfig, question: Question[Any], reply: Reply) -> Failure | None:
    """Detect a prompt that the server cut to fit. Ollama says nothing, and only its token counts show it."""
    is_ollama = reply.server == "ollama"
    if not (is_ollama or config.model.provider == "endpoint") or reply.usage is None or reply.usage.estimated:
        return None
    counted, sent = reply.usage.input, input_estimate(question.request)
    stopped_growing = 1000 < counted < question.least_input
    cut_to_window = counted in _USUAL_WINDOWS and counted < 0.8 * sent
    # Other servers' counts may be made up, so a low one proves nothing there.
    far_short = is_ollama and 500 < counted < 0.65 * sent
    if not (stopped_growing or cut_to_window or far_short):
        return None
    advice = (
        f"The server read only {counted:,} tokens of about {sent:,} and silently dropped the rest. "
        "Raise its context window (for Ollama, OLLAMA_CONTEXT_LENGTH), "
        f"or use {config.own_flag('context_tokens')}."
    )
    return Failure("truncated", advice)
