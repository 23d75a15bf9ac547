"""How soon `longform view` has the leaderboard of 160 runs that it has seen once before.

    python benchmarks/leaderboard_opening.py RUNS_DIR

The runs are copies of those in RUNS_DIR. Each time is a share of what `longform report` took for them before
there was a cache: that code is taken from this repository's history, and run once. A time runs from asking
for the page until Chromium has drawn the table. Linux only.
"""

import argparse
import contextlib
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Table, environment, measure
from playwright.sync_api import Browser, sync_playwright

RUNS = 160
TARGET = 0.1
BEFORE_THE_CACHE = "35eca3c"
NOWHERE = "http://127.0.0.1:9"


@contextlib.contextmanager
def app(folder: Path) -> Iterator[tuple[str, int]]:
    """Its address and process id."""
    command = [sys.executable, "-m", "longform", "view", "--port", "0"]
    settings = environment(NOWHERE) | {"LONGFORM_CACHE_DIR": str(folder / "cache")}
    with subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip(), server.pid
        finally:
            server.terminate()


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def opening(browser: Browser, address: str) -> float:
    with browser.new_page() as page:
        began = time.monotonic()
        page.goto(address)
        rows = page.locator('#overview :is([aria-label="Leaderboard"], [aria-label$="not ranked"]) tbody tr')
        rows.first.wait_for(timeout=3_600_000)
        taken = time.monotonic() - began
        if rows.count() != RUNS:
            sys.exit(f"{rows.count()} of the {RUNS} runs are listed. Give runs of stories.")
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs_dir", type=Path)
    sources = sorted(path.parent for path in parser.parse_args().runs_dir.glob("*/run.json"))
    if not sources:
        sys.exit("There are no runs there.")
    table = Table()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
        folder, old = Path(scratch), Path(scratch, "old")
        for number, source in zip(range(RUNS), itertools.cycle(sources)):
            shutil.copytree(source, folder / "runs" / f"{number}_{source.name}")
        subprocess.run(["git", "archive", "-o", folder / "old.tar", BEFORE_THE_CACHE], cwd=ROOT, check=True)
        shutil.unpack_archive(folder / "old.tar", old)
        # `python -m` finds the package in its working folder first.
        report = measure(["-m", "longform", "report", folder / "runs"], NOWHERE, old)
        print(f"`report` before the cache: {report.wall:.1f} s, and {report.cpu:.1f} s of CPU", flush=True)

        def row(name: str, seconds: float, most: float | None = TARGET) -> None:
            table.row(name, seconds / report.wall, most, f"{seconds:.2f} s")

        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        with app(folder) as (address, _):
            row("the first time", opening(browser, address), None)
            row("again", opening(browser, address))
        began = time.monotonic()
        with app(folder) as (address, pid):
            start = time.monotonic() - began
            row("after a restart", taken := opening(browser, address))
            row("the same, with the server's start", start + taken)
            cpu = cpu_seconds(pid)
            table.row(
                "the same, as the server's CPU time over `report`'s", cpu / report.cpu, TARGET, f"{cpu:.2f} s"
            )
            for name in "then, when one run has changed", "and when it changes again":
                next(folder.glob("runs/*/run.json")).touch()
                time.sleep(0.1)
                row(name, opening(browser, address), None)
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
