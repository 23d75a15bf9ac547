"""What a model costs and how much it holds, from genai-prices' offline table. Unknown stays unknown."""

import math
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from longform.errors import InputError
from longform.messages import ModelId, Usage
from longform.providers.quirks import quirks_of
from longform.providers.routing import billing_provider

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo

BATCH_FACTOR = 0.5
WRITE_FACTOR = 1.25
WRITE_HOUR_FACTOR = 2.0

# Nobody else can host these, so any server that offers one is passing the vendor's price on.
_CLOSED_MODELS = {
    "anthropic": r"claude-",
    "openai": r"gpt-\d|chatgpt-|o\d",
    "google": r"gemini-",
    "x-ai": r"grok-[3-9]",
    "openrouter": r"anthropic/|openai/(?!gpt-oss)|google/gemini-|x-ai/grok-[3-9]",
}
_ROUTE = re.compile(r"^models/|:(nitro|floor)$")
"""Gemini's prefix, and OpenRouter's ways of choosing among a model's hosts."""
_SNAPSHOT_SUFFIX = re.compile(r"[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$")


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_hour: float
    tiers: tuple[tuple[int, "Price"], ...] = ()
    """Other prices for the whole call once its input exceeds so many tokens, in rising order."""

    def cost(self, usage: Usage, batch: bool = False) -> float:
        rate = self._at(usage.input)
        total = (
            max(0, usage.input - usage.cache_read - usage.cache_write) * rate.input
            + usage.cache_read * rate.cache_read
            + max(0, usage.cache_write - usage.cache_write_hour) * rate.cache_write
            + usage.cache_write_hour * rate.cache_write_hour
            + usage.output * rate.output
        )
        return total / 1e6 * (BATCH_FACTOR if batch else 1)

    def ceiling(self, input_tokens: int, max_tokens: int, batch: bool = False) -> float:
        """The most that a call could cost: all input at the dearest rate, and output up to the limit."""
        rate = self._at(input_tokens)
        dearest = max(rate.input, rate.cache_read, rate.cache_write, rate.cache_write_hour)
        return (input_tokens * dearest + max_tokens * rate.output) / 1e6 * (BATCH_FACTOR if batch else 1)

    def _at(self, input_tokens: int) -> "Price":
        return next((price for start, price in reversed(self.tiers) if input_tokens > start), self)


FREE = Price(0, 0, 0, 0, 0)


def parse_price(text: str) -> Price:
    """Read `INPUT,OUTPUT[,CACHE_READ[,CACHE_WRITE]]`. Cache prices left out err on the dear side."""
    try:
        numbers = [float(part.strip().removeprefix("$")) for part in text.split(",")]
    except ValueError:
        numbers = []
    if not 2 <= len(numbers) <= 4 or not all(math.isfinite(number) and number >= 0 for number in numbers):
        raise InputError(
            f"{text!r} is not a price. Give dollars per million tokens as INPUT,OUTPUT, such as 3,15; "
            "cache read and cache write prices may follow."
        )
    read = numbers[2] if len(numbers) > 2 else numbers[0]
    write = numbers[3] if len(numbers) > 3 else numbers[0] * WRITE_FACTOR
    return Price(numbers[0], numbers[1], read, write, write * WRITE_HOUR_FACTOR / WRITE_FACTOR)


def find_price(model: ModelId, url: str | None) -> Price | None:
    """Today's list price of exactly this model."""
    if model.provider == "hf":
        return FREE
    if billing_provider(model, url) == "openrouter" and model.name.endswith(":free"):
        return FREE
    listing = _listing(model, url)
    if listing is None:
        return None
    listed = listing.get_prices(datetime.now(UTC))
    rates = [getattr(listed, f"{name}_mtok") for name in ("input", "output", "cache_read", "cache_write")]
    rates.append(listed.cache_write_1h_mtok)
    if rates[0] is None or rates[1] is None:
        return None
    starts = sorted({tier.start for rate in rates for tier in getattr(rate, "tiers", ())})
    tiers = tuple((start, _price_above(start, rates, model.name)) for start in starts)
    return replace(_price_above(-1, rates, model.name), tiers=tiers)


def context_window(model: ModelId, url: str | None) -> int | None:
    """A model's window in tokens. For a self-hosted one it is a setting of the server, and unknown."""
    listing = _listing(model, url)
    return listing.context_window if listing else None


def cache_minimum(model: ModelId) -> int:
    """The fewest tokens of a prefix that this model caches."""
    return quirks_of(model.name).cache_minimum


def _price_above(tokens: int, rates: list[Any], name: str) -> Price:
    def at(rate: Any, otherwise: float = 0) -> float:
        if rate is None:
            return otherwise
        reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= tokens]
        return float(reached[-1] if reached else getattr(rate, "base", rate))

    plain = at(rates[0])
    write = max(plain, at(rates[3]))  # Some listings give only the surcharge.
    hour = at(rates[4], plain * WRITE_HOUR_FACTOR if "claude" in name else write)
    return Price(plain, at(rates[1]), at(rates[2], plain), write, hour)


@cache
def _listing(model: ModelId, url: str | None) -> "ModelInfo | None":
    name = _ROUTE.sub("", model.name.lower())
    vendor = billing_provider(model, url)
    if vendor is None and model.provider != "endpoint":
        return None
    closed = next((seller for seller, start in _CLOSED_MODELS.items() if re.match(start, name)), None)
    if vendor is None and closed is None and not (url or "").startswith("https://"):
        return None  # Spares a local run the loading of the table.

    from genai_prices.data_snapshot import get_snapshot

    sellers = get_snapshot().providers
    host = next((seller.id for seller in sellers if re.match(seller.api_pattern, url or "")), None)
    for wanted in (vendor,) if vendor else (host, closed):
        listing = next((seller.find_model(name) for seller in sellers if seller.id == wanted), None)
        if listing and _is_exactly(listing, name):
            return listing
    return None


def _is_exactly(listing: "ModelInfo", name: str) -> bool:
    """Whether the entry is this very model. A match by prefix would give a new one an old one's price."""
    spellings = {name, _SNAPSHOT_SUFFIX.sub("", name)}

    def names_it(clause: Any) -> bool:
        if hasattr(clause, "or_"):
            return any(names_it(option) for option in clause.or_)
        if hasattr(clause, "regex"):
            return any(re.fullmatch(clause.regex, spelling) for spelling in spellings)
        texts = (getattr(clause, kind, "") for kind in ("equals", "starts_with", "contains"))
        return any(text.lower() in spellings for text in texts)

    return listing.id.lower() in spellings or names_it(listing.match)
