"""What a pipeline's function has written, kept as data, so that reading it never runs the function."""

from collections.abc import Sequence

from longform.hashing import digest
from longform.languages import base_code
from longform.store.disk import unique_name
from longform.store.folder import RunFolder
from longform.store.records import Kept, Run, Written, WrittenChapter
from longform.story import Chapter, Premise, Story, story_id

FOLDER = "written"
_HEAD = "story"
OWN_APP = "The pipeline calls an app of its own, whose cost is in neither these figures nor a budget."


class StoryFiles:
    """One story's files. A chapter is filed under its own digest, so none is ever written over."""

    def __init__(self, folder: RunFolder, story: str) -> None:
        self._folder = folder
        self._kind = f"{FOLDER}/{unique_name(story)}"
        self.path = folder.path / self._kind

    def head(self) -> Written | None:
        return self._folder.document(self._kind, _HEAD, Written)

    def save_head(self, head: Written) -> None:
        self._folder.save_document(self._kind, _HEAD, head)

    def chapters(self, names: Sequence[str]) -> list[Chapter]:
        """The chapters up to the first whose file is missing or damaged."""
        found: list[Chapter] = []
        for name in names:
            if (one := self._folder.document(self._kind, name, WrittenChapter)) is None:
                break
            found.append(Chapter(len(found) + 1, one.text, one.title, one.cut_off))
        return found

    def save_chapter(self, chapter: Chapter) -> str:
        """Returns the name that it is filed under."""
        name = f"chapter-{chapter.number}-{digest(chapter.text, chapter.title, chapter.cut_off)}"
        record = WrittenChapter(text=chapter.text, title=chapter.title, cut_off=chapter.cut_off)
        self._folder.save_document(self._kind, name, record)
        return name

    def kept(self, step: str) -> Kept | None:
        return self._folder.document(self._kind, _kept_name(step), Kept)

    def has_kept(self) -> bool:
        return any(self.path.glob("kept-*.json"))

    def save_kept(self, kept: Kept) -> None:
        self._folder.save_document(self._kind, _kept_name(kept.step), kept)


def _kept_name(step: str) -> str:
    return f"kept-{step[:40]}-{digest(step)}"


def holds_writing(folder: RunFolder) -> bool:
    """Whether any story has a chapter, or something kept from the user's own app."""
    return any(folder.path.glob(f"{FOLDER}/*/[!.]*-*.json"))


def used_own_app(folder: RunFolder) -> bool:
    """Whether any story came in part from the user's own app, whose calls and cost we do not see."""
    kinds = (f"{FOLDER}/{path.parent.name}" for path in folder.path.glob(f"{FOLDER}/*/{_HEAD}.json"))
    return any((head := folder.document(kind, _HEAD, Written)) and OWN_APP in head.notes for kind in kinds)


def written_story(folder: RunFolder, run: Run, premise: Premise, iteration: int) -> Story:
    files = StoryFiles(folder, story_id(premise, iteration))
    head = files.head() or Written(asked_chapters=(run.pipeline or {})["chapters"])
    chapters = files.chapters(head.chapters)
    finished = head.finished and len(chapters) == len(head.chapters)
    return Story(
        premise,
        iteration,
        len(chapters) if finished else max(head.asked_chapters, len(chapters)),
        chapters=chapters,
        plan=head.plan,
        profiles=head.profiles,
        failure=head.failure,
        asked_chapters=head.asked_chapters,
        is_open=not finished,
        notes=list(head.notes),
        language=base_code(run.language),
    )
