"""What every paying command does around its task: the dry run, progress, Ctrl-C, and the exit status."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import TypeVar

import typer
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from longform.calls.forecast import Estimate, RoleEstimate
from longform.calls.job import Job, Tally
from longform.calls.task import Task
from longform.cli.flags import Format
from longform.cli.output import show_result
from longform.cli.shell import FAILED, INTERRUPTED, WORK_MISSING, say
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, dollars
from longform.errors import flag

R = TypeVar("R")

RESUME = "To resume, run the same command again. Nothing that is saved will be paid for twice."

AFTER_A_FAULT = "Once that is put right, the same command resumes, and pays for nothing twice."
log = logging.getLogger(__name__)
PLAIN_EVERY = 10.0
PRICE_OPTIONS = {"writer": ("test_price",), "judge": ("judge_price",)}
ANY_ROLE_PRICES = ("test_price", "role_price")
"""A pipeline's role is the test model unless it was given one of its own."""


def pay(task: Task[R], show: Callable[[R], None], form: Format, *, dry_run: bool) -> None:
    """Forecast the task; or perform it, show its result, and exit with the status that says how it ended."""
    if dry_run:
        with _results_only():
            estimate = task.estimate()
        show_result(estimate, _estimate_text, form)
        return
    job = Job()

    async def watched() -> bool:
        with _stopping_on_signals(job):
            async with showing_progress(job.tally):
                return await task.perform(job)

    with _results_only():
        complete = asyncio.run(watched())
    kind, reason = job.stopped or (None, "Some work is missing.")
    if complete or kind in (None, "budget"):
        show(task.result())
        if task.failure:
            kind, reason = "fatal", f"{task.failure}\n{reason}" if job.stopped else task.failure
    if complete and kind != "fatal":
        return
    if job.tally.open_batches:
        reason += " A batch is still running at the provider, and will be billed; resuming collects it."
    start, advice = ("Error: ", AFTER_A_FAULT) if kind == "fatal" else ("", RESUME)
    say(f"{start}{reason}\n{advice}" if task.resumes else f"{start}{reason}")
    raise typer.Exit(FAILED if kind == "fatal" else INTERRUPTED if kind == "interrupted" else WORK_MISSING)


def _results_only() -> contextlib.AbstractContextManager[object]:
    """Keep what a user's pipeline prints out of the result."""
    return contextlib.redirect_stdout(sys.stderr)


def _estimate_text(found: Estimate | list[Estimate]) -> Iterator[Block]:
    """A row for each model of one task, or for each run of a sweep."""
    rows: list[tuple[str, Sequence[RoleEstimate]]]
    if isinstance(found, list):
        name, first, whose = counted(len(found), "run"), "Run", "each run's"
        estimates, rows = found, [(one.run, one.roles) for one in found]
    else:
        name, first, whose = found.run, "", "this run's"
        estimates, rows = [found], [(f"{role.role} {role.model}", [role]) for role in found.roles]
    rows.append(("total", [role for one in estimates for role in one.roles]))
    calls = counted(sum(role.calls for role in rows[-1][1]), "call")
    *_, cost, _ = _totals(rows[-1][1])
    price = "at an unknown price" if cost == dollars(None) else f"and about {cost}"
    yield terminal.heading(f"To finish {name} takes {calls}, {price} (modelled; nothing was called).")
    headings = [first, "Calls", "Tokens in", "Tokens out", "Cost", "If nothing is cached"]
    yield terminal.table(headings, ([label, *_totals(roles)] for label, roles in rows))
    yield f"Replies are taken to be as long as {whose} so far, or else of usual length with no reasoning."
    yield from dict.fromkeys(note for one in estimates for note in one.notes)
    if any(one.tokens_counted_by != "tiktoken" for one in estimates):
        yield "Token counts are estimated from length, because tiktoken's table could not be loaded."
    if unpriced := [role for role in rows[-1][1] if role.cost_usd is None]:
        keys = sorted({key for role in unpriced for key in PRICE_OPTIONS.get(role.role, ANY_ROLE_PRICES)})
        names = keys if isinstance(found, list) else map(flag, keys)
        yield f"Give an unknown price with {' or '.join(names)}."


def _totals(roles: Sequence[RoleEstimate]) -> Iterator[str]:
    for name in "calls", "input_tokens", "output_tokens":
        yield f"{sum(getattr(role, name) for role in roles):,}"
    for name in "cost_usd", "uncached_cost_usd":
        costs = [getattr(role, name) for role in roles]
        yield dollars(None if None in costs else sum(costs))


@contextlib.contextmanager
def _stopping_on_signals(job: Job) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    signalled = False

    def handle(number: int, frame: object) -> None:
        nonlocal signalled
        if signalled and number not in (signal.SIGINT, signal.SIGTERM):
            return  # Both the terminal and the shell send a hang-up.
        if signalled:
            show_cursor = "\x1b[?25h" if os.isatty(2) else ""
            farewell = f"{show_cursor}\nStopped at once; the calls in flight are lost.\n{RESUME}\n"
            with contextlib.suppress(OSError):
                os.write(2, farewell.encode())
            os._exit(INTERRUPTED)
        signalled = True
        loop.call_soon_threadsafe(job.stop, "interrupted", "Interrupted.")
        loop.call_soon_threadsafe(
            say, "Saving the calls in flight. Press Ctrl-C again to leave without them."
        )

    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def describe(tally: Tally) -> str:
    order = sorted(tally.counts, key=lambda name: name != "stories")
    parts = [f"{name} {tally[name].done}/{tally[name].total}" for name in order if tally[name].total]
    parts.append(f"calls {tally.calls.done}{'' if tally.unforeseen else f'/{tally.calls.total}'}")
    if tally.unpriced:
        parts.append(f"spent over {dollars(tally.spent)}" if tally.spent else "spend unknown")
    else:
        parts.append(f"spent {dollars(tally.spent)}")
    if tally.maybe_billed:
        parts.append(f"up to {dollars(tally.maybe_billed)} more may have been billed")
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
        with contextlib.suppress(asyncio.CancelledError, OSError):  # The terminal may have closed.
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
