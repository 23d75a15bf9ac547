"""Run a transformers checkpoint in this process. torch is imported only when the first reply is needed."""

import asyncio
import importlib.util
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from longform.errors import InputError
from longform.messages import ModelId, Reply, Request
from longform.providers.base import ProviderError
from longform.providers.hf_weights import (
    NEEDS_EXTRA,
    fingerprint,
    is_adapter,
    locate,
    require_chat_template,
    tokenizer_folder,
)

if TYPE_CHECKING:
    from longform.providers.hf_engine import Engine


class _Checkpoint:
    """One checkpoint, and the one thread that may touch it. Calls wait their turn in the thread's queue."""

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder
        self.users = 0
        self.thread = ThreadPoolExecutor(1, thread_name_prefix="hf")
        self.engine: Engine | None = None
        self._load_failure = ""

    def answer(self, request: Request, on_start: Callable[[], None], check: Callable[[], None]) -> Reply:
        check()
        if self.engine is None and not self._load_failure:
            # Read when torch is imported. Its threads otherwise spin for so long between operations
            # that one other busy process makes generation ten times slower.
            if "OMP_WAIT_POLICY" not in os.environ:
                os.environ.setdefault("GOMP_SPINCOUNT", "2000")
            try:
                from longform.providers.hf_engine import Engine

                self.engine = Engine(self.name, self.folder)
            except ImportError as error:
                self._load_failure = f"{NEEDS_EXTRA} ({error})"
            except ProviderError as error:
                self._load_failure = str(error)
        if self.engine is None:
            raise ProviderError("fatal", self._load_failure)
        return self.engine.answer(request, on_start, check)

    def unload(self) -> None:
        if self.engine is not None:
            self.engine.unload()
            self.engine = None


_checkpoints: dict[tuple[Path, str | None], _Checkpoint] = {}
_checkpoints_lock = threading.Lock()


class HfProvider:
    """A hub repository or a local folder. Providers of one checkpoint share one loaded model.

    Making one downloads the weights if need be, and raises `InputError` if they cannot be used.
    """

    def __init__(self, name: str) -> None:
        if not all(importlib.util.find_spec(package) for package in ("torch", "transformers")):
            raise InputError(NEEDS_EXTRA)
        folder = locate(name)
        require_chat_template(name, tokenizer_folder(folder))
        if is_adapter(folder) and not importlib.util.find_spec("peft"):
            raise InputError(f"hf:{name} is an adapter, which needs peft. Run: pip install peft")
        self.model = ModelId(provider="hf", name=name, fingerprint=fingerprint(str(folder)))
        self.address = f"hf:{folder}"
        self._key = (folder, self.model.fingerprint)
        self._checkpoint: _Checkpoint | None = None

    async def complete(self, request: Request, on_start: Callable[[], None]) -> Reply:
        loop = asyncio.get_running_loop()
        abandoned = threading.Event()

        def check() -> None:
            if abandoned.is_set():
                raise CancelledError

        def started() -> None:
            check()
            loop.call_soon_threadsafe(on_start)

        checkpoint = self._join()
        try:
            return await loop.run_in_executor(checkpoint.thread, checkpoint.answer, request, started, check)
        finally:
            abandoned.set()

    async def close(self) -> None:
        with _checkpoints_lock:
            checkpoint, self._checkpoint = self._checkpoint, None
            if checkpoint is None:
                return
            checkpoint.users -= 1
            if checkpoint.users:
                return
            del _checkpoints[self._key]
        unloaded = checkpoint.thread.submit(checkpoint.unload)
        checkpoint.thread.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(unloaded))

    def _join(self) -> _Checkpoint:
        with _checkpoints_lock:
            if self._checkpoint is None:
                if self._key not in _checkpoints:
                    _checkpoints[self._key] = _Checkpoint(self.model.name, self._key[0])
                self._checkpoint = _checkpoints[self._key]
                self._checkpoint.users += 1
            return self._checkpoint
