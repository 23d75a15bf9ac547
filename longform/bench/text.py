"""A benchmark's result for the terminal."""

from collections.abc import Iterator, Mapping

from rich.table import Table

from longform.bench.benchmark import BaselineRewards, benchmark_named
from longform.bench.figures import Figure, Measure
from longform.bench.options import BENCHMARKS
from longform.bench.result import BenchResult, Headline, score_measure
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, dollars, interval, number
from longform.stats.margins import Ratings
from longform.stories.run_text import settings_in_words

DIGITS = ".2f"
RATING_HEADINGS = ("Writer", "Rating", "95% interval", "Win chance", "Story pairs")


def digits(unit: str) -> str:
    return ",.0f" if unit.lower() == "words" else DIGITS


def with_unit(value: float | None, unit: str) -> str:
    return number(value, digits(unit), unit if unit in ("", "%") else f" {unit}")


def scale_in_words(measure: Measure, lower_is_better: bool = False) -> str:
    span = "" if measure.high is None or measure.unit == "%" else f"{measure.low:g} to {measure.high:g}"
    return ", ".join(filter(None, [span, measure.unit, "lower is better" * lower_is_better]))


def scale_of(kind: str) -> str:
    """What the score of a run of this kind is measured on. That of stories goes without saying."""
    if kind not in BENCHMARKS:
        return ""
    benchmark = benchmark_named(kind)
    return scale_in_words(score_measure(benchmark), benchmark.lower_is_better)


def bench_summary(result: BenchResult) -> list[Block]:
    benchmark = benchmark_named(result.benchmark)
    judge = f", judged by {result.judge_model}" if result.judge_model else ""
    model = f": {result.test_model}" if result.test_model else ""
    parts: list[Block] = [terminal.heading(f"{benchmark.title}{model}{judge}"), ""]
    if facts := list(_facts(result)):
        parts.append(terminal.facts(facts))
    for name, figures in result.breakdown.items():
        if any(one.score is not None for one in figures.values()):
            heading = name.replace("_", " ").capitalize()
            parts += ["", _table(heading, figures, benchmark.headings.get(name, "Score"))]
    if result.ratings:
        parts += [terminal.table(RATING_HEADINGS, rating_rows(result.ratings)), *rating_notes(result.ratings)]
    if result.rewards:
        parts += _rewards(result.rewards)
    if result.notes:
        parts += ["", *(f"Note: {note}" for note in result.notes)]
    return parts


def _facts(result: BenchResult) -> Iterator[tuple[str, str]]:
    tasks, overall = result.tasks, result.figures["score"]
    for figure in result.figures.values():
        if figure.score is not None or not result.ratings:
            yield figure.label, _in_words(figure)
    if tasks.missing:
        yield "Missing", ", ".join(f"{count:,} ({cause})" for cause, count in tasks.missing.items())
    if result.task_macro and result.task_macro.score is not None:
        yield "Task-macro", _in_words(result.task_macro)
    if result.mean_score is not None:
        yield "Scale", f"{scale_in_words(overall)}; the mean task got {result.mean_score:.2f} of 10"
    elif result.score is not None and (result.lower_is_better or not overall.unit):
        yield "Scale", scale_in_words(overall, result.lower_is_better)
    if result.average_length is not None:
        yield "Length", f"{result.average_length:,.0f} characters a response"
    if settings := settings_in_words(result.judge_settings):
        yield "Judged with", settings
    if result.run:
        yield "Cost", dollars(result.cost_usd)
        yield "Run", result.run + (f", judging {result.judging}" if result.judging else "")


def _in_words(figure: Figure) -> str:
    unit = figure.unit if isinstance(figure, Headline) else ""
    spread = f" (95% interval {interval(figure.ci, digits(unit))})" if figure.ci else ""
    scored = f"; {figure.scored:,}/{figure.total:,} tasks scored" if figure.total else ""
    return f"{'none' if figure.score is None else with_unit(figure.score, unit)}{spread}{scored}"


def _table(heading: str, figures: Mapping[str, Figure], what: str = "Score") -> Table:
    form = digits(what)
    return terminal.table(
        [heading, what, "95% interval", "Scored"],
        (
            [name, number(one.score, form), interval(one.ci, form), f"{one.scored:,}/{one.total:,}"]
            for name, one in figures.items()
        ),
    )


def rating_rows(found: Ratings) -> list[list[str]]:
    return [
        [
            one.name,
            number(one.rating, "+.2f"),
            interval(one.ci, "+.2f"),
            number(one.win_chance, ".1%"),
            f"{one.story_pairs:,}",
        ]
        for one in found.ratings
    ]


def rating_notes(found: Ratings) -> Iterator[str]:
    if found.ratings:
        yield "The gap between two ratings is the margin to expect, of 10. Ratings hold only in this pool."
    if found.side_bias:
        leans = ", ".join(f"{judge} {number(bias, '+.2f')}" for judge, bias in found.side_bias.items())
        yield f"Side bias towards the story shown first, which the two orders cancel: {leans}."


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
