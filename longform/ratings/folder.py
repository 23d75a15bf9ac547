"""A round's folder. Every record is a file of its own, so readers never wait for each other."""

import json
import logging
import secrets
import uuid
from pathlib import Path
from typing import TypeVar

from longform.errors import InputError, LongformError
from longform.hashing import digest
from longform.messages import Record
from longform.ratings.records import Answer, Reader, Round, Shown, Source
from longform.store.disk import json_bytes, unique_name, write_atomic
from longform.store.locate import RATINGS
from longform.templates import suggest

log = logging.getLogger(__name__)
R = TypeVar("R", bound=Record)


class RoundFolder:
    def __init__(self, runs_dir: Path, key: str) -> None:
        self.runs_dir, self.key = runs_dir, key
        self.path = runs_dir / RATINGS / key

    def round(self) -> Round:
        return self._needed(self.path / "round.json", Round)

    def save_round(self, record: Round) -> None:
        self._write(self.path / "round.json", record)

    def readers(self) -> list[Reader]:
        found = (self._read(path, Reader) for path in (self.path / "readers").glob("[!.]*.json"))
        distinct = {reader.token: reader for reader in found if reader}  # A sync tool may have copied one.
        return sorted(distinct.values(), key=lambda reader: reader.number)

    def reader(self, token: str) -> Reader | None:
        found = self._read(self.path / "readers" / f"{digest(token)}.json", Reader)
        return found if found and secrets.compare_digest(found.token.encode(), token.encode()) else None

    def save_reader(self, reader: Reader) -> None:
        self._write(self.path / "readers" / f"{digest(reader.token)}.json", reader)

    def shown(self, source: Source) -> Shown:
        return self._needed(self.path / "texts" / f"{source.shown}.json", Shown)

    def save_shown(self, source: Source, shown: Shown) -> None:
        if self._read(path := self.path / "texts" / f"{source.shown}.json", Shown) != shown:
            self._write(path, shown)

    def answers(self, reader: Reader) -> list[Answer]:
        return [self.answer(reader, index) for index in range(len(reader.items))]

    def answer(self, reader: Reader, index: int) -> Answer:
        return self._read(self._answer_path(reader, index), Answer) or Answer()

    def save_answer(self, reader: Reader, index: int, answer: Answer) -> None:
        path = self._answer_path(reader, index)
        if path.exists() and self._read(path, Answer) is None:
            path.rename(path.with_suffix(f".damaged-{uuid.uuid4().hex[:6]}"))
        self._write(path, answer)

    def _answer_path(self, reader: Reader, index: int) -> Path:
        return self.path / "answers" / digest(reader.token) / f"{index + 1}.json"

    def _inside(self, path: Path) -> Path:
        if not path.resolve().is_relative_to(self.runs_dir.resolve()):
            raise LongformError(f"{path} is a link that leads out of the runs folder, so it is not followed.")
        return path

    def _write(self, path: Path, record: Record) -> None:
        write_atomic(self._inside(path), json_bytes(record.model_dump()))

    def _read(self, path: Path, model: type[R]) -> R | None:
        try:
            return model.model_validate(json.loads(self._inside(path).read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, RecursionError):
            log.warning("%s is damaged or from a newer longform, so it counts as missing.", path)
        except LongformError as error:
            log.warning("%s", error)
        return None

    def _needed(self, path: Path, model: type[R]) -> R:
        if (record := self._read(path, model)) is None:
            raise LongformError(f"{path} is missing or cannot be read.")
        return record


def folder_for(runs_dir: Path, name: str) -> RoundFolder:
    return RoundFolder(runs_dir, unique_name(name))


def all_rounds(runs_dir: Path) -> list[RoundFolder]:
    """The rounds that can be read, the oldest first."""
    found = {}
    for path in (runs_dir / RATINGS).glob("*/round.json"):
        folder = RoundFolder(runs_dir, path.parent.name)
        try:
            found[folder] = folder.round().created
        except LongformError:
            continue  # Reading it has given a warning.
    return sorted(found, key=found.__getitem__)


def find_round(runs_dir: Path, name: str) -> RoundFolder:
    named = {folder.round().name: folder for folder in all_rounds(runs_dir)}
    for own, folder in named.items():
        if name.casefold() in (own.casefold(), folder.key):
            return folder
    advice = suggest(name, list(named)) if named else "Start one in `longform view`."
    raise InputError(f"There is no rating round named {name} in {runs_dir}. {advice}")


def find_reader(runs_dir: Path, token: str) -> tuple[RoundFolder, Reader] | None:
    for path in (runs_dir / RATINGS).glob(f"*/readers/{digest(token)}.json"):
        folder = RoundFolder(runs_dir, path.parents[1].name)
        if reader := folder.reader(token):
            return folder, reader
    return None
