"""A table of people's ratings: marks for chapters or stories, and choices between two of them."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from longform.errors import InputError
from longform.files import column_key, read_table
from longform.messages import ModelId
from longform.store.locate import short_name
from longform.story import Story

LIMIT = 5_000_000
PREFERENCES = {"run": 1, "other_run": -1, "tie": 0}
STALE = "Ratings of text that has changed since are left out: {}."
_ALIASES = {
    "story": ("story id", "premise", "id", "title"),
    "rating": ("my rating", "human rating", "my score", "human score", "score", "stars", "grade"),
    "run": ("model", "test model"),
    "chapter": ("chapter number",),
    "rater": ("rater id", "rater name", "reader", "reader id", "annotator", "annotator id", "worker id"),
    "other_run": ("other model",),
    "other_story": ("other story id",),
    "preferred": ("preference", "winner"),
    "notes": ("note", "comments", "comment"),
    "stale": (),
}
_NUMBER = re.compile(r"[+-]?(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_UNRATED = ("", "-", "–", "n/a", "na", "#n/a", "null", "none")


@dataclass(frozen=True, eq=False)
class RatedRun:
    name: str
    writer: ModelId
    stories: Mapping[str, Story]
    """Those that may be rated, by id."""


@dataclass(frozen=True)
class Text:
    """A chapter of a run's story; or, where `chapter` is `None`, the story as a whole."""

    run: str
    story: str
    chapter: int | None


@dataclass(frozen=True)
class Mark:
    rater: str
    """Empty if unknown."""
    text: Text
    rating: float
    notes: str = ""


@dataclass(frozen=True)
class Choice:
    rater: str
    text: Text
    other: Text
    preference: int
    """1 for `text`, -1 for `other`, and 0 for a tie."""
    notes: str = ""


@dataclass
class Given:
    marks: list[Mark] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was left out."""


def read_ratings_file(runs: Sequence[RatedRun], path: Path, chosen: str) -> Given:
    """Read marks, on any scale where higher is better, and choices. Other runs are "not `chosen`"."""
    rows = read_table(path, ("story",), [name for name in _ALIASES if name != "story"], _ALIASES, LIMIT)
    if not any(row["rating"] or row["preferred"] or row["other_run"] for _, row in rows):
        read_table(path, ("story", "rating"), (), _ALIASES, LIMIT)  # It says if the heading is misspelt.
    reader, found, skipped = _Rows(runs), Given(), Counter[str]()
    for line, row in rows:
        try:
            if _key(row["stale"]) in ("yes", "true", "1"):
                skipped[STALE] += 1
            elif _is_blank(row["rating"]) and _is_blank(row["preferred"]):
                skipped["Rows without a rating are left out: {}."] += 1
            else:
                reader.add(row, found)
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    others = ", ".join(sorted(reader.other_runs))
    if not found.marks and not found.choices:
        cause = "only text that has changed since" if skipped[STALE] else "nothing"
        cause = f"only runs that are not {chosen}: {others}" if others else cause
        raise InputError(f"{path} rates {cause}. `longform show RUN` lists a run's stories.")
    found.notes += [note.format(count) for note, count in skipped.items()]
    found.notes += [f"Ratings of runs that are not {chosen} are left out: {others}."] if others else []
    return found


class _Rows:
    """Turns a row's names into texts, looking each name up once."""

    def __init__(self, runs: Sequence[RatedRun]) -> None:
        self._run = functools.cache(functools.partial(_run, runs))
        self._story = functools.cache(_story)
        self.other_runs: set[str] = set()

    def add(self, row: Mapping[str, str], found: Given) -> None:
        rater = "" if _is_blank(row["rater"]) else _key(row["rater"])
        text = self._text(row["run"], row["story"], row["chapter"])
        if text and not _is_blank(row["rating"]):
            found.marks.append(Mark(rater, text, _rating(row["rating"]), row["notes"]))
        if _is_blank(row["preferred"]):
            return
        if not row["other_run"]:
            raise ValueError("it has a preference, but only one run. Name the second in other_run.")
        other = self._text(row["other_run"], row["other_story"] or row["story"], row["chapter"])
        if text and other:
            if text == other:
                raise ValueError("both sides of the pair are the same text. Correct other_run.")
            preference = self._preference(row["preferred"], text, other)
            found.choices.append(Choice(rater, text, other, preference, row["notes"]))

    def _text(self, run_name: str, story_name: str, chapter: str) -> Text | None:
        if not (run := self._run(run_name)):
            self.other_runs.add(run_name)
            return None
        story = self._story(run, story_name)
        return Text(run.name, story.id, _chapter(story, chapter))

    def _preference(self, cell: str, text: Text, other: Text) -> int:
        for word, preference in PREFERENCES.items():
            if column_key(_key(cell)) == column_key(word):
                return preference
        run = self._run(cell)
        if run and text.run != other.run and run.name in (text.run, other.run):
            return 1 if run.name == text.run else -1
        raise ValueError(f"preferred is {cell!r}. Write run, other_run or tie, or the better run's name.")


def _is_blank(cell: str) -> bool:
    return cell.casefold() in _UNRATED


def _key(text: str) -> str:
    # An export puts an apostrophe before whatever a spreadsheet would take for a formula.
    text = re.sub(r"^'(?=[=+@-])", "", text)
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())


def _run(runs: Sequence[RatedRun], name: str) -> RatedRun | None:
    found = [run for run in runs if _key(name) == _key(run.name)] or [
        run for run in runs if _key(name) in ("", _key(short_name(run.writer)))
    ]
    if len(found) > 1:
        raise ValueError("it could be about several runs. Give the run's name in a column headed run.")
    return found[0] if found else None


def _story(run: RatedRun, name: str) -> Story:
    stories, wanted = run.stories.values(), _key(name)
    # A spreadsheet may take the id 3.1 for a number, and write it 3,1.
    found = [story for story in stories if _key(story.id) in (wanted, wanted.replace(",", "."))] or [
        story for story in stories if wanted and wanted in map(_key, (story.premise.id, story.premise.title))
    ]
    if len(found) > 1:
        ids = ", ".join(story.id for story in found)
        raise ValueError(f"{name!r} could be any of the stories {ids}. Give one of those ids.")
    if not found:
        raise ValueError(f"{run.name} has no finished story {name!r}. `longform show {run.name}` lists them.")
    return found[0]


def _chapter(story: Story, cell: str) -> int | None:
    if not cell:
        return None
    numbers = [chapter.number for chapter in story.chapters]
    found = re.fullmatch(r"(?:ch(?:apter|\.)?\s*)?(\d{1,6})(?:[.,]0+)?", cell, re.IGNORECASE)
    if not found or int(found[1]) not in numbers:
        raise ValueError(
            f"story {story.id} has no chapter {cell!r}. Give 1 to {max(numbers)}, or nothing for all of it."
        )
    return int(found[1])


def _rating(cell: str) -> float:
    text = _key(cell).replace("−", "-")
    if not _NUMBER.fullmatch(text) or _THOUSANDS.fullmatch(text):
        raise ValueError(f"the rating {cell!r} is not a plain number. Write it like 7 or 7.5.")
    return float(text.replace(",", "."))
