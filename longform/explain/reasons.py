"""The judge's reason for a low score, and the passage that it points to. No model is asked."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from longform.bundled_files import bundled_toml
from longform.judging.method import Verdict
from longform.judging.quotes import Quotations, Quote, quotations_in
from longform.judging.replies import json_values
from longform.stories.result import Excerpt
from longform.story import Chapter
from longform.words import count_words

FEWEST_QUOTED_WORDS = 4
SHORT_REASON = 90
"""A sentence of fewer characters seldom stands without the next."""

_MARK_OR_HEADING = re.compile(
    r"^.{1,80}[:：][\W_]*(?:\d[\d.]*(?:\s*/\s*\d+)?|N/A)\W*$|^\s*(?:\[.*\]|#.*)$", re.M
)


def analysis_of(verdict: Verdict) -> str:
    """What the judge wrote, without its marks."""
    if verdict.comments:
        return "\n".join(verdict.comments.values())
    objects = (value for _, value in json_values(verdict.text) if isinstance(value, dict))
    text = "\n".join(str(one["analysis"]) for one in objects if "analysis" in one) or verdict.text
    return re.sub(r"\n{3,}", "\n\n", _MARK_OR_HEADING.sub("", text)).strip()


def reason_and_quote(verdict: Verdict, chapter: Chapter) -> tuple[str, Excerpt | None]:
    """The sentence that best names the fault, and what the judge quoted against the chapter."""
    sentences = _sentences(verdict.comments.get("weaknesses") or analysis_of(verdict))
    if not sentences:
        return "", None
    quotations = Quotations([chapter])
    quotes = [quoted_passage(sentence, quotations) for sentence in sentences] + [None]
    blame = [_blame(sentence) for sentence in sentences]
    # An example often has a sentence of its own, after the complaint.
    evidence = [quotes[at] or quotes[at + 1] for at in range(len(sentences))]
    order = sorted(
        range(len(sentences)), key=lambda at: -blame[at] - 1.5 * bool(blame[at] > 0 and evidence[at])
    )
    best = order[0]
    reason = " ".join(sentences[best : best + 1 + (len(sentences[best]) < SHORT_REASON)])
    return reason, evidence[best]


def quoted_passage(said: str, quotations: Quotations) -> Excerpt | None:
    """The longest quotation in `said` that is really in the chapter."""
    long_enough = (one for one in quotations_in(said) if count_words(one) >= FEWEST_QUOTED_WORDS)
    for quote in sorted(long_enough, key=len, reverse=True):
        if found := quotations.find(Quote(quote, None)):
            return Excerpt(start=found.start, end=found.end, text=" ".join(found.quote.split()))
    return None


def _sentences(analysis: str) -> list[str]:
    return [" ".join(one.replace("**", "").split()) for line in analysis.splitlines() for one in _split(line)]


def _split(line: str) -> Iterator[str]:
    """Cut after each sentence, but not inside a quotation."""
    sentence = ""
    for piece in re.split(r"(?<=[.!?])(?= +[\"“*]*[A-Z])|(?<=[.!?][\"”])(?= +[A-Z])|(?<=[。！？])", line):
        sentence += piece
        if not sentence.count('"') % 2 and sentence.count("“") <= sentence.count("”") and sentence.strip():
            yield sentence
            sentence = ""
    if sentence.strip():
        yield sentence


def _blame(sentence: str) -> float:
    own_words = re.sub(r'"[^"]*"|“[^”]*”', "", sentence)
    if own_words.casefold().startswith("weakest point"):
        return 100
    main, faults, against = (len(pattern.findall(own_words)) for pattern in _words())
    return 4 * bool(main) + min(faults, 3) - 2 * against


@cache
def _words() -> list[re.Pattern[str]]:
    lists = bundled_toml(Path(__file__).with_suffix(".toml"))
    return [re.compile(rf"\b(?:{'|'.join(lists[name])})", re.I) for name in ("main", "faults", "against")]
