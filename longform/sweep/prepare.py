"""Checking every run of a sweep, and finding what remains of it. Nothing here writes or calls."""

from collections import Counter
from dataclasses import dataclass

from longform.calls.job import Count, Tally
from longform.calls.ledger import Seat
from longform.errors import InputError
from longform.formats.eqbench import run_task
from longform.providers import routing
from longform.providers.base import BatchProvider
from longform.store.folder import RunFolder
from longform.sweep.file import Entry, Sweep
from longform.sweep.keys import check_key, writer_key
from longform.sweep.naming import blaming, name_runs
from longform.work.callers import spent_so_far
from longform.work.plan import Plan
from longform.work.remaining import Forecast


@dataclass(frozen=True)
class Prepared:
    entry: Entry
    folder: RunFolder
    plan: Plan
    tally: Tally
    """What the progress view counts until the run begins."""
    busy: list[Seat]
    """The models that have work."""
    expected_usd: float

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def endpoint(self) -> str:
        """Equal for runs whose writers share a server. Checkpoints share this machine."""
        writer = self.plan.writer
        if writer is None:
            return ""
        return (writer.url or "") if writer.model.provider == "endpoint" else writer.model.provider


def prepare(sweep: Sweep) -> list[Prepared]:
    return [_prepare(entry) for entry in name_runs(sweep.entries)]


def check_ready(runs: list[Prepared]) -> None:
    """Find a missing key or price in the last run before the first one is paid for."""
    for run in runs:
        options = run.entry.options
        with blaming(run.entry):
            for seat in run.busy:
                if (options.budget is not None or seat.given_price) and seat.price is None:
                    raise InputError(
                        f"The budget needs the price of {seat.model.name}, which is unknown. Add "
                        f'{seat.flag}_price = "IN,OUT" in dollars per million tokens ("0,0" if it is free).'
                    )
                check_key(run.entry, seat)
                with writer_key(run.entry):
                    provider = routing.connect(seat.model, seat.flag, seat.url, options.request_timeout)
                if seat.batched and not isinstance(provider, BatchProvider):
                    raise InputError(f"The {seat.role} {seat.model.name} has no batch API. Remove `batch`.")


def already_spent(runs: list[Prepared]) -> float:
    def seats(plan: Plan) -> list[Seat]:
        return [*(judge.seat for judge in plan.judges), *([plan.writer] if plan.writer else [])]

    return sum(spent_so_far(run.folder, seats(run.plan)) for run in runs)


def _prepare(entry: Entry) -> Prepared:
    with blaming(entry):
        task = run_task(entry.options)
        plan = task.plan()
        forecast, stories, cost = Forecast(plan), Count(), 0.0
        calls: Counter[Seat] = Counter()
        for premise, iteration in plan.slots():
            left = list(forecast.calls(premise, iteration))
            stories.total += 1
            stories.done += not left
            calls.update(call.seat for call in left)
            cost += sum(c.seat.price.cost(forecast.usage(c), c.seat.batched) for c in left if c.seat.price)
    tally = Tally({"stories": stories}, Count(0, calls.total()))
    return Prepared(entry, task.folder, plan, tally, list(calls), cost)
