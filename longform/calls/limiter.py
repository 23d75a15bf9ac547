"""How many calls are in flight at one endpoint."""

import asyncio
from collections import deque
from typing import Literal, Protocol

CallOutcome = Literal["answered", "throttled", "other"]


class Limiter(Protocol):
    async def acquire(self) -> int:
        """Wait for a free place, and return a ticket for `release`."""

    async def release(self, ticket: int, outcome: CallOutcome) -> None: ...


class AdaptiveLimiter:
    """A first-come limit on calls in flight. It halves when throttled, and grows back as answers come."""

    def __init__(self, most: int) -> None:
        self._most = most
        self.limit = most
        self._in_flight = 0
        self._cuts = 0
        self._credit = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def acquire(self) -> int:
        place = asyncio.get_running_loop().create_future()
        self._waiting.append(place)
        self._admit()
        try:
            await place
        except asyncio.CancelledError:
            if not place.cancelled():
                await self.release(self._cuts, "other")
            raise
        return self._cuts

    async def release(self, ticket: int, outcome: CallOutcome) -> None:
        self._in_flight -= 1
        # Calls sent before the last cut say nothing about the new limit, so a burst of 429s halves it once.
        if ticket == self._cuts:
            if outcome == "throttled":
                self.limit = max(1, self.limit // 2)
                self._cuts += 1
                self._credit = 0
            elif outcome == "answered" and self.limit < self._most:
                self._credit += 1
                if self._credit >= min(self.limit, 4):
                    self.limit += 1
                    self._credit = 0
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._in_flight < self.limit:
            place = self._waiting.popleft()
            if not place.cancelled():
                self._in_flight += 1
                place.set_result(None)
