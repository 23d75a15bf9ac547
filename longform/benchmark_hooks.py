"""What writing and judging ask of a run's benchmark. That lies above them, so it is found by name."""

import importlib
from typing import Any, Protocol

from longform.story import Premise


class BenchmarkHooks(Protocol):
    """The part of `bench.benchmark.Benchmark` that is called from below. It is explained there."""

    @property
    def method(self) -> Any: ...
    def words_asked(self, task: Premise) -> int: ...
    def filler(self, task: Premise, text: str) -> str: ...
    def reply(self, task: Premise, text: str) -> str: ...


def benchmark_of(name: str) -> BenchmarkHooks:
    found: BenchmarkHooks = importlib.import_module("longform.bench.benchmark").benchmark_named(name)
    return found
