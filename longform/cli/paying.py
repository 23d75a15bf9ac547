"""Running paid work from the command line: progress, Ctrl-C, and how it ended."""

import asyncio
import contextlib
import importlib
import os
import signal
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import TypeVar

import typer

from longform.calls.job import Job, Unanswered
from longform.cli.flags import Format
from longform.cli.progress import showing_progress
from longform.cli.shell import FAILED, INTERRUPTED, WORK_MISSING, say
from longform.display import terminal
from longform.display.wording import dollars
from longform.stories.commands import Task, perform
from longform.stories.plan import Plan
from longform.stories.remaining import Estimate, RoleEstimate, estimate
from longform.story import story_id

T = TypeVar("T")

RESUME = "To resume, run the same command again. Nothing that is saved will be paid for twice."
AFTER_A_FAULT = "Once that is put right, the same command resumes, and pays for nothing twice."


def run_job(job: Job, work: Callable[[], Awaitable[T]]) -> T:
    """Run work with progress. Ctrl-C lets calls in flight land; a second one leaves at once."""

    async def watched() -> T:
        with _stopping_on_signals(job):
            async with showing_progress(job.tally):
                return await work()

    try:
        return asyncio.run(watched())
    except Unanswered:
        end(job, complete=False)
        raise


def end(job: Job, *, complete: bool) -> None:
    """Exit with the status that says how the work ended, unless it is simply done."""
    kind, reason = job.stopped or ("", "Some work is missing.")
    if complete and kind != "fatal":
        return
    if job.tally.open_batches:
        reason += " A batch is still running at the provider, and will be billed; resuming collects it."
    say(f"Error: {reason}\n{AFTER_A_FAULT}" if kind == "fatal" else f"{reason}\n{RESUME}")
    raise typer.Exit({"fatal": FAILED, "interrupted": INTERRUPTED}.get(kind, WORK_MISSING))


def carry_out_and_report(task: Task, form: Format, plots_dir: Path, *, dry_run: bool = False) -> None:
    if dry_run:
        if waiting := sum(len(batch.items) for batch in task.folder.open_batches()):
            say(f"Warning: {waiting} of these calls are already in a batch, and will not be paid for again.")
        show_estimate(estimate(task.plan()), form)
        return
    job = Job()
    with _preloading_reports():
        outcome = run_job(job, lambda: perform(job, task))
    if job.stopped and job.stopped[0] != "budget" and not outcome.complete:
        end(job, complete=False)
    if task.folder.exists():
        _report(task, outcome.plan, form, plots_dir)
    end(job, complete=outcome.complete)


def show_estimate(found: Estimate, form: Format) -> None:
    if form is Format.json:
        print(terminal.as_json(found))
        return
    rows: list[tuple[str, RoleEstimate | Estimate]] = [
        (f"{role.role} {role.model}", role) for role in found.roles
    ]
    terminal.show(
        terminal.heading(f"What remains of {found.run} (modelled; nothing was called)"),
        terminal.table(
            ["", "Calls", "Tokens in", "Tokens out", "Cost", "If nothing is cached"],
            (
                [
                    name,
                    *(f"{count:,}" for count in (row.calls, row.input_tokens, row.output_tokens)),
                    dollars(row.cost_usd),
                    dollars(row.uncached_cost_usd),
                ]
                for name, row in [*rows, ("total", found)]
            ),
        ),
        "Replies are taken to be as long as this run's so far, or else of usual length with no reasoning.",
    )
    if found.tokens_counted_by != "tiktoken":
        terminal.show("Token counts are estimated from length, because tiktoken's table could not be loaded.")
    if found.cost_usd is None:
        terminal.show("Give an unknown price with --test-price or --judge-price.")


def _report(task: Task, plan: Plan, form: Format, plots_dir: Path) -> None:
    from longform.bench.result import bench_result
    from longform.bench.text import bench_summary
    from longform.stories.judged import load_judged
    from longform.stories.plot import plot_runs
    from longform.stories.run_text import run_summary
    from longform.stories.summary import summarise

    judged = load_judged(task.folder, plan.judging.name)
    if plan.is_benchmark:
        figures = bench_result(judged)
        if form is Format.json:
            print(terminal.as_json(figures))
        else:
            terminal.show(*bench_summary(figures))
        return
    result = summarise(judged)
    in_reach = {story_id(*slot) for slot in plan.slots()} if plan.writer else set()
    left = sum(not one.story.complete and one.story.id not in in_reach for one in judged.stories)
    if left and plan.run.pipeline:
        say(
            f"Warning: {left} of the run's stories are unwritten, and this command does not write them. "
            f"`longform run` with --limit {len(plan.run.premises)} --iterations {plan.run.iterations} does."
        )
    if form is Format.json:
        print(terminal.as_json(result))
    else:
        terminal.show(*run_summary(result))
    if result.score is not None:
        path = plots_dir / f"{result.run}.png"
        try:
            plot_runs([result], path)
        except OSError as error:
            say(f"Warning: the plot could not be saved as {path}: {error.strerror}. Try `longform plot`.")
        else:
            print(f"Plot: {path}", file=sys.stderr if form is Format.json else sys.stdout)


@contextlib.contextmanager
def _preloading_reports() -> Iterator[None]:
    """Import what the closing summary needs while the calls are out, rather than after them."""

    def load() -> None:
        for module in ("longform.stories.plot", "longform.stories.summary", "slop.overuse", "scipy.special"):
            importlib.import_module(module)

    timer = threading.Timer(5.0, load)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()


@contextlib.contextmanager
def _stopping_on_signals(job: Job) -> Iterator[None]:
    loop = asyncio.get_running_loop()
    signalled = False

    def handle(number: int, frame: object) -> None:
        nonlocal signalled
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

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
