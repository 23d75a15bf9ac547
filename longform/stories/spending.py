"""What a run's stored calls cost, and what they show of how it was really made."""

from collections import defaultdict
from dataclasses import dataclass, field

from longform.store.folder import RunFolder
from longform.stories.result import Cost


@dataclass
class Spending:
    cost: Cost
    total: float | None
    served_models: list[str]
    dropped: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    """By role and model name: the settings that could not be sent."""
    trimmed_turns: int = 0
    cut_off_plans: int = 0
    estimated_calls: int = 0


def spending(folder: RunFolder) -> Spending:
    costs: dict[str, list[float | None]] = {"writer": [], "judge": []}
    served: dict[str, None] = {}
    dropped: dict[tuple[str, str], set[str]] = defaultdict(set)
    sent = cached = received = trimmed = cut_off = estimated = 0
    for attempt in folder.all_attempts():
        reply = attempt.reply
        if reply is None or reply.usage is None:
            continue  # It failed before anything was billed, or it was imported.
        costs[attempt.role].append(attempt.cost_usd)
        sent += reply.usage.input
        cached += reply.usage.cache_read
        received += reply.usage.output
        estimated += reply.usage.estimated
        dropped[attempt.role, attempt.model.name].update(reply.dropped)
        if attempt.role == "writer" and not attempt.failure and reply.text:
            trimmed += attempt.omitted_turns > 0
            cut_off += reply.stop == "length" and "chapter" not in attempt.key.step
            if reply.served_model:
                served[reply.served_model] = None
    every = costs["writer"] + costs["judge"]
    cost = Cost(
        writer_usd=_sum(costs["writer"]),
        judge_usd=_sum(costs["judge"]),
        calls=len(every),
        input_tokens=sent,
        cached_input_tokens=cached,
        output_tokens=received,
    )
    return Spending(cost, _sum(every), list(served), dropped, trimmed, cut_off, estimated)


def _sum(costs: list[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return sum(known) if costs and len(known) == len(costs) else None
