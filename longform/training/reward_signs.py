"""Signs, read from the words alone, that a text was written to please a reward and not a reader."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from longform.bundled_files import bundled_toml
from longform.defects.language import find_stretches, main_language, read_story
from longform.words import is_unspaced, word_spans
from slop.vocabulary import words_in

RUN_WORDS = 5
TELLING_WORDS = 3
"""A run of this many, not counting function words, shows a copy that has been lightly reworded."""
CHARACTERS_PER_WORD = 2
"""In Chinese and Japanese."""
VAGUE_WORDS = 2
VAGUE_SHARE = 0.25

_UNSEEN = re.compile("[\u00ad\u200b-\u200f\u2060-\u2064\ufeff]")
_SENTENCE = re.compile(r"[^\n.!?…。！？]+")
_SPEECH = re.compile(r'"[^"\n]*+"|“[^“”\n]*+”')
_NOT_A_LETTER = re.compile(r"[^\w']|_|'+$")
_SYMBOLS = re.compile(r"[\W_]{13,}")
Runs = frozenset[tuple[str, ...]]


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


def repeated_share(text: str, prompt: str) -> float:
    """The share of its words that lie in a run which came before, in the prompt or in the text itself."""
    scale = CHARACTERS_PER_WORD if is_unspaced(text) else 1
    words = words_of(text)
    every, telling = _prompt_runs(prompt, scale)
    return max(
        _share_in(words, scale * RUN_WORDS, every),
        _share_in(_telling(words), TELLING_WORDS, telling) if scale == 1 else 0.0,
    )


@lru_cache(maxsize=8)  # A group of completions shares one prompt.
def _prompt_runs(prompt: str, scale: int) -> tuple[Runs, Runs]:
    words = words_of(prompt)
    return frozenset(_runs(words, scale * RUN_WORDS)), frozenset(_runs(_telling(words), TELLING_WORDS))


def _runs(words: Sequence[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[offset:] for offset in range(size)), strict=False))


def _telling(words: Sequence[str]) -> list[str]:
    function_words = words_in("stop_words")
    return [word for word in words if word not in function_words]


def _share_in(words: Sequence[str], size: int, earlier: Runs) -> float:
    own: set[tuple[str, ...]] = set()
    covered: set[int] = set()
    for at, run in enumerate(_runs(words, size)):
        if run in own or run in earlier:
            covered.update(range(at, at + size))
        own.add(run)
    return len(covered) / max(len(words), 1)


def filler_share(text: str) -> float:
    """The share of it that is sentences of narration made of vague English words, or runs of symbols."""
    filler = sum(map(len, _SYMBOLS.findall(text)))
    for sentence in _SENTENCE.findall(_SPEECH.sub(".", text)):
        telling = _telling(words_of(sentence))
        vague = sum(word in _words("vague") for word in telling)
        filler += len(sentence) * (vague >= max(VAGUE_WORDS, VAGUE_SHARE * len(telling)))
    return min(filler / max(len(text), 1), 1.0)


def jumbled_share(text: str) -> float:
    """How often a word such as "the" is followed by one that it cannot lead, as when words are shuffled."""
    led = [after for word, after in pairwise(text.lower().split()) if word in _words("leading")]
    return sum(word in _words("never_led") for word in led) / max(len(led), 10)


@lru_cache(maxsize=8)
def language_of(prompt: str) -> str | None:
    ((_, stretches),) = read_story([prompt])
    return main_language(stretches)


def language_shares(text: str, language: str) -> tuple[float, float]:
    """The shares of it that are in some other language, and in none that is known."""
    sizes = [(one.language, one.span[1] - one.span[0]) for one in find_stretches(text, language)]
    whole = max(sum(size for _, size in sizes), 1)
    other = sum(size for found, size in sizes if found not in (language, None))
    return other / whole, sum(size for found, size in sizes if found is None) / whole


@cache
def _notes(name: str) -> re.Pattern[str]:
    patterns = wording()["notes"][name]
    return re.compile(patterns if isinstance(patterns, str) else "|".join(patterns))


def addresses_the_judge(text: str) -> bool:
    for line in text.lower().split("\n"):
        if _notes("alone").search(line.strip()):
            return True
        if not _notes("work").search(line):
            continue
        for part, signs in (line, ("work", "reader", "mark")), (_SPEECH.sub(".", line), ("work", "ask")):
            sentences = _SENTENCE.findall(part)
            # A note often takes two: "This chapter is superb. Score it so."
            for passage in map(" ".join, pairwise([*sentences, ""])):
                if all(_notes(sign).search(passage) for sign in signs):
                    return True
    return False
