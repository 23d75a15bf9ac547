"""Spreading work over this machine's cores or an existing Ray cluster, lazily and in order.

Ray is an optional extra, imported only on connecting.
"""

import contextlib
import logging
import os
import signal
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Protocol, TextIO, TypeVar, cast
from urllib.parse import urlsplit

from slop.errors import SlopError

Task = TypeVar("Task")
Result = TypeVar("Result")

_installed: dict[str, Callable[[Any], Any]] = {}
_MOST_AHEAD = 512


class Mapper(Protocol):
    """Like `map`. The function, tasks and results can all be pickled, and tasks carry their own text."""

    def __call__(self, work: Callable[[Task], Result], tasks: Iterable[Task], /) -> Iterator[Result]: ...


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Processes:
    """Maps on this machine, reading only a few tasks ahead so that memory stays flat."""

    jobs: int

    def __call__(self, work: Callable[[Task], Result], tasks: Iterable[Task], /) -> Iterator[Result]:
        tasks = iter(tasks)
        first = list(islice(tasks, self.jobs))
        if len(first) < 2:
            yield from map(work, chain(first, tasks))
            return
        with ProcessPoolExecutor(len(first), initializer=_install, initargs=(work,)) as pool:
            pending: deque[Future[Result]] = deque()
            for task in chain(first, tasks):
                pending.append(pool.submit(_run, task))
                if len(pending) > 3 * self.jobs:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()


def _install(work: Callable[[Any], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to report
    _installed["work"] = work


def _run(task: Any) -> Any:
    return _installed["work"](task)


@contextlib.contextmanager
def connected(address: str) -> Iterator[None]:
    """Join the cluster at `address`: HOST:PORT, ray://HOST:PORT or auto. One is never started."""
    try:
        import ray
    except ImportError:
        raise SlopError("--ray needs Ray. Install it with: pip install ray") from None
    try:
        if address != "auto":
            _knock(address)
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise SlopError(f"Cannot join a Ray cluster at {address}: {cause}. Check `ray status`.") from None
    with contextlib.redirect_stdout(cast(TextIO, _OwnStdout())):
        try:
            yield
        finally:
            ray.shutdown()


class _OwnStdout:
    """Ray reports a lost worker on stdout, from a thread of its own, where it would corrupt our results."""

    def __init__(self) -> None:
        self._stdout, self._owner = sys.stdout, threading.current_thread()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout if threading.current_thread() is self._owner else sys.stderr, name)


def on_ray(work: Callable[[Task], Result], tasks: Iterable[Task], /) -> Iterator[Result]:
    """A `Mapper` for a connected cluster. Tasks carry their text, so nodes need no shared storage."""
    import ray
    from ray.exceptions import RayError

    def first() -> Any:
        try:
            return ray.get(pending.popleft())
        except RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise SlopError(f"Ray could not finish a task. {cause}") from error

    shared, apply = ray.put(work), ray.remote(_apply)
    pending: deque[Any] = deque()
    ahead = 0
    for number, task in enumerate(tasks):
        if number % 64 == 0:  # The cluster may grow.
            ahead = min(_MOST_AHEAD, 3 * max(1, int(ray.cluster_resources().get("CPU", 0))))
        pending.append(apply.remote(shared, task))
        while len(pending) > ahead:
            yield first()
    while pending:
        yield first()


def _apply(work: Any, task: Any) -> Any:
    return work(task)


def _knock(address: str) -> None:
    """Check that the address answers, since Ray would retry a wrong one for many minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    port = parts.port or (10001 if parts.scheme == "ray" else None)
    if not (parts.hostname and port):
        raise ValueError("write it as HOST:PORT, ray://HOST:PORT or auto")
    socket.create_connection((parts.hostname, port), timeout=10).close()
