"""Progress on stderr: one live line on a terminal, and plain lines elsewhere."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator

from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from longform.calls.job import Tally
from longform.display import terminal
from longform.display.wording import dollars

log = logging.getLogger(__name__)

PLAIN_EVERY = 10.0


def describe(tally: Tally) -> str:
    order = sorted(tally.counts, key=lambda name: name != "stories")
    parts = [f"{name} {tally[name].done}/{tally[name].total}" for name in order if tally[name].total]
    parts.append(f"calls {tally.calls.done}/{tally.calls.total}")
    if tally.unpriced:
        parts.append(f"spent over {dollars(tally.spent)}" if tally.spent else "spend unknown")
    else:
        parts.append(f"spent {dollars(tally.spent)}")
    if tally.open_batches:
        parts.append("waiting for a batch, which may take up to 24 hours")
    if (seconds := tally.seconds_left()) is not None:
        parts.append(f"about {seconds / 60:.0f} min left" if seconds >= 90 else f"about {seconds:.0f} s left")
    return " · ".join(parts)


@contextlib.asynccontextmanager
async def showing_progress(tally: Tally) -> AsyncIterator[None]:
    watcher = asyncio.create_task(
        _live(tally) if terminal.console(stderr=True).is_terminal else _plain(tally)
    )
    try:
        yield
    finally:
        watcher.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await watcher
        if tally.calls.total:
            log.info("%s", describe(tally))


async def _live(tally: Tally) -> None:
    if not log.isEnabledFor(logging.INFO):
        return
    spinner = Spinner("dots", "Starting")
    with Live(spinner, console=terminal.console(stderr=True), transient=True, redirect_stdout=False):
        while True:
            await asyncio.sleep(0.25)
            if tally.calls.total:
                spinner.update(text=Text(describe(tally)))


async def _plain(tally: Tally) -> None:
    shown, when = -1, 0.0
    while True:
        await asyncio.sleep(0.25)
        if tally.calls.total and tally.calls.done != shown and time.monotonic() - when >= PLAIN_EVERY:
            shown, when = tally.calls.done, time.monotonic()
            log.info("%s", describe(tally))
