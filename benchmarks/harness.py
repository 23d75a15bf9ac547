"""What the benchmarks of whole runs share: a stand-in server, a measured process, and a table of results."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
SONNET = "anthropic:claude-sonnet-4-6"


@dataclass
class Measured:
    wall: float
    cpu: float
    peak_mb: float
    written: int
    """Bytes that the process wrote to files."""
    out: str


def environment(url: str) -> dict[str, str]:
    """Every provider is the loopback server, tiktoken finds no way out, and no result is cached."""
    kept = {
        k: v for k, v in os.environ.items() if not k.startswith(("TEST_", "JUDGE_", "OPENAI", "ANTHROPIC"))
    }
    for vendor in ("OPENAI", "ANTHROPIC"):
        kept |= {f"{vendor}_BASE_URL": f"{url}/v1", f"{vendor}_API_KEY": "none"}
    kept["ANTHROPIC_BASE_URL"] = url
    return kept | {"https_proxy": "http://127.0.0.1:9", "PYTHONPATH": str(ROOT), "LONGFORM_CACHE_DIR": ""}


def measure(arguments: list[object], url: str, folder: Path, cache: Path | str = "") -> Measured:
    """Run Python with these arguments in `folder`. Linux only."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        began = time.monotonic()
        command = [sys.executable, *map(str, arguments)]
        settings = environment(url) | {"LONGFORM_CACHE_DIR": str(cache)}
        process = subprocess.Popen(command, cwd=folder, env=settings, stdout=out, stderr=err)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # Its counters last until it is reaped.
        wall = time.monotonic() - began
        counters = dict(line.split(": ") for line in Path(f"/proc/{process.pid}/io").read_text().splitlines())
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            sys.exit(f"{arguments} failed:\n{err.read()[-2000:]}")
        return Measured(
            wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, int(counters["wchar"]), out.read()
        )


class Table:
    def __init__(self) -> None:
        self.missed = False

    def row(self, name: str, value: float, most: float | None = None, detail: str = "") -> None:
        verdict = "" if most is None else f"≤ {most:g} {'met' if value <= most else 'MISSED'}"
        self.missed |= most is not None and value > most
        print(f"{name:<58} {value:8.3f}  {verdict:<16} {detail}", flush=True)
