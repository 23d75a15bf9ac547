"""CPU time and peak memory of writing, judging and reporting one book, at 50 chapters and at 500.

    python -m benchmarks.book_scale [--repeats N] [CASE ...]

The stand-in server runs in this process, and each measured command in one of its own. Start-up is taken off
by running the same command on a book of three chapters. Linux only; it exits 1 on a miss.
"""

import argparse
import random
import sys
import tempfile
import zlib
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from benchmarks.harness import SONNET, Table, measure
from slop.vocabulary import usual_rates
from tests.support.server import Received, Server, verdict
from tests.support.server_replies import asked_words

START, SHORT, LONG = 3, 50, 500
CASES = {
    "default": ("longform", 128_000),
    "reader-32k": ("reader", 32_000),
    "reader-128k": ("reader", 128_000),
}
"""The rubric and the judge's window."""
LINEAR = 1.25
"""The most that a chapter of the long book may cost, against one of the short."""
LEAST_MB = 10
"""A peak moves by a few megabytes from run to run, so a smaller rise is counted as this."""


class StandIn:
    """Replies in English words at their usual rates. A small vocabulary would make a long book all copies."""

    def __init__(self) -> None:
        rates = usual_rates()
        self._words, self._weights = list(rates), list(accumulate(rates.values()))
        self.sent: Counter[str] = Counter()
        """Characters of prompts, by model."""

    def __call__(self, request: Received) -> str:
        self.sent[request.model] += len(request.text)
        dice = random.Random(zlib.crc32(request.text.encode()))
        if ": <score>" in request.prompt:
            return f"{self._prose(450, dice)}\n\n{verdict(request, analysis_words=1)}"
        return self._prose(asked_words(request), dice)

    def _prose(self, count: int, dice: random.Random) -> str:
        words = dice.choices(self._words, cum_weights=self._weights, k=count)
        sentences = [" ".join(words[at : at + 14]).capitalize() + "." for at in range(0, count, 14)]
        return "\n\n".join(" ".join(sentences[at : at + 5]) for at in range(0, len(sentences), 5))


@dataclass(frozen=True)
class Cost:
    cpu: float
    peak_mb: float


def one_book(url: str, rubric: str, window: int, chapters: int) -> dict[str, Cost]:
    """By command."""
    commands = {
        "run": [
            *("run", "--test-model", "openai:gpt-4.1", "--judge-model", SONNET, "--pipeline", "book"),
            *("--limit", 1, "--chapters", chapters, "--chapter-words", 1000),
            *("--rubric", rubric, "--judge-context-tokens", window),
        ],
        "page": ["report", "gpt-4.1", "--format", "html", "-o", "page.html"],
    }
    with tempfile.TemporaryDirectory() as folder:
        done = {name: measure(["-m", "longform", *one], url, Path(folder)) for name, one in commands.items()}
    assert "1/1 stories scored" in done["run"].out, done["run"].out
    return {name: Cost(one.cpu, one.peak_mb) for name, one in done.items()}


def growth(start: float, short: float, long: float, least: float = 0.01) -> float:
    """What a chapter adds in the long book, over what it adds in the short. Linear is 1, and quadratic 10."""
    return ((long - start) / (LONG - START)) / (max(short - start, least) / (SHORT - START))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; all by default")
    parser.add_argument(
        "--repeats", type=int, default=3, help="the two short books count at their best of so many"
    )
    args = parser.parse_args()
    table, stand_in, sizes = Table(), StandIn(), (START, SHORT, LONG)
    with Server(reply=stand_in, keep_requests=False) as server:
        for case in args.cases or CASES:
            rubric, window = CASES[case]
            books: dict[int, list[dict[str, Cost]]] = {size: [] for size in sizes}
            sent = {}
            for size in (*(START, SHORT) * args.repeats, LONG):
                stand_in.sent.clear()
                books[size].append(one_book(server.url, rubric, window, size))
                sent[size] = stand_in.sent.total() / 1e6
            print(f"{rubric}, with a window of {window:,}; at {START}, {SHORT} and {LONG} chapters")
            table.row("  prompts sent, a chapter", growth(*sent.values()), None, _shown(sent, "M characters"))
            for command in "run", "page":
                cpu = {size: min(book[command].cpu for book in books[size]) for size in sizes}
                peak = {size: min(book[command].peak_mb for book in books[size]) for size in sizes}
                # The prompts of `reader` grow until the window is full, which a short book may not reach.
                most = LINEAR * max(1, growth(*sent.values())) if case == "reader-128k" else LINEAR
                table.row(
                    f"  {command}: CPU a chapter", growth(*cpu.values()), round(most, 2), _shown(cpu, "s")
                )
                grown = growth(peak[START], peak[SHORT], peak[LONG], LEAST_MB)
                table.row(f"  {command}: peak memory a chapter", grown, LINEAR, _shown(peak, "MB"))
    sys.exit(table.missed)


def _shown(figures: dict[int, float], unit: str) -> str:
    return ", ".join(f"{figure:.1f}" for figure in figures.values()) + f" {unit}"


if __name__ == "__main__":
    main()
