"""How much of a completion came before, even in short pieces or with some words changed.

The defects look for long passages that a reader would notice. A model in training would learn to slip past.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from longform.training.reward_signs import content_words, words_of
from longform.words import is_unspaced
from slop.language import stop_words

Shape = tuple[int, ...]
"""The places in a run of words that are compared."""

SHAPES: tuple[Shape, ...] = (
    (0, 1, 2, 3, 4),
    (0, 1, 2, 3, 5, 6),
    (0, 1, 2, 4, 5, 6),
    (0, 1, 3, 4, 6, 7),
    (0, 2, 4, 6, 8, 10),
)
"""Five in a row; and what is left when every fifth, fourth, third or second word is changed."""
CONTENT_SHAPE = (0, 1, 2)
"""Three content words in a row, which show a copy that has function words added or dropped."""
UNSPACED_SHAPE = tuple(range(10))
"""Chinese and Japanese are compared by the character."""


def repeated_share(text: str, prompt: str, language: str = "en") -> float:
    """The share of its words that lie in a run which came before, in the prompt or in the text itself."""
    unspaced = is_unspaced(text)
    views = zip(_views(text, unspaced, language), _prompt_runs(prompt, unspaced, language), strict=True)
    return max(_share(words, shape, earlier) for (words, shape), earlier in views)


def _views(text: str, unspaced: bool, language: str) -> list[tuple[list[str], Shape]]:
    words = words_of(text)
    if unspaced:
        return [(words, UNSPACED_SHAPE)]
    views = [(words, shape) for shape in SHAPES]
    return [*views, (content_words(words, language), CONTENT_SHAPE)] if stop_words(language) else views


@lru_cache(maxsize=2)  # The completions of a group share one prompt, and come together.
def _prompt_runs(prompt: str, unspaced: bool, language: str) -> list[frozenset[tuple[str, ...]]]:
    return [frozenset(_runs(*view)) for view in _views(prompt, unspaced, language)]


def _runs(words: Sequence[str], shape: Shape) -> Iterator[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in shape), strict=False)


def _share(words: Sequence[str], shape: Shape, earlier: frozenset[tuple[str, ...]]) -> float:
    own: set[tuple[str, ...]] = set()
    covered: set[int] = set()
    for at, run in enumerate(_runs(words, shape)):
        if run in own or run in earlier:
            covered.update(range(at, at + shape[-1] + 1))
        own.add(run)
    return len(covered) / max(len(words), 1)
