"""What `longform import` reports of manuscripts."""

from longform.manuscripts.document import Manuscript
from longform.manuscripts.remarks import Remark, on_sizes
from longform.messages import Record
from longform.words import count_words, unit_of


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
    """In the chapters' texts. With `heading_words` and `left_out_words`, they are all that was read."""
    unit: str
    """What all of these count: words, or in Chinese and Japanese characters."""
    heading_words: int
    left_out_words: int
    chapters: list[SplitChapter]
    notes: list[str]
    remarks: list[Remark]
    """The notes again, each with its kind and its count of words."""


class ImportedManuscripts(Record):
    run: str
    new: bool
    """False if the same text had been imported already."""
    earlier_draft: str | None = None
    kept_verdicts: int = 0
    """Taken over from earlier drafts, where the judge would be asked exactly the same."""
    unused_calls: int = 0
    """Paid for by the latest earlier draft, and of no use to this run."""
    chapter_words: int | None = None
    """The length that each chapter was to have."""
    notes: list[str] = []
    stories: list[SplitStory]


def split_story(manuscript: Manuscript, story: str) -> SplitStory:
    chapters = [
        SplitChapter(
            chapter=c.number or n,
            title=c.title,
            words=count_words(c.text),
            opening=" ".join(c.text[:50].split()),
        )
        for n, c in enumerate(manuscript.chapters, 1)
    ]
    remarks = [*manuscript.remarks, *on_sizes({chapter.chapter: chapter.words for chapter in chapters})]
    if len(chapters) < max(manuscript.expected_chapters, 1):
        remarks.append(Remark(text="It is empty or unfinished, so it will not be scored."))
    unit = unit_of("".join(chapter.text[:500] for chapter in manuscript.chapters))
    remarks = [remark.in_characters() for remark in remarks] if unit == "characters" else remarks
    return SplitStory(
        story=story,
        title=manuscript.title,
        split_by=manuscript.split_by,
        words=sum(chapter.words for chapter in chapters),
        unit=unit,
        heading_words=manuscript.heading_words,
        left_out_words=sum(remark.words or 0 for remark in remarks if remark.kind == "left_out"),
        chapters=chapters,
        notes=[remark.text for remark in remarks],
        remarks=remarks,
    )
