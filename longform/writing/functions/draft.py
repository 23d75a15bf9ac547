"""A story while a pipeline's function adds to it."""

import json
import logging

from longform.display.wording import counted
from longform.errors import flag
from longform.store.folder import RunFolder
from longform.store.records import Written
from longform.story import Chapter, Failure, Story
from longform.writing.functions.stored import OWN_APP, StoryFiles

log = logging.getLogger(__name__)

MOST_NOTES = 200
_PIECE, _PIECES = 24, 8
_TAIL = 60
"""Characters. A chapter that holds this much of the end of a cut-off reply is itself cut off."""


class Draft:
    def __init__(self, folder: RunFolder, stored: Story, chapters: int, *, saves: bool) -> None:
        """It begins empty, since the function is run from the top."""
        self.story = Story(stored.premise, stored.iteration, chapters, is_open=True, language=stored.language)
        """What the judge may see. Chapters past the number asked for join it once their number is known."""
        self.files = StoryFiles(folder, stored.id)
        self.saves = saves
        """False in a forecast."""
        self.chapters: list[Chapter] = []
        self._names: list[str] = []
        self._before = list(head.chapters) if (head := self.files.head()) else []
        self._notes: dict[str, None] = {}
        self._replies: list[str] = []
        self._cut_off: dict[str, str] = {}
        """By its end: the step of each reply that met the token limit."""

    def set_plan(self, plan: str, profiles: str) -> None:
        if not self.chapters:
            self.story.plan, self.story.profiles = plan, profiles
        elif (plan, profiles) != (self.story.plan, self.story.profiles):
            self.note("A plan was set after the first chapter, so the judge was not shown it.")

    def note(self, text: str) -> None:
        if len(self._notes) < MOST_NOTES or text == OWN_APP:
            self._notes[" ".join(text.split())] = None

    def heard(self, step: str, reply: str, *, cut_off: bool) -> None:
        self._replies.append(reply)
        if cut_off:
            self._cut_off[reply.strip()[-_TAIL:]] = step

    def _is_from_replies(self, text: str) -> bool:
        """Whether a model that we asked wrote some of it. A few pieces are looked for, as text or as JSON."""
        starts = range(0, max(len(text) - _PIECE, 1), len(text) // _PIECES + 1)
        pieces = [text[start : start + _PIECE] for start in starts]
        pieces += [json.dumps(piece, ensure_ascii=False)[1:-1] for piece in pieces]
        replies = reversed(self._replies)
        return any(any(piece in reply for piece in pieces) or reply.strip() in text for reply in replies)

    def add_chapter(self, text: str, title: str, of: int) -> None:
        story = self.story
        if not self.chapters:
            story.asked_chapters = story.expected_chapters = of
        if OWN_APP not in self._notes and not self._is_from_replies(text):
            self.note(OWN_APP)
        ends = [end for end in list(self._cut_off) if end in text]
        for end in ends:
            del self._cut_off[end]
        chapter = Chapter(len(self.chapters) + 1, text, title, cut_off=bool(ends))
        if self.saves:
            self._save(chapter)
        self.chapters.append(chapter)
        if chapter.number <= story.expected_chapters:
            story.chapters.append(chapter)

    def _save(self, chapter: Chapter) -> None:
        self._names.append(name := self.files.save_chapter(chapter))
        if chapter.number <= len(self._before):
            if self._before[chapter.number - 1] == name:
                return
            log.warning(
                "Story %s was resumed, and its chapter %d came out differently, so it is judged anew from "
                "there. `story.keep` stores what an app or a random choice gives.",
                *(self.story.id, chapter.number),
            )
        self._before = []
        self.files.save_head(self._head())

    def end(self, failure: Failure | None) -> Failure | None:
        """Record how the function ended. Returns why the story is unfinished, if it is."""
        story, count = self.story, len(self.chapters)
        if not failure and not count:
            failure = Failure("no chapters", "The pipeline returned without calling story.add_chapter.")
        for step in sorted(self._cut_off.values()):
            self.note(f"The reply at {step} was cut off at the token limit. See {flag('max_tokens')}.")
        if not failure:
            if count != story.expected_chapters:
                self.note(
                    f"The pipeline wrote {counted(count, 'chapter')}, though the judge was told to expect "
                    f"{story.expected_chapters}. Give {flag('chapters')}, or set story.chapters first."
                )
            story.chapters, story.expected_chapters, story.is_open = self.chapters, count, False
        elif failure.kind != "stopped":
            story.failure = failure
        story.notes = list(self._notes)
        if self.saves and (story.failure or not failure):
            head = self._head()
            if failure and self._before and (stored := self.files.head()):  # It got less far than last time.
                head = stored.model_copy(update={"failure": failure, "finished": False})
            self.files.save_head(head)
        return failure

    def _head(self) -> Written:
        story = self.story
        return Written(
            asked_chapters=story.asked_chapters or story.expected_chapters,
            plan=story.plan,
            profiles=story.profiles,
            chapters=tuple(self._names),
            finished=not story.is_open,
            failure=story.failure,
            notes=tuple(story.notes),
        )
