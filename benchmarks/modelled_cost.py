"""A default run's bill from a stand-in that follows Anthropic's cache rules. Modelled, not a real bill.

    python -m benchmarks.modelled_cost

Sonnet 4.6 is in both roles, and replies have the median sizes of the published runs. It exits 1 on a miss.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import SONNET, Table, measure
from tests.support.server import Server
from tests.support.sizes import median_reply

TURN_SECONDS = 40
"""How far the cache's clock moves for each round of calls."""


def bill(table: Table, name: str, flags: list[str], most: float | None, *, holds: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch, Server(keep_requests=False) as server:

        def reply(request):
            if request.batch is None:
                server.bill.clock.advance(TURN_SECONDS / 8 if holds else 4000)
            return median_reply(request)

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


def main() -> None:
    table = Table()
    for name, flags, most in (
        ("default", [], 0.65),
        ("--batch judge", ["--batch", "judge"], 0.55),
        ("--batch all", ["--batch", "all"], 0.35),
    ):
        bill(table, f"{name}, the cache holds", flags, most, holds=True)
        bill(table, f"{name}, every entry expires", flags, None, holds=False)
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
