"""Scores files of any size: cuts them into parts, counts the parts anywhere, and adds them up."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple

from slop import reading
from slop.errors import SlopError
from slop.lists import Lists
from slop.parallel import Mapper
from slop.scoring import Piece, Score, Tally, from_tally, pieces, tally_each, tally_piece, total

_BATCH_CHARS = 1 << 19
_BATCH_PARTS = 1000


@dataclass(frozen=True)
class Row:
    """The score of a file or, with `line`, of a record; or the `error` that prevented it.

    `skipped` counts a JSONL file's records that were left out, and `note` explains one of them.
    `faulty` input is the user's to mend, unlike a record that is merely empty or in another language.
    """

    path: str
    score: Score | None = None
    error: str | None = None
    line: int | None = None
    id: str | int | None = None
    skipped: int = 0
    note: str | None = None
    faulty: bool = False


class Part(NamedTuple):
    """A piece of a text file, a line of JSONL, or the error that ended the reading of input `file`."""

    file: int
    path: str
    content: Piece | str | SlopError
    line: int | None = None


class Counted(NamedTuple):
    file: int
    row: Row
    tally: Tally = Tally()


def score_files(
    paths: Iterable[str], lists: Lists, mapper: Mapper, *, field: str = "text", per_record: bool = False
) -> Iterator[Row]:
    """A row for each file, or each JSONL record, in the order of the input."""
    batches = mapper(partial(_count_batch, lists, field), _batches(_parts(paths)))
    for _, group in groupby(chain.from_iterable(batches), key=lambda counted: counted.file):
        first = next(group)
        parts = chain([first], group)  # noqa: B031 (only the first item is gone)
        if per_record and first.row.line:
            for one in parts:
                yield one.row if one.row.error else _scored(one.row, one.tally, lists)
        else:
            yield _pooled(first.row.path, parts, lists)


def _parts(paths: Iterable[str]) -> Iterator[Part]:
    for file, path in enumerate(reading.expand(paths)):
        try:
            is_jsonl, blocks = reading.read(path)
            if not is_jsonl:
                yield from (Part(file, path, piece) for piece in pieces(blocks))
                continue
            number = 0
            for number, line in reading.lines(blocks):
                yield Part(file, path, line, number)
            if not number:
                raise SlopError("The file is empty: it has no records to score.")
        except SlopError as error:
            yield Part(file, path, error)


def _batches(parts: Iterable[Part]) -> Iterator[list[Part]]:
    batch, size = [], 0
    for part in parts:
        batch.append(part)
        size += len(part.content.text if isinstance(part.content, Piece) else str(part.content))
        if size >= _BATCH_CHARS or len(batch) >= _BATCH_PARTS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _count_batch(lists: Lists, field: str, batch: list[Part]) -> list[Counted]:
    read = [_read(part, lists, field) for part in batch]
    tallies = iter(tally_each([text for _, text in read if text is not None], lists))
    return [one if text is None else _with_tally(one, next(tallies), lists) for one, text in read]


def _read(part: Part, lists: Lists, field: str) -> tuple[Counted, str | None]:
    """The part, and its text if it is a record, which is then still to be counted."""
    file, path, content, line = part
    if isinstance(content, SlopError):
        return Counted(file, Row(path, error=str(content), faulty=True)), None
    if isinstance(content, Piece):
        return Counted(file, Row(path), tally_piece(content, lists)), None
    name = None
    try:
        record = reading.parse_record(content)
        name = record["id"] if isinstance(record.get("id"), str | int) else None
        return Counted(file, Row(path, line=line, id=name)), reading.text_of(record, field)
    except SlopError as error:
        return Counted(file, Row(path, error=str(error), line=line, id=name, faulty=True)), None


def _with_tally(record: Counted, counts: Tally, lists: Lists) -> Counted:
    try:
        counts.require_language(lists.language)
    except SlopError as error:
        return Counted(record.file, replace(record.row, error=str(error)))
    return Counted(record.file, record.row, counts)


def _scored(row: Row, counts: Tally, lists: Lists) -> Row:
    return Row(row.path, from_tally(counts, lists.scale), line=row.line, id=row.id)


def _pooled(path: str, parts: Iterable[Counted], lists: Lists) -> Row:
    counts, skipped, note, faulty = Tally(), 0, None, False
    for _, row, more in parts:
        if row.error and not row.line:
            return row
        if row.error:
            skipped += 1
            if not note or row.faulty > faulty:
                note, faulty = f"line {row.line}: {row.error}", row.faulty
        counts = total([counts, more])
    if skipped and not counts.words:
        return Row(path, error=f"No record could be scored; {note}", skipped=skipped, faulty=True)
    try:
        counts.require_language(lists.language)
    except SlopError as error:
        return Row(path, error=str(error), faulty=True)
    return Row(path, from_tally(counts, lists.scale), skipped=skipped, note=note, faulty=faulty)
