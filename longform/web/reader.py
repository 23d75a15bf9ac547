"""What the reader shows of each story, with the passages to mark, as JSON that is safe in a script element.

A new kind of passage needs an entry in `KINDS` and a rule in reader.css.
"""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from markupsafe import Markup

import slop
from longform.continuity.findings import StoryContinuity
from longform.continuity.result import ContinuityResult
from longform.continuity.text import drift_in_words, spoken
from longform.defects.kinds import NAMES, Kind
from longform.display.wording import counted, number, printable
from longform.judging.method import Part
from longform.judging.quotes import Passage
from longform.stories import defect_text
from longform.stories.addresses import address
from longform.stories.judged import JudgedRun, JudgedStory
from longform.stories.notes import NO_SIGNAL
from longform.stories.result import RunResult, StoryChapter, StoryResult
from longform.stories.run_text import penalty_sum, slop_cell
from longform.story import Chapter, Story

KINDS = {
    "defect": ("Defects", "The most telling passages of a fault found without a judge, with its name."),
    "slop": ("Slop", "A word or phrase that language models use far more often than people do."),
    "contrast": ("Contrasts", "The “not X, but Y” turn, which counts towards the slop score."),
    "repeat": ("Repeats", "Five words or more that an earlier chapter already used."),
    "loop": ("Loops", "Forty words or more that repeat earlier text nearly word for word."),
    "continuity": ("Continuity", "A passage that the judge of a continuity check quoted as contradictory."),
    "drift": ("Name drift", "Where a name is spelt in two ways."),
}
"""Each has a box to tick and a line in the legend. Any other kind shows only when a link leads to it."""

_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
TITLE_CHARACTERS = 48
_UNSAFE = re.compile("[<\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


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


def story_highlights(run: str, story: Story, result: StoryResult) -> list[list[Highlight]]:
    """For each chapter, the passages behind its slop and repetition figures and its defects."""
    texts = [slop.Text(chapter.text) for chapter in story.chapters]
    found: list[list[Highlight]] = []
    for text, measured, repeats in zip(
        texts, result.chapters, slop.within_story(texts, spans=True), strict=True
    ):
        hits = slop.hits(text) if _has_slop(measured) else []
        found.append(
            [Highlight("contrast" if h.kind == "contrast" else "slop", h.start, h.end) for h in hits]
            + [Highlight("repeat", start, end) for start, end in repeats.spans]
            + _defect_highlights(measured)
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


def _has_slop(chapter: StoryChapter) -> bool:
    """Whether it is English. A withheld figure does not say, but the rate of dialogue needs the same."""
    return chapter.slop is not None or chapter.dialogue_share is not None


def defect_anchor(kind: Kind, place: int = 1) -> str:
    return f"{kind}-{place}"


def _defect_highlights(chapter: StoryChapter) -> list[Highlight]:
    return [
        Highlight(
            "defect", one.start, one.end, anchor=defect_anchor(found.kind, place), name=NAMES[found.kind]
        )
        for found in chapter.defects
        for place, one in enumerate(found.passages, 1)
    ]


def _opening(text: str, start: int) -> str:
    words = re.match(r"\S+(?:\s+\S+){0,7}", text[start : start + 120])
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


@dataclass(frozen=True)
class ShownStory:
    title: str
    expected_chapters: int
    result: StoryResult
    data: Markup
    findings: list[Linked]


def shown_stories(
    key: str, judged: JudgedRun, run: RunResult, continuity: ContinuityResult | None
) -> list[ShownStory]:
    found = []
    checked = {story.story: story for story in continuity.story_results} if continuity else {}
    for one, result in zip(judged.stories, run.story_results, strict=True):
        highlights = story_highlights(key, one.story, result)
        findings = linked(key, checked[one.story.id]) if one.story.id in checked else []
        for chapter, marked in continuity_highlights(findings).items():
            highlights[chapter - 1] += marked
        data = {
            "byline": _byline(run, result),
            "warnings": _warnings(run, one),
            "background": _background(one.story),
            "pages": _pages(one, result, highlights),
            "checked": one.story.id in checked and checked[one.story.id].checked,
        }
        title = _title(one.story, judged.run.iterations)
        found.append(ShownStory(title, one.story.expected_chapters, result, _embedded(data), findings))
    return found


def _embedded(data: object) -> Markup:
    """JSON with no `<`, which could end the element, and no lone surrogate, which could not be saved."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return Markup(_UNSAFE.sub(lambda found: "\\u003c" if found[0] == "<" else "\ufffd", text))


def _shown(text: str) -> str:
    """Make a text printable, with every character still in its place."""
    return printable(text.replace("\r\n", " \n").replace("\r", "\n"))


def _title(story: Story, iterations: int) -> str:
    title = story.premise.title
    if not title:
        words = " ".join(story.premise.text.split())
        title = words if len(words) <= TITLE_CHARACTERS else f"{words[:TITLE_CHARACTERS].rstrip()}…"
    title = title or story.premise.id
    return f"{title} ({story.iteration})" if iterations > 1 else title


def _byline(run: RunResult, story: StoryResult) -> str:
    words = int(sum(chapter.words or 0 for chapter in story.chapters))
    score = "not scored" if story.score is None else f"scored {story.score:.1f} by {run.judge_model}"
    return f"Story {story.story} · {counted(words, 'word')} · {score}"


def _warnings(run: RunResult, one: JudgedStory) -> list[str]:
    story, found = one.story, [NO_SIGNAL] if run.no_signal else []
    if not story.complete:
        found.append(f"{len(story.chapters)} of {counted(story.expected_chapters, 'chapter')} written.")
        if story.failure:
            found[-1] += f" The writer failed ({story.failure.kind}): {_shown(story.failure.message)}"
    elif one.score is None and run.judging:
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
    return [(name, _shown(text)) for name, text in parts if text]


def _pages(
    one: JudgedStory, result: StoryResult, highlights: Sequence[Sequence[Highlight]]
) -> list[dict[str, Any]]:
    story = one.story
    written = {
        chapter.number: _chapter(chapter, measured, marked)
        for chapter, measured, marked in zip(story.chapters, result.chapters, highlights, strict=True)
    }
    pages = [
        _page(one, part) | written.get(part, {"notice": "This chapter has not been written."})
        for part in range(1, max(story.expected_chapters, *written, 0) + 1)
    ]
    if None in one.verdicts or None in one.failures or not pages:
        pages.append(_page(one, None))
    return pages


def _page(one: JudgedStory, part: Part) -> dict[str, Any]:
    total = one.story.expected_chapters
    name = f"Chapter {part} of {total}" if total > 1 else "The text"
    failure = one.failures.get(part)
    return {
        "key": "whole" if part is None else str(part),
        "name": "The whole story" if part is None else name,
        "title": "",
        "text": None,
        "notice": "",
        "english": False,
        "facts": [],
        "defects": [],
        "flawed": "",
        "unchecked": "",
        "highlights": [],
        "verdict": _verdict(one, part),
        "no_verdict": f"The judge failed ({failure.kind}): {_shown(failure.message)}"
        if failure
        else "There is no verdict yet.",
    }


def _chapter(chapter: Chapter, measured: StoryChapter, highlights: Sequence[Highlight]) -> dict[str, Any]:
    return {
        "title": _shown(chapter.title),
        "text": _shown(chapter.text),
        "notice": "Cut off here, at the token limit." if chapter.cut_off else "",
        "english": _has_slop(measured),
        "facts": [
            ("Words", number(measured.words, ",.0f")),
            ("Slop", slop_cell(measured) + ", as mostly repeats" * measured.slop_withheld),
            ("Repeated", number(measured.repetition, unit="%")),
        ],
        "defects": [
            (
                NAMES[one.kind].capitalize(),
                _shown(one.detail),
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


def _verdict(one: JudgedStory, part: Part) -> dict[str, Any] | None:
    verdict = one.verdicts.get(part)
    if verdict is None:
        return None
    return {
        "score": number(verdict.score),
        "penalties": penalty_sum(verdict),
        "value": round(verdict.score, 1),
        "marks": [
            (name, "N/A" if mark is None else f"{round(mark, 1):g}", verdict.criteria.get(name))
            for name, mark in verdict.marks.items()
        ],
        "text": _shown(verdict.text),
    }
