"""What is left to do of a plan, and what it should cost."""

import itertools
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from longform.calls.ledger import ModelConfig
from longform.calls.question import Answer, Question, stored_answer
from longform.hashing import digest
from longform.judging.guides import stand_in
from longform.judging.registry import method_for
from longform.messages import Record, Request, Usage
from longform.providers import prices
from longform.providers.routing import billing_provider
from longform.providers.tokens import count_tokens, estimate_tokens, is_estimate
from longform.stories.guides import GuideCache
from longform.stories.plan import Judge, Plan
from longform.story import Premise
from longform.writing.conversation import load_conversation, pipeline_of

# Median reply sizes, in tokens, of sixteen runs published with EQ-Bench Longform.
PLANNING_TOKENS = 1_460
TOKENS_PER_WORD_ASKED = 1.44
VERDICT_TOKENS = 775
# Not measured: about what the methods' instructions ask for.
METHOD_TOKENS = {"criteria": 300, "checklist": 350, "reference": 500}
GUIDE_TOKENS = {"criteria": 1_400, "checklist": 250}


@dataclass(frozen=True)
class Call:
    """A call still to be made, with stand-ins for the text that does not exist yet."""

    config: ModelConfig
    question: Question[Any]
    output: int


class Forecast:
    """Walks through the work that remains as if each reply had the usual size."""

    def __init__(self, plan: Plan, count: Callable[[str], int] = estimate_tokens) -> None:
        self._plan = plan
        self._pipeline = pipeline_of(plan.run)
        self._count = count
        self._cached: set[str] = set()
        self._seen = _sizes_seen(plan)
        self._judges = [_with_stand_ins(plan, judge) for judge in plan.judges]

    def derivations(self) -> Iterator[Call]:
        plan = self._plan
        if plan.unguided:
            judge = plan.judges[0]
            for question in {
                q.key: q for q in map(GuideCache(plan, judge.judging).question, plan.unguided)
            }.values():
                usual = GUIDE_TOKENS[judge.judging.method]
                yield Call(judge.config, question, self._size(judge.config, question, usual)[1])

    def calls(self, premise: Premise, iteration: int) -> Iterator[Call]:
        plan, pipeline = self._plan, self._pipeline
        if plan.writer and pipeline:
            conversation = load_conversation(plan.folder, plan.run, pipeline, premise, iteration)
            while conversation.turns_left:
                question = conversation.question(plan.limits)
                chapter = int(TOKENS_PER_WORD_ASKED * (pipeline.chapter_words or 1000))
                usual = PLANNING_TOKENS if conversation.in_planning else chapter
                text, output = self._size(plan.writer, question, usual)
                yield Call(plan.writer, question, output)
                conversation.add(f"{digest(question.key.story, question.key.step)}{' the' * text}")
            story = conversation.story
        else:
            story = plan.story(pipeline, premise, iteration)
        for judge in self._judges:
            usual = METHOD_TOKENS.get(judge.judging.method, VERDICT_TOKENS)
            for part in plan.parts(judge, story):
                for asked in judge.method.questions(story, part, plan.options.judge_max_tokens):
                    if not isinstance(stored_answer(plan.folder, asked), Answer):
                        yield Call(judge.config, asked, self._size(judge.config, asked, usual)[1])

    def dollars(self, premise: Premise, iteration: int) -> float:
        calls = self.calls(premise, iteration)
        return sum(c.config.price.cost(self.usage(c), c.config.batched) for c in calls if c.config.price)

    def usage(self, call: Call) -> Usage:
        """The call's tokens, if every cache entry lasts until it is needed."""
        request = call.question.request
        total, prefixes = self._prefixes(request)
        read = written = 0
        if self._plan.options.cache and _caches(call.config):
            usable = {k: n for k, n in prefixes.items() if n >= prices.cache_minimum(call.config.model)}
            read = max((n for name, n in usable.items() if name in self._cached), default=0)
            written = max(usable.values(), default=0) - read
            self._cached.update(usable)
        hour = written if call.config.batched and request.cache != "prefix" else 0
        return Usage(
            input=total, output=call.output, cache_read=read, cache_write=written, cache_write_hour=hour
        )

    def _prefixes(self, request: Request) -> tuple[int, dict[str, int]]:
        """The request's tokens, and those of each prefix that a cache could hold."""
        total, name, prefixes = 0, "", {}
        for message in request.messages:
            total += self._count(message.content) + 4
            name = digest(name, message.content)
            if request.cache in ("conversation", "ending") and message.role == "user":
                prefixes[name] = total
        if request.cache == "ending":
            del prefixes[name]
        for end in request.cache_breaks:
            shared = request.messages[-1].content[:end]
            prefixes[digest(shared)] = self._count(shared)
        return total, prefixes

    def _size(self, config: ModelConfig, question: Question[Any], usual: int) -> tuple[int, int]:
        """Tokens of text, and of output with reasoning: this model's own, where the run has examples."""
        text, output = self._seen.get((config.model.name, _kind(question.key.step)), (usual, usual))
        return min(text, question.request.max_tokens), min(output, question.request.max_tokens)


def _with_stand_ins(plan: Plan, judge: Judge) -> Judge:
    """The judge as it will be once the missing guides are derived."""
    if not plan.unguided:
        return judge
    guides = {premise.id: stand_in(judge.judging.method, premise) for premise in plan.unguided}
    judging = judge.judging.model_copy(update={"guides": judge.judging.guides | guides})
    return Judge(judge.config, judging, method_for(judging, plan.run))


def _kind(step: str) -> tuple[str, bool]:
    return step.partition("-")[0], "chapter" in step


def _sizes_seen(plan: Plan) -> dict[object, tuple[int, int]]:
    found: dict[object, list[tuple[int, int]]] = defaultdict(list)
    for attempt in plan.folder.all_attempts():
        reply = attempt.reply
        if reply and reply.usage and reply.text and not attempt.failure:
            found[attempt.model.name, _kind(attempt.key.step)].append(
                (estimate_tokens(reply.text), reply.usage.output)
            )
    return {
        kind: (int(statistics.mean(t for t, _ in sizes)), int(statistics.mean(o for _, o in sizes)))
        for kind, sizes in found.items()
    }


class RoleEstimate(Record):
    role: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    uncached_cost_usd: float | None


class Estimate(Record):
    """The work that remains. Every figure but `calls` is modelled."""

    run: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    uncached_cost_usd: float | None
    tokens_counted_by: str
    roles: list[RoleEstimate]


def estimate(plan: Plan, more: Iterable[Call] = ()) -> Estimate:
    """`more` are calls that the command makes besides the plan's."""
    forecast = Forecast(plan, count_tokens)
    usages: dict[ModelConfig, list[Usage]] = defaultdict(list)
    planned = (call for slot in plan.slots() for call in forecast.calls(*slot))
    for call in itertools.chain(forecast.derivations(), planned, more):
        usages[call.config].append(forecast.usage(call))
    return total_estimate(plan.folder.name, usages)


def total_estimate(run: str, usages: dict[ModelConfig, list[Usage]]) -> Estimate:
    roles = []
    for config, used in usages.items():
        price = config.price
        plain = [Usage(input=usage.input, output=usage.output) for usage in used]
        roles.append(
            RoleEstimate(
                role=config.role,
                model=config.model.name,
                calls=len(used),
                input_tokens=sum(usage.input for usage in used),
                output_tokens=sum(usage.output for usage in used),
                cost_usd=sum(price.cost(usage, config.batched) for usage in used) if price else None,
                uncached_cost_usd=sum(price.cost(usage, config.batched) for usage in plain)
                if price
                else None,
            )
        )
    priced = all(role.cost_usd is not None for role in roles)
    return Estimate(
        run=run,
        calls=sum(role.calls for role in roles),
        input_tokens=sum(role.input_tokens for role in roles),
        output_tokens=sum(role.output_tokens for role in roles),
        cost_usd=sum(role.cost_usd or 0 for role in roles) if priced else None,
        uncached_cost_usd=sum(role.uncached_cost_usd or 0 for role in roles) if priced else None,
        tokens_counted_by="estimate" if is_estimate() else "tiktoken",
        roles=roles,
    )


def _caches(config: ModelConfig) -> bool:
    """Whether this model's server is one that we ask to cache, or that caches unasked."""
    return bool(billing_provider(config.model, config.url)) or "/messages" in (config.url or "")
