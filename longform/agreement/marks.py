"""Marks for single texts: the readers against each other, and the judge against them."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from longform.agreement.figures import FEWEST_TEXTS, between_runs, correlation, mean_figure, resampled
from longform.agreement.items import MarkedText, rows_of
from longform.agreement.library import Library
from longform.agreement.result import (
    BesideReader,
    Disagreement,
    Figure,
    Levels,
    MarksJudge,
    Readers,
    RunMean,
    Unmeasured,
    figure,
)
from longform.display.wording import counted
from longform.stats.bootstrap import Floats, Interval
from longform.stats.correlation import held_out_line, pearson, ranks, standardised, stratum_means
from longform.stats.reliability import Rated

ONLY_PAIRS = "only pairs were rated"
MOST_DISAGREEMENTS = 5
LEAST_GAP = 1.0
"""In standard deviations: a text that the judge and the readers place closer is no disagreement."""
FEWEST_PREMISES = 3
"""For a line to be fitted on some and tried on another."""


def readers_of(texts: Sequence[MarkedText], named: int) -> Readers:
    rows = rows_of(texts)
    rated = Rated(rows.values, rows.items, rows.premises)
    found = Readers(named=named, ratings=len(rows.values), texts=len(texts), shared_texts=rated.items)
    alpha, ci = rated.alpha()
    if alpha is None:
        reason = (
            "they all gave the same rating" if rated.items > 1 else "under two texts have a second reader"
        )
        return found.model_copy(update={"reason": reason if texts else ONLY_PAIRS})
    figures = {
        "alpha": (alpha, ci),
        "ordinal_alpha": rated.ordinal_alpha(),
        "icc": rated.icc(),
        "icc_of_mean": rated.icc_of_mean(),
    }
    values = {name: one[0] for name, one in figures.items()}
    intervals = {f"{name}_ci": one[1] for name, one in figures.items()}
    return found.model_copy(update={**values, **intervals, "reason": figure(alpha, ci).reason})


def run_means(texts: Sequence[MarkedText], library: Library, scale: Interval | None) -> list[RunMean]:
    """The readers' own ranking, best first."""
    if not texts:
        raise Unmeasured(ONLY_PAIRS)
    filed = defaultdict(list)
    for one in texts:
        filed[one.text.run].append(one)
    found = []
    for run, own in filed.items():
        scores = [score for one in own if (score := library.score(one.text)) is not None]
        rating = mean_figure([one.mean for one in own], [one.premise for one in own], scale)
        score = fmean(scores) if len(scores) == len(own) else None
        found.append(RunMean(run=run, texts=len(own), rating=rating, score=score))
    return sorted(found, key=lambda one: -(one.rating.value or 0))


class Scored:
    """The marked texts that have a score, as columns. Raises `Unmeasured` if there are too few."""

    def __init__(self, texts: Sequence[MarkedText], library: Library) -> None:
        self.library = library
        self.texts = [one for one in texts if library.score(one.text) is not None]
        if not texts:
            raise Unmeasured(ONLY_PAIRS)
        if not self.texts:
            raise Unmeasured("no rated text has a score. `longform judge` gives them one")
        if len(self.texts) < FEWEST_TEXTS:
            have = counted(len(self.texts), "rated text has", "rated texts have")
            raise Unmeasured(f"only {have} a score, and it takes {FEWEST_TEXTS}")
        self.scores = np.array([library.score(one.text) for one in self.texts], float)
        self.ratings = np.array([one.mean for one in self.texts])
        self.premises = [one.premise for one in self.texts]
        self.runs = [one.text.run for one in self.texts]

    def on_readers_scale(self, given: Floats, *, rising: bool = True) -> Floats:
        """What each text's rating would be guessed to be, from the ratings of the other premises."""
        if len(set(self.premises)) < FEWEST_PREMISES:
            raise Unmeasured(f"it takes ratings on {FEWEST_PREMISES} premises")
        return held_out_line(given, self.ratings, self.premises, rising=rising)


def judge_of(scored: Scored) -> MarksJudge:
    lengths = np.log1p([scored.library.words(one.text) for one in scored.texts])
    score, length = _levels(scored, scored.scores, rising=True), _levels(scored, lengths, rising=False)
    lead = Figure(reason=score.overall.reason or length.overall.reason)
    if score.overall.value is not None and length.overall.value is not None:
        ours, theirs = (pearson(one, scored.ratings) for one in (scored.scores, lengths))
        # Readers who like short texts can be predicted from length just as well.
        sign = 1 if length.overall.value >= 0 else -1
        lead = resampled(lambda weights: ours(weights) - sign * theirs(weights), scored.premises)
    return MarksJudge(
        name=scored.library.judge_name,
        texts=len(scored.texts),
        score=score,
        length=length,
        constant_error=_error(scored, np.zeros(len(lengths)), rising=False),
        lead_over_length=lead,
        beside_reader=beside_reader(scored),
    )


def disagreements(scored: Scored) -> list[Disagreement]:
    """The texts that stand furthest apart among the judge's scores and among the readers' ratings."""
    gaps = (standardised(scored.scores) - standardised(scored.ratings)).round(9)
    return [
        Disagreement(
            text=scored.library.link(scored.texts[row].text),
            ratings=scored.texts[row].values,
            score=float(scored.scores[row]),
            favoured_by="judge" if gaps[row] > 0 else "readers",
            notes=scored.texts[row].notes,
        )
        for row in np.argsort(-np.abs(gaps), kind="stable")[:MOST_DISAGREEMENTS].tolist()
        if abs(gaps[row]) >= LEAST_GAP
    ]


def _levels(scored: Scored, given: Floats, *, rising: bool) -> Levels:
    ratings, premises, runs = scored.ratings, scored.premises, scored.runs
    return Levels(
        between=between_runs(stratum_means(given, runs), stratum_means(ratings, runs), premises),
        overall=correlation(given, ratings, premises),
        overall_rank=correlation(ranks(given), ranks(ratings), premises),
        within=correlation(given, ratings, premises, runs),
        error=_error(scored, given, rising=rising),
    )


def _error(scored: Scored, given: Floats, *, rising: bool) -> Figure:
    try:
        squares = (scored.on_readers_scale(given, rising=rising) - scored.ratings) ** 2
    except Unmeasured as why:
        return Figure(reason=str(why))
    found = resampled(lambda weights: float(np.sqrt(np.average(squares, weights=weights))), scored.premises)
    return found.model_copy(update={"ci": found.ci and (max(found.ci[0], 0.0), found.ci[1])})


def beside_reader(scored: Scored) -> BesideReader | None:
    """A mean of several readers is easier to predict than the rest of them, so both face only the rest."""
    rows = rows_of(scored.texts)
    counts, totals = np.bincount(rows.items)[rows.items], np.bincount(rows.items, rows.values)[rows.items]
    shared = counts > 1
    own, items = np.array(rows.values)[shared], np.array(rows.items)[shared]
    if (texts := len(set(items))) < FEWEST_TEXTS:
        return None
    others = (totals[shared] - own) / (counts[shared] - 1)
    premises = [scored.premises[item] for item in items]
    # If a text's ratings shared a stratum, its mean would hold each both as a reader's and as the others',
    # and readers would seem to disagree. So each rating of a text goes into a different one.
    seats = (np.arange(len(items)) - np.searchsorted(items, items) + items) % counts[shared]
    runs = [f"{seat} {scored.runs[item]}" for seat, item in zip(seats, items, strict=True)]
    inside = texts - len({scored.runs[item] for item in items}) + 1
    return BesideReader(
        texts=texts,
        reader_overall=correlation(own, others, premises, None, texts),
        reader_within=correlation(own, others, premises, runs, inside),
        judge_overall=correlation(scored.scores[items], others, premises, None, texts),
        judge_within=correlation(scored.scores[items], others, premises, runs, inside),
    )
