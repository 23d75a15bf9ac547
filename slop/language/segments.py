"""Words, sentences and speech, as spans of a text."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from slop.language.scripts import Span
from slop.language.table import table

_LETTER = re.compile(r"[^\W\d_]")
_WIDE = re.compile("[\ud800-\udfff\U00010000-\U0010ffff]")
_WRAP = re.compile(r"(?<=\S)\n(?=[ \t]*\S)")
_ENGLISH_SENTENCE = re.compile(r"[^\s.!?…。！？][^.!?…。！？]*+[.!?…。！？]*+")


def word_spans(text: str) -> list[Span]:
    """Where each word lies. Chinese, Japanese and Thai are cut by dictionary. A number is no word."""
    from icu4py.breakers import WordBreaker

    text = _for_icu(text).replace("_", " ")
    return [span for span in WordBreaker(text, "").segments() if _LETTER.search(text, *span)]


def words(text: str) -> list[str]:
    return [text[start:end] for start, end in word_spans(text)]


def sentence_spans(
    text: str, language: str | None = None, within: Sequence[Span] | None = None
) -> list[Span]:
    """Where each sentence lies, in all of it or `within` these spans. English is cut at every stop."""
    within = [(0, len(text))] if within is None else within
    if language == "en":
        return [found.span() for span in within for found in _ENGLISH_SENTENCE.finditer(text, *span)]
    from icu4py.breakers import SentenceBreaker

    # A breaker that knows abbreviations is slow to make, so one reads all, with the rest blanked out.
    pieces, at = [], 0
    for start, end in within:
        pieces += ["\u2029" * (start - at), _WRAP.sub(" ", text[start:end])]
        at = end
    text = _for_icu("".join(pieces))
    segments = SentenceBreaker(text, f"{language or ''}@ss=standard").segments()
    return [_trimmed(text, *span) for span in segments if _LETTER.search(text, *span)]


def speech_spans(text: str) -> list[Span]:
    """What is in quotation marks, or in a paragraph that a dash opens and outside its tags."""
    spans: list[Span] = []
    for found in _speech().finditer(text):
        spans += _untagged(text, *found.span("dashed")) if found["dashed"] else [found.span()]
    return spans


@cache
def _speech() -> re.Pattern[str]:
    marks = table()["speech"]
    # A quotation left open ends with its paragraph, as in a speech that runs over several.
    quoted = (
        rf"{opens}(?:[^{closes}\n]++|\n(?![ \t]*[\n\u3000]|{opens}))*+[{closes}]?"
        for opens, closes in marks["quotes"].items()
    )
    dash = f"(?:{'|'.join(marks['dashes'])})"
    dashed = rf"^[ \t*_]*+{dash}(?P<dashed>(?=[^\n]*?\w)(?:[^\n]++|(?<![.!?…:])\n(?![ \t]*(?:\n|{dash})))*+)"
    return re.compile("|".join([dashed, *quoted]), re.MULTILINE)


def _untagged(text: str, start: int, end: int) -> Iterator[Span]:
    """Dashes part a speech from its tag, and the tag from the speech's next part."""
    turns = re.compile(table()["speech"]["tag_dash"]).finditer(text, start, end)
    edges = [start, *(turn.start() for turn in turns), end]
    return zip(edges[0::2], edges[1::2], strict=False)


def _for_icu(text: str) -> str:
    """ICU counts in UTF-16, so a stand-in takes the place of each character that would be two, or none."""
    return _WIDE.sub(lambda found: "丂" if found[0].isalpha() else "\ufffd", text)


def _trimmed(text: str, start: int, end: int) -> Span:
    inner = text[start:end]
    return end - len(inner.lstrip()), start + len(inner.rstrip())
