"""The table of runs against a baseline, and its explanation, for every format."""

from longform.display.wording import MISSING, counted, interval, listed, number
from longform.stats.bootstrap import ALPHA, has_no_width
from longform.stories.leaderboard import Leaderboard
from longform.stories.looks import confidence
from longform.stories.result import VersusBaseline

SMALLEST_P = 0.001
DISPENSABLE = ("Premises", "p", "Corrected p")
"""The columns that a narrow terminal may lose, the least needed first."""


def title(board: Leaderboard) -> str:
    return next(f"Against the baseline, {one.baseline.run}" for one in board.results if one.baseline)


def rows(board: Leaderboard) -> list[dict[str, str]]:
    """Empty if there is no baseline."""
    standings = _standings(board)
    wider = any(one.level != ALPHA for _, one in standings)
    return [
        {
            "Run": run,
            "Conclusion": one.verdict + "*" * _overruled(one),
            "Difference": number(one.difference, "+.1f"),
            "Interval" if wider else "95% interval": interval(one.ci, "+.1f"),
            "Premises": MISSING if one.p is None else str(one.premises) if one.paired else "unpaired",
            "p": _p(one.p),
        }
        | ({"Corrected p": _p(one.p_corrected)} if one.correction else {})
        for run, one in standings
    ]


def notes(board: Leaderboard) -> list[str]:
    """How the conclusions were reached, and each way in which one differs from `compare`'s."""
    standings = _standings(board)
    tested = [(run, one) for run, one in standings if one.p is not None]
    found = [_method(tested[0][1])] if tested else []
    for run, one in standings:
        if _overruled(one):
            found.append(
                f"* {run} is {one.verdict_alone} when tested alone, as by `{one.command}`, but not once the "
                f"{one.comparisons} comparisons are allowed for."
            )
        if one.reason:
            found.append(f"{run} is not compared: {one.reason}.")
        if one.level != ALPHA:
            found.append(
                f"{run} and the baseline were compared by planned looks (--against), so the interval is a "
                f"{confidence(one.level)} one and p allows for the looks. Any other interval is a 95% one."
            )
        if one.left_out:
            found.append(f"{run} and the baseline are compared without {listed(one.left_out, 8)}.")
    if unpaired := [run for run, one in tested if not one.paired]:
        found.append(
            f"No premise in common with the baseline: {listed(unpaired, 8)}. Such a difference may come from "
            "what each was written about."
        )
    if tied := [run for run, one in tested if has_no_width(one.ci)]:
        found.append(f"An interval with no width comes from tied scores, not certainty: {listed(tied, 8)}.")
    return found


def _method(one: VersusBaseline) -> str:
    corrected = f"Conclusions use p corrected for {counted(one.comparisons, 'comparison')} by Holm's method. "
    return (
        "Difference is the run's score less the baseline's, in points, on the premises that both have. "
        f"{corrected if one.correction else ''}Not distinguishable does not mean equal, so read the interval."
    )


def _standings(board: Leaderboard) -> list[tuple[str, VersusBaseline]]:
    results = (*board.ranked, *board.unranked)
    return [(one.run, one.baseline) for one in results if one.baseline and one.baseline.verdict != "baseline"]


def _overruled(one: VersusBaseline) -> bool:
    return one.verdict_alone not in (None, one.verdict)


def _p(p: float | None) -> str:
    """Rounding never carries a value across the 5% line."""
    if p is None:
        return MISSING
    return f"<{SMALLEST_P}" if p < SMALLEST_P else f"{min(p, ALPHA - SMALLEST_P) if p < ALPHA else p:.3f}"
