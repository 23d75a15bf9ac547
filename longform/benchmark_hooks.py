"""The one import that points up: a stored run names its benchmark, and reading the run needs that.

A benchmark builds on judging and on the continuity check, so it cannot lie below them. The contract in
`pyproject.toml` names this exception.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from longform.bench.benchmark import Benchmark


def benchmark_of(name: str) -> "Benchmark":
    from longform.bench.benchmark import benchmark_named

    return benchmark_named(name)
