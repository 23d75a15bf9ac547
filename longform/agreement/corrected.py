"""Each run's chapters as readers would score them, from those that they rated and the judge's scores."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from longform.agreement.figures import mean_figure
from longform.agreement.items import MarkedText
from longform.agreement.library import Library
from longform.agreement.result import CorrectedScore, Figure, Unmeasured, figure
from longform.agreement.sources import ROUND_SCALE
from longform.stats.bootstrap import SCORE_BOUNDS
from longform.stats.ppi import corrected_mean
from longform.stories.judged import ENOUGH_SCORED

FEWEST_CHAPTERS, FEWEST_PREMISES = 10, 5


def corrected_scores(texts: Sequence[MarkedText], library: Library, drawn: bool) -> list[CorrectedScore]:
    if not texts:
        raise Unmeasured("it takes ratings of single chapters, and only pairs were rated")
    if not drawn:
        raise Unmeasured(
            "a table's texts may have been picked by hand, which would bias it. A rating round in "
            "`longform view` draws them at random"
        )
    ratings = {one.text: float(np.interp(one.mean, ROUND_SCALE, SCORE_BOUNDS)) for one in texts}
    found = []
    for run in (run for run in library.judged if any(text.run == run for text in ratings)):
        chapters = library.chapters(run)
        scored = {t: score for t in chapters if (score := library.score(t)) is not None}
        given, premises = [ratings.get(t, math.nan) for t in scored], list(map(library.premise, scored))
        rated = [text for text in scored if text in ratings]
        corrected = Figure(reason=f"it takes {FEWEST_CHAPTERS} rated chapters on {FEWEST_PREMISES} premises")
        if len(scored) < ENOUGH_SCORED * len(chapters):
            corrected = Figure(reason="under three quarters of its chapters are scored")
        elif len(rated) >= FEWEST_CHAPTERS and len(set(map(library.premise, rated))) >= FEWEST_PREMISES:
            mean = corrected_mean(given, list(scored.values()), premises)
            ci = mean.interval()
            corrected = figure(_on_scale(mean.value), ci and (_on_scale(ci[0]), _on_scale(ci[1])))
        found.append(
            CorrectedScore(
                run=run,
                chapters=len(scored),
                rated=len(rated),
                judge=fmean(scored.values()),
                readers=mean_figure(given, premises, SCORE_BOUNDS),
                corrected=corrected,
            )
        )
    if not found:
        raise Unmeasured("no rated run has scores. `longform judge` gives it some")
    return sorted(found, key=lambda one: (one.corrected.value is None, -(one.corrected.value or 0), one.run))


def _on_scale(score: float) -> float:
    return float(np.clip(score, *SCORE_BOUNDS))
