"""Defects in words, the same in every report. What could not be looked for is never a 0."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from longform.defects.kinds import NAMES, Kind
from longform.display.wording import MISSING, counted
from longform.stories.defect_counts import MILD
from longform.stories.result import DefectCoverage, DefectFound, RunResult, StoryChapter

SERIOUS: tuple[Kind, ...] = tuple(kind for kind in NAMES if kind != MILD)
NOT_CHECKED = "not checked"
PARTLY = "*"
"""Follows a total when some kind of defect could not be looked for in every chapter."""
QUOTED_CHARACTERS = 60


@dataclass(frozen=True)
class Example:
    story: str
    chapter: int
    defect: DefectFound


def examples(result: RunResult) -> dict[Kind, Example]:
    """For each kind that was found, the chapter whose passages are longest."""
    found = [
        Example(story.story, chapter.chapter, defect)
        for story in result.story_results
        for chapter in story.chapters
        for defect in chapter.defects
    ]
    found.sort(key=lambda one: -sum(passage.end - passage.start for passage in one.defect.passages))
    return {one.defect.kind: one for one in reversed(found)}


def kind_count(kind: Kind, counts: Mapping[Kind, int | None], coverage: DefectCoverage) -> str:
    """The chapters that have it, out of those in which it could be looked for."""
    return NOT_CHECKED if counts[kind] is None else f"{counts[kind]}/{coverage.checked[kind]}"


def total(coverage: DefectCoverage) -> str:
    """The chapters that have a defect other than their length, out of all."""
    if not any(coverage.checked[kind] for kind in SERIOUS):
        return MISSING
    return f"{coverage.serious}/{coverage.chapters}" + PARTLY * bool(partly_checked(coverage))


def partly_checked(coverage: DefectCoverage) -> list[str]:
    """The kinds that a `total` may have missed."""
    return [NAMES[kind] for kind in SERIOUS if kind in coverage.unchecked] if coverage.chapters else []


def commonest(counts: Mapping[Kind, int | None]) -> str:
    kind = max(SERIOUS, key=lambda kind: counts[kind] or 0)
    return NAMES[kind] if counts[kind] else MISSING


def serious(chapter: StoryChapter) -> list[str]:
    return [NAMES[defect.kind] for defect in chapter.defects if defect.kind != MILD]


def at_chapter(result: RunResult, number: int) -> str:
    """Of the stories that have this chapter, those in which it has a defect other than its length."""
    chapters = [c for story in result.story_results for c in story.chapters if c.chapter == number]
    checked = [chapter for chapter in chapters if set(SERIOUS).difference(chapter.defects_unchecked)]
    return f"{sum(bool(serious(c)) for c in checked)}/{len(checked)}" if checked else MISSING


def tally(chapters: Sequence[StoryChapter]) -> str:
    """A story's defects, each with the number of chapters that have it."""
    found = [defect.kind for chapter in chapters for defect in chapter.defects]
    kinds = ", ".join(f"{name} {found.count(kind)}" for kind, name in NAMES.items() if kind in found)
    checked = any(len(chapter.defects_unchecked) < len(NAMES) for chapter in chapters)
    return kinds or ("none found" if checked else MISSING)


def unchecked(reasons: Iterable[tuple[Kind, str]]) -> str:
    """The kinds that could not be looked for, grouped by the reason."""
    kinds: dict[str, list[str]] = {}
    for kind, why in dict.fromkeys(reasons):
        kinds.setdefault(why, []).append(NAMES[kind])
    return "; ".join(f"{', '.join(names)} ({why})" for why, names in kinds.items())


def run_unchecked(coverage: DefectCoverage) -> str:
    return unchecked(
        (
            kind,
            f"in {counted(coverage.chapters - n, 'chapter')}: {why}"
            if (n := coverage.checked[kind])
            else why,
        )
        for kind, why in coverage.unchecked.items()
    )


def described(defect: DefectFound, characters: int | None = None) -> str:
    """What was found, and its most telling passage."""
    if not defect.passages:
        return defect.detail
    quote = defect.passages[0].text
    if characters and len(quote) > characters:
        quote = f"…{quote[-characters:]}" if defect.kind == "cut_off" else f"{quote[:characters].rstrip()}…"
    return f"{defect.detail}: “{quote}”"


def defect_facts(result: RunResult) -> Iterator[tuple[str, str]]:
    coverage, shown = result.defect_coverage, examples(result)
    if not coverage.chapters:
        return
    if total(coverage) == MISSING:
        yield "Defects", NOT_CHECKED
    else:
        found = f"in {coverage.serious} of" if coverage.serious else "none found in"
        yield (
            "Defects",
            f"{found} {counted(coverage.chapters, 'chapter')}" + ", length apart" * (MILD in shown),
        )
    for kind, name in NAMES.items():
        if one := shown.get(kind):
            what = described(one.defect, QUOTED_CHARACTERS)
            where = f", as in story {one.story}, chapter {one.chapter}: {what}"
            yield "", f"{name} {kind_count(kind, result.defects, coverage)}" + where * (kind != MILD)
    if coverage.unchecked:
        yield "", f"{NOT_CHECKED}: {run_unchecked(coverage)}"
