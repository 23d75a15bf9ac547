"""A cache of results that are derived from runs. It may be deleted at any time.

It lives in the user's own cache folder and never in a run, so nothing in it comes from whoever made the run,
and a run may be read-only. An entry is JSON. It is used only while the run's files, the options and the
installed code are all as they were when it was made.
"""

import contextlib
import dataclasses
import functools
import hashlib
import json
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter

import slop
from longform.bundled_files import PROMPTS, RUBRICS
from longform.hashing import digest
from longform.store.disk import write_atomic
from longform.store.folder import RunFolder

T = TypeVar("T")

FOLDER_VARIABLE = "LONGFORM_CACHE_DIR"
KEPT_DAYS = 30
MOST_BYTES = 500_000_000
_SUFFIX = ".derived"
_DRAFTS = f".{'[0-9a-f]' * 32}.tmp"
"""What `write_atomic` leaves if its process is killed."""
_LOADED = time.time_ns()
_SECOND = 10**9


@dataclasses.dataclass(frozen=True)
class Stamp:
    """The state of a run's files."""

    digest: str
    unusual: tuple[Path, ...]
    """Its symbolic links, and whatever else is no plain file or folder."""


def stamp(folder: Path) -> Stamp:
    """A stamp that changes when any file does, since the system sets a file's ctime and nobody else can."""
    facts, unusual, newest, is_sure = [], [], 0, True
    root = folder.resolve()
    for path, found in _walk(str(root), str(root / ".lock")):
        if not (stat.S_ISREG(found.st_mode) or stat.S_ISDIR(found.st_mode)):
            unusual.append(Path(path))
            with contextlib.suppress(OSError):
                found = os.stat(path)
            is_sure &= stat.S_ISREG(found.st_mode)  # A linked folder is not looked into.
        facts.append(f"{path} {found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}")
        newest = max(newest, found.st_ctime_ns)
    # A second change within one tick of the file system's clock would not show.
    now, tick = time.time_ns(), _SECOND // 50 if newest % _SECOND else 2 * _SECOND
    is_sure &= abs(now - newest) > tick
    return Stamp(digest("\n".join(sorted(facts)), None if is_sure else now), tuple(unusual))


def _walk(path: str, skipped: str) -> Iterator[tuple[str, os.stat_result]]:
    with contextlib.suppress(OSError):  # It may have just been moved, or be closed to us.
        yield path, (found := os.lstat(path))
        for name in os.listdir(path) if stat.S_ISDIR(found.st_mode) else ():
            if not (inner := path + os.sep + name).endswith(skipped):
                yield from _walk(inner, skipped)


@functools.cache
def code_digest() -> str:
    """Of the installed code with its data, and of every installed library's version."""
    folders = Path(__file__).parents[1], Path(slop.__file__).parent, RUBRICS, PROMPTS
    files = [
        (path, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
        for folder in folders
        for path, found in _walk(str(folder.resolve()), "__pycache__")
        if not stat.S_ISDIR(found.st_mode)
    ]
    # If the code was changed under this process, what it makes is of no version that another will run.
    changed = any(ctime > _LOADED for *_, ctime in files)
    libraries = {one.name for place in sys.path if place for one in Path(place).glob("*.dist-info")}
    return digest(sorted(files), sys.version, sorted(libraries), _LOADED if changed else None)


def derived(folder: RunFolder, options: object, form: type[T], make: Callable[[RunFolder], T]) -> T:
    """`make(folder)`. `options` are JSON values: what is made, and all that it depends on but the run."""
    # A folder that has been read remembers its listings, which may be older than the stamp.
    fresh = RunFolder(folder.path)
    fresh.name = folder.name
    return cached(_name(folder, options), stamp(folder.path).digest, form, lambda: make(fresh))


def derived_from_all(
    folders: Sequence[RunFolder], options: object, form: type[T], make: Callable[[], T]
) -> T:
    """`make()`, which must read the runs afresh, as `derived` does."""
    name = [[_name(folder, None) for folder in folders], options]
    return cached(name, [stamp(folder.path).digest for folder in folders], form, make)


def derived_before(folder: RunFolder, options: object, form: type[T]) -> T | None:
    """What `derived` would return, if it need not be made."""
    name = _name(folder, options)
    with contextlib.suppress(OSError, ValueError):
        if (place := _folder()) and (path := _path(place, name)).exists():
            return _read(path, _key(name, stamp(folder.path).digest), form)
    return None


def _name(folder: RunFolder, options: object) -> object:
    return [str(folder.path.resolve()), folder.name, options]


def cached(
    name: object,
    state: object,
    form: type[T],
    make: Callable[[], T],
    keep: Callable[[T], bool] = lambda _: True,
) -> T:
    """`make()`, or the value stored under this `name` in this `state`. A new state replaces the old."""
    folder = _folder()
    if folder is None:
        return make()
    path, key = _path(folder, name), _key(name, state)
    with contextlib.suppress(OSError, ValueError):
        return _read(path, key, form)
    value = make()
    if not keep(value):
        return value
    with contextlib.suppress(OSError):  # Without room or permission, all is only slower.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        body = json.dumps(value, default=_plain, separators=(",", ":")).encode()
        _make_room(folder, len(body))
        write_atomic(path, _header(key, body) + body)
    return value


def _path(folder: Path, name: object) -> Path:
    return folder / (digest(name) + _SUFFIX)


def _key(name: object, state: object) -> str:
    return digest(name, state, code_digest())


def _read(path: Path, key: str, form: type[T]) -> T:
    with path.open("rb") as file:
        header = file.readline()
        if not header.startswith(key.encode()) or header != _header(key, body := file.read()):
            raise ValueError("The entry is out of date, or damaged.")
    return _reader(form).validate_python(json.loads(body))  # type: ignore[no-any-return]


def _header(key: str, body: bytes) -> bytes:
    """With a checksum, since a damaged digit would still be JSON."""
    return f"{key} {hashlib.sha256(body).hexdigest()}\n".encode()


def _folder() -> Path | None:
    """An empty `LONGFORM_CACHE_DIR` turns the cache off, as does having no home."""
    named = os.environ.get(FOLDER_VARIABLE)
    if named is not None:
        return Path(named) if named else None
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return home / "longform" if home.is_absolute() else None


def _make_room(folder: Path, size: int) -> None:
    """Remove entries that are old, and then the oldest until `size` more bytes fit."""
    entries = {}
    for path in (*folder.glob(f"*{_SUFFIX}"), *folder.glob(_DRAFTS)):
        with contextlib.suppress(FileNotFoundError):  # Another process is at work too.
            entries[path] = path.stat()
    for path, found in sorted(entries.items(), key=lambda entry: -entry[1].st_mtime_ns):
        size += found.st_size
        if size > MOST_BYTES or time.time() - found.st_mtime > KEPT_DAYS * 24 * 3600:
            path.unlink(missing_ok=True)


_reader: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def _plain(value: Any) -> object:
    """Every field of a record, even those that its dump leaves out."""
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return list(value)
