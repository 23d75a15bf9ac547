"""Time of `longform report` on 16 runs against parsing their files, and its time and memory for 160.

    python benchmarks/reporting.py [RUNS_DIR] [--formats [text csv html]]

The runs are copies of those in RUNS_DIR, or else of one full-size run written by the stand-in server.
"""

import argparse
import itertools
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness import ROOT, Table, measure

sys.path.insert(0, str(ROOT))
from tests.support.server import Server

FEW, MANY = 16, 160
LINEAR = 1.2 * MANY / FEW
FIRST_TIME, AFTER_THAT = 25, 8
NOWHERE = "http://127.0.0.1:9"


def written_run(folder: Path) -> Path:
    with Server(keep_requests=False) as server:
        url = f"{server.url}/v1"
        roles = ["--test-model", "writer", "--test-url", url, "--judge-model", "judge", "--judge-url", url]
        measure(["-m", "longform", "run", *roles], server.url, folder)
    return folder / "runs"


def parsing(runs: list[Path]) -> float:
    """CPU time to read and parse every JSON file of these runs."""
    paths = [path for run in runs for path in run.rglob("*.json")]
    began = time.process_time()
    for path in paths:
        json.loads(path.read_bytes())
    return time.process_time() - began


def against_parsing(table: Table, runs: list[Path], folder: Path) -> None:
    """The whole command is timed, with its start-up and its other processes."""
    for name, most in ("the first time", FIRST_TIME), ("after that", AFTER_THAT):
        cpu = measure(["-m", "longform", "report", *runs], NOWHERE, folder, cache=folder / "cache").cpu
        bare = statistics.median(parsing(runs) for _ in range(5))
        table.row(f"CPU time over parsing the JSON, {name}", cpu / bare, most, f"{cpu:.1f} s, {bare:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs_dir", nargs="?", type=Path)
    parser.add_argument("--formats", nargs="*", default=["text", "csv", "html"])
    arguments = parser.parse_args()
    table = Table()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sources = sorted(
            path.parent for path in (arguments.runs_dir or written_run(folder)).glob("*/run.json")
        )
        if not sources:
            sys.exit(f"There are no runs in {arguments.runs_dir}.")
        copy = os.link if sources[0].stat().st_dev == folder.stat().st_dev else shutil.copy
        runs = [
            shutil.copytree(source, folder / "copies" / f"{number}_{source.name}", copy_function=copy)
            for number, source in zip(range(MANY), itertools.cycle(sources))
        ]
        against_parsing(table, runs[:FEW], folder)
        for form in arguments.formats:
            command = ["-m", "longform", "report", "--format", form, "--output", "report.out"]
            few, many = (measure([*command, *runs[:count]], NOWHERE, folder) for count in (FEW, MANY))
            times = f"{few.cpu:.1f} s, then {many.cpu:.1f} s; wall {few.wall:.1f} s, then {many.wall:.1f} s"
            table.row(f"{form}: CPU time, {MANY} runs over {FEW}", many.cpu / few.cpu, LINEAR, times)
            sizes = f"{few.peak_mb:.0f} MB, then {many.peak_mb:.0f} MB"
            table.row(
                f"{form}: peak memory, {MANY} runs over {FEW}", many.peak_mb / few.peak_mb, LINEAR, sizes
            )
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
