"""How a pipeline's function differs from the one that a run began with."""

from collections.abc import Collection, Mapping

from longform.messages import ModelId
from longform.store.records import FunctionRecord

MOST_NAMED = 6


def changes(
    was: FunctionRecord, now: FunctionRecord, writer: ModelId, answered: Collection[str]
) -> list[str]:
    """What `--allow-changed-pipeline` allows. A role that has not `answered` yet is free to change."""
    found = []
    if was.function != now.function:
        found.append(f"the pipeline was {was.name}, now {now.name}")
    elif edits := _edits(was.code, now.code):
        more = f", and {len(edits) - MOST_NAMED} more" * (len(edits) > MOST_NAMED)
        found.append(f"the pipeline's code has changed ({', '.join(edits[:MOST_NAMED])}{more})")
    for role in sorted((was.roles.keys() | now.roles.keys()) & set(answered)):
        old, new = was.roles.get(role, writer), now.roles.get(role, writer)
        if old.identity != new.identity:
            names = (f"{one.provider}:{one.name}" if old.name == new.name else one.name for one in (old, new))
            found.append("the role {} was {}, now {}".format(role, *names))
    if was.context_tokens != now.context_tokens:
        found.append(
            f"context_tokens was {was.context_tokens or 'unset'}, now {now.context_tokens or 'unset'}"
        )
    return found


def _edits(was: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [
        f"{name} {'is new' if name not in was else 'is gone' if name not in now else 'differs'}"
        for name in {**was, **now}
        if was.get(name) != now.get(name)
    ]
