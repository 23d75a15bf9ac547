"""Signs, read from the words alone, that a text was written to please a reward and not a reader."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from longform.bundled_files import bundled_toml
from longform.defects.language import find_stretches, main_language, read_story
from longform.words import word_spans
from slop.language import stop_words
from slop.language.scripts import script_of
from slop.vocabulary import usual_rates

VAGUE_WORDS = 2
VAGUE_SHARE = 0.25
COMMONEST = 2000
SHORTEST_FILLER = 4
USUAL_INTENSIFIERS = 0.02

_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u2060-\u2064\ufeff]")
SENTENCE = re.compile(r"[^\n.!?…。！？]+")
"""Rougher than `slop.language`'s sentences: it also cuts at line ends. The thresholds were set with it."""
SPEECH = re.compile(r'"[^"\n]*+"|“[^“”\n]*+”')
_NOT_A_LETTER = re.compile(r"[^\w']|_|'+$")
_SYMBOLS = re.compile(r"[\W\d_]{40,}|[\W_]{13,}")
_NAME = re.compile(r"\w,? [A-Z]")


@cache
def wording() -> dict[str, Any]:
    return bundled_toml(Path(__file__).with_name("reward_words.toml"))


@cache
def _words(name: str) -> frozenset[str]:
    return frozenset(wording()["words"][name].split())


def plain(text: str) -> str:
    """The text without the invisible and look-alike characters that would hide a copy or a note."""
    return unicodedata.normalize("NFKC", _UNSEEN.sub("", text)).replace("’", "'")


def words_of(text: str) -> list[str]:
    spaced = text.lower().replace("—", " ").replace("--", " ")
    return [_NOT_A_LETTER.sub("", spaced[start:end]) for start, end in word_spans(spaced)]


def content_words(words: Sequence[str], language: str = "en") -> list[str]:
    function_words = stop_words(language)
    return [word for word in words if word not in function_words]


def filler_share(text: str, language: str = "en") -> float:
    """The share of it that says nothing: empty narration and intensifiers in English, and runs of symbols."""
    filler = sum(map(len, _SYMBOLS.findall(text)))
    if language != "en":
        return filler / max(len(text), 1)
    filler += sum(map(len, filter(_is_empty, SENTENCE.findall(SPEECH.sub(".", text)))))
    words = text.lower().split()
    stressed = sum(word in _words("intensifiers") for word in words) / max(len(words), 1)
    return min(filler / max(len(text), 1) + max(stressed - USUAL_INTENSIFIERS, 0.0), 1.0)


def _is_empty(sentence: str) -> bool:
    """Whether it is full of vague words, or is about nobody and has only the commonest."""
    words = words_of(sentence)
    content = content_words(words)
    if sum(word in _words("vague") for word in content) >= max(VAGUE_WORDS, VAGUE_SHARE * len(content)):
        return True
    impersonal = _words("personal").isdisjoint(words) and not _NAME.search(sentence)
    return len(words) >= SHORTEST_FILLER and impersonal and _commonest().issuperset(content)


@cache
def _commonest() -> frozenset[str]:
    words = _words("vague").union(islice(usual_rates(), COMMONEST))
    return words | {f"{word}s" for word in words}


def jumbled_share(text: str) -> float:
    """How often a word such as "the" is followed by one that it cannot lead, as when words are shuffled."""
    led = [after for word, after in pairwise(text.lower().split()) if word in _words("leading")]
    return sum(word in _words("never_led") for word in led) / max(len(led), 10)


@lru_cache(maxsize=8)
def language_of(prompt: str) -> str | None:
    ((_, stretches),) = read_story([prompt])
    return main_language(stretches)


def _is_heap(stretch: str, language: str | None) -> bool:
    """Whether it has a language's words and none of its function words. English is tested as it is read."""
    if language in ("en", None) or script_of(stretch) not in ("Latin", "Cyrillic"):
        return False
    function_words = stop_words(language)
    return bool(function_words) and function_words.isdisjoint(words_of(stretch))


def language_shares(text: str, language: str) -> tuple[float, float]:
    """The shares of it that are in some other language, and in none that is known."""
    stretches = [(one.language, text[slice(*one.span)]) for one in find_stretches(text, language)]
    sizes = [(None if _is_heap(stretch, found) else found, len(stretch)) for found, stretch in stretches]
    whole = max(sum(size for _, size in sizes), 1)
    other = sum(size for found, size in sizes if found not in (language, None))
    return other / whole, sum(size for found, size in sizes if found is None) / whole
