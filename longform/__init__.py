"""Measure how well a language model writes a long story, and where it falls apart.

The names in `__all__` are the public API; every submodule is internal. They load on first use, because the
command line imports this package even for `--help`.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from longform.api import (
        Comparison,
        InputError,
        LongformError,
        OpenStory,
        RunResult,
        TextScore,
        ascore,
        callback,
        compare,
        judge,
        load,
        reward,
        rows,
        run,
        score,
    )

# A submodule with one of these names would replace it on being imported.
__all__ = [
    "Comparison",
    "InputError",
    "LongformError",
    "OpenStory",
    "RunResult",
    "TextScore",
    "ascore",
    "callback",
    "compare",
    "judge",
    "load",
    "reward",
    "rows",
    "run",
    "score",
]


def __dir__() -> list[str]:
    return list(__all__)


if not TYPE_CHECKING:  # Type checkers would take any misspelt name for valid.

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'longform' has no attribute {name!r}")
        return getattr(importlib.import_module("longform.api"), name)
