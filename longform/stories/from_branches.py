"""Verdicts and summaries that `branch` paid for. A run takes them over only when it is judged itself."""

from typing import TypeVar

from longform.calls.models import Stored, read
from longform.calls.question import Answer, Question, Unanswered, stored_answer
from longform.calls.runner import Runner
from longform.store.branches import WholeReplies, branches_of
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.stories.plan import RunPlan
from longform.story import Failure

T = TypeVar("T")


async def take_over(plan: RunPlan, runner: Runner) -> tuple[RunFolder, ...]:
    """Copy in the answers that the plan needs. Returns the folders that its units must read.

    A dry run copies nothing, so it reads the branches too.
    """
    branches = branches_of(plan.folder)
    if not branches.path.is_dir():
        return ()
    if not runner.pays:
        return plan.folder, WholeReplies(branches.path)
    async with runner.holding(branches):
        models = _Copying(plan.folder, branches)
        for story in (plan.story(*one) for one in plan.story_ids()):
            for method in plan.methods:
                for part in plan.parts(method, story):
                    read(method.verdict(models, story, part))
    return ()


class _Copying(Stored):
    def __init__(self, run: RunFolder, branches: RunFolder) -> None:
        super().__init__(run)
        self._branches = branches

    async def _missing(self, question: Question[T], why: Failure) -> Answer[T]:
        found = stored_answer(self._branches, question)
        if not isinstance(found, Answer):
            raise Unanswered(why)
        self.folders[0].save_attempt(_without_bill(found))
        return found


def _without_bill(answer: Answer[object]) -> Attempt:
    """Its cost stays with the branches."""
    reply = answer.reply.model_copy(update={"usage": None, "billed_usd": None})
    free = {"cost_usd": 0.0, "at_most": None, "at_most_usd": None}
    return answer.attempt.model_copy(update={"reply": reply, "from_branches": True, **free})
