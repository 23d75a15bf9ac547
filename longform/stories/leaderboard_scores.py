"""The scores, ranks and rank ranges of the runs that are ranked together."""

from collections import Counter
from collections.abc import Iterable, Sequence

from longform.stats.bootstrap import ROUNDING
from longform.stats.difference import ByPremise, rank_ranges
from longform.stats.effects import fitted_scores, usual_premises
from longform.stories.result import Ranked
from longform.stories.scores import Scores


def on_useful_premises(runs: Sequence[Scores]) -> list[Scores]:
    """The runs without the unusual premises that only one of them has, which could move no fitted score."""
    holders, usual = Counter(pair for run in runs for pair in run.premise_guides), _usual(runs)
    return [
        run.on({pair[0] for pair in run.premise_guides if holders[pair] > 1 or _name(pair) in usual})
        for run in runs
    ]


def ranked_figures(runs: Sequence[Scores]) -> list[Ranked]:
    if not runs:
        return []
    scores, usual = [_by_premise(run, run.scores) for run in runs], _usual(runs)
    sizes = {"field_premises": len(set().union(*scores)), "usual_premises": len(usual)}
    found = [
        dict(run.figures()) | sizes | {"score": fit.score, "ci": fit.ci, "adjustment": fit.adjustment}
        for run, fit in zip(runs, fitted_scores(scores, usual), strict=True)
    ]
    if all(run.without_metaphor for run in runs):
        plain = fitted_scores([_by_premise(run, run.without_metaphor) for run in runs], usual)
        for fields, fit in zip(found, plain, strict=True):
            fields |= {"score_without_metaphor": fit.score, "ci_without_metaphor": fit.ci}
    return [Ranked.model_validate(fields) for fields in found]


def places(runs: Sequence[Scores], figures: Sequence[Ranked]) -> list[tuple[int, tuple[int, int]]]:
    """Each run's rank, by its fitted score, and its range, by `compare`'s test of each pair.

    A pair is tested on the premises that both have, so the two could disagree. The range then takes in the
    rank.
    """
    ranges = rank_ranges([_by_premise(run, run.scores) for run in runs]) if runs else []
    scores = [one.score or 0.0 for one in figures]
    ranks = [1 + sum(other > own + ROUNDING for other in scores) for own in scores]
    return [
        (rank, (min(best, rank), max(worst, rank))) for rank, (best, worst) in zip(ranks, ranges, strict=True)
    ]


def _usual(runs: Sequence[Scores]) -> set[str]:
    """Of the premises that any of them has scored. One that a run has not scored may have had any guide."""
    scored = {pair for run in runs for pair in run.premise_guides}
    gaps = [run.given.difference(run.premises) for run in runs]
    given = [
        run.premise_guides | {pair for pair in scored if pair[0] in own}
        for run, own in zip(runs, gaps, strict=True)
    ]
    return usual_premises([set(map(_name, own)) for own in given]) if runs else set()


def _by_premise(run: Scores, values: Iterable[float]) -> ByPremise:
    guides = dict(run.premise_guides)
    return {_name((premise, guides[premise])): own for premise, own in run.by_premise(values).items()}


def _name(pair: tuple[str, str]) -> str:
    """A premise that was judged against another guide is another premise."""
    return " ".join(pair)
