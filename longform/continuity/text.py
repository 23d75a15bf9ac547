"""A continuity check, for the terminal: the answer, the findings, and last the figures, to stay in view."""

from collections.abc import Iterator

from rich.text import Text

from longform.continuity.findings import NameDrift, StoryContinuity
from longform.continuity.result import ChapterRate, ContinuityResult, Rate
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import MISSING, counted, dollars, interval, number
from longform.judging.quotes import Passage
from longform.stats.stretches import stretch_name
from longform.stories.notes import NO_CONCLUSION, NO_SIGNAL

BY_CHAPTER = "A finding counts in the chapter of its later passage. Later chapters have more to contradict."
_RATE = ["Findings", "Per 10,000 words", "95% interval"]


def continuity_summary(result: ContinuityResult) -> Iterator[Block]:
    yield from (terminal.heading(f"Continuity of {result.run}"), _answer(result), "")
    for story in result.story_results:
        if story.findings or story.name_drifts:
            yield from _story(story)
    yield terminal.facts(continuity_facts(result))
    if result.findings is not None:
        yield ""
        yield terminal.table(
            ["Category", *_RATE, "Kinds per 10,000 words"],
            (
                [spoken(one.category), *rate_cells(one), number(one.subtypes_per_10k_words, ".2f")]
                for one in result.categories
            ),
        )
        yield ""
        yield terminal.table(
            ["Chapter", "Words", *_RATE],
            ([name, f"{one.words:,}", *rate_cells(one)] for name, one in chapter_rates(result)),
            left=(),
        )
        yield BY_CHAPTER
    yield from (f"Note: {note}" for note in result.notes)


def _answer(result: ContinuityResult) -> str:
    if result.check is None:
        if result.name_drifts is None:
            return "No conclusion: the names could not be checked."
        return f"It found {counted(result.name_drifts, 'name')} whose spelling drifts. No judge was asked."
    if NO_SIGNAL in result.notes:
        return NO_CONCLUSION
    if result.findings is None:
        return "No conclusion: no story has been checked in full."
    errors = counted(result.findings, "continuity error")
    return f"The judge found {errors} in {counted(result.words, 'word')}."


def continuity_facts(result: ContinuityResult) -> list[tuple[str, str]]:
    stories = counted(result.stories.total, "story", "stories")
    names = ("Name drifts", _names(result, " (found without a model, and not in the rate)"))
    if result.check is None:
        return [("Name drifts", _names(result, f" in {stories}"))]
    rate = f"{MISSING} (no story has every reply)"
    if result.findings is not None:
        ci = f"95% interval {interval(result.ci, '.2f')}" if result.ci else "no interval under two premises"
        rate = f"{number(result.per_10k_words, '.2f')} per 10,000 words ({ci})"
        rate += f": {result.findings:,} in {counted(result.words, 'word')}"
    dropped, subtypes = result.dropped, number(result.subtypes_per_10k_words, ".2f")
    return [
        ("Judge", result.judge_model or MISSING),
        ("Checked", f"{result.stories.checked:,}/{stories}"),
        ("Findings", rate),
        ("Kinds of error", f"{subtypes} per 10,000 words, each counted once a story, as ConStory does"),
        (
            "Discarded",
            f"{dropped.unverified:,} whose quotation is not in the story, {dropped.malformed:,} malformed, "
            f"{dropped.repeated:,} repeated",
        ),
        names,
        ("Cost", dollars(result.cost_usd)),
    ]


def _names(result: ContinuityResult, after: str) -> str:
    if result.name_drifts is None:
        return f"not measured: {result.names_unchecked}"
    return f"{result.name_drifts:,}{after}" + f"; {result.names_unchecked}" * bool(result.names_unchecked)


def chapter_rates(result: ContinuityResult) -> list[tuple[str, ChapterRate]]:
    """Each chapter under its number, or in a book each stretch of them."""
    if result.stretches:
        return [(stretch_name(one.chapter, one.last), one) for one in result.stretches]
    return [(str(one.chapter), one) for one in result.chapters]


def category_rates(result: ContinuityResult) -> list[tuple[str, Rate]]:
    return [(spoken(one.category), one) for one in result.categories]


def spoken(name: str) -> str:
    return name.replace("timeline_plot", "timeline and plot").replace("_", " ").capitalize()


def rate_cells(rate: Rate) -> list[str]:
    return [number(rate.findings, ",.0f"), number(rate.per_10k_words, ".2f"), interval(rate.ci, ".2f")]


def drift_in_words(drift: NameDrift) -> str:
    return (
        f"{drift.name} ({counted(drift.name_uses, 'use')}) becomes "
        f"{drift.variant} ({counted(drift.variant_uses, 'use')})"
    )


def _story(story: StoryContinuity) -> Iterator[str | Text]:
    yield terminal.heading(f"Story {story.story}{': ' if story.title else ''}{_one_line(story.title)}")
    for finding in story.findings:
        yield f"  {spoken(finding.subtype)}. {_one_line(finding.explanation)}"
        yield from map(_passage, finding.passages)
    for drift in story.name_drifts:
        yield f"  Name drift. {drift_in_words(drift)}."
        yield from map(_passage, drift.passages)
    yield ""


def _passage(passage: Passage) -> str:
    return f"    chapter {passage.chapter}: “{_one_line(passage.quote)}”"


def _one_line(text: str) -> str:
    return " ".join(text.split())
