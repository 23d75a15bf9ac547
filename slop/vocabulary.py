"""The word tables in `data/`, and telling English from other text, which would get a flattering zero."""

from functools import cache
from itertools import islice
from pathlib import Path
from string import ascii_lowercase

import numpy as np

from slop.errors import SlopError
from slop.hashed import HashSet
from slop.language import stop_words
from slop.language.identify import is_unlike_english, is_unlike_english_phrase
from slop.text import Hashes, Text

DATA = Path(__file__).parent / "data"
_COMMON_WORDS = 8000
_FEWEST_WORDS = 20
_PLAINLY_ENGLISH, _PLAINLY_ENGLISH_IF_ACCENTED = 0.6, 0.9
"""Shares of common words."""


@cache
def words_in(name: str) -> frozenset[str]:
    """The words of `data/<name>.txt`, without its comment lines."""
    lines = (DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


@cache
def set_of(name: str) -> HashSet:
    return HashSet.of(words_in(name))


@cache
def usual_rates() -> dict[str, float]:
    """Uses per million words that are unremarkable for each word, commonest first."""
    lines = (DATA / "usual_rates.tsv").read_text(encoding="utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {word: float(rate) for rate, words in rows for word in words.split()}


@cache
def common_english() -> frozenset[str]:
    """The commonest English words, without those that are commoner in another language."""
    foreign = {*words_in("foreign_words"), *ascii_lowercase} - {"a", "i"}
    return frozenset(islice(usual_rates(), _COMMON_WORDS)) - foreign


@cache
def _common() -> HashSet:
    return HashSet.of(common_english())


@cache
def stop_set(language: str | None) -> HashSet:
    """A language's function words. Where the language is unknown, they are the English ones."""
    if language in ("en", None):
        return set_of("stop_words")
    # An entry that ICU cuts in two would bring in halves that are no function words.
    entries = (Text(word, any_script=True).ids for word in stop_words(language))
    return HashSet(np.array([ids[0] for ids in entries if len(ids) == 1], dtype=np.uint64))


def evidence(ids: Hashes, text: str = "") -> tuple[int, int]:
    """How many of these words are common in English, and how many in some other language.

    A short foreign text may look English by chance. Given the `text`, a doubt goes to the model.
    """
    english = int(np.count_nonzero(_common().roughly(ids)))
    if text:
        plainly = _PLAINLY_ENGLISH_IF_ACCENTED if accented(text) else _PLAINLY_ENGLISH
        if english < plainly * len(ids) and is_unlike_english(text):
            return 0, len(ids)
        if len(ids) < _FEWEST_WORDS and is_unlike_english_phrase(text):
            return 0, len(ids)
    return english, len(set_of("foreign_words").find(ids))


def is_plainly_english(ids: Hashes) -> bool:
    """A test that is several times quicker than `language_of`, and settles nearly every English chapter."""
    english, foreign = evidence(ids)
    return english >= max(_PLAINLY_ENGLISH * len(ids), 10 * foreign, _FEWEST_WORDS)


def accented(text: str) -> int:
    """Count the accented letters. Text that was once read in the wrong encoding is little else."""
    latin = text.encode("latin-1", "ignore")
    return 0 if latin.isascii() else len(latin) - len(text.encode("ascii", "ignore"))


def require_english(*, words: int, english: int, foreign: int, other_script: int) -> None:
    """Refuse a text that is empty, or of which more than about a third is not English."""
    if not words and not other_script:
        raise SlopError("The text is empty: it has no words to score.")
    if other_script >= 2 * words or english < words / 4 or foreign > min(english / 4 + 2, english):
        raise SlopError("The text does not look like English, which these lists are for.")
