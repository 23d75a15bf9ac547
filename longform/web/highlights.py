"""The passages that the reader marks in a chapter.

A new kind of passage needs an entry in `KINDS` and a rule in reader.css.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import slop
from longform import slop_lists
from longform.continuity.findings import StoryContinuity
from longform.continuity.text import drift_in_words, spoken
from longform.defects.kinds import NAMES
from longform.display.wording import counted, printable
from longform.judging.quotes import Passage
from longform.stories.addresses import address
from longform.stories.result import SlopProfile, StoryChapter, StoryResult
from longform.story import Story
from longform.web.links import defect_anchor
from slop.language import language_of
from slop.telling import ENGLISH, main_language

KINDS = {
    "defect": ("Defects", "The most telling passages of a fault found without a judge, with its name."),
    "slop": ("Slop", "A word or phrase that language models use far more often than people do."),
    "contrast": ("Contrasts", "The “not X, but Y” turn, which counts towards the slop score."),
    "habit": ("Habits", "A word or phrase in this run’s slop profile. Choose one to see all its uses."),
    "cast": ("Stock names", "A name in this run’s slop profile, since the writer gives it to many stories."),
    "repeat": ("Repeats", "Five words or more that an earlier chapter already used."),
    "loop": ("Loops", "Forty words or more that repeat earlier text nearly word for word."),
    "continuity": ("Continuity", "A passage that the judge of a continuity check quoted as contradictory."),
    "drift": ("Name drift", "Where a name is spelt in two ways."),
}
"""Each has a box to tick and a line in the legend. Any other kind shows only when a link leads to it."""

_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")


@dataclass(frozen=True)
class Highlight:
    """`text[start:end]` of a chapter. With both a label and an anchor, it is listed beside the chapter."""

    kind: str
    start: int
    end: int
    label: str = ""
    anchor: str = ""
    """The last part of its `address`. No other highlight in the chapter may have it."""
    related: str = ""
    """The `address` of a passage that goes with it."""
    name: str = ""
    """Printed before the passage, which needs an anchor for that."""
    entry: str = ""
    """The entry of the slop profile that counts it."""


class Habits:
    """Marks every use that a run's slop profile counted, and no other."""

    def __init__(self, profile: SlopProfile, stories: Iterable[tuple[Story, StoryResult]]) -> None:
        self.stories: set[str] = set()
        """Those that the profile is of, as `RunText` chooses them."""
        languages = []
        for story, result in stories:
            own = [language_of(chapter.text, story.language) for chapter in story.chapters]
            if story.complete and (any(map(has_slop, result.chapters)) or set(own) - {ENGLISH, None}):
                self.stories.add(story.id)
                languages += own
        self._names = {one.text for one in profile.names}
        words, phrases = (
            [one.text for one in (*profile.words, *profile.names)],
            [p.text for p in profile.phrases],
        )
        self._uses = slop.Uses(words, phrases, main_language(languages)) if words or phrases else None

    def __call__(self, text: slop.Text) -> list[Highlight]:
        return [
            Highlight("cast" if entry in self._names else "habit", start, end, entry=entry)
            for entry, start, end in (self._uses(text) if self._uses else ())
        ]


def story_highlights(run: str, story: Story, result: StoryResult, habits: Habits) -> list[list[Highlight]]:
    """For each chapter, the passages behind its slop and repetition figures and its defects."""
    texts = [slop.Text(chapter.text, story.language) for chapter in story.chapters]
    found: list[list[Highlight]] = []
    for text, measured, repeats in zip(
        texts, result.chapters, slop.within_story(texts, spans=True), strict=True
    ):
        hits = slop.hits(text, slop_lists.chosen()) if has_slop(measured) else []
        found.append(
            [Highlight("contrast" if h.kind == "contrast" else "slop", h.start, h.end) for h in hits]
            + [Highlight("repeat", start, end) for start, end in repeats.spans]
            + _defect_highlights(measured)
            + (habits(text) if story.id in habits.stories else [])
        )
    loops = slop.loops(texts) if any(chapter.loops for chapter in result.chapters) else []
    for index, loop in enumerate(loops, 1):
        first = story.chapters[loop.first_chapter - 1]
        label = f"Loop of {counted(loop.words, 'word')}, first in chapter {first.number}"
        origin = f"origin-{index}"
        related = address(run, story.id, first.number, origin)
        found[loop.chapter - 1].append(
            Highlight("loop", loop.start, loop.end, label, f"loop-{index}", related)
        )
        # Only the opening is known to have come from here.
        end = loop.first_start + len(_opening(first.text, loop.first_start))
        found[loop.first_chapter - 1].append(Highlight("origin", loop.first_start, end, anchor=origin))
    return found


def has_slop(chapter: StoryChapter) -> bool:
    """Whether there are slop lists for its language."""
    return chapter.slop is not None or chapter.slop_withheld


def _defect_highlights(chapter: StoryChapter) -> list[Highlight]:
    return [
        Highlight(
            "defect", one.start, one.end, anchor=defect_anchor(found.kind, place), name=NAMES[found.kind]
        )
        for found in chapter.defects
        for place, one in enumerate(found.passages, 1)
    ]


def _opening(text: str, start: int) -> str:
    words = re.match(r"\S+(?:\s+\S+){0,7}", text[start : start + 60])
    return words[0] if words else ""


def in_browser_units(text: str, highlights: Sequence[Highlight]) -> list[Highlight]:
    """Convert offsets for JavaScript, which counts an emoji as two characters where Python counts one."""
    wide = [found.start() for found in _BEYOND_16_BITS.finditer(text)]
    if not wide:
        return list(highlights)
    return [
        replace(h, start=h.start + bisect_left(wide, h.start), end=h.end + bisect_left(wide, h.end))
        for h in highlights
    ]


@dataclass(frozen=True)
class Linked:
    """A finding or a drift. Each passage has its anchor and its address."""

    kind: str
    name: str
    explanation: str
    passages: list[tuple[Passage, str, str]]


def linked(run: str, story: StoryContinuity) -> list[Linked]:
    entries = [
        *(("continuity", spoken(one.subtype), one.explanation, one.passages) for one in story.findings),
        *(("drift", "Name drift", f"{drift_in_words(one)}.", one.passages) for one in story.name_drifts),
    ]
    found = []
    for index, (kind, name, explanation, passages) in enumerate(entries, 1):
        anchors = {f"{kind}-{index}-{place}": passage for place, passage in enumerate(passages, 1)}
        links = [(p, anchor, address(run, story.story, p.chapter, anchor)) for anchor, p in anchors.items()]
        found.append(Linked(kind, name, printable(explanation), links))
    return found


def continuity_highlights(entries: list[Linked]) -> dict[int, list[Highlight]]:
    """The findings' passages, by chapter. Each leads to the one that it clashes with."""
    found = defaultdict(list)
    for entry in entries:
        for passage, anchor, link in entry.passages:
            other = next((to for _, _, to in entry.passages if to != link), "")
            label = f"{entry.name}: {entry.explanation}" if entry.explanation else entry.name
            found[passage.chapter].append(
                Highlight(entry.kind, passage.start, passage.end, label, anchor, other)
            )
    return found
