"""Accounting for the lines of a split document: what is in no chapter, and which headings began none."""

import bisect
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from longform.display.wording import counted, listed
from longform.manuscripts.document import Document
from longform.manuscripts.headings import Heading, classify
from longform.manuscripts.matter import unnumbered_tail
from longform.manuscripts.outline import Outline
from longform.manuscripts.remarks import Remark, on_numbering
from longform.manuscripts.survey import SLIGHT

OFFER = "Give --parts N for N equal parts (1 keeps it whole), or --pattern REGEX to match the headings."
_TO_KEEP = " If that is story, head it Prologue, Interlude or Epilogue."


@dataclass
class Span:
    """The lines of one chapter."""

    heading: Heading
    end: int
    title: str
    headed: list[int]
    """Those that are its heading and not its text."""


def on_left_out(document: Document, outline: Outline, spans: Sequence[Span]) -> list[Remark]:
    """Remarks on every line that is in no chapter."""
    usual = statistics.median(document.words(span.heading.at, span.end) for span in spans)
    named = [heading.at for heading in outline.others if heading.kind == "matter"]

    def remark(place: str, gaps: Sequence[tuple[int, int]]) -> list[Remark]:
        if not (words := sum(document.words(*gap) for gap in gaps)):
            return []
        texts = (line.text for start, end in gaps for line in document.lines[start : min(end, start + 60)])
        began = " ".join(" ".join(islice(filter(None, texts), 60)).split()[:8])[:60]
        start, end = gaps[0]
        unnamed = document.words(start, next((at for at in named if start <= at < end), end))
        advice = _TO_KEEP if unnamed >= max(usual / 4, 300) else ""
        text = f"Left out {place}: {counted(words, 'word')}, from “{began}”.{advice}"
        return [Remark(kind="left_out", text=text, words=words)]

    between = [(n, (a.end, b.heading.at)) for n, (a, b) in enumerate(pairwise(spans), 1)]
    long = {n: gap for n, gap in between if document.words(*gap) >= SLIGHT}
    return [
        *remark("before the first chapter", [(0, spans[0].heading.at)]),
        *remark("between chapters", [gap for n, gap in between if n not in long]),
        *(one for n, gap in long.items() for one in remark(f"after chapter {n}", [gap])),
        *remark("after the last chapter", [(spans[-1].end, len(document.lines))]),
    ]


def on_merged(document: Document, outline: Outline, spans: Sequence[Span]) -> list[Remark]:
    """Remarks on headings that began no chapter. Those that read alike share one."""
    merged: dict[str, Counter[int]] = defaultdict(Counter)
    for n, span in enumerate(spans, 1):
        if _is_doubled(document, span.heading):
            merged["from a second heading"][n] = document.words(span.heading.at + 1, span.heading.end)
    starts = [span.heading.at for span in spans]
    firsts: dict[object, Heading] = {}
    for heading, after in zip(outline.passed_over, [*outline.passed_over[1:], None], strict=False):
        n = bisect.bisect(starts, heading.at)
        if n and heading.at < (end := spans[n - 1].end):
            first = firsts.setdefault(heading.name, heading)
            end = min(end, after.at) if after else end
            merged[f"from “{first.text[:60]}”"][n] += document.words(heading.at, end)
    return [
        Remark(
            kind="merged",
            text=f"Merged into chapter{'s' * (len(words) > 1)} {listed(list(map(str, words)), 8)}: "
            f"{counted(words.total(), 'word')}, {what}.",
            words=words.total(),
            chapter=min(words) if len(words) == 1 else None,
        )
        for what, words in merged.items()
    ]


def on_headings(document: Document, outline: Outline, spans: Sequence[Span]) -> list[Remark]:
    """Remarks on headings that have no text, or are out of step."""
    starts = [span.heading.at for span in spans]
    used = set(starts)
    empty = [f"“{h.text}”" for h in outline.chapters if h.at > starts[0] and h.at not in used and h.text]
    found = [Remark(text=f"No text is under {listed(empty)}.")] if empty else []
    found += on_numbering([span.heading.number for span in spans])
    parts = [heading.at for heading in outline.others if heading.kind == "part"]
    again = [
        str(n)
        for n, (a, b) in enumerate(pairwise(span.heading for span in spans), 2)
        if b.number == 1 < (a.number or 0) and a.kind == b.kind
        if bisect.bisect(parts, a.at) == bisect.bisect(parts, b.at)
    ]
    text = f"The numbering begins again at chapter {listed(again)}. Check that a new part begins there."
    found += [Remark(text=text)] if again else []
    tail = len(spans) - len(unnumbered_tail([span.heading for span in spans]))
    for n, span in enumerate(spans[tail:], tail + 1):
        words = document.words(span.heading.end, span.end)
        text = (
            f"Kept as chapter {n}, though it has no number: {counted(words, 'word')}, under "
            f"“{span.title[:60]}”. If that is not story, head it Afterword."
        )
        found.append(Remark(text=text, words=words, chapter=n))
    if len(spans) == 1:
        words = document.words(spans[0].heading.end, spans[0].end)
        text = f"Only one heading was found, so all {words:,} words are one chapter. {OFFER}"
        found.append(Remark(kind="odd_size", text=text, words=words, chapter=1))
    return found


def _is_doubled(document: Document, heading: Heading) -> bool:
    """Whether its later lines are more than its title."""
    return any(
        (echo := classify(document.lines[at])) and echo.kind != "title" for at in heading.echoes
    ) or any(document.lines[at].text == document.lines[heading.at].text for at in heading.echoes)
