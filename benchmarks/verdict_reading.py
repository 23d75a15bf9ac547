"""Reading a verdict takes time in proportion to its length, even when the judge loops."""

import contextlib
import sys
import time

from longform.judging.marks import read_scores
from longform.judging.replies import Unreadable
from longform.judging.rubric import load_rubric

NAMES = [criterion.name for criterion in load_rubric("longform").criteria]
BLOCK = "Scores\n" + "".join(f"{name}: 12\n" for name in NAMES)
LOOPS = [BLOCK, "It drags. ", "Pacing: 1\n", "Pacing: 1, ", "| Pacing | 1 ", '{"a":', "```\n", "-", "(", "1 "]
SIZE, GROWTH = 25_000, 8
TARGET = 2 * GROWTH  # Quadratic time would give 64.


def seconds(loop: str, size: int) -> float:
    times = []
    for blank_lines in range(3):  # A reply that has been read before is remembered.
        reply = "Pacing" + loop * (size // len(loop)) + "\n" + BLOCK + "\n" * blank_lines
        start = time.process_time()
        with contextlib.suppress(Unreadable):
            read_scores(reply, NAMES, judged=reply)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    ratios = {loop: seconds(loop, GROWTH * SIZE) / seconds(loop, SIZE) for loop in LOOPS}
    for loop, ratio in ratios.items():
        print(f"{loop[:14]!r:20} {ratio:4.1f}x the time for {GROWTH}x the text (target: under {TARGET}x)")
    sys.exit(max(ratios.values()) >= TARGET)
