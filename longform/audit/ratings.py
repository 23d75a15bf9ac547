"""Scores from elsewhere to hold the judge against: the user's own ratings, or a stored judging."""

import re
import statistics
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from longform.audit.sampling import AuditedRun, Place
from longform.errors import InputError
from longform.files import read_table
from longform.store.locate import short_name
from longform.stories.judged import load_judged
from longform.templates import suggest

LIMIT = 5_000_000
_ALIASES = {
    "story": ("story id", "premise", "id", "title"),
    "rating": ("my rating", "human rating", "my score", "human score", "score", "stars", "grade"),
    "run": ("model", "test model"),
    "chapter": ("chapter number",),
}
_NUMBER = re.compile(r"[+-]?(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_UNRATED = ("", "-", "–", "n/a", "na", "#n/a", "null", "none")


@dataclass
class Ratings:
    name: str
    scores: dict[Place, float]
    """A place without a chapter is a whole story."""
    same_scale: bool
    notes: list[str] = field(default_factory=list)


def stored_ratings(runs: Sequence[AuditedRun], judging: str) -> Ratings:
    """Another judging's chapter scores, from the runs that have it."""
    held = {audited: [stored.name for stored in audited.folder.judgings()] for audited in runs}
    lacking = [audited.folder.name for audited in runs if judging not in held[audited]]
    if len(lacking) == len(runs):
        known = sorted({name for names in held.values() for name in names})
        raise InputError(f"--against: there is no judging {judging}. {suggest(judging, known)}")
    scores = {}
    for audited in (audited for audited in runs if judging in held[audited]):
        judged = load_judged(audited.folder, judging)
        score = judged.method.unpenalised
        for one in judged.stories:
            for part, verdict in one.verdicts.items():
                if part is not None and one.story.id in audited.stories:
                    scores[Place(audited, one.story.id, part)] = score(verdict, part)
    notes = [f"Agreement with {judging} leaves out the runs that lack it: {', '.join(lacking)}."]
    return Ratings(judging, scores, True, notes if lacking else [])


def read_ratings(runs: Sequence[AuditedRun], path: Path) -> Ratings:
    """Read the user's ratings, on any scale where higher is better. Several of one thing are averaged."""
    given: dict[Place, list[float]] = defaultdict(list)
    unrated, other_runs = 0, set()
    for line, row in read_table(path, ("story", "rating"), ("run", "chapter"), _ALIASES, LIMIT):
        try:
            if row["rating"].casefold() in _UNRATED:
                unrated += 1
            elif audited := _run(runs, row["run"]):
                story = _story(audited, row["story"])
                place = Place(audited, story, _chapter(audited, story, row["chapter"]))
                given[place].append(_rating(row["rating"]))
            else:
                other_runs.add(row["run"])
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    others = ", ".join(sorted(other_runs))
    if not given:
        cause = f"only runs that are not being audited: {others}" if others else "nothing"
        raise InputError(f"{path} rates {cause}. `longform show RUN` lists a run's stories.")
    notes = [f"Rows without a rating are left out: {unrated}."] if unrated else []
    notes += [f"Ratings of runs that are not being audited are left out: {others}."] if others else []
    return Ratings("your ratings", {place: statistics.fmean(v) for place, v in given.items()}, False, notes)


def _key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).replace("’", "'").casefold().split())


def _run(runs: Sequence[AuditedRun], name: str) -> AuditedRun | None:
    found = [audited for audited in runs if _key(name) == _key(audited.folder.name)] or [
        audited for audited in runs if _key(name) in ("", _key(short_name(audited.plan.run.writer)))
    ]
    if len(found) > 1:
        raise ValueError("it could be about several runs. Give the run's name in a column headed run.")
    return found[0] if found else None


def _story(audited: AuditedRun, name: str) -> str:
    stories, wanted = audited.stories.values(), _key(name)
    # A spreadsheet may take the id 3.1 for a number, and write it 3,1.
    found = [story.id for story in stories if _key(story.id) in (wanted, wanted.replace(",", "."))] or [
        story.id
        for story in stories
        if wanted and wanted in map(_key, (story.premise.id, story.premise.title))
    ]
    if len(found) > 1:
        raise ValueError(f"{name!r} could be any of the stories {', '.join(found)}. Give one of those ids.")
    if not found:
        run = audited.folder.name
        raise ValueError(f"{run} has no finished story {name!r}. `longform show {run}` lists them.")
    return found[0]


def _chapter(audited: AuditedRun, story: str, cell: str) -> int | None:
    if not cell:
        return None
    count = len(audited.stories[story].chapters)
    found = re.fullmatch(r"(?:ch(?:apter|\.)?\s*)?(\d{1,6})(?:[.,]0+)?", cell, re.IGNORECASE)
    if not found or not 1 <= int(found[1]) <= count:
        raise ValueError(
            f"story {story} has no chapter {cell!r}. Give 1 to {count}, or nothing for all of it."
        )
    return int(found[1])


def _rating(cell: str) -> float:
    text = _key(cell).replace("−", "-")
    if not _NUMBER.fullmatch(text) or _THOUSANDS.fullmatch(text):
        raise ValueError(f"the rating {cell!r} is not a plain number. Write it like 7 or 7.5.")
    return float(text.replace(",", "."))
