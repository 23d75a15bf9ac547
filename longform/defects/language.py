"""A story that leaves the language it began in. `languages.toml` holds each one's letters and words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from longform.bundled_files import bundled_toml
from longform.defects.kinds import Defect
from longform.defects.passages import Span
from longform.words import count_words

OPENING_WORDS = 150
"""A story's language is the one that first has this many words."""
FEWEST_WORDS = 40
SHARE = 0.04
MANY_WORDS = 200
STRAY_WORDS = 4
STRAY_RUNS = 2

_STRETCH = re.compile(r"\S.{0,100}[^.!?。！？\n]{0,200}\S{0,20}", re.DOTALL)
"""A sentence or two: enough to tell a language by."""
_LETTERS = re.compile(r"[^\W\d_]+")
_LATIN = re.compile("[A-Za-z]")
_TELLING_WORDS = 3
_SURELY_THE_SAME = 0.2
_SET_OFF = tuple("\"“‘'«„「『(（[【*_:：—–")


@dataclass(frozen=True)
class Stretch:
    span: Span
    words: int
    language: str | None


@cache
def _scripts() -> dict[str, re.Pattern[str]]:
    tables = bundled_toml(Path(__file__).with_name("languages.toml"))
    return {name: re.compile(f"[{letters}]+") for name, letters in tables["scripts"].items()}


@cache
def _other_script() -> re.Pattern[str]:
    """A run of letters that are not Latin, with the spaces and commas inside it."""
    letters = "".join(pattern.pattern[1:-2] for pattern in _scripts().values())
    return re.compile(f"[{letters}](?:[ ,.!?，、。！？]{{0,2}}[{letters}])*+")


@cache
def _common_words() -> dict[str, frozenset[str]]:
    tables = bundled_toml(Path(__file__).with_name("languages.toml"))
    return {name: frozenset(words.split()) for name, words in tables["words"].items()}


def read_story(texts: Sequence[str]) -> Iterator[tuple[str | None, list[Stretch]]]:
    """For each chapter, the language that the story began in, if known by then, and its own stretches."""
    home = None
    for text in texts:
        home = home or _first_language(text)
        yield home, find_stretches(text, home)


def find_stretches(text: str, home: str | None) -> list[Stretch]:
    return [_stretch(found, home) for found in _STRETCH.finditer(text)]


def main_language(stretches: Sequence[Stretch]) -> str | None:
    """The language that most of a chapter is in, if a fair part of it can be told."""
    told = _words_by_language(stretches)
    enough = told and told.total() >= sum(stretch.words for stretch in stretches) / 4
    return told.most_common(1)[0][0] if enough else None


def find_switch(text: str, home: str | None, stretches: Sequence[Stretch]) -> Defect | None:
    if home is None:
        return None
    foreign = [stretch for stretch in stretches if stretch.language not in (home, None)]
    words, length = sum(stretch.words for stretch in foreign), sum(stretch.words for stretch in stretches)
    if words >= MANY_WORDS or words >= max(FEWEST_WORDS, SHARE * length):
        language = _words_by_language(foreign).most_common(1)[0][0]
        detail = f"about {words / length:.0%} is in {language}, in a story that began in {home}"
        return Defect("language_switch", detail, _joined(text, foreign))
    return _strays(text, home)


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
    return words.most_common(1)[0][0] if words and words.total() >= count_words(text) / 4 else None


def _stretch(found: re.Match[str], home: str | None) -> Stretch:
    text = found[0]
    if not text.isascii() and _other_script().search(text):
        words = count_words(text)
        return Stretch(found.span(), words, _by_script(text, words, home) or _by_words(text, home))
    spaced = text.lower().split()
    usual = _common_words().get(home or "", frozenset())
    # Nearly every stretch of an English story is settled here, which spares trying each language.
    if home == "English" and sum(map(usual.__contains__, spaced)) >= _SURELY_THE_SAME * len(spaced):
        return Stretch(found.span(), len(spaced), home)
    return Stretch(found.span(), len(spaced), _by_words(text, home))


def _by_script(text: str, words: int, home: str | None) -> str | None:
    counts = {name: count_words(" ".join(letters.findall(text))) for name, letters in _scripts().items()}
    # Japanese is written with Chinese characters too.
    if counts["Japanese"] > counts["Chinese"] / 10 or (home == "Japanese" and words < FEWEST_WORDS):
        counts["Japanese"] += counts.pop("Chinese")
    name = max(counts, key=counts.__getitem__)
    return name if counts[name] >= words / (4 if name == home else 2) else None


def _by_words(text: str, home: str | None) -> str | None:
    words, common = set(_LETTERS.findall(text.lower())), _common_words()
    found = {name: words & usual for name, usual in common.items()}
    best = max(found, key=lambda name: (len(found[name]), name == home))
    at_home = found.get(home or "", set())
    # Kindred languages share many words, so only those that tell the two apart count.
    if len(found[best] - at_home) >= _TELLING_WORDS + 2 * len(at_home - found[best]):
        return best
    return home if len(at_home) >= 2 else None


def _joined(text: str, stretches: Sequence[Stretch]) -> tuple[Span, ...]:
    spans: list[Span] = []
    for start, end in (stretch.span for stretch in stretches):
        if spans and not text[spans[-1][1] : start].strip():
            start = spans.pop()[0]
        spans.append((start, end))
    return tuple(sorted(spans, key=lambda span: span[0] - span[1]))


def _strays(text: str, home: str) -> Defect | None:
    """Words of another script loose in a sentence. Those that a writer means are quoted or in italics."""
    if text.isascii() or home in ("Chinese", "Japanese", "Korean"):
        return None
    # Greek is left alone, since formulas and quotations use it unmarked.
    meant = [letters for name, letters in _scripts().items() if name in (home, "Greek")]
    runs = [
        run
        for run in _other_script().finditer(text)
        if len(run[0]) > 1
        and not any(letters.search(run[0]) for letters in meant)
        and not text[max(run.start() - 2, 0) : run.start()].rstrip().endswith(_SET_OFF)
    ]
    words = sum(count_words(run[0]) for run in runs)
    fused = any(_LATIN.match(text, at) for run in runs for at in (max(run.start() - 1, 0), run.end()))
    if not fused and words < STRAY_WORDS and len({run[0] for run in runs}) < STRAY_RUNS:
        return None
    runs.sort(key=lambda run: -len(run[0]))
    places = "1 place" if len(runs) == 1 else f"{len(runs):,} places"
    detail = f"stray {_by_script(runs[0][0], 0, None)} in {places}, in a story in {home}"
    return Defect("language_switch", detail, tuple(run.span() for run in runs))
