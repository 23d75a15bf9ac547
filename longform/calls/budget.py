"""A cap on spend that holds however many calls are in flight."""

import asyncio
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
