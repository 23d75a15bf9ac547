"""The ratings as rows, for `agreement` and for CSV."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Literal

from longform.errors import LongformError
from longform.hashing import digest
from longform.ratings.folder import RoundFolder, all_rounds
from longform.ratings.records import CHOICES, Answer, Item, Reader, Round, Source
from longform.store.folder import RunFolder
from longform.stories.rows import csv_text
from longform.writing.conversation import load_stories

Preferred = Literal["run", "other_run", "tie"]
_PREFERRED: dict[str | None, Preferred] = {"first": "run", "second": "other_run", "tie": "tie"}


@dataclass(frozen=True)
class RatingRow:
    """In a pair, `run` is the one that was shown first."""

    round: str
    rater: str
    run: str
    story: str
    chapter: int
    rating: float | None
    other_run: str | None
    other_story: str | None
    preferred: Preferred | None
    notes: str
    stale: bool
    """A chapter has been written again since the reader's copy of it was made."""


def rating_rows(runs_dir: Path, folders: Sequence[RoundFolder] | None = None) -> list[RatingRow]:
    """The ratings that stand, in these rounds or in all."""
    digests = functools.cache(functools.partial(_digests, runs_dir))

    def is_stale(source: Source) -> bool:
        return digests(source.run).get((source.story, source.chapter), source.original) != source.original

    chosen = all_rounds(runs_dir) if folders is None else folders
    return [row for folder in chosen for row in _rows(folder, is_stale)]


def ratings_csv(rows: Sequence[RatingRow], *, for_excel: bool = False) -> str:
    cells = ({**asdict(row), "stale": "yes" * row.stale} for row in rows)
    return csv_text(cells, [field.name for field in fields(RatingRow)], for_excel=for_excel)


def rater(round_: Round, reader: Reader) -> str:
    """One name in two rounds is one person. Numbered readers are different people in each."""
    return reader.name or f"{round_.name}, reader {reader.number}"


def _rows(folder: RoundFolder, is_stale: Callable[[Source], bool]) -> Iterator[RatingRow]:
    round_ = folder.round()
    for reader in folder.readers():
        for item, answer in zip(reader.items, folder.answers(reader), strict=True):
            if answer.choice not in CHOICES[round_.kind]:
                continue
            first, other = item[0], item[1] if len(item) > 1 else None
            yield RatingRow(
                round=round_.name,
                rater=rater(round_, reader),
                run=first.run,
                story=first.story,
                chapter=first.chapter,
                rating=None if other else int(answer.choice),
                other_run=other.run if other else None,
                other_story=other.story if other else None,
                preferred=_PREFERRED.get(answer.choice),
                notes=_notes(item, answer),
                stale=any(map(is_stale, item)),
            )


def _notes(item: Item, answer: Answer) -> str:
    lines = []
    for mark in answer.marks:
        whose = f"{item[mark.side].run}: " if len(item) > 1 else ""
        lines.append(f"{whose}“{' '.join(mark.quote.split())}” {mark.note}".rstrip())
    return "\n".join(lines)


def _digests(runs_dir: Path, name: str) -> dict[tuple[str, int], str]:
    """The digest of each chapter as it is now. A run that is gone has none."""
    folder = RunFolder(runs_dir / Path(name).name)
    try:
        stories = list(load_stories(folder, folder.run())) if folder.exists() else []
    except LongformError:
        stories = []
    return {(story.id, one.number): digest(one.text) for story in stories for one in story.chapters}
