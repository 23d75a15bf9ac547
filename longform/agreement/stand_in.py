"""Could the judge take a reader's place? A constant answer can pass the test, so it must be beaten too."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from longform.agreement.items import Item, rows_of
from longform.agreement.result import StandIn, Unmeasured, figure
from longform.display.wording import counted
from longform.stats.stand_in import FEWEST_ITEMS, FEWEST_RATERS, Contest

_LABELS = {1: "the better run", 0: "a tie", -1: "the worse run"}


def stand_in(items: Sequence[Item], answers: ArrayLike, epsilon: float, *, labels: bool) -> StandIn:
    """`answers` are the judge's, one for each item, in the readers' own terms."""
    rows = rows_of(items)
    contest = Contest(rows.values, rows.items, rows.raters, rows.premises, labels)
    if contest.raters < FEWEST_RATERS:
        raise Unmeasured(
            f"it takes {FEWEST_RATERS} readers who have each rated {FEWEST_ITEMS} judged "
            f"{'pairs' if labels else 'texts'} that another reader rated too, and "
            f"{counted(contest.raters, 'has', 'have') if contest.raters else 'none has'}"
            + (". Name each reader under `rater`" if "" in rows.raters else "")
        )
    constant = contest.best_constant()
    judge, rival = contest.play(answers, epsilon), contest.play(constant, epsilon)
    lead = figure(judge.advantage - rival.advantage, contest.advantage_over(answers, constant))
    return StandIn(
        epsilon=epsilon,
        raters=contest.raters,
        beaten=judge.beaten,
        advantage=judge.advantage,
        constant=_LABELS[int(constant)] if labels else f"{constant:.3g}",
        constant_beaten=rival.beaten,
        constant_advantage=rival.advantage,
        lead_over_constant=lead,
        passed=2 * judge.beaten >= contest.raters and lead.above_zero,
    )
