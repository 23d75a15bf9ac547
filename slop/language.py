"""Tells English from other text, which would otherwise get a flattering score of zero."""

from functools import cache
from itertools import islice
from string import ascii_lowercase

import numpy as np

from slop.errors import SlopError
from slop.hashed import HashSet
from slop.text import Hashes
from slop.vocabulary import set_of, usual_rates, words_in

_COMMON_WORDS = 8000


@cache
def _common() -> HashSet:
    foreign = {*words_in("foreign_words"), *ascii_lowercase} - {"a", "i"}
    return HashSet.of(word for word in islice(usual_rates(), _COMMON_WORDS) if word not in foreign)


def evidence(ids: Hashes) -> tuple[int, int]:
    """How many of these words are common in English, and how many in some other language."""
    return int(np.count_nonzero(_common().roughly(ids))), len(set_of("foreign_words").find(ids))


def accented(text: str) -> int:
    """Russian or Japanese in an old encoding is read as Windows-1252, and comes out as little but accents."""
    return len(text.encode("latin-1", "ignore")) - len(text.encode("ascii", "ignore"))


def require_english(*, words: int, english: int, foreign: int, other_script: int) -> None:
    """Refuse a text that is empty, or of which more than about a third is not English."""
    if not words and not other_script:
        raise SlopError("The text is empty: it has no words to score.")
    if other_script >= 2 * words or english < words / 4 or foreign > min(english / 4 + 2, english):
        raise SlopError("The text does not look like English, the only language that the slop score covers.")
