"""`Forecast`, which counts the calls that work would make, and models their tokens and cost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from longform.calls.config import ModelConfig, config_for
from longform.calls.job import Count
from longform.calls.models import Models, Unit, outcome
from longform.calls.question import Answer, Question, Unanswered, shared_prefixes
from longform.hashing import digest
from longform.messages import ModelId, Record, Reply, Request, Usage
from longform.options import CallOptions
from longform.providers import prices
from longform.providers.tokens import estimate_tokens, is_estimate
from longform.store.folder import RunFolder
from longform.store.records import Key
from longform.story import Failure

T = TypeVar("T")


class RoleEstimate(Record):
    role: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    uncached_cost_usd: float | None


class Estimate(Record):
    """The work that remains. Every figure but `calls` is modelled, and `notes` say if that is too."""

    run: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    uncached_cost_usd: float | None
    tokens_counted_by: str
    roles: list[RoleEstimate]
    notes: list[str] = []


ReplySizes = dict[tuple[str, str], list[tuple[int, int]]]
"""By model name and step: each stored reply's tokens of text, and of output with reasoning."""


class Forecast(Models):
    """Reads what is stored. For a missing reply it counts the call, and goes on with filler if it can.

    `count` counts a text's tokens. Without it only the calls are counted, which is much quicker.
    `is_shown` says that it is for the user to read, and that the command will not go on to do the work.
    """

    def __init__(
        self,
        configs: Sequence[ModelConfig],
        options: CallOptions,
        count: Callable[[str], int] | None = None,
        *,
        is_shown: bool = False,
    ) -> None:
        super().__init__()
        self.calls: Counter[ModelConfig] = Counter()
        self.counts: dict[str, Count] = defaultdict(Count)
        """For the progress line, by `Question.counted_as`."""
        self.missed = 0
        """How often an answer was missing. A question that is asked twice is one call."""
        self._configs = configs
        self.count = count
        self.is_shown = is_shown
        self._options = options
        self._usages: dict[tuple[ModelConfig, str], list[Usage]] = defaultdict(list)
        self._caveats: dict[str, None] = {}
        self._counted: set[tuple[Path, Key]] = set()
        self._cached: set[str] = set()
        self._sizes: dict[RunFolder, ReplySizes] = {}

    async def walk(self, unit: Unit) -> bool:
        """Add a unit's calls to the forecast. Returns whether the unit is already done."""
        self.folders, self._home, missed = unit.folders, unit.folder, self.missed
        self._shared.clear()
        return not isinstance(await outcome(unit.work(self)), Failure) and self.missed == missed

    async def cost(self, unit: Unit) -> float:
        """The dollars that one more unit should cost, as far as prices are known."""
        self._usages.clear()
        self._counted.clear()
        await self.walk(unit)
        return sum(role.cost_usd or 0.0 for role in self.roles())

    def expect(self, writers: Iterable[ModelId]) -> None:
        """Note that a story is unwritten, and may need these models, before any question shows it."""
        self.missed += 1
        for model in writers:
            self.calls[config_for(self._configs, "writer", model)] += 0

    def assume(self, writer: ModelId, role: str, usage: Usage) -> None:
        """Count a call whose question is not known, from one like it."""
        config = config_for(self._configs, "writer", writer)
        self.calls[config] += 1
        self._usages[config, role].append(usage)

    def caveat(self, message: str) -> None:
        """Say, once, how far the figures can be trusted."""
        self._caveats[message] = None

    def progress(self, name: str, count: Count) -> None:
        self.counts[name].done += count.done
        self.counts[name].total += count.total

    async def ask(self, question: Question[T]) -> Answer[T]:
        found = self.stored(question)
        if question.counted_as and (self.folders[0].path, question.key) not in self._counted:
            self.counts[question.counted_as].total += 1
            self.counts[question.counted_as].done += isinstance(found, Answer)
        return found if isinstance(found, Answer) else await self._missing(question, found)

    async def _missing(self, question: Question[T], why: Failure) -> Answer[T]:
        self.missed += 1
        config = config_for(self._configs, question.role, question.model)
        if not self._options.retry_failed and self.is_hopeless(question, why):
            self.calls[config] += 0  # No call, and yet the runner must visit it, to say why.
            raise Unanswered(why)
        text, output = self._size(question) if self.count else (1, 1)
        if (place := (self.folders[0].path, question.key)) not in self._counted:
            self._counted.add(place)
            self.calls[config] += 1
            if self.count:
                usage = self._usage(config, question.request, output, self.count)
                self._usages[config, config.role].append(usage)
        if question.filler is None:
            raise Unanswered(why)
        return Answer(question.filler(text), Reply(text=""), question.blank_attempt(question.model))

    def _size(self, question: Question[Any]) -> tuple[int, int]:
        """A reply's tokens of text, and of output: this model's own, where the run has examples."""
        if self._home not in self._sizes:
            self._sizes[self._home] = _reply_sizes(self._home)
        sizes, usual = self._sizes[self._home], question.usual_tokens
        seen = [size for step in question.like for size in sizes.get((question.model.name, step), ())]
        text, output = (int(sum(one) / len(one)) for one in zip(*seen or [(usual, usual)], strict=True))
        return min(text, question.request.max_tokens), min(output, question.request.max_tokens)

    def _usage(
        self, config: ModelConfig, request: Request, output: int, count: Callable[[str], int]
    ) -> Usage:
        """A call's tokens, if every cache entry lasts until it is needed."""
        total, prefixes = _prefixes(request, count)
        hit = written = 0
        if self._options.cache and config.caches:
            usable = {k: n for k, n in prefixes.items() if n >= prices.cache_minimum(config.model)}
            hit = max((n for name, n in usable.items() if name in self._cached), default=0)
            written = max(usable.values(), default=0) - hit
            self._cached.update(usable)
        hour = written if config.batched and request.cache != "prefix" else 0
        return Usage(input=total, output=output, cache_read=hit, cache_write=written, cache_write_hour=hour)

    def roles(self) -> list[RoleEstimate]:
        return [_role_estimate(*whose, usages) for whose, usages in self._usages.items()]

    def estimate(self, name: str) -> Estimate:
        roles = self.roles()
        priced = all(role.cost_usd is not None for role in roles)
        return Estimate(
            run=name,
            calls=sum(role.calls for role in roles),
            input_tokens=sum(role.input_tokens for role in roles),
            output_tokens=sum(role.output_tokens for role in roles),
            cost_usd=sum(role.cost_usd or 0 for role in roles) if priced else None,
            uncached_cost_usd=sum(role.uncached_cost_usd or 0 for role in roles) if priced else None,
            tokens_counted_by="estimate" if is_estimate() else "tiktoken",
            roles=roles,
            notes=list(self._caveats),
        )


def _role_estimate(config: ModelConfig, role: str, usages: Sequence[Usage]) -> RoleEstimate:
    price, plain = config.price, (Usage(input=usage.input, output=usage.output) for usage in usages)
    return RoleEstimate(
        role=role,
        model=config.model.name,
        calls=len(usages),
        input_tokens=sum(usage.input for usage in usages),
        output_tokens=sum(usage.output for usage in usages),
        cost_usd=sum(price.cost(usage, config.half_price) for usage in usages) if price else None,
        uncached_cost_usd=sum(price.cost(usage, config.half_price) for usage in plain) if price else None,
    )


def _prefixes(request: Request, count: Callable[[str], int]) -> tuple[int, dict[str, int]]:
    """The request's tokens, and those of each prefix that a cache could hold."""
    total, name, prefixes = 0, "", {}
    for message in request.messages:
        total += count(message.content) + 4
        name = digest(name, message.content)
        if request.cache in ("conversation", "ending") and message.role == "user":
            prefixes[name] = total
    if request.cache == "ending":
        del prefixes[name]
    shared = 0
    for prefix, added in shared_prefixes(request):
        prefixes[prefix] = shared = shared + count(added)
    return total, prefixes


def _reply_sizes(folder: RunFolder) -> ReplySizes:
    sizes: ReplySizes = defaultdict(list)
    for attempt in folder.all_attempts():
        reply = attempt.reply
        if reply and reply.usage and reply.text and not attempt.failure:
            size = estimate_tokens(reply.text), reply.usage.output
            sizes[attempt.model.name, attempt.key.step].append(size)
    return sizes
