"""Letting a revised draft keep the replies that were paid for on text that has not changed."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from longform.calls.question import Answer, Question, stored_answer
from longform.judging.method import method_for
from longform.store.folder import RunFolder
from longform.store.records import Run
from longform.story import Story
from longform.writing.conversation import load_stories

TakeOver = Callable[[RunFolder, RunFolder, Sequence[Story]], Iterator[Question[Any]]]
"""Copies one kind of paid work from a draft to a new run, and yields its questions about the new stories."""


def keep_verdicts(folder: RunFolder, run: Run, drafts: Sequence[RunFolder], also: Sequence[TakeOver]) -> int:
    """Copy each reply to a question that this draft would ask word for word. Returns how many."""
    stories = list(load_stories(folder, run))
    kept = 0
    for draft in reversed(drafts):
        replies = {
            (attempt.key.step, attempt.key.asked, attempt.key.sample): attempt.key
            for attempt in draft.all_attempts()
        }
        for question in chain(
            _judgings(draft, folder, run, stories), *(t(draft, folder, stories) for t in also)
        ):
            key = question.key
            earlier = replies.get((key.step, key.asked, key.sample))
            if earlier is None or folder.was_asked(key):
                continue
            answer = stored_answer(draft, dataclasses.replace(question, key=earlier))
            if isinstance(answer, Answer):
                # Its cost stays with the draft that paid it.
                reply = answer.reply.model_copy(update={"usage": None, "billed_usd": None})
                folder.save_attempt(
                    answer.attempt.model_copy(update={"key": key, "reply": reply, "cost_usd": None})
                )
                kept += 1
    return kept


def _judgings(
    draft: RunFolder, folder: RunFolder, run: Run, stories: Sequence[Story]
) -> Iterator[Question[Any]]:
    judgings = {judging.name: judging for judging in folder.judgings()}
    for judging in draft.judgings():
        if judging.has_fixed_rubric and judgings.get(judging.name, judging) == judging:
            folder.save_judging(judging)
            if not judging.members:
                method = method_for(judging, run)
                for story in stories:
                    for part in method.parts(story):
                        yield from method.questions(story, part)
