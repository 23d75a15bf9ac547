"""Storing manuscripts as a run. A run's text never changes: a revised draft becomes a run of its own."""

import dataclasses
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from longform.calls.question import Answer, Question, stored_answer
from longform.display.wording import counted
from longform.errors import InputError
from longform.files import read_text
from longform.hashing import digest
from longform.judging.method import Method, Part, method_for
from longform.languages import given_code
from longform.manuscripts.account import OFFER
from longform.manuscripts.document import Manuscript
from longform.manuscripts.remarks import Remark, on_sizes
from longform.manuscripts.sources import read_source, stem
from longform.manuscripts.split import NO_HEADINGS, Splitting
from longform.messages import ModelId, Record
from longform.store.disk import now, safe_name
from longform.store.folder import RunFolder
from longform.store.records import GivenText, Key, Run
from longform.story import Failure, Premise, Story, story_id
from longform.words import count_words, unit_of
from longform.writing.conversation import load_stories

TakeOver = Callable[[RunFolder, RunFolder, Sequence[Story]], Iterator[Question[Any]]]
"""Copies one kind of paid work from a draft to a new run, and yields its questions about the new stories."""
_IN_FULL = 5
_LISTED = 30

_UNPAID = {"cost_usd": None, "at_most": None, "at_most_usd": None}


def keep_verdicts(folder: RunFolder, run: Run, drafts: Sequence[RunFolder], also: Sequence[TakeOver]) -> int:
    """Copy each reply to a question that this draft would ask word for word. Returns how many."""
    stories = list(load_stories(folder, run))
    kept = 0
    for draft in reversed(drafts):
        replies = {
            (attempt.key.step, attempt.key.asked, attempt.key.sample): attempt.key
            for attempt in draft.all_attempts()
        }
        for question in chain(
            _judgings(draft, folder, run, stories), *(t(draft, folder, stories) for t in also)
        ):
            key = question.key
            earlier = replies.get((key.step, key.asked, key.sample))
            if earlier is None or folder.was_asked(key):
                continue
            answer = stored_answer(draft, dataclasses.replace(question, key=earlier))
            if isinstance(answer, Answer):
                # Its cost stays with the draft that paid it.
                reply = answer.reply.model_copy(update={"usage": None, "billed_usd": None})
                folder.save_attempt(answer.attempt.model_copy(update={"key": key, "reply": reply} | _UNPAID))
                kept += 1
    return kept


def _judgings(
    draft: RunFolder, folder: RunFolder, run: Run, stories: Sequence[Story]
) -> Iterator[Question[Any]]:
    judgings = {judging.name: judging for judging in folder.judgings()}
    for judging in draft.judgings():
        if judging.has_fixed_rubric and judgings.get(judging.name, judging) == judging:
            folder.save_judging(judging)
            if not judging.members:
                method = method_for(judging, run)
                for story in stories:
                    for part in method.parts(story):
                        yield from _questions(method, story, part, folder)


def _questions(method: Method, story: Story, part: Part, folder: RunFolder) -> Iterator[Question[Any]]:
    """A verdict's questions. Each summary that is kept meanwhile shows what is asked after it."""
    seen: set[Key] = set()
    while new := [one for one in method.questions(story, part, folder) if one.key not in seen]:
        seen.update(one.key for one in new)
        yield from new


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

    def lines(self) -> list[str]:
        found = []
        for story in self.stories[:_LISTED]:
            split = "no headings" if story.split_by == NO_HEADINGS else f"split by {story.split_by}"
            found.append(
                f"{story.title or story.story}: {counted(len(story.chapters), 'chapter')}, "
                f"{counted(story.words, story.unit[:-1])} ({split})"
            )
            if len(self.stories) <= _IN_FULL:
                found += [
                    f"  {c.chapter:>3}  {c.words:>7,}  {_shortened(c.title or f'“{c.opening}…”')}"
                    for c in story.chapters
                ]
            found += [f"  {note}" for note in story.notes]
        if rest := self.stories[_LISTED:]:
            lost, noted = (
                sum(story.left_out_words for story in rest),
                sum(bool(story.notes) for story in rest),
            )
            found.append(f"… and {len(rest):,} more, which --format json lists.")
            found[-1] += f" {noted:,} have notes, with {counted(lost, 'word')} left out." if noted else ""
        if whole := Counter(story.split_by for story in self.stories if story.chapters)[NO_HEADINGS]:
            found.append(
                f"No chapter headings were found in {whole:,} of the stories, so each is one chapter. {OFFER}"
            )
        if len(self.stories) > 1 and all(len(story.chapters) == 1 for story in self.stories) and not whole:
            found.append(
                "Each is a story of its own. If they are the chapters of one book, import their folder."
            )
        found += self.notes
        if self.chapter_words:
            found.append(f"Each chapter is held against a target of {counted(self.chapter_words, 'word')}.")
        if not self.new:
            return [*found, f"This is already stored as {self.run}. Nothing changed."]
        if self.earlier_draft:
            found.append(f"This differs from {self.earlier_draft}, which stays as it is.")
        if self.kept_verdicts:
            found.append(f"Kept {counted(self.kept_verdicts, 'verdict')} on unchanged text, at no cost.")
        if self.unused_calls:
            found.append(
                f"Not carried over: {counted(self.unused_calls, 'paid call')} in {self.earlier_draft}. "
                f"Judging {self.run} pays for those parts anew."
            )
        return [
            *found,
            f"Stored as {self.run}. Next: `longform judge {self.run}` or `longform check {self.run}`.",
        ]


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 80 else f"{text[:79]}…"


async def import_manuscripts(
    paths: Sequence[Path | str],
    runs_dir: Path,
    *,
    name: str | None = None,
    pattern: str | None = None,
    parts: int | None = None,
    premise: str | None = None,
    field: str = "text",
    chapter_words: int | None = None,
    language: str | None = None,
    also_keep: Sequence[TakeOver] = (),
) -> ImportedManuscripts:
    """One run of all that the paths hold. `premise`, a text or a file, goes to stories that have none."""
    if not paths:
        raise InputError("Name a file or folder to import.")
    how = Splitting.checked(pattern, parts)
    code = given_code(language)
    sources = list(dict.fromkeys(map(Path, paths)))
    manuscripts = [one for path in sources for one in read_source(path, field, how)]
    premises = _premises(manuscripts, _premise_text(premise))
    texts = [_given(one, story_id(p, 1)) for one, p in zip(manuscripts, premises, strict=True)]
    # Of the content alone, so that a file is the same under another name or in another encoding.
    content = digest(
        [(p.text, t.model_dump(exclude={"story"})) for p, t in zip(premises, texts, strict=True)]
    )
    target, notes = (chapter_words, []) if chapter_words else _stated_target(manuscripts)
    if target:  # It can move a score, so the same text with another target is another run.
        content = digest(content, target)
    if code:  # So can this, since the judge is told.
        content = digest(content, code)
    details: dict[str, Any] = {"files": [path.name for path in sources], "content": content}
    details |= {"language": code} if code else {}
    base = name or stem(sources[0]) + (f"-and-{len(sources) - 1}-more" if sources[1:] else "")
    while True:
        folder, drafts = _place_for(content, runs_dir, base, chosen=bool(name))
        async with folder.lock():
            stored = folder.run() if folder.exists() else None
            if stored and stored.details.get("content") != content:
                continue  # Another process took the name meanwhile.
            run = stored or Run(
                created=now(),
                kind="manuscripts",
                writer=ModelId(provider="imported", name=folder.name),
                pipeline=None,
                premises=tuple(premises),
                details=details | ({"chapter_words": target} if target else {}),
            )
            ids = [story_id(one, 1) for one in run.premises]
            for story, text in zip(ids, texts, strict=True):
                if folder.given_text(story) != (text := text.model_copy(update={"story": story})):
                    folder.save_given_text(text)
            kept = unused = 0
            if not stored:
                kept = keep_verdicts(folder, run, drafts, also_keep)
                unused = len(_answered(drafts[-1]) - _answered(folder)) if drafts else 0
                notes += _on_other_split(drafts[-1], texts) if drafts else []
                folder.save_run(run)  # Last, so that an import that was cut short is no run.
        return ImportedManuscripts(
            run=folder.name,
            new=not stored,
            earlier_draft=drafts[-1].name if drafts else None,
            kept_verdicts=kept,
            unused_calls=unused,
            chapter_words=target,
            notes=notes,
            stories=[_shown(one, story) for one, story in zip(manuscripts, ids, strict=True)],
        )


def _answered(folder: RunFolder) -> set[tuple[str, str, int]]:
    return {(one.key.step, one.key.asked, one.key.sample) for one in folder.all_attempts() if one.reply}


def _on_other_split(draft: RunFolder, texts: Sequence[GivenText]) -> list[str]:
    """A note if the draft is divided otherwise, as the same file may be by an earlier release."""
    earlier = [text for one in draft.run().premises if (text := draft.given_text(story_id(one, 1)))]
    sizes = [[count_words(c.text) for text in side for c in text.chapters] for side in (earlier, texts)]
    before, after = (f"{counted(len(side), 'chapter')} and {counted(sum(side), 'word')}" for side in sizes)
    verb = "The split differs" if len(sizes[0]) != len(sizes[1]) else "The chapters differ"
    return [f"{verb}: {draft.name} has {before}, and this has {after}."] if sizes[0] != sizes[1] else []


def _stated_target(manuscripts: Sequence[Manuscript]) -> tuple[int | None, list[str]]:
    """The target length that all the stories state; or none, with the reason if some state one."""
    stated = {one.chapter_words for one in manuscripts}
    if len(stated) <= 1:
        return next(iter(stated), None), []
    return None, [
        "The stories do not all state the same chapter_words, and a run has one target, so it has none. "
        "Give --chapter-words, or import them apart."
    ]


def _place_for(content: str, runs_dir: Path, base: str, chosen: bool) -> tuple[RunFolder, list[RunFolder]]:
    """Find the first of `base`, `base-2` … that is free or has this content, and the earlier drafts."""
    folder, number, drafts = RunFolder(runs_dir / safe_name(base)), 1, []
    while folder.exists() and (stored := folder.run()).details.get("content") != content:
        if stored.kind == "manuscripts":
            drafts.append(folder)
        elif chosen and number == 1:
            raise InputError(f"{folder.path} holds a run of {stored.writer.name}. Give another --name.")
        folder = RunFolder(runs_dir / safe_name(f"{base}-{(number := number + 1)}"))
    return folder, drafts


def _premise_text(premise: str | None) -> str:
    text = (premise or "").strip()
    names_a_file = text.lower().endswith((".txt", ".md")) and " " not in text
    return read_text(Path(text)).strip() if names_a_file or os.path.isfile(text) else text


def _premises(manuscripts: Sequence[Manuscript], usual: str) -> list[Premise]:
    found: dict[str, Premise] = {}
    # An exported story's id ends in its iteration, which would otherwise be added a second time.
    exported = all(one.id.endswith(".1") for one in manuscripts)
    for place, one in enumerate(manuscripts, 1):
        name = (one.id.removesuffix(".1") if exported else one.id) or str(place)
        while name in found:
            name = f"{name}-{place}"
        found[name] = Premise(id=name, text=one.premise or usual, title=one.title)
    return list(found.values())


def _given(manuscript: Manuscript, story: str) -> GivenText:
    """A story that came empty or unfinished stays in the count, as one that its writer failed."""
    expected = max(len(manuscript.chapters), manuscript.expected_chapters, 1)
    unfinished = len(manuscript.chapters) < expected
    return GivenText(
        story=story,
        chapters=tuple(manuscript.chapters),
        expected_chapters=expected,
        plan=manuscript.plan,
        profiles=manuscript.profiles,
        failure=Failure("empty", "The imported story is empty or unfinished.") if unfinished else None,
    )


def _shown(manuscript: Manuscript, story: str) -> SplitStory:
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
