"""How much of a chapter came earlier. A story is judged as it grows, so each chapter is read only once."""

import functools
import threading
from collections.abc import Callable, Sequence

import slop
from longform.judging.other_scripts import Respelling, in_another_script
from longform.story import Story

_STORIES_KEPT = 64
_LOCK = threading.Lock()


def repeated_share(story: Story, number: int) -> float:
    """How much of a chapter is long passages that came earlier, in it or in a chapter before."""
    texts = [chapter.text for chapter in story.chapters if chapter.number <= number]
    with _LOCK:
        repeated = _reading(texts[0], respelt=False).repeated(texts)
        if in_another_script(texts[-1]):
            repeated = max(repeated, _reading(texts[0], respelt=True).repeated(texts))
    return repeated / max(len(texts[-1]), 1)


class _Reading:
    """The chapters that have been read of one story, and the repeated characters in each."""

    def __init__(self, count: Callable[[slop.LoopFinder, str], int]) -> None:
        self._count = count
        self._finder = slop.LoopFinder()
        self._texts: list[str] = []
        self._repeated: list[int] = []

    def repeated(self, texts: Sequence[str]) -> int:
        """Of the last of `texts`. Where they part from what was read, as a branch does, it reads on anew."""
        pairs = enumerate(zip(self._texts, texts, strict=False))
        same = next((at for at, (was, now) in pairs if was != now), min(len(self._texts), len(texts)))
        self._texts[:same] = texts[:same]  # The same objects compare at once next time.
        if same < len(texts):
            del self._texts[same:], self._repeated[same:]
            self._finder.keep(same)
            for text in texts[same:]:
                self._repeated.append(self._count(self._finder, text))
                self._texts.append(text)
        return self._repeated[len(texts) - 1]


@functools.lru_cache(maxsize=_STORIES_KEPT)
def _reading(opening: str, *, respelt: bool) -> _Reading:
    return _Reading(Respelling().repeated_characters if respelt else _repeated_characters)


def _repeated_characters(finder: slop.LoopFinder, text: str) -> int:
    return sum(end - start for start, end in finder.add(text))
