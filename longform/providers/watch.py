"""When to stop waiting for a reply: it has stalled, or it is past its deadline.

Time in a server's queue, while this process's earlier calls are being answered, is not a stall. Once begun, a
reply may take ten timeouts, and one more for each 800 characters.
"""

import asyncio
import contextlib
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator

KEEP_ALIVE_PATIENCE = 3
"""Keep-alives without content may mean hidden reasoning, so they get this many times the timeout."""
DEADLINE_TIMEOUTS = 10
CHARACTERS_FOR_A_TIMEOUT = 800
"""A reply may take `DEADLINE_TIMEOUTS` timeouts, and one more for this much text: slow is no fault."""

_unbegun: dict[str, set["Watch"]] = defaultdict(set)
"""By host, over all roles and runs of this process."""


class Stalled(Exception):
    pass


class Overdue(Exception):
    pass


class Watch:
    """One call's clock.

    A server such as Ollama takes one call at a time and leaves the rest in silence. So until its own
    reply begins, a call's clock starts again whenever a call that may be ahead of it is written to.
    """

    def __init__(self, host: str, timeout: float) -> None:
        self._host = host
        self._timeout = timeout
        self._sent = self._heard = self._written = self._told = time.monotonic()
        self._queue_moved = self._sent
        """When a call that may be ahead of this one was last written to."""
        self._began = math.inf
        self._characters = 0

    def heard(self, characters: int) -> None:
        """Bytes have come, and the reply is now this long."""
        self._heard = now = time.monotonic()
        if characters <= self._characters:
            return
        if not self._characters:
            self._began = now
            _unbegun[self._host].discard(self)
        self._written, self._characters = now, characters
        if now - self._told > self._timeout / 10:
            self._tell_the_queue()

    @contextlib.asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        """Raises `Stalled` or `Overdue`."""
        loop = asyncio.get_running_loop()
        alarm: asyncio.TimerHandle

        def look() -> None:
            nonlocal alarm
            if (left := min(self._stalls_at, self._deadline) - time.monotonic()) > 0:
                alarm = loop.call_later(left, look)
            else:
                limit.reschedule(loop.time())

        _unbegun[self._host].add(self)
        alarm = loop.call_later(self._timeout, look)
        try:
            async with asyncio.timeout(None) as limit:
                yield
        except TimeoutError:
            raise (Overdue if self._deadline < self._stalls_at else Stalled) from None
        finally:
            alarm.cancel()
            _unbegun[self._host].discard(self)
            if self._characters:
                self._tell_the_queue()

    @property
    def _stalls_at(self) -> float:
        heard, written = max(self._heard, self._queue_moved), max(self._written, self._queue_moved)
        return min(heard + self._timeout, written + KEEP_ALIVE_PATIENCE * self._timeout)

    @property
    def _deadline(self) -> float:
        return self._began + self._timeout * (DEADLINE_TIMEOUTS + self._characters / CHARACTERS_FOR_A_TIMEOUT)

    def _tell_the_queue(self) -> None:
        self._told = time.monotonic()
        for other in list(_unbegun[self._host]):
            if other._queue_moved < self._written and self._sent < other._sent + other._timeout:
                other._queue_moved = self._written
