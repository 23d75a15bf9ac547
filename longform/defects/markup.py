"""Markup that has run away: stress on every few words, speech set in italics, or prose turned into lists."""

import re
from dataclasses import dataclass

from longform.defects.kinds import Defect
from longform.defects.passages import Span, densest, lines
from longform.words import units_per_word

STRESS_RATE = 30
"""Stressed words and phrases per 1,000 words."""
BOLD_RATE = 10
"""The same for bold, which fiction seldom needs."""
FEWEST_SPANS = 12
SPEECH_SHARE = 0.6
"""A radio or a voice in the head may be set apart, but not most of what is said."""
FEWEST_SPEECHES = 10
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
_QUOTATION = re.compile(r'"[^"\n]*+"|“[^“”\n]*+”|«[^«»\n]*+»|「[^「」\n]*+」|„[^„“”\n]*+[“”]|»[^«»\n]*+«')
_MARKS = '*_~>#"“”„«»「」()[].,!?…—。！？ '
_LIST_OR_HEADING = re.compile(r"(?:#{1,6}|[*•+]|-(?= \*\*)|\d{1,2}\.) ")


@dataclass(frozen=True)
class Markup:
    emphasis: list[Span]
    stress: list[Span]
    """The emphasis that picks words out of a line, and does not set a speech or a whole line."""
    bold_stress: list[Span]
    speeches: int
    """Counted only in a text that has emphasis."""
    set_speeches: list[Span]
    """The speeches that are wholly in italics or bold."""
    words: float
    layouts: dict[str, tuple[list[Span], float]]
    """For each way of setting whole lines: where it is used, and on what share of the text."""

    @property
    def rate(self) -> float:
        return self.per_thousand(self.emphasis)

    def per_thousand(self, spans: list[Span]) -> float:
        return 1000 * len(spans) / max(self.words, 1)


def read_markup(text: str, words: int) -> Markup:
    emphasis: list[Span] = []
    stress: list[Span] = []
    set_speeches: list[Span] = []
    listed, speeches, is_marked = [], 0, bool(_EMPHASIS.search(text))
    for start, end in lines(text):
        if _LIST_OR_HEADING.match(text, start, end):
            listed.append((start, end))
        if not is_marked or _LABEL.match(text, start, end):
            continue
        speeches += len(_QUOTATION.findall(text, start, end))
        if _EMPHASIS.search(text, start, end):
            spans = [span.span() for span in _EMPHASIS.finditer(text, start, end)]
            emphasis += spans
            wholes = {_unmarked(text, found.span()) for found in _QUOTATION.finditer(text, start, end)}
            set_speeches += (span for span in spans if _unmarked(text, span) in wholes)
            wholes.add(_unmarked(text, (start, end)))
            stress += (span for span in spans if _unmarked(text, span) not in wholes)
    bold = [span for span in emphasis if text.startswith("**", span[0])]
    layouts = {
        name: (spans, sum(end - start for start, end in spans) / max(len(text), 1))
        for name, spans in (("lists and headings", listed), ("in bold", bold))
    }
    bold_stress = [span for span in stress if text.startswith("**", span[0])]
    return Markup(
        emphasis, stress, bold_stress, speeches, set_speeches, words / units_per_word(text), layouts
    )


def _unmarked(text: str, span: Span) -> Span:
    """The span without the markup and punctuation at its ends."""
    inner = text[span[0] : span[1]]
    return span[1] - len(inner.lstrip(_MARKS)), span[0] + len(inner.rstrip(_MARKS))


def find_runaway_markup(markup: Markup, first: Markup) -> Defect | None:
    """`first` is the story's first chapter, which shows the markup that the story was meant to have."""
    for style, spans, at_first, most in (
        ("italics or bold", markup.stress, first.stress, STRESS_RATE),
        ("bold", markup.bold_stress, first.bold_stress, BOLD_RATE),
    ):
        if len(spans) >= FEWEST_SPANS and (rate := markup.per_thousand(spans)) >= most:
            detail = f"{rate:.0f} phrases stressed in {style} per 1,000 words"
            if markup is not first:
                detail += f", against {first.per_thousand(at_first):.0f} in the first chapter"
            return Defect("runaway_markup", detail, densest(spans))
    if len(markup.set_speeches) >= max(FEWEST_SPEECHES, SPEECH_SHARE * markup.speeches):
        detail = f"{len(markup.set_speeches):,} of its {markup.speeches:,} speeches are in italics or bold"
        return Defect("runaway_markup", detail, densest(markup.set_speeches))
    for layout, (spans, share) in markup.layouts.items():
        usual = first.layouts[layout][1]
        if len(spans) >= FEWEST_LINES and share >= max(LAYOUT_SHARE, RISE * usual):
            detail = f"{share:.0%} is {layout}, against {usual:.0%} of the first chapter"
            return Defect("runaway_markup", detail, densest(spans))
    return None
