"""What LongBench-Write and LongWrite-Ruler share: their records, and how words are counted."""

import functools
import re
from collections.abc import Sequence
from typing import Any

import slop
from longform.bench.benchmark import CAUTION_SHARE, Benchmark, BenchVerdicts, JudgedTask
from longform.bench.rows import BenchRow, json_lines, text_id
from longform.defects.repeats import find_repeats
from longform.messages import Sampler
from longform.story import Chapter, Premise
from longform.words import count_words

_WORD = re.compile(r"[\u4e00-\u9fff]|\b[A-Za-z]+\b")


class LongWriter(Benchmark):
    """A benchmark of THUDM/LongWriter, whose tasks each ask for a length."""

    sampler = Sampler(temperature=0.5)
    max_tokens = 32_768
    judgments_hold_tasks = True

    def id_of(self, row: BenchRow) -> str:
        return text_id(row.text("prompt"))

    def task(self, row: BenchRow) -> Premise:
        details = {"length": row.count("length")}
        return Premise(
            id=self.id_of(row), text=row.text("prompt"), category=row.label("type"), details=details
        )

    def words_asked(self, task: Premise) -> int:
        return int(task.details["length"])

    def record(self, item: JudgedTask) -> dict[str, Any]:
        return {
            "prompt": item.task.text,
            "type": item.task.category,
            "length": self.words_asked(item.task),
            "response_length": longwriter_words(item.response or ""),
            "response": item.response,
        }

    def export_responses(self, verdicts: BenchVerdicts) -> str:
        return json_lines(self.record(item) for item in verdicts.items if item.response is not None)


def longwriter_words(text: str) -> int:
    """Chinese characters and whole runs of ASCII letters. `don't` is two, and a number or `café` is none."""
    return len(_WORD.findall(text))


@functools.lru_cache(maxsize=256)
def looped_words(text: str) -> int:
    """The words that repeat earlier ones, if the text has the defect `looping`."""
    (found,) = find_repeats([Chapter(1, text)], [count_words(text)], [slop.Text(text)], None)
    return sum(longwriter_words(text[start:end]) for defect in found for start, end in defect.passages)


def loop_caution(items: Sequence[JudgedTask], figure: str) -> str:
    responses = [item.response for item in items if item.response is not None]
    looped = list(map(looped_words, responses))
    if sum(looped) <= CAUTION_SHARE * sum(map(longwriter_words, responses)):
        return ""
    looping = sum(map(bool, looped))
    return f"Loops are in {looping:,} of the {len(responses):,} responses, and their words count in {figure}."
