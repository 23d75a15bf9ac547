"""Files that are either whole or absent, under names that every file system takes."""

import contextlib
import functools
import itertools
import json
import os
import re
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from longform.hashing import digest

_LONGEST_NAME = 100
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@functools.lru_cache(maxsize=4096)
def safe_name(text: str) -> str:
    """A readable file name for any text. Different texts may share one."""
    name = re.sub(r"[^\w.-]+", "_", text).strip("._-") or "unnamed"
    if len(name.encode()) > _LONGEST_NAME:
        name = f"{name.encode()[: _LONGEST_NAME - 9].decode(errors='ignore')}-{digest(text)[:8]}"
    return f"x_{name}" if _WINDOWS_DEVICES.fullmatch(name) else name


def unique_name(text: str) -> str:
    """A file name that no other text gets, even where letter case is ignored."""
    name = safe_name(text).lower()
    return name if name == text else f"{name}-{digest(text)[:8]}"


def json_bytes(data: object) -> bytes:
    # A lone surrogate has no UTF-8 form; `backslashreplace` writes it as the JSON escape that it came from.
    return (json.dumps(data, ensure_ascii=False, indent=1) + "\n").encode("utf-8", "backslashreplace")


def write_atomic(path: Path, data: bytes) -> None:
    """Write a file so that, after a crash or a full disk, it holds what it did before or all of `data`."""
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
        _flush_folder(path.parent.parent)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    _flush_folder(path.parent)


def _flush_folder(folder: Path) -> None:
    # Windows and some network file systems cannot flush a folder.
    with contextlib.suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def free_name(base: str, taken: Iterable[str]) -> str:
    """The first of BASE, BASE_2, BASE_3 … that is not taken in any letter case."""
    lower = {name.lower() for name in taken}
    names = (safe_name(base if number == 1 else f"{base}_{number}") for number in itertools.count(1))
    return next(name for name in names if name.lower() not in lower)
