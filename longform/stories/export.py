"""Stories as Markdown to read, or as JSON Lines for other tools."""

import json
import re
from collections.abc import Iterable

from longform.display.wording import printable
from longform.stories.markdown import escaped
from longform.story import Chapter, Story, lacks

_OWN_HEADING = re.compile(
    r"\s*(?:(?:#{1,6} |\*\*)[* ]*|(?=chapter \d+ *[\n:–—-]))(chapter\b[^\n]{0,100}?)[#* \t]*\n\s*",
    re.IGNORECASE,
)
# Emphasis is part of the prose. Links, images, headings and code fences would reach outside the chapter.
_LINK = re.compile(r"\\|(?<=\])[(:]")
_BLOCK = re.compile(r"^([ \t>]*)(#|```|~~~)", re.MULTILINE)
_UNDERLINE = re.compile(r"(?<=[^\n])\n(?= {0,3}(?:-+|=+) *$)", re.MULTILINE)
_LINE_BREAKS = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def story_record(story: Story) -> dict[str, object]:
    chapters = [chapter.text for chapter in story.chapters]
    return {
        "id": story.id,
        "premise": story.premise.text,
        "title": story.premise.title,
        "complete": story.complete,
        "chapters": chapters,
        "text": "\n\n".join(chapters),
    } | ({"missing_chapters": story.gaps} if story.gaps else {})


def as_jsonl(stories: Iterable[Story]) -> str:
    """Stories as JSON Lines, readable in any script, with what might pass for a line's end escaped."""
    lines = "".join(json.dumps(story_record(story), ensure_ascii=False) + "\n" for story in stories)
    return _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", lines)


def as_markdown(stories: Iterable[Story]) -> str:
    return "\n".join(map(_story, stories))


def _story(story: Story) -> str:
    title = story.premise.title or f"Story {story.id}"
    again = f" (iteration {story.iteration})" if story.premise.title and story.iteration > 1 else ""
    blocks = [f"# {escaped(title)}{again}"]
    if story.premise.text:
        blocks.append(f"> {escaped(story.premise.text)}")
    if not story.complete:
        gaps = f" It {lacks(story)}." if story.gaps else ""
        blocks.append(f"*Unfinished: {len(story.chapters)} of {story.expected_chapters} chapters.{gaps}*")
    return "\n\n".join([*blocks, *map(_chapter, story.chapters)]) + "\n"


def _chapter(chapter: Chapter) -> str:
    text, heading = printable(chapter.text), chapter.title
    if own := _OWN_HEADING.match(text):
        text, heading = text[own.end() :], own[1]
    if not heading.casefold().startswith("chapter"):
        heading = f"Chapter {chapter.number}" + (f": {heading}" if heading else "")
    text = _LINK.sub(r"\\\g<0>", text.strip()).replace("<", "&lt;")
    text = _UNDERLINE.sub("\n\n", _BLOCK.sub(r"\1\\\2", text))
    return f"## {escaped(heading)}\n\n{text}"
