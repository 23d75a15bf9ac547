"""Comparing two runs when one was bought by looks at the other, so that a plain test would mislead."""

import math
from dataclasses import dataclass

from longform.stats.bootstrap import Interval
from longform.stats.degradation import CHANGE_BOUNDS
from longform.stats.difference import Difference
from longform.stats.looks import as_difference, widened
from longform.stories.judged import JudgedRun
from longform.stories.looks import Against, answer_of, confidence, look_plans, run_key


@dataclass(frozen=True)
class Looked:
    against: Against
    name: str
    """The run that was bought by looks."""
    sign: int
    """1 if that run is A, and -1 if it is B."""
    premises: int
    """How many the comparison has."""

    @property
    def several(self) -> bool:
        """A plan of one look chose no sample, so it widens nothing."""
        return len(self.against.planned) > 1

    @property
    def level(self) -> float:
        """The last look's, once the runs have all the premises; before that, the early looks'."""
        return self.against.planned[-1 if self.premises >= self.against.ceiling else 0].level

    def allowed_for(self, plain: Difference, bounds: Interval = CHANGE_BOUNDS) -> Difference:
        return widened(plain, self.level, bounds) if self.several else plain

    def is_answer(self, score: Difference) -> bool:
        """Whether these are the very scores that ended the looks."""
        if self.against.answer == "unfinished":
            return False
        last = self.against.looks[-1]
        ours, theirs = score.difference, last.difference
        if ours is None or theirs is None or last.scored != score.premises:
            return False
        return math.isclose(ours, self.sign * theirs, abs_tol=1e-6)

    def score(self, found: Difference) -> Difference:
        if not self.is_answer(found):
            return found
        more = None if self.against.answer != "inconclusive" else found.more_premises
        return as_difference(self.against.looks[-1], self.sign).model_copy(update={"more_premises": more})

    def warnings(self, score: Difference) -> list[str]:
        if not self.several:
            return self.against.notes if self.is_answer(score) else []
        said = (
            f"{self.name} was bought by planned looks at this difference (--against), so a plain 95% test "
            f"would find too many winners. Every interval here is a {confidence(self.level)} one."
        )
        if self.is_answer(score):
            return [said, *self.against.notes[1:]]
        return [said, f"The looks saw other scores or fewer than these. They gave: {self.against.verdict}"]


def looks_between(a: JudgedRun, b: JudgedRun, premises: int) -> Looked | None:
    """The newest plan that set one run against the other, under any judging. Several looks outrank one."""
    found = []
    for sign, ours, theirs in (1, a, b), (-1, b, a):
        plans, name = look_plans(ours.folder), ours.folder.name
        found += [
            (plan.created, Looked(answer_of(plan, ours, plans), name, sign, premises))
            for plan in plans
            if plan.rival_key == run_key(theirs.run)
        ]
    return max(found, key=lambda one: (one[1].several, one[0]))[1] if found else None
