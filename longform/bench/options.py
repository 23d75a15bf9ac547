"""The options of `longform bench`."""

from pathlib import Path

from longform.options import CallOptions, JudgeCallOptions, WriterCallOptions, option

BENCHMARKS = (
    "writingbench",
    "wildbench",
    "alignbench",
    "hellobench",
    "longbench-write",
    "creative-writing",
    "longwrite-ruler",
    "longgenbench",
    "mazur",
    "constory",
)
"""Each is the module of that name in this folder, with `_` for `-`."""


class BenchOptions(CallOptions, JudgeCallOptions, WriterCallOptions):
    """Benchmark"""

    test_model: str = option("", "The model that answers. With --responses or --judgments, only its name.")
    limit: int | None = option(None, "Use the first N tasks.", ge=1)
    max_tokens: int | None = option(None, "The most tokens in a response. Default: as published.", ge=1)
    responses: Path | None = option(None, "Judge these responses, in the benchmark's format.")
    judgments: tuple[Path, ...] = option((), "Score the benchmark's own judge results, with no call.")
    subsets: tuple[Path, ...] = option((), "WritingBench's subset files or folder. Default: beside FILE.")
    baseline: tuple[Path, ...] = option(
        (), "For WildBench: another model's responses to judge against. It repeats."
    )
    length_margin: int | None = option(
        None,
        "With --baseline: a slight win is a tie if the winner is over this many characters longer.",
        ge=-1,
    )
    rubric: str | None = option(None, "An edited copy of the judge's instructions.")
    guides: Path | None = option(None, "Criteria or checklists of your own, in place of the tasks'.")
    redo_judging: bool = option(False, "Judge afresh if this judging is complete; earlier ones are kept.")
    export: Path | None = option(None, "Write the judge results to this file, in the benchmark's format.")
    export_responses: Path | None = option(None, "Write the responses to this file, in its format.")
