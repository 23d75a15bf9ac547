"""A budget that several processes share through one small file, so that none has to read the stored calls."""

import asyncio
import contextlib
import uuid
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from longform.errors import LongformError
from longform.messages import Record
from longform.store.disk import json_bytes, safe_name, write_atomic

LOOK_EVERY = 0.05


class Account(Record):
    """`_scores/budgets/NAME/account.json`."""

    spent: float = 0.0
    """Dollars, with whatever may have been billed."""
    held: dict[str, list[float]] = {}
    """The most that each call in flight could cost, by its holder."""


class SharedBudget:
    """One holder's use of an account. It has a lock of its own, by which the others see that it is alive."""

    def __init__(self, folder: Path, cap: float) -> None:
        self.cap = cap
        self._folder = folder
        self._path = folder / "account.json"
        self._name = uuid.uuid4().hex
        self._turn = FileLock(folder / ".lock")
        self._queue = asyncio.Lock()

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self._sign_of_life(self._name)):
                yield
        finally:
            self._sign_of_life(self._name).unlink(missing_ok=True)

    async def reserve(self, most: float) -> bool:
        async with self._queue:
            while True:
                with self._turn:
                    account = self._without_the_dead(self._read())
                    if account.spent + most > self.cap:
                        return False
                    if account.spent + most + sum(map(sum, account.held.values())) <= self.cap:
                        self._write(account, [*account.held.get(self._name, ()), most])
                        return True
                # Calls cost far less than their ceiling, so room usually appears when those in flight end.
                await asyncio.sleep(LOOK_EVERY)

    async def settle(self, most: float, cost: float) -> None:
        if not (most or cost):
            return
        with self._turn:
            account = self._read()
            held = list(account.held.get(self._name, ()))
            if most in held:
                held.remove(most)
            self._write(account, held, cost)

    async def left(self) -> float:
        with self._turn:
            return self.cap - self._without_the_dead(self._read()).spent

    def _without_the_dead(self, account: Account) -> Account:
        """What a killed process had in flight may have been billed, so it counts as spent."""
        alive = {name: held for name, held in account.held.items() if self._is_alive(name)}
        lost = sum(sum(held) for name, held in account.held.items() if name not in alive)
        return Account(spent=account.spent + lost, held=alive)

    def _is_alive(self, holder: str) -> bool:
        if holder == self._name:
            return True
        sign = self._sign_of_life(holder)
        try:
            with FileLock(sign, blocking=False):
                pass
        except Timeout:
            return True
        sign.unlink(missing_ok=True)
        return False

    def _sign_of_life(self, holder: str) -> Path:
        return self._folder / f".{safe_name(holder)}.lock"

    def _read(self) -> Account:
        try:
            return Account.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return Account()
        except ValueError as error:
            raise LongformError(
                f"{self._path} is damaged, so what has been spent is unknown. Restore it, or delete it to "
                "count from nothing. The verdicts are kept either way."
            ) from error

    def _write(self, account: Account, own: list[float], cost: float = 0.0) -> None:
        held = {name: calls for name, calls in (account.held | {self._name: own}).items() if calls}
        write_atomic(self._path, json_bytes(Account(spent=account.spent + cost, held=held).model_dump()))
