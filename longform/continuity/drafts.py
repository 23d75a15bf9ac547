"""Carrying checks over to a revised draft, so that only what has changed is paid for."""

from collections.abc import Iterator, Sequence

from longform.calls.question import Question
from longform.continuity.questions import questions
from longform.continuity.records import KIND, stored_checks
from longform.continuity.replies import Claim
from longform.store.folder import RunFolder
from longform.story import Story


def take_over_checks(
    draft: RunFolder, folder: RunFolder, stories: Sequence[Story]
) -> Iterator[Question[list[Claim]]]:
    """Give `folder` the draft's checks, and yield what they ask about its own stories."""
    taken = {check.name: check for check in stored_checks(folder)}
    for check in stored_checks(draft):
        if taken.get(check.name, check) == check:
            folder.save_document(KIND, check.name, check)
            for story in stories:
                yield from questions(check, story)
