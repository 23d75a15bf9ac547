"""A default run's bill from a stand-in that follows Anthropic's cache rules. Modelled, not a real bill.

    python -m benchmarks.modelled_cost

Sonnet 4.6 is in both roles, and replies have the median sizes of the published runs. It exits 1 on a miss.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import SONNET, Table, measure
from tests.support.server import Server, is_judging
from tests.support.sizes import median_reply

TURN_SECONDS = 40
"""How far the cache's clock moves for each round of calls."""
READER = 1.35


def bill(table: Table, name: str, flags: list[str], most: float | None, *, holds: bool) -> float:
    """Add a run's rows to the table. Returns the judge's part of the bill."""
    with tempfile.TemporaryDirectory() as scratch, Server(keep_requests=False) as server:

        def reply(request):
            if request.batch is None:
                server.bill.clock.advance(TURN_SECONDS / 8 if holds else 4000)
            return median_reply(request)

        def charge(request, counts):
            before = server.bill.total
            charge_all(request, counts)
            judging.append(is_judging(request) * (server.bill.total - before))

        judging: list[float] = []
        charge_all, server.bill.charge = server.bill.charge, charge
        server.reply = reply
        server.batches.seconds = 1800
        server.batches.cache = "holds" if holds else "misses"
        command = ["-m", "longform", "run", "--test-model", SONNET, "--format", "json", *flags]
        forecast = json.loads(measure([*command, "--dry-run"], server.url, Path(scratch)).out)["cost_usd"]
        measure(command, server.url, Path(scratch))
        paid, uncached = server.bill.total, server.bill.uncached
        table.row(name, paid / uncached, most, f"${paid:.2f} of ${uncached:.2f}")
        if holds:
            table.row("  --dry-run's error", abs(forecast / paid - 1), 0.2, f"${forecast:.2f}")
        return sum(judging)


def main() -> None:
    table = Table()
    for name, flags, most in (
        ("default", [], 0.65),
        ("--batch judge", ["--batch", "judge"], 0.55),
        ("--batch all", ["--batch", "all"], 0.35),
    ):
        for holds, cache in (True, "the cache holds"), (False, "every entry expires"):
            alone = bill(table, f"{name}, {cache}", flags, most if holds else None, holds=holds)
            if name != "--batch all":
                reader = bill(table, "  --rubric reader", [*flags, "--rubric", "reader"], None, holds=holds)
                figures = f"${reader:.2f} against ${alone:.2f}"
                table.row("  its judging ÷ the default's", reader / alone, READER if holds else None, figures)
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
