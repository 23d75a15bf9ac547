"""What the reader shows of a story, as data for reader.js."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from longform.bench.benchmark import benchmark_named
from longform.continuity.findings import StoryContinuity
from longform.defects.kinds import NAMES
from longform.display.wording import counted, number, printable
from longform.judging.guided import MARK_TO_SCORE, GuidedMethod
from longform.judging.judgings import comparison_key
from longform.judging.method import Part, Verdict
from longform.judging.rubric import TOP_SCORE
from longform.store.locate import short_name
from longform.stories import defect_text
from longform.stories.judged import JudgedRun, JudgedStory
from longform.stories.notes import NO_SIGNAL, carries_no_signal
from longform.stories.result import StoryChapter, StoryResult
from longform.stories.run_text import penalty_sum, slop_cell
from longform.story import Chapter, Story
from longform.web.highlights import (
    Habits,
    Highlight,
    Linked,
    continuity_highlights,
    has_slop,
    in_browser_units,
    linked,
    story_highlights,
)
from longform.web.links import defect_anchor
from longform.writing.run_language import language_of_run
from slop.language import unit_of

OUTLINED = ("key", "name", "title", "score", "flawed", "written")
"""What the table of contents needs of each page."""


@dataclass(frozen=True)
class ShownStory:
    expected_chapters: int
    result: StoryResult
    data: dict[str, Any]
    findings: list[Linked]

    def outline(self) -> dict[str, Any]:
        """Its data without the chapters' text and verdicts."""
        return self.data | {"pages": [{name: page[name] for name in OUTLINED} for page in self.data["pages"]]}


def shown_story(
    key: str,
    judged: JudgedRun,
    one: JudgedStory,
    result: StoryResult,
    habits: Habits,
    check: StoryContinuity | None,
) -> ShownStory:
    story = one.story
    highlights = story_highlights(key, story, result, habits)
    findings = linked(key, check) if check else []
    places = {chapter.number: place for place, chapter in enumerate(story.chapters)}
    for chapter, marked in continuity_highlights(findings).items():
        highlights[places[chapter]] += marked
    data = {
        "byline": _byline(judged, one, result),
        "language": judged.run.language or language_of_run(judged.run, [story]),
        "terms": judged.judging and comparison_key(judged.judging),
        "top": _scale(judged).top,
        "scale_words": _scale(judged).words,
        "warnings": _warnings(judged, one),
        "background": _background(story),
        "pages": _pages(judged, one, result, highlights),
        "profiled": story.id in habits.stories,
        "checked": bool(check and check.checked),
    }
    return ShownStory(story.expected_chapters, result, data, findings)


def as_shown(text: str) -> str:
    """Make a text printable, with every character still in its place."""
    return printable(text.replace("\r\n", " \n").replace("\r", "\n"))


def _unit(story: Story) -> str:
    return unit_of(max((chapter.text for chapter in story.chapters[:2]), key=len, default=""))


def _byline(judged: JudgedRun, one: JudgedStory, result: StoryResult) -> str:
    length = int(sum(chapter.words or 0 for chapter in result.chapters))
    facts = [f"Story {result.story}", counted(length, _unit(one.story).removesuffix("s")), "not scored"]
    if judged.judging and one.score is not None:
        facts[-1] = f"scored {one.score:.1f} of 100 by {short_name(judged.judging.judge)}"
    if judged.run.is_benchmark:  # Its scores are on a scale of its own.
        facts = [f"Task {one.story.premise.id}", facts[1]]
    return printable(" · ".join(facts))


def _warnings(judged: JudgedRun, one: JudgedStory) -> list[str]:
    story, found = one.story, [NO_SIGNAL] if carries_no_signal(judged.judging) else []
    if not story.complete:
        found.append(f"{len(story.chapters)} of {counted(story.expected_chapters, 'chapter')} written.")
        if story.failure:
            found[-1] += f" The writer failed ({story.failure.kind}): {as_shown(story.failure.message)}"
    elif one.score is None and judged.judging:
        found.append("A verdict is missing, so this story does not count towards the run’s score.")
    return found


def _background(story: Story) -> list[tuple[str, str]]:
    earlier = "\n\n".join(f"# {turn.role.title()}\n\n{turn.content}" for turn in story.premise.history)
    notes = [text for text in story.planning if text not in (story.plan, story.profiles)]
    parts = [
        ("Earlier turns", earlier),
        ("Premise", story.premise.text),
        ("Plan", story.plan),
        ("Characters", story.profiles),
        ("Planning notes", "\n\n---\n\n".join(notes)),
    ]
    return [(name, as_shown(text)) for name, text in parts if text]


def _pages(
    judged: JudgedRun, one: JudgedStory, result: StoryResult, highlights: Sequence[Sequence[Highlight]]
) -> list[dict[str, Any]]:
    story, unit = one.story, _unit(one.story)
    written = {
        chapter.number: _chapter(chapter, measured, marked, unit)
        for chapter, measured, marked in zip(story.chapters, result.chapters, highlights, strict=True)
    }
    pages = [
        _page(judged, one, part) | written.get(part, {"notice": "This chapter has not been written."})
        for part in range(1, max(story.expected_chapters, *written, 0) + 1)
    ]
    if None in one.verdicts or None in one.failures or not pages:
        pages.append(_page(judged, one, None))
    return pages


def _page(judged: JudgedRun, one: JudgedStory, part: Part) -> dict[str, Any]:
    total = one.story.expected_chapters
    name = f"Chapter {part} of {total}" if total > 1 else "The text"
    failure, verdict = one.failures.get(part), one.verdicts.get(part)
    return {
        "key": "whole" if part is None else str(part),
        "name": "The whole story" if part is None else name,
        "title": "",
        "text": None,
        "written": False,
        "notice": "",
        "has_slop": False,
        "facts": [],
        "defects": [],
        "flawed": "",
        "unchecked": "",
        "highlights": [],
        "score": round(verdict.score / _scale(judged).divisor, 1) if verdict else None,
        "verdict": _verdict(judged, verdict) if verdict else None,
        "no_verdict": f"The judge failed ({failure.kind}): {as_shown(failure.message)}"
        if failure
        else "There is no verdict yet.",
    }


def _chapter(
    chapter: Chapter, measured: StoryChapter, highlights: Sequence[Highlight], unit: str
) -> dict[str, Any]:
    return {
        "title": as_shown(chapter.title),
        "text": as_shown(chapter.text),
        "written": True,
        "notice": "Cut off here, at the token limit." if chapter.cut_off else "",
        "has_slop": has_slop(measured),
        "facts": [
            (unit.title(), number(measured.words, ",.0f")),
            ("Slop", slop_cell(measured) + " (mostly repeats)" * measured.slop_withheld),
            ("Repeated", number(measured.repetition, unit="%")),
        ],
        "defects": [
            (
                NAMES[one.kind].capitalize(),
                as_shown(one.detail),
                defect_anchor(one.kind) if one.passages else "",
            )
            for one in measured.defects
        ],
        "flawed": ", ".join(defect_text.serious(measured)),
        "unchecked": defect_text.unchecked(measured.defects_unchecked.items()),
        "highlights": [
            {name: value for name, value in vars(highlight).items() if value != ""}
            for highlight in in_browser_units(chapter.text, highlights)
        ],
    }


@dataclass(frozen=True)
class _Scale:
    top: int | None
    """Of a verdict's score as it is shown. A benchmark's own scale may have none."""
    words: str
    marks: tuple[int, int] | None = None
    divisor: int = 1


def _scale(judged: JudgedRun) -> _Scale:
    judging = judged.judging
    if judging and judging.has_fixed_rubric:
        return _Scale(100, "of 100", (0, TOP_SCORE))
    is_guided = bool(judging) and isinstance(judged.method, GuidedMethod)
    if not judged.run.is_benchmark:
        return _Scale(100, "of 100", (1, 10) if is_guided else None)
    if is_guided:
        return _Scale(10, "of 10", (1, 10), MARK_TO_SCORE)
    benchmark = benchmark_named(judged.run.kind)
    return _Scale(
        None, f"on {benchmark.title}’s own scale" + ", lower being better" * benchmark.lower_is_better
    )


def _verdict(judged: JudgedRun, verdict: Verdict) -> dict[str, Any]:
    flaws, scale = judged.flaws, _scale(judged)
    return {
        "score": number(verdict.score / scale.divisor),
        "penalties": penalty_sum(verdict),
        "scale": scale.marks,
        "marks": [
            (printable(name), "N/A" if mark is None else f"{round(mark, 1):g}", name in flaws)
            for name, mark in verdict.marks.items()
        ],
        "text": as_shown(verdict.text),
    }
