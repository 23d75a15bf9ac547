"""A benchmark's result for the terminal."""

from collections.abc import Iterator, Mapping

from rich.table import Table

from longform.bench.benchmark import BaselineRewards, Benchmark, Figure, benchmark_named
from longform.bench.result import BenchResult
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, dollars, interval, number
from longform.stories.run_text import settings_in_words

DIGITS = ".2f"


def bench_summary(result: BenchResult) -> list[Block]:
    benchmark = benchmark_named(result.benchmark)
    judge = f", judged by {result.judge_model}" if result.judge_model else ""
    model = f": {result.test_model}" if result.test_model else ""
    parts: list[Block] = [terminal.heading(f"{benchmark.title}{model}{judge}"), ""]
    parts.append(terminal.facts(_facts(benchmark, result)))
    for name, figures in result.breakdown.items():
        if figures and result.tasks.scored:
            parts += ["", _table(name.capitalize(), figures)]
    if result.rewards:
        parts += _rewards(result.rewards)
    if result.notes:
        parts += ["", *(f"Note: {note}" for note in result.notes)]
    return parts


def _facts(benchmark: Benchmark, result: BenchResult) -> Iterator[tuple[str, str]]:
    tasks = result.tasks
    overall = Figure(score=result.score, ci=result.ci, scored=tasks.scored, total=tasks.total)
    yield benchmark.score_name, _in_words(overall)
    if tasks.missing:
        yield "Missing", ", ".join(f"{count:,} ({cause})" for cause, count in tasks.missing.items())
    if result.task_macro and result.task_macro.score is not None:
        yield "Task-macro", _in_words(result.task_macro)
    if result.mean_score is not None:
        low, high = benchmark.bounds
        yield "Scale", f"{low:g} to {high:g}; the mean task got {result.mean_score:.2f} of 10"
    if result.average_length is not None:
        yield "Length", f"{result.average_length:,.0f} characters a response"
    if settings := settings_in_words(result.judge_settings):
        yield "Judged with", settings
    if result.run:
        yield "Cost", dollars(result.cost_usd)
        yield "Run", result.run + (f", judging {result.judging}" if result.judging else "")


def _in_words(figure: Figure) -> str:
    spread = f" (95% interval {interval(figure.ci, DIGITS)})" if figure.ci else ""
    score = "none" if figure.score is None else number(figure.score, DIGITS)
    return f"{score}{spread}; {figure.scored:,}/{figure.total:,} tasks scored"


def _table(heading: str, figures: Mapping[str, Figure]) -> Table:
    return terminal.table(
        [heading, "Score", "95% interval", "Scored"],
        (
            [name, number(one.score, DIGITS), interval(one.ci, DIGITS), f"{one.scored:,}/{one.total:,}"]
            for name, one in figures.items()
        ),
    )


def _rewards(rewards: BaselineRewards) -> Iterator[Block]:
    margin = "no length margin" if rewards.length_margin is None else f"length margin {rewards.length_margin}"
    yield from ("", terminal.heading(f"WB-Reward (-100 to 100, {margin})"))
    if len(rewards.baselines) > 1:
        mixes = {"overall": rewards.mix} | _if_grouped(rewards.task_macro)
        yield from ("", _table(f"Mix of {len(rewards.baselines)} baselines", mixes))
    for name, one in rewards.baselines.items():
        yield from (
            "",
            _table(f"Against {name}", {"overall": one.reward} | _if_grouped(one.task_macro) | one.groups),
        )
        labels = ("much better", "better", "tied", "worse", "much worse")
        counts = ", ".join(f"{n:,} {label}" for label, n in zip(labels, one.outcomes.values(), strict=True))
        skipped = f"; {counted(one.skipped, 'pair')} empty or truncated" if one.skipped else ""
        flips = "" if one.order_flips is None else f"; the order changed the winner in {one.order_flips:,}"
        yield f"Verdicts: {counts}{skipped}{flips}"


def _if_grouped(task_macro: Figure) -> dict[str, Figure]:
    return {"task-macro": task_macro} if task_macro.total else {}
