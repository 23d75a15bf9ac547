"""Sending questions through a provider's batch API, and collecting them after a crash."""

import asyncio
import logging
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from longform.calls.job import Job
from longform.calls.ledger import Ledger
from longform.calls.retry import RetryPolicy
from longform.errors import LongformError
from longform.messages import Reply, Request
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

Outcomes = dict[str, Attempt | ProviderError]


@dataclass
class _Waiting:
    blank: Attempt
    request: Request
    outcome: asyncio.Future[Attempt]


class Batcher:
    def __init__(
        self, job: Job, folder: RunFolder, provider: BatchProvider, ledger: Ledger, retry: RetryPolicy
    ) -> None:
        self._job = job
        self._folder = folder
        self._provider = provider
        self._ledger = ledger
        self._retry = retry
        self._queue: list[_Waiting] = []

    async def fetch(self, blank: Attempt, request: Request) -> Attempt:
        """Join the next batch. The first to join sends it for all."""
        mine = _Waiting(blank, request, asyncio.get_running_loop().create_future())
        self._queue.append(mine)
        if len(self._queue) == 1:
            size = 0
            while size < len(self._queue):
                size = len(self._queue)
                await asyncio.sleep(QUIET_SECONDS)
            joined, self._queue = self._queue, []
            await asyncio.gather(*map(self._send, _within_limits(joined)))
        return await mine.outcome

    async def collect(self, batch: Batch) -> None:
        """File the results of a batch that an earlier process left open."""
        log.info("Collecting a batch of %d calls that was left open.", len(batch.items))
        found = batch if batch.id else await self._find(batch)
        if found:
            for outcome in (await self._file(found)).values():
                if isinstance(outcome, Attempt):
                    await self._ledger.settle(0.0, outcome)

    async def _send(self, group: list[_Waiting]) -> None:
        tag = uuid.uuid4().hex[:16]
        waiting = {f"{tag}-{number}": item for number, item in enumerate(group)}
        try:
            outcomes = await self._file(await self._submit(tag, waiting))
        except Exception as error:  # Handed to each question, whose caller deals with it.
            for item in group:
                item.outcome.set_exception(error)
            return
        for name, item in waiting.items():
            outcome = outcomes.get(name, ProviderError("transient", "The batch ended without this item."))
            if isinstance(outcome, Attempt):
                item.outcome.set_result(outcome)
            else:
                item.outcome.set_exception(outcome)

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
            if found := await self._find(batch):
                return found
            raise
        log.info("Submitted a batch of %d %s calls.", len(items), role)
        return self._save(batch, id=batch_id)

    async def _find(self, batch: Batch) -> Batch | None:
        """Look for a batch whose id was never saved. If the provider has none, close the record."""
        known = {other.id for other in self._folder.documents("batches", Batch)}
        listed = await self._patiently(lambda: self._provider.list_batches(batch.created - CLOCK_SLACK))
        for listing in sorted(listed, key=lambda listing: abs(listing.created - batch.created)):
            if listing.id in known or listing.tag not in (None, batch.tag):
                continue
            # Where the provider keeps no tag, only the results can tell whose batch it is.
            if listing.tag or (
                listing.size in (None, len(batch.items)) and await self._holds(listing.id, batch)
            ):
                return self._save(batch, id=listing.id)
        self._save(batch, closed=True)
        return None

    async def _holds(self, batch_id: str, batch: Batch) -> bool:
        return not batch.items.keys().isdisjoint(await self._results(batch_id))

    async def _file(self, batch: Batch) -> Outcomes:
        assert batch.id
        outcomes: Outcomes = {}
        self._job.tally.open_batches += 1
        try:
            results = await self._results(batch.id)
        except LongformError as error:
            raise LongformError(
                f"Batch {batch.id} could not be collected: {error}\nRun the same command again to collect it "
                f"at no cost. Only if the provider has lost it, delete batches/{batch.tag}.json in "
                f"{self._folder.path}, and its calls will be paid for again."
            ) from error
        self._job.tally.open_batches -= 1
        for name, item in batch.items.items():
            result = results.get(name)
            if isinstance(result, ProviderError):
                outcomes[name] = result
            elif result and all(done.batch != batch.id for done in self._folder.attempts(item.attempt.key)):
                reply = result.model_copy(update={"sent": item.sent, "dropped": item.dropped})
                broken = Failure("transient", "The reply ended early.") if reply.stop == "broken" else None
                blank = item.attempt.model_copy(update={"batch": batch.id})
                outcomes[name] = await self._ledger.file(blank, reply, broken)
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


def _within_limits(items: list[_Waiting]) -> list[list[_Waiting]]:
    groups: list[list[_Waiting]] = [[]]
    characters = 0
    for item in items:
        size = sum(len(message.content) for message in item.request.messages)
        if groups[-1] and (len(groups[-1]) == MOST_ITEMS or characters + size > MOST_CHARACTERS):
            groups.append([])
            characters = 0
        groups[-1].append(item)
        characters += size
    return groups
