"""Reading and writing one run's folder."""

import asyncio
import contextlib
import functools
import itertools
import json
import logging
import os
import re
import shutil
import uuid
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from longform.errors import InputError, LongformError
from longform.messages import Record
from longform.store.disk import json_bytes, safe_name, unique_name, write_atomic
from longform.store.records import FORMAT, Attempt, Batch, GivenText, Judging, Key, Run, Shown
from longform.store.rescue import RescueFolder, rescue_folders

log = logging.getLogger(__name__)
R = TypeVar("R", bound=Record)

# A sync tool keeps both sides of a conflict, and adds words such as "conflicted copy" to one file's name.
_CALL_NAME = re.compile(r"(.+)\.(\d+)\.json")
_COPIED_CALL_NAME = re.compile(r"(.+\.[0-9a-f]{16}\.\d+)\.(\d+)\D.*\.json")


class RunFolder:
    """A run's folder. Anyone may read, since files appear whole. Only the holder of `lock()` writes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.resolve().name
        self.damaged: set[str] = set()
        self.locked = False
        self._listings: dict[str, dict[str, list[tuple[int, str]]]] = {}
        """By story and stem: each attempt's number and file name."""
        self._is_current = False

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
            self._take_back_rescued()
            yield
        finally:
            self.locked = False
            lock.release()

    # The run itself

    def exists(self) -> bool:
        return self._run_path().is_file()

    def _run_path(self) -> Path:
        path = self.path / "run.json"
        return path if path.is_file() else min(self.path.glob("run*[Cc]onflict*.json"), default=path)

    def run(self) -> Run:
        """The run's record. A damaged one is an error, and stays where it is."""
        path = self._run_path()
        try:
            data = json.loads(path.read_bytes())
            if isinstance(data["format"], int) and data["format"] > FORMAT:
                raise InputError(
                    f"{self.path} is in store format {data['format']}, and this version reads up to format "
                    f"{FORMAT}. Upgrade longform to open it."
                )
            return Run.model_validate(data | {"format": FORMAT})
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise LongformError(
                f"{path} is damaged ({_cause(error)}). Restore it, or move it away and repeat the command "
                "that made the run: the stored calls will be found again."
            ) from error

    def save_run(self, run: Run) -> None:
        self._is_current = True
        self._write(self.path / "run.json", run.model_copy(update={"format": FORMAT}))

    def _raise_format(self) -> None:
        """Version 1.0 would take a record with a newer field for a damaged one, and pay for it again."""
        if not self._is_current and self.exists():
            run = self.run()
            if json.loads(self._run_path().read_bytes())["format"] != FORMAT:
                self.save_run(run)
        self._is_current = True

    # Records filed by name

    def given_text(self, story: str) -> GivenText | None:
        return self.document("texts", unique_name(story), GivenText)

    def save_given_text(self, text: GivenText) -> None:
        self.save_document("texts", unique_name(text.story), text)

    def judgings(self) -> list[Judging]:
        """The run's judgings, with the one last begun or gone back to at the end."""
        shown = self.shown()
        return sorted(self.documents("judgings", Judging), key=lambda j: (shown.recency(j), j.name))

    def save_judging(self, judging: Judging) -> None:
        self.save_document("judgings", judging.name, judging)

    def shown(self) -> Shown:
        return self.document("shown", "judging", Shown) or Shown()

    def save_shown(self, shown: Shown) -> None:
        self.save_document("shown", "judging", shown)

    def batches(self) -> list[Batch]:
        """Each batch's record. A lost one would have its calls paid for again, so a writer stops at it."""
        found: dict[str, Batch] = {}
        for path in self._paths("batches"):
            for copy in path, _spare(path):
                with contextlib.suppress(OSError, ValueError):
                    batch = Batch.model_validate(json.loads(copy.read_bytes()))
                    found.setdefault(batch.tag, batch)
                    break
            else:
                if any(path.name.startswith(tag) for tag in found):
                    continue
                message = f"{path} is damaged, and may be the record of a batch that has been paid for."
                if self.locked:
                    raise LongformError(
                        f"{message} Restore it. Or delete it, and whatever it held will be paid for again."
                    )
                log.warning("%s", message)
        return list(found.values())

    def open_batches(self) -> list[Batch]:
        return [batch for batch in self.batches() if not batch.closed]

    def save_batch(self, batch: Batch) -> None:
        path = self._document_path("batches", batch.tag)
        self._write(_spare(path), batch)
        self._write(path, batch)

    def document(self, kind: str, name: str, model: type[R]) -> R | None:
        path = self._document_path(kind, name)
        return self._read(path, model) if path.is_file() else None

    def documents(self, kind: str, model: type[R]) -> list[R]:
        """The records of one kind. A copy of a named one counts only if the original is gone."""
        found: dict[Path, R] = {}
        for path in self._paths(kind):
            if (record := self._read(path, model)) is not None:
                own = self._document_path(kind, name) if (name := getattr(record, "name", "")) else path
                found.setdefault(own if own in found else path, record)
        return [found[path] for path in sorted(found)]

    def _paths(self, kind: str) -> list[Path]:
        """Originals come before their copies."""
        return sorted((self.path / kind).glob("[!.]*.json"), key=lambda path: (len(path.name), path.name))

    def save_document(self, kind: str, name: str, record: Record) -> None:
        # Reading it first sets a damaged one aside rather than writing over it.
        if self.document(kind, name, type(record)) != record:
            self._write(self._document_path(kind, name), record)

    def _document_path(self, kind: str, name: str) -> Path:
        # Names may come from someone else's folder, so they are never trusted to stay inside it.
        return self.path / kind / f"{safe_name(name)}.json"

    # Calls

    def attempts(self, key: Key) -> Iterator[Attempt]:
        """Every stored try at one call, oldest first."""
        return self._distinct([self._calls_folder(key) / name for _, name in self._listed(key)])

    def was_asked(self, key: Key) -> bool:
        return bool(self._listed(key))

    def all_attempts(self) -> Iterator[Attempt]:
        return self._distinct(sorted(self.path.glob("calls/*/[!.]*.json")))

    def attempts_in(self, story: str) -> Iterator[Attempt]:
        return self._distinct(sorted((self.path / "calls" / unique_name(story)).glob("[!.]*.json")))

    def billable(self) -> Iterator[Attempt]:
        """Every attempt, and those that are waiting in a batch."""
        return itertools.chain(self.all_attempts(), self.in_batches())

    def in_batches(self) -> Iterator[Attempt]:
        return (item.pending for batch in self.open_batches() for item in batch.items.values())

    def _distinct(self, paths: list[Path]) -> Iterator[Attempt]:
        """A copy of an attempt is no second call. A different one under its number is: two machines paid."""
        seen = set()
        for path in paths:
            if (attempt := self._read(path, Attempt)) is not None:
                mark = hash((attempt.key, attempt.time, attempt.seconds, _place(path.name)[1]))
                if mark not in seen:
                    seen.add(mark)
                    yield attempt

    def save_attempt(self, attempt: Attempt) -> None:
        path = self._next_path(attempt.key)
        self._write(path, attempt)
        stem, number = _place(path.name)
        self._listings[attempt.key.story].setdefault(stem, []).append((number, path.name))

    def amend_attempt(self, was: Attempt, now: Attempt) -> None:
        for _, name in self._listed(was.key):
            if self._read(path := self._calls_folder(was.key) / name, Attempt) == was:
                self._write(path, now)

    def rescue(self, attempt: Attempt) -> Path:
        """Save an attempt in a temporary folder, since another disk may have room. `lock` takes it back."""
        inside = self._next_path(attempt.key).relative_to(self.path)
        self._rescue_folder.save(inside, attempt)
        return self._rescue_folder.path

    @functools.cached_property
    def _rescue_folder(self) -> RescueFolder:
        return RescueFolder(self.path)

    def _take_back_rescued(self) -> None:
        for rescued in rescue_folders(self.path):
            for attempt in RunFolder(rescued).all_attempts():
                if attempt not in self.attempts(attempt.key):
                    self.save_attempt(attempt)
            log.info("Took back the replies that were rescued to %s.", rescued)
            shutil.rmtree(rescued)

    def _calls_folder(self, key: Key) -> Path:
        return self.path.joinpath("calls", unique_name(key.story))

    def _next_path(self, key: Key) -> Path:
        number = max((number for number, _ in self._listed(key)), default=0) + 1
        return self._calls_folder(key) / f"{_stem(key)}.{number}.json"

    def _listed(self, key: Key) -> list[tuple[int, str]]:
        if key.story not in self._listings:
            listing: dict[str, list[tuple[int, str]]] = {}
            with contextlib.suppress(FileNotFoundError):
                for name in sorted(os.listdir(self._calls_folder(key)), key=len):
                    stem, number = _place(name)
                    listing.setdefault(stem, []).append((number, name))
            in_order = {stem: sorted(found, key=lambda one: one[0]) for stem, found in listing.items()}
            self._listings.setdefault(key.story, in_order)
        return self._listings[key.story].get(_stem(key), [])

    # Files

    def _write(self, path: Path, record: Record) -> None:
        if not self.locked:
            raise RuntimeError(f"{self.path} was written without its lock")
        if isinstance(record, Attempt | Batch | GivenText):
            self._raise_format()
        write_atomic(path, json_bytes(record.model_dump()))

    def _read(self, path: Path, model: type[R]) -> R | None:
        try:
            return model.model_validate(json.loads(path.read_bytes()))
        except FileNotFoundError:
            return None  # Set aside since the folder was listed.
        except (ValueError, RecursionError) as error:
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


def _place(name: str) -> tuple[str, int]:
    """The stem and the number in the name of an attempt's file."""
    found = _CALL_NAME.fullmatch(name) or _COPIED_CALL_NAME.fullmatch(name)
    return (found[1], int(found[2])) if found else ("", 0)


def _spare(path: Path) -> Path:
    return path.with_suffix(".spare")


def _cause(error: Exception) -> str:
    return "not valid JSON" if isinstance(error, json.JSONDecodeError | UnicodeError) else "unexpected fields"
