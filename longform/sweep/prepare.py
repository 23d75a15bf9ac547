"""Checking every run of a sweep, and finding what remains of it. Nothing here writes or calls."""

import logging
from collections import Counter
from dataclasses import dataclass

from longform.calls.caller import Caller
from longform.calls.job import Count, Job, Tally
from longform.calls.ledger import Seat
from longform.errors import InputError
from longform.providers.base import BatchProvider
from longform.providers.endpoint import role_endpoint
from longform.store.folder import RunFolder
from longform.sweep.file import Entry, Sweep
from longform.sweep.keys import check_key, check_keys_apart
from longform.sweep.naming import blaming, name_runs
from longform.work.callers import spent_so_far
from longform.work.plan import Plan
from longform.work.remaining import Forecast

log = logging.getLogger(__name__)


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
        if writer.model.provider == "endpoint" and writer.url:
            return role_endpoint("test", writer.url, writer.key_variable).base_url
        return writer.model.provider


def prepare(sweep: Sweep) -> list[Prepared]:
    runs = [_prepare(entry) for entry in name_runs(sweep.entries)]
    # A run that finished its redo before an interruption must not begin another when the sweep resumes.
    samples = {run.name: run.plan.judges[0].judging.sample for run in runs if run.entry.options.redo_judging}
    ahead = {name for name, sample in samples.items() if sample > min(samples.values())}
    if ahead:
        log.info("Not judging these again until the others catch up: %s.", ", ".join(sorted(ahead)))
    return [_prepare(r.entry.with_options(redo_judging=False)) if r.name in ahead else r for r in runs]


def check_ready(runs: list[Prepared]) -> None:
    """Find a missing key or price in the last run before the first one is paid for."""
    check_keys_apart([run.plan.writer for run in runs if run.plan.writer])
    for run in runs:
        options = run.entry.options
        with blaming(run.entry):
            for seat in run.busy:
                if (options.budget is not None or seat.given_price) and seat.price is None:
                    raise InputError(
                        f"The budget needs the price of {seat.model.name}, which is unknown. Add "
                        f'{seat.flag}_price = "IN,OUT" in dollars per million tokens ("0,0" if it is free).'
                    )
                check_key(seat)
                provider = Caller(Job(), run.folder, seat, options).provider
                if seat.batched and not isinstance(provider, BatchProvider):
                    raise InputError(f"The {seat.role} {seat.model.name} has no batch API. Remove `batch`.")


def already_spent(runs: list[Prepared]) -> float:
    def seats(plan: Plan) -> list[Seat]:
        return [*(judge.seat for judge in plan.judges), *([plan.writer] if plan.writer else [])]

    return sum(spent_so_far(run.folder, seats(run.plan)) for run in runs)


def _prepare(entry: Entry) -> Prepared:
    with blaming(entry):
        task = entry.task()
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
