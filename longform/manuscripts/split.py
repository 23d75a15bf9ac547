"""From a document to chapters. Whatever is left out is said."""

import bisect
import dataclasses
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from longform.errors import InputError
from longform.manuscripts.document import LONGEST_TITLE, Document, Line, Manuscript
from longform.manuscripts.headings import Heading, is_sentence, undecorated
from longform.manuscripts.outline import Outline, find_outline
from longform.manuscripts.plain import prose
from longform.store.records import GivenChapter
from longform.words import count_words

MOST_CHAPTERS = 5_000
NO_HEADINGS = "no headings"
OFFER = "Give --parts N for N equal parts (1 keeps it whole), or --pattern REGEX to match the headings."
_TO_KEEP = " If that is story, head it Prologue, Interlude or Epilogue."
_SENTENCE = re.compile(r"(?<=[.!?…])(?=\s)|(?<=[.!?…][\"”’'])(?=\s)|(?<=[。！？])")
_START = re.compile(r"\W*(?:start of (?:th\w+ )?project gutenberg|end\W*the small print)", re.IGNORECASE)
_END = re.compile(r"\W*end of (?:th\w+ )?project gutenberg", re.IGNORECASE)
_THE_END = re.compile(r"\W*_?(?:THE END|The End|FINIS|FIN)_?\W*")
_NOTICE = re.compile(
    r"\W*(?:©|copyright (?:©|\(c\)|\d{4})|all rights reserved|isbn[ :-]+\d"
    r"|this (?:work|e?book|story|text) is (?:licensed|released|distributed) under)",
    re.IGNORECASE,
)
_NOTICE_WITHIN = 30  # lines of the end


@dataclass(frozen=True)
class Splitting:
    """How the user asked for a book to be split."""

    pattern: re.Pattern[str] | None = None
    parts: int | None = None

    @classmethod
    def checked(cls, pattern: str | None, parts: int | None) -> "Splitting":
        if pattern is not None and parts is not None:
            raise InputError("--pattern and --parts are two ways to split. Give one of them.")
        if parts is not None and not 1 <= parts <= MOST_CHAPTERS:
            raise InputError(f"--parts must be from 1 to {MOST_CHAPTERS:,}, not {parts}.")
        try:
            return cls(None if pattern is None else re.compile(pattern), parts)
        except re.error as error:
            raise InputError(f"--pattern is not a regular expression: {error}. Correct it.") from None


def split(document: Document, name: str, how: Splitting) -> Manuscript:
    """A document without headings becomes one chapter, with `split_by` set to `NO_HEADINGS`."""
    start, end = within_licence(document.lines)
    notes = list(document.notes)
    if licence := _words([*document.lines[:start], *document.lines[end:]]):
        notes.append(f"Left out: Project Gutenberg's header and licence ({licence:,} words).")
    document = dataclasses.replace(document, lines=document.lines[start:end])
    outline = _by_pattern(document, how.pattern) if how.pattern else find_outline(document)
    if outline and len(outline.chapters) > MOST_CHAPTERS:
        raise InputError(f"{name} has more than the limit of {MOST_CHAPTERS:,} chapters. {OFFER}")
    chapters = _chapters(document, outline, notes, bool(how.parts)) if outline else []
    style = outline.style if outline and chapters else NO_HEADINGS
    if not chapters and (whole := prose(document.lines, document.wrapped)):
        chapters = [GivenChapter(text=whole)]
    if how.parts and chapters:
        chapters, style = equal_parts(chapters, how.parts, name), "equal parts"
    first = next((line for line in document.lines if line.text), Line(""))
    is_title = first.level == 1 and not any(first.text in chapter.title for chapter in chapters)
    title = document.title or (undecorated(first.text) if is_title else "")
    return Manuscript(name, chapters, style, title, notes=notes)


def equal_parts(chapters: Sequence[GivenChapter], parts: int, name: str) -> list[GivenChapter]:
    """Cut between paragraphs, or between sentences inside a paragraph that is too long for that."""
    text = "\n\n".join(chapter.text for chapter in chapters)
    longest = len(text) / parts / 4
    pieces = [
        piece
        for line in text.splitlines(keepends=True)
        for piece in (_SENTENCE.split(line) if len(line) > longest else [line])
    ]
    totals = [0, *accumulate(map(count_words, pieces))]
    cuts = [0]
    for part in range(1, parts):
        target = totals[-1] * part / parts
        after = bisect.bisect_left(totals, target)
        cuts.append(after - (after > 0 and target - totals[after - 1] < totals[after] - target))
    texts = ["".join(pieces[a:b]).strip() for a, b in pairwise([*cuts, len(pieces)])]
    if not all(map(count_words, texts)):
        raise InputError(f"{name} has too few sentences for {parts} equal parts. Lower --parts.")
    return [GivenChapter(text=part) for part in texts]


def _by_pattern(document: Document, pattern: re.Pattern[str]) -> Outline | None:
    found = [
        Heading(at, "title", undecorated(line.text), title=line.text)
        for at, line in enumerate(document.lines)
        if line.text
        and any(
            map(pattern.search, {line.text, line.text.strip(), f"{'#' * line.level} {line.text}".strip()})
        )
    ]
    return Outline("--pattern", found, []) if found else None


def _chapters(
    document: Document, outline: Outline, notes: list[str], keep_opening: bool
) -> list[GivenChapter]:
    lines, starts = document.lines, {heading.at for heading in outline.chapters}
    headings = sorted([*outline.chapters, *outline.others], key=lambda heading: heading.at)
    ends = [*(heading.at for heading in headings[1:]), len(lines)]
    sections = [(h, lines[h.at + 1 : end]) for h, end in zip(headings, ends, strict=True)]
    kept = _joined([(h, body) for h, body in sections if h.at in starts], notes)
    if not kept:
        return []
    usual = statistics.median(_words(body) for _, body in kept[len(kept) // 2 :])
    while kept[0][0].kind == "title" and kept[0][0].level and _words(kept[0][1]) < min(usual / 10, 150):
        del kept[0]  # A title page.
    first, last = kept[0][0], kept[-1][0]
    cut = story_end(kept[-1][1])
    closing = kept[-1][1][cut:] if _words(kept[-1][1][:cut]) else []
    kept[-1] = (last, kept[-1][1][: len(kept[-1][1]) - len(closing)])
    titled = sum(bool(_title_below(body)) for h, body in kept if not h.title) > len(kept) / 2
    chapters = [_chapter(heading, body, document.wrapped, titled) for heading, body in kept]

    front = lines[: first.at]
    opening = lines[: headings[0].at]
    unheaded = first.number is None and first.kind != "extra" and _words(opening) >= usual / 2
    if _words(opening) and (first.number == 2 or unheaded or (keep_opening and _words(opening) > usual / 2)):
        chapters.insert(0, GivenChapter(text=prose(opening, document.wrapped)))
        front = lines[headings[0].at : first.at]
    others = [(h, [lines[h.at], *body]) for h, body in sections if h.at not in starts]
    between = [line for h, body in others if first.at < h.at < last.at for line in body]
    back = [*closing, *(line for h, body in others if h.at > last.at for line in body)]
    for place, left in (
        ("before the first chapter", front),
        ("between chapters", between),
        ("after the last chapter", back),
    ):
        if words := _words(left):
            began = " ".join(" ".join(line.text for line in left[:60]).split()[:8])[:60]
            notes.append(f"Left out {place}: {words:,} {'word' if words == 1 else 'words'}, from “{began}”.")
            notes[-1] += _TO_KEEP if words >= max(usual / 4, 300) else ""
    notes += numbering_notes([heading.number for heading, _ in kept])
    return chapters


def numbering_notes(numbers: Sequence[int | None]) -> list[str]:
    """Notes on gaps and repeats in the numbering. Numbers may begin again at 1, after a part."""
    known = [number for number in numbers if number is not None]
    odd = [f"{a} to {b}" for a, b in pairwise(known) if b not in (1, a + 1) or a == b]
    return [f"The numbering goes from {', '.join(odd[:5])}. Check the split."] if odd else []


def _joined(
    sections: Sequence[tuple[Heading, list[Line]]], notes: list[str]
) -> list[tuple[Heading, list[Line]]]:
    """Join `Chapter 1` to a title straight under it. Any other heading with no text is no chapter."""
    kept: list[tuple[Heading, list[Line]]] = []
    above = None
    for heading, body in sections:
        if above and above.kind != "title" and not above.title and heading.kind == "title":
            heading = dataclasses.replace(above, text=f"{above.text}: {heading.text}", title=heading.text)
        elif above and kept and above.number != heading.number:
            notes.append(f"Left out: “{above.text}”, which has no text.")
        above = None if _words(body) else heading
        if not above:
            kept.append((heading, body))
    if above and kept:
        notes.append(f"Left out: “{above.text}”, which has no text.")
    return kept


def _chapter(heading: Heading, body: list[Line], wrapped: bool, titled: bool) -> GivenChapter:
    title, used = heading.text, 0
    if titled and not heading.title and (used := _title_below(body)):
        title = f"{title.rstrip('.:')}: {undecorated(body[used - 1].text)}"
    elif wrapped and len(title) > 55 and not heading.level:
        used = next((at for at, line in enumerate(body[:5]) if not line.text), 0)
        title = " ".join([title, *(line.text for line in body[:used])])
    return GivenChapter(text=prose(body[used:], wrapped), title=" ".join(title.split()))


def _title_below(body: Sequence[Line]) -> int:
    """How many lines to take, if the first that is not blank is a title."""
    at = next(at for at, line in enumerate(body) if line.text)
    line, text = body[at], undecorated(body[at].text).strip('"“”')
    alone = at + 1 < len(body) and not body[at + 1].text
    looks_it = alone and len(text) <= 80 and (text.isupper() or text[-1:].isalnum()) and not is_sentence(text)
    # A section's number, a large initial set apart from its word, or a paragraph in a heading's style.
    is_text = bool(re.fullmatch(r"\W*[1A-Z]\W*", text)) or len(text) > LONGEST_TITLE
    more = any(one.text for one in body[at + 1 :])
    return at + 1 if (line.level or looks_it) and not is_text and more else 0


def _words(lines: Sequence[Line]) -> int:
    return sum(count_words(line.text) for line in lines)


def within_licence(lines: Sequence[Line]) -> tuple[int, int]:
    """The lines between Project Gutenberg's header and its licence, or else all of them."""
    start = next((at + 1 for at, line in enumerate(lines) if _START.match(line.text[:200])), 0)
    ends = (at for at in range(start, len(lines)) if _END.match(lines[at].text[:200]))
    return start, next(ends, len(lines))


def story_end(lines: Sequence[Line]) -> int:
    """Where the last chapter stops: at `THE END` in its second half, or at a closing notice."""
    for at in range(len(lines) // 2, len(lines)):
        text = lines[at].text[:200]
        if _THE_END.fullmatch(text) and not text.lstrip().startswith(('"', "“", "‘", "'")):
            return at
        if at >= len(lines) - _NOTICE_WITHIN and _NOTICE.match(text):
            return at
    return len(lines)
