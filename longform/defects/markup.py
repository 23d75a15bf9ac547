"""Markup that has run away: emphasis on every few words, or prose that turns into lists and headings."""

import re
from dataclasses import dataclass

from longform.defects.kinds import Defect
from longform.defects.passages import Span, densest, lines

RATE = 40
"""Spans of emphasis per 1,000 words."""
FEWEST_SPANS = 15
LAYOUT_SHARE = 0.5
FEWEST_LINES = 8
RISE = 3
"""A layout counts only if it takes this many times its share of the first chapter."""

_EMPHASIS = re.compile(
    r"\*(?<![*\\]\*)\*{0,2}+[^\s*][^*\n]*+\*{1,3}"
    r"|_(?<!\w_)_?+[^\s_][^_\n]*+_{1,2}(?!\w)"
    r"|<(?:i|b|em|strong|u)>[^<\n]*+</\w{1,6}>"
    r"|~~[^~\n]++~~"
)
_LABEL = re.compile(
    r"(?:[->•*] |\d{1,2}\. )?(\*\*?)[^*\n]{1,40}(?:[:：]\1|\1[:：])|\*\*[^*\n.!?]{1,30}\*\*(?: \(.*\))?$"
)
"""A line that a label opens, as in a chat, a script or a list. There, emphasis is layout."""
_LIST_OR_HEADING = re.compile(r"(?:#{1,6}|[*•+]|-(?= \*\*)|\d{1,2}\.) ")


@dataclass(frozen=True)
class Markup:
    emphasis: list[Span]
    words: int
    layouts: dict[str, tuple[list[Span], float]]
    """For each way of setting whole lines: where it is used, and on what share of the text."""

    @property
    def rate(self) -> float:
        return 1000 * len(self.emphasis) / max(self.words, 1)


def read_markup(text: str, words: int) -> Markup:
    emphasis: list[Span] = []
    listed = []
    for start, end in lines(text):
        if _LIST_OR_HEADING.match(text, start, end):
            listed.append((start, end))
        if not _LABEL.match(text, start, end):
            emphasis += (span.span() for span in _EMPHASIS.finditer(text, start, end))
    bold = [span for span in emphasis if text.startswith("**", span[0])]
    layouts = {
        name: (spans, sum(end - start for start, end in spans) / max(len(text), 1))
        for name, spans in (("lists and headings", listed), ("in bold", bold))
    }
    return Markup(emphasis, words, layouts)


def find_runaway_markup(markup: Markup, first: Markup) -> Defect | None:
    """`first` is the story's first chapter, which shows the markup that the story was meant to have."""
    if len(markup.emphasis) >= FEWEST_SPANS and markup.rate >= RATE:
        before = "" if markup is first else f", against {first.rate:.0f} in the first chapter"
        detail = f"{markup.rate:.0f} spans of italics or bold per 1,000 words{before}"
        return Defect("runaway_markup", detail, densest(markup.emphasis))
    for layout, (spans, share) in markup.layouts.items():
        usual = first.layouts[layout][1]
        if len(spans) >= FEWEST_LINES and share >= max(LAYOUT_SHARE, RISE * usual):
            detail = f"{share:.0%} is {layout}, against {usual:.0%} of the first chapter"
            return Defect("runaway_markup", detail, densest(spans))
    return None
