"""A story that leaves the language it began in, or was asked for in."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from longform.bundled_files import bundled_toml
from longform.defects.kinds import Defect
from longform.defects.passages import Span
from longform.words import count_words
from slop.language import language_of, name_of
from slop.language.scripts import CHARACTERS_PER_WORD, NOT_LATIN, beyond_ascii, script_of
from slop.vocabulary import words_in

OPENING_WORDS = 150
"""A story's language is the one that first has this many words."""
FEWEST_WORDS = 40
SHARE = 0.04
MANY_WORDS = 200
STRAY_WORDS = 4
STRAY_RUNS = 2

_STRETCH = re.compile(r"\S.{0,100}[^.!?。！？\n]{0,200}\S{0,20}", re.DOTALL)
"""A sentence or two. One of `slop.language`'s sentences may be too short to tell a language by."""
_LETTERS = re.compile(r"[^\W\d_]+")
_LATIN = re.compile("[A-Za-z]")
_NOT_LATIN = re.compile(rf"(?=[{NOT_LATIN}])[^\W\d](?:[ ,.!?，、。！？]{{0,2}}[{NOT_LATIN}])*+")
"""A run of letters that are not Latin, with the spaces and commas inside it."""
_TELLING_WORDS = 3
_SURELY_THE_SAME = 0.2
_DOUBTFUL = "?"
_SET_OFF = tuple("\"“‘'«„「『(（[【*_:：—–")


class Stretch(NamedTuple):
    span: Span
    words: int
    language: str | None


@cache
def _english() -> frozenset[str]:
    return frozenset(bundled_toml(Path(__file__).with_name("words.toml"))["english"].split())


def read_story(texts: Sequence[str], home: str | None = None) -> Iterator[tuple[str | None, list[Stretch]]]:
    """For each chapter, the story's language, if it is given or known by then, and its own stretches."""
    for text in texts:
        home = home or _first_language(text)
        yield home, _in_english(text) if home == "en" else find_stretches(text, home)


def _in_english(text: str) -> list[Stretch]:
    """The stretches of a chapter of an English story. The model is asked only if it could find a switch."""
    latin = not _has_other_script(text)
    stretches = [
        (latin and _plainly_english(found)) or _stretch(found, "en", ask=False)
        for found in _STRETCH.finditer(text)
    ]
    doubtful = sum(one.words for one in stretches if one.language == _DOUBTFUL)
    if doubtful >= min(FEWEST_WORDS, sum(one.words for one in stretches) / 4):
        return find_stretches(text, "en")
    return [one._replace(language=None) if one.language == _DOUBTFUL else one for one in stretches]


def find_stretches(text: str, home: str | None) -> list[Stretch]:
    return [_stretch(found, home) for found in _STRETCH.finditer(text)]


def main_language(stretches: Sequence[Stretch]) -> str | None:
    """The language that most of a chapter is in, if a fair part of it can be told."""
    told = _words_by_language(stretches)
    enough = told and told.total() >= sum(stretch.words for stretch in stretches) / 4
    return told.most_common(1)[0][0] if enough else None


def find_switch(text: str, home: str | None, stretches: Sequence[Stretch], *, asked: bool) -> Defect | None:
    """`asked` is whether the run states the language `home`."""
    if home is None:
        return None
    foreign = [stretch for stretch in stretches if stretch.language not in (home, None)]
    words, whole = sum(one.words for one in foreign), sum(one.words for one in stretches)
    length = words + (whole - words) / (CHARACTERS_PER_WORD if home in ("zh", "ja") else 1)
    if words >= MANY_WORDS or words >= max(FEWEST_WORDS, SHARE * length):
        language = name_of(_words_by_language(foreign).most_common(1)[0][0])
        story = f"a story that {'was asked for' if asked else 'began'} in {name_of(home)}"
        detail = f"about {words / length:.0%} is in {language}, in {story}"
        return Defect("language_switch", detail, _joined(text, foreign))
    return _strays(text, home, stretches)


def _words_by_language(stretches: Sequence[Stretch]) -> Counter[str]:
    words = Counter[str]()
    for stretch in stretches:
        if stretch.language:
            words[stretch.language] += stretch.words
    return words


def _first_language(text: str) -> str | None:
    words = Counter[str]()
    for found in _STRETCH.finditer(text):
        stretch = _stretch(found, None)
        if stretch.language:
            words[stretch.language] += stretch.words
            if words[stretch.language] >= OPENING_WORDS:
                return stretch.language
    if words and words.total() >= count_words(text) / 4:
        return words.most_common(1)[0][0]
    # Kindred languages may need more than a sentence or two. English has had its chance.
    whole = language_of(text) if count_words(text) >= OPENING_WORDS else None
    return None if whole == "en" else whole


def _plainly_english(found: re.Match[str]) -> Stretch | None:
    """Nearly every stretch of an English story is settled by its commonest words."""
    words = found[0].lower().split()
    is_plain = sum(map(_english().__contains__, words)) >= _SURELY_THE_SAME * len(words)
    return Stretch(found.span(), len(words), "en") if is_plain else None


def _stretch(found: re.Match[str], home: str | None, *, ask: bool = True) -> Stretch:
    text = found[0]
    latin = not _has_other_script(text)
    if latin and home == "en" and (settled := _plainly_english(found)):
        return settled
    size = len(text.split()) if latin else count_words(text)
    words = set(_LETTERS.findall(text.lower()))
    english = len(words & _english())
    plain = latin and home in ("en", None) and not _may_be_foreign(words, english)
    language = "en" if plain else language_of(text, home) if ask else _DOUBTFUL
    # A heap of English words is not English prose.
    if language == "en" and english < _TELLING_WORDS - (home == "en"):
        language = None
    return Stretch(found.span(), size, language)


def _has_other_script(text: str) -> bool:
    return bool(_NOT_LATIN.search(beyond_ascii(text)))


def _may_be_foreign(words: set[str], english: int) -> bool:
    """Whether it is worth asking the model, which is slow to load."""
    signs = sum(not word.isascii() or word in words_in("foreign_words") for word in words)
    return signs >= max(2, english) or (not english and len(words) >= 4 * _TELLING_WORDS)


def _joined(text: str, stretches: Sequence[Stretch]) -> tuple[Span, ...]:
    spans: list[Span] = []
    for start, end in (stretch.span for stretch in stretches):
        if spans and not text[spans[-1][1] : start].strip():
            start = spans.pop()[0]
        spans.append((start, end))
    return tuple(sorted(spans, key=lambda span: span[0] - span[1]))


def _strays(text: str, home: str, stretches: Sequence[Stretch]) -> Defect | None:
    """Words of another script loose in a sentence. Those that a writer means are quoted or in italics."""
    if home in ("zh", "ja", "ko") or not _has_other_script(text):
        return None
    own = "".join(text[slice(*one.span)] for one in stretches if one.language == home) or text
    # Greek is left alone, since formulas and quotations use it unmarked.
    meant = script_of(own), "Greek"
    hidden = text.translate({ord(one): "a" for one in set(text) if script_of(one) in meant})
    runs = [
        run
        for run in _NOT_LATIN.finditer(hidden)
        if len(run[0]) > 1 and not text[max(run.start() - 2, 0) : run.start()].rstrip().endswith(_SET_OFF)
    ]
    words = sum(count_words(run[0]) for run in runs)
    fused = any(_LATIN.match(hidden, at) for run in runs for at in (max(run.start() - 1, 0), run.end()))
    if not fused and words < STRAY_WORDS and len({run[0] for run in runs}) < STRAY_RUNS:
        return None
    runs.sort(key=lambda run: -len(run[0]))
    places = "1 place" if len(runs) == 1 else f"{len(runs):,} places"
    detail = f"stray {script_of(runs[0][0])} in {places}, in a story in {name_of(home)}"
    return Defect("language_switch", detail, tuple(run.span() for run in runs))
