"""WildBench's WB-Reward: each response against a baseline's, in both orders."""

from dataclasses import dataclass

from longform.calls.question import Answer, Question, stored_answer
from longform.messages import Record
from longform.pairwise.judge import PairContext, PairJudge
from longform.store.folder import RunFolder
from longform.story import Premise, Story

BASELINE_RECORDS = "baselines"
EMPTY = "[This model response is empty.]"
TRUNCATED = "... (truncated)"
"""WildBench's own marks in its result files."""


class Baseline(Record):
    """`baselines/NAME.json`: another model's responses, and who compared them with this run's."""

    name: str
    judge: PairJudge
    responses: dict[str, str]
    """By task id."""


@dataclass(frozen=True)
class ResponsePair:
    """One task's two responses. Outcomes are from the tested side's view, the first with it shown as A."""

    own: str
    other: str
    outcomes: tuple[int, ...] = ()
    replies: tuple[str, ...] = ()

    @property
    def skipped(self) -> bool:
        """WildBench compares no response that is empty or that it cut short."""
        return any(text.strip() in ("", EMPTY) or text.endswith(TRUNCATED) for text in (self.own, self.other))


def duel_questions(
    baseline: Baseline, task: Premise, own: str, checklist: list[str], max_tokens: int = 8_000
) -> list[Question[int]]:
    """None if the baseline lacks this task, or if the pair is settled without a judge."""
    other = baseline.responses.get(task.id)
    if other is None or other == own or ResponsePair(own, other).skipped:
        return []
    context = PairContext("task", history=task.history, query=task.text, checklist=checklist)
    return [
        baseline.judge.question(context, a, b, story=f"{task.id}.1", step="pair-task", max_tokens=max_tokens)
        for a, b in ((own, other), (other, own))
    ]


def stored_duel(
    folder: RunFolder, baseline: Baseline, story: Story, checklist: list[str]
) -> ResponsePair | None:
    """Both orders or nothing, since one alone carries the judge's bias for a position."""
    if not story.complete or story.premise.id not in baseline.responses:
        return None
    own, other = story.chapters[0].text, baseline.responses[story.premise.id]
    if not (questions := duel_questions(baseline, story.premise, own, checklist)):
        return ResponsePair(own, other, (0, 0))
    first, second = (stored_answer(folder, question) for question in questions)
    if isinstance(first, Answer) and isinstance(second, Answer):
        return ResponsePair(own, other, (first.value, -second.value), (first.reply.text, second.reply.text))
    return None
