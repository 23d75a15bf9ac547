"""Pricing and saving what comes back from one model."""

import asyncio
import functools
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from longform.calls.config import ModelConfig
from longform.calls.job import Job
from longform.calls.question import Unanswered, input_estimate
from longform.errors import flag
from longform.messages import Reply, Request, Usage
from longform.providers.tokens import estimate_tokens
from longform.store.disk import json_bytes, write_atomic
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.story import Failure


class Ledger:
    """One model's account in one folder."""

    def __init__(self, job: Job, folder: RunFolder, config: ModelConfig) -> None:
        self._job = job
        self._folder = folder
        self._config = config

    async def reserve(self, request: Request) -> float:
        """Set aside the most that a request could cost, or stop the job at its budget."""
        budget = self._job.budget
        if budget is None or self._config.price is None:
            return 0.0
        # Some tokenisers need half as many tokens again as the estimate.
        tokens = int(1.6 * input_estimate(request)) + 500
        most = self._config.price.ceiling(tokens, request.max_tokens, self._config.batched)
        if not await budget.reserve(most):
            self._job.stop(
                "budget",
                f"${budget.cap - await budget.left():,.2f} of the ${budget.cap:,.2f} budget is spent, "
                f"earlier commands included, and the next call could cost ${most:,.2f}. "
                f"Raise {flag('budget')} to go on.",
            )
            self._job.check()
        return most

    async def settle(self, reserved: float, attempt: Attempt | None) -> None:
        if self._job.budget:
            await self._job.budget.settle(reserved, (attempt and attempt.cost_usd) or 0.0)

    async def file(
        self,
        blank: Attempt,
        reply: Reply | None,
        failure: Failure | None = None,
        request: Request | None = None,
    ) -> Attempt:
        """Save an attempt with its cost, before anything uses it."""
        cost: float | None = 0.0
        if reply is not None:
            usage = reply.usage or Usage(
                input=input_estimate(request) if request else 0,
                output=estimate_tokens(reply.reasoning + reply.text),
                estimated=True,
            )
            reply = reply.model_copy(update={"usage": usage})
            cost = reply.billed_usd
            if cost is None and self._config.price:
                cost = self._config.price.cost(usage, blank.batch is not None)
        attempt = blank.model_copy(update={"reply": reply, "failure": failure, "cost_usd": cost})
        self._job.tally.spent += cost or 0.0
        self._job.tally.unpriced |= cost is None
        try:
            await asyncio.to_thread(self._folder.save_attempt, attempt)
        except OSError as error:
            await self.settle(0.0, attempt)
            message = f"Cannot save to {self._folder.path}: {error.strerror or error}. Make room and resume."
            self._job.stop("fatal", message)
            self._rescue(attempt)
            raise Unanswered(Failure("stopped", message)) from error
        if reply is not None:
            self._remark(reply)
        return attempt

    def _remark(self, reply: Reply) -> None:
        who = f"The {self._config.role} {self._config.model.name}"
        for setting in reply.dropped:
            self._job.warn_once(f"{who} does not take {setting}, so it was not sent.")
        if self._config.role == "writer" and reply.stop == "length" and reply.text.strip():
            self._job.warn_once(
                f"A reply was cut off at the token limit and is kept. See {flag('max_tokens')}."
            )
        if self._config.role == "writer" and reply.served_model not in (None, self._first_served):
            self._job.warn_once(
                f"{who} is served as both {self._first_served} and {reply.served_model}. If those are "
                f"different models, stop now and give the new one a {flag('run_id')}, or "
                "they will share one score."
            )

    @functools.cached_property
    def _first_served(self) -> str | None:
        written = (attempt for attempt in self._folder.all_attempts() if attempt.role == "writer")
        return next((a.reply.served_model for a in written if a.reply and a.reply.served_model), None)

    def _rescue(self, attempt: Attempt) -> None:
        """Save a paid reply in a temporary folder, since another disk may have room for it."""
        inside = self._folder.next_attempt_path(attempt.key).relative_to(self._folder.path)
        try:
            write_atomic(self._spare / inside, json_bytes(attempt.model_dump()))
        except OSError:
            self._job.warn_once("Replies that were in flight could not be saved, and will be asked again.")
        else:
            self._job.warn_once(
                f"Replies that were in flight are in {self._spare}. Copy its contents into "
                f"{self._folder.path} before you resume, and they will not be paid for again."
            )

    @functools.cached_property
    def _spare(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="longform-rescued-"))


@dataclass(frozen=True)
class Spend:
    known: float
    """Dollars, without the calls whose price is unknown."""
    unpriced: list[str]
    """The models that those calls went to."""

    @property
    def total(self) -> float | None:
        return None if self.unpriced else self.known

    @property
    def budget_warnings(self) -> list[str]:
        return [
            f"The budget leaves out earlier calls to {name}, whose price is unknown."
            for name in self.unpriced
        ]


def spend(attempts: Iterable[Attempt], configs: Sequence[ModelConfig] = ()) -> Spend:
    """What these attempts cost. Those made while their price was unknown are priced now, by `configs`."""
    known, unpriced = 0.0, {}
    by_model = {(config.role, config.model): config for config in configs}
    for attempt in attempts:
        usage = attempt.reply.usage if attempt.reply else None
        config = by_model.get((attempt.role, attempt.model))
        if attempt.cost_usd is not None or usage is None:
            known += attempt.cost_usd or 0.0
        elif config and config.price:
            known += config.price.cost(usage, attempt.batch is not None)
        else:
            unpriced[attempt.model.name] = True
    return Spend(known, list(unpriced))
