"""What a run's stored calls cost, and what they show of how it was really made."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from longform.calls.ledger import spend
from longform.messages import Reply
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.stories.result import Cost


@dataclass
class Spending:
    cost: Cost
    total: float | None
    served_models: list[str]
    dropped: dict[tuple[str, str], set[str]] = field(default_factory=dict)
    """By role and model name: the settings that could not be sent."""
    estimated_calls: int = 0


def spending(folder: RunFolder) -> Spending:
    billed: dict[str, list[Attempt]] = {"writer": [], "judge": []}
    served: dict[str, None] = {}
    dropped: dict[tuple[str, str], set[str]] = defaultdict(set)
    sent = cached = received = estimated = 0
    for attempt in folder.all_attempts():
        reply = attempt.reply
        if reply is None or reply.usage is None:
            continue  # It failed before anything was billed, or it was imported.
        # Without its text, since a large run has hundreds of megabytes of it.
        billed[attempt.role].append(attempt.model_copy(update={"reply": Reply(text="", usage=reply.usage)}))
        sent += reply.usage.input
        cached += reply.usage.cache_read
        received += reply.usage.output
        estimated += reply.usage.estimated
        dropped[attempt.role, attempt.model.name].update(reply.dropped)
        if attempt.role == "writer" and not attempt.failure and reply.text and reply.served_model:
            served[reply.served_model] = None
    every = billed["writer"] + billed["judge"]
    cost = Cost(
        writer_usd=_total(billed["writer"]),
        judge_usd=_total(billed["judge"]),
        calls=len(every),
        input_tokens=sent,
        cached_input_tokens=cached,
        output_tokens=received,
    )
    return Spending(cost, _total(every), list(served), dropped, estimated)


def _total(attempts: Sequence[Attempt]) -> float | None:
    return spend(attempts).total if attempts else None
