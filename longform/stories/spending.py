"""What a run's stored calls cost, and what they show of how it was really made."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from longform.calls.served import Fact, conflicts, served
from longform.calls.spend import spend
from longform.messages import Reply
from longform.providers.endings import LOOPED, OVERRAN, stop_for
from longform.store.folder import RunFolder
from longform.store.locate import short_name
from longform.store.records import Attempt
from longform.stories.result import Cost, RoleCost


@dataclass
class Spending:
    cost: Cost
    total: float | None
    served_models: list[str]
    writer_changed: bool
    dropped: dict[tuple[str, str], set[str]]
    """By role and model name: the settings that could not be sent."""
    estimated_calls: int
    notes: list[str]


def spending(folder: RunFolder) -> Spending:
    billed: dict[str, list[Attempt]] = {"writer": [], "judge": []}
    unanswered: list[Attempt] = []
    names: dict[str, None] = {}
    writers: set[Fact] = set()
    dropped: dict[tuple[str, str], set[str]] = defaultdict(set)
    oddities: Counter[str] = Counter()
    run = folder.run() if folder.exists() else None
    writer = run.writer.identity if run and run.has_function else None
    sent = cached = received = estimated = 0
    for attempt in folder.billable():
        reply = attempt.reply
        if attempt.from_branches:
            oddities["Replies of the judge that `longform branch` paid for, and counts in its cost"] += 1
        if reply is None or reply.usage is None:
            unanswered += [attempt] if attempt.at_most else []
            continue  # It failed before any reply began, is still in a batch, or was imported.
        # Without its text, since a large run has hundreds of megabytes of it.
        billed[attempt.role].append(attempt.model_copy(update={"reply": Reply(text="", usage=reply.usage)}))
        sent += reply.usage.input
        cached += reply.usage.cache_read
        received += reply.usage.output
        estimated += reply.usage.estimated
        dropped[attempt.role, attempt.model.name].update(reply.dropped)
        if not attempt.failure and reply.text:
            oddities.update(filter(None, [_oddity(attempt, reply)]))
            if attempt.role == "writer" and reply.served_model:
                if writer in (None, attempt.model.identity):  # A role's own model is no second writer.
                    names[reply.served_model] = None
                writers |= served(attempt)
    every = billed["writer"] + billed["judge"]
    in_all = spend(every + unanswered)
    cost = Cost(
        writer_usd=_total(billed["writer"]),
        judge_usd=_total(billed["judge"]),
        maybe_billed_usd=in_all.maybe,
        calls=len(every),
        input_tokens=sent,
        cached_input_tokens=cached,
        output_tokens=received,
        by_role=_by_role(billed["writer"]),
    )
    notes = [*in_all.notes, *(f"{what}: {count:,}." for what, count in oddities.items())]
    total = in_all.total if every else None
    return Spending(cost, total, list(names), bool(conflicts(writers)), dropped, estimated, notes)


def _by_role(attempts: Sequence[Attempt]) -> list[RoleCost]:
    groups: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        groups[attempt.pipeline_role or "writer", short_name(attempt.model)].append(attempt)
    return [
        RoleCost(role=role, model=model, calls=len(groups[role, model]), cost_usd=_total(groups[role, model]))
        for role, model in sorted(groups, key=lambda key: (key[0] != "writer", key))
    ]


def _oddity(attempt: Attempt, reply: Reply) -> str | None:
    """What a reader should know of a reply that is used."""
    whose = f"Replies of the {attempt.role}"
    if attempt.waived and attempt.waived.kind == "truncated":
        return f"{whose} for which the server read only part of the prompt (--allow-truncation)"
    if attempt.waived:
        return f"{whose} that are taken as finished with {reply.native_stop!r:.80} (--allow-finish-reason)"
    if attempt.role == "writer" and reply.native_stop == LOOPED:
        return f"{whose} that fell into a loop, were broken off by the server, and are kept as they stand"
    if attempt.role == "writer" and reply.native_stop == OVERRAN:
        return f"{whose} that ran far past the token limit, which the server ignores, and were cut off"
    if reply.stop == "end" and stop_for(reply.native_stop or "") in ("refusal", "broken"):
        return f"{whose} that ended with {reply.native_stop!r:.80}, and that version 1.0 took as finished"
    if reply.stop == "end" and stop_for(reply.native_stop or "") == "unknown":
        return f"{whose} that are taken as finished, though {reply.native_stop!r:.80} is not a known ending"
    return None


def _total(attempts: Sequence[Attempt]) -> float | None:
    return spend(attempts).total if attempts else None
