"""What stored calls cost, and what more they may have cost.

A call counts as its whole reservation if it timed out, was dropped, got a 504, lost its token counts or is in
a batch that has not been collected. Only Anthropic's and OpenAI's batch APIs are believed to halve the price,
and a gateway's cost of 0 is not believed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from longform.calls.config import ModelConfig
from longform.display.wording import counted, dollars
from longform.providers.prices import find_price
from longform.store.records import Attempt


@dataclass(frozen=True)
class Spend:
    known: float
    """Dollars, without the calls whose price is unknown."""
    unpriced: list[str]
    """The models that those calls went to."""
    maybe_as_priced: float
    unbounded: bool
    """Some call may have been billed at a price that is unknown."""
    unsure_calls: int

    @property
    def maybe(self) -> float | None:
        """The most that may have been billed beyond `known`; `None` if a price for that is unknown."""
        return None if self.unbounded else self.maybe_as_priced

    @property
    def total(self) -> float | None:
        return None if self.unpriced else self.known

    @property
    def at_most(self) -> float:
        """What a budget counts."""
        return self.known + self.maybe_as_priced

    @property
    def budget_warnings(self) -> list[str]:
        return [
            f"The budget leaves out earlier calls to {name}, whose price is unknown."
            for name in self.unpriced
        ]

    @property
    def notes(self) -> list[str]:
        if self.maybe == 0:
            return []
        more = "More" if self.maybe is None else f"Up to {dollars(self.maybe)} more"
        return [
            f"{more} may have been billed, for {counted(self.unsure_calls, 'call')} whose bill is not "
            "certain, such as one that timed out or is still in a batch."
        ]


def spend(attempts: Iterable[Attempt], configs: Sequence[ModelConfig] = ()) -> Spend:
    """What these attempts cost. Those made while their price was unknown are priced now, by `configs`."""
    known, maybe, unsure, unbounded, unpriced = 0.0, 0.0, 0, False, {}
    by_model = {(config.role, config.model): config for config in configs}
    for attempt in attempts:
        reply, cost, most = attempt.reply, attempt.cost_usd, attempt.at_most_usd
        config = by_model.get((attempt.role, attempt.model))
        price = config.price if config else None
        # Format 1 believed a gateway that gave every call's cost as 0.
        if reply and reply.usage and (cost is None or (cost == 0 and reply.billed_usd == 0)):
            if price:
                cost = price.cost(reply.usage, attempt.batch is not None)
            elif cost is None:
                unpriced[attempt.model.name] = True
        known += cost or 0.0
        if most is None and attempt.at_most:
            if price := price or find_price(attempt.model, None):
                most = price.ceiling(attempt.at_most.input, attempt.at_most.output)
            else:
                unsure, unbounded = unsure + 1, True
        if most and most > (cost or 0.0):
            maybe, unsure = maybe + most - (cost or 0.0), unsure + 1
    return Spend(known, list(unpriced), maybe, unbounded, unsure)
