"""From a document to chapters. Whatever is left out is said."""

import bisect
import dataclasses
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from longform.errors import InputError
from longform.manuscripts.account import OFFER, Span, on_headings, on_left_out, on_merged
from longform.manuscripts.document import LONGEST_TITLE, Document, Line, Manuscript
from longform.manuscripts.heading_words import any_of
from longform.manuscripts.headings import Heading, classify, is_sentence, undecorated
from longform.manuscripts.outline import Outline, find_outline
from longform.manuscripts.plain import prose
from longform.manuscripts.remarks import left_out
from longform.manuscripts.survey import in_order
from longform.store.records import GivenChapter
from longform.words import count_words

MOST_CHAPTERS = 5_000
NO_HEADINGS = "no headings"
_SENTENCE = re.compile(r"(?<=[.!?…])(?=\s)|(?<=[.!?…][\"”’'])(?=\s)|(?<=[。！？])")
"""Cuts that lose no character, so that the pieces join up again. `slop.language` trims its sentences."""
_START = re.compile(r"\W*(?:start of (?:th\w+ )?project gutenberg|end\W*the small print)", re.IGNORECASE)
_END = re.compile(r"\W*end of (?:th\w+ )?project gutenberg", re.IGNORECASE)
_THE_END = re.compile(rf"(?!\s*[\"“‘'「『«])\W*_?{any_of('end')}_?\W*")
_NOTICE = re.compile(rf"\W*{any_of('notice')}", re.IGNORECASE)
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
    document = within_licence(document)
    outline = _by_pattern(document, how.pattern) if how.pattern else find_outline(document)
    if outline and len(outline.chapters) > MOST_CHAPTERS:
        raise InputError(f"{name} has more than the limit of {MOST_CHAPTERS:,} chapters. {OFFER}")
    book = Manuscript(name, [], NO_HEADINGS, remarks=list(document.remarks))
    if outline and (spans := _spans(document, outline, bool(how.parts))):
        book.split_by = outline.style
        book.chapters = [_chapter(document, span) for span in spans]
        book.heading_words = sum(document.words(at, at + 1) for span in spans for at in span.headed)
        book.remarks += on_left_out(document, outline, spans)
        if not how.parts:
            book.remarks += on_merged(document, outline, spans) + on_headings(document, outline, spans)
    elif whole := prose(document.lines, document.wrapped):
        book.chapters = [GivenChapter(text=whole)]
    if how.parts and book.chapters:
        book.chapters, book.split_by = equal_parts(book.chapters, how.parts, name), "equal parts"
    first = next((line for line in document.lines if line.text), Line(""))
    is_title = first.level == 1 and not any(first.text in chapter.title for chapter in book.chapters)
    book.title = document.title or (undecorated(first.text) if is_title else "")
    return book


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
        Heading(at, "title", undecorated(line.text), rest=line.text)
        for at, line in enumerate(document.lines)
        if line.text
        and any(
            map(pattern.search, {line.text, line.text.strip(), f"{'#' * line.level} {line.text}".strip()})
        )
    ]
    return Outline("--pattern", found) if found else None


def _spans(document: Document, outline: Outline, keep_opening: bool) -> list[Span]:
    starts = {heading.at for heading in outline.chapters}
    headings = in_order(outline.chapters, outline.others)
    ends = [*(heading.at for heading in headings[1:]), len(document.lines)]
    spans = [
        Span(h, end, h.text, [h.at, *h.echoes] if h.own_line else [])
        for h, end in zip(headings, ends, strict=True)
        if h.at in starts and document.words(h.end, end)
    ]
    if not spans:
        return []
    usual = statistics.median(document.words(span.heading.end, span.end) for span in spans[len(spans) // 2 :])
    is_listed = bool(document.contents) and outline.style != "--pattern"
    while (first := spans[0].heading).kind == "title" and (first.level or is_listed):
        if document.words(first.end, spans[0].end) >= min(usual / 10, 150):
            break
        del spans[0]  # A title page.
    last = spans[-1]
    usual_notes = {heading.word for heading in outline.passed_over if heading.at < last.heading.at}
    cut = last.heading.end + _story_end(document.lines[last.heading.end : last.end], usual_notes)
    last.end = cut if document.words(last.heading.end, cut) else last.end
    _take_titles(document, spans)
    opening = document.words(0, headings[0].at)
    unheaded = first.number is None and first.kind != "extra" and opening >= usual / 2
    if opening and (first.number == 2 or unheaded or (keep_opening and opening > usual / 2)):
        spans.insert(0, Span(Heading(0, "title", "", own_line=False), headings[0].at, "", []))
    return spans


def _take_titles(document: Document, spans: Sequence[Span]) -> None:
    """Add to each heading the title under it, if most have one, or the lines that it is wrapped onto."""
    bodies = [document.lines[span.heading.end : span.end] for span in spans]
    below = [
        _title_below(body) if span.heading.own_line and not span.heading.title else 0
        for span, body in zip(spans, bodies, strict=True)
    ]
    titled = sum(map(bool, below)) > len(spans) / 2
    for span, body, used in zip(spans, bodies, below, strict=True):
        if titled and used:
            span.title = f"{span.title.rstrip('.:')}: {undecorated(body[used - 1].text)}".removeprefix(": ")
        elif document.wrapped and len(span.title) > 55 and not span.heading.level:
            used = next((at for at, line in enumerate(body[:5]) if not line.text), 0)
            used = used if any(line.text for line in body[used:]) else 0
            span.title = " ".join([span.title, *(line.text for line in body[:used])])
        else:
            continue
        span.headed += range(span.heading.end, span.heading.end + used)


def _title_below(body: Sequence[Line]) -> int:
    """How many lines to take, if the first that is not blank is a title."""
    at = next(at for at, line in enumerate(body) if line.text)
    line, text = body[at], undecorated(body[at].text).strip('"“”')
    alone = at + 1 < len(body) and not body[at + 1].text
    looks_it = alone and len(text) <= 80 and (text.isupper() or text[-1:].isalnum()) and not is_sentence(text)
    # A section's number, a large initial set apart from its word, or a paragraph in a heading's style.
    is_text = bool(re.fullmatch(r"\W*[1A-Z一]\W*", text)) or len(text) > LONGEST_TITLE
    more = any(one.text for one in body[at + 1 :])
    return at + 1 if (line.level or looks_it) and not is_text and more else 0


def _chapter(document: Document, span: Span) -> GivenChapter:
    lines, start = document.lines, span.heading.at
    if not any(document.words(at, at + 1) for at in range(start, span.heading.end) if at not in span.headed):
        start = span.heading.end  # Only a rule stands between two headings.
    body = [lines[at] for at in range(start, span.end) if at not in span.headed]
    return GivenChapter(text=prose(body, document.wrapped), title=" ".join(span.title.split()))


def within_licence(document: Document) -> Document:
    """The document between Project Gutenberg's header and its licence, or else all of it."""
    lines = document.lines
    start = next((at + 1 for at, line in enumerate(lines) if _START.match(line.text[:200])), 0)
    end = next((at for at in range(start, len(lines)) if _END.match(lines[at].text[:200])), len(lines))
    if (start, end) == (0, len(lines)):
        return document
    words = sum(count_words(line.text) for line in [*lines[:start], *lines[end:]])
    return dataclasses.replace(
        document,
        lines=lines[start:end],
        contents=[dataclasses.replace(e, at=e.at - start) for e in document.contents if start <= e.at < end],
        remarks=[*document.remarks, *left_out("Project Gutenberg's header and licence", words)],
    )


def _story_end(lines: Sequence[Line], usual_notes: set[str]) -> int:
    """Where the last chapter stops: at `THE END` in its second half, or at a closing notice."""
    ends = (at for at, line in enumerate(lines) if len(line.text) < 200 and _THE_END.fullmatch(line.text))
    notices = range(max(len(lines) // 2, len(lines) - _NOTICE_WITHIN), len(lines))
    return min(
        next((at for at in ends if at >= len(lines) // 2), len(lines)),
        next((at for at in notices if _is_notice(lines[at].text[:150], usual_notes)), len(lines)),
    )


def _is_notice(text: str, usual_notes: set[str]) -> bool:
    """Whether it is a line of copyright, or begins like `Author's note:` as none in other chapters does."""
    heading = classify(Line(text))
    if heading and heading.kind == "matter" and heading.rest.lstrip()[:1] in (":", "："):
        return heading.word not in usual_notes
    return bool(_NOTICE.match(text))
