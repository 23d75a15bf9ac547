"""From a figure to the text behind it: a run's chapters, worst first by any measure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from longform.defects.kinds import NAMES, Kind
from longform.display.wording import criterion_name, printable
from longform.stories.addresses import address
from longform.stories.defect_counts import MILD
from longform.stories.judged import JudgedRun
from longform.stories.result import Excerpt, StoryChapter, StoryResult

WHOLE = 0
"""The whole story's verdict, in place of a chapter's number."""


def asking(link: str, **query: str) -> str:
    """An address with a query, such as `#/?search=rain`."""
    given = {name: printable(value) for name, value in query.items() if value}
    return f"{link}?{urlencode(given, quote_via=quote)}"


def passage(run: str, story: str, chapter: int, excerpt: Excerpt | None) -> str:
    return address(run, story, chapter, *[f"at-{excerpt.start}-{excerpt.end}"] if excerpt else [])


def defect_anchor(kind: Kind, place: int = 1) -> str:
    return f"{kind}-{place}"


@dataclass(frozen=True)
class Measure:
    name: str
    sign: int
    """1 if the lowest is the worst, and -1 if the highest is."""
    values: list[float | None]
    """One for each of `Chapters.places`."""
    shown: bool = True
    """Whether the values mean anything to a reader, or only set the order."""
    anchor: str = ""


@dataclass(frozen=True)
class Chapters:
    """The page gets this too, and steps through the same order."""

    run: str
    places: list[tuple[str, int]]
    measures: dict[str, Measure]

    def worst(self, by: str, span: range | None = None, story: str | None = None) -> str:
        """A link to the worst chapter in the span, of one story or all. It is empty if there is none."""
        if not (measure := self.measures.get(by)):
            return ""
        found = [
            (measure.sign * value, index)
            for index, ((own, chapter), value) in enumerate(zip(self.places, measure.values, strict=True))
            if value is not None and (chapter in span if span else chapter) and story in (None, own)
        ]
        if not found:
            return ""
        own, chapter = self.places[min(found)[1]]
        link = address(self.run, own, chapter or "whole", *filter(None, [measure.anchor]))
        return link if story else asking(link, by=by, among=f"{span[0]}-{span[-1]}" if span else "")


def chapters_of(run: str, stories: Sequence[StoryResult], judged: JudgedRun | None = None) -> Chapters:
    """With `judged`, the criteria are among the measures."""
    rows = [(story.story, chapter) for story in stories for chapter in story.chapters]
    whole = [story.story for story in stories if judged and story.whole_story_score is not None]
    places = [*((story, chapter.chapter) for story, chapter in rows), *((story, WHOLE) for story in whole)]

    def column(values: Sequence[float | None]) -> list[float | None]:
        rounded = [None if one is None else round(one, 2) for one in values]
        return rounded + [None] * (len(places) - len(values))

    sizes = [_defect_sizes(chapter) for _, chapter in rows]
    serious = [sum(size for kind, size in own.items() if kind != MILD) or None for own in sizes]
    measures = {
        "score": Measure("score", 1, column([chapter.score for _, chapter in rows])),
        "slop": Measure("slop", -1, column([chapter.slop for _, chapter in rows])),
        "repetition": Measure("repetition", -1, column([chapter.repetition for _, chapter in rows])),
        "defects": Measure("defects", -1, column(serious), shown=False),
    }
    for kind, name in NAMES.items():
        if any(values := [own.get(kind) for own in sizes]):
            measures[kind] = Measure(name, -1, column(values), shown=False, anchor=defect_anchor(kind))
    if judged:
        by_story = {one.story.id: one.verdicts for one in judged.stories}
        verdicts = [by_story[story].get(chapter or None) for story, chapter in places]
        for name in judged.criteria:
            marks = [verdict.criteria.get(name) if verdict else None for verdict in verdicts]
            measures[f"criterion:{name}"] = Measure(
                criterion_name(name, name in judged.flaws), 1, column(marks)
            )
    return Chapters(run, places, measures)


def _defect_sizes(chapter: StoryChapter) -> Mapping[Kind, int]:
    return {one.kind: 1 + sum(p.end - p.start for p in one.passages) for one in chapter.defects}
