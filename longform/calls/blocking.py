"""Doing paid work from ordinary Python code, whatever thread or event loop that code is in."""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from longform.calls.job import Job

T = TypeVar("T")

LOOK_EVERY = 0.1


def wait_for(job: Job, work: Callable[[], Awaitable[T]]) -> T:
    """Run work on a loop and thread of its own, where no interrupt can strike between a reply and its saving.

    An interrupt stops the job, waits for the calls in flight, and is raised again. A second gives them up.
    """
    loop = asyncio.new_event_loop()
    ended: Future[T] = Future()

    async def main() -> T:
        return await work()

    def serve() -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                result = runner.run(main())
        except BaseException as error:
            ended.set_exception(error)
        else:
            ended.set_result(result)

    def tell(action: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(action)

    threading.Thread(target=serve, name="longform", daemon=True).start()
    try:
        _wait(ended)
    except BaseException:
        tell(lambda: job.stop("interrupted", "Interrupted."))
        try:
            _wait(ended)
        finally:
            tell(lambda: [task.cancel() for task in asyncio.all_tasks(loop)])
        raise
    return ended.result()


def _wait(ended: Future[T]) -> None:
    """Under `asyncio.run`, Ctrl-C raises nothing: it cancels the task that we are blocking."""
    try:
        caller = asyncio.current_task()
    except RuntimeError:
        caller = None
    cancelled = caller.cancelling() if caller else 0
    while not wait([ended], LOOK_EVERY).done:
        if caller and caller.cancelling() > cancelled:
            raise asyncio.CancelledError
