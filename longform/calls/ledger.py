"""Pricing and saving what comes back from one model."""

import asyncio
import functools
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from longform.calls.config import ModelConfig
from longform.calls.job import Job
from longform.calls.question import Question, Unanswered, input_estimate
from longform.calls.served import Fact, conflicts, served
from longform.display.wording import dollars, listed
from longform.errors import flag
from longform.messages import Reply, Request, Usage
from longform.providers.endings import LOOPED, OVERRAN
from longform.providers.routing import billing_provider
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.story import Failure


def dropped_warning(model: str, settings: Collection[str]) -> str:
    names = listed(sorted(settings), most=len(settings))
    return f"{model} does not take {names}, so {'it was' if len(settings) == 1 else 'they were'} not sent."


class Ledger:
    """One model's account in one folder."""

    def __init__(self, job: Job, folder: RunFolder, config: ModelConfig) -> None:
        self._job = job
        self._folder = folder
        self._config = config
        self._excess = 1.0
        """How many times its ceiling a call has cost. A server may ignore the token limit."""

    def blank(self, question: Question[Any], request: Request) -> Attempt:
        """The record of a call that is about to be made, with the most that it could cost."""
        # Some tokenisers need half as many tokens again as the estimate.
        most = Usage(input=int(1.6 * input_estimate(request)) + 500, output=request.max_tokens)
        ceiling = self._ceiling(most)
        bounds = {
            "token_limit": request.max_tokens,
            "at_most": most,
            "at_most_usd": ceiling and ceiling * self._excess,
        }
        return question.blank_attempt(self._config.model).model_copy(update=bounds)

    def _ceiling(self, most: Usage) -> float | None:
        price = self._config.price
        return price.ceiling(most.input, most.output, self._config.half_price) if price else None

    async def reserve(self, blank: Attempt) -> float:
        """Set aside the most that a call could cost, or stop the job at its budget."""
        budget, most = self._job.budget, blank.at_most_usd
        if budget is None or most is None:
            return 0.0
        if not await budget.reserve(most):
            self._job.stop(
                "budget",
                f"${budget.cap - await budget.left():,.2f} of the ${budget.cap:,.2f} budget is spent or may "
                f"have been billed, over all commands, and the next call could cost ${most:,.2f}. "
                f"Raise {flag('budget')} to go on.",
            )
            self._job.check()
        return most

    async def settle(self, reserved: float, cost: float) -> None:
        if self._job.budget:
            await self._job.budget.settle(reserved, cost)

    async def file(
        self,
        blank: Attempt,
        reply: Reply | None,
        failure: Failure | None = None,
        *,
        maybe_billed: bool = False,
    ) -> Attempt:
        """Save an attempt and its cost, before anything uses it. If `maybe_billed`, it keeps its bound."""
        cost, most = self._cost(reply, blank.batch is not None) if reply else (0.0, None)
        changes = {"reply": reply, "failure": failure, "cost_usd": cost}
        if blank.at_most and (ceiling := self._ceiling(blank.at_most)):
            self._excess = max(self._excess, max(cost or 0.0, most or 0.0) / ceiling)
        if reply and reply.native_stop == OVERRAN and blank.at_most_usd is not None:
            # It went on writing until it noticed that we had hung up.
            changes["at_most_usd"] = blank.at_most_usd + (cost or 0.0)
        elif not (maybe_billed or (reply and reply.counts_lost and not reply.billed_usd)):
            changes |= {"at_most": None, "at_most_usd": most}
        attempt = blank.model_copy(update=changes)
        self._job.tally.spent += cost or 0.0
        self._job.tally.maybe_billed += attempt.charge - (cost or 0.0)
        self._job.tally.unpriced |= cost is None
        try:
            await asyncio.to_thread(self._folder.save_attempt, attempt)
        except OSError as error:
            await self.settle(0.0, attempt.charge)
            message = f"Cannot save to {self._folder.path}: {error.strerror or error}. Make room and resume."
            self._job.stop("fatal", message)
            self._rescue(attempt)
            raise Unanswered(Failure("stopped", message)) from error
        if reply is not None:
            self._remark(attempt, reply)
        return attempt

    def _cost(self, reply: Reply, batched: bool) -> tuple[float | None, float | None]:
        """What a reply cost, and what it may have cost if that is more."""
        config, billed, usage = self._config, reply.billed_usd, reply.usage or Usage()
        if billed and not config.given_price:
            return billed, None
        if config.price is None:
            # A gateway that does not know a model's price says 0. OpenRouter always knows.
            return billed if billing_provider(config.model, config.url) == "openrouter" else None, None
        cost = config.price.cost(usage, batched)
        discounted = batched and billing_provider(config.model, config.url)
        most = max(billed or 0.0, cost if discounted else config.price.cost(usage))
        if billed and billed > 1.1 * cost:
            self._job.warn_once(
                f"The server billed {dollars(billed)} for a call that {flag(config.prefix + '_price')} puts "
                f"at {dollars(cost)}. The rest counts as what may have been billed.",
                topic=f"{config.role} price",
            )
        return cost, most if most > 1.000001 * cost else None

    def _remark(self, attempt: Attempt, reply: Reply) -> None:
        config, warn = self._config, self._job.warn_once
        who = config.model.name
        if reply.dropped:
            warn(dropped_warning(who, set(reply.dropped)))
        if reply.native_stop == OVERRAN:
            warn(f"{who} ignores {config.own_flag('max_tokens')}, so we cut a reply off far past it.")
        elif (
            config.role == "writer" and reply.stop == "length" and reply.text.strip() and not attempt.failure
        ):
            warn(
                f"{who} fell into a loop, and the server broke the reply off. It is kept as it stands."
                if reply.native_stop == LOOPED
                else f"A reply was cut off at the token limit and is kept. See {flag('max_tokens')}."
            )
        facts, new = self._served[attempt.key.sample], served(attempt)
        facts |= dict.fromkeys(new)
        if new and (mixed := conflicts(facts)):
            warn(
                f"The {config.role} may have changed: the server has served {mixed[0]}. "
                + (
                    f"If those are different models, stop now and give the new one a {flag('run_id')}, or "
                    "they will share one score."
                    if config.role == "writer"
                    else "Scores that mix two judges are not ranked. Stop now and put the first one back, or "
                    f"finish and then judge afresh with {flag('redo_judging')}."
                )
            )

    @functools.cached_property
    def _served(self) -> dict[int, dict[Fact, None]]:
        """By sample, since judging afresh is how a run moves on to a new judge."""
        found: dict[int, dict[Fact, None]] = defaultdict(dict)
        own = self._config.role, self._config.model
        for attempt in self._folder.all_attempts():
            if (attempt.role, attempt.model) == own:
                found[attempt.key.sample] |= dict.fromkeys(served(attempt))
        return found

    def _rescue(self, attempt: Attempt) -> None:
        try:
            spare = self._folder.rescue(attempt)
        except OSError:
            self._job.warn_once("Replies that were in flight could not be saved, and will be asked again.")
        else:
            self._job.warn_once(
                f"Replies that were in flight are in {spare}. Resuming on this machine takes them back; "
                f"before a restart or a move, copy its contents into {self._folder.path}."
            )
