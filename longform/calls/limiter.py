"""How many calls are in flight at one endpoint."""

import asyncio
from collections import deque
from typing import Literal, Protocol

CallOutcome = Literal["answered", "throttled", "crowded", "other"]
"""`crowded`: the calls in flight were too large for the server to hold together."""

UNLIMITED = 1_000_000


class Limiter(Protocol):
    async def acquire(self) -> int:
        """Wait for a free place, and return a ticket for `release`."""

    async def release(self, ticket: int, outcome: CallOutcome) -> bool:
        """Give the place up. Returns whether the call was alone from start to end."""


class AdaptiveLimiter:
    """A first-come limit on calls in flight. It halves when throttled, and grows back as answers come.

    When crowded it halves for good, since conversations only get longer.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self.limit = most
        self._in_flight = 0
        self._issued = self._last_cut = self._credit = 0
        self._alone: int | None = None
        self._waiting: deque[asyncio.Future[int]] = deque()

    async def acquire(self) -> int:
        place = asyncio.get_running_loop().create_future()
        self._waiting.append(place)
        self._admit()
        try:
            ticket: int = await place
        except asyncio.CancelledError:
            if not place.cancelled():
                await self.release(place.result(), "other")
            raise
        return ticket

    async def release(self, ticket: int, outcome: CallOutcome) -> bool:
        alone = ticket == self._alone
        # Calls sent before the last cut say nothing about the new limit, so a burst of 429s halves it once.
        if ticket > self._last_cut:
            if outcome == "crowded" and not alone:
                self._most = self.limit = max(1, self._in_flight // 2)
                self._last_cut = self._issued
            elif outcome == "throttled":
                self.limit = max(1, self.limit // 2)
                self._last_cut, self._credit = self._issued, 0
            elif outcome == "answered" and self.limit < self._most:
                self._credit += 1
                if self._credit >= min(self.limit, 4):
                    self.limit += 1
                    self._credit = 0
        self._in_flight -= 1
        self._admit()
        return alone

    def _admit(self) -> None:
        while self._waiting and self._in_flight < self.limit:
            place = self._waiting.popleft()
            if not place.cancelled():
                self._issued += 1
                self._alone = None if self._in_flight else self._issued
                self._in_flight += 1
                place.set_result(self._issued)
