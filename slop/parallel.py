"""The seam for spreading work: anything that maps a function over a stream, lazily and in order."""

import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

_installed: dict[str, Callable[[Any], Any]] = {}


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
