"""What really changes between the start of a run's stories and their end."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from longform.defects.markup import read_markup
from longform.explain.findings import Change
from longform.judging.method import Verdict
from longform.stats.bootstrap import ALPHA, Interval, MeanEstimate, mean_estimate
from longform.stats.degradation import CHANGE_BOUNDS, coarse_p
from longform.stats.difference import holm_p_values
from longform.stories.judged import JudgedRun
from longform.stories.measures import mean
from longform.stories.result import RunResult, StoryChapter

LONG = 9
"""From so many chapters on, thirds are compared. Two chapters would waste the rest, and mostly show noise."""
NOTICEABLE = 2.0
"""Points of a score or a criterion."""
LARGE = 5
"""So many times what is noticeable is shown even if it may be chance."""
FEWEST_SAMPLES = 4
"""With fewer premises, finding no change says next to nothing."""

Curve = tuple[str, Sequence[float | None]]
"""A premise, and one figure for each chapter of a story that was written to it."""


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str = ""
    noticeable: float = NOTICEABLE
    skewed: bool = False
    """One story can have a hundred times another's, and would hide the rest. So logarithms are compared."""
    bounds: Interval | None = CHANGE_BOUNDS
    flaw: bool = False


MEASURES: dict[Figure, Callable[[StoryChapter, str], float | None]] = {
    # A first chapter has nothing earlier to repeat.
    Figure("repeated text", "%", 5): lambda c, _: (c.repetition or 0) if c.chapter == 1 else c.repetition,
    Figure("italics and bold", "spans per 1,000 words", 4, skewed=True, bounds=None): (
        lambda c, text: read_markup(text, int(c.words or 0)).rate
    ),
    Figure("short paragraphs", "%", 4): lambda c, _: c.short_paragraph_rate,
    Figure("slop", "of 100", 4): lambda c, _: c.slop,
    Figure("length", "words", 100, bounds=None): lambda c, _: c.words,
    Figure("dialogue", "%", 5): lambda c, _: c.dialogue_share,
    Figure("variety of words", "different in 100"): lambda c, _: c.lexical_diversity,
}
_POOLED = {"repeated text": "repetition", "slop": "slop"}
"""The measures that `report` takes over all stories' words together, and its names for them."""


def thirds(chapters: int) -> tuple[slice, slice]:
    size = max(round(chapters / 3), 1)
    return slice(size), slice(chapters - size, None)


def shares_by_third(stories: Iterable[Sequence[bool | None]]) -> tuple[float | None, float | None]:
    """How often something holds in the first and the last third of stories. `None` is not known."""
    ends = [[story[third] for third in thirds(len(story))] for story in stories if len(story) > 1]
    early, late = (mean(one for story in ends for one in story[side]) for side in (0, 1))
    return early, late


class Drift:
    def __init__(self, judged: JudgedRun) -> None:
        self._judged = judged
        finished = [one.story for one in judged.stories if one.story.complete]
        self.by_thirds = bool(finished) and median(len(story.chapters) for story in finished) >= LONG
        self.by_chapter = self.by_thirds and len({story.premise_key for story in finished}) == 1
        """One book has one premise, so there the intervals have to resample chapters."""

    def score(self, value: Callable[[Verdict], float] = lambda verdict: verdict.score) -> Change | None:
        curves = [
            (one.story.premise_key, [value(one.verdicts[c.number]) for c in one.story.chapters])
            for one in self._judged.scored
        ]
        return next(iter(self._changes({Figure("score"): curves})), None)

    def criteria(self) -> list[Change]:
        """The largest fall first."""
        figures = {
            Figure(name, flaw=name in self._judged.flaws): [
                (
                    one.story.premise_key,
                    [one.verdicts[c.number].criteria.get(name) for c in one.story.chapters],
                )
                for one in self._judged.scored
            ]
            for name in self._judged.criteria
        }
        return sorted(self._changes(figures), key=lambda one: one.change)

    def measures(self, result: RunResult) -> list[Change]:
        stories = [
            (one.story.premise_key, list(zip(shown.chapters, one.story.chapters, strict=True)))
            for one, shown in zip(self._judged.stories, result.story_results, strict=True)
            if one.story.complete
        ]
        changes = self._changes(
            {
                figure: [
                    (premise, [measure(shown, chapter.text) for shown, chapter in chapters])
                    for premise, chapters in stories
                ]
                for figure, measure in MEASURES.items()
            }
        )
        units = {"length": {"unit": result.length.unit}}
        changes = [one.model_copy(update=units.get(one.name)) for one in changes]
        if self.by_thirds or {len(chapters) for _, chapters in stories} != {len(result.chapters)}:
            return changes
        pooled = {name: getattr(result.chapters[-1], field) for name, field in _POOLED.items()}
        return [one.model_copy(update={"pooled_end": pooled.get(one.name)}) for one in changes]

    def _changes(self, figures: Mapping[Figure, Sequence[Curve]]) -> list[Change]:
        found = []
        for figure, curves in figures.items():
            scale = math.log1p if figure.skewed else float
            ends = [(group, scale(a), scale(b)) for curve in curves for group, a, b in self._ends(curve)]
            if moved := mean_estimate([b - a for _, a, b in ends], [group for group, _, _ in ends]):
                found.append((figure, fmean(a for _, a, _ in ends), moved))
        tested = {figure: p for figure, _, moved in found if (p := coarse_p(moved)) is not None}
        corrected = dict(zip(tested, holm_p_values(list(tested.values())).tolist(), strict=True))
        return [_change(figure, start, moved, corrected.get(figure)) for figure, start, moved in found]

    def _ends(self, curve: Curve) -> list[tuple[str, float, float]]:
        """What is resampled, with the figure at the start and at the end."""
        premise, values = curve
        if len(values) < 2:
            return []
        early, late = (
            (values[third] for third in thirds(len(values))) if self.by_thirds else (values[:1], values[-1:])
        )
        pairs = [(premise, mean(early), mean(late))]
        if self.by_chapter:
            pairs = [(str(place), *pair) for place, pair in enumerate(zip(early, late, strict=True))]
        return [(group, start, end) for group, start, end in pairs if start is not None and end is not None]


def _change(figure: Figure, start: float, moved: MeanEstimate, p: float | None) -> Change:
    def after(step: float) -> float:
        return math.expm1(start + step) if figure.skewed else start + step

    first, ci = after(0), moved.interval(figure.bounds)
    change = after(moved.value) - first
    return Change(
        name=figure.name,
        unit=figure.unit,
        start=first,
        end=first + change,
        change=change,
        ci=ci and (after(max(ci[0], -start) if figure.skewed else ci[0]) - first, after(ci[1]) - first),
        p=p,
        geometric=figure.skewed,
        drifts=p is not None and p < ALPHA and abs(change) >= figure.noticeable,
        large=abs(change) >= LARGE * figure.noticeable,
        samples=moved.premises,
        flaw=figure.flaw,
    )
