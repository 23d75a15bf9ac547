"""Findings and drifting names as passages of the web report's reader."""

from collections import defaultdict
from dataclasses import dataclass

from longform.continuity.models import Passage, StoryContinuity
from longform.report.continuity_text import drift_in_words, spoken
from longform.report.html.highlights import Highlight, address
from longform.report.wording import printable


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
    for number, (kind, name, explanation, passages) in enumerate(entries, 1):
        anchors = {f"{kind}-{number}-{place}": passage for place, passage in enumerate(passages, 1)}
        links = [(p, anchor, address(run, story.story, p.chapter, anchor)) for anchor, p in anchors.items()]
        found.append(Linked(kind, name, printable(explanation), links))
    return found


def continuity_highlights(entries: list[Linked]) -> dict[int, list[Highlight]]:
    """By chapter. Each passage leads to the one that it clashes with."""
    found = defaultdict(list)
    for entry in entries:
        for passage, anchor, link in entry.passages:
            other = next((to for _, _, to in entry.passages if to != link), "")
            label = f"{entry.name}: {entry.explanation}" if entry.explanation else entry.name
            found[passage.chapter].append(
                Highlight(entry.kind, passage.start, passage.end, label, anchor, other)
            )
    return found
