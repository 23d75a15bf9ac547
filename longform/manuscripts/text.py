"""An import of manuscripts, for the terminal."""

from collections.abc import Iterator, Sequence

from longform.display.wording import counted, shortened
from longform.manuscripts.account import OFFER
from longform.manuscripts.result import ImportedManuscripts, SplitStory
from longform.manuscripts.split import NO_HEADINGS

_IN_FULL = 5
"""Of more stories than this, the chapters are not listed."""
_LISTED = 30


def manuscripts_text(found: ImportedManuscripts) -> Iterator[str]:
    yield from _stories(found.stories)
    yield from found.notes
    if found.chapter_words:
        yield f"Each chapter's length is measured against a target of {counted(found.chapter_words, 'word')}."
    if not found.new:
        yield f"This is already stored as {found.run}. Nothing changed."
        return
    if found.earlier_draft:
        yield f"The earlier draft, {found.earlier_draft}, stays as it is."
    if found.kept_verdicts:
        yield f"Kept {counted(found.kept_verdicts, 'verdict')} on unchanged text, at no cost."
    if found.unused_calls:
        yield (
            f"Not carried over: {counted(found.unused_calls, 'paid call')} in {found.earlier_draft}. "
            f"Judging {found.run} pays for those parts anew."
        )
    yield f"Stored as {found.run}. Next: `longform judge {found.run}` or `longform check {found.run}`."


def _stories(stories: Sequence[SplitStory]) -> Iterator[str]:
    for story in stories[:_LISTED]:
        yield from _story(story, in_full=len(stories) <= _IN_FULL)
    if rest := stories[_LISTED:]:
        lost, noted = sum(story.left_out_words for story in rest), sum(bool(story.notes) for story in rest)
        notes = f" Notes are on {noted:,} of them, with {counted(lost, 'word')} left out." if noted else ""
        yield f"… and {len(rest):,} more, which --format json lists.{notes}"
    if whole := sum(story.split_by == NO_HEADINGS for story in stories if story.chapters):
        yield f"No chapter headings were found in {whole:,} of the stories, so each is one chapter. {OFFER}"
    elif len(stories) > 1 and all(len(story.chapters) == 1 for story in stories):
        yield "Each is a story of its own. If they are the chapters of one book, import their folder."


def _story(story: SplitStory, *, in_full: bool) -> Iterator[str]:
    split = NO_HEADINGS if story.split_by == NO_HEADINGS else f"split by {story.split_by}"
    yield (
        f"{story.title or f'Story {story.story}'}: {counted(len(story.chapters), 'chapter')}, "
        f"{counted(story.words, story.unit[:-1])} ({split})"
    )
    if in_full and story.chapters:
        width = max(7, len(story.unit))
        yield f"  Chapter  {story.unit.capitalize():>{width}}  Heading or opening"
        for one in story.chapters:
            label = shortened(one.title, 80) or f"{one.opening}…"
            yield f"  {one.chapter:>7}  {one.words:>{width},}  {label}"
    yield from (f"  {note}" for note in story.notes)
