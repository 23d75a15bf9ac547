"""A run's continuity in figures. Only stories with every reply count towards a rate.

The records are what `longform check --format json` prints. A value that cannot be computed is `None`.
"""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from longform.calls.served import mixed_judge_notes, served_in
from longform.calls.spend import spend
from longform.continuity.check import Check, check_questions, stored_checks
from longform.continuity.findings import (
    PER,
    Dropped,
    StoryContinuity,
    can_be_checked,
    story_continuity,
)
from longform.display.wording import counted
from longform.messages import Record
from longform.providers.families import too_small_to_judge
from longform.stats.bootstrap import ALPHA, Interval, interval
from longform.stats.stretches import stretches
from longform.store.folder import RunFolder
from longform.store.records import Attempt
from longform.stories.notes import NO_SIGNAL, TOO_LONG, overflow_advice
from longform.story import Story
from longform.words import count_words
from longform.writing.conversation import load_stories


class Rate(Record):
    findings: int | None
    per_10k_words: float | None
    ci: tuple[float, float] | None


class CategoryRate(Rate):
    category: str
    subtypes_per_10k_words: float | None
    by_subtype: dict[str, int]


class ChapterRate(Rate):
    chapter: int
    words: int


class StretchRate(ChapterRate):
    """Chapters `chapter` to `last` of a book."""

    last: int


class Coverage(Record):
    checked: int
    total: int
    unfinished: int
    """The writer did not finish them, so the judge is not asked."""


class ContinuityResult(Rate):
    run: str
    check: str | None
    judge_model: str | None
    stories: Coverage
    words: int
    """In the stories that are checked."""
    subtypes_per_10k_words: float | None
    """ConStory's consistency error density: by story, and then averaged."""
    dropped: Dropped
    name_drifts: int | None
    """`None` if names cannot be checked in the stories' language."""
    names_unchecked: str | None = None
    """Why, if they cannot be checked in some or all chapters."""
    categories: list[CategoryRate]
    chapters: list[ChapterRate]
    stretches: list[StretchRate] = []
    """Empty unless there are too many chapters to show one by one."""
    cost_usd: float | None
    maybe_billed_usd: float | None = 0.0
    """The most that may have been billed besides."""
    notes: list[str]
    story_results: list[StoryContinuity]


@dataclass(frozen=True)
class _CheckedStory:
    story: Story
    found: StoryContinuity
    premise: str


def stored_continuity(folder: RunFolder) -> ContinuityResult:
    """The newest complete check; else the one that got furthest; else names alone."""
    results = []
    for check in reversed(stored_checks(folder)):
        results.append(result := summarise_continuity(folder, check))
        if result.stories.checked == result.stories.total - result.stories.unfinished:
            return result
    return max(results, key=lambda r: r.stories.checked) if results else summarise_continuity(folder, None)


def summarise_continuity(folder: RunFolder, check: Check | None) -> ContinuityResult:
    """A run's continuity under one check. Without a check, it holds the drifting names alone."""
    every = [
        _CheckedStory(story, story_continuity(folder, check, story), story.premise_key)
        for story in load_stories(folder, folder.run())
    ]
    found = [row.found for row in every]
    rows = [row for row in every if row.found.checked]
    densities = [PER * (row.found.subtypes or 0) / row.found.words for row in rows]
    dropped = Dropped(**sum((Counter(one.dropped.model_dump()) for one in found), Counter[str]()))
    unfinished = sum(not can_be_checked(row.story) for row in every)
    coverage = Coverage(checked=len(rows), total=len(every), unfinished=unfinished)
    categories = check.instructions.categories if check else {}
    longest = max((len(row.story.chapters) for row in rows), default=0)
    attempts = _attempts(folder, check, every) if check else []
    spent, mixed = spend(attempts), mixed_judge_notes(served_in(attempts))
    return ContinuityResult(
        run=folder.name,
        check=check.name if check else None,
        judge_model=check.judge.name if check else None,
        stories=coverage,
        words=sum(row.found.words for row in rows),
        **_rate(rows, [len(row.found.findings) for row in rows], [row.found.words for row in rows]),
        subtypes_per_10k_words=statistics.fmean(densities) if rows else None,
        dropped=dropped,
        **_names(found),
        categories=[_category(rows, name, list(subtypes)) for name, subtypes in categories.items()],
        chapters=[ChapterRate(**_stretch(rows, range(n, n + 1))) for n in range(1, longest + 1)],
        stretches=[StretchRate(**_stretch(rows, span), last=span[-1]) for span in stretches(longest)],
        cost_usd=spent.total if check else None,
        maybe_billed_usd=spent.maybe,
        notes=[*mixed, *_notes(check, found, coverage, dropped), *spent.notes] if check else [],
        story_results=found,
    )


def rate_interval(counts: Sequence[int], words: Sequence[int], premises: Sequence[str]) -> Interval | None:
    """A rate's interval from resampled premises, and no narrower than the count's own chance allows."""
    from scipy.special import gammaincinv

    found, read = np.array(counts, float), np.array(words, float)
    resampled = interval(lambda w: float(PER * (w @ found) / (w @ read)), premises, bounds=(0.0, np.inf))
    if resampled is None:
        return None
    total, scale = sum(counts), PER / sum(words)
    low = scale * float(gammaincinv(total, ALPHA / 2)) if total else 0.0
    high = scale * float(gammaincinv(total + 1, 1 - ALPHA / 2))
    return min(resampled[0], low), max(resampled[1], high)


def _names(found: Sequence[StoryContinuity]) -> dict[str, Any]:
    unchecked = sum((Counter(one.names_unchecked) for one in found), Counter[str]())
    drifts = sum(len(one.name_drifts) for one in found)
    if not unchecked:
        return {"name_drifts": drifts}
    why = f"names cannot be compared in {' or '.join(name for name, _ in unchecked.most_common(3))}"
    if not any(one.names_checked for one in found):
        return {"name_drifts": None, "names_unchecked": why}
    left_out = f"{counted(unchecked.total(), 'chapter')} left out, as {why}"
    return {"name_drifts": drifts, "names_unchecked": left_out}


def _rate(rows: Sequence[_CheckedStory], counts: Sequence[int], words: Sequence[int]) -> dict[str, Any]:
    if not sum(words):
        return {"findings": None, "per_10k_words": None, "ci": None}
    ci = rate_interval(counts, words, [row.premise for row in rows])
    return {"findings": sum(counts), "per_10k_words": PER * sum(counts) / sum(words), "ci": ci}


def _category(rows: Sequence[_CheckedStory], category: str, subtypes: Sequence[str]) -> CategoryRate:
    found = [[f.subtype for f in row.found.findings if f.category == category] for row in rows]
    words = [row.found.words for row in rows]
    return CategoryRate(
        category=category,
        **_rate(rows, list(map(len, found)), words),
        subtypes_per_10k_words=PER * sum(len(set(one)) for one in found) / sum(words) if rows else None,
        by_subtype={subtype: sum(one.count(subtype) for one in found) for subtype in subtypes if rows},
    )


def _stretch(rows: Sequence[_CheckedStory], span: range) -> dict[str, Any]:
    """The fields of a `ChapterRate`, over the stories that reach these chapters."""
    rows = [row for row in rows if len(row.story.chapters) >= span[0]]
    words = [sum(count_words(c.text) for c in row.story.chapters[span[0] - 1 : span[-1]]) for row in rows]
    counts = [sum(finding.chapter in span for finding in row.found.findings) for row in rows]
    return {"chapter": span[0], "words": sum(words), **_rate(rows, counts, words)}


def _attempts(folder: RunFolder, check: Check, rows: Sequence[_CheckedStory]) -> list[Attempt]:
    asked = (q for row in rows if can_be_checked(row.story) for q in check_questions(check, row.story))
    return [attempt for question in asked for attempt in folder.attempts(question.key)]


def _notes(check: Check, found: Sequence[StoryContinuity], stories: Coverage, dropped: Dropped) -> list[str]:
    notes = [NO_SIGNAL] if too_small_to_judge(check.judge) else []
    if missing := stories.total - stories.checked - stories.unfinished:
        kinds = ", ".join(sorted({one.failure for one in found if one.failure})) or "not asked yet"
        notes.append(
            f"Replies are missing for {missing} of the stories ({kinds}). Their findings so far are listed, "
            "and count towards no rate."
        )
    if stories.unfinished:
        notes.append(f"Unfinished stories are checked for names only: {stories.unfinished}.")
    if any(one.failure in TOO_LONG for one in found):
        notes.append(overflow_advice(check.window))
    if divided := [one.parts for one in found if one.parts > 1]:
        notes.append(
            f"The judge's window of {check.window:,} tokens is too small for {len(divided)} of the stories, "
            f"so each is checked in consecutive parts (at most {max(divided)}). A contradiction between two "
            "parts cannot be found, so the rate is too low to compare with that of a story read whole."
        )
    lost = dropped.unverified + dropped.malformed
    if 3 * lost > sum(len(one.findings) for one in found):
        notes.append(
            "Over a quarter of this judge's findings could not be verified, so the rate may be too low. "
            "Try a stronger judge."
        )
    return notes
