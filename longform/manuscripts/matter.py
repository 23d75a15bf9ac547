"""What is not story though it is headed like one: contents lists, outlines and notes."""

import bisect
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from longform.manuscripts.heading_words import any_of
from longform.manuscripts.headings import Heading
from longform.manuscripts.survey import SLIGHT, Survey, in_order, is_mention, steps

_PLAN = re.compile(rf"(?<![a-z]){any_of('plan')}(?![a-z])", re.IGNORECASE)
_ABOUT_THE_STORY = re.compile(rf"(?<![a-zа-я]){any_of('about_the_story')}(?![a-zа-я])", re.IGNORECASE)


def contents_lines(survey: Survey, headings: Sequence[Heading], end: int) -> set[int]:
    """The lines of a contents list: headings in a row, with little under them, that are found again."""
    bodies = survey.bodies(headings, end)
    names = [heading.name for heading in headings]
    fullest: dict[object, int] = defaultdict(int)
    for name, words in zip(names, bodies, strict=True):
        fullest[name] = max(fullest[name], words)
    last = {name: index for index, name in enumerate(names)}
    listed: set[int] = set()
    row: list[int] = []
    for index, (name, words) in enumerate(zip(names, bodies, strict=True)):
        if not words or (words < SLIGHT and 5 * words < fullest[name]):
            row.append(index)
            continue
        # The last entry is followed by whatever else comes before the first chapter.
        if row and last[name] > index and all(last[names[i]] > i for i in row[-2:]):
            before = headings[row[-1]].number
            counts_on = before is not None and (headings[index].number or 0) > before
            is_new = name != 1 and name not in {names[i] for i in row}
            if counts_on or (len(row) > 1 and (is_new or names[index + 1] == names[row[0]])):
                row.append(index)
        listed.update(row if len(row) > 1 and any(last[names[i]] > i for i in row) else ())
        row = []
    is_part = bool(row) and row[0] > 0 and _has_later_part(survey, headings[row[0] - 1], headings[row[0]])
    listed.update(row if len(row) > 1 and not is_part and all(fullest[names[i]] for i in row) else ())
    return {headings[index].at for index in listed}


def back_matter(survey: Survey, headings: Sequence[Heading]) -> Heading | None:
    """The heading, such as `Outline` or `Notes`, after which the story does not go on."""
    places = [heading.at for heading in headings]
    signs = [heading for heading in survey.of("matter") if places and heading.at > places[0]]
    if last := next((heading for heading in reversed(headings) if heading.kind == "chapter"), None):
        above = (h for h in survey.of("title") if h.at > last.at and 0 < h.level < last.level)
        plans = (h for h in survey.of("title") if h.at > places[0] and _PLAN.search(h.text))
        signs = in_order(signs, above, plans)
    for sign in signs[-50:]:  # A serial may have a note after every chapter.
        before = headings[: bisect.bisect_left(places, sign.at)]
        after = headings[bisect.bisect(places, sign.at) :]
        if after and not _goes_on(survey, before, sign, after):
            return sign
    return None


def unnumbered_tail(chapters: Sequence[Heading]) -> Sequence[Heading]:
    """The plain titles that follow the last of a book's numbered chapters."""
    end = len(chapters)
    while end and chapters[end - 1].kind == "title":
        end -= 1
    numbered = sum(heading.number is not None for heading in chapters)
    return chapters[end:] if numbered > max(1, sum(h.kind == "title" for h in chapters[:end])) else []


def closing_notes(survey: Survey, chapters: Sequence[Heading], end: int) -> Sequence[Heading]:
    """The last headings, from one such as `Themes and Motifs` on.

    Where no chapter has a number, such a title may be a chapter's, so it must be the last and slight.
    """
    tail = unnumbered_tail(chapters)
    if not tail and len(chapters) > 2 and chapters[-1].kind == "title":
        is_slight = survey.words(chapters[-1].end, end) < survey.usual(chapters, end) / 2
        tail = chapters[-1:] if is_slight else []
    return next((tail[at:] for at, heading in enumerate(tail) if _ABOUT_THE_STORY.search(heading.text)), [])


def _goes_on(survey: Survey, before: Sequence[Heading], sign: Heading, after: Sequence[Heading]) -> bool:
    level = before[-1].level
    size, later = survey.usual(before, sign.at), survey.usual(after)
    is_plan, is_smaller = sign.is_one_of("plan"), later < size / 2
    if (
        size <= later / 2
        or (sign.level > level > 0 and not is_smaller)
        or _has_later_part(survey, sign, after[0])
    ):
        return True
    counted = [h.number for h in before if h.number is not None]
    number = next((h.number for h in after if h.number is not None), None)
    if sign.kind == "title":  # It only mentions an outline, or stands above the last chapter's level.
        if number is not None:
            return not (counted and number < counted[-1] and later < 0.8 * size)
        return not (is_smaller and sign.level < level) or any(heading.kind == "extra" for heading in after)
    if counted and number is not None:
        if number > counted[-1] or (number == counted[-1] > 1):
            return not (is_plan and is_smaller and 0 < sign.level < level)
        return not (is_plan or is_smaller)
    names = {heading.name for heading in before}
    repeats = sum(heading.name in names for heading in after) > len(after) / 2
    owns = 0 < sign.level < min(heading.level for heading in after)
    if any(heading.kind == "extra" for heading in after) and not (repeats or (owns and is_plan)):
        return True
    return not (
        (repeats and (is_plan or is_smaller))
        or (owns and (is_plan or is_smaller or len(before) > 1))
        or counted
    )


def _has_later_part(survey: Survey, since: Heading, chapter: Heading) -> bool:
    """Whether a second or later part begins between them."""
    index = bisect.bisect(survey.headings, since.at, key=lambda heading: heading.at)
    end = bisect.bisect_left(survey.headings, chapter.at, key=lambda heading: heading.at)
    parts = (h for h in survey.headings[index:end] if h.kind == "part" and not is_mention(h))
    return any((part.number or 0) > 1 for part in parts)


def plan_lines(survey: Survey, headings: Sequence[Heading], end: int) -> set[int]:
    """The headings of an outline before or after the story: a second, slighter count of its chapters."""
    starts = [
        b.at for a, b in steps(headings) if b.kind != "section" and (b.number or 0) <= 1 < (a.number or 0)
    ]
    if not starts:
        return set()
    places = [heading.at for heading in headings]
    cuts = [bisect.bisect_left(places, at) for at in starts]
    cuts = [
        cut - (headings[cut - 1].kind == "extra" and headings[cut - 1].is_one_of("opening")) for cut in cuts
    ]
    runs = [headings[a:b] for a, b in pairwise([0, *cuts, len(headings)])]
    ends = [*(run[0].at for run in runs[1:]), end]
    sizes = [survey.usual(run, stop) for run, stop in zip(runs, ends, strict=True)]
    found: set[int] = set()
    for index, other in ((0, 1), (len(runs) - 1, len(runs) - 2)):
        run, (earlier, later) = runs[index], (runs[i] for i in sorted((index, other)))
        if _has_later_part(survey, earlier[-1], later[0]):
            continue
        signs = [h for h in survey.of("matter") if not index and h.at < run[0].at and h.is_one_of("plan")]
        titles = {heading.title for heading in runs[other] if heading.title}
        is_echo = sum(heading.title in titles for heading in run) > len(run) / 2
        is_sure = any(not survey.words(h.at, run[0].at) for h in signs) or survey.is_list(
            run[0].end, ends[index]
        )
        if sizes[index] < sizes[other] * (2 if is_sure else 0.6 if signs or is_echo else 0.34):
            found.update(heading.at for heading in run)
    return found


def dividers(
    survey: Survey, chapters: Sequence[Heading], filled: Sequence[Heading], end: int
) -> list[Heading]:
    """The headings before line `end` that end a chapter and begin none."""
    taken = {heading.at for heading in chapters}
    level, first, last = max(heading.level for heading in filled), filled[0].at, filled[-1].at
    others = [heading for heading in survey.headings if heading.at not in taken and heading.at < end]
    groups = [
        heading
        for heading in others
        if heading.kind in ("part", "section", "title") and heading.at < last and not is_mention(heading)
        if 0 < heading.level < level or heading.kind == "part"
    ]
    merged = in_order(chapters, groups)
    slight = {h.at for h, words in zip(merged, survey.bodies(merged), strict=True) if words < SLIGHT}
    within = [heading for heading in others if first < heading.at < last and heading.at not in slight]
    names, levels = {heading.name for heading in within}, {heading.level for heading in within}
    usual = survey.usual(filled[:-1], last)

    def is_apart(heading: Heading) -> bool:
        # What other chapters hold too is part of the last.
        closes = heading.at > last and survey.words(last, heading.at) >= usual / 2
        if heading.kind == "title":
            is_notes = closes and heading.level not in levels and survey.is_list(heading.end, end)
            return is_notes or (closes and 0 < heading.level < level and heading.level not in levels)
        if heading.kind != "matter":
            return False
        if heading.level and (heading.level <= level or not level or heading.at < first):
            return True
        if heading.level or heading.rest or heading.is_one_of("also_in_stories"):
            return closes and heading.name not in names
        return not first < heading.at < last

    return in_order((heading for heading in groups if heading.at in slight), filter(is_apart, others))
