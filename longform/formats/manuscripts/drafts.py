"""Letting a revised draft keep the verdicts that were paid for on text that has not changed."""

import dataclasses
from collections.abc import Sequence

from longform.calls.question import Answer, stored_answer
from longform.judging.method import parts
from longform.judging.methods import method_for
from longform.store.folder import RunFolder
from longform.store.records import Run
from longform.writing.conversation import load_stories


def keep_verdicts(folder: RunFolder, run: Run, drafts: Sequence[RunFolder]) -> int:
    """Copy each reply to a question that this draft would ask word for word. Returns how many."""
    stories = list(load_stories(folder, run))
    kept = 0
    for draft in reversed(drafts):
        replies = {
            (attempt.key.step, attempt.key.asked, attempt.key.sample): attempt.key
            for attempt in draft.all_attempts()
        }
        taken = {judging.name: judging for judging in folder.judgings()}
        for judging in draft.judgings():
            if judging.method != "rubric" or taken.get(judging.name, judging) != judging:
                continue
            folder.save_judging(judging)
            if judging.members:
                continue
            method = method_for(judging, run)
            for story in stories:
                for question in (
                    q for p in parts(story, method.story_weight) for q in method.questions(story, p)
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
