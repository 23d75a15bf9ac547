"""The ways in which a book may be headed, each with the trust that it deserves.

From the most trusted: the contents list, or headings such as `CHAPTER IV.`; Markdown, Word or HTML headings
of one level; bare numbers that count upwards; `Part One`; short lines in capitals or bold. The most plausible
split wins: even chapters, counted in order, that hold the whole text.
"""

import bisect
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from longform.manuscripts.document import SET_APART, Entry, Line
from longform.manuscripts.headings import Heading, classify, undecorated
from longform.manuscripts.numerals import folded
from longform.manuscripts.survey import SLIGHT, Survey, in_order, is_mention

_LONG_PREFACE = 3_000  # words
_CAPTION_LINES = 7


@dataclass(frozen=True)
class Candidate:
    style: str
    trust: float
    """From 0 to 1: how surely headings of this style begin chapters."""
    chapters: Sequence[Heading]
    dividers: Sequence[Heading] = ()
    """Headings that are known to end a chapter and begin none."""


def candidates(survey: Survey) -> Iterator[Candidate]:
    """Of two that make equally good books, the earlier is meant to win."""
    yield from _listed(survey)
    yield from _named(survey)
    marked = [heading for heading in survey.of("title", "number", "chapter") if heading.level]
    for rank, found in enumerate(_levels(survey, marked)):
        yield Candidate("headings", 0.65 if rank else 0.8, found)
    yield Candidate("numbered headings", 0.6, _numbered(survey))
    parts, sections = (_most_usual(survey.of(kind)) for kind in ("part", "section"))
    yield Candidate("part headings", 0.5, [] if _only_group(survey, parts, sections) else parts)
    yield Candidate("part headings", 0.5, sections)
    yield Candidate("titles in capitals or bold", 0.4, _set_off(survey))


def _most_usual(headings: Sequence[Heading]) -> list[Heading]:
    """Those that use the same word as most."""
    headings = [heading for heading in headings if not is_mention(heading)]
    word = statistics.mode([heading.word for heading in headings] or [""])
    return [heading for heading in headings if heading.word == word]


def _listed(survey: Survey) -> Iterator[Candidate]:
    """The chapters that the book's contents list points to."""
    typed = {at: heading for heading in survey.headings for at in (heading.at, *heading.echoes)}
    pairs = [(entry, _pointed_at(entry, survey.lines, typed)) for entry in survey.document.contents]
    depths = [entry.depth for entry, heading in pairs if heading.kind == "chapter"]
    by_depth = in_order(replace(h, level=e.depth) for e, h in pairs if h.kind in ("title", "number"))
    if len(depths) > 1:
        depth, trust = statistics.mode(depths), 1.0
    elif levels := _levels(survey, by_depth):
        depth, trust = levels[0][0].level, 0.85
    else:
        return
    shown = in_order(heading for entry, heading in pairs if entry.depth <= depth)
    groups = {heading.at for entry, heading in pairs if entry.depth < depth or heading.kind == "part"}
    usual = survey.usual(shown)
    numbered = [heading.at for heading in shown if heading.kind in ("chapter", "extra")] * (len(depths) > 1)

    def is_apart(heading: Heading, words: int) -> bool:
        is_outside = bool(numbered) and not numbered[0] <= heading.at <= numbered[-1]
        return (
            heading.kind == "matter"
            or (heading.at in groups and words < SLIGHT)
            or (heading.kind == "title" and is_outside and words < usual / 4)
        )

    apart = [h for h, words in zip(shown, survey.bodies(shown), strict=True) if is_apart(h, words)]
    chapters = sorted(set(shown) - set(apart), key=lambda heading: heading.at)
    top = min((heading.level for heading in chapters), default=0)
    lower = [h for h in survey.of("title", "number", "chapter") if h.level > top > 0]
    if trust == 1 or not _only_group(survey, chapters, lower):
        yield Candidate("its contents list", trust, chapters, apart)


def _pointed_at(entry: Entry, lines: Sequence[Line], typed: dict[int, Heading]) -> Heading:
    """The heading on the entry's line, or else the entry itself as one."""
    named = classify(Line(entry.label, 1), entry.at) or Heading(entry.at, "title", entry.label)
    if (own := typed.get(entry.at)) and own.text and not own.doubtful and not is_mention(own):
        return replace(own, kind="matter", word=named.word) if named.kind == "matter" else own
    opens_on_picture = not lines[entry.at].text
    at, label = entry.at, folded(entry.label)
    if opens_on_picture:  # Its caption may come before the heading.
        below = range(at + 2, min(at + _CAPTION_LINES, len(lines)))
        at = next((one for one in below if lines[one].level and lines[one].text), at)
        is_named = at > entry.at and label.endswith(folded(lines[at].text[:400]))
        at = at if is_named else min(entry.at + 2, len(lines) - 1)
    text = folded(lines[at].text[:400])
    repeats = len(text) > 1 and (label.startswith(text) or label.endswith(text))
    return replace(
        named,
        text=undecorated(lines[at].text) if text == label else named.text,
        level=lines[entry.at].level,
        own_line=repeats or opens_on_picture,
        echoes=(at,) if repeats and opens_on_picture else (),
    )


def _named(survey: Survey) -> Iterator[Candidate]:
    """Headings that say `Chapter`: those of one level, as far as that goes, and then all."""
    named = _without_mentions(survey.of("chapter"))
    named = in_order(named, _in_gaps(named, survey.of("number")))
    levels = [level for level, _ in Counter(heading.level for heading in named).most_common()]
    choices = [(level, _filled_in(named, level)) for level in levels if level and len(levels) > 1]
    for level, found in [*choices, (next(iter(levels), 0), named)]:
        peers = [heading for heading in survey.of("title", "number", "part") if 0 < level == heading.level]
        peers = peers if level < SET_APART or level == levels[0] else []
        sections = _leading_sections(survey, found, level)
        merged = in_order(found, peers, sections)
        bodies = survey.bodies(merged)
        chapters = [h for h, words in zip(merged, bodies, strict=True) if h.kind != "part" or words >= SLIGHT]
        yield Candidate("chapter headings", 0.95, chapters)


def _in_gaps(named: Sequence[Heading], numbers: Sequence[Heading]) -> Iterator[Heading]:
    """Bare numbers that stand alone where just that chapter is missing."""
    places = [heading.at for heading in numbers]
    for a, b in pairwise(named):
        if b.number == (a.number or 0) + 2:
            between = numbers[bisect.bisect(places, a.at) : bisect.bisect(places, b.at)]
            yield from (one for one in between if len(between) == 1 and one.number == b.number - 1)


def _filled_in(named: Sequence[Heading], level: int) -> list[Heading]:
    """The headings of one level, and any other whose number they leave room for."""
    main = [heading for heading in named if heading.level == level]
    places = [heading.at for heading in main]
    kept: list[Heading] = []
    for heading in named:
        following = main[index] if (index := bisect.bisect(places, heading.at)) < len(main) else None
        due = (kept[-1].number or 0) + 1 if kept else 1
        if heading.level == level or (heading.number == due and not (following and following.number == due)):
            kept.append(heading)
    return kept


def _leading_sections(survey: Survey, chapters: Sequence[Heading], level: int) -> list[Heading]:
    """Letters and the like that are headed as the chapters are, or that come before them all."""
    first = next(
        (h.at for h, words in zip(chapters, survey.bodies(chapters), strict=True) if words >= SLIGHT), 0
    )
    sections = [heading for heading in survey.of("section") if not is_mention(heading)]
    return [heading for heading in sections if 0 < level == heading.level or heading.at < first]


def _without_mentions(headings: Sequence[Heading]) -> list[Heading]:
    """Drop sentences such as `Chapter 3. That was where he stopped.`, unless chapter 3 is due."""
    sure = [heading for heading in headings if not heading.doubtful]
    are_titles = sum(map(is_mention, sure)) > len(sure) / 2
    word = statistics.mode([heading.word for heading in sure] or [""])

    def in_doubt(heading: Heading) -> bool:
        is_glued = heading.rest[:1].isalpha() and heading.word != word and not heading.level
        return heading.doubtful or is_glued or (is_mention(heading) and not are_titles)

    sure = [heading for heading in headings if not in_doubt(heading)]
    places, marks = [heading.at for heading in sure], {_mark(heading) for heading in sure}
    kept: list[Heading] = []
    for heading, after in zip(headings, [*headings[1:], None], strict=False):
        due = (kept[-1].number or 0) + 1 if kept else 1
        if not in_doubt(heading):
            kept.append(heading)
            continue
        following = sure[index] if (index := bisect.bisect(places, heading.at)) < len(sure) else None
        number = due if heading.number is None else heading.number
        leads_on = (
            after is not None and after.number == number + 1 and (number == 1 or number > due or not kept)
        )
        if (number != due and not (leads_on and heading.doubtful)) or (
            following and following.number == number
        ):
            continue
        # With no later number to vouch for it, a sentence must at least be set out as the titles are.
        reads_on = is_mention(heading) or heading.title[:1].islower() or _mark(heading) == "glued"
        if following or not sure or not reads_on or _mark(heading) in marks:
            kept.append(replace(heading, number=number))
    return kept


def _mark(heading: Heading) -> str:
    """What parts its number from its title."""
    if not heading.title:
        return "none"
    mark = heading.rest.lstrip()[0]
    return mark if mark in ":.,-–—：" else "glued" if heading.rest[0].isalpha() else "space"


def _levels(survey: Survey, marked: Sequence[Heading]) -> list[list[Heading]]:
    """The headings of each level that recurs and does not merely group the next, the highest first."""
    by_level = [[h for h in marked if h.level == level] for level in sorted({h.level for h in marked})]
    recurring = [found for found in by_level if len(found) > 1]
    return [found for found, lower in pairwise([*recurring, []]) if not _only_group(survey, found, lower)]


def _only_group(survey: Survey, headings: Sequence[Heading], lower: Sequence[Heading]) -> bool:
    merged = in_order(headings, lower)
    words = dict(zip((heading.at for heading in merged), survey.bodies(merged), strict=True))
    own = [words[heading.at] for heading in headings]
    return len(lower) > len(headings) > 0 and not min(own) and max(own) < SLIGHT


def _numbered(survey: Survey) -> list[Heading]:
    """Bare numbers, where they count upwards through most of the book."""
    chains, total = [], survey.words()
    open_parts = {b.at for a, b in pairwise(survey.headings) if a.kind == "part" and b.number == 1}
    for numeral in ("roman", "digits", "han", "words", "ordinal"):
        found = [heading for heading in survey.of("number") if heading.word == numeral]
        items = {
            heading.at
            for (a, b), words in zip(pairwise(found), survey.bodies(found), strict=False)
            if b.number == (a.number or 0) + 1 and (not words or _adjoin(survey, a, b))
            for heading in (a, b)
        }
        chain = _counting([heading for heading in found if heading.at not in items], open_parts)
        early = chain and survey.words(0, chain[0].at) <= min(total / 2, max(total / 4, _LONG_PREFACE))
        if len(chain) > 1 and early and not _are_page_numbers(survey, chain):
            chains.append(chain)
    # Sections within chapters begin again at 1 more often than chapters do.
    return min(chains, key=lambda c: (max(1, sum(h.number == 1 for h in c)), -len(c)), default=[])


def _adjoin(survey: Survey, a: Heading, b: Heading) -> bool:
    """Whether headings are items of one list, the first of which may run over a few lines."""
    between = survey.lines[a.at + 1 : min(b.at, a.at + 6)]
    return bool(a.title) and len(between) < 5 and all(line.text.startswith((" ", "\t")) for line in between)


def _counting(headings: Sequence[Heading], open_parts: set[int]) -> list[Heading]:
    """Those that count upwards, from 1 again after a part. One may be missing, repeated or mistyped."""
    chain: list[Heading] = []
    last = 0
    for heading, after in zip(headings, [*headings[1:], None], strict=False):
        number, following = heading.number or 0, after.number if after else None
        is_due = number == last + 1 and (bool(chain) or following != 1)
        is_due |= bool(chain) and heading.at in open_parts
        is_alike = len(chain) > 1 and bool(heading.title) == bool(chain[-1].title)
        leads_on = following == number + 1 and (number in (1, last + 2) or (is_alike and number == last))
        if is_due or leads_on or (is_alike and following is None and number in (last, last + 2)):
            chain.append(heading)
            last = number
        elif chain and bool(heading.title) == bool(chain[-1].title) and following == last + 2:
            chain.append(heading)
            last += 1
    return chain


def _are_page_numbers(survey: Survey, chain: Sequence[Heading]) -> bool:
    following = ("".join(line.text for line in survey.lines[h.at + 1 : h.at + 5]).lstrip() for h in chain)
    return sum(text[:1].islower() for text in following) > len(chain) / 4


def _set_off(survey: Survey) -> list[Heading]:
    """Short lines in capitals or bold, if they divide the whole book into chapters of some length."""
    known = {heading.at for heading in survey.of("matter", "extra", "part", "section")}
    found = [
        Heading(at, "title", undecorated(text))
        for at, line in enumerate(survey.lines)
        if 2 < len(text := line.text.strip()) < 70
        and (text.isupper() or text[:2] == text[-2:] == "**")
        and undecorated(text)[:1].isalnum()
        and undecorated(text)[-1].isalnum()
        and undecorated(text).lower() != "the end"
        and at not in known
        and not (at and survey.lines[at - 1].text)
    ]
    bodies = [words for words in survey.bodies(found) if words]
    if len(bodies) < 3:
        return []
    longest, usual = max(*bodies, survey.words(0, found[0].at)), statistics.median(bodies)
    return found if usual >= 200 and longest <= 4 * usual else []
