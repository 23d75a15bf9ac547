"""Paying one model for an answer, which is fetched, saved, and only then read."""

import asyncio
import contextlib
import dataclasses
import functools
import logging
import time
from collections.abc import AsyncIterator, Callable
from typing import Any, TypeVar

from longform.calls.batcher import Batcher, BatchQueue
from longform.calls.config import ModelConfig
from longform.calls.job import Job
from longform.calls.ledger import Ledger
from longform.calls.limiter import CallOutcome
from longform.calls.question import Answer, Invalid, Question, Unanswered, answer_from, shared_prefixes
from longform.calls.retry import Health, RetryPolicy
from longform.calls.truncation import silent_truncation
from longform.calls.waivers import allowing
from longform.errors import InputError, flag
from longform.hidden_keys import HIDDEN, hide, keys_in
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


class _Crowded(Exception):
    """The call failed only because of the others that were in flight beside it."""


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
        self._batch_queue = BatchQueue()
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

    async def check_batches(self) -> None:
        """Find out with a free request, before any writing is paid for, whether batches can be sent."""
        try:
            await self._batch_provider.list_batches(time.time())
        except ProviderError as error:
            if error.cause in ("no batches", "request"):
                raise no_batch_api(self.config) from error
            if error.fault == "fatal":
                self.health.stop(str(error))

    @property
    def _batch_provider(self) -> BatchProvider:
        if not isinstance(self.provider, BatchProvider):
            raise no_batch_api(self.config)
        return self.provider

    def batcher(self, folder: RunFolder) -> Batcher:
        if folder not in self._batchers:
            self._batchers[folder] = Batcher(
                self.job, folder, self._batch_provider, self._ledger(folder), self._options, self._batch_queue
            )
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

    async def ask(self, folder: RunFolder, question: Question[T], before: Failure | None) -> Answer[T]:
        """Pay for an answer, filed in a locked folder. Raises `Unanswered` if none can be had.

        `before` is how the question last failed, if it has been asked.
        """
        try:
            answer = await self._until_valid(folder, question, before)
        except Unanswered as error:
            if (failure := error.failure).kind != "stopped":
                self.health.failed(failure, before=before is not None)
                self.job.warn_once(
                    f"The {self.config.role} failed at {question.place} ({failure.kind}): {failure.message}",
                    topic=f"{self.config.role} {failure.kind}",
                )
            raise
        self.health.answered()
        return answer

    async def _until_valid(
        self, folder: RunFolder, question: Question[T], before: Failure | None
    ) -> Answer[T]:
        faults = invalid = adaptations = 0
        while True:
            try:
                attempt = await self._fetch(folder, question)
                if (allowed := allowing(attempt, self._options)) is not attempt:
                    folder.amend_attempt(attempt, allowed)
                return answer_from(allowed, question.read)
            except Invalid as error:
                invalid += 1
                # What has already had its tries gets one more with each command.
                if invalid >= error.tries or (before and before.kind == error.failure.kind):
                    raise Unanswered(error.failure) from error
                log.debug("Asking %s %s again: %s", question.key.story, question.key.step, error)
                if error.failure.kind == "empty":
                    await self.job.sleep(self._retry.delay(invalid))
            except _Crowded:
                self.job.warn_once(
                    "The server's slots share one context window, and the calls in flight filled it. "
                    "Fewer are now sent at once."
                )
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

    def _request(self, question: Question[Any]) -> Request:
        """The question's request, as this command sends it."""
        request, config = question.request, self.config
        if any(keys_in(extra := request.sampler.extra)) and hide(extra) == hide(dict(config.extra)):
            sampler = request.sampler.model_copy(update={"extra": dict(config.extra)})
            request = dataclasses.replace(request, sampler=sampler)
        elif HIDDEN in keys_in(extra):
            raise InputError(
                f"The {config.role}'s extra fields held a key, which is never stored. "
                f"Give {config.own_flag('extra')} again."
            )
        if not self._options.cache:
            request = dataclasses.replace(request, cache="none", cache_breaks=())
        if config.batched:
            # A round can outlast the five minutes for which a cache entry is otherwise kept.
            request = dataclasses.replace(request, cache_hour=request.cache in ("conversation", "ending"))
        return request

    async def _fetch(self, folder: RunFolder, question: Question[T]) -> Attempt:
        """Make one paid attempt, and save it."""
        if self.judge_probe and self.replied.is_set():
            await asyncio.shield(self.judge_probe)
        request, ledger = self._request(question), self._ledger(folder)
        if self.config.batched:
            blank = ledger.blank(question, request)
            async with self._reserving(ledger, blank) as paid:
                return await self.batcher(folder).fetch(blank, request, paid.append)
        async with (
            self._leading(request) as on_start,
            self._in_flight(),
            self._reserving(ledger, blank := ledger.blank(question, request)) as paid,
        ):
            began = time.monotonic()
            reply: Reply | None
            error = None
            try:
                reply = await self.provider.complete(request, on_start)
                failure = silent_truncation(self.config, question, reply)
            except ProviderError as caught:
                if caught.partial is None and not caught.maybe_billed:
                    raise
                reply, error, failure = caught.partial, caught, Failure(caught.fault, str(caught))
            blank = blank.model_copy(update={"seconds": round(time.monotonic() - began, 3)})
            paid.append(
                await ledger.file(blank, reply, failure, maybe_billed=bool(error and error.maybe_billed))
            )
            if error:
                raise error
            self.replied.set()
            return paid[0]

    @contextlib.asynccontextmanager
    async def _reserving(self, ledger: Ledger, blank: Attempt) -> AsyncIterator[list[Attempt]]:
        """Holds part of the budget, and swaps it for the charge of the attempt that is put in the list."""
        self.health.check()
        reserved = await ledger.reserve(blank)
        paid: list[Attempt] = []
        try:
            self.health.check()
            yield paid
        finally:
            await ledger.settle(reserved, sum(attempt.charge for attempt in paid))

    @contextlib.asynccontextmanager
    async def _in_flight(self) -> AsyncIterator[None]:
        """Wait until the role's limiter and the server's allow one more call, and tell them how it went."""
        self.health.check()
        limiter = self.job.limiter(self.config, self.provider.address, self.threads)
        ticket = await limiter.acquire()
        outcome: CallOutcome = "other"
        try:
            async with self._sharing_the_server():
                yield
            outcome = "answered"
        except ProviderError as error:
            outcome = "throttled" if error.fault == "throttled" else "other"
            raise
        finally:
            await limiter.release(ticket, outcome)

    @contextlib.asynccontextmanager
    async def _sharing_the_server(self) -> AsyncIterator[None]:
        limiter = self.job.server_limiter(self.provider.address)
        ticket = await limiter.acquire()
        crowded = None
        try:
            yield
        except ProviderError as error:
            if error.fault == "fatal":
                self.health.stop(str(error))  # Before the place is given to another call.
            if error.cause != "crowded":
                raise
            crowded = error
        finally:
            alone = await limiter.release(ticket, "crowded" if crowded else "other")
        if crowded:
            raise crowded if alone else _Crowded

    @contextlib.asynccontextmanager
    async def _leading(self, request: Request) -> AsyncIterator[Callable[[], None]]:
        """Let one request with a shared prefix go first. The prefix is cached once its reply begins."""
        led: list[asyncio.Event] = []

        def on_start() -> None:
            for event in led:
                event.set()

        try:
            for prefix, _ in shared_prefixes(request):
                if prefix in self._warm:
                    await self._warm[prefix].wait()
                else:
                    led.append(self._warm.setdefault(prefix, asyncio.Event()))
            yield on_start
        finally:
            on_start()


def no_batch_api(config: ModelConfig) -> InputError:
    return InputError(
        f"The {config.role} {config.model.name} has no batch API. "
        f"{flag('batch')} needs Anthropic's or OpenAI's."
    )
