"""What an import found, to be shown before any money is spent on it."""

from collections import Counter

from longform.formats.manuscripts.split import NO_HEADINGS, OFFER
from longform.messages import Record

_IN_FULL = 5
_LISTED = 30


class SplitChapter(Record):
    chapter: int
    title: str
    words: int
    opening: str


class SplitStory(Record):
    story: str
    title: str
    split_by: str
    words: int
    chapters: list[SplitChapter]
    notes: list[str]


class ImportedManuscripts(Record):
    run: str
    new: bool
    """False if the same text had been imported already."""
    earlier_draft: str | None = None
    kept_verdicts: int = 0
    """Taken over from earlier drafts, where the judge would be asked exactly the same."""
    stories: list[SplitStory]

    def lines(self) -> list[str]:
        found = []
        for story in self.stories[:_LISTED]:
            split = "no headings" if story.split_by == NO_HEADINGS else f"split by {story.split_by}"
            found.append(
                f"{story.title or story.story}: {_counted(len(story.chapters), 'chapter')}, "
                f"{_counted(story.words, 'word')} ({split})"
            )
            if len(self.stories) <= _IN_FULL:
                found += [
                    f"  {c.chapter:>3}  {c.words:>7,}  {_shortened(c.title or f'“{c.opening}…”')}"
                    for c in story.chapters
                ]
            found += [f"  {note}" for note in story.notes]
        if rest := self.stories[_LISTED:]:
            found.append(f"… and {len(rest):,} more, which --format json lists.")
        if whole := Counter(story.split_by for story in self.stories if story.chapters)[NO_HEADINGS]:
            found.append(
                f"No chapter headings were found in {whole:,} of the stories, so each is one chapter. {OFFER}"
            )
        if len(self.stories) > 1 and all(len(story.chapters) == 1 for story in self.stories) and not whole:
            found.append(
                "Each is a story of its own. If they are the chapters of one book, import their folder."
            )
        if not self.new:
            return [*found, f"This is already stored as {self.run}. Nothing changed."]
        if self.earlier_draft:
            found.append(f"This differs from {self.earlier_draft}, which stays as it is.")
        if self.kept_verdicts:
            found.append(f"Kept {_counted(self.kept_verdicts, 'verdict')} on unchanged text, at no cost.")
        return [
            *found,
            f"Stored as {self.run}. Next: `longform judge {self.run}` or `longform check {self.run}`.",
        ]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 80 else f"{text[:79]}…"
