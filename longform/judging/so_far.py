"""What a judge is shown of the story so far: the latest chapters whole, and summaries of the oldest.

All that is chosen here depends on the chapters' sizes alone, never on a reply, so a forecast counts the same
calls as a run makes. The choices decide stored keys, so they never change.
"""

import functools
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from operator import attrgetter

from longform.calls.models import Models
from longform.judging import window
from longform.judging.judge import Judge
from longform.judging.replies import reply_reader
from longform.judging.rubric import SoFarWording
from longform.providers.tokens import estimate_tokens
from longform.story import Chapter
from longform.templates import fence, fill

Block = tuple[Chapter, ...]
"""Consecutive chapters that are summarised together."""
Span = tuple[Block, ...]
"""The consecutive blocks that one summary stands for."""

BLOCKS_IN_WINDOW = 8
"""Chapters give way to summaries a block at a time, so most prompts still start like the one before."""
MERGED = 4
"""So many summaries become one, which keeps their number small in a story of any length."""
_HEADING = 40  # tokens, with the fence
_WORDS_PER_TOKEN = 0.6
_TEXT = attrgetter("text")


@dataclass(frozen=True)
class SoFar:
    summarised: tuple[Span, ...]
    whole: tuple[Chapter, ...]
    pieces: list[list[Chapter]]
    """What is judged, call by call. A chapter is divided only if it does not fit beside one summary."""


def summary_tokens(judge_window: int) -> int:
    """The room that one summary takes, with its heading."""
    return min(max(judge_window // 64, 250), 1500) + _HEADING


def arrange(earlier: Sequence[Chapter], chapter: Chapter, judge_window: int, room: int) -> SoFar:
    """Keep as many of the latest chapters whole as fit in `room` tokens."""
    # It runs for every chapter of a book, so it takes no step in Python for each earlier one.
    earlier, left = tuple(earlier), room - size_of(chapter)
    before = list(accumulate(map(_size, map(_TEXT, earlier)), initial=0))
    if before[-1] <= left:
        return SoFar((), earlier, [[chapter]])
    starts, each = _block_starts(before, judge_window // BLOCKS_IN_WINDOW), summary_tokens(judge_window)
    blocks = tuple(earlier[start:end] for start, end in pairwise(starts))
    fewest = bisect_left(starts, before[-1] - left + each, lo=1, key=before.__getitem__)
    for count in range(fewest, len(starts)):
        spans = _spans(blocks[:count])
        if len(spans) * each > room // 3:
            spans = (blocks[:count],)
        if len(spans) * each <= left - (before[-1] - before[starts[count]]):
            return SoFar(spans, earlier[starts[count] :], [[chapter]])
    return SoFar((blocks,), (), window.divide([chapter], room - each))


def _block_starts(before: Sequence[int], most: int) -> list[int]:
    """Where each block starts, and then where the last ends. `before` is the tokens before each chapter."""
    starts = [0]
    while (start := starts[-1]) < len(before) - 1:
        starts.append(bisect_right(before, before[start] + most, lo=start + 2) - 1)
    return starts


def size_of(chapter: Chapter) -> int:
    return _size(chapter.text)


@functools.lru_cache(maxsize=4096)
def _size(text: str) -> int:
    return estimate_tokens(text) + _HEADING


def _spans(blocks: Span, most: int | None = None) -> tuple[Span, ...]:
    """Runs of 1, 4, 16… blocks, the longest and oldest first. Later chapters reuse their summaries."""
    spans = []
    while blocks:
        size = 1
        while size * MERGED <= min(len(blocks), most or len(blocks)):
            size *= MERGED
        spans.append(blocks[:size])
        blocks = blocks[size:]
    return tuple(spans)


@dataclass(frozen=True)
class Summariser:
    """Has the judge summarise one story's chapters. Every judging with this judge and window shares them."""

    judge: Judge
    wording: SoFarWording
    judge_window: int
    story: str

    async def recall(self, models: Models, span: Span) -> str:
        """The summary, under its heading."""
        name = id(self.judge), self.story, self._name(span), tuple(map(_TEXT, chain.from_iterable(span)))
        summary = await models.once(name, lambda: self._summary(models, span))
        return self._headed(span, summary)

    async def _summary(self, models: Models, span: Span) -> str:
        if len(span) > 1:
            parts = _spans(span, most=len(span) - 1)
            notes = await models.gather(self.recall(models, part) for part in parts)
            return await self._ask(models, span, "".join(notes))
        room = window.room_in(self.judge_window, estimate_tokens(self.wording.summarise) + 2 * _HEADING)
        pieces = window.divide(span[0], room)
        notes = await models.gather(self._ask(models, span, self._text(piece)) for piece in pieces)
        if len(notes) == 1:
            return notes[0]
        return await self._ask(models, span, "".join(self._headed(span, note) for note in notes))

    async def _ask(self, models: Models, span: Span, text: str) -> str:
        most = summary_tokens(self.judge_window) - _HEADING
        values = {"text": text.strip(), "chapters": self._name(span), "words": int(most * _WORDS_PER_TOKEN)}
        prompt = fill(self.wording.summarise, values)
        question = self.judge.question(
            prompt,
            reply_reader(lambda reply: _clipped(reply.strip(), most), "summary"),
            story=self.story,
            step=f"judge-summary-{span[0][0].number}-{span[-1][-1].number}",
            usual_tokens=most,
            counted_as="",
        )
        # Filler differs as real summaries would, or a forecast would take two later questions for one.
        filler = replace(question, filler=lambda size: question.key.asked.ljust(4 * min(size, most), "."))
        return (await models.ask(filler)).value

    def _text(self, chapters: Sequence[Chapter]) -> str:
        return "".join(shown_chapter(self.wording, chapter) for chapter in chapters)

    def _headed(self, span: Span, summary: str) -> str:
        return fill(
            self.wording.summary, {"chapters": self._name(span), "summary": fence("summary", summary)}
        )

    def _name(self, span: Span) -> str:
        first, last = span[0][0].number, span[-1][-1].number
        template = self.wording.one_chapter if first == last else self.wording.several_chapters
        return fill(template, {"first": first, "last": last})


@functools.lru_cache(maxsize=1024)  # Every later chapter's prompt shows it again.
def shown_chapter(wording: SoFarWording, chapter: Chapter) -> str:
    return fill(
        wording.chapter,
        {"chapter_number": chapter.number, "chapter_text": fence("chapter_text", chapter.text)},
    )


def _clipped(summary: str, most: int) -> str:
    """A summary that overruns its room loses its end, so that the prompt still fits."""
    while (size := estimate_tokens(summary)) > most:
        summary = summary[: len(summary) * most // size]
    return summary
