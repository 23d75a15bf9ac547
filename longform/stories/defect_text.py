"""Defects in words, the same in every report. What could not be looked for is never a 0."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from longform.defects.kinds import NAMES, Kind
from longform.display.wording import MISSING, counted
from longform.stories.defect_counts import MILD
from longform.stories.result import DefectCoverage, DefectFound, RunResult, StoryChapter

SERIOUS: tuple[Kind, ...] = tuple(kind for kind in NAMES if kind != MILD)
MEANING = "the chapters that have any, not counting length"
NOT_CHECKED = "not checked"
PARTLY = "*"
"""Follows a total when some kind of defect could not be looked for in every chapter."""
QUOTED_CHARACTERS = 32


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
    return f"{NAMES[kind]} {counts[kind]}" if counts[kind] else MISSING


def serious(chapter: StoryChapter) -> list[str]:
    return [NAMES[defect.kind] for defect in chapter.defects if defect.kind != MILD]


def at_chapter(result: RunResult, first: int, last: int | None = None) -> str:
    span = range(first, (last or first) + 1)
    return flawed([c for story in result.story_results for c in story.chapters if c.chapter in span])


def flawed(chapters: Sequence[StoryChapter]) -> str:
    """The chapters that have a defect other than their length, out of those that could be checked."""
    checked = [chapter for chapter in chapters if set(SERIOUS).difference(chapter.defects_unchecked)]
    return f"{sum(bool(serious(c)) for c in checked)}/{len(checked)}" if checked else MISSING


def tally(chapters: Sequence[StoryChapter]) -> str:
    """Each kind that was found, with the number of chapters that have it."""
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


def described(defect: DefectFound) -> str:
    """What was found, and its most telling passage."""
    return f"{defect.detail}: “{defect.passages[0].text}”" if defect.passages else defect.detail


def _briefly(defect: DefectFound) -> str:
    if not defect.passages:
        return defect.detail
    quote = defect.passages[0].text
    if len(quote) <= QUOTED_CHARACTERS:
        return f"“{quote}”"
    if defect.kind == "cut_off":
        return f"“…{quote[-QUOTED_CHARACTERS:].lstrip()}”"
    return f"“{quote[:QUOTED_CHARACTERS].rstrip()}…”"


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
            f"{found} {counted(coverage.chapters, 'chapter')}" + ", not counting length" * (MILD in shown),
        )
    for kind, name in NAMES.items():
        if one := shown.get(kind):
            count, what = kind_count(kind, result.defects, coverage), _briefly(one.defect)
            yield "", f"{name} {count}, as in story {one.story}, chapter {one.chapter}: {what}"
    if coverage.unchecked:
        yield "", f"{NOT_CHECKED}: {run_unchecked(coverage)}"
