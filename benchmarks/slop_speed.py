"""Speed on one core, as ratios within one run: python benchmarks/slop_speed.py [DATA]

Exits 1 if a target is missed. Without the published data it uses a made-up text and skips the runs.
"""

import re
import resource
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import slop_data

import slop

MIN_SPEED = 0.5
MAX_GROWTH = 2.0
MAX_ALL_MEASURES = 12.0
PARAGRAPH = (
    "The harbour lay quiet under a thin rain, and Mara walked its length with the ledger under her coat. "
    "She had counted the boats twice. “It isn’t a debt,” her brother said. “It’s a favour.” His voice was "
    "barely a whisper. Lamps flickered along the quay, where the last of the crews were stacking their nets "
    "and arguing about the price of ice. She turned the page, found the entry, and read it to him slowly.\n\n"
)
HOSTILE = {
    "a line with no full stop": "the rain was not over and we went on down the long road ",
    "not not not": "not ",
    "it wasn't, it wasn't": "it wasn't, ",
    "not x but": "not x but ",
    "one word": "a",
    "blanks and dashes": " -- \n",
    "open quotes": "“‘so ",
}


def seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def count_words(texts):
    for text in texts:
        Counter(re.findall(r"[a-z']+", text.lower()))


def speed(texts):
    return seconds(lambda: count_words(texts)) / seconds(lambda: [slop.score(text) for text in texts])


def command_speed(data):
    """`slop score` from start to exit, on gzipped JSONL, against counting words that are in memory."""

    def command():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        arguments = ["-m", "slop", "score", "--jobs", "1", data / "slop" / "outputs"]
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    texts = [text for corpus in slop_data.outputs(data).values() for _, text in corpus]
    return statistics.median(seconds(lambda: count_words(texts), repeats=1) / command() for _ in range(5))


def growth(unit, size):
    """Time per character at `size`, over that at a tenth of it. Linear is 1 and quadratic is 10."""

    def cost(length):
        text = "It was the end of the day " + unit * (length // len(unit))
        return seconds(lambda: slop.score(text), repeats=1 if length == size else 3) / length

    return cost(size) / cost(size // 10)


def measure_everything(run):
    stories = {premise: [slop.Text(chapter) for chapter in chapters] for premise, chapters in run.items()}
    for chapters in stories.values():
        for chapter in chapters:
            slop.score(chapter), slop.style(chapter)
        slop.within_story(chapters), slop.loops(chapters)
    slop.across_stories(stories), slop.profile(stories)


def figures(data):
    """Each figure's name and value, and whether it meets its target."""
    if data.is_dir():
        texts = [text for corpus in slop_data.outputs(data).values() for _, text in corpus[::4]]
        samples = {
            "model text, joined": ["\n\n".join(texts)],
            "model text, one output at a time": texts,
            "novels": [text for _, text in slop_data.novels(data)[:8]],
        }
    else:
        samples = {"made-up text": [PARAGRAPH * 5000]}
    for name, sample in samples.items():
        ratio = speed(sample)
        yield f"speed against counting words, {name} (at least {MIN_SPEED})", ratio, ratio >= MIN_SPEED
    if data.is_dir():
        ratio = command_speed(data)
        yield f"speed against counting words, `slop score` (at least {MIN_SPEED})", ratio, ratio >= MIN_SPEED
    for name, unit in HOSTILE.items():
        ratio = growth(unit, 10_000_000 if "full stop" in name else 1_000_000)
        yield f"growth, {name} (at most {MAX_GROWTH})", ratio, ratio <= MAX_GROWTH
    if data.is_dir():
        runs = list(slop_data.runs(data).values())
        chapters = [chapter for run in runs for story in run.values() for chapter in story]
        taken = seconds(lambda: [measure_everything(run) for run in runs])
        ratio = taken / seconds(lambda: count_words(chapters))
        name = (
            f"every measure on {len(runs)} runs ({taken:.1f} s), in word counts (at most {MAX_ALL_MEASURES})"
        )
        yield name, ratio, ratio <= MAX_ALL_MEASURES


if __name__ == "__main__":
    missed = False
    for name, value, met in figures(Path(sys.argv[1]) if len(sys.argv) > 1 else slop_data.DEFAULT):
        print(f"{value:6.2f}  {name}{'' if met else '  MISSED'}", flush=True)
        missed |= not met
    sys.exit(missed)
