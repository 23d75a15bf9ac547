"""Every defect of a story, chapter by chapter."""

from collections.abc import Sequence

import slop
from longform.defects.kinds import NAMES, ChapterDefects, Defect
from longform.story import Story
from longform.words import count_words

OFF_TARGET = 0.25


def find_defects(
    story: Story,
    target_words: int | None,
    texts: Sequence[slop.Text] | None = None,
    loops: Sequence[slop.Loop] | None = None,
) -> list[ChapterDefects]:
    """One entry for each chapter. `texts` and `loops` are `slop`'s, for a caller that has them already."""
    if loops is None:
        loops = slop.loops(texts or [chapter.text for chapter in story.chapters])
    results = []
    for at, chapter in enumerate(story.chapters, 1):
        words, found = count_words(chapter.text), []
        inside = [loop for loop in loops if loop.chapter == at == loop.first_chapter]
        earlier = [loop for loop in loops if loop.chapter == at != loop.first_chapter]
        if (repeated := sum(loop.words for loop in inside)) > 0.15 * words:
            found.append(
                Defect("looping", f"{repeated} words repeat", tuple((p.start, p.end) for p in inside))
            )
        if (repeated := sum(loop.words for loop in earlier)) > 0.15 * words:
            found.append(
                Defect("copied", f"{repeated} words copied", tuple((p.start, p.end) for p in earlier))
            )
        if chapter.cut_off:
            ending = (max(0, len(chapter.text) - 200), len(chapter.text))
            found.append(Defect("cut_off", "stopped at the token limit", (ending,)))
        if target_words and abs(words / target_words - 1) > OFF_TARGET:
            found.append(Defect("off_length", f"{words:,} words for a target of {target_words:,}", ()))
        checked = {"looping", "copied", "cut_off", "off_length" if target_words else ""}
        results.append(ChapterDefects(tuple(found), {k: "not looked for" for k in NAMES if k not in checked}))
    return results
