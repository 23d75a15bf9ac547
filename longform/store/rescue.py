"""Where paid replies wait when their run's own disk will not take them."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from longform.hashing import digest
from longform.store.disk import json_bytes, write_atomic
from longform.store.records import Attempt


class RescueFolder:
    """A temporary folder, laid out as the run is."""

    def __init__(self, run: Path) -> None:
        self.path = Path(tempfile.mkdtemp(prefix=_prefix(run)))

    def save(self, inside: Path, attempt: Attempt) -> None:
        write_atomic(self.path / inside, json_bytes(attempt.model_dump()))


def rescue_folders(run: Path) -> Iterator[Path]:
    """This user's rescue folders for the run. Anyone can make one of that name, so the owner is checked."""
    with contextlib.suppress(OSError):
        for path in sorted(Path(tempfile.gettempdir()).glob(f"{_prefix(run)}*")):
            if not hasattr(os, "getuid") or path.lstat().st_uid == os.getuid():
                yield path


def _prefix(run: Path) -> str:
    return f"longform-rescued-{digest(str(run.resolve()))}-"
