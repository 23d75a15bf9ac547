"""Sending questions through a provider's batch API, and collecting them after a crash.

A batch is recorded before it is submitted. If the answer to a submission is lost and the provider does not
list the batch yet, the command stops; it is sent again only once it has been unlisted for ten minutes, or
with --retry-failed. A batch over the account's limit on queued tokens is split, and the parts go in turn.
"""

import asyncio
import itertools
import logging
import math
import re
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from longform.calls.job import Job
from longform.calls.ledger import Ledger
from longform.calls.limiter import UNLIMITED, AdaptiveLimiter
from longform.calls.question import input_estimate
from longform.calls.retry import RetryPolicy
from longform.errors import LongformError, flag
from longform.messages import Reply, Request
from longform.options import CallOptions
from longform.providers.base import BatchProvider, ProviderError
from longform.store.folder import RunFolder
from longform.store.records import Attempt, Batch, BatchItem
from longform.story import Failure

log = logging.getLogger(__name__)
T = TypeVar("T")

QUIET_SECONDS = 0.3
"""A round is submitted once no question has joined it for this long."""
MOST_ITEMS = 10_000
MOST_CHARACTERS = 30_000_000
"""Even escaped as JSON, this stays under both providers' size limits."""
CLOCK_SLACK = 900.0

LISTED_WITHIN = 600.0
"""Seconds. A batch that the provider's list still lacks after this long never arrived."""
LEAST_PATIENCE = 8.0
"""Seconds for which a command looks for such a batch, however short its retries are."""

_QUEUE_LIMIT = re.compile(r"Limit: (\d[\d,]*) enqueued tokens")


@dataclass
class BatchQueue:
    """What one model's batches share: the account's limit on tokens that wait, once it has been met."""

    most_tokens: float = math.inf
    limiter: AdaptiveLimiter = field(default_factory=lambda: AdaptiveLimiter(UNLIMITED))


@dataclass
class _Waiting:
    blank: Attempt
    request: Request
    on_filed: Callable[[Attempt], None]
    outcome: asyncio.Future[Attempt]


@dataclass
class _Outcome:
    attempt: Attempt | None = None
    error: ProviderError | None = None


Outcomes = dict[str, _Outcome]


class Batcher:
    def __init__(
        self,
        job: Job,
        folder: RunFolder,
        provider: BatchProvider,
        ledger: Ledger,
        options: CallOptions,
        queue: BatchQueue,
    ) -> None:
        self._job = job
        self._folder = folder
        self._provider = provider
        self._ledger = ledger
        self._retry = RetryPolicy(options.max_retries, options.retry_delay)
        self._resend = options.retry_failed
        self._queue = queue
        self._joined: list[_Waiting] = []

    async def fetch(self, blank: Attempt, request: Request, on_filed: Callable[[Attempt], None]) -> Attempt:
        """Join the next batch. The first to join sends it for all. `on_filed` sees a broken reply too."""
        mine = _Waiting(blank, request, on_filed, asyncio.get_running_loop().create_future())
        self._joined.append(mine)
        if len(self._joined) == 1:
            size = 0
            while size < len(self._joined):
                size = len(self._joined)
                await asyncio.sleep(QUIET_SECONDS)
            joined, self._joined = self._joined, []
            await self._send_all(joined)
        return await mine.outcome

    async def collect(self, batch: Batch) -> float:
        """File the results of a batch that an earlier process left open, and return their charge."""
        log.info("Collecting a batch of %d calls that was left open.", len(batch.items))
        found = batch if batch.id else await self._find(batch, lost=not self._resend)
        if not found and time.time() < batch.created + LISTED_WITHIN:  # It may yet turn out to have arrived.
            lost = Failure("transient", "The answer to its batch's submission was lost.")
            pending = [item.pending for item in batch.items.values()]
            return sum(
                [(await self._ledger.file(one, None, lost, maybe_billed=True)).charge for one in pending]
            )
        outcomes = await self._file(found) if found else {}
        return sum(outcome.attempt.charge for outcome in outcomes.values() if outcome.attempt)

    async def _send_all(self, items: list[_Waiting]) -> None:
        groups = _within_limits(items, self._queue.most_tokens)
        if self._queue.most_tokens == math.inf:
            await asyncio.gather(*map(self._send, groups))
        else:
            for group in groups:
                await self._send(group)

    async def _send(self, group: list[_Waiting]) -> None:
        tag = uuid.uuid4().hex[:16]
        waiting = {f"{tag}-{number}": item for number, item in enumerate(group)}
        ticket = await self._queue.limiter.acquire()
        try:
            outcomes = await self._file(await self._submit(tag, waiting))
        except ProviderError as error:
            outcomes = dict.fromkeys(waiting, _Outcome(error=error))
        except Exception as error:  # Handed to each question, whose caller deals with it.
            await self._queue.limiter.release(ticket, "other")
            if isinstance(error, LongformError):
                self._job.raised(error)  # The batch is still open, so its money is not free for other calls.
            for item in group:
                item.outcome.set_exception(error)
            return
        full = [one.error for one in outcomes.values() if one.error and one.error.cause == "queue"]
        alone = await self._queue.limiter.release(ticket, "crowded" if full else "other")
        if len(full) == len(group) and (self._make_smaller(group, str(full[0]), alone) or not alone):
            await self._send_all(group)
            return
        missing = _Outcome(error=ProviderError("transient", "The batch ended without this item."))
        for name, item in waiting.items():
            outcome = outcomes.get(name, missing)
            if outcome.attempt:
                item.on_filed(outcome.attempt)
            if outcome.error:
                item.outcome.set_exception(outcome.error)
            elif outcome.attempt:
                item.outcome.set_result(outcome.attempt)

    def _make_smaller(self, group: list[_Waiting], said: str, alone: bool) -> bool:
        """Lower the size of batches, if this one may have been too large for the queue even when empty."""
        tokens, stated = sum(input_estimate(item.request) for item in group), _QUEUE_LIMIT.search(said)
        limit = int(stated[1].replace(",", "")) if stated else None
        if len(group) == 1 or (tokens < limit / 4 if limit else not alone):
            return False
        fitting = 0.8 * limit if limit and tokens > 0.9 * limit else tokens / 2
        self._queue.most_tokens = min(self._queue.most_tokens, fitting)
        self._job.warn_once(
            "The account's batch queue cannot hold all the calls, so they go in smaller batches, in turn."
        )
        return True

    async def _submit(self, tag: str, waiting: dict[str, _Waiting]) -> Batch:
        self._job.check()
        items = {}
        for name, item in waiting.items():
            sent, dropped = self._provider.settings_for(item.request)
            items[name] = BatchItem(attempt=item.blank, sent=sent, dropped=dropped)
        role = next(iter(items.values())).attempt.role
        batch = Batch(tag=tag, created=time.time(), model=self._provider.model, role=role, items=items)
        self._folder.save_batch(batch)
        try:
            batch_id = await self._provider.submit_batch({k: v.request for k, v in waiting.items()}, tag)
        except ProviderError as error:
            if error.fault != "transient":
                self._save(batch, closed=True)
                raise
            # The answer was lost, but the batch may have been accepted.
            await self._job.sleep(self._retry.delay(1))
            if found := await self._find(batch, lost=error.maybe_billed):
                return found
            raise
        log.info("Submitted a batch of %d %s calls.", len(items), role)
        return self._save(batch, id=batch_id)

    async def _find(self, batch: Batch, *, lost: bool) -> Batch | None:
        """Look for a batch whose id was never saved. If the provider has none, close the record.

        The provider's list lags. So if the answer was `lost`, and not a refusal, only time can tell.
        """
        began = time.monotonic()
        for looks in itertools.count(1):
            if batch_id := await self._listed(batch):
                return self._save(batch, id=batch_id)
            wait = batch.created + LISTED_WITHIN - time.time()
            patient = looks <= self._retry.retries or (lost and time.monotonic() - began < LEAST_PATIENCE)
            if wait <= 0 or not (lost or (patient and not self._resend)):
                break
            if not patient:
                raise LongformError(
                    "The answer to a batch's submission was lost, and the provider does not list the batch "
                    f"yet. So as not to pay twice, it is not sent again for {math.ceil(wait / 60)} minutes, "
                    f"unless you give {flag('retry_failed')}."
                )
            await self._job.sleep(self._retry.delay(looks) if looks <= self._retry.retries else 0.5)
        self._save(batch, closed=True)
        return None

    async def _listed(self, batch: Batch) -> str | None:
        known = {other.id for other in self._folder.batches()}
        listed = await self._patiently(lambda: self._provider.list_batches(batch.created - CLOCK_SLACK))
        for listing in sorted(listed, key=lambda listing: abs(listing.created - batch.created)):
            if listing.id in known or listing.tag not in (None, batch.tag):
                continue
            # Where the provider keeps no tag, only the results can tell whose batch it is.
            if listing.tag or (
                listing.size in (None, len(batch.items)) and await self._holds(listing.id, batch)
            ):
                return listing.id
        return None

    async def _holds(self, batch_id: str, batch: Batch) -> bool:
        return not batch.items.keys().isdisjoint(await self._results(batch_id))

    async def _file(self, batch: Batch) -> Outcomes:
        assert batch.id
        outcomes: Outcomes = {}
        self._job.tally.open_batches += 1
        try:
            results = await self._results(batch.id)
        except LongformError as cause:
            raise LongformError(
                f"Batch {batch.id} could not be collected: {cause}\nRun the same command again to collect it "
                f"at no cost. Only if the provider has lost it, delete batches/{batch.tag}.json in "
                f"{self._folder.path}, and its calls will be paid for again."
            ) from cause
        self._job.tally.open_batches -= 1
        for name, item in batch.items.items():
            if (result := results.get(name)) is None:
                continue
            reply, error = (result.partial, result) if isinstance(result, ProviderError) else (result, None)
            attempt = next((a for a in self._folder.attempts(item.attempt.key) if a.batch == batch.id), None)
            if reply and not attempt:
                attempt = await self._ledger.file(
                    item.attempt.model_copy(update={"batch": batch.id}),
                    reply.model_copy(update={"sent": item.sent, "dropped": item.dropped}),
                    Failure(error.fault, str(error)) if error else None,
                    maybe_billed=bool(error and error.maybe_billed),
                )
            outcomes[name] = _Outcome(attempt, error)
        self._save(batch, closed=True)
        return outcomes

    async def _results(self, batch_id: str) -> dict[str, Reply | ProviderError]:
        pause = 0.2
        while (results := await self._patiently(lambda: self._provider.batch_results(batch_id))) is None:
            await self._job.sleep(pause)
            pause = min(60.0, pause * 1.5)
        return results

    async def _patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        """Retry a batch API call. Failing ends the job, or the questions would be submitted a second time."""
        failures = 0
        while True:
            try:
                return await call()
            except ProviderError as error:
                failures += 1
                if error.fault in ("fatal", "rejected") or failures > self._retry.retries:
                    raise LongformError(str(error)) from error
                await self._job.sleep(self._retry.delay(failures, error.retry_after))

    def _save(self, batch: Batch, **changes: object) -> Batch:
        if changes.get("closed"):
            changes["items"] = {}  # The attempts hold all of it now.
        batch = batch.model_copy(update=changes)
        self._folder.save_batch(batch)
        return batch


def _within_limits(items: list[_Waiting], most_tokens: float) -> list[list[_Waiting]]:
    groups: list[list[_Waiting]] = [[]]
    characters = tokens = 0
    for item in items:
        size, count = (
            sum(len(message.content) for message in item.request.messages),
            input_estimate(item.request),
        )
        too_large = characters + size > MOST_CHARACTERS or tokens + count > most_tokens
        if groups[-1] and (len(groups[-1]) == MOST_ITEMS or too_large):
            groups.append([])
            characters = tokens = 0
        groups[-1].append(item)
        characters, tokens = characters + size, tokens + count
    return groups
