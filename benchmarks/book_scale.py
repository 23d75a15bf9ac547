"""CPU time and peak memory of writing, judging and reporting one book, at 50 chapters and at 500.

    python -m benchmarks.book_scale [--repeats N] [CASE ...]

The stand-in server runs in this process. Each command has a process of its own, where it first does a book of
two chapters, which loads all that it needs, and then one of three, whose cost is taken off the real book's.
Linux only; it exits 1 on a miss.
"""

import argparse
import json
import random
import sys
import tempfile
import zlib
from itertools import accumulate
from pathlib import Path
from statistics import fmean

from benchmarks.harness import SONNET, Table, measure
from slop.vocabulary import usual_rates
from tests.support.server import Received, Server, verdict
from tests.support.server_replies import asked_words

WARM_UP, START, SHORT, LONG = 2, 3, 50, 500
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
        self.sent = 0
        """Characters of prompts."""

    def __call__(self, request: Received) -> str:
        self.sent += len(request.text)
        dice = random.Random(zlib.crc32(request.text.encode()))
        if ": <score>" in request.prompt:
            return f"{self._prose(450, dice)}\n\n{verdict(request, analysis_words=1)}"
        return self._prose(asked_words(request), dice)

    def _prose(self, count: int, dice: random.Random) -> str:
        words = dice.choices(self._words, cum_weights=self._weights, k=count)
        sentences = [" ".join(words[at : at + 14]).capitalize() + "." for at in range(0, count, 14)]
        return "\n\n".join(" ".join(sentences[at : at + 5]) for at in range(0, len(sentences), 5))


def added_by_book(url: str, rubric: str, window: int, chapters: int) -> dict[str, float]:
    """By measure: what the book takes beyond one of `START` chapters."""
    run = [
        *("run", "--test-model", "openai:gpt-4.1", "--judge-model", SONNET, "--pipeline", "book"),
        *(
            "--limit",
            "1",
            "--chapter-words",
            "1000",
            "--rubric",
            rubric,
            "--judge-context-tokens",
            str(window),
        ),
    ]
    sizes, added = [str(size) for size in (WARM_UP, START, chapters)], {}
    commands = {
        "run": [[*run, "--chapters", size, "--run-id", size] for size in sizes],
        "page": [["report", f"{size}_gpt-4.1", "--format", "html", "-o", "page.html"] for size in sizes],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, each in commands.items():
            done = measure(["-m", "benchmarks.in_turn", json.dumps(each)], url, Path(folder))
            _, (cpu_before, peak_before), (cpu, peak) = json.loads(done.out)
            added[f"{name}: CPU seconds"] = cpu - cpu_before
            added[f"{name}: peak megabytes"] = max(peak - peak_before, LEAST_MB)
    return added


def growth(short: float, long: float) -> float:
    """What a chapter adds in the long book, over what it adds in the short. Linear is 1, and quadratic 10."""
    return (long / (LONG - START)) / (short / (SHORT - START))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)}; all by default")
    parser.add_argument("--repeats", type=int, default=3, help="the short book counts as the mean of so many")
    args = parser.parse_args()
    table, stand_in = Table(), StandIn()
    with Server(reply=stand_in, keep_requests=False) as server:
        for case in args.cases or CASES:
            rubric, window = CASES[case]
            stand_in.sent = 0
            shorts = [added_by_book(server.url, rubric, window, SHORT) for _ in range(args.repeats)]
            sent, stand_in.sent = stand_in.sent / args.repeats, 0
            long = added_by_book(server.url, rubric, window, LONG)
            prompts = stand_in.sent / sent * (WARM_UP + START + SHORT) / (WARM_UP + START + LONG)
            print(f"{rubric}, with a window of {window:,}: a chapter of {LONG} ÷ a chapter of {SHORT}")
            table.row("  characters sent", prompts)
            for name, value in long.items():
                short = fmean(one[name] for one in shorts)
                # The prompts of `reader` grow until the window is full, which 50 chapters do not make it.
                most = LINEAR * prompts if case == "reader-128k" and "CPU" in name else LINEAR
                table.row(f"  {name}", growth(short, value), round(most, 2), f"adds {short:.1f}, {value:.1f}")
    sys.exit(table.missed)


if __name__ == "__main__":
    main()
