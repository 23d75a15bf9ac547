"""Speed and memory of `longform run` against a loopback server that replies at real sizes.

    python -m benchmarks.whole_run [--large]

`--large` adds 1,200 stories at --threads 500. Run it on an idle Linux machine; it exits 1 on a miss.
"""

import compileall
import json
import random
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from benchmarks.harness import ROOT, Measured, Table, measure
from tests.support.server import Received, Server
from tests.support.sizes import median_reply

MEAN_SECONDS = 2.0


def call_seconds(request: Received) -> float:
    return MEAN_SECONDS * random.Random(zlib.crc32(request.text.encode())).uniform(0.75, 1.25)


def critical_path(server: Server) -> float:
    """The slowest story's turns, and one judge call."""
    stories: Counter[str] = Counter()
    for request in server.requests_for("gpt-4.1"):
        stories[request.messages[0]["content"]] += call_seconds(request)
    return max(stories.values()) + MEAN_SECONDS


def run(server: Server, folder: Path, stories: int, threads: int) -> Measured:
    flags = ["--iterations", stories // 12, "--threads", threads, "--run-id", stories]
    done = measure(["-m", "longform", "run", "--test-model", "openai:gpt-4.1", *flags], server.url, folder)
    assert f"{stories}/{stories} stories scored" in done.out, done.out
    return done


def save_script(server: Server, folder: Path) -> None:
    """One story's prompts, for the bare loop to send."""
    last = max(server.requests_for("gpt-4.1"), key=lambda request: len(request.messages))
    judged = sorted((request.prompt for request in server.requests_for("claude-sonnet-4-6")), key=len)
    turns = [message["content"] for message in last.messages if message["role"] == "user"]
    (folder / "script.json").write_text(json.dumps({"turns": turns, "verdicts": judged[6::12]}))


def text_stored(run_folder: Path) -> int:
    replies = (json.loads(path.read_bytes())["reply"] for path in run_folder.glob("calls/*/*.json"))
    return sum(len(reply["text"].encode()) for reply in replies)


def main() -> None:
    table = Table()
    for package in ("longform", "slop"):  # As installing does, and has done for the baseline's libraries.
        compileall.compile_dir(ROOT / package, quiet=1)
    with tempfile.TemporaryDirectory() as scratch, Server(reply=median_reply) as server:
        folder = Path(scratch)

        def fastest(*arguments: str) -> float:
            return min(measure(list(arguments), server.url, folder).wall for _ in range(7))

        ours, floor = fastest("-m", "longform", "--help"), fastest("-c", "import typer, pydantic")
        table.row("--help ÷ importing typer and pydantic", ours / floor, 3, f"{ours:.2f} s, {floor:.2f} s")

        server.delay = call_seconds
        wall = run(server, folder, 12, 12).wall
        path = critical_path(server)
        table.row("Wall time ÷ critical path, 12 stories", wall / path, 1.08, f"{wall:.1f} s, {path:.1f} s")
        save_script(server, folder)

        server.delay, server.keep_requests = 0, False
        ran = run(server, folder, 120, 12)
        for name, flags, most in (("streaming as we do", ["--stream"], None), ("not streaming", [], 2.0)):
            bare = measure(["-m", "benchmarks.bare_loop", 120, 12, *flags], server.url, folder)
            detail = f"{ran.cpu:.1f} s, {bare.cpu:.1f} s"
            table.row(f"CPU, 120 stories ÷ a bare SDK loop, {name}", ran.cpu / bare.cpu, most, detail)
        table.row("Bytes written ÷ text stored", ran.written / text_stored(folder / "runs/120_gpt-4.1"), 4)
        table.row("Peak memory in MB, 120 stories", ran.peak_mb, 300)

        if "--large" in sys.argv:
            server.delay = call_seconds
            large = run(server, folder, 1200, 500)
            detail = (
                f"{large.cpu:.0f} s, {large.peak_mb:.0f} MB, {server.peak['gpt-4.1']} writer calls at once"
            )
            table.row("CPU a story, 1,200 at --threads 500 ÷ 120", large.cpu / 10 / ran.cpu, 1.15, detail)
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
