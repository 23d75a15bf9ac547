"""Finds each negation in plain text, and reads what it denies and of what."""

import re
from functools import cache
from itertools import filterfalse
from typing import NamedTuple

from slop import grammar as g
from slop.hashed import HashSet
from slop.text import Indices, Plain, Text

_NEGATIONS = g.word_set(
    "not no never longer isn't aren't wasn't weren't ain't don't doesn't didn't hasn't haven't hadn't "
    "won't wouldn't shouldn't"
)
_REACH = 200
_STOP = re.compile(r"[.!?;:#](?<! mr\.)(?<! mrs\.)(?<! ms\.)(?<! dr\.)")
# "No" denies a description only as in "It was no accident".
_NO_SUCH = re.compile(
    r"(?:(?<= is )|(?<= was )|(?<= were ))(?<!there is )(?<!there was )(?<!there were )"
    r"no (?!(?:longer|more|less|one|use|good|wonder|[a-z]{1,20} than) )"
)
_EARLIER_CLAUSES = re.compile(r'(?:.*[.!?;:"#-])?')
SEGMENT = re.compile(r' ?"?[^,.!?;:#"()]{1,120}(?![a-z])')


class Denial(NamedTuple):
    """A negation: `verb` is "be", "do", "other" or "none", and `lead` is the words before it.

    What it denies lies between `start` and `stop`, opens with `head`, and is `limited` after "not just".
    """

    verb: str
    subject: str
    lead: list[str]
    start: int
    stop: int
    limited: bool
    head: str


@cache
def _negations() -> HashSet:
    return HashSet.of(_NEGATIONS)


def negations(text: Text, plain: Plain) -> Indices:
    """A row for each negating word, with its start and end in `plain.chars`."""
    at = _negations().find(text.ids)
    return plain.offsets.searchsorted((text.starts[at], text.ends[at])).T


def phrase_at(chars: str, at: int) -> list[str]:
    """The words from `at` to the next punctuation."""
    match = SEGMENT.match(chars, at)
    return match[0].replace("-", " ").replace('"', "").split() if match else []


def read_denial(chars: str, start: int, end: int) -> Denial | None:
    negation = chars[start:end]
    if negation == "no" and not _NO_SUCH.match(chars, start):
        return None
    words = phrase_at(chars, end) if chars[end : end + 1] == " " else []
    if not words or (words[0] == "only" and negation != "longer"):
        return None
    head = g.without_adverbs(words)[0]
    if head == "not":
        return None
    before = _EARLIER_CLAUSES.match(chars, max(start - 60, 0), start)
    assert before
    lead = chars[before.end() : start].replace(",", " , ").split()
    if negation == "longer" and (not lead or lead.pop() != "no"):
        return None
    if negation.endswith("n't"):
        lead.append("is" if negation == "ain't" else negation[:-3])
    while lead and lead[-1] in g.ADVERBS:
        lead.pop()
    last = lead.pop() if lead else ""
    subject, _, clitic = last.partition("'")
    if last in g.BE or clitic in ("s", "re", "m"):
        verb = "be"
    elif last in g.DO:
        verb = "do"
    elif last in g.HAVE or last in g.MODALS or clitic:
        verb = "be" if head in ("be", "been") else "other"
    else:
        acts = negation == "longer" and (last in g.SUBJECTS or (last not in ("", ",") and g.is_past(head)))
        verb = "do" if acts else "none"
    if verb == "none" or last in g.SUBJECTS or (verb == "do" and last not in g.DO):
        lead += [last] * bool(last)
    elif not clitic:
        subject = next(filterfalse(g.ADVERBS.__contains__, reversed(lead)), "")
    if negation == "never" and verb != "be" and head not in g.PREPOSITIONS:
        return None
    if head in ("be", "been") and len(words) > 1:
        words = words[words.index(head) + 1 :] or words
        head = g.without_adverbs(words)[0]
    stop = _STOP.search(chars, end, end + _REACH)
    reach = stop.start() if stop else min(end + _REACH, len(chars))
    return Denial(verb, subject, lead, end, reach, words[0] in g.LIMITERS, head)
