"""How much of a chapter came earlier. A story is judged as it grows, so each chapter is read only once."""

import functools
import threading
from collections.abc import Sequence

import slop
from longform.story import Story

_STORIES_KEPT = 64
_LOCK = threading.Lock()


def repeated_share(story: Story, number: int) -> float:
    """How much of a chapter is long passages that came earlier, in it or in a chapter before."""
    texts = [chapter.text for chapter in story.chapters if chapter.number <= number]
    with _LOCK:
        repeated = _reading(texts[0]).repeated(texts)
    return repeated / max(len(texts[-1]), 1)


class _Reading:
    """The chapters that have been read of one story, and the repeated characters in each."""

    def __init__(self) -> None:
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
                self._repeated.append(sum(end - start for start, end in self._finder.add(text)))
                self._texts.append(text)
        return self._repeated[len(texts) - 1]


@functools.lru_cache(maxsize=_STORIES_KEPT)
def _reading(opening: str) -> _Reading:
    """One for each story, which is known by its first chapter."""
    return _Reading()
