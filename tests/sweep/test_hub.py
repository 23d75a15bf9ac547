import asyncio

import pytest

from longform.calls.job import Count, Tally
from longform.sweep.hub import Hub


async def holding(lease):
    """A hub with $10 and one place, both taken by `first` and awaited by `second`."""
    hub = Hub(10.0, 0.0, lease)
    await hub.join("first", "a")
    await hub.acquire("first", "judge", 1)
    assert await hub.reserve("first", 6.0)
    await hub.join("second", "b")
    waiting = asyncio.gather(hub.acquire("second", "judge", 1), hub.reserve("second", 5.0))
    await asyncio.sleep(0)
    return hub, waiting


@pytest.mark.parametrize("how", ["retried", "given up", "silent"])
def test_a_dead_workers_place_is_freed_and_its_reservation_is_charged(how):
    async def check():
        hub, waiting = await holding(lease=0.0 if how == "silent" else 60.0)
        assert not waiting.done()
        ends = {"retried": lambda: hub.join("third", "a"), "given up": lambda: hub.dismiss("a")}
        await ends.get(how, lambda: hub.news(None))()
        assert await asyncio.wait_for(waiting, 5) == [(2, None), False]
        assert await hub.left("second") == 4.0

    asyncio.run(check())


def test_a_worker_that_was_only_slow_is_charged_its_real_cost_and_frees_no_second_place():
    async def check():
        hub, waiting = await holding(lease=0.0)
        await hub.news(None)
        await waiting
        await hub.settle("first", 6.0, 1.0)
        await hub.release("first", "judge", 0, "answered", None)
        assert await hub.left("first") == 9.0
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(hub.acquire("first", "judge", 1), 0.02)

    asyncio.run(check())


def test_progress_keeps_what_a_lost_worker_did():
    async def check():
        hub = Hub(None, 0.0)
        for worker, calls in ("first", Count(4, 10)), ("second", Count(1, 6)):
            await hub.join(worker, "a")
            await hub.report(worker, Tally({"stories": Count(0, 2)}, calls, spent=1.5), [], None)
        tally = (await hub.news(None)).tallies["a"]
        assert (tally.calls, tally.spent) == (Count(5, 10), 3.0)

    asyncio.run(check())
