"""Of the ways in which a book may be headed, the one that makes the most plausible book."""

import bisect
import math
import statistics
from dataclasses import dataclass, field
from itertools import pairwise

from longform.manuscripts.candidates import Candidate, candidates
from longform.manuscripts.document import SET_APART, Document
from longform.manuscripts.headings import Heading
from longform.manuscripts.matter import back_matter, closing_notes, contents_lines, dividers, plan_lines
from longform.manuscripts.survey import Survey, in_order, is_mention, steps


@dataclass(frozen=True)
class Outline:
    style: str
    chapters: list[Heading]
    others: list[Heading] = field(default_factory=list)
    """Headings that end a chapter and begin none: parts, contents, front and back matter."""
    passed_over: list[Heading] = field(default_factory=list)
    """Lines within chapters that look as if they should end one."""


def find_outline(document: Document) -> Outline | None:
    survey = Survey(document)
    books: list[tuple[float, Outline]] = []
    lone = None
    for candidate in candidates(survey):
        if not (outline := _outline(survey, candidate)):
            continue
        filled = [heading for heading, words in _sizes(survey, outline) if words]
        if sum(heading.kind != "extra" for heading in filled) > 1:
            books.append((candidate.trust * _plausibility(survey, outline), outline))
        elif any(heading.kind == "chapter" and not heading.doubtful for heading in filled):
            lone = lone or (outline if survey.words(0, filled[0].at) <= survey.words() / 2 else None)
    return max(books, key=lambda book: book[0])[1] if books else lone


def _outline(survey: Survey, candidate: Candidate) -> Outline | None:
    """The candidate's headings, with prologues and the like, and without what only repeats them."""
    extras = [
        heading for heading in survey.of("extra") if not is_mention(heading) or heading.rest[0] in ":："
    ]
    merged = in_order(extras, candidate.chapters)
    back = back_matter(survey, merged)
    end = back.at if back else len(survey.lines)
    merged = [heading for heading in merged if heading.at < end]
    apart = contents_lines(survey, merged, end)
    apart |= plan_lines(survey, [heading for heading in merged if heading.at not in apart], end)
    chapters = _without_teasers(survey, [heading for heading in merged if heading.at not in apart], end)
    stop = end
    for _ in closing_notes(survey, chapters, end):
        apart.add(stop := chapters.pop().at)
    while len(chapters) > 2 and chapters[-1].kind == "title" and survey.is_list(chapters[-1].end, stop):
        apart.add(stop := chapters.pop().at)
    filled = [h for h, words in zip(chapters, survey.bodies(chapters, stop), strict=True) if words]
    if not filled:
        return None
    starts = {heading.at for heading in chapters}
    others = in_order(
        (heading for heading in candidate.dividers if heading.at not in starts),
        (heading for heading in merged if heading.at in apart),
        dividers(survey, chapters, filled, end),
        [back] if back else [],
    )
    ends, level = in_order(chapters, others), min(max(h.level for h in filled), SET_APART - 1)
    places = [heading.at for heading in ends]
    echoes = {at for heading in chapters for at in heading.echoes}
    passed_over = [
        heading
        for heading in survey.headings
        if heading.at not in echoes
        if heading.kind not in ("title", "number", "section") or 0 < heading.level <= level
        if not is_mention(heading) and not heading.is_one_of("also_in_stories")
        if (index := bisect.bisect(places, heading.at)) and places[index - 1] in starts
        if places[index - 1] != heading.at and survey.words(places[index - 1], heading.at)
    ]
    return Outline(candidate.style, chapters, others, passed_over)


def _without_teasers(survey: Survey, chapters: list[Heading], end: int) -> list[Heading]:
    """Drop a few lines under `Epilogue` or `Final Chapter Preview`, where the chapters go on after them."""
    usual = survey.usual(chapters, end)
    teasers = {
        heading.at
        for (heading, after), words in zip(pairwise(chapters), survey.bodies(chapters), strict=False)
        if heading.kind == "extra" and heading.is_one_of("closing") and (after.number or 0) > 1
        if words < usual / 5
    }
    return [heading for heading in chapters if heading.at not in teasers]


def _sizes(survey: Survey, outline: Outline) -> list[tuple[Heading, int]]:
    starts, ends = {heading.at for heading in outline.chapters}, in_order(outline.chapters, outline.others)
    return [(h, words) for h, words in zip(ends, survey.bodies(ends), strict=True) if h.at in starts]


def _plausibility(survey: Survey, outline: Outline) -> float:
    """1 for chapters of like size, counted in order, that hold the book and no other chapter's heading."""
    sizes = [words for _, words in _sizes(survey, outline) if words]
    first = outline.chapters[0]
    front = survey.words(0, first.at)
    if first.number == 2 and front:  # The first chapter has lost its heading.
        sizes, front = [front, *sizes], 0
    usual = statistics.median_low(sizes)
    held = sum(sizes) / (sum(sizes) + front)
    even = math.sqrt(min(1.0, 4 * usual / max(sizes)))
    scraps = sum(size < usual / 5 for size in sizes)
    breaks = sum(b.number not in (1, (a.number or 0) + 1) for a, b in steps(outline.chapters))
    missed = sum(heading.kind == "chapter" and not heading.doubtful for heading in outline.passed_over)
    faults = (scraps + breaks + missed) / (len(sizes) + missed)
    return held * even * (1 - min(faults, 1) / 2)
