"""The prose of a run that its habits are looked for in."""

from dataclasses import dataclass

import slop
from longform.defects.find import find_defects
from longform.display.wording import counted
from longform.errors import InputError
from longform.store.folder import RunFolder
from longform.story import Story
from longform.writing.conversation import load_stories

FEWEST_PREMISES = 4
"""Under this, a habit cannot be told from a story's own subject and cast."""
_NOT_PROSE = ("looping", "copied", "notes_to_user")


@dataclass(frozen=True)
class Prose:
    chapters: dict[str, list[slop.Text]]
    """By premise: its English chapters, without loops, copies and notes to the user."""
    asked: list[slop.Text]
    """Each premise, with its title."""


def prose_of(folder: RunFolder) -> Prose:
    run, written = folder.run(), set()
    chapters: dict[str, list[slop.Text]] = {}
    for story in load_stories(folder, run):
        if story.chapters:
            written.add(story.premise_key)
        if texts := list(filter(_is_english, _once(story))):
            chapters.setdefault(story.premise_key, []).extend(texts)
    if len(chapters) < FEWEST_PREMISES:
        if len(written) >= FEWEST_PREMISES:
            raise InputError(f"Ban lists are for English only, and most of {folder.name} is not in English.")
        raise InputError(
            f"{folder.name} has stories to {counted(len(written), 'premise')}. A ban list needs "
            f"{FEWEST_PREMISES}, to tell the writer's habits from a story's own subject and cast."
        )
    asked = ([one.title, one.category, one.text, *(m.content for m in one.history)] for one in run.premises)
    return Prose(chapters, [slop.Text("\n".join(parts)) for parts in asked])


def _once(story: Story) -> list[slop.Text]:
    """One loop would otherwise put its every word at the top of the list."""
    texts = [slop.Text(chapter.text) for chapter in story.chapters]
    loops, left = slop.loops(texts), []
    for place, (text, defects) in enumerate(
        zip(texts, find_defects(story, None, texts, loops), strict=True), 1
    ):
        spans = [(loop.start, loop.end) for loop in loops if loop.chapter == place]
        spans += [span for one in defects.found if one.kind in _NOT_PROSE for span in one.passages]
        kept, at = [], 0
        for start, end in sorted(spans):
            kept.append(text.raw[at:start])
            at = max(at, end)
        left.append(slop.Text(".\n\n".join([*kept, text.raw[at:]])) if spans else text)
    return left


def _is_english(text: slop.Text) -> bool:
    try:
        slop.score(text)
    except slop.SlopError:
        return False
    return True
