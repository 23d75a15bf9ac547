import asyncio
import random

from longform.calls.budget import LocalBudget
from longform.calls.limiter import AdaptiveLimiter
from longform.calls.retry import RetryPolicy


def test_a_burst_of_throttling_halves_the_limit_once_and_answers_restore_it():
    async def scenario():
        limiter = AdaptiveLimiter(8)
        for ticket in [await limiter.acquire() for _ in range(8)]:
            await limiter.release(ticket, "throttled")
        halved = limiter.limit
        for _ in range(40):
            await limiter.release(await limiter.acquire(), "answered")
        return halved, limiter.limit

    assert asyncio.run(scenario()) == (4, 8)


def test_a_cancelled_wait_does_not_use_up_a_place():
    async def scenario():
        limiter = AdaptiveLimiter(1)
        ticket = await limiter.acquire()
        waiting = asyncio.create_task(limiter.acquire())
        await asyncio.sleep(0)
        await limiter.release(ticket, "answered")
        waiting.cancel()
        await asyncio.gather(waiting, return_exceptions=True)
        return await limiter.release(await asyncio.wait_for(limiter.acquire(), 5), "answered")

    assert asyncio.run(scenario()), "the last call had company"


def test_spend_and_reservations_never_pass_the_cap():
    dice = random.Random(0)
    committed, peaks = [], []

    async def call(budget):
        most = dice.uniform(0.1, 1)
        if await budget.reserve(most):
            committed.append(most)
            peaks.append(sum(committed))
            await asyncio.sleep(dice.random() / 1000)
            cost = most * dice.random()
            committed[committed.index(most)] = cost
            await budget.settle(most, cost)

    async def scenario():
        budget = LocalBudget(10, spent=2)
        await asyncio.gather(*(call(budget) for _ in range(200)))

    asyncio.run(scenario())
    assert 7.5 < max(peaks) <= 8


def test_delays_double_up_to_a_minute():
    delays = [RetryPolicy(first_delay=1).delay(failures) for failures in (1, 2, 3, 5000)]
    assert all(most / 2 <= delay <= most for delay, most in zip(delays, (1, 2, 4, 60), strict=True))
