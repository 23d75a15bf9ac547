"""A cap on spend that holds however many calls are in flight."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol


class Budget(Protocol):
    cap: float

    async def reserve(self, most: float) -> bool:
        """Set aside the most that a call could cost. False means that the cap has been reached."""

    async def settle(self, most: float, cost: float) -> None:
        """Swap a reservation for what the call really cost."""

    async def left(self) -> float: ...


class LocalBudget:
    def __init__(self, cap: float, spent: float = 0.0) -> None:
        self.cap = cap
        self._spent = spent
        self._reserved: list[float] = []
        self._settled = asyncio.Condition()

    async def reserve(self, most: float) -> bool:
        async with self._settled:
            # Calls cost far less than their ceiling, so room usually appears when those in flight end.
            while self._spent + most <= self.cap < self._spent + most + sum(self._reserved):
                await self._settled.wait()
            if self._spent + most > self.cap:
                return False
            self._reserved.append(most)
            return True

    async def settle(self, most: float, cost: float) -> None:
        async with self._settled:
            if most in self._reserved:
                self._reserved.remove(most)
            self._spent += cost
            self._settled.notify_all()

    async def left(self) -> float:
        return self.cap - self._spent


CAUTION = 1.5
"""Under a budget, work is assumed to cost this much more than forecast."""


class Admission:
    """Lets work begin beside other work only if the budget should see all of it finished.

    That is how a budget buys whole stories, and a sweep's budget whole runs.
    """

    def __init__(self, left: Callable[[], Awaitable[float]], most: int) -> None:
        self._left = left
        self._most = most
        self._costs: list[float] = []
        self._queue = asyncio.Lock()
        self._changed = asyncio.Event()

    async def has_room(self, cost: float) -> bool:
        if not self._costs:
            return True
        return len(self._costs) < self._most and CAUTION * (sum(self._costs) + cost) <= await self._left()

    async def enter(self, cost: float) -> None:
        """Wait, in order of arrival, until there is room for work of this expected cost."""
        async with self._queue:
            self._changed.clear()
            while not await self.has_room(cost):
                await self._changed.wait()
                self._changed.clear()
            self._costs.append(cost)

    def leave(self, cost: float) -> None:
        self._costs.remove(cost)
        self._changed.set()

    def allow(self, most: int) -> None:
        """Change how many may be at work at once."""
        self._most = most
        self._changed.set()
