"""Time and memory of `longform report` for 16 runs and for 160.

    python benchmarks/reporting.py [RUNS_DIR] [--formats text csv html]

The runs are copies of those in RUNS_DIR, or else of one full-size run written by the stand-in server.
"""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import ROOT, Table, measure

sys.path.insert(0, str(ROOT))
from tests.support.server import Server

FEW, MANY = 16, 160
LINEAR = 1.2 * MANY / FEW
NOWHERE = "http://127.0.0.1:9"


def written_run(folder: Path) -> Path:
    with Server(keep_requests=False) as server:
        url = f"{server.url}/v1"
        roles = ["--test-model", "writer", "--test-url", url, "--judge-model", "judge", "--judge-url", url]
        measure(["-m", "longform", "run", *roles], server.url, folder)
    return folder / "runs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs_dir", nargs="?", type=Path)
    parser.add_argument("--formats", nargs="+", default=["text", "csv", "html"])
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
