"""Getting ready to pay: keys, prices, the budget, and batches that an earlier process left open."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Sequence

from longform.calls.budget import LocalBudget
from longform.calls.caller import Caller
from longform.calls.job import Job
from longform.calls.ledger import ModelConfig
from longform.errors import InputError
from longform.options import CallOptions
from longform.providers.base import ProbedProvider, ProviderError
from longform.store.folder import RunFolder

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def open_callers(
    job: Job, folder: RunFolder, configs: Sequence[ModelConfig], options: CallOptions
) -> AsyncIterator[list[Caller]]:
    """A caller for each config. The folder must be locked. Call `make_ready` on those that have work."""
    callers = [Caller(job, folder, config, options) for config in configs]
    try:
        if options.budget is not None and job.budget is None:
            job.budget = LocalBudget(options.budget, spent_so_far(folder, configs))
        for batch in folder.open_batches():
            owner = next(
                (c for c in callers if (c.config.model, c.config.role) == (batch.model, batch.role)), None
            )
            if owner:
                await owner.batcher.collect(batch)
            else:
                log.warning(
                    "A batch for %s is still open. Repeat the command that sent it to collect it.",
                    batch.model.name,
                )
        yield callers
    finally:
        for caller in callers:
            await caller.close()


async def make_ready(callers: Sequence[Caller]) -> None:
    """Find what would stop these callers, while it is still free to."""
    for caller in callers:
        config = caller.config
        if (caller.job.budget or config.given_price) and config.price is None:
            raise InputError(
                f"--budget needs the price of {config.model.name}, which is unknown. Give it with "
                f"--{config.flag}-price IN,OUT in dollars per million tokens (0,0 if it is free)."
            )
        _ = caller.batcher if config.batched else caller.provider
    # A judge's first call comes only after the planning has been paid for, so it is probed meanwhile.
    judges = [caller for caller in callers if caller.config.role == "judge"]
    for writer in callers:
        if writer.config.role == "writer" and judges:
            if isinstance(writer.provider, ProbedProvider):
                await writer.provider.open()
            writer.clearance = asyncio.create_task(_probe(judges))
            if writer.config.batched:
                await writer.clearance


async def _probe(judges: Sequence[Caller]) -> None:
    for judge in judges:
        for last_try in (False, True):
            try:
                if isinstance(judge.provider, ProbedProvider):
                    await judge.provider.probe()
                break
            except ProviderError as error:
                if last_try or error.fault == "fatal":
                    message = f"The judge {judge.config.model.name} cannot be used. {error}"
                    judge.job.stop("fatal", message, "judge")
                    return
                await asyncio.sleep(1)


def spent_so_far(folder: RunFolder, configs: Sequence[ModelConfig]) -> float:
    """What a run has cost. Calls made while their price was unknown are priced now, if they can be."""
    prices = {(config.role, config.model): config.price for config in configs}
    total = 0.0
    for attempt in folder.all_attempts():
        usage = attempt.reply.usage if attempt.reply else None
        if attempt.cost_usd is not None or usage is None:
            total += attempt.cost_usd or 0.0
        elif price := prices.get((attempt.role, attempt.model)):
            total += price.cost(usage, attempt.batch is not None)
        elif (attempt.role, attempt.model) not in prices:
            prices[attempt.role, attempt.model] = None
            log.warning(
                "The budget leaves out earlier calls to %s, whose price is unknown.", attempt.model.name
            )
    return total
