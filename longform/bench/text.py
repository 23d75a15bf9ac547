"""A benchmark's result for the terminal."""

from collections.abc import Iterable, Iterator

from rich.table import Table

from longform.bench.benchmark import BaselineRewards, benchmark_named
from longform.bench.figures import Figure, Measure
from longform.bench.options import BENCHMARKS
from longform.bench.result import BenchResult, score_measure
from longform.display import terminal
from longform.display.terminal import Block
from longform.display.wording import counted, dollars, interval, number
from longform.stats.margins import Ratings
from longform.stories.notes import NO_CONCLUSION
from longform.stories.run_text import settings_in_words

DIGITS = ".2f"
RATING_HEADINGS = ("Writer", "Rating", "95% interval", "Win chance", "Story pairs")


def digits(unit: str) -> str:
    return ",.0f" if unit.lower().startswith("words") else DIGITS


def with_unit(value: float | None, unit: str) -> str:
    return number(value, digits(unit), unit if unit in ("", "%") else f" {unit}")


def scale_in_words(measure: Measure, lower_is_better: bool = False) -> str:
    span = "" if measure.high is None or measure.unit == "%" else f"{measure.low:g} to {measure.high:g}"
    return ", ".join(filter(None, [span, measure.unit, "lower is better" * lower_is_better]))


def with_scale(score: float, measure: Measure) -> str:
    if measure.unit or measure.high is None:
        return with_unit(score, measure.unit)
    scale = "of" if measure.low == 0 else f"on a scale of {measure.low:g} to"
    return f"{number(score, DIGITS)} {scale} {measure.high:g}"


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
    parts: list[Block] = [terminal.heading(f"{benchmark.title}{model}{judge}"), _finding(result)]
    if facts := list(_facts(result)):
        parts += ["", terminal.facts(facts)]
    for name, figures in result.breakdown.items():
        if any(one.score is not None for one in figures.values()):
            rows = [(benchmark.group_label(group), one) for group, one in figures.items()]
            what = benchmark.headings.get(name) or f"Score ({scale_in_words(result.figures['score'])})"
            parts += ["", _table(name.replace("_", " ").capitalize(), rows, what)]
    if result.ratings:
        parts += ["", terminal.table(RATING_HEADINGS, rating_rows(result.ratings))]
        parts += rating_notes(result.ratings)
    if result.rewards:
        parts += _rewards(result.rewards)
    if notes := [note for note in result.notes if note not in result.cautions]:
        parts += ["", *(f"Note: {note}" for note in notes)]
    return parts


def _finding(result: BenchResult) -> str:
    """The answer, with whatever may make it flatter the model."""
    tasks, overall = result.tasks, result.figures["score"]
    if result.no_signal:
        return NO_CONCLUSION
    if result.ratings:
        return rating_finding(result.ratings)
    if overall.score is None:
        said = f"There is no overall score, with {tasks.scored:,} of {counted(tasks.total, 'task')} scored."
    else:
        said = benchmark_named(result.benchmark).finding.format(score=with_scale(overall.score, overall))
        said += ". Lower is better." if result.lower_is_better else "."
    return " ".join([said, *result.cautions])


def _facts(result: BenchResult) -> Iterator[tuple[str, str]]:
    tasks, overall = result.tasks, result.figures["score"]
    for figure in result.figures.values():
        if figure.score is not None or (figure is not overall and result.score is not None):
            counts = figure is overall or (figure.scored, figure.total) != (overall.scored, overall.total)
            yield figure.label, _in_words(figure, figure, with_tasks=counts or result.score is None)
    if tasks.missing:
        causes = (f"{counted(count, 'task')} ({cause})" for cause, count in tasks.missing.items())
        yield "Missing", ", ".join(causes)
    if result.task_macro and result.task_macro.score is not None:
        yield "Task-macro", _in_words(result.task_macro, overall, with_tasks=True)
        yield "", "the weighted mean of the groups below, which its leaderboard shows"
    if result.mean_score is not None:
        yield "Mean mark", f"{result.mean_score:.2f} of 10 a task, as the judge gave it"
    if result.average_length is not None:
        yield "Length", f"{result.average_length:,.0f} characters a response"
    if settings := settings_in_words(result.judge_settings):
        yield "Judged with", settings
    if result.run:
        if not result.no_calls:
            yield "Cost", dollars(result.cost_usd)
        yield "Run", result.run + (f", judging {result.judging}" if result.judging else "")


def _in_words(figure: Figure, measure: Measure, *, with_tasks: bool) -> str:
    score = "none" if figure.score is None else with_scale(figure.score, measure)
    spread = f" (95% interval {interval(figure.ci, digits(measure.unit))})" if figure.ci else ""
    scored = f"; {figure.scored:,}/{figure.total:,} tasks scored" if with_tasks and figure.total else ""
    return score + spread + scored


def _table(heading: str, figures: Iterable[tuple[str, Figure]], what: str) -> Table:
    form = digits(what)
    return terminal.table(
        [heading, what, "95% interval", "Tasks scored"],
        (
            [name, number(one.score, form), interval(one.ci, form), f"{one.scored:,}/{one.total:,}"]
            for name, one in figures
        ),
    )


def rating_finding(found: Ratings) -> str:
    if len(found.ratings) < 2:
        return "There are no ratings yet."
    first, second = found.ratings[:2]
    if not (gap := round(first.rating - second.rating, 2)):
        return f"{first.name} and {second.name} share the highest rating."
    is_clear = first.ci and second.ci and first.ci[0] > second.ci[1]
    doubt = "" if is_clear else ", though that lead may be noise"
    return f"{first.name} has the highest rating, {gap:.2f} points above {second.name}{doubt}."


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
        yield (
            "The gap between two ratings is the lead to expect of one story over the other, in points of 10. "
            "Win chance is against the others on average. Both hold only among these writers."
        )
    for judge, bias in found.side_bias.items():
        if round(bias, 2):
            side = "first" if bias > 0 else "second"
            yield (
                f"{judge} favours the story shown {side} by {abs(bias):.2f} points. "
                "Judging in both orders cancels that."
            )


def _rewards(rewards: BaselineRewards) -> Iterator[Block]:
    margin = rewards.length_margin
    yield from (
        "",
        terminal.heading("WB-Reward: 100 is always much better than a baseline, and -100 always much worse"),
    )
    if margin is not None:
        yield f"A slight win counts as a tie if the winner is over {counted(margin, 'character')} longer."
    if len(rewards.baselines) > 1:
        mixes = {"overall": rewards.mix} | _if_grouped(rewards.task_macro)
        yield from ("", _table(f"Mix of {len(rewards.baselines)} baselines", mixes.items(), "Reward"))
    for name, one in rewards.baselines.items():
        figures = {"overall": one.reward} | _if_grouped(one.task_macro) | one.groups
        yield from ("", _table(f"Against {name}", figures.items(), "Reward"))
        labels = ("much better", "better", "tied", "worse", "much worse")
        counts = ", ".join(f"{n:,} {label}" for label, n in zip(labels, one.outcomes.values(), strict=True))
        skipped = f"; {counted(one.skipped, 'pair')} empty or truncated" if one.skipped else ""
        flips = (
            f"; the order changed the winner in {counted(one.order_flips, 'pair')}" if one.order_flips else ""
        )
        yield f"Verdicts: {counts}{skipped}{flips}"


def _if_grouped(task_macro: Figure) -> dict[str, Figure]:
    return {"task-macro": task_macro} if task_macro.total else {}
