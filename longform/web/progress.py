"""How far a run has got, while a command is working on it."""

import os
import sys
from collections import Counter
from dataclasses import dataclass

from longform.calls.spend import spend
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.stories.judged import load_judged

MOST_CHAPTERS = 6
MOST_FAILURES = 3


@dataclass(frozen=True)
class Progress:
    written: int
    chapters: int
    verdicts: int
    wanted: int
    """The verdicts that the finished run will have, or 0 if it has no judge."""
    calls: int
    spent_usd: float | None
    maybe_usd: float | None
    failures: list[tuple[str, str, int, str]]
    """The commonest among all of the run's calls, retried or not: role, kind, number and latest message."""
    newest: list[tuple[str, int]]
    """The last chapter of each of the stories that grew last."""


def is_busy(folder: RunFolder) -> bool:
    """Whether a command holds the run's lock. Taking the lock to see would write in the run."""
    path = folder.path / ".lock"
    if sys.platform == "win32":
        return path.exists()  # There, the file goes when the lock does.
    import fcntl

    try:
        handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(handle)
    return False


def progress(folder: RunFolder) -> Progress:
    """The verdicts are those of the judging that was last worked on."""
    judgings = folder.judgings()
    judged = load_judged(folder, judgings[-1].name if judgings else None)
    stories = [one.story for one in judged.stories]
    attempts, grown = [], {}
    messages: dict[tuple[str, str], str] = {}
    failures: Counter[tuple[str, str]] = Counter()
    for one in sorted(map(_without_text, folder.billable()), key=lambda one: one.time):
        attempts.append(one)
        if one.failure:
            failures[one.role, one.failure.kind] += 1
            messages[one.role, one.failure.kind] = one.failure.message
        elif one.role == "writer":
            grown[one.key.story] = one.time
    # A reply may come whole and still be of no use, which is no failed call.
    unusable = [("writer", story.failure) for story in stories if story.failure]
    unusable += [("judge", failure) for one in judged.stories for failure in one.failures.values()]
    for role, failure in [one for one in unusable if (one[0], one[1].kind) not in messages]:
        failures[role, failure.kind] += 1
        messages[role, failure.kind] = failure.message
    spent, chapters = spend(attempts), sum(story.expected_chapters for story in stories)
    begun = sorted(
        (one for one in stories if one.chapters), key=lambda one: grown.get(one.id, ""), reverse=True
    )
    return Progress(
        written=sum(len(story.chapters) for story in stories),
        chapters=chapters,
        verdicts=sum(len(one.verdicts) for one in judged.stories),
        wanted=chapters + len(stories) * bool(judged.method.story_weight) if judged.judging else 0,
        calls=sum(one.model.provider != "imported" for one in attempts),
        spent_usd=spent.total,
        maybe_usd=spent.maybe,
        failures=[(*what, count, messages[what]) for what, count in failures.most_common(MOST_FAILURES)],
        newest=[(story.id, story.chapters[-1].number) for story in begun[:MOST_CHAPTERS]],
    )


def _without_text(attempt: Attempt) -> Attempt:
    """A large run has hundreds of megabytes of it."""
    reply = attempt.reply and attempt.reply.model_copy(update={"text": ""})
    return attempt.model_copy(update={"reply": reply})
