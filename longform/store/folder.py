"""Reading and writing one run's folder."""

import asyncio
import contextlib
import json
import logging
import os
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from longform.errors import InputError, LongformError
from longform.messages import Record
from longform.store.disk import json_bytes, safe_name, unique_name, write_atomic
from longform.store.records import FORMAT, Attempt, Batch, GivenText, Judging, Key, Run

log = logging.getLogger(__name__)
R = TypeVar("R", bound=Record)


class RunFolder:
    """A run's folder. Anyone may read, since files appear whole. Only the holder of `lock()` writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.resolve().name
        self.damaged: set[str] = set()
        self.locked = False
        self._listings: dict[str, dict[str, list[int]]] = {}

    @contextlib.asynccontextmanager
    async def lock(self, keep_waiting: Callable[[], None] = lambda: None) -> AsyncIterator[None]:
        """Wait for any other writer to finish. `keep_waiting` may raise to give up."""
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / ".lock")
        waited = False
        while True:
            try:
                lock.acquire(blocking=False)
                break
            except Timeout:
                if not waited:
                    log.warning("Another process is working on %s. Waiting for it to finish.", self.name)
                waited = True
            keep_waiting()
            await asyncio.sleep(0.2)
        self.locked = True
        self._listings.clear()
        try:
            yield
        finally:
            self.locked = False
            lock.release()

    # The run itself

    def exists(self) -> bool:
        return (self.path / "run.json").is_file()

    def run(self) -> Run:
        """The run's record. A damaged one is an error, and stays where it is."""
        path = self.path / "run.json"
        try:
            data = json.loads(path.read_bytes())
            if isinstance(data["format"], int) and data["format"] > FORMAT:
                raise InputError(
                    f"{self.path} is in store format {data['format']}, and this version reads up to format "
                    f"{FORMAT}. Upgrade longform to open it."
                )
            return Run.model_validate(data)
        except (ValueError, KeyError, TypeError) as error:
            raise LongformError(
                f"{path} is damaged ({_cause(error)}). Restore it, or move it away and repeat the command "
                "that made the run: the stored calls will be found again."
            ) from error

    def save_run(self, run: Run) -> None:
        self._write(self.path / "run.json", run)

    # Records filed by name

    def given_text(self, story: str) -> GivenText | None:
        return self.document("texts", unique_name(story), GivenText)

    def save_given_text(self, text: GivenText) -> None:
        self.save_document("texts", unique_name(text.story), text)

    def judgings(self) -> list[Judging]:
        """The run's judgings, oldest first, and a panel after its members."""
        return sorted(self.documents("judgings", Judging), key=lambda j: (j.recency, j.name))

    def save_judging(self, judging: Judging) -> None:
        self.save_document("judgings", judging.name, judging)

    def open_batches(self) -> list[Batch]:
        return [batch for batch in self.documents("batches", Batch) if not batch.closed]

    def save_batch(self, batch: Batch) -> None:
        self.save_document("batches", batch.tag, batch)

    def document(self, kind: str, name: str, model: type[R]) -> R | None:
        path = self._document_path(kind, name)
        return self._read(path, model) if path.is_file() else None

    def documents(self, kind: str, model: type[R]) -> list[R]:
        found = (self._read(path, model) for path in sorted((self.path / kind).glob("[!.]*.json")))
        return [record for record in found if record is not None]

    def save_document(self, kind: str, name: str, record: Record) -> None:
        self.document(kind, name, type(record))  # Sets a damaged one aside rather than writing over it.
        self._write(self._document_path(kind, name), record)

    def _document_path(self, kind: str, name: str) -> Path:
        # Names may come from someone else's folder, so they are never trusted to stay inside it.
        return self.path / kind / f"{safe_name(name)}.json"

    # Calls

    def attempts(self, key: Key) -> Iterator[Attempt]:
        """Every stored try at one call, oldest first."""
        for number in list(self._numbers(key)):
            attempt = self._read(self._attempt_path(key, number), Attempt)
            if attempt is not None:
                yield attempt

    def was_asked(self, key: Key) -> bool:
        return bool(self._numbers(key))

    def all_attempts(self) -> Iterator[Attempt]:
        for path in sorted(self.path.glob("calls/*/[!.]*.json")):
            attempt = self._read(path, Attempt)
            if attempt is not None:
                yield attempt

    def next_attempt_path(self, key: Key) -> Path:
        return self._attempt_path(key, max(self._numbers(key), default=0) + 1)

    def save_attempt(self, attempt: Attempt) -> None:
        key = attempt.key
        number = max(self._numbers(key), default=0) + 1
        self._write(self._attempt_path(key, number), attempt)
        self._listings[key.story].setdefault(_stem(key), []).append(number)

    def _attempt_path(self, key: Key, number: int) -> Path:
        return self.path / "calls" / unique_name(key.story) / f"{_stem(key)}.{number}.json"

    def _numbers(self, key: Key) -> list[int]:
        if key.story not in self._listings:
            listing: dict[str, list[int]] = {}
            with contextlib.suppress(FileNotFoundError):
                for name in os.listdir(self.path / "calls" / unique_name(key.story)):
                    stem, _, number = name.removesuffix(".json").rpartition(".")
                    if number.isdecimal() and name.endswith(".json"):
                        listing.setdefault(stem, []).append(int(number))
            self._listings.setdefault(key.story, {stem: sorted(found) for stem, found in listing.items()})
        return self._listings[key.story].get(_stem(key), [])

    # Files

    def _write(self, path: Path, record: Record) -> None:
        if not self.locked:
            raise RuntimeError(f"{self.path} was written without its lock")
        write_atomic(path, json_bytes(record.model_dump()))

    def _read(self, path: Path, model: type[R]) -> R | None:
        try:
            return model.model_validate(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None  # Set aside since the folder was listed.
        except ValueError as error:
            self._set_aside(path, _cause(error))
            return None

    def _set_aside(self, path: Path, cause: str) -> None:
        name = path.relative_to(self.path).as_posix()
        if self.locked:
            target = self.path / "damaged" / f"{name.replace('/', '_')}.{uuid.uuid4().hex[:6]}"
            target.parent.mkdir(exist_ok=True)
            path.rename(target)
            log.warning("%s is damaged (%s). It was set aside as %s.", path, cause, target)
            self.damaged.discard(name)
        elif name not in self.damaged:
            log.warning("%s is damaged (%s), so it counts as missing.", path, cause)
            self.damaged.add(name)


def _stem(key: Key) -> str:
    return f"{safe_name(key.step)}.{safe_name(key.asked)}.{key.sample}"


def _cause(error: Exception) -> str:
    return "not valid JSON" if isinstance(error, json.JSONDecodeError | UnicodeError) else "unexpected fields"
