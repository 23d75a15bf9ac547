"""Where ratings come from: the user's table, or the rounds stored beside the runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from longform.display.wording import listed
from longform.errors import InputError
from longform.ratings.folder import all_rounds, find_round
from longform.ratings.rows import RatingRow, rating_rows
from longform.stories.commands import runs_dir_of
from longform.stories.judged import JudgedRun
from longform.stories.ratings_file import (
    PREFERENCES,
    STALE,
    Choice,
    Given,
    Mark,
    RatedRun,
    Text,
    read_ratings_file,
)

ROUND_SCALE = (1.0, 5.0)


@dataclass(frozen=True)
class Source:
    name: str
    given: Given
    drawn: bool
    """The tool drew the texts at random, and they were marked on `ROUND_SCALE`."""


def from_file(runs: Mapping[str, JudgedRun], path: Path) -> Source:
    rated = [
        RatedRun(name, run.run.writer, {one.story.id: one.story for one in run.stories if one.story.chapters})
        for name, run in runs.items()
    ]
    return Source(str(path), read_ratings_file(rated, path, "named"), drawn=False)


def from_rounds(runs: Mapping[str, JudgedRun], round_name: str | None) -> Source:
    """The ratings of these runs in one round, or in all the rounds of the folders that hold them."""
    folders: dict[Path, dict[str, JudgedRun]] = {}
    for run in runs.values():
        folders.setdefault(runs_dir_of(run.folder).resolve(), {})[run.folder.path.resolve().name] = run
    given, rounds, others, stale = Given(), dict[str, None](), set(), 0
    for runs_dir in [one for one in folders if all_rounds(one)] or list(folders):
        held = folders[runs_dir]
        for row in rating_rows(runs_dir, [find_round(runs_dir, round_name)] if round_name else None):
            unnamed = {row.run, row.other_run or row.run} - held.keys()
            if unnamed:
                others |= unnamed
            elif row.stale or not _add(row, held, given):
                stale += 1
            else:
                rounds[row.round] = None
    given.notes += [STALE.format(stale)] * bool(stale)
    if others:
        given.notes.append(f"Ratings that involve other runs are left out: {listed(sorted(others))}.")
    if not rounds:
        advice = "Start a rating round in `longform view`, or give a table with --ratings."
        raise InputError(f"There are no ratings of {listed(list(runs))}. {' '.join(given.notes) or advice}")
    return Source(f"the round{'s' * (len(rounds) > 1)} named {listed(list(rounds))}", given, drawn=True)


def _add(row: RatingRow, runs: Mapping[str, JudgedRun], given: Given) -> bool:
    """Returns whether the rated chapters are still there."""
    texts = []
    for name, story in (row.run, row.story), (row.other_run, row.other_story):
        if name and story:
            held = (one.story.chapters for one in runs[name].stories if one.story.id == story)
            if row.chapter not in (chapter.number for chapter in next(held, [])):
                return False
            texts.append(Text(runs[name].folder.name, story, row.chapter))
    if row.preferred:
        preference = PREFERENCES[row.preferred]
        given.choices.append(Choice(row.rater.casefold(), texts[0], texts[1], preference, row.notes))
    elif row.rating is not None:
        given.marks.append(Mark(row.rater.casefold(), texts[0], row.rating, row.notes))
    return True
