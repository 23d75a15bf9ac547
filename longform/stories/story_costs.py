"""What each of a run's stories cost."""

from collections import defaultdict

from longform.calls.spend import spend
from longform.store.folder import RunFolder
from longform.store.records import Run
from longform.stories.rivals import written_elsewhere


def story_costs(folder: RunFolder, run: Run) -> dict[tuple[str, str], float]:
    """Dollars by story id and role. There is no entry for an unknown price, or for work done elsewhere."""
    calls: dict[tuple[str, str], list[float | None]] = defaultdict(list)
    for attempt in folder.all_attempts():
        if attempt.reply and attempt.reply.usage:
            calls[attempt.key.story, attempt.role].append(spend([attempt]).total)
    unseen = "writer" if written_elsewhere(folder, run) else None
    return {
        (story, role): sum(filter(None, costs), 0.0)
        for (story, role), costs in calls.items()
        if None not in costs and role != unseen
    }
