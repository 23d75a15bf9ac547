"""Choices between two texts: the readers against each other, their ranking, and the judge against them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from longform.agreement.figures import between_runs, correlation, mean_figure
from longform.agreement.items import Pair, rows_of
from longform.agreement.library import Library
from longform.agreement.marks import MOST_DISAGREEMENTS
from longform.agreement.result import (
    Figure,
    Majority,
    PairDisagreement,
    PairJudge,
    PairReaders,
    RunStrength,
    Unmeasured,
    figure,
)
from longform.agreement.stand_in import stand_in
from longform.agreement.verdicts import Margins
from longform.stats.agreement import share_interval
from longform.stats.bootstrap import Floats
from longform.stats.correlation import folds
from longform.stats.davidson import Davidson
from longform.stats.ratings import MEAN, SCALE, Game, connected
from longform.stats.reliability import Rated


def better_first(pairs: Sequence[Pair]) -> list[Pair]:
    """Each pair with first the run that readers rank higher.

    Alpha allows for chance by how often each side wins. This way it does not depend on the runs' names,
    and gives no credit for merely knowing which run is the better.
    """
    strength = _strengths(pairs)
    return [pair.turned() if _favoured(strength, pair) < 0 else pair for pair in pairs]


def readers_of(pairs: Sequence[Pair]) -> PairReaders:
    rows = rows_of(pairs)
    rated = Rated(rows.values, rows.items, rows.premises)
    alpha, ci = rated.nominal_alpha()
    reason = "every choice went one way" if rated.items > 1 else "under two pairs have a second reader"
    return PairReaders(
        choices=len(rows.values),
        pairs=len(pairs),
        shared_pairs=rated.items,
        alpha=Figure(reason=reason) if alpha is None else figure(alpha, ci),
        matches=_reader_matches(pairs),
    )


def ranking(pairs: Sequence[Pair]) -> list[RunStrength]:
    """Best first. A run that no chain of pairs links to the most others has no rating."""
    every = _games(pairs)
    names, games = _linked(every)
    rated: dict[str, Figure] = {}
    if games:
        model = Davidson(names, games)
        for name, strength, ci in zip(names, model.fit().strengths, model.intervals(), strict=True):
            rated[name] = figure(_elo(strength), ci and (_elo(ci[0]), _elo(ci[1])))
    tally = Counter((game.a, game.reward) for game in every) + Counter((g.b, -g.reward) for g in every)
    unlinked = Figure(reason="no pair links it to the other runs")
    found = [
        RunStrength(
            run=run,
            rating=rated.get(run, unlinked),
            wins=tally[run, 1],
            losses=tally[run, -1],
            ties=tally[run, 0],
        )
        for run in _names(every)
    ]
    return sorted(found, key=lambda one: (one.rating.value is None, -(one.rating.value or 0)))


def judge_of(every: Sequence[Pair], said: Margins, library: Library, epsilon: float) -> PairJudge:
    pairs = [pair for pair, margin in zip(every, said.margins, strict=True) if margin is not None]
    margins = np.array([margin for margin in said.margins if margin is not None])
    rows = rows_of(pairs)
    decided = np.array(rows.values) != 0
    choices, items = np.array(rows.values)[decided], np.array(rows.items)[decided]
    premises = [pairs[item].premise for item in items]
    longer = np.array([library.words(pair.first) - library.words(pair.second) for pair in pairs], float)
    judge, length, constant = (
        (1 + np.sign(one)[items] * choices) / 2 for one in (margins, longer, _usual_winners(pairs))
    )
    leans = np.array([pair.mean for pair in pairs])
    sides = np.sign(margins * leans)[leans != 0]
    test, why_not = None, None
    try:
        test = stand_in(pairs, np.sign(margins), epsilon, labels=True)
    except Unmeasured as why:
        why_not = str(why)
    matchups = [repr((pair.first.run, pair.second.run)) for pair in pairs]
    return PairJudge(
        name=said.name,
        through=said.through,
        pairs=len(pairs),
        shared_pairs=sum(len(pair.values) > 1 for pair in pairs),
        choices=len(choices),
        matches=_share(judge, premises),
        reader_matches=_reader_matches(pairs),
        length_matches=_share(length, premises),
        constant_matches=_share(constant, premises),
        lead_over_length=mean_figure(judge - length, premises, (-1, 1)),
        lead_over_constant=mean_figure(judge - constant, premises, (-1, 1)),
        between=_between(pairs, margins),
        within=correlation(margins, leans, [pair.premise for pair in pairs], matchups),
        majority=Majority(matched=int(sum(sides > 0)), missed=int(sum(sides < 0)), tied=int(sum(sides == 0))),
        stand_in=test,
        stand_in_reason=why_not,
        disagreements=_disagreements(pairs, margins, library),
    )


def _elo(strength: float) -> float:
    return MEAN + SCALE * float(strength)


def _games(pairs: Sequence[Pair]) -> list[Game]:
    """A game for each choice between two runs. Its reward is the choice."""
    across = (pair for pair in pairs if pair.first.run != pair.second.run)
    return [
        Game(pair.first.run, pair.second.run, pair.premise, one) for pair in across for one in pair.values
    ]


def _names(games: Sequence[Game]) -> list[str]:
    return sorted({name for game in games for name in (game.a, game.b)})


def _linked(games: Sequence[Game]) -> tuple[list[str], list[Game]]:
    names = connected(_names(games), games)
    return names, [game for game in games if game.a in names]


def _strengths(pairs: Sequence[Pair]) -> dict[str, float]:
    names = _names(games := _games(pairs))
    return dict(zip(names, Davidson(names, games).fit().strengths.round(4), strict=True)) if games else {}


def _favoured(strength: dict[str, float], pair: Pair) -> float:
    return strength.get(pair.first.run, 0.0) - strength.get(pair.second.run, 0.0)


def _usual_winners(pairs: Sequence[Pair]) -> Floats:
    """A judge that reads nothing: it favours the run that readers prefer on the other premises."""
    found = np.zeros(len(pairs))
    for held in folds([pair.premise for pair in pairs]):
        strength = _strengths([pair for pair, out in zip(pairs, held, strict=True) if not out])
        found[held] = [_favoured(strength, pair) for pair, out in zip(pairs, held, strict=True) if out]
    return found


def _share(outcomes: Floats, premises: Sequence[str]) -> Figure:
    if not len(outcomes):
        return Figure(reason="no reader chose a side")
    return figure(float(outcomes.mean()), share_interval(outcomes, premises))


def _reader_matches(pairs: Sequence[Pair]) -> Figure:
    """Each reader is scored as the judge is, on the choices of a pair's other readers."""
    outcomes, premises = [], []
    for pair in pairs:
        for reader, choice in enumerate(pair.values):
            others = [one for other, one in enumerate(pair.values) if other != reader and one]
            outcomes += [(1 + choice * one) / 2 for one in others]
            premises += [pair.premise] * len(others)
    if not outcomes:
        return Figure(reason="no pair has a second reader who chose a side")
    return _share(np.array(outcomes), premises)


def _between(pairs: Sequence[Pair], margins: Floats) -> Figure:
    """The judge plays each of the readers' games, so that both rankings rest on the same pairs."""
    names, theirs = _linked(_games(pairs))
    if not theirs:
        return Figure(reason="no pair is of two runs")
    echoed = [
        Pair(pair.premise, pair.raters, [margin] * len(pair.values), [], pair.first, pair.second)
        for pair, margin in zip(pairs, margins.tolist(), strict=True)
    ]
    judge, readers = Davidson(names, _linked(_games(echoed))[1]), Davidson(names, theirs)
    return between_runs(  # Rounded, so that runs of equal strength tie.
        lambda weights: judge.strengths(weights).round(3),
        lambda weights: readers.strengths(weights).round(3),
        [game.premise for game in theirs],
    )


def _disagreements(pairs: Sequence[Pair], margins: Floats, library: Library) -> list[PairDisagreement]:
    """Where they chose opposite sides, the readers by the most votes and the judge by the most."""
    clashes = -margins * np.array([sum(pair.values) for pair in pairs])
    found = []
    for row in np.argsort(-clashes, kind="stable")[:MOST_DISAGREEMENTS].tolist():
        if clashes[row] > 0:
            pair = pairs[row] if pairs[row].mean > 0 else pairs[row].turned()
            found.append(
                PairDisagreement(
                    readers_prefer=library.link(pair.first),
                    judge_prefers=library.link(pair.second),
                    votes=(pair.values.count(1), pair.values.count(-1)),
                    margin=abs(float(margins[row])),
                    notes=pair.notes,
                )
            )
    return found
