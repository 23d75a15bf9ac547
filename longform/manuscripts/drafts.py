"""What a revised draft keeps of the paid work on earlier ones, and what it cannot."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from longform.calls.question import Answer, Question, stored_answer
from longform.display.wording import counted
from longform.judging.method import Method, Part, method_for
from longform.store.folder import RunFolder
from longform.store.records import GivenText, Key, Run
from longform.story import Story, story_id
from longform.words import count_words
from longform.writing.conversation import load_stories

TakeOver = Callable[[RunFolder, RunFolder, Sequence[Story]], Iterator[Question[Any]]]
"""Copies one kind of paid work from a draft to a new run, and yields its questions about the new stories."""
_UNPAID = {"cost_usd": None, "at_most": None, "at_most_usd": None}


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
                folder.save_attempt(answer.attempt.model_copy(update={"key": key, "reply": reply} | _UNPAID))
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
                        yield from _questions(method, story, part, folder)


def _questions(method: Method, story: Story, part: Part, folder: RunFolder) -> Iterator[Question[Any]]:
    """A verdict's questions. Each summary that is kept meanwhile shows what is asked after it."""
    seen: set[Key] = set()
    while new := [one for one in method.questions(story, part, folder) if one.key not in seen]:
        seen.update(one.key for one in new)
        yield from new


def unused_calls(draft: RunFolder, folder: RunFolder) -> int:
    """How many of the draft's replies the new run does not hold."""
    return len(_answered(draft) - _answered(folder))


def _answered(folder: RunFolder) -> set[tuple[str, str, int]]:
    return {(one.key.step, one.key.asked, one.key.sample) for one in folder.all_attempts() if one.reply}


def on_other_split(draft: RunFolder, texts: Sequence[GivenText]) -> list[str]:
    """A note if the draft is divided otherwise, as the same file may be by an earlier release."""
    earlier = [text for one in draft.run().premises if (text := draft.given_text(story_id(one, 1)))]
    sizes = [[count_words(c.text) for text in side for c in text.chapters] for side in (earlier, texts)]
    before, after = (f"{counted(len(side), 'chapter')} and {counted(sum(side), 'word')}" for side in sizes)
    verb = "The split differs" if len(sizes[0]) != len(sizes[1]) else "The chapters differ"
    return [f"{verb}: {draft.name} has {before}, and this has {after}."] if sizes[0] != sizes[1] else []
