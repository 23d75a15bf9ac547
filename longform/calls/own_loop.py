"""Work on a loop and thread of its own, where no interrupt can strike between a reply and its saving.

An interrupt or a cancellation stops the job, waits for the calls in flight, and is raised again. A second
gives them up.
"""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from longform.calls.job import Job
from longform.errors import options_as_keys

T = TypeVar("T")
LOOK_EVERY = 0.1


def wait_for(job: Job, work: Callable[[], Awaitable[T]]) -> T:
    """Block until the work has ended."""
    begun = _Begun(job, work)
    try:
        _wait(begun.ended)
    except BaseException:
        begun.stop()
        try:
            _wait(begun.ended)
        finally:
            begun.give_up()
        raise
    return begun.ended.result()


async def await_for(job: Job, work: Callable[[], Awaitable[T]]) -> T:
    """The same, leaving the caller's loop free."""
    begun = _Begun(job, work)
    ended = asyncio.wrap_future(begun.ended)
    try:
        await asyncio.wait([ended])
    except asyncio.CancelledError:
        begun.stop()
        try:
            await asyncio.wait([ended])
        finally:
            begun.give_up()
            ended.cancel()
        raise
    return ended.result()


class _Begun(Generic[T]):
    def __init__(self, job: Job, work: Callable[[], Awaitable[T]]) -> None:
        self.ended: Future[T] = Future()
        self.ended.set_running_or_notify_cancel()
        self._job = job
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, args=[work], name="longform", daemon=True).start()

    def _serve(self, work: Callable[[], Awaitable[T]]) -> None:
        async def main() -> T:
            return await work()

        try:
            # Only Python's callers come this way, and a new thread has none of their context.
            with options_as_keys(), asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                result = runner.run(main())
        except BaseException as error:
            self.ended.set_exception(error)
        else:
            self.ended.set_result(result)

    def stop(self) -> None:
        self._tell(lambda: self._job.stop("interrupted", "Interrupted."))

    def give_up(self) -> None:
        self._tell(lambda: [task.cancel() for task in asyncio.all_tasks(self._loop)])

    def _tell(self, action: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(action)


def _wait(ended: Future[T]) -> None:
    """Block until the work ends. Under `asyncio.run`, Ctrl-C raises nothing, and cancels the caller."""
    try:
        caller = asyncio.current_task()
    except RuntimeError:
        caller = None
    cancelled = caller.cancelling() if caller else 0
    while not wait([ended], LOOK_EVERY).done:
        if caller and caller.cancelling() > cancelled:
            raise asyncio.CancelledError
