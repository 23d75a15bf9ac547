"""A run's stories, and one story with its verdicts, for the terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.text import Text

from longform import slop_lists
from longform.defects.kinds import NAMES
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import MISSING, number, short_sparkline
from longform.errors import InputError
from longform.judging.method import OWN_METHOD, Part
from longform.languages import unit_in
from longform.stories import defect_text
from longform.stories.judged import JudgedRun, JudgedStory
from longform.stories.notes import NO_SIGNAL, carries_no_signal
from longform.stories.result import StoryChapter, StoryResult
from longform.stories.run_text import WHY_WITHHELD, penalty_sum, slop_cell, withheld_key
from longform.stories.summary import story_results
from longform.story import Chapter
from longform.words import unit_of
from longform.writing.run_language import language_of_run

Page = Iterator[Block]
TITLE_CELLS = 40
MOST_BARS = 20
NO_STORY = "a benchmark's answer is not a story"


def listed(judged: JudgedRun, stories: Sequence[JudgedStory]) -> list[StoryResult]:
    """The stories' results. A benchmark's answers may rightly address the user, so they have no defects."""
    results = story_results(stories, judged.run.target_words)
    if not judged.run.is_benchmark:
        return results
    none = {"defects": [], "defects_unchecked": dict.fromkeys(NAMES, NO_STORY)}
    return [
        one.model_copy(update={"chapters": [chapter.model_copy(update=none) for chapter in one.chapters]})
        for one in results
    ]


def story_list(judged: JudgedRun, results: Sequence[StoryResult]) -> Page:
    unit = unit_in(language_of_run(judged.run, (one.story for one in judged.stories))).title()
    yield from _source(judged)
    yield terminal.table(
        ["Story", "Title", "Score", "Chapters", unit, "Slop", "Repeated", "Loops", "Defects", ""],
        (
            [
                result.story,
                _shortened(result.title or " ".join(one.story.premise.text.split()[:6])),
                number(result.score),
                ""
                if judged.run.is_benchmark
                else short_sparkline([c.score for c in result.chapters], MOST_BARS),
                number(result.words, ",.0f"),
                slop_cell(result),
                number(result.repetition, unit="%"),
                _loops(result),
                defect_text.flawed(result.chapters),
                result.failure or ("unfinished" if result.score is None else ""),
            ]
            for one, result in zip(judged.stories, results, strict=True)
        ),
        left=(0, 1, 3, 9),
    )
    yield from withheld_key(results)
    each = "" if judged.run.is_benchmark else f"{unit}: the mean for a chapter. "
    yield each + slop_lists.named(slop_lists.name())
    chapters = [chapter for result in results for chapter in result.chapters]
    if any(chapter.defects for chapter in chapters):
        yield f"Defects: {defect_text.MEANING}. In all: {defect_text.tally(chapters)}."
    if gaps := defect_text.unchecked(
        gap for chapter in chapters for gap in chapter.defects_unchecked.items()
    ):
        yield f"Defects not checked in every chapter: {gaps}."


def _shortened(title: str) -> str:
    """Shorten a text by its width on screen, since Chinese has no spaces to count words by."""
    line = Text(" ".join(title.split()))
    line.truncate(TITLE_CELLS, overflow="ellipsis")
    return line.plain


def _loops(result: StoryResult) -> str:
    """The loops in words. In a text that is not words, finding none would prove nothing."""
    found = sum(len(chapter.loops) for chapter in result.chapters)
    read = any(one is not None for one in (result.slop, result.repetition, result.lexical_diversity))
    return str(found) if found or read else MISSING


def story_pages(judged: JudgedRun, one: JudgedStory, only: int | None, planning: bool) -> Page:
    story = one.story
    yield from _source(judged)
    yield terminal.heading(f"Story {story.id}  {story.premise.title}  score {number(one.score)}")
    yield story.premise.text
    for turn, text in enumerate(story.planning if planning else [], 1):
        yield from ("", terminal.heading(f"── Planning {turn}"), "", text)
    for chapter, measures in _chapters(judged, one, only):
        flag = "  (cut off at the token limit)" if chapter.cut_off else ""
        yield from (
            "",
            terminal.heading(f"── Chapter {chapter.number}  {chapter.title}{flag}"),
            "",
            chapter.text,
            "",
        )
        yield terminal.facts(_measures(measures, unit_of(chapter.text)))
        yield from _verdict(one, chapter.number, f"chapter {chapter.number}")
    if only is None and (None in one.verdicts or None in one.failures):
        yield from _verdict(one, None, "the whole story")
    if story.failure:
        yield from ("", f"The writer failed here ({story.failure.kind}): {story.failure.message}")


def story_data(judged: JudgedRun, one: JudgedStory, only: int | None) -> dict[str, Any]:
    def verdict(part: Part) -> dict[str, Any] | None:
        found = one.verdicts.get(part)
        shown = ("score", "marks", "text", "penalties", "before_penalties")
        return {name: getattr(found, name) for name in shown} if found else None

    return listed(judged, [one])[0].model_dump() | {
        "run": judged.folder.name,
        "judging": judged.judging.name if judged.judging else None,
        "premise_text": one.story.premise.text,
        "planning": one.story.planning,
        "chapters": [
            measures.model_dump() | {"text": chapter.text, "verdict": verdict(chapter.number)}
            for chapter, measures in _chapters(judged, one, only)
        ],
        "verdict": verdict(None),
    }


def _source(judged: JudgedRun) -> Page:
    yield f"{judged.folder.name}, " + (
        f"judging {judged.judging.name}" if judged.judging else "not judged yet"
    )
    if carries_no_signal(judged.judging):
        yield NO_SIGNAL
    if judged.judging and judged.run.is_benchmark:
        own = judged.judging.method.startswith(OWN_METHOD)
        scores = "each task's own" if own else "the judge's 1–10 marks × 10"
        yield f"Scores here are {scores}. `longform report` uses the benchmark's scale."
    yield ""


def _chapters(judged: JudgedRun, one: JudgedStory, only: int | None) -> list[tuple[Chapter, StoryChapter]]:
    chapters = list(zip(one.story.chapters, listed(judged, [one])[0].chapters, strict=True))
    shown = [pair for pair in chapters if only in (None, pair[0].number)]
    if only and not shown:
        raise InputError(f"Story {one.story.id} has no chapter {only}; it has {len(chapters)}.")
    return shown


def _measures(chapter: StoryChapter, unit: str) -> Iterator[tuple[str, str]]:
    repeated = number(chapter.repetition, unit="%")
    yield "Text", f"{number(chapter.words, ',.0f')} {unit}, slop {slop_cell(chapter)}, repeated {repeated}"
    if chapter.slop is not None:
        yield "Slop lists", slop_lists.name()
    if chapter.slop_withheld:
        yield "", WHY_WITHHELD
    for defect in chapter.defects:
        yield "Defect", f"{NAMES[defect.kind]}, {defect_text.described(defect)}"
        yield from (("", f"“{passage.text}”") for passage in defect.passages[1:3])
    if chapter.defects_unchecked:
        yield "Not checked", defect_text.unchecked(chapter.defects_unchecked.items())
    if chapter.repeated_phrases:
        yield "Repeats", "; ".join(chapter.repeated_phrases[:3])
    for loop in chapter.loops[:5]:
        yield "Loop", f"{loop.words:,} words, first in chapter {loop.first_chapter}: “{loop.opening}…”"


def _verdict(one: JudgedStory, part: Part, name: str) -> Page:
    yield ""
    if verdict := one.verdicts.get(part):
        why = f" ({penalty_sum(verdict)})" if verdict.penalties else ""
        yield from (terminal.heading(f"Verdict on {name}: {verdict.score:.1f}{why}"), "", verdict.text)
    elif failure := one.failures.get(part):
        yield f"The judge failed on {name} ({failure.kind}): {failure.message}"
    else:
        yield f"There is no verdict on {name} yet."
