"""What really changes between the start of a run's stories and their end."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from longform.defects.markup import read_markup
from longform.explain.findings import Change
from longform.stats.bootstrap import ALPHA, mean_estimate
from longform.stats.degradation import coarse_p
from longform.stats.difference import holm_p_values
from longform.stories.judged import JudgedRun
from longform.stories.measures import mean
from longform.stories.result import RunResult, StoryChapter

LONG = 9
"""From so many chapters on, thirds are compared. Two chapters would waste the rest, and mostly show noise."""
NOTICEABLE = 2.0
"""Points of a score or a criterion."""

Curve = tuple[str, Sequence[float | None]]
"""A premise, and one figure for each chapter of a story that was written to it."""


@dataclass(frozen=True)
class Measure:
    name: str
    unit: str
    noticeable: float
    of: Callable[[StoryChapter, str], float | None]


MEASURES = (
    # A first chapter has nothing to repeat, and any later one repeats a little.
    Measure("repeated text", "%", 5, lambda c, _: 0 if c.chapter == 1 and not c.repetition else c.repetition),
    Measure("italics and bold", " per 1,000 words", 4, lambda c, t: read_markup(t, int(c.words or 0)).rate),
    Measure("short paragraphs", "%", 4, lambda c, _: c.short_paragraph_rate),
    Measure("slop", " of 100", 4, lambda c, _: c.slop),
    Measure("length", " words", 100, lambda c, _: c.words),
    Measure("dialogue", "%", 5, lambda c, _: c.dialogue_share),
    Measure("variety of words", " of 100", 2, lambda c, _: c.lexical_diversity),
)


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

    def score(self) -> Change | None:
        curves = [
            (one.story.premise_key, [one.verdicts[c.number].score for c in one.story.chapters])
            for one in self._judged.scored
        ]
        return next(iter(self._changes({("score", "", NOTICEABLE): curves})), None)

    def criteria(self) -> list[Change]:
        """The largest fall first."""
        figures = {
            (name, "", NOTICEABLE): [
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
        return self._changes(
            {
                (measure.name, measure.unit, measure.noticeable): [
                    (premise, [measure.of(shown, chapter.text) for shown, chapter in chapters])
                    for premise, chapters in stories
                ]
                for measure in MEASURES
            }
        )

    def _changes(self, figures: Mapping[tuple[str, str, float], Sequence[Curve]]) -> list[Change]:
        found = []
        for figure, curves in figures.items():
            pairs = [pair for curve in curves for pair in self._ends(curve)]
            if moved := mean_estimate([end - start for _, start, end in pairs], [pair[0] for pair in pairs]):
                found.append((figure, fmean(start for _, start, _ in pairs), moved))
        tested = {figure: p for figure, _, moved in found if (p := coarse_p(moved)) is not None}
        corrected = dict(zip(tested, holm_p_values(list(tested.values())).tolist(), strict=True))
        return [
            Change(
                name=name,
                unit=unit.strip(),
                start=start,
                end=start + moved.value,
                change=moved.value,
                ci=moved.interval(),
                p=(p := corrected.get((name, unit, noticeable))),
                drifts=p is not None and p < ALPHA and abs(moved.value) >= noticeable,
            )
            for (name, unit, noticeable), start, moved in found
        ]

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
