"""Stories from another pipeline, one JSON object each."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from longform.errors import InputError
from longform.files import column_key, json_by_line
from longform.manuscripts.document import Manuscript
from longform.manuscripts.order import by_titles
from longform.manuscripts.plain import read_plain
from longform.manuscripts.remarks import Remark
from longform.manuscripts.split import MOST_CHAPTERS, Splitting, equal_parts, split
from longform.store.records import GivenChapter, without_gaps
from slop.errors import SlopError
from slop.reading import text_of

MOST_STORIES = 10_000
MOST_CHAPTER_WORDS = 1_000_000
_TEXT = ("text", "story", "generatedstory", "content", "output", "response", "completion", "body")
_PREMISE = ("premise", "writingprompt", "prompt", "instruction", "query", "input")


def read_stories(text: str, path: Path, field: str, how: Splitting) -> list[Manuscript]:
    records = _records(text, path)
    if len(records) > MOST_STORIES:
        raise InputError(f"{path} holds more than the limit of {MOST_STORIES:,} stories. Split it.")
    stories = []
    for number, (place, record) in enumerate(records, 1):
        try:
            stories.append(
                _story({"text": record} if isinstance(record, str) else record, number, field, how)
            )
        except (SlopError, InputError) as error:
            raise InputError(f"{path}, {place}: {error}") from None
    return stories


def _records(text: str, path: Path) -> list[tuple[str, Any]]:
    values = json_by_line(text, path)
    if 0 not in values:
        return [(f"line {number}", record) for number, record in values.items()]
    whole = values[0].get("stories", [values[0]]) if isinstance(values[0], dict) else values[0]
    return [(f"story {number}", record) for number, record in enumerate(whole, 1)]


def _story(record: Any, number: int, field: str, how: Splitting) -> Manuscript:
    if not isinstance(record, dict):
        raise InputError("this is not a JSON object. Put one story on each line.")
    fields = {column_key(key): value for key, value in record.items()}
    given_id = _first(fields, ("id", "storyid", "promptid"), (str, int))
    name = str(number if given_id is None else given_id).strip() or str(number)
    said = _turns(fields.get("messages") or fields.get("conversations"))
    if field != "text":
        value = record.get(field, fields.get(column_key(field)))
        body = value if isinstance(value, list | str) else text_of(record, field)
    else:
        body = _first(fields, ("chapters",), (list, dict)) or _first(fields, _TEXT, (str, list))
        if body is None and said["assistant"]:
            body = said["assistant"] if len(said["assistant"]) > 1 else said["assistant"][0]
        if body is None and not {"chapters", *_TEXT} & fields.keys():
            text_of(record, field)  # Raises, naming the fields that there are.
    if isinstance(body, list | dict):
        chapters = _listed(body)
        for number in _first(fields, ("missingchapters",), (list,)) or ():  # As our own export lists them.
            if isinstance(number, int) and 0 < number <= len(chapters):
                chapters.insert(number - 1, GivenChapter(text=""))
        story = Manuscript(name, without_gaps(chapters), "the file's own list")
        if len(story.chapters) < len(chapters):
            story.expected_chapters = len(chapters)
            empty = [str(number) for number, chapter in enumerate(chapters, 1) if not chapter.text]
            if any(chapter.number for chapter in story.chapters):
                text = f"Chapter {', '.join(empty[:10])} is empty. The later ones are kept."
                story.remarks.append(Remark(text=text))
        elif how.parts and chapters:
            story.chapters, story.split_by = equal_parts(chapters, how.parts, name), "equal parts"
    else:
        story = split(read_plain(body or ""), name, how)
    if not (how.parts or how.pattern):
        story.expected_chapters = _first(fields, ("expectedchapters",), (int,)) or story.expected_chapters
    if max(story.expected_chapters, len(story.chapters)) > MOST_CHAPTERS:
        raise InputError(
            f"the story has more than the limit of {MOST_CHAPTERS:,} chapters. Correct it there."
        )
    story.title = _first(fields, ("title",), (str,)) or story.title
    story.premise = _first(fields, _PREMISE, (str,)) or next(iter(said["user"]), "")
    story.plan = _first(fields, ("plan", "finalplan", "outline"), (str,)) or ""
    story.profiles = _first(fields, ("profiles", "characterprofiles"), (str,)) or ""
    story.chapter_words = _chapter_words(fields.get("chapterwords"))
    return story


def _chapter_words(value: Any) -> int | None:
    """Only a count is a target. Some files give each chapter's real length under this name, as a list."""
    is_count = isinstance(value, int | float) and not isinstance(value, bool)
    return int(value) if is_count and 1 <= value <= MOST_CHAPTER_WORDS else None


def _first(fields: dict[str, Any], names: Sequence[str], kinds: tuple[type, ...]) -> Any:
    return next((fields[name] for name in names if isinstance(fields.get(name), kinds)), None)


def _turns(messages: Any) -> dict[str, list[str]]:
    """A chat's texts by role, in OpenAI's form or ShareGPT's."""
    roles = {"user": "user", "human": "user", "assistant": "assistant", "gpt": "assistant"}
    said: dict[str, list[str]] = {"user": [], "assistant": []}
    for message in messages if isinstance(messages, list) else ():
        if isinstance(message, dict) and (role := roles.get(_first(message, ("role", "from"), (str,)))):
            content = _first(message, ("content", "value"), (str, list)) or ""
            blocks = content if isinstance(content, list) else [{"text": content}]
            said[role].append(
                "".join(_first(b, ("text",), (str,)) or "" for b in blocks if isinstance(b, dict))
            )
    return said


def _listed(chapters: list[Any] | dict[str, Any]) -> list[GivenChapter]:
    """Read listed chapters. Their texts stay as they are, so an exported run is judged on the same words."""
    found = []
    for title, chapter in chapters.items() if isinstance(chapters, dict) else (("", c) for c in chapters):
        text = chapter
        if isinstance(chapter, dict):
            fields = {column_key(key): value for key, value in chapter.items()}
            title = _first(fields, ("title", "heading", "name"), (str,)) or title
            text = _first(fields, _TEXT, (str,))
        if not isinstance(text, str) and chapter is not None:
            raise InputError('each chapter must be a string, or an object with a "text". Correct it there.')
        found.append(GivenChapter(text=text if text and text.strip() else "", title=title))
    # Keys that were saved sorted put chapter 10 before chapter 2.
    return by_titles(found) if isinstance(chapters, dict) else found
